"""Constrained projection (Houseman et al. 2012)."""

from functools import partial

from ..kernels.least_squares import Design
from ..model import Fit, Method, Option, Problem
from ._cohort import fit_cohort, positive
from ._units import on_panel_level


def solve(problem: Problem) -> Fit:
    """Least squares with non-negative shares that total at most, or exactly, one. Nothing is rescaled."""
    constraint = problem.options["constraint"]
    problem, notes = on_panel_level(problem, remainder=constraint == "inequality")
    if constraint == "inequality":
        notes += ("cp lets shares add up to less than 100%. With constraint=equality they reach it.",)
    kernel = partial(Design(problem.x).fit, constraint=constraint)
    return Fit(fractions=positive(fit_cohort(kernel, problem.y, problem.progress)), notes=notes)


METHOD = Method(
    name="cp",
    title="Constrained projection (Houseman)",
    summary="The closest mixture whose shares add up to at most 100%, or to exactly 100%.",
    when_to_use="To compare with blood studies that used minfi.",
    citation="Houseman et al. 2012",
    solve=solve,
    options=(
        Option(
            "constraint",
            "inequality",
            "Shares add up to at most 100% (inequality) or to exactly 100% (equality).",
            choices=("inequality", "equality"),
        ),
    ),
)
