"""scDeconv's refDeconv (Liu 2022): least squares that drops negative types one at a time."""

from functools import partial

import numpy as np

from ..kernels.least_squares import Design, solve_normal, solve_on
from ..model import Array, Fit, InputError, Method, Option, Problem
from ._cohort import fit_cohort, positive, shares


def solve(problem: Problem) -> Fit:
    """A dropped type never returns, so this is not NNLS. Genes that are level across types are left out."""
    varies = np.ptp(problem.x, axis=1) > 0
    if problem.options["drop_level_genes"] and len(problem.y) > 1:
        varies &= np.fmax.reduce(problem.y) > np.fmin.reduce(problem.y)
        if not varies.any():
            raise InputError("Every gene is level across these samples. Turn drop_level_genes off.")
    kernel = partial(_eliminate, Design(problem.x[varies]))
    coefficients = fit_cohort(kernel, np.maximum(problem.y[:, varies], 0), problem.progress)
    if problem.options["rescale"]:
        return Fit(fractions=shares(coefficients))
    return Fit(fractions=positive(coefficients), unit="scores")


def _eliminate(design: Design, y: Array) -> Array:
    """Fit; while a sample has a negative coefficient, drop its most negative type and fit again."""
    gram, moment = design.normal_equations(y)
    coefficients = solve_normal(gram, moment, "free")
    gram = np.broadcast_to(gram, (len(y), *gram.shape[1:]))
    kept = np.ones(coefficients.shape, dtype=bool)
    while len(rows := np.flatnonzero((coefficients < 0).any(axis=1))):
        kept[rows, coefficients[rows].argmin(axis=1)] = False
        coefficients[rows] = solve_on(gram[rows], moment[rows, :, None], kept[rows])[:, :, 0]
    return coefficients


METHOD = Method(
    name="refdeconv",
    title="refDeconv (scDeconv)",
    summary="Least squares that drops the most negative cell type until none is negative.",
    when_to_use="To compare with studies that used scDeconv.",
    citation="Liu 2022",
    solve=solve,
    options=(
        Option("rescale", True, "Rescale to 100%. Off gives the raw coefficients, as scores."),
        Option(
            "drop_level_genes", False, "Leave out genes that are equal in all samples, as the original does."
        ),
    ),
)
