"""The Purity page's part for DeMix: expression with normal samples."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

import cellparts
from cellparts.core.figures.purity import profile_chart, shares_chart
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.io.catalogue import entry
from cellparts.core.io.fractions import read_fractions
from cellparts.core.io.sheets import read_sheet
from cellparts.core.io.upload import Source
from cellparts.core.pipeline.tissues import BLOOD, TISSUES
from cellparts.core.prepare.rna_scale import RNA_SCALES
from cellparts.core.sheet.columns import groupings, levels
from cellparts.core.stats.metrics import pearson, rmse
from cellparts.core.tumour.result import Purity

from ...common.cache import once
from ...common.commands import file_word, option_words, show_command
from ...common.controls import multiselect, select
from ...common.problems import fetched
from ...common.text import show_notes
from ...common.uploads import upload, upload_one
from ...common.widgets import download_csv, show_chart, show_table

_DEMO = SAMPLE_DATA / "ovarian_simulated"
_CELLS = "tumour-rna"  # the download behind the share of cells


@dataclass(frozen=True)
class Inputs:
    """The tumour samples' files, and the other arguments of ``purity``."""

    samples: tuple[Source, ...]
    options: dict[str, Any]
    truth: Source | None = None


def pick_inputs() -> Inputs | None:
    """The demo, or uploads once there are tumours and normals."""
    titles = {
        "demo": "Simulated ovarian biopsies, with the benign ones as normals",
        "own": "Your own samples",
    }
    if select("Samples", titles, "purity source") == "demo":
        demo = {"sheet": _DEMO / "samples.csv", "normal_group": "group=benign"}
        return Inputs((_DEMO / "expression.csv.gz",), demo, _DEMO / "truth.csv")
    first, second, third = st.columns(3)
    with first:
        samples = upload("Tumour samples", "purity samples", help="Genes × samples: counts, TPM or logs.")
    with second:
        about = "Three or more, measured in the same way. Or mark them in a sample sheet."
        normals = upload("Normal samples", "purity normals", help=about)
    with third:
        sheet = upload_one("Sample sheet (optional)", "purity sheet")
    rows = pd.DataFrame() if sheet is None else once(read_sheet, keep=1)(sheet)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = {"normals": normals, "sheet": sheet, "normal_group": None if normals else _pick_group(rows)}
        options |= _pick_design(rows)
    if not samples or not (normals or options["normal_group"]):
        st.info(
            "Add the tumour samples, and the normal ones: as a file of their own, or as a group of the sheet."
        )
        return None
    return Inputs(samples, {name: value for name, value in options.items() if value})


def show_purity(inputs: Inputs) -> None:
    """The shares first; the slower profiles when their tab is opened."""
    found = _run(inputs, expression=False)
    truth = (
        None if inputs.truth is None else read_fractions(inputs.truth).values["Tumour"][found.shares.index]
    )
    st.markdown(f"{':orange-badge[Simulated data] ' * found.simulated}**{found.finding}**")
    st.caption(
        "DeMix measures the mRNA that differs from the normal samples. That includes the stroma and immune "
        "cells that a tumour draws in, so it is usually well above the tumour's share of the cells."
    )
    if not found.simulated:
        fetched(_CELLS, key="demix", why="One download adds the tumour's share of the cells.")
    if truth is not None:
        tumour = found.shares["tumour"]
        st.caption(
            f"Against the truth, r = {pearson(tumour, truth):.2f} and RMSE = {rmse(tumour, truth):.2f}. "
            "Benign tissue is not quite the normal part of a tumour, here as in patients."
        )
    titles = ["Tumour share", "Tumour and normal expression", "How it was worked out"]
    shares, profiles, how = st.tabs(titles, key="purity tab", on_change="rerun")
    with shares:
        show_chart(shares_chart(found, truth), "purity")
        if len(doubted := found.shares[found.shares["verdict"] != "ok"]):
            show_table(found.marked(doubted[["tumour", "reason"]]), "purity-to-check", {"tumour": "percent"})
    if profiles.open:
        with profiles:
            _show_profiles(_run(inputs, expression=True))
    with how:
        show_notes([f"DeMix, with {found.design}.", *found.notes])
    words = {name: _word(value) for name, value in inputs.options.items()}
    if isinstance(words.get("matched"), str):
        words["patient"] = words.pop("matched")
    saves = ["--save-tumour", "tumour.csv", "--save-normal", "normal.csv"] if profiles.open else []
    show_command(["purity", *map(file_word, inputs.samples), *option_words(words), *saves])


def _run(inputs: Inputs, *, expression: bool) -> Purity:
    split = once(
        cellparts.purity, "Running DeMix", slot=f"demix {expression}", keep=1, also=entry(_CELLS).fetched
    )
    return split(inputs.samples, expression=expression, **inputs.options)


def _word(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(file_word, value))
    return value if isinstance(value, str | bool) else file_word(value)


def _pick_group(sheet: pd.DataFrame) -> str | None:
    if not (columns := groupings(sheet)):
        return None
    column = select("Column that marks the normals", {name: name for name in columns}, "normal column")
    values = multiselect("Its values for normal tissue", levels(sheet[column]), "normal values")
    return f"{column}={','.join(values)}" if values else None


def _pick_design(sheet: pd.DataFrame) -> dict[str, Any]:
    titles = {"": "Not matched", " name": "Matched by name or TCGA barcode"}
    titles |= {name: f"Matched by the column {name}" for name in sheet}
    pairing = select("Normals and tumours", titles, "purity pairing")
    with st.popover("Settings", icon=":material/tune:"):
        about = "The level in pure tumour of five to ten genes, in the normals' units. They fix the scale."
        known = upload_one("Reference genes", "purity reference genes", help=about)
        scale = select("Scale", {"": "Detect it", **{name: name for name in RNA_SCALES}}, "purity scale")
        solid = [name for name in TISSUES if name != BLOOD]
        tissue = select("Tissue, for the share of cells", solid, "demix tissue", none="Not named")
    return {
        "matched": pairing == " name" or pairing,
        "reference_genes": known,
        "scale": scale,
        "tissue": tissue,
    }


def _show_profiles(found: Purity) -> None:
    order = found.shares["tumour"].sort_values(ascending=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: f"{name} ({share:.0%} tumour)" for name, share in order.items()}
        sample = select("Sample", titles, "purity sample")
        for label, table in (
            ("Tumour", found.tumour_expression),
            ("Normal", found.normal_expression),
            ("Genes", found.genes),
        ):
            download_csv(f"{label} (CSV)", partial(found.marked, table), f"purity-{label.lower()}")
    st.caption("Where one part makes up little of a gene, its level there is mostly the cohort's average.")
    show_chart(profile_chart(found, sample), "purity-profile")
