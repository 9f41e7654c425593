"""Building and thinning a large matrix without a second copy of it."""

import numpy as np
import pandas as pd

from ..model import Array

_VALUES_AT_A_TIME = 1 << 20


class Stack:
    """Rows that arrive in blocks. The allocator grows a large array by moving pages, not bytes."""

    def __init__(self, width: int) -> None:
        self.rows: Array = np.empty((0, width))

    def add(self, block: Array) -> None:
        """Append rows. The first block is adopted as it is."""
        held = len(self.rows)
        if not held:
            self.rows = block
        elif len(block):
            self._resize(held + len(block), block.shape[1])
            self.rows[held:] = block

    def add_aligned(self, block: Array, columns: np.ndarray) -> None:
        """Append rows, taking each column from this one of the block, or as missing for −1."""
        held, absent = len(self.rows), columns < 0
        self._resize(held + len(block), len(columns))
        for row, values in zip(self.rows[held:], block, strict=True):
            row[~absent], row[absent] = values[columns[~absent]], np.nan

    def widen(self, added: int) -> None:
        """Append columns of missing values."""
        held, width = self.rows.shape
        self._resize(held, width + added)
        flat = self.rows.reshape(-1)
        for row in reversed(range(held)):
            self.rows[row, :width], self.rows[row, width:] = flat[row * width : (row + 1) * width], np.nan

    def narrow(self, kept: np.ndarray) -> None:
        """Drop the columns where ``kept`` is false."""
        self._resize(*self.rows.shape)
        width = int(kept.sum())
        for row in range(len(self.rows)):
            self.rows.reshape(-1)[row * width : (row + 1) * width] = self.rows[row, kept]
        self._resize(len(self.rows), width)

    def _resize(self, rows: int, columns: int) -> None:
        self.rows = np.require(self.rows, float, ["C", "OWNDATA", "WRITEABLE"])
        self.rows.resize((rows, columns), refcheck=False)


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
