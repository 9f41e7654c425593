"""Which CpGs or genes differ: beyond composition, in which cell type, and in which gene sets."""

from typing import Any

import pandas as pd
import streamlit as st

import cellparts
from cellparts.core.differential.designs import ADJUSTED
from cellparts.core.differential.result import Differences
from cellparts.core.explore.composition import views
from cellparts.core.figures import differences as charts
from cellparts.core.model import Result
from cellparts.core.model.labels import type_labels
from cellparts.core.report.large import csv_pieces
from cellparts.core.sheet.columns import groupings
from pages.common import cohort, state
from pages.common.comparison import flag_words, pick, pick_adjustments, pick_groups
from pages.common.pickers import pick_run, synced_select
from pages.common.shell import page
from pages.common.widgets import compute_once, download, errors_shown, plain, show_chart, show_command
from pages.parts.differences.enrichment import show_enrichment

SECTIONS = {"adjusted": "Beyond composition", "types": "In which cell type?", "sets": "Gene sets"}
METHODS = {"celldmc": "CellDMC", "celldiff": "celldiff (scDeconv)"}
ROWS_LISTED = 500


def pick_comparison(sheet: pd.DataFrame) -> dict[str, Any]:
    """The phenotype and everything else that all sections share."""
    columns = [name for name in dict.fromkeys([*groupings(sheet), *sheet]) if sheet[name].nunique() > 1]
    first = "exposure" if state.cohort() == state.DEMO else state.display().get("group")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        phenotype = pick("Phenotype", columns, "phenotype", first)
        arguments = {"phenotype": phenotype, **pick_groups(sheet[phenotype], "differences", several=False)}
        with st.popover("Model", icon=":material/tune:"):
            arguments |= pick_adjustments(sheet, phenotype, "differences")
            batches = [name for name in columns if name != phenotype and sheet[name].duplicated().any()]
            arguments["batch"] = pick("Correct batches (ComBat)", batches, "batch", none="No correction")
    return arguments


def pick_method(result: Result) -> dict[str, Any]:
    """How differences are placed in cell types."""
    usable = {name: title for name, title in METHODS.items() if name != "celldmc" or result.unit != "scores"}
    method = synced_select("Test", usable, None, "type test", buttons=True)
    pooled = views(result)[0] == "main" and st.toggle(
        "Main types only",
        True,
        key="choice main types",
        persist_state="session",
        help="Rare subtypes need hundreds of samples to be told apart.",
    )
    robust = st.toggle(
        "Always robust errors",
        key="choice robust",
        persist_state="session",
        help="Stricter where the samples richest in a cell type are also the noisiest. "
        "When this is off, they are used for tumours, and wherever most features need them.",
    )
    return {"method": method, "main_types": pooled, "robust": robust or None}


def analyse(result: Result, arguments: dict[str, Any]) -> Differences:
    """Run one method, or recall it."""
    samples = state.samples(whole=True)
    return compute_once(
        "differences",
        (samples, result, tuple(arguments.items())),
        lambda progress: cellparts.differential(samples, result, progress=progress, **arguments),
        "Testing every feature",
        keep=2,
    )


def show_caption(found: Differences) -> None:
    demo = state.cohort() == state.DEMO and found.comparison.column == "exposure"
    hint = ["The demo plants changes under 'exposure'; under 'malignant', composition differs."] * demo
    st.caption(plain(" ".join(["A finding is q < 0.05.", *found.notes, *hint])))


def show_composition_line(result: Result, arguments: dict[str, Any]) -> None:
    """Why adjusting matters here: how the groups differ in their cells."""
    shared = {name: value for name, value in arguments.items() if name not in ("phenotype", "batch")}
    sentence = cellparts.compare_groups(result, arguments["phenotype"], **shared).sentence
    st.markdown(f":material/stacked_bar_chart: {plain(sentence.removeprefix('Simulated data. '))}")


