"""Simulated mixtures under an adjustable immune cap."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cellparts.core.benchmark.findings import headline
from cellparts.core.benchmark.held_out_mixtures import Mixer
from cellparts.core.benchmark.immune_cap import run_benchmark
from pages.common.command_options import option_words
from pages.common.pickers import synced_select
from pages.common.references import pick_reference
from pages.common.shell import page
from pages.common.stoppable import stoppable
from pages.common.widgets import compute_once, errors_shown, plain, show_command, show_notes
from pages.parts.benchmark import views
from pages.parts.benchmark.controls import pick_protocols, pick_scenario

_MODES = {"profiles": "Pure profiles", "cells": "Single cells", "measured": "Measured truth"}


def show_profile_benchmark(top: DeltaGenerator) -> None:
    """The page for a reference of purified samples."""
    if not (picked := pick_reference()):
        return
    reference, reference_words = picked
    mixer = compute_once("mixer", reference, lambda _: Mixer(reference), keep=1)
    with top:
        protocols, protocol_words = pick_protocols(reference)
    scenario = pick_scenario(mixer)
    if "benchmark tab" in st.session_state:
        # Streamlit would forget the open tab in a run that ends before the tabs are drawn.
        st.session_state["benchmark tab"] = st.session_state["benchmark tab"]
    if not protocols:
        st.info("Choose at least one protocol.")
        return
    result = stoppable(
        "benchmark",
        (reference, protocols, scenario),
        lambda progress: run_benchmark(mixer, protocols, scenario, progress),
        "Mixing and estimating",
    )
    if result is None:
        return

    shown = result.ranking.index[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        answer = st.container()
        if len(protocols) > 1:
            titles = {"": "Show the best protocol"} | {one.label: f"Show {one.label}" for one in protocols}
            style: dict[str, Any] = {"label_visibility": "collapsed", "width": 220}
            shown = synced_select("Protocol shown", titles, None, "shown protocol", **style) or shown
        views.pin_button(result, shown)
    answer.markdown(f"**{plain(headline(result, shown))}**")

    sections = {
        "Truth and estimate": views.show_accuracy,
        "Ranking": views.show_ranking,
        "When is a type measurable?": views.show_sweep,
        "Detection limits": views.show_limits,
        "Pinned scenarios": views.show_pins,
        "Download": views.show_downloads,
    }
    words = ["benchmark", *reference_words, *protocol_words, *option_words(scenario.changes)]
    measurable = "--sweep" if mixer.can_cap(scenario) else "--limits"
    flags = {views.show_sweep: [measurable], views.show_limits: ["--limits"]}
    for tab, show in zip(
        st.tabs(list(sections), key="benchmark tab", on_change="rerun"), sections.values(), strict=True
    ):
        if tab.open:
            with tab, errors_shown():
                words += flags.get(show, [])
                show(result, shown)
    st.caption(plain(" ".join(result.notes[:2])))
    if result.notes[2:]:
        with st.expander("Notes on the reference and the panels", icon=":material/info:"):
            show_notes(result.notes[2:])
    show_command(words)


with page(
    "Benchmark", "How well can each cell type be measured? Mix known cells, estimate them, and compare."
):
    top = st.container(horizontal=True, vertical_alignment="center")
    with top:
        mode = synced_select("Truth from", _MODES, None, "benchmark mode", buttons=True)
    if mode == "cells":
        from pages.parts.benchmark.single_cells import show_cell_benchmark

        show_cell_benchmark()
    elif mode == "measured":
        from pages.parts.benchmark.measured import show_measured

        show_measured()
    else:
        show_profile_benchmark(top)
