"""COVE's second step: a likelihood in which the tumour's beta at each CpG is one of a few levels.

Where normal cells are unmethylated, a tumour of share t leaves the sample's beta alone or lifts it by
up to t. How far it lifts tells t whichever CpGs this tumour happens to have changed, which a fit to
the mean tumour cannot use. Around each level the error is a two-piece Student's t with 2 degrees of freedom.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...model import Array
from .gls import OFFSET, heavy_tailed, solve_with_priors
from .model import Model, TumourLevels

_TRIAL_ROUNDS, _FINAL_ROUNDS = 4, 8
_HIGH_START = 0.3
_FREE = 4  # after the amounts: an offset, a bend of the response, and the two variance factors
_BEND = 0.01  # the prior standard deviation of that bend
_DECAY = 0.94  # of the stride, in each round
_WIDTH = 0.45  # of a level, as a share of the distance to the next
_SKEW = 0.6  # a normal cell's beta strays inwards, away from 0 or 1; left out, that reads as tumour
_TYPICAL = (-1.0, -7.0)  # logarithms of the factors on the biological and the technical variance
_CERTAINTY = (10.0, 0.1)  # and the precision of their priors

Scores = Callable[[np.ndarray], tuple[Array, Array, np.ndarray]]
"""From each sample's terms to the Gram matrix of its scores, its gradient, and its density at each CpG."""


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
    mean = model.mean[:, : y.shape[1]]
    inwards = _SKEW * (1 - 2 * (normal @ mean).clip(0, 1))
    offset = np.vecdot(y - amounts @ mean, present) / present.sum(axis=1)
    free = np.column_stack([offset, np.zeros((len(y), _FREE - 1))])
    raised = amounts + _HIGH_START * (total * tumour - amounts)
    scores = _scorer(model, model.tumour, np.stack([y, present, inwards], axis=1, dtype=np.float32))
    (near, likely), (far, likelier) = (
        _maximise(scores, present, np.hstack([start, free]), _TRIAL_ROUNDS) for start in (amounts, raised)
    )
    point = np.where((likelier > likely)[:, None], far, near)
    return _maximise(scores, present, point, _FINAL_ROUNDS)[0][:, :-_FREE]


def _maximise(scores: Scores, present: Array, point: Array, rounds: int) -> tuple[Array, Array]:
    """Scoring steps from a point of amounts and free terms, and the log-likelihood before the last."""
    precision = np.tile([0, _BEND**-2, *_CERTAINTY], (len(point), 1))
    for step in range(rounds):
        amounts, free = point[:, :-_FREE], point[:, -_FREE:]
        gram, gradient, density = scores(
            np.hstack([point[:, :-2], np.exp(free[:, 2:] + _TYPICAL)], dtype=np.float32)
        )
        gram[:, [-2, -1], [-2, -1]] *= 4  # full steps in the variances overshoot
        precision[:, 0] = 1 / heavy_tailed(OFFSET, free[:, 0])
        better = np.hstack(solve_with_priors(gram, gradient + np.matvec(gram, point), precision, amounts)[:2])
        point = point + _DECAY**step * (better - point).clip(-1.5, 1.5)
    return point, np.vecdot(np.log(density), present) - np.vecdot(precision, free**2) / 2


def _scorer(model: Model, tumour: TumourLevels, samples: np.ndarray) -> Scores:
    """The scores of these samples."""
    from .tumour_scores import scores  # Numba takes a second to load, and only a tumour panel needs it

    mean, variance, chances = (
        np.array(table[:, : samples.shape[2]], np.float32, order="C")
        for table in (model.mean, model.variance, tumour.chances)
    )
    variance[tumour.column] = 0  # the levels stand for the tumour's variation
    levels = tumour.levels.astype(np.float32)
    width = (_WIDTH * (levels[1] - levels[0])) ** 2
    return partial(scores, mean, variance, chances, levels, tumour.column, width, samples)
