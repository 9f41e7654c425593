"""The multi-response lasso: ‖R − XB‖²/2 + λ·Σⱼ‖Bⱼ‖, along a falling path of λ.

Few features are ever chosen, so coordinate descent runs on the Gram matrix of a small working set.
One matrix product over all features then shows whether any other should join.
Written here for speed: docs/speed.md sets it beside scikit-learn's ``MultiTaskLassoCV``.
"""

import math
from collections.abc import Iterator

import numpy as np

from ....model import Array
from ....model.compiled import compiled

_MOST_SWEEPS = 1000
_FEWEST_JOINING = 30


def lasso_path(
    x: Array, y: Array, penalties: Array, tolerance: float = 0.01
) -> Iterator[tuple[np.ndarray, Array]]:
    """For each λ, yield the chosen features' positions and their coefficients (chosen × responses).

    Args:
        x: features × samples, each row centred and of length one, or zero.
        y: responses × samples, centred.
        penalties: each λ, as a share of the lowest that chooses nothing.
        tolerance: how far the optimality conditions may be out, as a share of λ.
    """
    pull = y @ x.T
    highest = _lengths(pull).max()
    working, coefficients = np.zeros(0, np.intp), np.zeros((len(y), 0))
    for penalty in highest * penalties:
        for attempt in range(20):
            strength = _lengths(pull)
            strength[working] = 0
            if not penalty or (attempt and strength.max() <= penalty * (1 + 2 * tolerance)):
                break
            joining = np.flatnonzero(strength > penalty)
            joining = joining[np.argsort(-strength[joining])[: max(_FEWEST_JOINING, len(working))]]
            working = np.append(working, joining)
            coefficients = np.hstack([coefficients, np.zeros((len(y), len(joining)))])
            rows = x[working]
            _descend(rows @ rows.T, pull.take(working, axis=1), coefficients, penalty, tolerance * penalty)
            pull = (y - coefficients @ rows) @ x.T
            chosen = np.flatnonzero(coefficients.any(axis=0))
            working, coefficients = working[chosen], coefficients.take(chosen, axis=1)
        yield working, coefficients.T


def _lengths(columns: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->j", columns, columns))


@compiled(fastmath=True)
def _descend(gram: Array, pull: Array, coefficients: Array, penalty: float, tolerance: float) -> None:
    """Block coordinate descent in place. ``pull`` is the residuals' product with each feature."""
    responses, features = coefficients.shape
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for j in range(features):
            length = 0.0
            for k in range(responses):
                length += (coefficients[k, j] + pull[k, j]) ** 2
            kept = max(0.0, 1 - penalty / math.sqrt(length + 1e-300))
            moved = 0.0
            for k in range(responses):
                change = kept * (coefficients[k, j] + pull[k, j]) - coefficients[k, j]
                if change != 0:
                    coefficients[k, j] = kept * (coefficients[k, j] + pull[k, j])
                    moved += change * change
                    for other in range(features):
                        pull[k, other] -= change * gram[j, other]
            largest = max(largest, moved)
        if largest < tolerance**2:
            return
