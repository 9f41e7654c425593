"""scDeconv's refDeconv (Liu 2022): least squares that drops negative types one at a time."""

import numpy as np

from ..kernels.least_squares import Design
from ..model import Fit, InputError, Method, Option, Problem
from ._cohort import fit_cohort, positive, shares


def solve(problem: Problem) -> Fit:
    """A dropped type never returns, so this is not NNLS. Genes that are level across types are left out."""
    varies = np.ptp(problem.x, axis=1) > 0
    if problem.options["drop_level_genes"] and len(problem.y) > 1:
        varies &= np.fmax.reduce(problem.y) > np.fmin.reduce(problem.y)
        if not varies.any():
            raise InputError("Every gene is level across these samples. Turn drop_level_genes off.")
    kernel = Design(problem.x[varies]).fit_dropping_negatives
    coefficients = fit_cohort(kernel, np.maximum(problem.y[:, varies], 0), problem.progress)
    if problem.options["rescale"]:
        return Fit(fractions=shares(coefficients))
    return Fit(fractions=positive(coefficients), unit="scores")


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
