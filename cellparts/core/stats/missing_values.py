"""The fit of a feature with missing values, as a correction to the shared factorisation.

Compiled for speed: with 1% of values missing, NumPy's ``lstsq`` for each feature took 13 times as long.
"""

import numpy as np
from numpy.typing import NDArray

from ..model import Array
from ..model.compiled import compiled

_LOST = 1e-9


@compiled()
def refit_gaps(
    present: NDArray[np.bool_],
    basis: Array,
    weights: Array,
    coordinates: Array,
    estimate: Array,
    unscaled: Array,
    df: Array,
) -> None:
    """Correct the last four arrays in place, for each feature that lacks a sample.

    On an orthonormal basis the normal matrix is the identity less one outer product per gap.
    """
    samples, terms = basis.shape
    factor = np.empty((terms, terms))
    solved = np.empty(terms)
    for feature in range(len(present)):
        gaps = 0
        for sample in range(samples):
            if not present[feature, sample]:
                for i in range(terms):
                    for j in range(i + 1):
                        before = factor[i, j] if gaps else 1.0 * (i == j)
                        factor[i, j] = before - basis[sample, i] * basis[sample, j]
                gaps += 1
        if not gaps:
            continue
        df[feature] = samples - gaps - _cholesky(factor)
        own = coordinates[feature]
        _forward(factor, own, own)
        for contrast in range(len(weights)):
            total = length = 0.0 if _forward(factor, weights[contrast], solved) else np.nan
            for i in range(terms):
                total += solved[i] * own[i]
                length += solved[i] ** 2
            estimate[feature, contrast], unscaled[feature, contrast] = total, np.sqrt(length)
        for i in range(terms - 1, -1, -1):
            for j in range(i + 1, terms):
                own[i] -= factor[j, i] * own[j]
            own[i] *= factor[i, i]


@compiled()
def _cholesky(matrix: Array) -> int:
    """Factorise the lower triangle in place and return the rank.

    The diagonal is left holding reciprocals, and 0 for a direction that the gaps have removed.
    """
    rank = 0
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest * matrix[j, j]
            else:
                matrix[i, i] = 1 / np.sqrt(rest) if rest > _LOST else 0.0
                rank += rest > _LOST
    return rank


@compiled()
def _forward(factor: Array, target: Array, solved: Array) -> bool:
    """Forward substitution. False if the target needs a direction that was removed."""
    size = unmet = 0.0
    for i in range(len(target)):
        rest = target[i]
        size += rest**2
        for k in range(i):
            rest -= factor[i, k] * solved[k]
        if factor[i, i] == 0:
            unmet += rest**2
        solved[i] = rest * factor[i, i]
    return unmet <= _LOST * size
