"""COVE's first step: generalised least squares, with a covariance that follows the composition.

Individual variation and laboratory effects enter as further coefficients with normal priors, which
is the same as a low-rank covariance and needs only small systems. Arrays start with an axis of samples.
"""

import numpy as np

from ...kernels.least_squares import solve_normal
from ...model import Array
from .model import FAINT, Model

OFFSET, SCALE = 0.05, 0.1
"""Prior standard deviations of a laboratory's offset and scale in betas."""

_ROUNDS = 6
_BEND = 0.025  # the prior standard deviation of a bend in a laboratory's response
_BETA_FREEDOM, _EXPRESSION_FREEDOM = 5, 60  # of Student's t
_BETA_NOISE, _EXPRESSION_NOISE = 0.03, 0.1  # before each sample's own level is found
_INDEPENDENT = 0.7  # the share of biological variance that is each feature's own; the factors have the rest
_SHARED = 0.1  # one type's factors also carry laboratory effects, which a sample without that type can have
_EVENNESS = 1e-3  # a flat Dirichlet prior, against data that count as at most 1 / this independent features


def generalised_fit(model: Model, y: Array, present: Array) -> tuple[Array, Array, Array]:
    """Fit samples × features, where ``present`` is 1 for a value to use and 0 for a filler.

    Returns:
        The amount of each type, whose total is the sample's scale; their covariance, were the features'
        errors independent; and ``inward``, ``outward`` and ``misfit`` as ``RawFit`` describes them.
    """
    count, types, betas = len(y), len(model.mean), model.betas
    freedom = _BETA_FREEDOM if betas else _EXPRESSION_FREEDOM
    profiles = np.vstack([model.mean, model.factors])[:, : y.shape[1]]
    mean, variance = profiles[:types], model.variance[:, : y.shape[1]]
    amounts, offset = np.full((count, types), 1 / types), np.zeros(count)
    if not betas:
        y = y.clip(min=0)
        level = present @ np.sqrt(mean.mean(axis=0)) / np.sqrt(y).sum(axis=1).clip(1e-100)
        y = y * level[:, None] ** 2
    emphasis, noise = present * model.emphasis[: y.shape[1]], np.ones((count, 1))
    evenness = _EVENNESS * types**2 * emphasis.sum(axis=1)[:, None, None] * (np.eye(types) - 1 / types)
    target, square, laboratory = y, np.zeros_like(y), np.empty((count, 3 * betas, y.shape[1]))
    for step in range(_ROUNDS):
        mixture, squares = amounts / amounts.sum(axis=1, keepdims=True) @ mean, amounts**2
        biological = _INDEPENDENT * squares @ variance
        prior = (1 - _INDEPENDENT) * (squares[:, model.owners] + _SHARED * squares.sum(axis=1, keepdims=True))
        if betas:
            technical = _laboratory(mixture, laboratory)
            prior = np.column_stack([prior, heavy_tailed(1.0, offset), np.ones((count, 2))])
        else:
            technical = (_EXPRESSION_NOISE * (mixture + FAINT)) ** 2
        if step:
            noise = _noise_level(square, biological, technical, noise, emphasis, freedom)
        weights = emphasis * (freedom + 1) / (freedom * (biological + noise * technical) + square)
        gram, moment = _normal_equations(model, profiles, laboratory, weights, target)
        gram[:, :types, :types] += evenness
        amounts, effects, information = solve_with_priors(gram, moment, 1 / prior, amounts if betas else None)
        by_factors, by_laboratory = np.hsplit(effects, [len(model.owners)])
        residual = y - np.hstack([amounts, by_factors]) @ profiles
        if betas:
            residual -= np.vecmat(by_laboratory, laboratory)
            offset = by_laboratory[:, 0]
        else:
            total = amounts.sum(axis=1, keepdims=True)
            y, residual, amounts = y / total, residual / total, amounts / total
            target = _tempered(y, (y - residual).clip(0), model.power)
        square = residual**2

    scale = np.vecdot(weights, square) / (present.sum(axis=1) - types).clip(1)
    covariance = np.linalg.inv(information) * scale[:, None, None]
    if betas:
        inwards, unexpected = residual * (1 - 2 * mixture), np.abs(residual)
    else:
        ratio = (y + FAINT) / ((y - residual).clip(0) + FAINT)
        inwards, unexpected = np.log(ratio) * np.sqrt(FAINT * (mixture + FAINT)), residual
    sides = np.stack([inwards, -inwards, unexpected]).clip(0) ** 2
    sizes = np.sqrt(np.vecdot(sides, present / (biological + technical)) / present.sum(axis=1))
    return amounts, covariance, sizes.T


