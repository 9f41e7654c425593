"""Allowing for a table that was filtered by its own values, as to the highest or most variable genes.

The markers that pass such a filter are those that this cohort happens to express highly, so taken at
face value they overstate the cells around the tumour. The list of genes shows the filter: the more it
favours genes that are high in the reference, the more it went by level. The rest is Heckman's (1979)
model of selection. Levels here are scores: a gene's rank among all genes, as a normal deviate.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy  # it loads its parts, which are slow to import, on first use

from ...model import Array

_AGREEMENT = 0.75  # the correlation of a cohort's scores with the reference's
_MOST_BY_LEVEL = 0.5  # a gene may have been dropped for being low in other samples, and not in this one
_CAUTION = 4  # a power, so that absent genes count only where the filter plainly went by level
_WHOLE = 0.75  # of the genes; an array lacks some by design, and was not filtered
_NEARLY_ALL = 0.9999


@dataclass(frozen=True, eq=False)
class Filter:
    """What the list of measured genes says of each gene of the reference.

    Attributes:
        weights: 1 for a measured gene. An absent one has up to 0.2 if it was dropped for being low, and
            0 if it was dropped at random.
        offsets: for a measured gene, what to add to its score; for an absent one, its likely score.
    """

    weights: Array
    offsets: Array

    @classmethod
    def of(cls, scores: Array, measured: np.ndarray, groups: list[np.ndarray]) -> Self:
        """From the reference's scores. Each group of markers may have had its own chance of being kept."""
        plain = ~np.any(groups, axis=0)
        if not 0 < measured[plain].mean() < _WHOLE:
            return cls(measured.astype(float), np.zeros(len(scores)))
        lift = max(scores[plain & measured].mean() - scores[plain].mean(), 0)
        # The filter's correlations with the reference's levels, and with the cohort's own.
        with_reference = min(lift / _excess(scipy.special.ndtri(_kept(measured[plain]))), _MOST_BY_LEVEL)
        with_cohort = with_reference / _AGREEMENT
        noise = np.sqrt(1 - with_reference**2)

        def leniency(group: np.ndarray) -> float:
            """The constant with which the filter keeps as many of a group as were measured."""
            expected, kept = with_reference * scores[group], _kept(measured[group])
            return float(
                scipy.optimize.brentq(
                    lambda it: scipy.special.ndtr((expected + it) / noise).mean() - kept, -20, 20
                )
            )

        weight, luck = with_cohort**_CAUTION, with_cohort * (1 - _AGREEMENT**2) / noise
        offsets = np.full(len(scores), lift * (1 / _AGREEMENT - 1))
        for group in filter(np.any, groups):
            own = leniency(group)
            margin = (with_reference * scores[group] + own) / noise
            # What the absent genes do not make up for is taken off the measured ones.
            if_measured = offsets[group] - (1 - weight) * luck * _excess(margin)
            usual = _AGREEMENT * scores[group] + with_cohort * (own - leniency(plain))
            offsets[group] = np.where(measured[group], if_measured, usual - luck * _excess(-margin))
        return cls(np.where(measured, 1, weight), offsets)


def _kept(measured: np.ndarray) -> float:
    return float(np.clip(measured.mean(), 1 - _NEARLY_ALL, _NEARLY_ALL))


def _excess(margin: Array) -> Array:
    """The mean of a standard normal variable, given that it is above ``-margin``."""
    return np.exp(-(margin**2) / 2 - scipy.special.log_ndtr(margin)) / np.sqrt(2 * np.pi)
