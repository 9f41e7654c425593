"""Protocols against a known truth: mixtures of pure profiles, pseudobulks, or measured samples."""

import streamlit as st

from cellparts.core.benchmark.findings import headline
from cellparts.core.benchmark.held_out_mixtures import Mixer
from cellparts.core.benchmark.immune_cap import run_benchmark
from pages.common.cache import compute_once
from pages.common.commands import option_words, show_command
from pages.common.controls import select
from pages.common.problems import errors_shown
from pages.common.references import pick_reference, titled_reference
from pages.common.shell import page
from pages.common.stoppable import stoppable
from pages.common.text import plain, show_notes
from pages.parts.benchmark import pins, views
from pages.parts.benchmark.controls import pick_protocols, pick_scenario

_MODES = {"profiles": "Pure profiles", "cells": "Single cells", "measured": "Measured truth"}
_VIEWS = {
    "Truth and estimate": views.show_accuracy,
    "Ranking": views.show_ranking,
    "When is a type measurable?": views.show_sweep,
    "Detection limits": views.show_limits,
    "Pinned runs": pins.show_pins,
    "Download": views.show_downloads,
}


def show_profile_benchmark() -> None:
    """The page for a reference of purified samples."""
    if not (picked := pick_reference()):
        return
    reference = picked.data
    mixer = compute_once("mixer", reference, lambda _: Mixer(titled_reference(reference)), keep=1)
    protocols, protocol_words = pick_protocols(reference)
    scenario = pick_scenario(mixer)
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
    answer = st.empty()
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(protocols) > 1:
            titles = {"": "Show the best protocol"} | {name: f"Show {name}" for name in result.scores}
            shown = (
                select("Protocol", titles, "shown protocol", label_visibility="collapsed", width=520) or shown
            )
        pins.pin_button(result, shown)
    answer.markdown(f"**{plain(headline(result, shown))}**")

    show = _VIEWS[select("View", list(_VIEWS), "benchmark view", buttons=True)]
    with errors_shown():
        show(result, shown)
    st.caption(plain(" ".join(result.notes[:2])))
    if result.notes[2:]:
        with st.expander("Notes on the reference and the panels", icon=":material/info:"):
            show_notes(result.notes[2:])
    sweep = show is views.show_sweep and mixer.can_cap(scenario)
    flags = {"sweep": sweep, "limits": not sweep and show in (views.show_sweep, views.show_limits)}
    show_command(
        ["benchmark", *picked.words("reference"), *protocol_words, *option_words(scenario.changes | flags)]
    )


with page(
    "Benchmark", "How well can each cell type be measured? Mix known cells, estimate them, and compare."
):
    mode = select("Truth from", _MODES, "benchmark mode", buttons=True)
    if mode == "cells":
        from pages.parts.benchmark.single_cells import show_cell_benchmark

        show_cell_benchmark()
    elif mode == "measured":
        from pages.parts.benchmark.measured import show_measured

        show_measured()
    else:
        show_profile_benchmark()
