"""Protocols and outside tools, ranked on samples whose composition was measured."""

import streamlit as st

from cellparts.core.benchmark.protocols import with_options
from cellparts.core.benchmark.ranking import rank_protocols
from cellparts.core.methods import methods
from cellparts.core.model import Protocol
from cellparts.core.scoring.agreement import pairings

from ...common import state
from ...common.cohort import show_cohort_line
from ...common.commands import cohort_words, file_word, option_words, panel_word, show_command
from ...common.controls import multiselect, remembered
from ...common.stoppable import stoppable
from ...common.text import show_notes
from ...common.titles import titled
from ...common.uploads import upload
from ...common.workspace import DEMO_FOLDER
from .scores import pick_outside_tables, show_scores


def show_measured() -> None:
    """The cohort in use under several protocols, and any outside tool's results, against one truth."""
    show_cohort_line()
    left, right = st.columns(2)
    with left:
        about = "Samples × cell types, as shares or percentages: flow cytometry, or a laboratory mixture."
        truths = upload("Measured composition", "measured truth", help=about)
        about = "As with cytometry of leukocytes. Both sides are rescaled to the types that they share."
        partial = remembered(
            st.toggle, "It covers only part of each sample", "partial truth", False, help=about
        )
    with right:
        uploaded, scores, unit_words = pick_outside_tables("measured tables")
    if not truths and not state.is_demo():
        st.info("Add the measured composition of the samples in use.")
        return
    truth = truths[0] if truths else DEMO_FOLDER / "truth.csv"
    tables = [*state.cohort().sources("fractions"), *uploaded]
    has_samples = not (state.is_imported() or (truths and state.is_demo()))
    protocols, protocol_words = _pick_protocols() if has_samples else ([], [])
    if not protocols and not tables:
        first = "Pick a panel" if has_samples else "Load the measured samples on the Samples page"
        st.info(f"{first}, or add an outside tool's results.")
        return
    samples = state.samples() if protocols else ()
    ranking = stoppable(
        "ranking",
        (samples, truth, protocols, tables, scores, partial),
        lambda progress: rank_protocols(
            samples, truth, protocols, estimates=tables, scores=scores, partial=partial, progress=progress
        ),
        "Running the protocols",
    )
    if ranking is None:
        return
    about = f"Against {truths[0].name if truths else 'the known composition of the simulated demo cohort'}."
    show_scores(ranking.scores, ranking.table, "measured", about, simulated=ranking.simulated or not truths)
    show_notes(ranking.notes)
    files = list(map(file_word, tables))
    ours = ["rank", *cohort_words(), *protocol_words, *option_words({"estimates": files})]
    against = [*option_words({"truth": file_word(truth), "partial": partial}), *unit_words]
    show_command([*(ours if protocols else ["score", *files]), *against])


def _pick_protocols() -> tuple[list[Protocol], list[object]]:
    """Each chosen panel with each chosen method, starting from the protocol in use; and the same as flags."""
    current, modality = state.protocol(), state.samples().modality
    known = {name: panel for name, panel in state.panels().items() if panel.modality == modality}
    left, right = st.columns(2)
    with left:
        panels = multiselect(
            "Panels",
            {name: state.panel_title(name) for name in known},
            "ranked panels",
            [current.panel_name],
        )
    with right:
        offered = {method.name: method.title for name in panels for method in methods(known[name])}
        names = multiselect("Methods", offered, "ranked methods", [str(current.method)], placeholder="All")
    protocols = pairings([known[name] for name in panels], names or list(offered))
    options = current.options if any(one.method == current.method for one in protocols) else {}
    flags = {"panel": list(map(panel_word, panels)), "method": names, "options": options}
    return with_options(titled(protocols), options), option_words(flags)