def _normal_equations(
    model: Model, profiles: Array, laboratory: Array, weights: Array, target: Array
) -> tuple[Array, Array]:
    """Of the profiles that all samples share, followed by each sample's own laboratory effects."""
    shared, weighted = len(profiles), laboratory * weights[:, None]
    gram = np.empty((len(weights), shared + laboratory.shape[1], shared + laboratory.shape[1]))
    gram[:, :shared, :shared] = model.gram(weights)
    crossed = np.tensordot(weighted, profiles, (2, 1))
    gram[:, shared:, :shared], gram[:, :shared, shared:] = crossed, crossed.mT
    gram[:, shared:, shared:] = np.vecdot(weighted[:, :, None], laboratory[:, None])
    return gram, np.hstack([(weights * target) @ profiles.T, np.matvec(weighted, target)])


def solve_with_priors(
    gram: Array, moment: Array, precision: Array, previous: Array | None
) -> tuple[Array, Array, Array]:
    """Non-negative amounts, the free coefficients that follow them, and the amounts' information matrix.

    Args:
        precision: of the normal prior on each free coefficient.
        previous: the last amounts, where their total should be near one.
    """
    types = gram.shape[1] - precision.shape[1]
    free = gram[:, types:, types:] + precision[:, :, None] * np.eye(precision.shape[1])
    solved = np.linalg.solve(free, np.dstack([gram[:, types:, :types], moment[:, types:]]))
    reduced = np.dstack([gram[:, :types, :types], moment[:, :types]]) - gram[:, :types, types:] @ solved
    if previous is not None:
        reduced += 1 / heavy_tailed(SCALE, previous.sum(axis=1) - 1)[:, None, None]
    information = reduced[:, :, :types]
    information += 1e-9 * information.trace(axis1=1, axis2=2)[:, None, None] / types * np.eye(types)
    amounts = solve_normal(information, reduced[:, :, types])
    # A sample that nothing fits must not spoil its block: it goes on with a trace of every type.
    amounts[~(amounts.sum(axis=1) > 1e-6)] = 1e-7 / types
    return amounts, solved[:, :, types] - np.matvec(solved[:, :, :types], amounts), information


def heavy_tailed(spread: float, found: Array) -> Array:
    """The variance that makes a normal prior act as Student's t, given the coefficient found so far."""
    return (3 * spread**2 + found**2) / 4


def _tempered(y: Array, fitted: Array, power: float) -> Array:
    """Values whose residuals are those of a Box–Cox scale, on which a platform's excesses count for less."""
    return fitted + (fitted + FAINT) * (((y + FAINT) / (fitted + FAINT)) ** power - 1) / power


def _laboratory(mixture: Array, out: Array) -> Array:
    """Write a laboratory's offset and two bends of its response, and return the technical variance."""
    bounded = mixture.clip(0, 1)
    middle = bounded * (1 - bounded)
    out[:, 0], out[:, 1], out[:, 2] = OFFSET, 4 * _BEND * middle, 10 * _BEND * middle * (bounded - 0.5)
    return _BETA_NOISE**2 * (middle + 0.02)


def _noise_level(
    square: Array, biological: Array, technical: Array, noise: Array, emphasis: Array, freedom: float
) -> Array:
    """Step towards the multiple of the technical variance that is likeliest under Student's t."""
    for _ in range(2):
        variance = biological + noise * technical
        part = emphasis * technical / variance
        surprise = (freedom + 1) * square / (freedom * variance + square)
        noise = (noise * (np.vecdot(part, surprise) / part.sum(axis=1))[:, None] ** 2).clip(0.1, 1e4)
    return noise
