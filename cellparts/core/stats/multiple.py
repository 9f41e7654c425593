"""Correction for multiple tests."""

import numpy as np

from ..model import Array

LEVEL = 0.05
"""A finding is a test whose q is under this."""


def benjamini_hochberg(p: Array) -> Array:
    """False-discovery q-values of a vector, or of each column of a matrix. NaN is no test, and stays NaN.

    SciPy's ``false_discovery_control`` refuses NaN, and took twice as long on 450,000 p-values.
    """
    p = np.asarray(p, dtype=float)
    q = np.full_like(p, np.nan)
    for column, adjusted in zip(np.atleast_2d(p.T), np.atleast_2d(q.T), strict=True):
        tested = np.flatnonzero(~np.isnan(column))
        falling = tested[np.argsort(-column[tested])]
        adjusted[falling] = np.minimum.accumulate(
            column[falling] * (len(tested) / np.arange(len(tested), 0, -1))
        )
    return q
