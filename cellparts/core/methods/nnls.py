"""Non-negative least squares, with the total left free (Vellame et al. 2023)."""

from ..kernels.least_squares import Design
from ..model import Fit, Method, Option, Problem
from ._cohort import fit_cohort, positive, shares


def solve(problem: Problem) -> Fit:
    """Betas share the panel's scale, so their coefficients are shares as they stand. Other values are not."""
    coefficients = fit_cohort(Design(problem.x).fit, problem.y, problem.progress)
    if problem.options["rescale"] or problem.panel.modality != "methylation":
        return Fit(fractions=shares(coefficients))
    note = "nnls leaves the total free, so shares need not add up to 100%. With rescale=true they do."
    return Fit(fractions=positive(coefficients), notes=(note,))


METHOD = Method(
    name="nnls",
    title="Non-negative least squares",
    summary="The closest mixture with no negative share; on methylation the total is left free.",
    when_to_use="As a plain baseline.",
    citation="Lawson and Hanson 1974; Vellame et al. 2023",
    solve=solve,
    options=(Option("rescale", False, "Rescale methylation shares to 100%, as other data always is."),),
)
