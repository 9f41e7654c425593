"""One sample against its group, and whether to trust it."""

import streamlit as st

import cellparts
from cellparts.core.explore.patient import patient, sample_titles
from cellparts.core.figures.patient import patient_chart
from cellparts.core.methods import get_method
from pages.common import cohort, state
from pages.common.pickers import synced_select
from pages.common.shell import page
from pages.common.widgets import download, plain, show_chart, show_command

with page("Patient", "One sample beside its group, and how far to trust it."):
    cohort.show_cohort_line()
    result = state.result()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chooser = st.container()
        by = cohort.pick_group()
        titles = sample_titles(result, by)
        with chooser:
            sample = synced_select("Sample", titles, None, "sample")
        download(
            "Report to print",
            lambda: cellparts.html_report(result, group=by, sample=sample),
            "patient-report.html",
        )
    described = patient(result, sample, by)

    box, icon, heading = {
        "ok": (st.success, "check_circle", "This result passed its checks."),
        "check": (st.warning, "warning", "Check this result."),
        "unreliable": (st.error, "error", "This result is unreliable."),
    }[described.verdict]
    box(f"**{heading}** {plain(described.reason)}", icon=f":material/{icon}:")
    st.markdown(f"**{plain(' '.join(described.findings))}**")
    show_chart(patient_chart(result, described), "patient")
    st.dataframe(described.readable, height="content")
    intervals = "" if result.lower is not None else " This method gives no intervals on this panel."
    st.caption(
        plain(f"{get_method(result.method).title}, on {result.panel.title or result.panel.name}.{intervals}")
    )
    show_command([*cohort.report_words(by), "--patient", sample])
