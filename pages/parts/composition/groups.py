"""The Composition page's test of whether the groups differ."""

import streamlit as st

import cellparts
from cellparts.core.figures.groups import box_chart, effect_chart
from cellparts.core.model import Result

from ...common import state
from ...common.cache import once
from ...common.commands import comparison_words, file_words
from ...common.comparison import keep_answer, pick_covariates, pick_groups, pick_pairing
from ...common.controls import edit
from ...common.problems import asking
from ...common.text import plain, show_notes
from ...common.widgets import show_chart, show_table

_FIGURES = dict.fromkeys(["median", "median_reference", "effect", "low", "high", "p", "q"], "%.3g")


def show_group_tests(result: Result, by: str) -> list[object]:
    """Draw the tests. Returns the options of ``groups`` that repeat them."""
    display = state.display()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        groups = pick_groups(result.sheet[by], several=True)
        pick_covariates(result.sheet, by, "groups")
        with st.popover("More", icon=":material/tune:"):
            pick_pairing(result.sheet, "groups")
            about = (
                "Shares add up to 100%, so when one type rises the others must fall. "
                "Log-ratios compare each type with the others instead."
            )
            display.log_ratio = result.unit != "scores" and edit(
                st.toggle, "Test log-ratios", "log-ratio", display.log_ratio, help=about
            )
    arguments = display.comparison(by) | groups
    with asking(keep_answer):
        tests = once(cellparts.compare_groups, "Testing")(result, by, **arguments)
    st.markdown(f"**{plain(tests.sentence)}**")
    show_notes(tests.lines)
    if tests.notes:  # who was left out, and why, explains a figure that differs from the bars'
        st.info(plain(" ".join(tests.notes)), icon=":material/info:")
    st.caption(plain(tests.explanation))
    show_chart(box_chart(tests), "group-values")
    show_chart(effect_chart(tests), "group-effects")
    with st.expander("The figures", icon=":material/table:"):
        show_table(tests.table, "group-tests", _FIGURES)
        if tests.overall is not None:
            st.caption("Whether any of the groups differ:")
            show_table(tests.overall, "group-overall", _FIGURES)
        if len(tests.left_out):
            st.caption("Left out:")
            show_table(tests.left_out.to_frame(), "group-left-out")
    return comparison_words({"sheet": file_words("sheet"), "by": by, **arguments})
