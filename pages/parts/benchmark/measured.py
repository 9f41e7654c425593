"""Protocols and outside tools, ranked on samples whose composition was measured."""

import streamlit as st

from cellparts.core.benchmark.protocols import with_options
from cellparts.core.benchmark.ranking import rank_protocols
from cellparts.core.model import Protocol

from ...common import state
from ...common.cohort import show_cohort_line
from ...common.commands import cohort_words, file_word, option_words, show_command
from ...common.controls import toggle
from ...common.pairings import pick_pairings
from ...common.stoppable import stoppable
from ...common.text import show_notes
from ...common.uploads import upload_one
from ...common.workspace import DEMO_FOLDER
from .scores import pick_outside_tables, show_scores


def show_measured() -> None:
    """The cohort in use under several protocols, and any outside tool's results, against one truth."""
    show_cohort_line()
    left, right = st.columns(2)
    with left:
        about = "Samples × cell types, as shares or percentages: flow cytometry, or a laboratory mixture."
        measured = upload_one("Measured composition", "measured truth", help=about)
        about = "As with cytometry of leukocytes. Both sides are rescaled to the types that they share."
        partial = toggle("It covers only part of each sample", "partial truth", help=about)
    with right:
        uploaded, scores, unit_words = pick_outside_tables("measured tables")
    if not measured and not state.is_demo():
        st.info("Add the measured composition of the samples in use.")
        return
    truth = measured or DEMO_FOLDER / "truth.csv"
    tables = [*state.cohort().sources("fractions"), *uploaded]
    has_samples = not (state.is_imported() or (measured and state.is_demo()))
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
    about = f"Against {measured.name if measured else 'the known composition of the simulated demo cohort'}."
    show_scores(ranking.scores, ranking.table, "measured", about, simulated=ranking.simulated or not measured)
    show_notes(ranking.notes)
    files = list(map(file_word, tables))
    ours = ["rank", *cohort_words(), *protocol_words, *option_words({"estimates": files})]
    against = [*option_words({"truth": file_word(truth), "partial": partial}), *unit_words]
    show_command([*(ours if protocols else ["score", *files]), *against])


def _pick_protocols() -> tuple[list[Protocol], list[object]]:
    """The chosen protocols, with the options of the one in use; and the same as flags."""
    (protocols, words), current = pick_pairings("ranked"), state.protocol()
    options = current.options if any(one.method == current.method for one in protocols) else {}
    return with_options(protocols, options), [*words, *option_words({"options": options})]
