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
from ...common.controls import multiselect, remembered, select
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
    reference, words = picked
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
    panel = make_on_request(
        "Build the panel",
        (reference, strategy, arguments),
        lambda progress: cellparts.build_panel(reference, strategy=strategy, progress=progress, **arguments),
    )
    if panel:
        show_panel(panel, benchmark=lambda: benchmark_panel(reference, panel))
    files = [word for word in words if word != "--reference"]
    show_command(["panel", "build", *files, "--strategy", strategy, *option_words(options)])


def build_from_cells_part() -> None:
    """An RNA panel from annotated single cells."""
    if not (picked := choose_cells("build")):
        return
    cells = picked.cells
    types = list(cells.labels.unique())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {"": "None, or as its name says", **{name: name for name in types}}
        tumour = select("Malignant cells", titles, "malignant cells") or None
        about = "Corrects the panel towards the cohort's platform. The panel then serves that cohort only."
        adjusted = remembered(st.toggle, "Adjust to my cohort", "adjust to cohort", False, help=about)
    target = state.every_feature() if adjusted else None
    name = f"{slug(cells.name)}-{SINGLE_CELL}"
    panel = make_on_request(
        "Build the panel",
        (cells, tumour, target),
        lambda progress: cellparts.build_cell_panel(
            cells, target=target, tumour=tumour, name=name, progress=progress
        ),
    )
    if panel:
        show_panel(panel)
    cohort = file_words("samples") if adjusted else None
    options = {"strategy": SINGLE_CELL, "tumour": tumour, "target": cohort, "name": name}
    show_command(["panel", "build", *picked.words, *option_words(options)])


def _marker_settings(strategy: str, reference: Reference) -> dict[str, Any]:
    """The strategy's own settings. None stands for the default."""
    usual = USUAL_DIFFERENCE[reference.modality]
    options: dict[str, Any] = {}
    if strategy == "pairwise":
        about = "MethylCIBERSORT takes 100, and ARIC's preselection 1,000."
        options["per_pair"] = remembered(
            st.number_input,
            "Markers for each pair",
            "per pair",
            DEFAULTS["per_pair"],
            min_value=1,
            max_value=100_000,
            step=50,
            help=about,
        )
        about = "The original's order, in which renaming a cell type changes the panel."
        signed = remembered(st.toggle, "Rank by signed t", "signed", False, help=about)
        options["ranking"] = "signed" if signed else None
    if strategy == "compact":
        options["size"] = remembered(
            st.number_input,
            "CpGs",
            "compact size",
            DEFAULTS["size"],
            min_value=FEWEST_COMPACT,
            max_value=MOST_COMPACT,
            step=4,
        )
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
    return remembered(
        st.number_input,
        label,
        f"least {key}",
        None,
        min_value=0.0,
        step=0.05,
        placeholder=placeholder,
        value=None,
    )


def _common_settings(reference: Reference) -> dict[str, Any]:
    methylation, labels = reference.modality == "methylation", reference.labels.dropna().unique()
    return {
        "leave_out": tuple(multiselect("Labels to leave out", labels, f"leave out {reference.name}")),
        "keep_all_probes": methylation
        and remembered(st.toggle, "Keep cross-reactive, SNP and sex-chromosome probes", "all probes", False),
        "min_max": methylation
        and remembered(st.toggle, "Stretch each profile to run from 0 to 1", "min max", False),
        "name": remembered(st.text_input, "Name", "built name", ""),
    }