@st.fragment
def show_features(found: Differences, ranked: pd.DataFrame, cell_type: str) -> None:
    """The strongest features, beside a plot of the one that is picked or typed."""
    listed, plotted = st.columns([5, 4])
    top, key = ranked.head(ROWS_LISTED), f"{found.method} {cell_type}"
    with listed:
        typed = st.text_input(
            f"The strongest {found.noun}s. Pick a row, or type any name, to plot it.",
            key=f"choice feature {key}",
            placeholder=str(top.index[0]),
        )
        formats = {name: st.column_config.NumberColumn(format="%.3g") for name in top.select_dtypes("number")}
        rows = st.dataframe(
            top,
            column_config=formats,
            height=350,
            on_select="rerun",
            selection_mode="single-row",
            key=f"rows {key} {id(found)}",
        ).selection.rows
    with plotted, errors_shown():
        name = typed.strip() or top.index[rows[0] if rows else 0]
        show_chart(charts.feature_chart(found, name, cell_type), "feature")


def show_adjusted(found: Differences) -> None:
    show_chart(charts.before_and_after_chart(found), "before-and-after")
    short = found.side_by_side.head(ROWS_LISTED)[["fate", "adjusted estimate", "adjusted q", "unadjusted q"]]
    show_features(found, short, ADJUSTED)
    with st.expander("Are the p-values sound?", icon=":material/verified:"):
        st.caption(
            "Points on the grey band are chance. A λ far above 1 means that something moves "
            "most features at once, such as composition or batch."
        )
        show_chart(charts.qq_chart(found), "qq")


def show_by_type(found: Differences) -> None:
    hits, names = (
        (found.calls != 0).sum().sort_values(ascending=False, kind="stable"),
        type_labels(found.results),
    )
    titles = {name: plain(f"{names[name]}: {number:,}") for name, number in hits.items()}
    cell_type = synced_select("Cell type", titles, None, f"cell type {found.method}", buttons=True)
    volcano, qq = st.columns(2)
    with volcano:
        show_chart(charts.volcano_chart(found, cell_type), "volcano")
    with qq:
        show_chart(charts.qq_chart(found), "qq")
    show_features(found, found.result(cell_type).nsmallest(ROWS_LISTED, "p"), cell_type)


def show_downloads(found: Differences) -> None:
    mark = "simulated-" * found.simulated
    with st.container(horizontal=True):
        download("Every test (CSV)", lambda: b"".join(csv_pieces(found.tables())), f"{mark}differences.csv")
        download(
            "Findings only (CSV)",
            lambda: b"".join(csv_pieces(found.tables(hits_only=True))),
            f"{mark}findings.csv",
        )
        download(
            "Matrix adjusted for composition (CSV)",
            lambda: b"".join(csv_pieces(block.reset_index() for block in found.adjusted_blocks())),
            f"{mark}adjusted-matrix.csv",
        )


def show_analysis(result: Result) -> None:
    arguments = pick_comparison(result.sheet)
    with st.container(horizontal=True, vertical_alignment="center"):
        section = synced_select("Section", SECTIONS, None, "differences section", buttons=True)
        by_type = section == "types" or (
            section == "sets"
            and st.toggle("By cell type", key="choice sets by type", persist_state="session")
        )
        method = pick_method(result) if by_type else {"method": "adjusted"}
    found, words = analyse(result, arguments | method), flag_words(arguments | method)
    if section == "sets":
        words += show_enrichment(found)
    else:
        st.markdown(f"**{plain(found.sentence)}**")
        if not by_type:
            show_composition_line(result, arguments)
        show_caption(found)
        (show_by_type if by_type else show_adjusted)(found)
        show_downloads(found)
    show_command(
        ["deconvolve", *state.run_words(), "-o", "fractions.csv"],
        [
            "differential",
            *state.cohort_words(),
            "--fractions",
            "fractions.csv",
            *words,
            "-o",
            "differences.csv",
        ],
    )


with page("Differences", "Which CpGs or genes differ between your groups, and in which cell type."):
    with st.container(horizontal=True, vertical_alignment="center"):
        cohort.show_cohort_line()
        with st.popover("Panel and method", icon=":material/view_list:"):
            pick_run()
    current = state.result()
    if (current.sheet.nunique() > 1).any():
        show_analysis(current)
    else:
        st.info("This page needs a sample sheet that says which sample is in which group.")
        st.page_link("pages/samples.py", label="Add a sample sheet", icon=":material/arrow_forward:")
