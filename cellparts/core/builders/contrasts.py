"""Moderated t tests between cell types, worked from their moments so that the data are read only once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..model import Array
from ..stats.linear import LinearFit
from ..stats.moderated import moderated_t
from .profiles import Moments, Rows

_RECHECKED = 2000
_ENOUGH_FOR_OWN_VARIANCE = 8


@dataclass(frozen=True, eq=False)
class Differences:
    """The features that differ between two types, as positions in the moments."""

    where: Rows
    difference: Array
    t: Array


class Contrasts:
    """One model of group means, whose variance is pooled over every type in ``moments``."""

    def __init__(self, moments: Moments, *, trend: bool) -> None:
        self.moments = moments
        df = moments.size.sum(axis=0) - len(moments.types)
        variance = moments.squares.sum(axis=0) / np.where(df > 0, df, np.nan)
        unit = np.ones((len(df), 1))
        level = moments.mean.mean(axis=0) if trend else None
        tests = moderated_t(LinearFit(unit, unit, variance, df), trend=level)
        self._variance = np.maximum(tests.se[:, 0] ** 2, 1e-24)
        self._dfs, self._df_of = np.unique(tests.df, return_inverse=True)

    def significant(self, first: int, second: int, fdr: float, groups: Moments | None = None) -> Differences:
        """The features whose Benjamini–Hochberg q for first − second is under ``fdr``.

        The two are types of this model, or else of ``groups``, which pools its types.
        """
        groups = groups or self.moments
        difference = groups.mean[first] - groups.mean[second]
        t = difference / np.sqrt(self._variance * (1 / groups.size[first] + 1 / groups.size[second]))
        where = np.flatnonzero(np.abs(t) > -special.ndtri(fdr / 2))
        where = where[self._passing(where, t[where], fdr)]
        return Differences(where, difference[where], t[where])

    def between(self, first: int, second: int, fdr: float, least: float) -> Differences | None:
        """The same, or None if none over ``least`` stands when well-sampled types keep their variance.

        The pooled variance is too small for tumours, and finds differences between two halves of one set.
        """
        found = self.significant(first, second, fdr)
        large = np.flatnonzero(np.abs(found.difference) > least)
        strongest = large[top_positions(np.abs(found.t[large]), _RECHECKED)]
        where = found.where[strongest]
        size, squares = (
            table[[[first], [second]], where] for table in (self.moments.size, self.moments.squares)
        )
        own = np.where(size >= _ENOUGH_FOR_OWN_VARIANCE, squares / np.maximum(size - 1, 1), 0)
        variance = np.maximum(own, self._variance[where])
        t = found.difference[strongest] / np.sqrt((variance / size).sum(axis=0))
        return found if self._passing(where, t, fdr).any() else None

    def _passing(self, where: Rows, t: Array, fdr: float) -> NDArray[np.bool_]:
        """Benjamini–Hochberg over all G features, of which only these can pass, without any p-value.

        The procedure keeps the largest k for which k features have p < fdr·k/G. Shrinking k to the
        number that pass ends there, at one critical t a step.
        """
        size, df_of = np.abs(t), self._df_of[where] if len(self._dfs) > 1 else 0
        kept, passing = len(where), np.zeros(len(where), bool)
        while kept:
            passing = size > -special.stdtrit(self._dfs, fdr * kept / len(self._variance) / 2)[df_of]
            kept, before = int(np.count_nonzero(passing)), kept
            if kept == before:
                break
        return passing


def top_positions(scores: Array, number: int) -> Rows:
    """Positions of the highest scores, best first; the earlier one wins a tie."""
    if len(scores) > number:
        top = np.flatnonzero(scores >= np.partition(scores, -number)[-number])
    else:
        top = np.arange(len(scores))
    return top[np.argsort(-scores[top], kind="stable")[:number]]
