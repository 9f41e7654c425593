"""Which CpGs or genes differ: beyond composition, in which cell type, and in which gene sets."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.differential.result import Differences
from cellparts.core.explore.composition import types_with_own_values, views
from cellparts.core.model import Result
from cellparts.core.model.labels import tumour_types
from pages.common import cohort, state
from pages.common.cache import once
from pages.common.commands import (
    FIT_FILE,
    cohort_words,
    comparison_words,
    fractions_command,
    saved_fit_command,
    show_command,
)
from pages.common.comparison import keep_answer, pick_covariates, pick_groups, pick_pairing
from pages.common.controls import section, select, toggle
from pages.common.problems import asking, errors_shown
from pages.common.protocol import describe_protocol, offer_fuller_answer
from pages.common.shell import page
from pages.common.text import plain, show_notes
from pages.parts.differences import findings
from pages.parts.differences.enrichment import show_enrichment

TESTS = {
    "own": "In one type's own cells",
    "adjusted": "Beyond composition",
    "types": "In which cell type?",
    "plain": "As measured",
}
METHODS = {"celldmc": "CellDMC", "celldiff": "celldiff (scDeconv)"}


def pick_comparison(by: str) -> dict[str, Any]:
    """Who is compared with whom, allowing for what."""
    sheet = state.filtered(state.result()).sheet
    groups = pick_groups(sheet[by], several=False)
    pick_covariates(sheet, by, "differences")
    with st.popover("More", icon=":material/tune:"):
        pick_pairing(sheet, "differences")
        batches = [name for name in state.likely_groupings() if name != by]
        batch = select("Correct batches (ComBat)", batches, "batch", none="No correction")
    return groups | state.display().adjustments(by) | {"batch": batch}


def pick_method(result: Result) -> dict[str, Any]:
    """How differences are placed in cell types."""
    usable = {name: title for name, title in METHODS.items() if name != "celldmc" or result.unit != "scores"}
    with st.popover("How", icon=":material/tune:", type="tertiary"):
        method = select("Test", usable, "type test")
        about = "Rare subtypes need hundreds of samples to be told apart."
        pooled = views(result)[0] == "main" and toggle("Main types only", "main types", True, help=about)
        about = (
            "Stricter where the samples richest in a cell type are also the noisiest. "
            "When this is off, they are used for tumours, and wherever most features need them."
        )
        robust = toggle("Always robust errors", "robust", help=about)
    return {
        "method": method,
        "main_types": pooled,
        "robust": robust or None,
        "fractions_are": state.display().fractions_are,
    }


def find_differences(by: str, arguments: dict[str, Any]) -> Differences:
    samples, whole, only = state.every_feature(), state.result(), state.display().filters
    test = once(cellparts.differential, "Testing every feature", keep=2)
    with asking(keep_answer):
        return test(samples, whole, by, only=only, **arguments)


def describe_own_values(result: Result, cell_type: str) -> str:
    """What is compared, above all where one group has no tumour."""
    estimated = "The other cells' part is estimated and taken out of each sample."
    if not tumour_types([cell_type], result.panel):
        return estimated
    if result.panel.modality == "rna":
        return f"{estimated} In a sample with next to no tumour, any normal epithelium stands in for it."
    return f"{estimated} A sample with next to no tumour is compared as it was measured."


def show_analysis(by: str, arguments: dict[str, Any]) -> None:
    result = state.result()
    own_types = types_with_own_values(result)
    with st.container(horizontal=True, vertical_alignment="center"):
        tests = {name: title for name, title in TESTS.items() if name != "own" or own_types}
        test = select("Test", tests, "differences test", buttons=True)
        if test == "own":
            style: dict[str, Any] = {"label_visibility": "collapsed", "width": 200}
            arguments["cell_type"] = select("Cell type", own_types, "own type", **style)
        else:
            arguments |= pick_method(result) if test == "types" else {"method": test}
    found, words = find_differences(by, arguments), comparison_words({"phenotype": by, **arguments})
    within = f"{own_types[arguments['cell_type']]} only. " if test == "own" else ""
    st.markdown(f"**{plain(within + found.sentence)}**")
    if test == "own":
        st.caption(describe_own_values(result, arguments["cell_type"]))
    elif test == "plain":
        st.caption("Composition is not allowed for, so a difference may only be one of cell mix.")
    {"adjusted": findings.show_adjusted, "types": findings.show_by_type}.get(test, findings.show_plain)(found)
    hint = ["The demo plants changes under 'exposure'; the other groupings differ in their cell mix."]
    notes = ["A finding is q < 0.05.", *(hint if state.is_demo() else []), describe_protocol()]
    st.caption(plain(" ".join(notes)))
    findings.show_downloads(found)
    offer_fuller_answer()
    with st.expander("Notes on this test", icon=":material/info:"):
        show_notes(found.notes)
    if box := section("Which gene sets do they fall in?", "gene set tests", "hub"):
        with box, errors_shown():
            words += show_enrichment(found)
    fit, fractions = (saved_fit_command(), FIT_FILE) if test == "own" else fractions_command()
    show_command(
        fit, ["differential", *cohort_words(), "--fractions", fractions, *words, "-o", "differences.csv"]
    )


with page("Differences", "Which CpGs or genes differ between your groups, and in which cell type."):
    cohort.show_cohort_line()
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        by = cohort.pick_group()
        place, filters = (
            st.container(horizontal=True, vertical_alignment="bottom", width=600),
            st.container(width="content"),
        )
    with filters:
        cohort.pick_filter()
    cohort.show_filter_line()
    if by:
        with place:
            comparison = pick_comparison(by)
        show_analysis(by, comparison)
    elif state.sheet().shape[1]:
        st.info("Choose the column that holds your groups, under “Group by”.")
    else:
        st.info("This page needs a sample sheet that says which sample is in which group.")
        st.page_link("pages/samples.py", label="Add a sample sheet", icon=":material/arrow_forward:")
