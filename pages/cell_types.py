"""How far apart the cell types lie: PCA of a reference, and any panel as a heat map."""

import streamlit as st

import cellparts
from cellparts.core.explore.pca import describe
from cellparts.core.figures.cell_types import markers_chart, pca_chart
from cellparts.core.model import Panel, Reference
from pages.common import state
from pages.common.cache import compute_once
from pages.common.commands import file_words, option_words, panel_word, reading_words, show_command
from pages.common.controls import remembered, select
from pages.common.problems import errors_shown
from pages.common.references import pick_reference
from pages.common.shell import page
from pages.common.text import plain
from pages.common.widgets import show_chart


def show_pca(source: Reference | Panel, words: list[str], *, key: str) -> None:
    simulated = (source.provenance if isinstance(source, Panel) else source).simulated
    with st.container(horizontal=True, vertical_alignment="center"):
        zoom = {"main": "Main classes", "immune": "Immune types"}
        immune = select("Types", zoom, f"zoom {key}", buttons=True) == "immune"
        three = select("Axes", {"2": "2D", "3": "3D"}, f"axes {key}", buttons=True) == "3"
        project = remembered(st.toggle, "Place the cohort's samples among them", "project", False)
    if project and state.is_demo() and not simulated:
        st.info("The demo cohort is simulated, so it has no place here. Load yours on the Samples page.")
        project = False
    samples = state.samples() if project else None
    found = compute_once(
        "pca",
        (source, immune, samples),
        lambda _: cellparts.pca(source, immune=immune, samples=samples),
        "Finding components",
    )
    st.markdown(f"**{plain(describe(found))}**")
    show_chart(pca_chart(found, three=three), f"pca-{key}")
    cohort = [*option_words({"samples": file_words("samples")}), *reading_words()]
    show_command(["pca", *words, *(["--immune"] if immune else []), *(cohort if project else [])])


with page(
    "Cell types", "How far apart the pure cell types lie. Types that overlap here get confused in mixtures."
):
    sources = {"reference": "Individual profiles", "panel": "A panel"}
    if select("Show", sources, "types source", buttons=True) == "reference":
        if picked := pick_reference():
            show_pca(*picked, key="reference")
    else:
        known = {name: panel for name, panel in state.panels().items() if panel.kind == "profiles"}
        titles = {name: panel.title or name for name, panel in known.items()}
        name = select("Panel", titles, "heat", "ovary-sim")
        for number, stage in enumerate(known[name].stages, 1):
            st.subheader("Markers" if number == 1 else "Markers of the second stage", anchor=False)
            show_chart(markers_chart(stage), f"heat-map-{number}")
        st.subheader("Principal components", anchor=False)
        with errors_shown():
            show_pca(known[name], ["--panel", panel_word(name)], key="panel")
