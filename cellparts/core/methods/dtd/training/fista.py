"""DTD's loss, its gradient and FISTA (Görtler et al. 2018; Schön et al. 2020), on arrays.

Weights g enter the estimate only through XᵀΓX and XᵀΓY. Both are linear in g, so a whole line
search costs one pass over the mixtures, and no genes × genes matrix is ever formed.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ....model import Array, Progress, silent
from ....parallel import in_parallel

_MOST_ITERATIONS = 499
_STEPS = np.linspace(0, 1, 5)
_PATIENCE, _LEAST_GAIN = 50, 1e-5
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Point:
    """Weights, with their XᵀΓY and their loss."""

    weights: Array
    moment: Array
    loss: float

    def normalised(self) -> "Point":
        """Scaled to a length equal to the number of genes, which leaves the loss as it is."""
        factor = len(self.weights) / np.linalg.norm(self.weights)
        return Point(self.weights * factor, self.moment * factor, self.loss)


class Objective:
    """Minus the mean correlation between true and estimated shares.

    Args:
        x: genes × types. y: genes × mixtures. truth: types × mixtures.
    """

    def __init__(self, x: Array, y: Array, truth: Array) -> None:
        self.x, self.y = x, np.ascontiguousarray(y)
        self.truth = _unit_rows(truth)[0]

    def at(self, weights: Array) -> Point:
        """The point for these weights."""
        moment = (self.x.T * weights) @ self.y
        return Point(weights, moment, float(self._losses(weights[None], moment[None])[0]))

    def gradient(self, point: Point) -> Array:
        """DTD's gradient: that of K times the loss, times (N − 1)/N, with positive entries set to zero."""
        inverse = self._inverses(point.weights[None])[0]
        estimate = inverse @ point.moment
        unit, length = _unit_rows(estimate)
        pull = ((unit * self.truth).sum(axis=1, keepdims=True) * unit - self.truth) / length
        residual_pull = self.y @ pull.T - self.x @ (estimate @ pull.T)
        return np.minimum(np.vecdot(residual_pull, self.x @ inverse), 0) * (1 - 1 / self.y.shape[1])

    def search(self, start: Point, move: Array) -> tuple[int, Point]:
        """The best of five even steps from ``start`` to ``start + move``, each clipped at zero."""
        move = np.where(start.weights > 0, move, np.maximum(move, 0))
        weights = start.weights + _STEPS[1:, None] * move
        moments = start.moment + _STEPS[1:, None, None] * ((self.x.T * move) @ self.y)
        if len(clipped := np.flatnonzero(weights[-1] < 0)):
            excess = np.minimum(weights[:, None, clipped], 0) * self.x[clipped].T
            moments -= (excess.reshape(-1, len(clipped)) @ self.y[clipped]).reshape(moments.shape)
            weights = np.maximum(weights, 0)
        losses = np.where(
            (weights > 0).sum(axis=1) >= self.x.shape[1], self._losses(weights, moments), np.inf
        )
        best = int(losses.argmin())
        if losses[best] >= start.loss or not move.any():
            return 0, start
        return best + 1, Point(weights[best], moments[best], float(losses[best]))

    def _inverses(self, weights: Array) -> np.ndarray:
        grams = (self.x.T * weights[:, None, :]) @ self.x
        try:
            return np.linalg.inv(grams)
        except np.linalg.LinAlgError:
            return np.linalg.pinv(grams, hermitian=True)

    def _losses(self, weights: Array, moments: Array) -> Array:
        estimates = self._inverses(weights) @ moments
        estimates -= estimates.mean(axis=2, keepdims=True)
        lengths = np.sqrt(np.vecdot(estimates, estimates))
        return -(np.vecdot(estimates, self.truth) / np.where(lengths > 0, lengths, np.inf)).mean(axis=1)


def fista(
    objective: Objective,
    penalty: float = 0.0,
    progress: Progress = silent,
) -> tuple[Array, Array]:
    """Weights learned from equal ones, and the loss before and after each iteration."""
    best = ahead = objective.at(np.ones(len(objective.x))).normalised()
    slope = objective.gradient(best)
    path, gains, momentum = [best.loss], [], 2
    if not slope.any():
        return best.weights, np.array(path)
    downhill = -slope / np.linalg.norm(slope)
    change = objective.gradient(objective.at(best.weights + downhill)) - slope
    rate = abs(float(downhill @ change)) / max(float(change @ change), 1e-300)
    for done in range(_MOST_ITERATIONS):
        progress(1 - (1 - done / _MOST_ITERATIONS) ** 3, "Learning weights")
        before = best.loss
        step, found = objective.search(ahead, -rate * (objective.gradient(ahead) + penalty))
        rate *= {0: 0.5, len(_STEPS) - 1: 2}.get(step, 1)
        if found.loss < best.loss:
            ahead, best, momentum = best, found.normalised(), momentum + 1
        else:
            momentum = 2
        ahead = objective.search(best, 2 / (momentum + 1) * (best.weights - ahead.weights))[1].normalised()
        path.append(best.loss)
        gains.append(before - ahead.loss)
        if len(gains) >= _PATIENCE and np.mean(gains[-_PATIENCE:]) < _LEAST_GAIN:
            break
    return best.weights, np.array(path)


def cross_validate(
    x: Array, y: Array, truth: Array, progress: Progress = silent
) -> tuple[Array, Array, Array]:
    """Ten penalties, each with its mean loss on held-out mixtures and the mean number of genes kept.

    They lie about the size of the gradient: much less changes nothing, and much more stops all learning.
    """
    whole = Objective(x, y, truth)
    pull = -whole.gradient(whole.at(np.ones(len(x))).normalised()).mean()
    penalties = pull * np.append(0, 2.0 ** np.arange(-7, 2))
    fold_of = np.arange(y.shape[1]) % _FOLDS

    def trial(job: tuple[float, int]) -> tuple[float, int]:
        out = fold_of == job[1]
        weights, _ = fista(Objective(x, y[:, ~out], truth[:, ~out]), job[0])
        return Objective(x, y[:, out], truth[:, out]).at(weights).loss, int(np.count_nonzero(weights))

    jobs = list(product(penalties, range(_FOLDS)))
    trials = np.array(list(in_parallel(trial, jobs, progress, "Cross-validating sparsity", local=True)))
    losses, kept = trials.reshape(len(penalties), _FOLDS, 2).mean(axis=1).T
    return penalties, losses, kept


def _unit_rows(rows: Array) -> tuple[Array, Array]:
    """Rows centred and scaled to length one, and their lengths. A constant row is zero."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    lengths[lengths == 0] = np.inf
    return centred / lengths, lengths
