"""The three ways in which a cohort arrives: uploads, an example, or a saved analysis."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import streamlit as st

import cellparts
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.io.catalogue import fetched_files
from cellparts.core.io.files import ChoiceError, open_file
from cellparts.core.io.formats.excel import is_workbook
from cellparts.core.io.samples import SCALES
from cellparts.core.model import InputError

from ...common import state
from ...common.catalogue import fetched
from ...common.pickers import synced_select
from ...common.widgets import compute_once, forget_upload, plain, upload

_EXAMPLES = {
    "ovarian": "Simulated ovarian cohort: 72 samples, methylation",
    "ovarian-rna": "The same simulated cohort as RNA",
    "pbmc": "Real blood cells (PBMC): 3 samples, RNA",
    "bloods": "Real whole blood: 50 samples, methylation (two small downloads)",
}
_AUTOMATIC = "automatic"


def pick_cohort() -> None:
    """Draw the way in that the user picks, and make its cohort the current one."""
    ways = {"files": "Your files", "example": "Examples", "saved": "Saved analysis"}
    way = synced_select("Source", ways, st.session_state.pop("open source", None), "source", buttons=True)
    found = {"files": _from_files, "example": _from_examples, "saved": _from_saved}[way]()
    if found is not None or st.session_state.get("cohort source") == way:
        state.use_cohort(found or state.DEMO)
        st.session_state["cohort source"] = way


def _from_files() -> state.Cohort | None:
    left, right = st.columns(2)
    with left:
        kinds = "CSV, TSV, Excel, Parquet, RDS, GEO, GenomeStudio, or many GDC files. Compressed is fine."
        files = upload("Methylation or RNA matrix", "matrix", many=True, help=kinds)
    with right:
        about = "One row per sample, with a column of sample names and any others, such as the diagnosis."
        sheet = upload("Sample sheet (optional)", "sheet", help=about)
    if not files:
        return None
    with st.container(horizontal=True):
        with st.expander("Correct how it is read"), st.container(horizontal=True):
            menus = {
                "modality": ("Kind of data", ("methylation", "rna", "other")),
                "scale": ("Scale", SCALES),
            }
            picks = {
                name: _menu(label, (_AUTOMATIC, *choices), f"{name} {files[0].digest}")
                for name, (label, choices) in menus.items()
            }
        st.button("Start again", on_click=forget_upload, args=("matrix", "sheet"))
    reading = tuple(pick for pick in picks.items() if pick[1] != _AUTOMATIC)
    cohort = state.Cohort(files, sheet[0] if sheet else None, reading)
    if choices := compute_once("tables", files, lambda _: _tables_in(cohort), "Reading the samples", keep=1):
        table = _menu("Which table holds the measurements?", choices, "table")
        cohort = replace(cohort, reading=(*reading, ("table", table)))
    if not sheet and compute_once("own sheet", cohort, lambda _: _holds_its_sheet(cohort), keep=1):
        cohort = replace(cohort, sheet=files[0])
    return cohort


def _menu(label: str, names: Iterable[str], key: str) -> str:
    return synced_select(label, {name: name for name in names}, None, key)


def _tables_in(cohort: state.Cohort) -> list[str]:
    """The Excel sheets or R objects to choose from, if the file has several that could be the matrix."""
    try:
        state.measurements(cohort)
    except InputError as error:  # any other fault shows when the page reads the cohort
        return list(error.choices) if isinstance(error, ChoiceError) else []
    return []


def _holds_its_sheet(cohort: state.Cohort) -> bool:
    """Whether the matrix came in a workbook with the sample sheet on another tab."""
    with suppress(InputError):
        if is_workbook(open_file(cohort.files[0])):
            return not cellparts.read_samples(state.measurements(cohort), sheet=cohort.files[0]).sheet.empty
    return False


def _from_examples() -> state.Cohort | None:
    name = synced_select("Example", _EXAMPLES, st.session_state.pop("open example", None), "example")
    if name == "ovarian-rna":
        expression = SAMPLE_DATA / "ovarian_simulated/expression.csv.gz"
        return state.Cohort((expression,), state.DEMO.sheet, example_panel="ovary-sim-rna")
    if name == "pbmc":
        folder = SAMPLE_DATA / "pbmc_bulk"
        return state.Cohort((folder / "expression.csv.gz",), folder / "samples.csv", example_panel="til10")
    if name == "bloods":
        if not all([fetched("example-bloods", key="bloods"), fetched("epidish-blood", key="blood panel")]):
            st.stop()
        files = compute_once("bloods", name, lambda _: tuple(fetched_files("example-bloods")))
        return state.Cohort(files, example_panel="epidish-blood")
    return state.DEMO


def _from_saved() -> state.Cohort | None:
    files = upload("A .cellparts file, from Export on the Composition page", "analysis")
    if not files:
        return None
    saved = compute_once("analysis", files, lambda _: cellparts.open_analysis(files[0]), "Opening", keep=1)
    st.caption(plain(f"Saved with {saved.result.method} on {saved.result.panel.name}."))
    return state.Cohort(files, saved=saved)
