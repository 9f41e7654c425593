"""The single-cell part of the Benchmark page."""

from typing import Any

import streamlit as st

from cellparts.core.benchmark.single_cells import (
    MOST_CELLS_EACH,
    MOST_MIXTURES,
    USUAL_METHODS,
    CellBenchmark,
    benchmark_cells,
    methods_for_cells,
)
from cellparts.core.figures.benchmark import limits_chart
from cellparts.core.methods import get_method
from cellparts.core.model import Cells
from cellparts.core.panels.store import EXTENSION, panel_bytes

from ...common.cache import once
from ...common.cells import choose_cells
from ...common.commands import option_words, show_command
from ...common.controls import multiselect, number, select, toggle
from ...common.text import plain, show_notes
from ...common.widgets import download, download_csv, show_chart, show_table
from .controls import percent_slider
from .scores import pick_outside_tables, show_scores


def show_cell_benchmark() -> None:
    """RNA methods on pseudobulks of held-out donors, with any outside tool's results beside them."""
    if not (picked := choose_cells("benchmark")):
        return
    cells, answer = picked.data, st.container()
    with st.expander("Methods and design", icon=":material/tune:"):
        settings = _settings(cells)
    if not settings["method"]:
        answer.info("Pick at least one method.")
        return
    ours = once(benchmark_cells, "Building a panel and mixing cells")(cells, **settings)
    with st.expander("Score an outside tool on these pseudobulks", icon=":material/compare_arrows:"):
        with st.container(horizontal=True):
            download_csv("Pseudobulks", lambda: ours.samples.values, "simulated_pseudobulks")
            download_csv("True shares", lambda: ours.truth, "simulated_truth")
            download("Panel", lambda: panel_bytes(ours.panel), f"{ours.panel.name}{EXTENSION}")
        uploaded, scores, unit_words = pick_outside_tables("cell benchmark tables")
    tables = list(filter(ours.is_for_these_mixtures, uploaded))
    with answer:
        for name in (table.name for table in uploaded if table not in tables):
            st.warning(
                f"{plain(name)} is not scored, because it does not name these pseudobulks. Go back to the "
                "cells, design and seed that it was made for, or run the tool on the present pseudobulks."
            )
        done = once(ours.with_tables)(*tables, scores=scores)
        titles = {name: get_method(name).title for name in ours.outcomes}
        caption, about = "" if cells.simulated else "Mixtures of real cells", " ".join(done.notes[:2])
        shown = show_scores(
            done.scores,
            done.ranking,
            "pseudobulk",
            about,
            caption=caption,
            simulated=cells.simulated,
            titles=titles,
        )
        if shown in ours.outcomes:
            _show_limits(ours, shown, caption)
        coverage = done.ranking["coverage"]
        partly_covered = (
            f"These cells hold {share:.0%} of the genes of {titles.get(name, name)}. "
            "Judge it on real bulk samples."
            for name, share in coverage[coverage < 0.9].items()
        )
        show_notes([*done.notes[2:], *partly_covered])
    flags = option_words({**settings, "estimates": [table.name for table in tables]})
    show_command(["benchmark-cells", *picked.words(), *flags, *unit_words])


def _settings(cells: Cells) -> dict[str, Any]:
    """The arguments of ``benchmark_cells``."""
    titles = {method.name: method.title for method in methods_for_cells()}
    settings: dict[str, Any] = {"method": multiselect("Methods", titles, "cell methods", USUAL_METHODS)}
    with st.container(horizontal=True):
        settings["mixtures"] = number("Pseudobulks", "cell mixtures", 100, 5, MOST_MIXTURES, 50)
        settings["cells_each"] = number("Cells in each", "cells each", 500, 50, MOST_CELLS_EACH, 100)
        settings["seed"] = number("Seed", "cell seed", 0, 0, 2**31, 1)
        labels = list(cells.labels.unique())
        settings["tumour"] = select(
            "Malignant cells", labels, "malignant cells", none="None, or as its name says"
        )
    about = "Otherwise the tumour share is drawn from Normal(0.33, 0.30), and the rest is split at random."
    if toggle("Cap the immune share", "cell capped", help=about):
        settings["immune_cap"] = percent_slider(
            "Immune cap", "cell cap", 0.25, min_value=5, max_value=100, step=5
        )
    return settings


def _show_limits(done: CellBenchmark, method: str, caption: str) -> None:
    title = get_method(method).title
    label = f"Background, detection limit and spillover of {plain(title)}"
    if not toggle(label, "cell limits", help="Pick another method in the second tab."):
        return
    find_limits = once(done.limits, "Adding each type in small shares", slot="cell limits", keep=12)
    limits = find_limits([method]).loc[method]
    left, right = st.columns([3, 2])
    with left:
        chart = limits_chart(
            limits, done.truth.mean(), title=f"{title} · {caption}".strip(" ·"), simulated=not caption
        )
        show_chart(chart, "pseudobulk_limits")
    with right:
        formats = {"estimate_when_absent": "%.2f" if done.scores[method].unit == "scores" else "percent"}
        formats["lost_to_other_types"] = "percent"
        show_table(
            limits[["background", "spillover"]].set_axis(list(formats), axis=1),
            "pseudobulk_spillover",
            formats,
        )
