"""How far apart the cell types lie: PCA of a reference, and any panel as a heat map."""

import streamlit as st

import cellparts
from cellparts.core.explore.pca import describe
from cellparts.core.figures.cell_types import panel_heat_map, pca_chart
from cellparts.core.model import Panel, Reference
from pages.common import state
from pages.common.pickers import synced_select
from pages.common.references import pick_reference
from pages.common.shell import page
from pages.common.widgets import compute_once, errors_shown, plain, show_chart, show_command


def show_pca(source: Reference | Panel, words: list[str], *, key: str) -> None:
    simulated = (source.provenance if isinstance(source, Panel) else source).simulated
    with st.container(horizontal=True, vertical_alignment="center"):
        zoom = {"main": "Main classes", "immune": "Immune types"}
        immune = synced_select("Types", zoom, None, f"zoom {key}", buttons=True) == "immune"
        three = synced_select("Axes", {"2": "2D", "3": "3D"}, None, f"axes {key}", buttons=True) == "3"
        project = st.toggle("Place the cohort's samples among them", key=f"project {key}")
    if project and state.cohort() == state.DEMO and not simulated:
        st.info("The demo cohort is simulated, so it has no place here. Load yours on the Samples page.")
        project = False
    samples = state.samples(whole=isinstance(source, Reference)) if project else None
    found = compute_once(
        "pca",
        (source, immune, samples),
        lambda _: cellparts.pca(source, immune=immune, samples=samples),
        "Finding components",
    )
    st.markdown(f"**{plain(describe(found))}**")
    show_chart(pca_chart(found, three=three), f"pca-{key}")
    cohort = [word for file in state.cohort().files for word in ("--samples", state.file_word(file))]
    show_command(["pca", *words, *(["--immune"] if immune else []), *(cohort if project else [])])


with page(
    "Cell types", "How far apart the pure cell types lie. Types that overlap here get confused in mixtures."
):
    sources = {"reference": "Individual profiles", "panel": "A panel"}
    if synced_select("Show", sources, None, "types source", buttons=True) == "reference":
        if picked := pick_reference():
            show_pca(*picked, key="reference")
    else:
        known = {name: panel for name, panel in state.panels().items() if panel.kind == "profiles"}
        titles = {name: panel.title or name for name, panel in known.items()}
        name = synced_select(
            "Panel", titles, None if "selected heat" in st.session_state else "ovary-sim", "heat"
        )
        for number, stage in enumerate(known[name].stages, 1):
            st.subheader("Markers" if number == 1 else "Markers of the second stage", anchor=False)
            show_chart(panel_heat_map(stage), f"heat-map-{number}")
        st.subheader("Principal components", anchor=False)
        with errors_shown():
            show_pca(known[name], ["--panel", state.panel_word(name)], key="panel")
