"""The Composition page's Export menu."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.model import InputError, Result
from cellparts.core.report import export
from cellparts.core.report.tables import xlsx_bytes

from ...common import state
from ...common.controls import popover
from ...common.text import plain
from ...common.widgets import download, download_csv


def show_exports(shown: Result, by: str | None) -> None:
    """Reports and tables of the samples on screen."""
    if state.is_imported() or not (box := popover("Export", "export", "download", type="primary")):
        return
    comparison: Any = state.display().comparison(by)
    with box:
        try:
            if by and comparison:
                cellparts.compare_groups(shown, by, **comparison)
        except InputError as error:
            st.warning(plain(f"The report leaves out your test settings. {error}"))
            comparison = {}
        download(
            "Report (HTML, prints well)",
            lambda: cellparts.html_report(shown, group=by, comparison=comparison),
            "report.html",
        )
        download("All tables (Excel)", lambda: xlsx_bytes(export.workbook(shown)), "all-tables.xlsx")
        download_csv("Fractions (CSV)", lambda: export.fractions_table(shown), "fractions")
        download_csv("Verdicts and intervals (CSV)", lambda: export.diagnostics_table(shown), "verdicts")
