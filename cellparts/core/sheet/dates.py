"""Columns of dates: as text, as Excel's day numbers, or written as 20190531."""

import re

import pandas as pd

from ..model import InputError
from .columns import as_numbers, words_of

_YEAR_FIRST = r"^(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)(?:[ T].*)?$"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?: .*)?$"
_MONTH_IN_WORDS = r"(?i)\d\d?[- ]?[a-z]{3,9}[- ]?(\d\d){1,2}|[a-z]{3,9} \d\d?,? \d{4}"
_EXCEL_DAY_ZERO = pd.Timestamp("1899-12-30")
_EXCEL_DAYS = (25569, 55000)  # 1970 to 2050; as a follow-up, the first would be 70 years
_EIGHT_DIGITS = (19000101, 21001231)


def holds_dates(values: pd.Series) -> bool:
    """Whether most of a column's filled cells are dates."""
    cells = values.dropna().astype("str")
    if cells.empty:
        return False
    if (numbers := as_numbers(cells)) is not None:
        is_an_age = re.search(r"\b(age|days)\b", words_of(values.name))
        return not is_an_age and any(numbers.between(*span).all() for span in (_EXCEL_DAYS, _EIGHT_DIGITS))
    written = cells.str.match(_YEAR_FIRST) | cells.str.match(_YEAR_LAST)
    return bool((written | cells.str.fullmatch(_MONTH_IN_WORDS)).mean() > 0.5)


def as_days(columns: pd.DataFrame) -> pd.DataFrame:
    """Columns of dates as numbers of days, so that they can be subtracted.

    Raises:
        InputError: if a cell is no date, or no date shows whether days or months come first.
    """
    text = columns.astype("str")
    day_first = _day_comes_first(text)
    dates = pd.DataFrame({name: _dates(cells, day_first) for name, cells in text.items()})
    for name, cells in text.items():
        if len(bad := cells[cells.notna() & dates[name].isna()]):
            raise InputError(
                f"'{name}' must hold dates, but {bad.index[0]} has '{bad.iloc[0]}'. "
                "Write it as 2019-05-31, or leave the cell empty."
            )
    return (dates - _EXCEL_DAY_ZERO) / pd.Timedelta(days=1)


def _day_comes_first(text: pd.DataFrame) -> bool:
    """A number above 12 shows where the day stands, in all of the columns."""
    parts = text.stack().dropna().astype("str").str.extract(_YEAR_LAST).dropna().astype(int)
    first, second = (parts[0] > 12).any(), (parts[1] > 12).any()
    if first == second and (parts[0] != parts[1]).any():
        how = "are written both ways round" if first else "do not show whether the day or the month is first"
        raise InputError(f"The dates in {' and '.join(text.columns)} {how}. Write them as 2019-05-31.")
    return bool(first)


def _dates(cells: pd.Series, day_first: bool) -> pd.Series:
    numbers = as_numbers(cells)
    if numbers is not None and numbers.max() <= _EXCEL_DAYS[1]:
        return _EXCEL_DAY_ZERO + pd.to_timedelta(numbers, unit="D")
    year_first = cells.str.extract(_YEAR_FIRST).set_axis(["year", "month", "day"], axis=1).astype(float)
    others = cells.where(cells.str.match(_YEAR_LAST) | cells.str.fullmatch(_MONTH_IN_WORDS))
    parsed = pd.to_datetime(others, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
    return pd.to_datetime(year_first, errors="coerce").fillna(parsed.dt.tz_localize(None))
