"""Stacked composition by patient group; then whether the groups differ, and how far to trust it."""

import streamlit as st

from cellparts.core.explore.composition import VIEWS, caveats, headline, view, views
from cellparts.core.figures.base import Chart
from cellparts.core.figures.composition import group_chart, sample_chart
from cellparts.core.model import Progress, Result
from cellparts.core.report.export import diagnostics_table
from pages.common import cohort, state
from pages.common.cache import compute_once, once
from pages.common.commands import comparison_words, fractions_command, option_words, run_words, show_command
from pages.common.controls import menu, section, select
from pages.common.problems import errors_shown
from pages.common.protocol import describe_protocol, offer_fuller_answer, pick_protocol, pick_tissue
from pages.common.shell import page
from pages.common.text import plain, show_notes
from pages.common.widgets import show_chart, show_table
from pages.parts.composition.exports import show_exports
from pages.parts.composition.groups import show_group_tests
from pages.parts.composition.survival import has_follow_up, show_survival

_REASONS_LISTED = 5  # the table cuts long reasons off


def show_bars(result: Result, by: str | None) -> None:
    answer, display = st.empty(), state.display()
    with st.container(horizontal=True, vertical_alignment="center"):
        offered = views(result)
        name = menu("View", {it: VIEWS[it] for it in offered}, "view", display.view, buttons=True)
        display.view = None if name == offered[0] else name
        shown = once(view, "", keep=1)(result, name)
        each = (
            select("Bars", {"samples": "Each sample", "means": "Group means"}, "bars", buttons=True)
            == "samples"
        )
        orders = {label: f"Sort by {label}" for label in shown.shares} | {"": "File order"}
        sort = select("Sort", orders, "sort", label_visibility="collapsed", width=230) if each else ""

    def describe(_: Progress) -> tuple[str, Chart, list[str]]:
        chart = sample_chart(result, shown, by, sort) if each else group_chart(result, shown, by)
        return headline(result, shown, by), chart, caveats(result, shown, means=not each)

    sentence, chart, notes = compute_once("bars", (shown, by, each, sort), describe, "", keep=1)
    compared = by and result.sheet[by].nunique() > 1 and result.unit != "scores"
    answer.markdown(f"**{plain(sentence)}**{' :gray[The test is below.]' if compared else ''}")
    show_chart(chart, "composition")
    st.caption(plain(" ".join([*notes, describe_protocol()])))


def show_trust(result: Result) -> None:
    tally = result.diagnostics["verdict"].value_counts()
    words = {"ok": "passed", "check": "to check", "unreliable": "unreliable"}
    summary = ", ".join(f"{tally[verdict]:,} {word}" for verdict, word in words.items() if verdict in tally)
    title = "Notes on the table" if state.is_imported() else f"Can I trust it? {summary}"
    if box := section(title, "trust", "verified"):
        worst_first = diagnostics_table(result).sort_values(
            "verdict", key=lambda it: it.map({"unreliable": 0, "check": 1, "ok": 2}), kind="stable"
        )
        doubted = worst_first["reason"][worst_first["verdict"] != "ok"].head(_REASONS_LISTED)
        with box:
            show_notes([f"{sample}: {reason}" for sample, reason in doubted.items()])
            bounds = worst_first.columns.difference(result.diagnostics.columns)
            formats = dict.fromkeys(["coverage", "tumour_chance", *bounds], "percent")
            formats |= {"error": "%.3f", "fit_r": "%.3f"}
            show_table(worst_first.dropna(axis=1, how="all"), "diagnostics", formats)
            show_notes(result.notes)


with page("Composition", "What each sample is made of, and whether your groups differ."):
    cohort.show_cohort_line()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not state.is_imported():
            pick_tissue()
        by = cohort.pick_group()
        cohort.pick_filter()
        pick_protocol()
        exports = st.container(width="content")
    cohort.show_filter_line()
    result = state.filtered(state.result())
    if result.unreliable.mean() > 0.5:
        st.error(
            "Most samples are unreliable on this panel. Do not use these figures: check the tissue, "
            "or choose another panel under Method.",
            icon=":material/error:",
        )
    show_bars(result, by)
    offer_fuller_answer()
    fit, fractions = fractions_command()
    commands = [fit]
    if by and (box := section("Do the groups differ?", "group tests", "balance")):
        with box, errors_shown():
            commands.append(["groups", fractions, *show_group_tests(result, by)])
    if has_follow_up() and (box := section("Does it go with survival?", "survival", "timeline")):
        with box, errors_shown():
            if words := show_survival(result, by):
                commands.append(["groups", fractions, *words])
    show_trust(result)
    with exports:
        show_exports(result, by)
    if fit:
        arguments = state.display().comparison(by)
        patient = arguments.pop("patient", True)  # for a report, --patient names the one sample to report on
        tests = comparison_words(
            arguments | {"patient_column": None if patient is True else patient or "none"}
        )
        commands.append(["report", *run_words(), *option_words({"group": by}), *tests, "-o", "report.html"])
    show_command(*commands)
