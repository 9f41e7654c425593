"""ARIC's search for the marker set with the best condition number, compiled.

Deleting a marker changes (XᵀX)⁻¹ by one outer product, and the condition number needs only that
inverse's diagonal and the coefficients. So a step costs K², where a pseudo-inverse costs G·K².
"""

import numpy as np
from numpy.typing import NDArray

from ..model import Array
from ..model.compiled import compiled
from .least_squares import ROUND_OFF


def prune(x: Array, y: Array, pairs: NDArray[np.intp], queues: NDArray[np.int32], steps: int) -> Array:
    """A copy of one sample with NaN for the deleted markers. Its markers must tell the types apart.

    ``queues`` lists, for each of ``pairs``, the markers from the least to the most telling.
    """
    held = ~np.isnan(y)
    filled = np.where(held, y, 0.0)
    gram = x[held].T @ x[held]
    inverse: Array = np.linalg.inv(gram).astype(np.float64)
    first, second = pairs.T
    distances = gram[first, first] + gram[second, second] - 2 * gram[first, second]
    deleted = np.empty(steps, dtype=np.intp)
    fit = inverse, inverse @ (filled @ x), np.empty(x.shape[1]), float(filled @ filled)
    best = _delete(x, filled, held, pairs, queues, np.zeros(len(pairs), np.intp), distances, *fit, deleted)
    pruned = y.copy()
    pruned[deleted[:best]] = np.nan
    return pruned


@compiled(error_model="numpy")
def _delete(
    x: Array,
    y: Array,
    held: NDArray[np.bool_],
    pairs: NDArray[np.intp],
    queues: NDArray[np.int32],
    heads: NDArray[np.intp],
    distances: Array,
    inverse: Array,
    coefficients: Array,
    gain: Array,
    energy: float,
    deleted: NDArray[np.intp],
) -> int:
    """Fill ``deleted`` in order, and return after how many deletions the condition number was lowest."""
    types = x.shape[1]
    lowest, best = np.inf, 0
    for step in range(len(deleted)):
        pair = 0
        for other in range(len(pairs)):
            if distances[other] < distances[pair] * (1 - ROUND_OFF):
                pair = other
        while not held[queues[pair, heads[pair]]]:
            heads[pair] += 1
        marker = queues[pair, heads[pair]]
        held[marker], deleted[step] = False, marker
        for other in range(len(pairs)):
            difference = x[marker, pairs[other, 0]] - x[marker, pairs[other, 1]]
            distances[other] -= difference * difference

        remaining, residual = 1.0, y[marker]
        for k in range(types):
            gain[k] = 0
            for j in range(types):
                gain[k] += inverse[k, j] * x[marker, j]
            remaining -= gain[k] * x[marker, k]
            residual -= coefficients[k] * x[marker, k]
        if remaining < ROUND_OFF:  # without this marker the types could not be told apart
            break
        energy -= y[marker] * y[marker]
        squared = 0.0
        for k in range(types):
            coefficients[k] -= gain[k] * residual / remaining
            for j in range(types):
                inverse[k, j] += gain[k] * gain[j] / remaining
            own = energy * inverse[k, k] / (coefficients[k] * coefficients[k])
            squared = own if own > squared else squared
        # A type that is exactly absent makes the number infinite, but for round-off.
        if squared < lowest and squared < ROUND_OFF**-2:
            lowest, best = squared, step + 1
    return best
