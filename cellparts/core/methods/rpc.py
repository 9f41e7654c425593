"""Robust partial correlations: EpiDISH's Huber regression (Teschendorff et al. 2017)."""

from functools import partial

import numpy as np

from ..kernels.huber import huber
from ..kernels.least_squares import Design, takes_intercept
from ..model import Array, Fit, Method, Problem
from ..model.method import said_of
from ._cohort import fit_cohort, shares

_VISIBLE = 1e-3  # a fit that has not settled matters only if its shares still move this much in a round


def solve(problem: Problem) -> Fit:
    """Huber regression with an intercept, which is dropped; the rest is clipped and rescaled to one."""
    x, types = problem.x, problem.x.shape[1]
    design = Design(np.column_stack([x, np.ones(len(x))]) if takes_intercept(x) else x)
    fitted = fit_cohort(partial(_last_two_rounds, design), problem.y, problem.progress)
    last, before = shares(fitted[:, :, :types]).swapaxes(0, 1)
    unsettled = np.abs(last - before).max(axis=1) > _VISIBLE
    doubt = "The robust fit was still moving after its last round."
    return Fit(fractions=last, doubts=said_of(unsettled, doubt))


def _last_two_rounds(design: Design, y: Array) -> Array:
    coefficients, movement = huber(design, y, tolerance=1e-4)
    return np.stack([coefficients, coefficients - movement], axis=1)


METHOD = Method(
    name="rpc",
    title="Robust regression (EpiDISH RPC)",
    summary="Regression that gives less weight to markers that fit badly.",
    when_to_use="When some probes may have failed.",
    citation="Teschendorff et al. 2017",
    solve=solve,
)
