"""The DTD part of the Train page."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.figures import training as charts
from cellparts.core.methods.dtd.training.train import FEATURES, MIXTURES, SEED, START
from cellparts.core.model import Cells, Panel, Reference
from cellparts.core.panels.importing import slug

from ...common.cells import choose_cells
from ...common.commands import option_words, show_command
from ...common.controls import changed_numbers, multiselect, select, toggle
from ...common.panel_view import make_on_request, show_model, show_record
from ...common.references import pick_reference
from ...common.widgets import show_chart

# By tab: the model's table that the chart needs, the chart, and its caption.
_CHARTS = {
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
    "Convergence": ("convergence", charts.convergence_chart, "In-sample: these mixtures set the weights."),
    "Sparsity": ("sparsity", charts.sparsity_chart, "The fewest features that do about as well as any."),
}


def dtd_part() -> None:
    """Choose cells or profiles. Each model that is trained is kept."""
    left, middle, right = st.columns([3, 8, 2], vertical_alignment="top")
    with left:
        kinds = {"cells": "Single cells", "profiles": "Pure profiles"}
        from_cells = select("Train on", kinds, "dtd source") == "cells"
    with middle:
        picked = choose_cells("dtd") if from_cells else pick_reference()
    if picked is None:
        return
    data = picked.data
    with right:
        st.space(12)
        with st.popover("Settings", icon=":material/tune:", width="stretch"):
            options = _settings(data)
    name = f"{slug(data.name)}-dtd"
    if model := make_on_request("Train the model", cellparts.train_dtd, data, name=name, **options):
        show_model(model)
        _show_charts(model)
    flags = option_words({"single_cells": from_cells, **options})
    show_command(["train", "dtd", *picked.words(), *flags, "-o", f"{name}.panel"])


def _settings(data: Cells | Reference) -> dict[str, Any]:
    """Those that differ from the default."""
    options: dict[str, Any] = changed_numbers("dtd", {FEATURES: 100, MIXTURES: 250, SEED: 1})
    about = "Tries ten penalties by five-fold cross-validation, which takes longer."
    options["sparse"] = toggle("Drop features that add nothing", "dtd sparse", help=about)
    equal = toggle("Start from equal weights, as the original does", "dtd start", help=START.help)
    options["start"] = equal and "equal"
    types = list(data.labels.dropna().unique())
    for key, label in (("hidden", "Mix in, but do not estimate"), ("leave_out", "Labels to leave out")):
        options[key] = tuple(multiselect(label, types, f"dtd {key} {data.name}"))
    return {key: value for key, value in options.items() if value}


def _show_charts(model: Panel) -> None:
    shown = {title: parts for title, parts in _CHARTS.items() if parts[0] in model.tables}
    *tabs, about = st.tabs([*shown, "About"])
    for tab, (table, chart, caption) in zip(tabs, shown.values(), strict=True):
        with tab:
            if caption:
                st.caption(caption)
            show_chart(chart(model), f"dtd-{table}")
    with about:
        show_record(model)
