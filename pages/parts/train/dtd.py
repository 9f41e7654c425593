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
from ...common.controls import multiselect, remembered, select
from ...common.panel_view import make_on_request, show_model, show_record
from ...common.references import pick_reference
from ...common.widgets import show_chart


def dtd_part() -> None:
    """Choose cells or profiles. Each model that is trained is kept."""
    left, middle, right = st.columns([3, 8, 2], vertical_alignment="top")
    with left:
        kinds = {"cells": "Single cells", "profiles": "Pure profiles"}
        from_cells = select("Train on", kinds, "dtd source") == "cells"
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
    model = make_on_request(
        "Train the model",
        (data, options),
        lambda progress: cellparts.train_dtd(data, name=name, progress=progress, **options),
    )
    if model:
        show_model(model)
        _show_charts(model)
    source = [word for word in words if word != "--reference"]
    show_command(["train", "dtd", *source, *option_words(options), "-o", f"{name}.panel"])


def _cells() -> tuple[Cells, list[object]] | None:
    picked = choose_cells("dtd")
    return (picked.cells, [*picked.words, "--single-cells"]) if picked else None


def _settings(data: Cells | Reference) -> dict[str, Any]:
    """Those that differ from the default."""
    options: dict[str, Any] = {}
    for option, step in ((FEATURES, 100), (MIXTURES, 250), (SEED, 1)):
        value = remembered(
            st.number_input,
            option.name.capitalize(),
            f"dtd {option.name}",
            int(option.default),
            step=step,
            help=option.help,
        )
        options[option.name] = value != option.default and str(value)
    about = "Tries ten penalties by five-fold cross-validation, which takes longer."
    options["sparse"] = remembered(
        st.toggle, "Drop features that add nothing", "dtd sparse", False, help=about
    )
    equal = remembered(
        st.toggle, "Start from equal weights, as the original does", "dtd start", False, help=START.help
    )
    options["start"] = equal and "equal"
    types = list(data.labels.dropna().unique())
    for key, label in (("hidden", "Mix in, but do not estimate"), ("leave_out", "Labels to leave out")):
        options[key] = tuple(multiselect(label, types, f"dtd {key} {data.name}"))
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
