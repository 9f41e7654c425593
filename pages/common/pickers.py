"""Choosing a panel, a method and its settings, from the registries."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from cellparts.core.methods import default_method, methods
from cellparts.core.model import Method, Option

from . import state
from .widgets import plain


def pick_run() -> None:
    """The panel and method for the cohort, shared by every page. Draw it before ``state.result()``."""
    known, chosen = state.panels(), state.choice()
    titles = {
        name: known[name].title or name for name in dict.fromkeys([*state.usable_panels(), chosen.panel])
    }
    name = synced_select("Panel", titles, chosen.panel, "panel")
    usable = {method.name: method for method in methods(known[name])}
    titles = {key: method.title for key, method in usable.items()}
    current = chosen.method if chosen.method in usable else default_method(known[name])
    method = usable[synced_select("Method", titles, current, "method")]
    with st.popover("Settings", icon=":material/tune:"):
        st.caption(plain(f"{method.summary} ({method.citation})"))
        options = pick_options(method, "run", dict(chosen.options) if method.name == chosen.method else {})
    # A method that the user picked stays when the panel changes; a default follows the panel.
    picked = method.name if method.name != current or options else chosen.method
    if (new := state.Choice(name, picked, tuple(options.items()))) != chosen:
        state.choose(new)


def synced_select(
    label: str,
    titles: Mapping[str, str],
    current: str | None,
    key: str,
    *,
    buttons: bool = False,
    **style: Any,
) -> str:
    """A menu that keeps the user's pick across pages, and follows ``current`` when other code changes it."""
    widget, shown = f"select {key}", f"selected {key}"
    before = st.session_state.get(shown)
    picked = st.session_state.get(widget) if current == before or current not in titles else current
    # Set on every run: on another page this is a new widget, which would start at its first entry.
    st.session_state[widget] = next(name for name in (picked, current, before, *titles) if name in titles)
    if buttons and len(titles) == 1:
        return st.session_state[widget]
    if buttons:
        style |= {"required": True, "label_visibility": "collapsed"}
    draw: Any = st.segmented_control if buttons else st.selectbox
    st.session_state[shown] = draw(label, list(titles), format_func=titles.__getitem__, key=widget, **style)
    return st.session_state[shown]


def pick_options(method: Method, key: str, start: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A widget for each of a method's settings. Returns those that differ from the default."""
    values = {}
    for option in method.options:
        widget = f"choice {key} {method.name} {option.name}"
        st.session_state.setdefault(widget, (start or {}).get(option.name, option.default))
        values[option] = _option_widget(option, widget)
    return {option.name: value for option, value in values.items() if value != option.default}


def _option_widget(option: Option, key: str) -> Any:
    label = option.name.replace("_", " ").capitalize()
    shared: dict[str, Any] = {"key": key, "help": option.help, "persist_state": "session"}
    if isinstance(option.default, bool):
        return st.toggle(label, **shared)
    if isinstance(option.default, str):
        return st.selectbox(label, option.choices, **shared)
    return st.number_input(label, step=1 if isinstance(option.default, int) else 0.05, **shared)
