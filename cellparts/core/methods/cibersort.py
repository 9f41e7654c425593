"""CIBERSORT's published algorithm (Newman et al. 2015), with its p-value and absolute modes."""

from functools import partial

import numpy as np

from ..kernels.least_squares import Mask
from ..model import Array, Fit, Method, Option, Problem, Progress, portion
from ..parallel import by_blocks
from ._cohort import by_identifier, fit_cohort, one_by_one, shares
from ._svr import BLOCK, NUS, closest, require_intercept, svr_candidates, z_scores


def solve(problem: Problem) -> Fit:
    """ν-SVR of the z-scored sample on the panel, z-scored as a whole. Values are used as they were read."""
    require_intercept(problem)
    options, types = problem.options, problem.x.shape[1]
    x, y = by_identifier(problem)
    halfway = len(y) / (len(y) + options["permutations"])
    kernel = partial(one_by_one, partial(_fit_sample, x), types + 3)
    fitted = fit_cohort(kernel, y, portion(problem.progress, 0, halfway), size=BLOCK)
    coefficients, (nu, rmse, correlation) = fitted[:, :types], fitted[:, types:].T
    statistics = {"correlation": correlation, "rmse": rmse, "nu": nu}
    if options["permutations"]:
        progress = portion(problem.progress, halfway, 1)
        p_values = _p_values(x, y, correlation, options["permutations"], options["seed"], progress)
        statistics = {"p_value": p_values, **statistics}
    if not options["absolute"]:
        return Fit(fractions=shares(coefficients), statistics=statistics)
    if options["absolute_method"] == "sig.score":
        coefficients = shares(coefficients) * _signature_level(problem, ~np.isnan(nu))[:, None]
    statistics["absolute_score"] = coefficients.sum(axis=1)
    return Fit(fractions=coefficients, statistics=statistics, unit="scores")


def _fit_sample(x: Array, y: Array) -> Array:
    """The clipped coefficients, then the chosen ν, and the RMSE and correlation of their shares."""
    held = ~np.isnan(y)
    x, y = z_scores(x[held]), z_scores(y[held])
    candidates = svr_candidates(x, y)
    mixes = shares(candidates)
    best = closest(mixes, x, y)
    if np.isnan(mixes[best, 0]):
        return np.full(x.shape[1] + 3, np.nan)
    rebuilt = x @ mixes[best]
    rmse, correlation = np.sqrt(np.square(rebuilt - y).mean()), z_scores(rebuilt) @ y / (len(y) - 1)
    return np.append(candidates[best], [NUS[best], rmse, correlation])


def _p_values(x: Array, y: Array, correlation: Array, draws: int, seed: int, progress: Progress) -> Array:
    """How often a random draw from the cohort's values fits as well, counting the sample itself."""
    if np.isnan(correlation).all():
        return correlation
    pool = np.sort(y[~np.isnan(y)])
    null = by_blocks(
        partial(_null_correlations, x, pool, seed), np.arange(float(draws)), progress, size=BLOCK
    )
    null = np.sort(null[~np.isnan(null)])
    as_good = len(null) - np.searchsorted(null, correlation)
    return np.where(np.isnan(correlation), np.nan, (1 + as_good) / (1 + draws))


def _null_correlations(x: Array, pool: Array, seed: int, draws: Array) -> Array:
    generators = (np.random.default_rng([seed, int(draw)]) for draw in draws)
    samples = (generator.choice(pool, len(x), replace=len(pool) < len(x)) for generator in generators)
    return np.array([_fit_sample(x, sample)[-1] for sample in samples])


def _signature_level(problem: Problem, fitted: Mask) -> Array:
    """Each fitted sample's median over the markers, against its own median over all features (at least 1)."""
    level = np.full(len(fitted), np.nan)
    if fitted.any():
        overall = np.nanmedian(problem.samples.values.to_numpy(float)[:, fitted], axis=0)
        level[fitted] = np.nanmedian(problem.y[fitted], axis=1).clip(0) / np.maximum(overall, 1)
    return level


METHOD = Method(
    name="cibersort",
    title="Support vectors (CIBERSORT)",
    summary="Support-vector regression with a p-value for each sample's fit, as MethylCIBERSORT uses it.",
    when_to_use="When you need a p-value for each sample's fit.",
    citation="Newman et al. 2015",
    solve=solve,
    quick_options={"permutations": 0},
    options=(
        Option("permutations", 100, "Random samples behind the p-value; 0 skips it.", bounds=(0, 100_000)),
        Option("seed", 0, "Seed of the permutations, which never alter the shares.", bounds=(0, 2**32 - 1)),
        Option("absolute", False, "Give scores that compare samples, in place of shares."),
        Option(
            "absolute_method",
            "sig.score",
            "Shares times the markers' median level (sig.score), or the raw coefficients (no.sumto1).",
            choices=("sig.score", "no.sumto1"),
        ),
    ),
)
