"""The Composition page's second half: do the groups differ, and does composition go with survival?"""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.figures.groups import box_chart, effect_chart, hazard_chart, survival_chart
from cellparts.core.model import Result
from cellparts.core.sheet.columns import as_numbers, groupings, levels
from cellparts.core.sheet.roles import survival_columns

from ...common import state
from ...common.comparison import flag_words, pick, pick_adjustments, pick_groups
from ...common.widgets import (
    compute_once,
    errors_shown,
    plain,
    show_chart,
    show_command,
    show_notes,
    show_table,
)

_FIGURES = ("median", "median_reference", "effect", "low", "high", "p", "q")


def show_group_tests(result: Result, group_column: str | None, *, view: str | None = None) -> None:
    """Draw the group tests, then survival if the sheet could hold it."""
    st.subheader("Do the groups differ?", anchor="groups")
    if group_column is None:
        st.caption("Add a sample sheet on the Samples page, and choose its column under “Group by”.")
    else:
        _groups(result, group_column, view)
    if result.sheet.shape[1] > 1:
        _survival(result, group_column, view)


@st.fragment
def _groups(result: Result, by: str, view: str | None) -> None:
    # A reopened analysis starts the controls where they were.
    start = st.session_state.setdefault(f"choice tests of {by}", state.display().get("comparison", {}))
    state.display().pop("comparison", None)
    with errors_shown():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            arguments: dict[str, Any] = pick_groups(result.sheet[by], "groups", several=True, start=start)
            with st.popover("Test settings", icon=":material/tune:"):
                arguments |= pick_adjustments(result.sheet, by, "groups", start) | {"view": view}
                arguments["log_ratio"] = result.unit != "scores" and st.toggle(
                    "Log-ratio view",
                    start.get("log_ratio", False),
                    key="choice log-ratio",
                    persist_state="session",
                    help="Shares add up to 100%, so when one type rises the others must fall. "
                    "Log-ratios compare each type with the others instead.",
                )
        key = (result, by, *arguments.items())
        tests = compute_once(
            "group tests", key, lambda _: cellparts.compare_groups(result, by, **arguments), "Testing"
        )
        state.display()["comparison"] = arguments
        st.markdown(f"**{plain(tests.sentence)}**")
        show_notes(tests.lines)
        st.caption(plain(" ".join([tests.explanation, *tests.notes])))
        show_chart(box_chart(tests), "group-values")
        show_chart(effect_chart(tests), "group-effects")
        with st.expander("The figures", icon=":material/table:"):
            show_table(tests.table, "group-tests", dict.fromkeys(_FIGURES, "%.3g"))
            if tests.overall is not None:
                st.caption("Whether any of the groups differ:")
                show_table(tests.overall, "group-overall", dict.fromkeys(_FIGURES, "%.3g"))
            if len(tests.left_out):
                st.caption("Left out:")
                show_table(tests.left_out.to_frame(), "group-left-out")
        _show_command({"by": by, **arguments})


@st.fragment
def _survival(result: Result, by: str | None, view: str | None) -> None:
    sheet = result.sheet
    time, event = survival_columns(sheet)
    times = [name for name in sheet if sheet[name].nunique() > 2 and as_numbers(sheet[name]) is not None]
    events = [name for name in sheet if 1 <= sheet[name].nunique() <= 4]
    if not (times and events):
        return
    if time and event:
        st.subheader("Does composition go with survival?", anchor="survival")
    with (
        st.container() if time and event else st.expander("Survival", icon=":material/timeline:"),
        errors_shown(),
    ):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            time = pick("Follow-up time", times, "survival time", time, none="Choose a column")
            event = pick("Event", events, "survival event", event, none="Choose a column")
            groups = levels(sheet[by]) if by in groupings(sheet) else []
            among = pick("Among", groups, f"survival among {by}", none="All patients")
            with st.popover("Survival settings", icon=":material/tune:"):
                arguments: dict[str, Any] = pick_adjustments(sheet, event, "survival") | {"view": view}
                marks = levels(sheet[event]) if event else []
                arguments["event_value"] = pick(
                    "Value that marks an event", marks, f"survival mark {event}", none="Automatic"
                )
        if not (time and event):
            return
        arguments |= {"time": time, "event": event, "only": {by: [among]} if among else {}}
        found = cellparts.survival(result, **arguments)
        st.markdown(f"**{plain(found.sentence)}**")
        mixed = groups and not among and by not in found.covariates
        hint = [f"All groups are pooled, so a link may only reflect '{by}': choose one under “Among”."]
        st.caption(plain(" ".join([*found.notes, *(hint if mixed else [])])))
        strongest = found.table.sort_values("p")["cell_type"].iloc[0]
        cell_type = pick("Cell type", list(found.values.columns), "survival type", strongest, width=260)
        st.markdown(plain(found.describe(cell_type)))
        curves, ratios = st.columns([3, 2])
        with curves:
            show_chart(survival_chart(found, cell_type), "survival-curves")
        with ratios:
            show_chart(hazard_chart(found), "hazard-ratios")
        _show_command(arguments)


def _show_command(arguments: dict[str, Any]) -> None:
    sheet = state.cohort().sheet
    only = state.display().get("filters", {}) | arguments.get("only", {})
    options = flag_words({"sheet": sheet and state.file_word(sheet), **arguments, "only": only})
    show_command(
        ["deconvolve", *state.run_words(), "-o", "fractions.csv"], ["groups", "fractions.csv", *options]
    )
