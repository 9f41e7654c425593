"""What a sample sheet's columns hold: groups, quantities, or categories that are written as numbers."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..model import InputError
from ..model.messages import choose, listing

MOST_GROUPS = 30
QUANTITY, CATEGORIES = "quantity", "categories"
ABOVE = r"(?i)^(?:[>≥]=?|over|above) ?(?=\d)|(?<=\d) ?\+(?=$| )| (?:or|and) (?:older|over|above|more)$"
BELOW = r"(?i)^(?:[<≤]=?|under|below) ?(?=\d)| (?:or|and) (?:younger|under|below|less)$"
"""What makes a number a bound, as in ">89", "45.8+" and "<0.5"."""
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
_HANDFUL, _FEW_VALUES = 6, 24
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
    """The column as floats, or None if any filled cell is not a number. All may carry the same unit.

    A bound at either end of the column's range counts as its number, and ">89" among whole numbers as 90.
    """
    numbers = _plain_numbers(values)
    if numbers is not None or values.isna().all():
        return numbers
    above, below, numbers = bounded_numbers(values)
    if numbers is None or (exact := numbers[~above & ~below]).nunique() < 3:
        return None
    if (numbers[above] < exact.max()).any() or (numbers[below] > exact.min()).any():
        return None
    beyond = values.astype("str").str.contains(r"(?i)^(?:>[^=]|over|above)", na=False)
    return numbers + beyond * (exact.dropna() % 1 == 0).all()


def bounded_numbers(values: pd.Series) -> tuple[pd.Series, pd.Series, pd.Series | None]:
    """Which cells say "above" their number, which say "below" it, and the numbers, if all cells have one."""
    text = values.astype("str")
    above, below = (text.map(re.compile(mark).search, na_action="ignore").notna() for mark in (ABOVE, BELOW))
    return above, below, _plain_numbers(text.map(without_bound, na_action="ignore"))


def without_bound(cell: str) -> str:
    """A cell without what makes it a bound."""
    return re.sub(BELOW, "", re.sub(ABOVE, "", cell))


def readings_of(values: pd.Series) -> tuple[str, ...]:
    """What a column may hold, the likelier first: a quantity, categories, or either.

    The values decide, never the name. Whole numbers that recur may be codes, such as plates. A handful
    of them are taken so, which is right for a quantity too and costs little.
    A column of numbers with a few words in it is refused, as either reading would be a guess.
    """
    numbers = as_numbers(values)
    if numbers is None:
        readable = _finite_numbers(values)
        words = values[readable.isna()].dropna().unique()
        if readable.nunique() > _HANDFUL and 2 * len(words) < readable.nunique():
            raise InputError(
                f"'{values.name}' holds numbers, but also {listing([f'“{word}”' for word in words])}. "
                "Write a number there, leave the cell empty, or have the column treated as categories."
            )
        return (CATEGORIES,)
    given, uses = numbers.dropna(), numbers.value_counts()
    if (given % 1 != 0).any():
        return (QUANTITY,)
    filled = len(uses) / (given.max() - given.min() + 1)
    numbered = filled > 0.8 and (given.min() == 0 or given.min() % 100 == 1)  # 1, 2, 3 or 101, 102, 103
    if given.min() >= _SERIAL_NUMBER or (len(uses) <= _HANDFUL and uses.mean() >= 3 - numbered):
        return (CATEGORIES,)
    if len(uses) <= 2 or uses.mean() < 2 - numbered / 2:
        return (QUANTITY,)
    if numbered and (uses == 1).mean() < 0.25:
        return CATEGORIES, QUANTITY
    # Chance would use a measurement's values unevenly, and would fill its range before repeating much.
    designed = uses.var() < uses.mean() / 3 or (filled < 0.5 and uses.median() >= 3)
    return (QUANTITY, CATEGORIES) if numbered or designed or len(uses) <= _FEW_VALUES else (QUANTITY,)


def as_quantity(values: pd.Series) -> pd.Series | None:
    """The column as floats if its likelier reading is a quantity, and otherwise None."""
    return as_numbers(values) if readings_of(values)[0] == QUANTITY else None


def levels(values: pd.Series) -> list[str]:
    """A column's distinct values: numbers in numeric order, words alphabetically."""
    distinct = values.dropna().drop_duplicates().astype(object)
    # Looking for numbers takes longer than drawing a chart, so plain words are spared it.
    if all(str(name)[:1].isalpha() for name in distinct) or (numbers := as_numbers(distinct)) is None:
        return sorted(distinct, key=lambda name: str(name).casefold())
    return list(distinct.iloc[numbers.to_numpy().argsort(kind="stable")])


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


def _plain_numbers(values: pd.Series) -> pd.Series | None:
    numbers = _finite_numbers(values)
    if numbers.isna().all() and values.notna().any():
        parts = values.astype("str").str.extract(_NUMBER_WITH_UNIT)
        if parts[1].str.lower().str.removesuffix("s").nunique() == 1:
            numbers = parts[0].astype(float).rename(values.name)
    return numbers if numbers.notna().equals(values.notna()) and numbers.notna().any() else None


def _finite_numbers(values: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))
