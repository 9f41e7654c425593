"""One outcome at a time: an effect, its 95% interval and a p-value.

The rank tests are SciPy's. It has no Hodges–Lehmann estimates, so those are worked out here.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ..model import Array
from .linear import fit_linear
from .moderated import ordinary_t

Z95 = float(special.ndtri(0.975))


class Effect(NamedTuple):
    """NaN throughout where there is nothing to test."""

    effect: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan


def rank_sum(group: Array, reference: Array) -> Effect:
    """Mann–Whitney test, and the Hodges–Lehmann shift: the median difference between two samples."""
    from scipy.stats import mannwhitneyu

    ordered, pairs = np.sort(group), len(group) * len(reference)
    shift = _median_and_interval(
        lambda value: np.searchsorted(ordered, reference + value, "right").sum(),
        pairs,
        np.sqrt(pairs * (len(group) + len(reference) + 1) / 12),
        np.ptp(np.append(group, reference)),
    )
    return Effect(*shift, mannwhitneyu(group, reference).pvalue)


def signed_rank(changes: Array) -> Effect:
    """Wilcoxon signed-rank test, and the Hodges–Lehmann centre of the changes."""
    from scipy.stats import wilcoxon

    if not changes.any():
        return Effect(0, 0, 0, 1)
    ordered, size = np.sort(changes), len(changes)
    centre = _median_and_interval(
        lambda value: (
            (np.searchsorted(ordered, 2 * value - ordered, "right").sum() + (ordered <= value).sum()) / 2
        ),
        size * (size + 1) // 2,
        np.sqrt(size * (size + 1) * (2 * size + 1) / 24),
        np.abs(changes).max(),
    )
    exact = size < 50 and changes.all() and len(np.unique(np.abs(changes))) == size
    return Effect(
        *centre, wilcoxon(changes, correction=True, method="exact" if exact else "asymptotic").pvalue
    )


def rank_correlation(values: Array, quantity: Array) -> Effect:
    """Spearman's correlation, with the interval of Bonett and Wright (2000)."""
    from scipy.stats import spearmanr

    rho, p = spearmanr(values, quantity)
    margin = Z95 * np.sqrt((1 + rho**2 / 2) / (len(values) - 3))
    centre = np.arctanh(np.clip(rho, -1 + 1e-15, 1 - 1e-15))
    return Effect(rho, np.tanh(centre - margin), np.tanh(centre + margin), p)


def coefficient(values: Array, design: pd.DataFrame, term: int) -> Effect:
    """One term of an ordinary least-squares fit."""
    tests = ordinary_t(fit_linear(values[None], design, np.eye(design.shape[1])[term]))
    effect, margin = tests.estimate.item(), tests.se.item() * special.stdtrit(tests.df.item(), 0.975)
    return Effect(effect, effect - margin, effect + margin, tests.p.item())


def nested_f(values: Array, design: pd.DataFrame, without: pd.DataFrame) -> float:
    """The p-value of the F test for the terms that ``without`` lacks."""
    full, reduced = (fit_linear(values[None], terms) for terms in (design, without))
    if not full.variance.item() > 0:
        return np.nan
    gained = (reduced.variance * reduced.df - full.variance * full.df).clip(0) / (reduced.df - full.df)
    return special.fdtrc(reduced.df - full.df, full.df, gained / full.variance).item()


def _median_and_interval(
    count_up_to: Callable[[float], float], total: int, deviation: float, reach: float
) -> tuple[float, float, float]:
    """Order statistics of all pairwise values, found by bisection so that the pairs are never listed."""

    def smallest(rank: int) -> float:
        low, high = -2 * reach, 2 * reach
        for _ in range(48):
            middle = (low + high) / 2
            low, high = (low, middle) if count_up_to(middle) > rank else (middle, high)
        return round(high / reach, 12) * reach + 0.0

    outside = max(0, int(total / 2 - 0.5 - Z95 * deviation))
    median = (smallest((total - 1) // 2) + smallest(total // 2)) / 2
    return median, smallest(outside), smallest(total - 1 - outside)
