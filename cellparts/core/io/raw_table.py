"""What every format's reader gives: a header, a first look at each column, and rows on demand."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ..model import Array, InputError, Modality, Progress
from ..model.number_text import as_text, has_decimal_commas, mostly_words, to_numbers

PREVIEW_ROWS = 100


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to read.

    Attributes:
        key: the column of identifiers.
        pick: is shown all identifiers, a stretch at a time and in order, and says which rows to read.
        text: columns to read as text.
    """

    key: int
    columns: list[int]
    pick: Callable[[pa.Array], np.ndarray] = lambda ids: np.ones(len(ids), bool)
    text: Sequence[int] = ()


@dataclass(frozen=True)
class Block:
    """Some picked rows: their positions among all rows, identifiers, numbers and columns of text."""

    positions: np.ndarray
    ids: pa.Array
    numbers: Array
    text: list[pa.Array]


class RawTable(ABC):
    """One table of a file.

    Attributes:
        is_text: which columns hold text rather than numbers.
        sheet: what the file itself says about its samples, with their names as its index.
        modality, scale: what the format says that the values are, if it does.
    """

    header: list[str]
    is_text: np.ndarray
    notes: list[str]
    sheet: pd.DataFrame | None = None
    modality: Modality | None = None
    scale: str | None = None

    @abstractmethod
    def preview(self, column: int) -> list[str]:
        """A column's first cells, as text."""

    @abstractmethod
    def blocks(self, request: Request, progress: Progress) -> Iterator[Block]:
        """The picked rows, in order."""

    def _mostly_words(self, columns: list[int]) -> np.ndarray:
        return mostly_words(np.array([self.preview(column) for column in columns], np.object_).T)

    def unreadable(self, cell: str, row: str, column: int) -> InputError:
        """The error for a cell that should be a number."""
        return InputError(
            f"'{cell[:60]}' in row {row[:60]}, column {self.header[column] or column + 1}, is not a number. "
            "Correct it, or leave it blank if it is missing."
        )


class FrameTable(RawTable):
    """A DataFrame. Its index is the first column."""

    def __init__(self, frame: pd.DataFrame) -> None:
        if frame.columns.nlevels > 1:
            raise InputError("Its columns have several levels. Give each column one name.")
        if frame.index.nlevels > 1:
            frame = frame.reset_index(list(range(1, frame.index.nlevels)), allow_duplicates=True)
        self.frame, self.notes = frame, []
        self.header = [
            "" if frame.index.name is None else str(frame.index.name),
            *as_text(frame.columns).to_pylist(),
        ]
        self._typed = np.array([False, *(dtype.kind in "fiu" for dtype in frame.dtypes)])
        self.is_text = np.zeros(len(self.header), bool)
        others = np.flatnonzero(~self._typed).tolist()
        self.is_text[others] = self._mostly_words(others)

    def preview(self, column: int) -> list[str]:
        return as_text(self._column(column, slice(PREVIEW_ROWS))).to_pylist()

    def blocks(self, request: Request, progress: Progress) -> Iterator[Block]:
        ids = as_text(self._column(request.key, slice(None)))
        picked = request.pick(ids)
        positions = np.flatnonzero(picked)
        rows = slice(None) if picked.all() else positions
        ids = ids if picked.all() else ids.take(positions)
        columns = np.array(request.columns, int)
        if self._typed[columns].all():
            part = self.frame.iloc[rows]
            every = request.columns == list(range(1, len(self.header)))
            numbers = (part if every else part.iloc[:, columns - 1]).to_numpy(float, na_value=np.nan)
        else:
            numbers = np.column_stack([self._numbers(column, rows, ids) for column in columns])
        yield Block(positions, ids, numbers, [as_text(self._column(column, rows)) for column in request.text])

    def _column(self, column: int, rows: slice | np.ndarray) -> pd.Index | pd.Series:
        return self.frame.iloc[:, column - 1].iloc[rows] if column else self.frame.index[rows]

    def _numbers(self, column: int, rows: slice | np.ndarray, ids: pa.Array) -> Array:
        if self._typed[column]:
            return self._column(column, rows).to_numpy(float, na_value=np.nan)
        cells = as_text(self._column(column, rows))
        numbers, bad = to_numbers(cells, decimal_comma=has_decimal_commas(self.preview(column)))
        if bad is not None:
            raise self.unreadable(cells[bad].as_py(), ids[bad].as_py(), column)
        return numbers
