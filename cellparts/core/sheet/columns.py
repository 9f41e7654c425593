"""Reading meaning from a sample sheet, whose cells are text."""

import re

import pandas as pd

from ..model.messages import choose

MOST_GROUPS = 30
_USUAL_GROUPING = re.compile(r"group|diagnos|disease|status|condition|phenotype|histolog|type", re.IGNORECASE)


def column(sheet: pd.DataFrame, name: str) -> pd.Series:
    """A column by name, in any letter case, or an error that lists the columns."""
    return sheet[choose(name, sheet.columns, "sample sheet column")]


def as_numbers(values: pd.Series) -> pd.Series | None:
    """The column as floats, or None if any filled cell is not a number."""
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    return numbers if numbers.notna().equals(values.notna()) and numbers.notna().any() else None


def levels(values: pd.Series) -> list[str]:
    """A column's distinct values: numbers in numeric order, words alphabetically."""
    distinct = values.dropna().drop_duplicates()
    numbers = as_numbers(distinct)
    order = distinct.astype(str).str.casefold() if numbers is None else numbers
    return list(distinct.iloc[order.to_numpy().argsort(kind="stable")])


def groupings(sheet: pd.DataFrame) -> list[str]:
    """The columns that split the samples into a few groups, the likeliest first."""
    sizes = sheet.nunique()
    few = [name for name in sheet if 2 <= sizes[name] <= MOST_GROUPS and sizes[name] < sheet[name].count()]
    return sorted(few, key=lambda name: not _USUAL_GROUPING.search(name))
