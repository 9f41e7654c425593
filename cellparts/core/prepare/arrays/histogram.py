"""Robust statistics of scanner readings, from their counts.

Readings are whole numbers below 65,536. Counting them once is far quicker than sorting a million of
them for each median, and gives the same answers.
"""

from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...model import Array

LEVELS = 1 << 16
_MAD_TO_SD = 1.4826


def tally(readings: np.ndarray) -> np.ndarray:
    """How many readings there are at each level."""
    return np.bincount(readings, minlength=LEVELS)


class Histogram:
    """Values in rising order, and how often each occurs."""

    def __init__(self, values: Array, counts: np.ndarray) -> None:
        self.values, self.counts, self._up_to = values, counts, np.cumsum(counts)

    @classmethod
    def of(cls, tallied: np.ndarray, *, lowest: int = 0) -> Self:
        """From ``tally``, with readings below ``lowest`` raised to it."""
        levels = np.flatnonzero(tallied > 0)
        return cls(np.maximum(levels, lowest).astype(float), tallied[levels])

    def quantiles(self, shares: ArrayLike) -> Array:
        """Interpolated as NumPy does by default. Missing if there are no values."""
        if not len(self.values):
            return np.full(np.shape(shares), np.nan)
        ranks = np.multiply(shares, self._up_to[-1] - 1)
        below, above = self.values[np.searchsorted(self._up_to, [np.floor(ranks), np.ceil(ranks)], "right")]
        return below + (above - below) * (ranks % 1)

    def middle_ranks(self, values: Array) -> Array:
        """The rank, from 0, of some of the values. Equal values share their average rank."""
        return (self._up_to - (self.counts + 1) / 2)[pd.Index(self.values).get_indexer(values)]

    @cached_property
    def median(self) -> float:
        """The middle value."""
        return float(self.quantiles(0.5))

    @cached_property
    def mad(self) -> float:
        """The median absolute deviation, scaled to a normal distribution's standard deviation."""
        distances = np.abs(self.values - self.median)
        order = np.argsort(distances, kind="stable")
        return _MAD_TO_SD * Histogram(distances[order], self.counts[order]).median

    def huber_mean(self) -> float:
        """The mean with values pulled in to 1.5 MAD of it, as R's ``MASS::huber``. The MAD must not be 0."""
        weights = self.counts / self._up_to[-1]
        mean, reach = self.median, 1.5 * self.mad
        while True:
            moved = float(np.clip(self.values, mean - reach, mean + reach) @ weights)
            if not abs(moved - mean) >= 1e-6 * self.mad > 0:
                return mean
            mean = moved
