"""t tests on a linear fit: ordinary, or moderated by empirical Bayes (Smyth 2004).

SciPy and statsmodels have no moderated t, and limma is under the GPL, so this follows the paper.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ..model import Array
from .linear import LinearFit
from .multiple import benjamini_hochberg

_FEATURES_FOR_TREND = 100


@dataclass(frozen=True, eq=False)
class Tests:
    """Two-sided t tests, features × contrasts. ``p`` and ``q`` are worked out on first use.

    Attributes:
        df: degrees of freedom by feature.
    """

    estimate: Array
    se: Array
    df: Array

    @cached_property
    def t(self) -> Array:
        """NaN where a feature has no error to test against."""
        return self.estimate / np.where(self.se > 0, self.se, np.nan)

    @cached_property
    def p(self) -> Array:
        return 2 * special.stdtr(self.df[:, None], -np.abs(self.t))

    @cached_property
    def q(self) -> Array:
        """Benjamini–Hochberg within each contrast."""
        return benjamini_hochberg(self.p)


def ordinary_t(fit: LinearFit) -> Tests:
    """Test each contrast against the feature's own residual variance."""
    return Tests(fit.estimate, fit.unscaled * np.sqrt(fit.variance)[:, None], fit.df)


def moderated_t(fit: LinearFit, *, trend: Array | None = None) -> Tests:
    """Test each contrast against a variance that is shrunk towards that of all features.

    Args:
        trend: each feature's mean, where variance depends on it, as that of log expression does.
    """
    if not (fit.variance > 0).any():
        return ordinary_t(fit)
    prior_df, prior = variance_prior(fit, trend=trend)
    own_weight = fit.df / np.maximum(fit.df + prior_df, 1e-300)
    variance = own_weight * np.nan_to_num(fit.variance) + (1 - own_weight) * prior
    df = np.minimum(fit.df + prior_df, fit.df.sum())
    return Tests(fit.estimate, fit.unscaled * np.sqrt(variance)[:, None], df)


def variance_prior(fit: LinearFit, *, trend: Array | None = None) -> tuple[float, Array]:
    """The degrees of freedom and scale of the prior, from the moments of the log variances."""
    usable = fit.df > 0
    variance, half_df = fit.variance[usable], fit.df[usable] / 2
    variance = np.maximum(variance, 1e-5 * (np.median(variance) or variance.mean()))
    if len(variance) < 2:
        return 0.0, variance.mean()
    halves, repeats = np.unique(half_df, return_counts=True)
    logs = np.log(variance) - special.digamma(half_df) + np.log(half_df)
    centre, scatter = logs.mean(), logs.var(ddof=1)
    if trend is not None and len(np.unique(trend[usable])) >= _FEATURES_FOR_TREND:
        centre = np.polynomial.Polynomial.fit(trend[usable], logs, 4)(trend)
        scatter = (logs - centre[usable]).var(ddof=5)
    excess = scatter - np.average(special.polygamma(1, halves), weights=repeats)
    if excess <= 0:
        return np.inf, np.exp(centre) if np.ndim(centre) else variance.mean()
    half_prior = _inverse_trigamma(excess)
    return 2 * half_prior, np.exp(centre + special.digamma(half_prior) - np.log(half_prior))


def _inverse_trigamma(value: float) -> float:
    """Newton's method on the nearly straight reciprocal. ``scipy.optimize`` takes 0.3 s to import."""
    root = 0.5 + 1 / value
    for _ in range(50):
        trigamma = special.polygamma(1, root)
        step = trigamma * (1 - trigamma / value) / special.polygamma(2, root)
        root += step
        if abs(step) < 1e-12 * root:
            break
    return float(root)
