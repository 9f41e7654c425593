"""Dampened weighted least squares (Tsoucas et al. 2019)."""

from functools import lru_cache, partial

import numpy as np

from ..kernels.least_squares import Design, determined, solve_on
from ..model import Array, Fit, Method, Option, Problem
from ..model.method import said_of
from ._cohort import by_identifier, fit_cohort, positive, shares, thin_ones_alone

_HALVES = 100
_MOST_ROUNDS = 1000
_PATIENCE = 100  # rounds after which the step is halved, so that a fit that swings comes to rest
_MOST_DAMPENING = 40


def solve(problem: Problem) -> Fit:
    """Weigh each gene by the inverse square of its fitted level, up to a cap, so that low genes count too."""
    x, y = by_identifier(problem)
    kernel = partial(_fit_block, Design(x), problem.options["dampening"], problem.options["seed"])
    fitted = fit_cohort(partial(thin_ones_alone, kernel, x.shape[1]), y, problem.progress, size=16)
    doubt = "The weighted fit was still moving after its last round."
    return Fit(
        fractions=shares(fitted[:, :-2]),
        statistics={"dampening": fitted[:, -2]},
        doubts=said_of(fitted[:, -1] == 1, doubt),
    )


def _fit_block(design: Design, dampening: int, seed: int, y: Array) -> Array:
    """The coefficients, the dampening exponent, and 1 where the fit has not settled."""
    coefficients = positive(design.fit(y))
    rows = np.flatnonzero(~np.isnan(coefficients[:, 0]))
    exponent, unsettled = np.full(len(y), np.nan), np.zeros(len(y))
    exponent[rows] = [dampening or _best_dampening(design, y[row], coefficients[row], seed) for row in rows]
    # The original's 0.01 is in the sample's own units: with small coefficients it stops at once.
    tolerance = np.minimum(0.01, 1e-3 * coefficients.sum(axis=1))
    for turn in range(_MOST_ROUNDS):
        weights = np.minimum(_weights(design, y[rows], coefficients[rows]), 2 ** (exponent[rows, None] - 1))
        step = np.nan_to_num(0.2 * (design.fit(y[rows], weights) - coefficients[rows]))
        coefficients[rows] += step / 2 ** (turn // _PATIENCE)
        change = np.abs(step).sum(axis=1)
        unsettled[rows] = change > 0.01 * coefficients[rows].sum(axis=1)
        if not len(rows := rows[change > tolerance[rows]]):
            break
    return np.column_stack([coefficients, exponent, unsettled])


def _weights(design: Design, y: Array, coefficients: Array) -> Array:
    """Relative to the highest gene's. Infinite where the fit is zero, and NaN where a gene is missing."""
    level = np.where(np.isnan(y), np.nan, np.abs(coefficients @ design.x.T))
    with np.errstate(divide="ignore", over="ignore"):
        return np.square(np.fmax.reduce(level, axis=-1, keepdims=True) / level)


def _best_dampening(design: Design, y: Array, coefficients: Array, seed: int) -> int:
    """The exponent j whose cap 2^(j−1) makes fits on random halves of the genes vary least.

    Genes are grouped by the first cap that they stay under. Each half's normal equations at every cap
    are then running sums over those groups, so the genes are gone through once, not once per cap.
    """
    held = np.flatnonzero(~np.isnan(y))
    weights = _weights(design, y, coefficients)[held]
    caps = int(np.clip(np.ceil(np.log2(weights[np.isfinite(weights)].max())), 1, _MOST_DAMPENING))
    group = np.minimum(np.ceil(np.log2(weights)), caps)
    halves, types = _halves(len(held), seed), len(coefficients)
    terms = np.hstack([design.products[held], design.x[held] * y[held, None]])
    plain, weighted = np.zeros((2, caps + 1, _HALVES, terms.shape[1]))
    for number in range(caps + 1):
        genes = group == number
        plain[number] = halves[:, genes] @ terms[genes]
        if number < caps:
            weighted[number] = (halves[:, genes] * weights[genes]) @ terms[genes]
    capped = plain[::-1].cumsum(axis=0)[::-1]
    sums = weighted.cumsum(axis=0)[:-1] + 2.0 ** np.arange(caps)[:, None, None] * capped[1:]
    usable = determined(design.unpack(capped[0]))
    if usable.sum() < 2:
        return 1
    gram = design.unpack(sums[:, usable])
    gram *= 1 + 1e-14 * np.eye(types)  # extreme weights can leave a half singular to working precision
    fits = solve_on(gram, sums[:, usable, -types:, None])[..., 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = (fits / fits.sum(axis=2, keepdims=True)).var(axis=1).mean(axis=1)
    return 1 + int(np.nan_to_num(variance, nan=np.inf).clip(1e-18).argmin())


@lru_cache(maxsize=2)
def _halves(genes: int, seed: int) -> Array:
    """Rows of ones and zeros. They are the same for every sample with this many genes."""
    half = np.tile(np.arange(genes) < genes // 2, (_HALVES, 1))
    return np.asfortranarray(np.random.default_rng(seed).permuted(half, axis=1), dtype=float)


METHOD = Method(
    name="dwls",
    title="Dampened weighted least squares (DWLS)",
    summary="Least squares in which weakly expressed genes count too, which helps rare cell types.",
    when_to_use="When rare cell types matter most.",
    citation="Tsoucas et al. 2019",
    solve=solve,
    modalities=("rna", "other"),
    options=(
        Option(
            "dampening",
            0,
            "Weights are capped at 2^(dampening − 1); 0 chooses it for each sample.",
            bounds=(0, _MOST_DAMPENING),
        ),
        Option("seed", 0, "Seed of the random halves that choose the dampening.", bounds=(0, 2**32 - 1)),
    ),
)
