"""The controls that say who is compared with whom. They set the workspace's display, for every page."""

from typing import Any

import pandas as pd
import streamlit as st

from cellparts.core.groups.comparison import group_order
from cellparts.core.sheet.columns import as_numbers, covariates, levels

from . import state
from .controls import edit, menu, menu_of_several
from .text import plain

_AUTOMATIC, _INDEPENDENT = " automatic", " none"  # no sheet column starts with a space


def pick_groups(values: pd.Series, *, several: bool) -> dict[str, Any]:
    """The group and its reference; nothing for a quantity. ``several`` offers all groups at once."""
    display = state.display()
    if len(order := group_order(values, reading=display.treat.get(str(values.name)))) < 2:
        return {"group": None, "reference": None}
    first, second = st.container(), st.container()
    with second:
        shown = display.reference if display.reference in order else order[0]
        if (reference := menu("With", levels(values), "reference group", shown)) != shown:
            display.reference = reference
    others = [level for level in order if level != reference]
    every = "Each group" if several and len(others) > 1 else ""
    with first:
        usual = None if every else values.value_counts()[others].idxmax()
        compared = display.compare if display.compare in others else usual
        if (group := menu("Compare", others, "compared group", compared, none=every)) != compared:
            display.compare = group
    return {"group": group, "reference": reference}


def pick_covariates(sheet: pd.DataFrame, tested: str | None, key: str) -> None:
    """The columns to allow for. One that is being tested is passed over, but not forgotten."""
    display = state.display()
    offered = [name for name in dict.fromkeys([*covariates(sheet), *display.covariates]) if name != tested]
    picked = menu_of_several(
        "Allow for",
        offered,
        f"{key} covariates",
        display.covariates,
        placeholder="Nothing",
        help="Such as age or sex: the comparison is then between samples that are alike in these.",
    )
    display.covariates = picked + [name for name in display.covariates if name == tested]


def pick_pairing(sheet: pd.DataFrame, key: str) -> None:
    """Which samples share a patient, whether unreliable ones count, and how numbers are read."""
    display = state.display()
    titles = {_AUTOMATIC: "Find it in the sheet", _INDEPENDENT: "Every sample is another patient"}
    shown = {True: _AUTOMATIC, False: _INDEPENDENT}.get(display.patient, display.patient)  # type: ignore[arg-type]
    picked = menu("Patient column", titles | {name: name for name in sheet}, f"{key} patient", str(shown))
    display.patient = {_AUTOMATIC: True, _INDEPENDENT: False}.get(picked, picked)
    display.keep_unreliable = edit(
        st.toggle, "Include unreliable samples", f"{key} unreliable", display.keep_unreliable
    )
    for name in dict.fromkeys([state.group(), *display.covariates]):
        if name and name in sheet and as_numbers(sheet[name]) is not None:
            readings = {"quantity": "A quantity", "categories": "Categories"}
            picked = menu(
                f"Read {plain(name)} as",
                readings,
                f"{key} treat {name}",
                display.treat.get(name),
                none="Automatic",
            )
            display.treat = {column: how for column, how in {**display.treat, name: picked}.items() if how}


def keep_answer(argument: str, choice: str) -> None:
    """Keep the user's reply to a question that a test has raised."""
    display = state.display()
    column, _, value = choice.partition("=")
    if argument == "treat":
        display.treat[column] = value
    elif argument == "only":
        display.filters[column] = [value]
    elif argument == "patient":
        display.patient = choice != "none" and choice
    else:
        setattr(display, "compare" if argument == "group" else argument, choice)
