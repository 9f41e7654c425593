"""The tissue, and the one control behind which every other panel, method and option sits."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from cellparts.core.methods import default_method, get_method, methods
from cellparts.core.model import CellpartsError, Method, Option, Panel, Protocol
from cellparts.core.pipeline.tissues import BLOOD, SOLID, TISSUES

from . import state
from .controls import edit, menu, popover
from .problems import fetched
from .text import plain
from .workspace import workspace

_TISSUE_TITLES = {name: name.capitalize() for name in TISSUES if name != SOLID} | {
    SOLID: "Another solid tissue"
}


def pick_tissue() -> None:
    """The tissue. Naming it returns to the recommended protocol, which can be undone."""
    work = workspace()
    study, picked = work.study, menu("Tissue", _TISSUE_TITLES, "tissue", work.study.tissue, none="Not named")
    if picked == study.tissue:
        return
    if study.protocol and study.protocol.panel_name in work.panels:  # the user's own panel stays
        study.tissue = picked
    elif study.cohort.example or not study.protocol:
        study.tissue, study.protocol = picked, None
    else:
        change = "The panel and method are now the recommended ones for this tissue."
        work.begin(replace(study.copy(), tissue=picked, protocol=None), change)
        st.rerun()


def pick_protocol() -> None:
    """The panel, method and options. Draw it before ``state.result()``."""
    if state.is_imported() or not (box := popover("Method", "method menu", "tune")):
        return
    study, recommended = workspace().study, None
    with suppress(CellpartsError):  # the page says why; here the user can name a panel instead
        recommended = state.recommendation().protocol
    with box, st.container(width=560):
        current = study.protocol or recommended
        name = menu(
            "Panel",
            _panel_titles(recommended),
            "panel",
            current.panel_name if current else None,
            none="" if current else "Choose one",
        )
        if name is None:
            return
        if current is None or name != current.panel_name:
            study.protocol = None if recommended and name == recommended.panel_name else Protocol(name)
        with suppress(CellpartsError):
            _pick_method(state.panel(name), state.protocol())
        if study.protocol and recommended and study.protocol != recommended:
            st.button("Use the recommended protocol", on_click=setattr, args=(study, "protocol", None))


def describe_protocol() -> str:
    """What gave the figures, in a line."""
    if state.is_imported():
        return f"The fractions are those of {state.result().name}. Cellparts has not checked their fit."
    used = state.protocol()
    study = workspace().study
    line = f"Method: {get_method(str(used.method)).title}. Panel: {state.panel_title(used.panel_name)}."
    if study.protocol is None and state.recommendation().assumed and not state.samples().simulated:
        assumed = "blood" if state.recommendation().tissue == BLOOD else "solid tissue"
        return f"Read as {assumed}: name the tissue to be sure. {line}"
    return line


def offer_fuller_answer() -> None:
    """The download, if there is one, that the recommended protocol would rather use."""
    if (
        not state.is_imported()
        and workspace().study.protocol is None
        and (name := state.recommendation().download)
    ):
        title = state.listed_panels()["title"].get(name, name)
        fetched(name, key="recommended", why=f"One download gives a fuller answer. {title}")


def _panel_titles(recommended: Protocol | None) -> dict[str, str]:
    """The panels for this kind of data: the recommended one, the user's own, then those that are ready."""
    read, listed = state.measurements(), state.listed_panels()
    suited = listed[
        (listed["modality"] == read.modality) & (read.simulated | ~listed["simulated"].astype(bool))
    ]
    titles = {
        name: f"Yours: {name}"
        for name, panel in workspace().panels.items()
        if panel.modality == read.modality
    }
    for name, row in suited.sort_values("ready", ascending=False, kind="stable").to_dict("index").items():
        titles[str(name)] = row["title"] + ("" if row["ready"] else " (to download)")
    if recommended:
        best = recommended.panel_name
        titles = {best: f"Recommended: {titles.pop(best, best)}", **titles}
    if chosen := workspace().study.protocol:
        titles.setdefault(chosen.panel_name, chosen.panel_name)
    return titles


def _pick_method(panel: Panel, current: Protocol) -> None:
    study = workspace().study
    for heading, group in _grouped_methods(panel).items():
        picked = edit(
            st.radio,
            f"**{heading}**",
            f"method {heading}",
            current.method if current.method in group else None,
            options=list(group),
            index=None,
            format_func=lambda name: get_method(name).title,
            captions=[method.when_to_use or method.summary for method in group.values()],
        )
        if picked and picked != current.method:
            study.protocol = Protocol(current.panel, picked)
            st.rerun()
    method = get_method(str(current.method))
    if method.options:
        st.markdown(f"**Options of {plain(method.title)}**")
    values = {option: _pick_option(option, method, current) for option in method.options}
    options = {option.name: value for option, value in values.items() if value != option.default}
    if options != dict(current.options):
        study.protocol = replace(current, options=options)
    st.caption(plain(f"{method.summary} Source: {method.citation}."))


def _grouped_methods(panel: Panel) -> dict[str, dict[str, Method]]:
    groups: dict[str, dict[str, Method]] = {
        "Best for this panel": {},
        "Made for RNA": {},
        "General methods": {},
    }
    best, for_rna, general = groups.values()
    for method in methods(panel):
        only_rna = "methylation" not in method.modalities
        group = best if method.name == default_method(panel) else for_rna if only_rna else general
        group[method.name] = method
    return {heading: group for heading, group in groups.items() if group}


def _pick_option(option: Option, method: Method, current: Protocol) -> Any:
    label, key = (
        option.name.replace("_", " ").capitalize().replace("Mrna", "mRNA"),
        f"option {method.name} {option.name}",
    )
    value: Any = current.options.get(option.name, option.default)
    if option.choices:
        return menu(label, option.choices, key, value, help=option.help)
    if isinstance(option.default, bool | str):
        widget: Any = st.toggle if isinstance(option.default, bool) else st.text_input
        return edit(widget, label, key, value, help=option.help)
    step = 1 if isinstance(option.default, int) else 0.05
    return edit(st.number_input, label, key, value, step=step, help=option.help)
