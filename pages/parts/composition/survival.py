"""The Composition page's test of whether composition goes with survival."""

from typing import Any

import pandas as pd
import streamlit as st

import cellparts
from cellparts.core.figures.groups import hazard_chart, survival_chart
from cellparts.core.model import Result
from cellparts.core.sheet.columns import as_numbers, levels
from cellparts.core.sheet.dates import holds_dates
from cellparts.core.sheet.endpoints import endpoints

from ...common import state
from ...common.cache import compute_once, once
from ...common.commands import comparison_words, file_words
from ...common.comparison import keep_answer, pick_covariates, pick_pairing
from ...common.controls import menu, select
from ...common.problems import asking, show_answers
from ...common.text import plain
from ...common.widgets import show_chart

_OTHER = " other"  # no endpoint's name starts with a space


def has_follow_up() -> bool:
    """Whether the sheet has columns that could be a follow-up time and an event."""
    whole = state.result()
    return compute_once(
        "follow-up",
        whole,
        lambda _: bool(endpoints(whole.sheet) or (_times(whole.sheet) and _events(whole.sheet))),
        "",
    )


def show_survival(result: Result, by: str | None) -> list[object]:
    """Draw the test. Returns the options of ``groups`` that repeat it, or none while it lacks its columns."""
    display, sheet = state.display(), result.sheet
    groups = levels(sheet[by]) if by in state.likely_groupings() else []
    before = display.adjustments(by)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        outcome = _pick_outcome(sheet)
        display.among = menu("Among", groups, "among", display.among, none="All patients")
        pick_covariates(sheet, display.event, "survival")
        with st.popover("More", icon=":material/tune:"):
            pick_pairing(sheet, "survival")
    if display.adjustments(by) != before:  # the group test above shares these, and has been drawn already
        st.rerun()
    if not outcome:
        return []
    if display.endpoint != _OTHER:
        show_answers(display.outcome().values(), "survival", display.forget_outcome)
    only = {by: [display.among]} if by and display.among else {}
    arguments: dict[str, Any] = (
        outcome | display.adjustments(display.event) | {"view": display.view, "only": only}
    )
    with asking(keep_answer):
        found = once(cellparts.survival, "Testing")(result, **arguments)
    st.markdown(f"**{plain(found.sentence)}**")
    pooled = groups and not display.among and by not in found.covariates
    hint = [f"All groups are pooled, so a link may only reflect '{by}': choose one under “Among”."]
    st.caption(plain(" ".join([*found.notes, *(hint if pooled else [])])))
    strongest = found.table.sort_values("p")["cell_type"].iloc[0]
    cell_type = select("Cell type", list(found.values.columns), "survival type", strongest, width=260)
    st.markdown(plain(found.describe(cell_type)))
    curves, ratios = st.columns([3, 2])
    with curves:
        show_chart(survival_chart(found, cell_type), "survival-curves")
    with ratios:
        show_chart(hazard_chart(found), "hazard-ratios")
    flags = {"sheet": file_words("sheet"), "survival": True, **arguments, "only": display.filters | only}
    return comparison_words(flags)


def _pick_outcome(sheet: pd.DataFrame) -> dict[str, Any]:
    """A known endpoint, or any two columns, as arguments of ``survival``."""
    display = state.display()
    titles = {it.name: it.name.capitalize() for it in endpoints(sheet)} | {_OTHER: "Other columns"}
    shown = display.endpoint or (_OTHER if display.time or display.event else None)
    picked = menu("Endpoint", titles, "endpoint", shown)
    if shown and picked != shown:
        display.forget_outcome()
    display.endpoint = picked
    if picked != _OTHER:
        return {"endpoint": picked, **display.outcome()}
    time = menu("Follow-up time", _times(sheet), "time", display.time, none="Choose a column")
    event = menu("Event", _events(sheet), "event", display.event, none="Choose a column")
    if event != display.event:
        display.event_value = None
    display.time, display.event = time, event
    dated = time and holds_dates(sheet[time])
    starts = [name for name in _times(sheet) if dated and name != time and holds_dates(sheet[name])]
    display.start = menu("Counted from", starts, "start", display.start, none="Automatic") if starts else None
    if not (time and event):
        return {}
    marks = levels(sheet[event])
    display.event_value = menu("An event is", marks, "event value", display.event_value, none="Automatic")
    return display.outcome()


def _times(sheet: pd.DataFrame) -> list[str]:
    varied = [name for name in sheet if sheet[name].nunique() > 2]
    return [name for name in varied if as_numbers(sheet[name]) is not None or holds_dates(sheet[name])]


def _events(sheet: pd.DataFrame) -> list[str]:
    return [name for name in sheet if 1 <= sheet[name].nunique() <= 4]
