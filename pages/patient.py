"""One sample against its group, and whether to trust it."""

import streamlit as st

import cellparts
from cellparts.core.explore.patient import patient, sample_titles
from cellparts.core.figures.patient import patient_chart
from pages.common import cohort, state
from pages.common.commands import option_words, run_words, show_command
from pages.common.controls import select
from pages.common.protocol import describe_protocol
from pages.common.shell import page
from pages.common.text import plain
from pages.common.widgets import download, index_column, show_chart

VERDICTS = {
    "ok": (st.success, "check_circle", "This result passed its checks."),
    "check": (st.warning, "warning", "Check this result."),
    "unreliable": (st.error, "error", "This result is unreliable."),
}

with page("Patient", "One sample beside its group, and how far to trust it."):
    cohort.show_cohort_line()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chooser = st.container()
        with st.container(width=200):
            by = cohort.pick_group()
        cohort.pick_filter()
        actions = st.container(width="content")
    cohort.show_filter_line()
    result = state.filtered(state.result())
    with chooser:
        sample = select("Sample", sample_titles(result, by), "sample")
    described = patient(result, sample, by)

    if not state.is_imported() or described.verdict != "ok":
        box, icon, heading = VERDICTS[described.verdict]
        box(f"**{heading}** {plain(described.reason)}", icon=f":material/{icon}:")
    st.markdown(f"**{plain(' '.join(described.findings))}**")
    show_chart(patient_chart(result, described), "patient")
    st.dataframe(
        described.readable, height="content", column_config={"_index": index_column(described.readable.index)}
    )
    notes = [describe_protocol()]
    if covariates := state.display().covariates:
        notes.append(f"The tests allow for {', '.join(covariates)}; these figures are as measured.")
    st.caption(plain(" ".join(notes)))
    if not state.is_imported():
        with actions:
            download(
                "Report to print",
                lambda: cellparts.html_report(result, group=by, sample=sample),
                "patient-report.html",
            )
        options = option_words({"group": by, "only": state.display().filters, "patient": sample})
        show_command(["report", *run_words(), *options, "-o", "patient-report.html"])
