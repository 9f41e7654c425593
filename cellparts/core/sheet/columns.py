"""What a sample sheet's columns hold: groups, quantities, or categories that are written as numbers."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..model import InputError
from ..model.messages import choose, listing

MOST_GROUPS = 30
_USUAL_GROUPING = re.compile(r"group|diagnos|disease|status|condition|phenotype|histolog|type", re.IGNORECASE)
_CONTROL_LIKE = (
    r"\b(controls?|ctr?ls?|cntrl|con|hc|healthy|reference|placebo|vehicle|dmso|sham|mock|wt|wild ?type)\b",
    r"\b(normals?|baseline|adjacent)\b",
    r"\bbenign\b",
    r"\b(never|none|naive|un(exposed|treated|affected|infected|stimulated)|pre(treatment)?|before)\b",
    r"^(no|false|0|neg|negative|absent)$|^(no|not|without)\b|^non|\b(negative|free)$",
    r"\b(primary|low|early|young|mild|alive)\b",
)
_NUMBER_WITH_UNIT = r"(?i)^([-+]?\d+(?:\.\d+)?) ?(y|yrs?|years?(?: old)?|months?|weeks?|days?|kg|cm|mm|%)$"
_FEW_VALUES, _MOST_CODES = 12, 100
_SERIAL_NUMBER = 1e9


def words_of(text: object) -> str:
    """Lower-case words without punctuation: "Patient_ID" and "patientID" are both "patient id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(text)).casefold()))


def column(sheet: pd.DataFrame, name: str) -> pd.Series:
    """A column by name, in any letter case. The GDC's "demographic.gender" also answers to "gender"."""
    endings = [label for label in sheet if str(label).casefold().endswith(f".{name}".casefold())]
    if len(endings) == 1 and name.casefold() not in map(str.casefold, map(str, sheet)):
        name = endings[0]
    return sheet[choose(name, sheet.columns, "sample sheet column")]


def as_numbers(values: pd.Series) -> pd.Series | None:
    """The column as floats, or None if any filled cell is not a number. All may carry the same unit."""
    numbers = _finite_numbers(values)
    if numbers.isna().all() and values.notna().any():
        parts = values.astype("str").str.extract(_NUMBER_WITH_UNIT)
        if parts[1].str.lower().str.removesuffix("s").nunique() == 1:
            numbers = parts[0].astype(float).rename(values.name)
    return numbers if numbers.notna().equals(values.notna()) and numbers.notna().any() else None


def as_quantity(values: pd.Series) -> pd.Series | None:
    """The column as floats if it measures something; None if it holds categories.

    The values decide, never the name. Whole numbers are categories where they behave like codes: a few
    values that each recur, a run 1, 2, 3, … in which each recurs, or serial numbers such as a chip's.
    A column of numbers with a few words in it is refused, as either reading would be a guess.
    """
    numbers = as_numbers(values)
    if numbers is None:
        readable = _finite_numbers(values)
        words = values[readable.isna()].dropna().unique()
        if readable.nunique() > _FEW_VALUES and 2 * len(words) < readable.nunique():
            raise InputError(
                f"'{values.name}' holds numbers, but also {listing([f'“{word}”' for word in words])}. "
                "Write a number there, or leave the cell empty."
            )
        return None
    given, distinct = numbers.dropna(), numbers.nunique()
    if (given % 1 != 0).any():
        return numbers
    uses = len(given) / distinct
    few = distinct <= _FEW_VALUES and uses >= 3
    is_run = given.min() in (0, 1) and given.max() - given.min() + 1 == distinct <= _MOST_CODES
    return None if few or (is_run and uses >= 2) or given.min() >= _SERIAL_NUMBER else numbers


def levels(values: pd.Series) -> list[str]:
    """A column's distinct values: numbers in numeric order, words alphabetically."""
    distinct = values.dropna().drop_duplicates().astype(object)
    numbers = as_numbers(distinct)
    order = distinct.astype(str).str.casefold() if numbers is None else numbers
    return list(distinct.iloc[order.to_numpy().argsort(kind="stable")])


def groupings(sheet: pd.DataFrame) -> list[str]:
    """The columns that split the samples into a few groups, the likeliest first."""
    sizes = sheet.nunique()
    few = [name for name in sheet if 2 <= sizes[name] <= MOST_GROUPS and sizes[name] < sheet[name].count()]
    return sorted(few, key=lambda name: not named_like_groups(name))


def named_like_groups(name: str) -> bool:
    """Whether a column is called what a study's groups usually are."""
    return _USUAL_GROUPING.search(name) is not None


def likeliest_grouping(sheet: pd.DataFrame, *, by_name_only: bool = False) -> str | None:
    """The first of ``groupings``. With ``by_name_only``, only one that is named like a study's groups."""
    return next((name for name in groupings(sheet) if named_like_groups(name) or not by_name_only), None)


def covariates(sheet: pd.DataFrame) -> list[str]:
    """The columns that a test could allow for: numbers, and words that split the samples into groups."""
    grouping, varying = groupings(sheet), sheet.columns[sheet.nunique() > 1]
    return [name for name in varying if name in grouping or as_numbers(sheet[name]) is not None]


def control_like(groups: Sequence[str]) -> str:
    """The group that reads most like a control, or else the first."""
    for pattern in _CONTROL_LIKE:
        if found := [group for group in groups if re.search(pattern, words_of(group))]:
            return min(found, key=len)
    return groups[0]


def _finite_numbers(values: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))
