"""What the cohort pages share: which cohort is on screen, its grouping, and ways to take it away."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.explore.composition import sample_groups
from cellparts.core.model import Result
from cellparts.core.model.messages import count
from cellparts.core.report import analysis, export
from cellparts.core.report.tables import csv_bytes, xlsx_bytes
from cellparts.core.sheet.columns import groupings

from . import state
from .pickers import synced_select
from .widgets import download, plain

_NO_GROUPS = " none"  # no sheet column starts with a space


def show_cohort_line() -> None:
    """Name the cohort in use, and say so if it is simulated."""
    with st.container(horizontal=True, vertical_alignment="center"):
        line = st.container(width="content")
        st.page_link(
            "pages/samples.py", label="Use your own" if state.cohort() == state.DEMO else "Change files"
        )
    samples = state.samples()
    size = count(samples.values.shape[1], "sample")
    named = f"**{plain(samples.name)}**: {size}"
    if samples.simulated:
        named = (
            f":orange-badge[Simulated data] {size if state.cohort() == state.DEMO else named}, not patients"
        )
    line.markdown(f"{named}.", width="content")


def pick_group() -> str | None:
    """The sheet column that groups the samples, shared by every page."""
    sheet, display = state.samples().sheet, state.display()
    likely = groupings(sheet)
    titles = {name: name for name in [*likely, *sheet.columns]} | {_NO_GROUPS: "No groups"}
    current = display.get("group", next(iter(likely), None))
    picked = synced_select("Group by", titles, current if current in titles else _NO_GROUPS, "group")
    if picked != (current or _NO_GROUPS):
        display.pop("comparison", None)
    display["group"] = None if picked == _NO_GROUPS else picked
    return display["group"]


def pick_filters(result: Result) -> dict[str, list[str]]:
    """Values of any sheet columns to keep. A column with no value picked keeps everything."""
    display = state.display()
    before = {name: kept for name, kept in display.get("filters", {}).items() if name in result.sheet}
    start = st.session_state.setdefault("choice filters", before)  # a widget's default must not move
    filters = {}
    with st.popover("Filter", icon=":material/filter_alt:"):
        remembered: dict[str, Any] = {"persist_state": "session"}
        first = [name for name in start if name in result.sheet]
        for name in st.multiselect(
            "Filter by", result.sheet.columns, first, key="choice columns", **remembered
        ):
            values = list(sample_groups(result, name).cat.categories)
            default = [value for value in start.get(name, ()) if value in values]
            if kept := st.multiselect(plain(name), values, default, key=f"choice keep {name}", **remembered):
                filters[name] = kept
    display["filters"] = filters
    return filters


def show_exports(whole: Result, shown: Result, by: str | None) -> None:
    """Reports and tables of the samples on screen, and the saved analysis of them all."""
    display = state.display()  # read on the click, after the group tests below have filled it
    saved = analysis.Analysis(whole, display)
    with st.popover("Export", icon=":material/download:", type="primary"):
        download(
            "Report (HTML, prints well)",
            lambda: cellparts.html_report(shown, group=by, comparison=display.get("comparison")),
            "report.html",
        )
        download("All tables (Excel)", lambda: xlsx_bytes(export.workbook(shown)), "composition.xlsx")
        download("Fractions (CSV)", lambda: csv_bytes(export.fractions_table(shown)), "fractions.csv")
        download(
            "Verdicts and intervals (CSV)", lambda: csv_bytes(export.diagnostics_table(shown)), "verdicts.csv"
        )
        download(
            "Save this analysis", lambda: analysis.analysis_bytes(saved), f"analysis{analysis.EXTENSION}"
        )
        st.caption("A saved analysis reopens on the Samples page. It holds the samples' data.")


def report_words(by: str | None) -> list[str]:
    """The ``report`` command for the current result."""
    return ["report", *state.run_words(), *(["--group", by] if by else []), "-o", "report.html"]
