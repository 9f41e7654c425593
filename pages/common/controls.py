"""Menus and switches whose values live in the workspace, so that they outlast a page change or a reload.

``edit`` and ``menu`` show a value that the caller keeps. The others keep their own, under their key.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cellparts.core.model import Option

from .text import plain
from .workspace import workspace

Value = TypeVar("Value")
Titles = Mapping[str, str] | Iterable[str]
"""A menu's entries: each one's title by its name, or just the names."""

_NOTHING = " nothing"  # stands for None in a menu; no name starts with a space


def edit(widget: Callable[..., Any], label: str, key: str, value: Value, /, **style: Any) -> Value:
    """Draw a widget that shows ``value``. Returns that, or what the user has just changed it to."""
    drawn = st.session_state.setdefault("values drawn", {})
    if key in st.session_state and st.session_state[key] != drawn.get(key, value):
        changed = st.session_state[key]
        if "options" not in style or set(_as_list(changed)) <= set(style["options"]):
            value = changed
    # Set on every run: on another page this is a new widget, which would start at its default.
    st.session_state[key] = drawn[key] = value
    return widget(label, key=key, **style)


def menu(
    label: str,
    titles: Titles,
    key: str,
    value: str | None,
    *,
    none: str = "",
    buttons: bool = False,
    **style: Any,
) -> Any:
    """A choice of one. The first entry stands in for a value that is not on offer.

    ``none`` is the title of a further entry, which gives None.
    """
    offered = ({_NOTHING: none} if none else {}) | _titled(titles)
    shown = value if value in offered else next(iter(offered))
    if buttons:
        offered = {name: plain(title) for name, title in offered.items()}  # buttons read Markdown
        style |= {"required": True, "label_visibility": "collapsed"}
    if not buttons or len(offered) > 1:
        widget: Any = st.segmented_control if buttons else st.selectbox
        shown = edit(widget, label, key, shown, options=list(offered), format_func=offered.get, **style)
    return None if shown == _NOTHING else shown


def menu_of_several(label: str, titles: Titles, key: str, values: Iterable[str], **style: Any) -> list[str]:
    """A choice of any number. Values that are not on offer are dropped."""
    offered = _titled(titles)
    shown = [value for value in values if value in offered]
    return edit(st.multiselect, label, key, shown, options=list(offered), format_func=offered.get, **style)


def select(label: str, titles: Titles, key: str, default: str | None = None, **style: Any) -> Any:
    """``menu``, remembered. It follows ``default`` until the user picks an entry."""
    controls, offered = workspace().controls, _titled(titles)
    kept = controls.get(key, default)
    shown = kept if kept in offered or (kept is None and style.get("none")) else default
    picked = menu(label, offered, key, shown, **style)
    if picked != (shown if shown in offered else None if style.get("none") else next(iter(offered))):
        controls[key] = picked
    return picked


def multiselect(
    label: str, titles: Titles, key: str, default: Collection[str] = (), **style: Any
) -> list[str]:
    """``menu_of_several``, remembered. It follows ``default`` until the user changes it."""
    controls, offered = workspace().controls, _titled(titles)
    shown = [value for value in controls.get(key, default) if value in offered]
    if (picked := menu_of_several(label, offered, key, shown, **style)) != shown:
        controls[key] = picked
    return picked


def remembered(widget: Callable[..., Any], label: str, key: str, default: Value, **style: Any) -> Value:
    """Any other widget, remembered: ``remembered(st.slider, "Noise", "noise", 0.1, max_value=1.0)``."""
    controls = workspace().controls
    shown = controls.get(key, default)
    if (value := edit(widget, label, key, shown, **style)) != shown:
        controls[key] = value
    return value


def toggle(label: str, key: str, default: bool = False, *, help: str | None = None) -> bool:
    """A switch, remembered."""
    return remembered(st.toggle, label, key, default, help=help)


def number(label: str, key: str, default: Any, low: Any, high: Any, step: float, **style: Any) -> Any:
    """A number within limits, remembered."""
    return remembered(st.number_input, label, key, default, min_value=low, max_value=high, step=step, **style)


def changed_numbers(key: str, steps: Mapping[Option, float]) -> dict[str, float]:
    """A box for each of the library's numeric options, with its step. Returns those not at their default."""
    changed = {}
    for option, step in steps.items():
        label, kind = option.name.replace("_", " ").capitalize(), type(option.default)
        low, high = (kind(bound) if math.isfinite(bound) else None for bound in option.bounds)
        value = number(label, f"{key} {option.name}", option.default, low, high, step, help=option.help)
        if value != option.default:
            changed[option.name] = value
    return changed


def section(title: str, key: str, icon: str) -> DeltaGenerator | None:
    """A section that folds away, and None while it is folded, so that its work can be skipped."""
    controls = workspace().controls

    def keep() -> None:
        controls[key] = st.session_state[key]

    st.session_state[key] = bool(controls.get(key))
    box = st.expander(title, key=key, icon=f":material/{icon}:", on_change=keep)
    return box if box.open else None


def popover(title: str, key: str, icon: str, **style: Any) -> DeltaGenerator | None:
    """A button that opens a box, and None while that is closed."""
    box = st.popover(title, key=key, icon=f":material/{icon}:", on_change="rerun", **style)
    return box if box.open else None


def _titled(titles: Titles) -> dict[str, str]:
    return dict(titles) if isinstance(titles, Mapping) else {name: name for name in titles}


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]
