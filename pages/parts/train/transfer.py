"""The transfer parts of the Train page."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.benchmark.transfer_stress import stress_transfer
from cellparts.core.figures.training import chosen_chart, held_out_chart, stress_chart
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.methods.transfer import cautions
from cellparts.core.methods.transfer.training.train import LEARNERS, LEAST_AGREEMENT
from cellparts.core.model import Panel
from cellparts.core.panels.importing import slug

from ...common import state
from ...common.cache import once
from ...common.cells import choose_cells
from ...common.commands import file_word, option_words, panel_word, show_command
from ...common.controls import changed_numbers, select, toggle
from ...common.panel_view import make_on_request, show_model, show_record
from ...common.problems import fetched
from ...common.text import plain
from ...common.uploads import upload, upload_one
from ...common.widgets import show_chart, show_table

Inputs = tuple[dict[str, Any], list[object]]
"""Arguments of ``train_transfer``, and the same as command-line words."""

_DEMO = SAMPLE_DATA / "ovarian_simulated"


def transfer_part() -> None:
    """Train on the simulated pairs, or on uploads."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {"demo": "Simulated ovarian biopsies, measured both ways", "own": "Your own pairs"}
        demo = select("Paired samples", titles, "transfer source") == "demo"
        with st.popover("Settings", icon=":material/tune:"):
            by_gene = toggle("Average probes into genes", "transfer genes")
            options = changed_numbers("transfer", {LEARNERS: 1, LEAST_AGREEMENT: 0.05})
    inputs = _demo() if demo else _uploaded()
    if inputs is None:
        return
    arguments, words = inputs
    if by_gene:
        if (genes := _DEMO / "probe_genes.csv.gz" if demo else _gene_table()) is None:
            return
        arguments["genes"], words = genes, [*words, "--genes", file_word(genes)]
    name = "ovary-sim-transfer" if demo else f"{slug(arguments['samples'][0].name)}-transfer"
    if model := make_on_request(
        "Train the model", cellparts.train_transfer, name=name, **arguments, **options
    ):
        show_model(model)
        _show_charts(model)
    show_command(["train", "transfer", *words, *option_words(options), "-o", f"{name}.panel"])


def stress_part() -> None:
    """Both stress curves, on simulated pairs."""
    points = once(stress_transfer, "Simulating pairs")()
    wrong, few = (points[points["curve"] == curve] for curve in ("mispaired", "pairs"))
    fewest, most, refused = few.iloc[0], few.iloc[-1], wrong["mispaired"][wrong["refused"]].min()
    st.markdown(
        f":orange-badge[Simulated data] **Transfer reaches a mean correlation of {fewest['pearson']:.2f} "
        f"with {fewest['pairs']} pairs, and {most['pearson']:.2f} with {most['pairs']}. "
        f"With {refused:.0%} of the pairs wrong, it refuses to make a model.**"
    )
    st.caption(
        "Each model is scored on 150 further biopsies. A refused one is scored as if it had been made."
    )
    show_chart(stress_chart(points), "transfer-stress")
    show_command(["train", "stress"])


def _demo() -> Inputs:
    files = [
        _DEMO / name
        for name in ("betas.csv.gz", "expression.csv.gz", "rna_reference.csv.gz", "rna_reference_labels.csv")
    ]
    reference = once(cellparts.read_reference, "Reading the reference")(*files[2:])
    betas, expression, profiles, labels = map(file_word, files)
    words: list[object] = [betas, "--expression", expression, "--reference", profiles, "--labels", labels]
    return {"samples": files[0], "expression": files[1], "reference": reference}, words


def _uploaded() -> Inputs | None:
    kinds = {
        "panel": "Expression and an RNA panel",
        "cells": "Expression and single cells",
        "fractions": "Ready-made fractions",
    }
    kind = select("The RNA side", kinds, "transfer rna side", buttons=True)
    left, right = st.columns(2)
    with left:
        about = "Twenty samples or more; a hundred do much better. Any table, such as ATAC peaks, will do."
        samples = upload("Methylation, or other features", "transfer samples", help=about)
    with right:
        what = "fractions" if kind == "fractions" else "expression"
        files = upload(f"The same samples' {what}", f"transfer {what}", many=what == "expression")
    arguments: dict[str, Any] = {
        "samples": samples,
        what: files[0] if kind == "fractions" and files else files,
    }
    words = [*map(file_word, samples), *option_words({what: list(map(file_word, files))})]
    if kind == "panel":
        known = {name: panel for name, panel in state.panels("rna").items() if panel.kind != "model"}
        titles = {name: panel.title or name for name, panel in known.items()}
        name = select("RNA panel", titles, "transfer panel", help="Add your own on the Panels page.")
        arguments["reference"] = known[name]
        words += ["--panel", panel_word(name)]
    elif kind == "cells":
        if not (picked := choose_cells("transfer")):
            return None
        arguments["reference"] = picked.data
        words += picked.words("cells")
    return (arguments, words) if samples and files else None


def _gene_table() -> Any:
    about = "A manifest, or any table with a column of probes and one called gene."
    if file := upload_one("Probe-to-gene table (or use the 450K one)", "transfer gene table", help=about):
        return file
    return "probe-genes" if fetched("probe-genes", key="transfer") else None


def _show_charts(model: Panel) -> None:
    accuracy = model.tables["accuracy"]
    agreement, chosen, weights, about = st.tabs(
        ["Agreement", "Chosen features", "Learners' weights", "About"]
    )
    with agreement:
        if warnings := cautions(accuracy, model.provenance.settings["agreement"]):
            st.markdown(f":material/warning: {plain(' '.join(warnings))}")
        show_chart(held_out_chart(model), "transfer-agreement")
        show_table(
            accuracy, "transfer-accuracy", {"r": "%.2f", **dict.fromkeys(accuracy.columns[1:], "percent")}
        )
    with chosen:
        cell_type = select("Cell type", model.cell_types, "transfer type")
        show_chart(chosen_chart(model, cell_type), "transfer-features")
    with weights:
        st.caption("A learner counts more for a type if it reproduces how that type varies with the others.")
        show_table(model.tables["weights"], "transfer-weights", dict.fromkeys(model.cell_types, "percent"))
    with about:
        show_record(model)
