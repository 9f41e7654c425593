"""Support-vector regression at three values of ν, as CBS, CIBERSORT and ARIC all use it."""

import numpy as np

from ..kernels.least_squares import solve_normal, takes_intercept, without_round_off
from ..model import Array, InputError, Problem
from ._cohort import positive

NUS = (0.25, 0.5, 0.75)
BLOCK = 16  # samples to a job: small, so that a small cohort still uses every core

_PRECISION = 1e-6  # of the solver's coefficients, as a share of the largest


def require_intercept(problem: Problem) -> None:
    """Refuse a panel on which the regression's intercept cannot be told from the cell types."""
    if not takes_intercept(problem.x):
        raise InputError(
            f"The profiles of panel {problem.panel.name} add up to the same value on every shared marker, "
            "which support-vector regression cannot tell from its intercept. Use rpc, nnls or cp."
        )


def svr_candidates(x: Array, y: Array, cost: Array | None = None) -> Array:
    """One sample's clipped coefficients for each ν (ν × cell types); NaN where there are none.

    ``x`` and ``y`` have no gaps. ``cost`` weighs each marker, as libsvm's C does.
    """
    from ..kernels.interior_point import nu_svr

    xt, y = np.ascontiguousarray(x.T), y - y.mean()
    xt = xt - xt.mean(axis=1, keepdims=True)
    start = solve_normal((xt @ xt.T)[None], (xt @ y)[None], "free")[0]
    if np.isnan(start).any() or not y.any():
        return np.full((len(NUS), len(xt)), np.nan)
    cost = np.ones(len(y)) if cost is None else cost
    fitted = np.array([nu_svr(xt, y, cost, nu, start) for nu in NUS])
    return positive(without_round_off(fitted, _PRECISION))


def closest(candidates: Array, x: Array, y: Array) -> int:
    """Which candidate rebuilds ``y`` with the least squared error. The first wins a tie."""
    errors = np.square(candidates @ x.T - y).sum(axis=1)
    return int(np.where(np.isnan(errors), np.inf, errors).argmin())


def z_scores(values: Array) -> Array:
    """All entries, less their mean, over their standard deviation."""
    centred = values - values.mean()
    return centred / (centred.std(ddof=1) or 1.0)
