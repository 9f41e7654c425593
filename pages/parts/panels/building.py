"""The Build part of the Panels page."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.builders.labels import blends
from cellparts.core.builders.one_vs_all import classes
from cellparts.core.builders.recipe import (
    DEFAULTS,
    FEWEST_COMPACT,
    MOST_COMPACT,
    STRATEGIES,
    USUAL_DIFFERENCE,
)
from cellparts.core.builders.references import SINGLE_CELL
from cellparts.core.model import Reference
from cellparts.core.model.tree import classify
from cellparts.core.panels.importing import slug

from ...common import state
from ...common.cells import choose_cells
from ...common.commands import file_words, option_words, show_command
from ...common.controls import multiselect, number, remembered, select, toggle
from ...common.panel_view import ask_cell_types, make_on_request, show_panel
from ...common.problems import fetched
from ...common.references import pick_reference
from ...common.text import plain
from ..benchmark.controls import benchmark_panel

_TITLES = {"pairwise": "Pairwise", "one-vs-all": "One against all", "compact": "Compact", "cove": "COVE"}


def build_part() -> None:
    """Choose profiles and a strategy. Each panel that is built is kept."""
    if not (picked := pick_reference()):
        return
    reference = picked.data
    with st.container(horizontal=True, vertical_alignment="center"):
        strategy = select("Strategy", _TITLES, "strategy", buttons=True)
        with st.popover("Settings", icon=":material/tune:"):
            options = _marker_settings(strategy, reference) | _common_settings(reference)
        st.caption(STRATEGIES[strategy])
    used = [name for name in reference.labels.unique() if name not in options["leave_out"]]
    used = [name for name in used if name not in blends(used)]
    options["cell_types"] = ask_cell_types([name for name in used if not classify(name)], "build")
    options["name"] = slug(options["name"].strip() or f"{slug(reference.name)}-{strategy}")
    if options.get("immune_stage") == "hepidish" and not fetched("hepidish", key="immune stage"):
        return
    arguments = dict(options)
    arguments["filter_probes"] = not arguments.pop("keep_all_probes")
    if arguments.get("immune_stage") == "none":
        arguments["immune_stage"] = False
    panel = make_on_request("Build the panel", cellparts.build_panel, reference, None, strategy, **arguments)
    if panel:
        show_panel(panel, benchmark=lambda: benchmark_panel(reference, panel))
    show_command(["panel", "build", *picked.words(), "--strategy", strategy, *option_words(options)])


def build_from_cells_part() -> None:
    """An RNA panel from annotated single cells."""
    if not (picked := choose_cells("build")):
        return
    cells = picked.data
    types = list(cells.labels.unique())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tumour = select("Malignant cells", types, "malignant cells", none="None, or as its name says")
        about = "Corrects the panel towards the cohort's platform. The panel then serves that cohort only."
        adjusted = toggle("Adjust to my cohort", "adjust to cohort", help=about)
    target = state.every_feature() if adjusted else None
    options = {"tumour": tumour, "name": f"{slug(cells.name)}-{SINGLE_CELL}"}
    if panel := make_on_request(
        "Build the panel", cellparts.build_cell_panel, cells, target=target, **options
    ):
        show_panel(panel)
    flags = {"strategy": SINGLE_CELL, "target": adjusted and file_words("samples"), **options}
    show_command(["panel", "build", *picked.words(), *option_words(flags)])


def _marker_settings(strategy: str, reference: Reference) -> dict[str, Any]:
    """The strategy's own settings. None stands for the default."""
    usual = USUAL_DIFFERENCE[reference.modality]
    options: dict[str, Any] = {}
    if strategy == "pairwise":
        about = "MethylCIBERSORT takes 100, and ARIC's preselection 1,000."
        options["per_pair"] = number(
            "Markers for each pair", "per pair", DEFAULTS["per_pair"], 1, 100_000, 50, help=about
        )
        about = "The original's order, in which renaming a cell type changes the panel."
        signed = toggle("Rank by signed t", "signed", help=about)
        options["ranking"] = "signed" if signed else None
    if strategy == "compact":
        options["size"] = number("CpGs", "compact size", DEFAULTS["size"], FEWEST_COMPACT, MOST_COMPACT, 4)
    if strategy in ("pairwise", "compact"):
        options["min_difference"] = _difference("Least difference", "pair", f"{usual:g}")
    if strategy == "one-vs-all":
        labels = list(reference.labels.dropna().unique())
        stated = {
            name: _difference(f"Threshold for {plain(name)}", name, "Tuned") for name in classes(labels, {})
        }
        options["min_difference"] = {
            name: least for name, least in stated.items() if least is not None
        } or None
        stages = {"": "Build it from the immune profiles", "hepidish": "HEpiDISH's own", "none": "None"}
        options["immune_stage"] = select("Second, immune stage", stages, "immune stage") or None
    fdr = remembered(
        st.select_slider, "False discovery rate", "fdr", DEFAULTS["fdr"], options=[0.001, 0.01, 0.05, 0.1]
    )
    return {
        name: None if value == DEFAULTS.get(name) else value
        for name, value in {**options, "fdr": fdr}.items()
    }


def _difference(label: str, key: str, placeholder: str) -> float | None:
    return number(label, f"least {key}", None, 0.0, None, 0.05, placeholder=placeholder, value=None)


def _common_settings(reference: Reference) -> dict[str, Any]:
    methylation, labels = reference.modality == "methylation", reference.labels.dropna().unique()
    return {
        "leave_out": tuple(multiselect("Labels to leave out", labels, f"leave out {reference.name}")),
        "keep_all_probes": methylation
        and toggle("Keep cross-reactive, SNP and sex-chromosome probes", "all probes"),
        "min_max": methylation and toggle("Stretch each profile to run from 0 to 1", "min max"),
        "name": remembered(st.text_input, "Name", "built name", ""),
    }
