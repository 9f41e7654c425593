"""Stacked composition by patient group, and whether the groups differ."""

import streamlit as st

from cellparts.core.explore.composition import VIEWS, caveats, headline, select, view, views
from cellparts.core.figures.composition import group_chart, sample_chart
from cellparts.core.report.export import diagnostics_table
from pages.common import cohort, state
from pages.common.comparison import flag_words
from pages.common.pickers import pick_run, synced_select
from pages.common.shell import page
from pages.common.widgets import errors_shown, plain, show_chart, show_command, show_notes, show_table
from pages.parts.composition.groups import show_group_tests

with page("Composition", "What each sample is made of, and whether your groups differ."):
    cohort.show_cohort_line()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pick_run()
        by = cohort.pick_group()
        actions = st.container(horizontal=True, width="content")
    whole = state.result()
    with actions:
        filters = cohort.pick_filters(whole)
    result = select(whole, filters)
    with actions:
        cohort.show_exports(whole, result, by)

    if result.unreliable.mean() > 0.5:
        st.error(
            "Most samples are unreliable on this panel. Do not use these figures.", icon=":material/error:"
        )
        st.page_link("pages/samples.py", label="See which panels fit", icon=":material/arrow_forward:")
    answer = st.container()
    if filters:
        answer.info(plain(result.notes[-1]), icon=":material/filter_alt:")
    with st.container(horizontal=True, vertical_alignment="center"):
        titles = {name: VIEWS[name] for name in views(result)}
        name = synced_select("View", titles, state.display().get("view"), "view", buttons=True)
        state.display()["view"] = name
        shown = view(result, name)
        bars = {"samples": "Each sample", "means": "Group means"}
        each = synced_select("Bars", bars, None, "bars", buttons=True) == "samples"
        orders = {label: f"Sort by {label}" for label in shown.shares} | {"": "File order"}
        sort = (
            synced_select("Sort", orders, None, "sort", label_visibility="collapsed", width=230)
            if each
            else ""
        )
    answer.markdown(f"**{plain(headline(result, shown, by))}**")
    show_chart(sample_chart(result, shown, by, sort) if each else group_chart(result, shown, by), "bars")
    if lines := caveats(result, shown):
        st.caption(plain(" ".join(lines)))

    tally = result.diagnostics["verdict"].value_counts()
    summary = ", ".join(f"{number:,} {verdict}" for verdict, number in tally.items())
    with st.expander(f"Can I trust it? {summary}", icon=":material/verified:"):
        worst_first = diagnostics_table(result).sort_values(
            "verdict", key=lambda it: it == "ok", kind="stable"
        )
        show_table(worst_first, "diagnostics", {"coverage": "percent", "error": "%.3f", "fit_r": "%.3f"})
        show_notes(result.notes)
    command = st.container()
    with errors_shown():
        show_group_tests(result, by, view=name)
    tested = state.display().get("comparison", {})
    words = flag_words(
        {key: tested.get(key) for key in ("group", "reference", "covariates")} | {"only": filters}
    )
    with command:
        show_command(
            ["deconvolve", *state.run_words(), "-o", "fractions.csv"], [*cohort.report_words(by), *words]
        )
