"""The single-cell part of the Benchmark page."""

from typing import Any

import streamlit as st

from cellparts.core.benchmark.single_cells import (
    MOST_CELLS_EACH,
    MOST_MIXTURES,
    USUAL_METHODS,
    CellBenchmark,
    benchmark_cells,
)
from cellparts.core.figures.benchmark import limits_chart
from cellparts.core.methods import methods
from cellparts.core.model import Cells
from cellparts.core.panels.store import EXTENSION, panel_bytes
from cellparts.core.report.tables import csv_bytes

from ...common import state
from ...common.cells import cells_words, pick_cells
from ...common.pickers import synced_select
from ...common.widgets import compute_once, download, plain, show_chart, show_command, show_notes, upload
from .measured import OUTSIDE_HELP, show_scores

_KEPT: dict[str, Any] = {"persist_state": "session"}
_DEFAULTS = {"mixtures": 100, "cells_each": 500, "seed": 0}


def show_cell_benchmark() -> None:
    """RNA methods on pseudobulks of held-out donors, with any outside tool's results beside them."""
    cells = pick_cells("benchmark")
    if cells is None:
        return
    answer = st.container()
    with st.expander("Methods and design", icon=":material/tune:"):
        chosen, settings = _settings(cells)
    if not chosen:
        answer.info("Pick at least one method.")
        return
    with answer:
        ours = compute_once(
            "cell benchmark",
            (cells, *chosen, *settings.items()),
            lambda progress: benchmark_cells(cells, method=chosen, progress=progress, **settings),
            "Building a panel and mixing cells",
        )
    with st.expander("Score an outside tool on these pseudobulks", icon=":material/compare_arrows:"):
        with st.container(horizontal=True):
            download("Pseudobulks", lambda: csv_bytes(ours.samples.values), "simulated_pseudobulks.csv")
            download("True shares", lambda: csv_bytes(ours.truth), "simulated_truth.csv")
            download("Panel", lambda: panel_bytes(ours.panel), f"{ours.panel.name}{EXTENSION}")
        tables = upload("Its results", "cell benchmark tables", many=True, help=OUTSIDE_HELP)
    with answer:
        done = compute_once(
            "cell benchmark tables", (ours, tables), lambda _: ours.with_tables(*tables), keep=1
        )
        shown = show_scores(done.scores, done.ranking, "pseudobulk", " ".join(done.notes[:2]), simulated=True)
        if shown in done.outcomes:
            _limits(ours, shown)
        show_notes([*done.notes[2:], *_coverage_notes(done)])
    words = [word for name in chosen for word in ("--method", name) if tuple(chosen) != USUAL_METHODS]
    words += [
        word
        for key, value in settings.items()
        if value != _DEFAULTS.get(key)
        for word in (f"--{key.replace('_', '-')}", value)
    ]
    words += [word for table in tables for word in ("--estimates", table.name)]
    show_command(["benchmark-cells", *cells_words("benchmark"), *words])


def _settings(cells: Cells) -> tuple[list[str], dict[str, Any]]:
    offered = {
        method.name: method.title
        for method in methods()
        if "rna" in method.modalities
        and (
            method.usual_panel in state.panels()
            if isinstance(method.usual_panel, str)
            else method.panel_kind == "profiles" and not method.needs
        )
    }
    chosen = st.multiselect(
        "Methods", offered, USUAL_METHODS, format_func=offered.__getitem__, key="cell methods", **_KEPT
    )
    with st.container(horizontal=True):
        settings: dict[str, Any] = {
            "mixtures": st.number_input(
                "Pseudobulks", 5, MOST_MIXTURES, _DEFAULTS["mixtures"], 50, key="cell mixtures", **_KEPT
            ),
            "cells_each": st.number_input(
                "Cells in each", 50, MOST_CELLS_EACH, _DEFAULTS["cells_each"], 100, key="cells each", **_KEPT
            ),
            "seed": st.number_input("Seed", 0, 2**31, _DEFAULTS["seed"], key="cell seed", **_KEPT),
        }
        titles = {"": "None, or as its name says", **{name: name for name in cells.labels.unique()}}
        settings["tumour"] = synced_select("Malignant cells", titles, None, "cell benchmark tumour") or None
    about = "Otherwise the tumour share is drawn from Normal(0.33, 0.30), and the rest is split at random."
    if st.toggle("Cap the immune share", key="cell capped", help=about, **_KEPT):
        settings["immune_cap"] = st.slider("Immune cap", 5, 100, 25, 5, "%d%%", key="cell cap", **_KEPT) / 100
    return chosen, settings


def _limits(done: CellBenchmark, method: str) -> None:
    if st.toggle(
        f"Background, detection limit and spillover of {plain(method)}",
        key="cell limits",
        help="Pick another method in the second tab.",
    ):
        limits = compute_once(
            "cell limits",
            (done, method),
            lambda progress: done.limits([method], progress=progress).loc[method],
            "Adding each type in small shares",
            keep=12,
        )
        left, right = st.columns([3, 2])
        with left:
            show_chart(limits_chart(limits, done.truth.mean(), title=method), "pseudobulk_limits")
        shares = done.scores[method].unit != "scores"
        right.dataframe(
            limits[["background", "spillover"]],
            column_config={
                "cell_type": "Cell type",
                "background": st.column_config.NumberColumn(
                    "Estimate when absent", format="percent" if shares else "%.2f"
                ),
                "spillover": st.column_config.NumberColumn("Lost to other types", format="percent"),
            },
            placeholder="–",
        )


def _coverage_notes(done: CellBenchmark) -> list[str]:
    coverage = done.ranking["coverage"]
    return [
        f"These cells hold {share:.0%} of the genes of {name}, which is better judged on real bulk samples."
        for name, share in coverage[coverage < 0.9].items()
    ]
