"""How well estimates agree with a truth.

Each function takes two vectors of one length, leaves out the pairs with a missing value, and
returns NaN where the figure is undefined, as a correlation with a constant is.

They stand on NumPy because benchmarks call them thousands of times: SciPy's ``pearsonr`` and
``linregress`` took six times as long on 200 pairs, after 0.9 s to import ``scipy.stats``.
"""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..model import Array


def pearson(estimate: ArrayLike, truth: ArrayLike) -> float:
    """Linear correlation."""
    y, x = _pairs(estimate, truth)
    return math.nan if _constant(x) or _constant(y) else float(np.corrcoef(x, y)[0, 1])


def spearman(estimate: ArrayLike, truth: ArrayLike) -> float:
    """Rank correlation, with average ranks for ties."""
    y, x = _pairs(estimate, truth)
    return pearson(pd.Series(y).rank(), pd.Series(x).rank())


def rmse(estimate: ArrayLike, truth: ArrayLike) -> float:
    """Root mean squared error."""
    y, x = _pairs(estimate, truth)
    return math.sqrt(np.mean((y - x) ** 2)) if len(x) else math.nan


def medape(estimate: ArrayLike, truth: ArrayLike) -> float:
    """Median of |error| / truth, as a ratio, over the pairs whose truth is above zero."""
    y, x = _pairs(estimate, truth)
    present = x > 0
    return float(np.median(np.abs(y - x)[present] / x[present])) if present.any() else math.nan


def bias(estimate: ArrayLike, truth: ArrayLike) -> float:
    """Mean of estimate − truth."""
    y, x = _pairs(estimate, truth)
    return float(np.mean(y - x)) if len(x) else math.nan


def slope(estimate: ArrayLike, truth: ArrayLike) -> tuple[float, float, float]:
    """Least-squares slope of estimate on truth, and the two ends of its 95% interval."""
    from scipy.special import stdtrit

    y, x = _pairs(estimate, truth)
    if _constant(x):
        return math.nan, math.nan, math.nan
    x, y = x - x.mean(), y - y.mean()
    fitted = float(x @ y / (x @ x))
    freedom = len(x) - 2
    if not freedom:
        return fitted, math.nan, math.nan
    margin = float(stdtrit(freedom, 0.975)) * math.sqrt(np.sum((y - fitted * x) ** 2) / freedom / (x @ x))
    return fitted, fitted - margin, fitted + margin


def _pairs(estimate: ArrayLike, truth: ArrayLike) -> tuple[Array, Array]:
    y, x = np.asarray(estimate, dtype=float).ravel(), np.asarray(truth, dtype=float).ravel()
    both = np.isfinite(y) & np.isfinite(x)
    return y[both], x[both]


def _constant(values: Array) -> bool:
    """Whether the values differ by round-off at most."""
    return len(values) < 2 or bool(np.ptp(values) <= 1e-12 * np.abs(values).max())
