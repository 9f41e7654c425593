"""The tumour share of the cohort in use, the tumour's own betas, and the panel that a cohort teaches."""

from functools import partial
from typing import Any

import streamlit as st

import cellparts
from cellparts.core.explore.composition import passing
from cellparts.core.figures.purity import shares_chart
from cellparts.core.model import Panel, Samples
from cellparts.core.panels.store import EXTENSION, panel_bytes
from cellparts.core.sheet.columns import levels
from cellparts.core.tumour.methylation.tables import Learned
from cellparts.core.tumour.result import Purity

from ...common import cohort, state
from ...common.cache import once
from ...common.commands import cohort_words, option_words, panel_word, show_command
from ...common.controls import multiselect, section, select
from ...common.problems import asking, errors_shown
from ...common.protocol import pick_tissue
from ...common.text import plain, show_notes
from ...common.widgets import download, download_csv, show_chart, show_table
from ...common.workspace import workspace

_PERCENT = dict.fromkeys(("tumour", "lower", "upper", "tumour_chance"), "percent")


def show_shares() -> None:
    """The answer and its chart first; the table, corrected betas and panel one click away."""
    cohort.show_cohort_line()
    samples = state.samples()
    real_betas = samples.modality == "methylation" and not samples.simulated
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if samples.modality == "rna":
            pick_tissue()
        by = cohort.pick_group()
        normal_group = _pick_normals(by) if real_betas else []
        panel = _pick_learned_panel() if real_betas else None
        cohort.pick_filter()
    cohort.show_filter_line()
    run = partial(_run, tissue=state.tissue(), normal_group=normal_group, panel=panel)
    found = run(samples)
    st.markdown(f"**{plain(found.finding)}**")
    show_chart(shares_chart(found, by=by), "purity")

    saves: list[str] = []
    doubted = int((found.shares["verdict"] != "ok").sum())
    title = f"Each sample's share and verdict: {doubted:,} to check" if doubted else "Each sample's share"
    if box := section(title, "purity table", "verified"):
        with box:
            worst_first = found.shares.sort_values("verdict", key=lambda it: it == "ok", kind="stable")
            show_table(found.marked(worst_first), "tumour-shares", _PERCENT)
            show_notes(found.notes)
    if samples.modality == "methylation" and (
        box := section("The tumour's own betas", "own betas", "science")
    ):
        with box, errors_shown():
            _show_own_betas(run(state.every_feature(), tumour_betas=True))
            saves += ["--save-tumour", "tumour-betas.csv"]
    if found.panel and not panel and (box := section("Score later patients alone", "learned", "save")):
        with box:
            _offer_panel(found.panel)
            saves += ["--save-panel", found.panel.name + EXTENSION]
    words = {
        "tissue": state.tissue(),
        "only": state.display().filters,
        "normal_group": normal_group,
        "panel": panel and panel_word(panel.name),
    }
    show_command(["purity", *cohort_words(), *option_words(words), *saves])


def _run(samples: Samples, **arguments: Any) -> Purity:
    slot = "own betas" if "tumour_betas" in arguments else "purity"
    ready = state.ready_names()  # a download can change the protocol
    measure = once(cellparts.purity, "Measuring the tumour", slot=slot, keep=1, also=ready)
    with asking(state.correct_reading):
        whole = measure(samples, **arguments)
    # The samples are scored against each other, so the filter comes last and changes no share.
    filters = state.display().filters
    return whole.take(passing(whole.sheet, filters)) if filters else whole


def _pick_normals(by: str | None) -> list[str]:
    if by is None:
        return []
    about = "Optional. Without a choice, samples that the sheet calls normal are used."
    groups = levels(state.sheet()[by])
    chosen = multiselect(
        "Groups without tumour",
        groups,
        f"purity normals {by}",
        help=about,
        width=280,
        placeholder="Any that the sheet calls normal",
    )
    return [f"{by}={group}" for group in chosen]


def _pick_learned_panel() -> Panel | None:
    """Offered once this tab holds such a panel: made here, or added on the Samples page."""
    learned = {name: panel for name, panel in workspace().panels.items() if Learned.find(panel)}
    if not learned:
        return None
    titles = {name: panel.title for name, panel in learned.items()}
    return learned.get(select("Compare the samples with", titles, "purity panel", none="Each other"))


def _show_own_betas(found: Purity) -> None:
    assert found.tumour_betas is not None
    table = found.tumour_betas.values
    st.write(
        "These betas have the other cells' part taken out, so that a difference between tumours is not "
        f"merely one of purity. They cover {table.shape[0]:,} CpGs in the {table.shape[1]:,} samples that "
        "hold enough tumour."
    )
    download_csv("Corrected betas (CSV)", lambda: found.marked(table.round(4)), "tumour-betas")


def _offer_panel(panel: Panel) -> None:
    st.write(
        plain(
            f"{' '.join(panel.provenance.notes)} With this panel a later sample is scored alone, and the "
            "same each time. It holds means of a few samples' betas: treat it as patient data."
        )
    )
    with st.container(horizontal=True):
        download("Download the panel", partial(panel_bytes, panel), panel.name + EXTENSION)
        if st.button("Keep it in this tab"):
            state.add_panel(panel)
            st.rerun()
