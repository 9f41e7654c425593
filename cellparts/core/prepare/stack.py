"""Building and thinning a large matrix without a second copy of it."""

import numpy as np
import pandas as pd

from ..model import Array

_VALUES_AT_A_TIME = 1 << 20


class Stack:
    """Rows that arrive in blocks. The allocator grows a large array by moving pages, not bytes."""

    def __init__(self, width: int) -> None:
        self._room: Array = np.empty((0, width))
        self._held = 0

    @property
    def rows(self) -> Array:
        """The rows so far."""
        return self._room[: self._held]

    def add(self, block: Array, expected: float = 0) -> None:
        """Append rows. A first block is adopted as it is, unless many more are expected.

        Args:
            expected: a forecast of the rows in all. Room that is made for them at once fills several times
                faster than an array that grows, and what is never filled costs nothing.
        """
        held, needed = self._held, self._held + len(block)
        if len(self._room) < needed < expected / 4:  # later than this, the copy would take too much memory
            room = np.empty((int(1.1 * expected), block.shape[1]))
            room[:held] = self.rows
            self._room = room
        elif not held:
            self._room, self._held = block, needed
            return
        elif len(self._room) < needed:
            self._resize(needed, block.shape[1])
        if len(block):
            self._room[held:needed], self._held = block, needed

    def add_aligned(self, block: Array, columns: np.ndarray) -> None:
        """Append rows, taking each column from this one of the block, or as missing for −1."""
        held, absent = self._held, columns < 0
        self._resize(held + len(block), len(columns))
        for row, values in zip(self.rows[held:], block, strict=True):
            row[~absent], row[absent] = values[columns[~absent]], np.nan

    def keep(self, kept: np.ndarray) -> None:
        """Drop the rows where ``kept`` is false."""
        self._room = keep_rows(self.rows, kept)
        self._held = len(self._room)

    def widen(self, added: int) -> None:
        """Append columns of missing values."""
        held, width = self.rows.shape
        self._resize(held, width + added)
        rows, flat = self.rows, self.rows.reshape(-1)
        for row in reversed(range(held)):
            rows[row, :width], rows[row, width:] = flat[row * width : (row + 1) * width], np.nan

    def narrow(self, kept: np.ndarray) -> None:
        """Drop the columns where ``kept`` is false."""
        self._resize(*self.rows.shape)
        rows, width = self.rows, int(kept.sum())
        for row in range(len(rows)):
            rows.reshape(-1)[row * width : (row + 1) * width] = rows[row, kept]
        self._resize(len(rows), width)

    def _resize(self, rows: int, columns: int) -> None:
        self._room = np.require(self._room, float, ["C", "OWNDATA", "WRITEABLE"])
        self._room.resize((rows, columns), refcheck=False)
        self._held = rows


def keep_rows(values: Array, kept: np.ndarray) -> Array:
    """The rows where ``kept`` is true, moved up in place where the array can be written to."""
    if kept.all():
        return values
    if not values.flags.writeable or kept.mean() < 0.25:
        return values[kept]
    rows, step = np.flatnonzero(kept), max(1, _VALUES_AT_A_TIME // max(values.shape[1], 1))
    for start in range(0, len(rows), step):
        chosen = rows[start : start + step]
        values[start : start + len(chosen)] = values[chosen]
    return values[: len(rows)]


def average_repeats(ids: pd.Index, values: Array) -> tuple[pd.Index, Array, pd.Index]:
    """One row for each identifier, the mean of its values that are present; and which were repeated."""
    if len(ids.array.unique()) == len(ids):  # Arrow tells this far sooner than an Index does
        return ids, values, ids[:0]
    later, repeated = ids.duplicated(), ids.duplicated(keep=False)
    means = pd.DataFrame(values[repeated], ids[repeated], copy=False).groupby(level=0, sort=False).mean()
    values = values if values.flags.writeable else values.copy()
    values[repeated & ~later] = means.to_numpy()
    return ids[~later], keep_rows(values, ~later), means.index
