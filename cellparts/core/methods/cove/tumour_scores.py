"""The slopes of the tumour step's likelihood, as compiled loops, which run six times as fast as NumPy.

Every inner loop runs along the CpGs in single precision and touches few arrays, so that the compiler
can use vector instructions. Plain loops, with all memory given by the caller, keep compilation short.
"""

import numpy as np

from ...model import Array
from ...model.compiled import compiled

_WORK_ROWS = 11  # beyond one for each term's score
_HALF, _ONE, _TWO, _THREE, _FOUR = (np.float32(number) for number in (0.5, 1, 2, 3, 4))
_ZERO, _TINY, _NOISE_FLOOR = np.float32(0), np.float32(1e-6), np.float32(0.05)


def scores(
    mean: np.ndarray,
    variance: np.ndarray,
    chances: np.ndarray,
    levels: np.ndarray,
    column: int,
    width: float,
    samples: np.ndarray,
    terms: np.ndarray,
) -> tuple[Array, Array, np.ndarray]:
    """The slope of each CpG's log-likelihood in each term, summed as ``tumour.Scores`` describes.

    Args:
        width: the variance of a tumour's beta about its level.
        samples: samples × 3 × CpGs: the betas, which of them to use, and the way that each one leans.
        terms: by sample, the amounts, the offset, the bend, and the factors on the biological and the
            technical variance. The last two scores are with respect to those factors' logarithms.
    """
    answer = np.empty((*terms.shape, terms.shape[1])), np.empty(terms.shape), np.empty_like(samples[:, 0])
    work = np.empty((terms.shape[1] + _WORK_ROWS, mean.shape[1]), np.float32)
    _fill(mean, variance, chances, levels, column, np.float32(width), samples, terms, work, *answer)
    return answer


@compiled(fastmath=True, error_model="numpy", no_cfunc_wrapper=True)
def _fill(
    mean: np.ndarray,
    variance: np.ndarray,
    chances: np.ndarray,
    levels: np.ndarray,
    column: int,
    width: float,
    samples: np.ndarray,
    terms: np.ndarray,
    work: np.ndarray,
    gram: np.ndarray,
    gradient: np.ndarray,
    densities: np.ndarray,
) -> None:
    types, cpgs = mean.shape
    size = types + 4
    left, curve, biological, technical = work[size], work[size + 1], work[size + 2], work[size + 3]
    inverse, above, below = work[size + 4], work[size + 5], work[size + 6]
    pull, by_level, by_variance, normal = work[size + 7], work[size + 8], work[size + 9], work[size + 10]
    for sample in range(len(samples)):
        y, present, inwards = samples[sample, 0], samples[sample, 1], samples[sample, 2]
        own, density = terms[sample], densities[sample]
        share, offset, bend = own[column], own[types], own[types + 1]
        on_biological, on_technical, total = own[types + 2], own[types + 3], _ZERO

        # What the normal cells and the laboratory explain, and the variance about that.
        for g in range(cpgs):
            normal[g] = biological[g] = density[g] = pull[g] = by_level[g] = _ZERO
        for k in range(types):
            total += own[k]
            amount, square = own[k] if k != column else _ZERO, on_biological * own[k] * own[k]
            for g in range(cpgs):
                normal[g] += amount * mean[k, g]
                biological[g] += square * variance[k, g]
        for g in range(cpgs):
            mixture = (normal[g] + share * mean[column, g]) / total
            curve[g] = _FOUR * mixture * (_ONE - mixture)
            left[g] = y[g] - offset - bend * curve[g] - normal[g]
        for g in range(cpgs):
            noise = max(y[g] * (_ONE - y[g]), _ZERO) + _NOISE_FLOOR
            technical[g] = on_technical * _FOUR * noise * noise
            inverse[g] = _ONE / np.sqrt(biological[g] + technical[g] + share * share * width + _TINY)
        for g in range(cpgs):
            lean = inwards[g] * (biological[g] + _HALF * technical[g]) * inverse[g] * inverse[g]
            above[g], below[g] = (
                _ONE / ((_ONE + lean) * (_ONE + lean)),
                _ONE / ((_ONE - lean) * (_ONE - lean)),
            )

        # Sums over the tumour's levels of the density, and of its slope.
        for number in range(len(levels)):
            level = levels[number]
            for g in range(cpgs):
                z, up, down = (left[g] - level * share) * inverse[g], above[g], below[g]
                pulled = z * (up if z > _ZERO else down)
                root = _ONE / np.sqrt(_TWO + pulled * z)
                part = chances[number, g] * root * root * root
                density[g] += part
                pull[g] += part * root * root * pulled
                by_level[g] += part * root * root * pulled * level
        for g in range(cpgs):
            posterior = _THREE * present[g] * inverse[g] / density[g]
            pull[g] *= posterior
            by_level[g] *= posterior
            density[g] *= inverse[g]
        for g in range(cpgs):
            by_variance[g] = _HALF * (left[g] * pull[g] - share * by_level[g] - present[g]) * inverse[g] ** 2

        # Each term's score at each CpG.
        for k in range(types):
            score, slope = work[k], _TWO * on_biological * own[k]
            for g in range(cpgs):
                score[g] = slope * variance[k, g] * by_variance[g] + mean[k, g] * pull[g]
        for g in range(cpgs):
            work[column, g] = by_level[g] + _TWO * share * width * by_variance[g]
        for g in range(cpgs):
            work[types, g], work[types + 1, g] = pull[g], pull[g] * curve[g]
        for g in range(cpgs):
            work[types + 2, g] = by_variance[g] * biological[g]
            work[types + 3, g] = by_variance[g] * technical[g]

        for first in range(size):
            summed = _ZERO
            for g in range(cpgs):
                summed += work[first, g]
            gradient[sample, first] = summed
            for second in range(first + 1):
                summed = _ZERO
                for g in range(cpgs):
                    summed += work[first, g] * work[second, g]
                gram[sample, first, second] = gram[sample, second, first] = summed
