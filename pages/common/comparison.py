"""The controls that say who is compared with whom. Each returns keyword arguments of the library."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cellparts.core.groups.comparison import group_order
from cellparts.core.sheet.columns import levels
from cellparts.core.sheet.roles import patient_column

from .pickers import synced_select

NONE = " none"  # no sheet column or value starts with a space
_FRESH: Mapping[str, Any] = {}
_FLAGS = {"group": "compare", "covariates": "covariate"}


def pick(
    label: str, names: Sequence[str], key: str, first: str | None = None, *, none: str = "", **style: Any
) -> Any:
    """A menu that starts again when the cohort or ``first`` changes. ``none`` offers no choice, as None."""
    titles = ({NONE: none} if none else {}) | {name: name for name in names}
    held = f"choice {key} from {first}"
    current = st.session_state.get(held)
    current = next(name for name in (current, first, *titles) if name in titles)
    st.session_state[held] = synced_select(label, titles, current, key, **style)
    return None if st.session_state[held] == NONE else st.session_state[held]


def pick_groups(
    values: pd.Series, key: str, *, several: bool, start: Mapping[str, Any] = _FRESH
) -> dict[str, str | None]:
    """The group and its reference; nothing for a quantity. ``several`` offers all groups at once."""
    if not (order := group_order(values)):
        return {}
    key, places = f"{key} {values.name}", (st.container(), st.container())
    with places[1]:
        reference = pick("With", levels(values), f"{key} reference", start.get("reference", order[0]))
    others = [level for level in order if level != reference]
    with places[0]:
        if several and len(others) > 1:
            group = pick("Compare", others, f"{key} group", start.get("group"), none="Each group")
        else:
            group = pick("Compare", others, f"{key} group", values.value_counts()[others].idxmax())
    return {"group": group, "reference": reference}


def pick_adjustments(
    sheet: pd.DataFrame, tested: str | None, key: str, start: Mapping[str, Any] = _FRESH
) -> dict[str, Any]:
    """Covariates, the patient column, and whether unreliable samples count."""
    others = [name for name in sheet if name != tested and sheet[name].nunique() > 1]
    covariates = st.multiselect(
        "Allow for",
        others,
        [name for name in start.get("covariates", ()) if name in others],
        key=f"choice {key} covariates {tested}",
        persist_state="session",
        placeholder="Nothing",
        help="Such as age or sex: the comparison is then between samples that are alike in these.",
    )
    found = patient_column(sheet, besides=[tested or ""])
    first = start.get("patient", found)
    patient = pick(
        "Patient column",
        others,
        f"{key} patient",
        first if first in others else None,
        none="Every sample is another patient",
    )
    keep = st.toggle(
        "Include unreliable samples",
        start.get("keep_unreliable", False),
        key=f"choice {key} unreliable",
        persist_state="session",
    )
    return {"covariates": tuple(covariates), "patient": patient or not found, "keep_unreliable": keep}


def flag_words(arguments: Mapping[str, Any]) -> list[str]:
    """Keyword arguments as the options of ``groups`` and ``differential``."""
    words = []
    for name, value in arguments.items():
        flag = f"--{_FLAGS.get(name, name).replace('_', '-')}"
        if name == "patient" and isinstance(value, bool):
            words += [] if value else ["--independent"]
        elif isinstance(value, Mapping):
            words += [word for key, kept in value.items() for one in kept for word in (flag, f"{key}={one}")]
        elif isinstance(value, tuple):
            words += [word for one in value for word in (flag, one)]
        elif value:
            words += [flag] if value is True else [flag, value]
    return words
