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
from ...common.catalogue import fetched
from ...common.cells import cells_words, pick_cells
from ...common.command_options import option_words
from ...common.panel_view import ask_cell_types, show_panel
from ...common.pickers import synced_select
from ...common.references import pick_reference
from ...common.widgets import compute_once, plain, show_command

_TITLES = {"pairwise": "Pairwise", "one-vs-all": "One against all", "compact": "Compact", "cove": "COVE"}


def build_part() -> None:
    """Choose profiles and a strategy. The panel is rebuilt whenever a setting changes."""
    if not (picked := pick_reference()):
        return
    reference, words = picked
    with st.container(horizontal=True, vertical_alignment="center"):
        strategy = synced_select("Strategy", _TITLES, None, "strategy", buttons=True)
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
    panel = compute_once(
        "built",
        (reference, strategy, repr(arguments)),
        lambda progress: cellparts.build_panel(reference, strategy=strategy, progress=progress, **arguments),
        "Building the panel",
        keep=6,
    )
    show_panel(panel, new=True)
    files = [word for word in words if word != "--reference"]
    show_command(["panel", "build", *files, "--strategy", strategy, *option_words(options)])


def build_from_cells_part() -> None:
    """An RNA panel from annotated single cells."""
    cells = pick_cells("build")
    if cells is None:
        return
    types = list(cells.labels.unique())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {"": "None, or as its name says", **{name: name for name in types}}
        tumour = synced_select("Malignant cells", titles, None, "malignant cells") or None
        about = "Corrects the panel towards the cohort's platform. The panel then serves that cohort only."
        adjusted = st.toggle(
            "Adjust to my cohort", key="adjust to cohort", help=about, persist_state="session"
        )
    target = state.samples(whole=True) if adjusted else None
    name = f"{slug(cells.name)}-{SINGLE_CELL}"
    panel = compute_once(
        "built",
        (cells, tumour, target),
        lambda progress: cellparts.build_cell_panel(
            cells, target=target, tumour=tumour, name=name, progress=progress
        ),
        "Building the panel",
        keep=6,
    )
    show_panel(panel, new=True)
    cohort = state.file_word(state.cohort().files[0]) if adjusted else None
    options = {"strategy": SINGLE_CELL, "tumour": tumour, "target": cohort, "name": name}
    show_command(["panel", "build", *cells_words("build"), *option_words(options)])


def _marker_settings(strategy: str, reference: Reference) -> dict[str, Any]:
    """The strategy's own settings. None stands for the default."""
    usual = USUAL_DIFFERENCE[reference.modality]
    options: dict[str, Any] = {}
    if strategy == "pairwise":
        about = "MethylCIBERSORT takes 100, and ARIC's preselection 1,000."
        options["per_pair"] = st.number_input(
            "Markers for each pair",
            1,
            100_000,
            DEFAULTS["per_pair"],
            50,
            key="per pair",
            help=about,
            persist_state="session",
        )
        about = "The original's order, in which renaming a cell type changes the panel."
        signed = st.toggle("Rank by signed t", key="signed", help=about, persist_state="session")
        options["ranking"] = "signed" if signed else None
    if strategy == "compact":
        options["size"] = st.number_input(
            "CpGs",
            FEWEST_COMPACT,
            MOST_COMPACT,
            DEFAULTS["size"],
            4,
            key="compact size",
            persist_state="session",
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
        options["immune_stage"] = synced_select("Second, immune stage", stages, None, "immune stage") or None
    fdr = st.select_slider(
        "False discovery rate", [0.001, 0.01, 0.05, 0.1], DEFAULTS["fdr"], key="fdr", persist_state="session"
    )
    return {
        name: None if value == DEFAULTS.get(name) else value
        for name, value in {**options, "fdr": fdr}.items()
    }


def _difference(label: str, key: str, placeholder: str) -> float | None:
    return st.number_input(
        label,
        0.0,
        value=None,
        step=0.05,
        placeholder=placeholder,
        key=f"least {key}",
        persist_state="session",
    )


def _common_settings(reference: Reference) -> dict[str, Any]:
    methylation, labels = reference.modality == "methylation", reference.labels.dropna().unique()
    return {
        "leave_out": tuple(
            st.multiselect(
                "Labels to leave out", labels, key=f"leave out {reference.name}", persist_state="session"
            )
        ),
        "keep_all_probes": methylation
        and st.toggle(
            "Keep cross-reactive, SNP and sex-chromosome probes", key="all probes", persist_state="session"
        ),
        "min_max": methylation
        and st.toggle("Stretch each profile to run from 0 to 1", key="min max", persist_state="session"),
        "name": st.text_input("Name", key="built name", persist_state="session"),
    }
