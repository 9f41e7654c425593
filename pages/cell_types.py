"""How far apart the cell types lie: PCA of a reference or of the cohort, and any panel as a heat map."""

import streamlit as st

import cellparts
from cellparts.core.differential.shares import own_values
from cellparts.core.explore.composition import select_samples, types_with_own_values
from cellparts.core.explore.pca import Components, cohort_pca, describe
from cellparts.core.figures.cell_types import markers_chart, pca_chart
from cellparts.core.model import Panel, Reference, Samples
from pages.common import cohort, state
from pages.common.cache import once
from pages.common.commands import (
    FIT_FILE,
    file_words,
    option_words,
    panel_word,
    reading_words,
    saved_fit_command,
    show_command,
)
from pages.common.controls import select, toggle
from pages.common.problems import errors_shown
from pages.common.references import pick_reference
from pages.common.shell import page
from pages.common.text import plain
from pages.common.widgets import show_chart
from pages.common.workspace import workspace

SOURCES = {"reference": "Individual profiles", "panel": "A panel", "cohort": "Your cohort"}


def filtered(samples: Samples) -> Samples:
    return once(select_samples, "")(samples, state.display().filters)


def samples_words() -> list[object]:
    files = {"samples": file_words("samples"), "sheet": file_words("sheet")}
    return [*option_words({**files, "only": state.display().filters}), *reading_words()]


def pick_three_axes() -> bool:
    return select("Axes", {"2": "2D", "3": "3D"}, "axes", buttons=True) == "3"


def show_components(found: Components, *, three: bool) -> None:
    st.markdown(f"**{plain(describe(found))}**")
    show_chart(pca_chart(found, three=three), "pca")


def show_pca(source: Reference | Panel, words: list[object]) -> None:
    simulated = (source.provenance if isinstance(source, Panel) else source).simulated
    with st.container(horizontal=True, vertical_alignment="center"):
        zoom = {"main": "Main classes", "immune": "Immune types"}
        immune = select("Types", zoom, "zoom", buttons=True) == "immune"
        three = pick_three_axes()
        project = toggle("Place the cohort's samples among them", "project")
    if project and state.is_demo() and not simulated:
        st.info("The demo cohort is simulated, so it has no place here. Load yours on the Samples page.")
        project = False
    if project:
        cohort.show_filter_line()
    samples = filtered(state.samples()) if project else None
    found = once(cellparts.pca, "Finding components")(source, immune=immune, samples=samples)
    show_components(found, three=three)
    show_command(["pca", *words, *option_words({"immune": immune}), *(samples_words() if project else [])])


def show_panel() -> None:
    listed, own = state.listed_panels().query("ready and kind == 'profiles'"), workspace().panels
    titles = {name: f"Yours: {name}" for name, panel in own.items() if panel.kind == "profiles"}
    name = select("Panel", titles | listed["title"].to_dict(), "heat", "ovary-sim")
    for number, stage in enumerate(state.panel(name).stages, 1):
        st.subheader("Markers" if number == 1 else "Markers of the second stage", anchor=False)
        show_chart(markers_chart(stage), f"heat-map-{number}")
    st.subheader("Principal components", anchor=False)
    with errors_shown():
        show_pca(state.panel(name), ["--panel", panel_word(name)])


def show_cohort() -> None:
    """The cohort's own components: as measured, or of one cell type's values, such as the tumour's."""
    cohort.show_cohort_line()
    samples, result = state.every_feature(), state.result()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = cohort.pick_group()
        titles = {name: f"{label} only" for name, label in types_with_own_values(result).items()}
        cell_type = select("Values", titles, "pca type", none="As measured")
        three = pick_three_axes()
    cohort.show_filter_line()
    if cell_type:
        samples, _ = once(own_values, "Splitting the samples", keep=1)(samples, result, cell_type, None)
    found = once(cohort_pca, "Finding components", slot="pca")(filtered(samples), by)
    show_components(found, three=three)
    options = option_words({"by": by, "cell_type": cell_type, "fractions": cell_type and FIT_FILE})
    show_command(saved_fit_command() if cell_type else [], ["pca", *samples_words(), *options])


with page(
    "Cell types", "How far apart the pure cell types lie. Types that overlap here get confused in mixtures."
):
    source = select("Show", SOURCES, "types source", buttons=True)
    if source == "panel":
        show_panel()
    elif source == "cohort":
        show_cohort()
    elif picked := pick_reference():
        show_pca(picked.data, picked.words("reference"))
