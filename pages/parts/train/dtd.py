"""The DTD part of the Train page."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.figures import training as charts
from cellparts.core.methods.dtd.training.train import FEATURES, MIXTURES, SEED, START
from cellparts.core.model import Cells, Panel, Reference
from cellparts.core.panels.importing import slug

from ...common.cells import cells_words, pick_cells
from ...common.command_options import option_words
from ...common.panel_view import show_model, show_record
from ...common.pickers import synced_select
from ...common.references import pick_reference
from ...common.widgets import compute_once, show_chart, show_command


def dtd_part() -> None:
    """Choose cells or profiles. The model is trained again whenever a setting changes."""
    left, middle, right = st.columns([3, 8, 2], vertical_alignment="top")
    with left:
        kinds = {"cells": "Single cells", "profiles": "Pure profiles"}
        from_cells = synced_select("Train on", kinds, None, "dtd source") == "cells"
    with middle:
        picked = _cells() if from_cells else pick_reference()
    if picked is None:
        return
    data, words = picked
    with right:
        st.space(12)
        with st.popover("Settings", icon=":material/tune:", width="stretch"):
            options = _settings(data)
    name = f"{slug(data.name)}-dtd"
    model = compute_once(
        "dtd",
        (data, repr(options)),
        lambda progress: cellparts.train_dtd(data, name=name, progress=progress, **options),
        "Training",
    )
    show_model(model)
    _show_charts(model)
    source = [word for word in words if word != "--reference"]
    show_command(["train", "dtd", *source, *option_words(options), "-o", f"{name}.panel"])


def _cells() -> tuple[Cells, list[str]] | None:
    cells = pick_cells("dtd")
    return None if cells is None else (cells, [*cells_words("dtd"), "--single-cells"])


def _settings(data: Cells | Reference) -> dict[str, Any]:
    """Those that differ from the default."""
    options: dict[str, Any] = {}
    for option, step in ((FEATURES, 100), (MIXTURES, 250), (SEED, 1)):
        value = st.number_input(
            option.name.capitalize(),
            value=int(option.default),
            step=step,
            key=f"dtd {option.name}",
            help=option.help,
            persist_state="session",
        )
        options[option.name] = value != option.default and str(value)
    about = "Tries ten penalties by five-fold cross-validation, which takes longer."
    options["sparse"] = st.toggle(
        "Drop features that add nothing", key="dtd sparse", help=about, persist_state="session"
    )
    equal = st.toggle(
        "Start from equal weights, as the original does",
        key="dtd start",
        help=START.help,
        persist_state="session",
    )
    options["start"] = equal and "equal"
    types = list(data.labels.dropna().unique())
    for key, label in (("hidden", "Mix in, but do not estimate"), ("leave_out", "Labels to leave out")):
        options[key] = tuple(
            st.multiselect(label, types, key=f"dtd {key} {data.name}", persist_state="session")
        )
    return {key: value for key, value in options.items() if value}


def _show_charts(model: Panel) -> None:
    offered = {
        "Before and after": ("accuracy", charts.gain_chart, ""),
        "Held-out mixtures": (
            "held_out",
            charts.held_out_chart,
            "The learned weights' estimates against the truth.",
        ),
        "Weights": (
            "weights",
            charts.weights_chart,
            "A feature's weight, times how much it differs between types.",
        ),
        "Convergence": (
            "convergence",
            charts.convergence_chart,
            "In-sample: these mixtures set the weights.",
        ),
        "Sparsity": ("sparsity", charts.sparsity_chart, "The fewest features that do about as well as any."),
    }
    shown = {title: parts for title, parts in offered.items() if parts[0] in model.tables}
    *tabs, about = st.tabs([*shown, "About"])
    for tab, (table, chart, caption) in zip(tabs, shown.values(), strict=True):
        with tab:
            if caption:
                st.caption(caption)
            show_chart(chart(model), f"dtd-{table}")
    with about:
        show_record(model)
