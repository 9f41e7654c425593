"""COVE's second step: a likelihood in which the tumour's beta at each CpG is one of a few levels.

Where normal cells are unmethylated, a tumour of share t leaves the sample's beta alone or lifts it by
up to t. How far it lifts tells t whichever CpGs this tumour happens to have changed, which a fit to
the mean tumour cannot use. Around each level the error is a two-piece Student's t with 2 degrees of freedom.
"""

import numpy as np

from ...model import Array
from .gls import OFFSET, heavy_tailed, normal_equations, solve_with_priors
from .model import Model

_TRIAL_ROUNDS, _FINAL_ROUNDS = 4, 8
_HIGH_START = 0.3
_FREE = 4  # after the amounts: an offset, a bend of the response, and the two variance factors
_CURVE = 0.01  # the prior standard deviation of that bend
_DECAY = 0.94  # of the stride, in each round
_WIDTH = 0.45  # of a level, as a share of the distance to the next
_SKEW = 0.6  # a normal cell's beta strays inwards, away from 0 or 1; left out, that reads as tumour
_TYPICAL = (-1.0, -7.0)  # logarithms of the factors on the biological and the technical variance
_CERTAINTY = (10.0, 0.1)  # and the precision of their priors


def tumour_fit(model: Model, y: Array, present: Array, amounts: Array) -> Array:
    """Better amounts than the given ones, by maximum marginal likelihood.

    There are two starts, since from below a tumour that changed few CpGs passes for outliers, and its
    share falls to zero.
    """
    assert model.tumour is not None
    column, total = model.tumour.column, amounts.sum(axis=1, keepdims=True)
    tumour = np.arange(amounts.shape[1]) == column
    normal = (amounts + 1e-3) * ~tumour
    normal /= normal.sum(axis=1, keepdims=True)
    inwards = _SKEW * (1 - 2 * np.vecmat(normal, model.mean).clip(0, 1))
    offset = np.vecdot(y - np.vecmat(amounts, model.mean), present) / present.sum(axis=1)
    free = np.column_stack([offset, np.zeros((len(y), _FREE - 1))])
    raised = amounts + _HIGH_START * (total * tumour - amounts)
    (near, likely), (far, likelier) = (
        _climb(model, y, present, inwards, np.hstack([start, free]), _TRIAL_ROUNDS)
        for start in (amounts, raised)
    )
    point = np.where((likelier > likely)[:, None], far, near)
    return _climb(model, y, present, inwards, point, _FINAL_ROUNDS)[0][:, :-_FREE]


def _climb(
    model: Model, y: Array, present: Array, inwards: Array, point: Array, rounds: int
) -> tuple[Array, Array]:
    """Scoring steps from a point of amounts and free terms, and the log-likelihood before the last."""
    assert model.tumour is not None
    column, levels = model.tumour.column, model.tumour.levels
    mean, variance = model.mean.copy(), model.variance.copy()
    mean[:, column], variance[:, column] = 0, 0
    width, shape = (_WIDTH * (levels[1] - levels[0])) ** 2, 4 * ((y * (1 - y)).clip(0) + 0.05) ** 2
    precision, scores = (
        np.tile([0, _CURVE**-2, *_CERTAINTY], (len(y), 1)),
        np.empty((*point.shape, y.shape[1])),
    )
    chances = np.broadcast_to(model.tumour.chances.astype(np.float32), (len(y), len(levels), y.shape[1]))
    for step in range(rounds):
        amounts, free = point[:, :-_FREE], point[:, -_FREE:]
        share, factors = amounts[:, [column]], np.exp(free[:, 2:] + _TYPICAL)
        biological, technical = factors[:, :1] * np.vecmat(amounts**2, variance), factors[:, 1:] * shape
        total = biological + technical + share**2 * width + 1e-6
        spread, lean = np.sqrt(total), inwards * (biological + technical / 2) / total
        mixture = np.vecmat(amounts / amounts.sum(axis=1, keepdims=True), model.mean)
        bend = 4 * mixture * (1 - mixture)
        left = y - free[:, :1] - free[:, 1:2] * bend - np.vecmat(amounts, mean)
        density, pull, by_level = _over_levels(left / spread, share / spread, lean, levels, chances) / spread
        by_variance = (left * pull - share * by_level - 1) / (2 * total)

        np.multiply(variance, by_variance[:, None], out=scores[:, :-_FREE])
        scores[:, :-_FREE] *= (2 * factors[:, :1] * amounts)[:, :, None]
        scores[:, :-_FREE] += mean * pull[:, None]
        scores[:, column] = by_level + 2 * share * width * by_variance
        scores[:, -4], scores[:, -3] = pull, pull * bend
        scores[:, -2], scores[:, -1] = by_variance * biological, by_variance * technical
        gram, gradient = normal_equations(scores, present, present)
        gram[:, [-2, -1], [-2, -1]] *= 4  # full steps in the variances overshoot
        precision[:, 0] = 1 / heavy_tailed(OFFSET, free[:, 0])
        better = np.hstack(solve_with_priors(gram, gradient + np.matvec(gram, point), precision, amounts)[:2])
        point = point + _DECAY**step * (better - point).clip(-1.5, 1.5)
    return point, np.vecdot(np.log(density), present) - np.vecdot(precision, free**2) / 2


def _over_levels(left: Array, reach: Array, lean: Array, levels: Array, chances: np.ndarray) -> Array:
    """The density of each standardised value, and the posterior means of its score and of score × level."""
    figures = np.empty((3, *left.shape))
    basis = np.stack([np.ones_like(levels), levels]).astype(np.float32)
    for row, (own, step, tilt) in enumerate(np.stack([left, reach, lean], axis=1, dtype=np.float32)):
        z = own - basis[1, :, None] * step
        pulled = z / np.square(1 + np.sign(z) * tilt)
        closeness = 1 / (2 + pulled * z)
        density = chances[row] * closeness * np.sqrt(closeness)
        figures[0, row] = basis[0] @ density
        figures[1:, row] = basis @ (density * closeness * pulled) * (3 / figures[0, row])
    return figures
