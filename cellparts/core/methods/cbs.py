"""EpiDISH's support-vector method (Teschendorff et al. 2017), which scales differently from CIBERSORT."""

from functools import partial

import numpy as np

from ..model import Array, Fit, Method, Problem
from ._cohort import fit_cohort, one_by_one, shares
from ._svr import BLOCK, NUS, closest, require_intercept, svr_candidates, z_scores


def solve(problem: Problem) -> Fit:
    """ν-SVR on z-scored columns; of three ν, the one that rebuilds the unscaled sample best."""
    require_intercept(problem)
    fit = partial(_fit_sample, problem.x, problem.panel.modality == "methylation")
    kernel = partial(one_by_one, fit, problem.x.shape[1] + 1)
    fitted = fit_cohort(kernel, problem.y, problem.progress, size=BLOCK)
    return Fit(fractions=fitted[:, :-1], statistics={"nu": fitted[:, -1]})


def _fit_sample(x: Array, betas: bool, y: Array) -> Array:
    """The shares, then the chosen ν."""
    held = ~np.isnan(y)
    x, y = x[held], y[held]
    deviation = x.std(axis=0, ddof=1)
    candidates = svr_candidates(x / np.where(deviation > 0, deviation, np.inf), z_scores(y))
    if not betas:
        # EpiDISH reads coefficients of z-scores as shares. That is near enough only where all types vary
        # alike, as betas do; elsewhere they go back to the sample's own scale.
        candidates *= y.std(ddof=1) / np.where(deviation > 0, deviation, np.nan)
    best = closest(shares(candidates) if betas else candidates, x, y)
    fractions = shares(candidates[best])
    return np.append(fractions, np.nan if np.isnan(fractions[0]) else NUS[best])


METHOD = Method(
    name="cbs",
    title="Support vectors (EpiDISH CBS)",
    summary="Support-vector regression as EpiDISH runs it, with each cell type's profile standardised.",
    when_to_use="To compare with studies that used EpiDISH's CBS.",
    citation="Teschendorff et al. 2017",
    solve=solve,
)
