"""Cells of text as numbers, however a spreadsheet or a locale spelled them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from . import Array

BLANKS = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL")
"""What stands for a missing value in any table."""
GAPS = (
    *BLANKS,
    "None",
    ".",
    "-",
    "--",
    "–",
    "—",
    "?",
    "n.a.",
    "ND",
    "n.d.",
    "missing",
    "#DIV/0!",
    "#VALUE!",
    "#NUM!",
)
"""What stands for one among numbers."""

FORMULA_GUARD = r"^'(\s*[=+\-@])"
"""The apostrophe with which exports keep a spreadsheet from running a cell."""
_SPACES = " \t\r\xa0\u202f"
_NUMBER = rf"(?i)^[<'{_SPACES}]*[-+−]?((\d[\d,.'{_SPACES}]*|[.,]\d+)(e[-+−]?\d+)?|inf(inity)?)[%{_SPACES}]*$"
_PLAIN = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)$"
_GROUPED = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
_POINTED = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$"
_FOLDED_GAPS = frozenset(gap.lower() for gap in GAPS)
_GAP_SET = pa.array(sorted(_FOLDED_GAPS))
_NUMBER_PATTERN = re.compile(_NUMBER)


def strings(texts: Iterable[str] | pd.Index | pa.Array) -> pa.Array:
    """Text as one Arrow array, which is searched far faster than a list."""
    array = texts if isinstance(texts, pa.Array) else pa.array(texts, from_pandas=True)
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return array.cast(pa.string()).fill_null("")


def matches(texts: Iterable[str] | pd.Index | pa.Array, pattern: str) -> np.ndarray:
    """Which of the texts hold the pattern."""
    return flags(pc.match_substring_regex(strings(texts), pattern))


def share(texts: Iterable[str], pattern: str) -> float:
    """The share of the texts that hold the pattern."""
    found = matches(texts, pattern)
    return float(found.mean()) if len(found) else 0.0


def flags(truths: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's."""
    return truths.to_numpy(zero_copy_only=False)


def is_number(cell: str) -> bool:
    """Whether one cell reads as a number in some locale."""
    return _NUMBER_PATTERN.match(cell) is not None


def is_gap(cell: str) -> bool:
    """Whether one cell marks a missing number."""
    return cell.strip().lower() in _FOLDED_GAPS


def mostly_words(cells: np.ndarray) -> np.ndarray:
    """Which columns of rows × columns of text hold more words than numbers."""
    flat = strings(cells.ravel())
    numbers = matches(flat, _NUMBER)
    words = ~numbers & ~_gaps(flat)
    return words.reshape(cells.shape).sum(axis=0) > numbers.reshape(cells.shape).sum(axis=0)


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether the commas in these numbers mark decimals rather than thousands."""
    flat = pc.utf8_trim(strings(cells), _SPACES)
    commas, points = (flags(pc.match_substring(flat, mark)) for mark in ",.")
    if commas.sum() <= (points & ~commas).sum():
        # "1.234" is a thousand where every point has three digits after it and small numbers have none.
        grouped = points.sum() >= 10 and matches(flat.filter(points), _POINTED).all()
        return bool(grouped and matches(flat, r"^[1-9]\d\d(,\d+)?$").any())
    commas &= matches(flat, _NUMBER)
    if (commas & ~matches(flat, _GROUPED)).any():
        return True
    # "1,234" alone could be either. Beside "56" or "1,234.5" it is a thousand.
    return bool(commas.any() and not matches(flat, r"^[1-9]\d{1,2}$|^[\d,]*\.\d+$|,\d+,").any())


def to_numbers(cells: pa.Array, *, decimal_comma: bool = False) -> tuple[Array, int | None]:
    """Floats with NaN for gaps, and the position of the first cell that is neither, if any."""
    if not decimal_comma:
        with suppress(pa.ArrowInvalid):
            return _floats(pc.if_else(pc.is_in(cells, pa.array(BLANKS)), None, cells)), None
    text = pc.replace_substring(pc.replace_substring_regex(cells, f"^<|%$|['{_SPACES}]", ""), "−", "-")
    if decimal_comma:
        grouped = pc.match_substring_regex(text, _POINTED)
        text = pc.if_else(grouped, pc.replace_substring(text, ".", ""), text)
    else:
        text = pc.if_else(pc.match_substring_regex(text, _GROUPED), pc.replace_substring(text, ",", ""), text)
    text = pc.replace_substring(text, ",", ".")
    readable = matches(text, _PLAIN)
    unreadable = np.flatnonzero(~readable & ~_gaps(cells))
    return _floats(pc.if_else(readable, text, None)), int(unreadable[0]) if len(unreadable) else None


def cell_text(value: object) -> str:
    """A typed cell as a person would write it: 7 rather than 7.0, and a date without midnight."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return date.isoformat(value)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def unguarded(label: str) -> str:
    """A label without its ``FORMULA_GUARD``."""
    return re.sub(FORMULA_GUARD, r"\1", label)


def as_text(labels: pd.Index | pd.Series) -> pa.Array:
    """Labels of any type as trimmed text."""
    if not isinstance(labels.dtype, pd.StringDtype):
        return pc.utf8_trim_whitespace(strings([cell_text(label) for label in labels.tolist()]))
    return pc.utf8_trim_whitespace(strings(labels))


def _gaps(cells: pa.Array) -> np.ndarray:
    return flags(pc.is_in(pc.utf8_lower(pc.utf8_trim(cells, _SPACES)), _GAP_SET))


def _floats(text: pa.Array) -> Array:
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
