"""DTD (Görtler et al. 2018): least squares under the weights that ``train_dtd`` learned."""

from functools import partial

import numpy as np

from ...kernels.least_squares import Design
from ...model import Array, Fit, Method, Option, Problem
from .._cohort import fit_cohort, shares
from .._units import MRNA_SCALING, cell_sizes
from .tables import DtdWeights

_IMPOSSIBLE = 2.0  # times a gene's level in the type that has most of it


def solve(problem: Problem) -> Fit:
    """By default, non-negative shares under the weights as they were trained."""
    panel, design = problem.panel, Design(problem.x)
    weights = DtdWeights.of(panel).weights["weight"].reindex(panel.centroids.index).fillna(0).to_numpy(float)
    if problem.options["estimate"] != "fractions":
        return Fit(fractions=_original(problem, design, weights), unit="scores")
    if panel.modality != "rna":
        return Fit(
            fractions=shares(fit_cohort(partial(design.fit, weights=weights), problem.y, problem.progress))
        )
    fitted = fit_cohort(partial(_without_impossible, design, weights), problem.y, problem.progress)
    amounts, statistics, sizes = fitted[:, :-1], {"genes_set_aside": fitted[:, -1]}, cell_sizes(panel)
    if sizes is None or not problem.options["mrna_scaling"]:
        return Fit(fractions=shares(amounts), statistics=statistics)
    return Fit(fractions=shares(amounts / sizes), statistics=statistics, unit="cells")


def _without_impossible(design: Design, weights: Array, y: Array) -> Array:
    """Each type's mRNA, then the number of genes that were left out as too high for any mixture.

    A single gene that the reference's protocol barely sees would otherwise decide the answer.
    """
    amounts, highest = design.fit(y, weights), _IMPOSSIBLE * design.x.max(axis=1)
    for _ in range(3):
        impossible = y > amounts.sum(axis=1, keepdims=True) * highest
        amounts = design.fit(np.where(impossible, np.nan, y), weights)
    return np.column_stack([amounts, impossible.sum(axis=1)])


def _original(problem: Problem, design: Design, weights: Array) -> Array:
    """The DTD package's estimates, on the panel's total expression. Its NNLS squares the weights."""
    if problem.options["estimate"] == "direct":
        kernel = partial(design.fit, weights=weights, constraint="free")
    else:
        kernel = partial(design.fit, weights=weights**2)
    amounts = fit_cohort(kernel, problem.y, problem.progress)
    if problem.panel.modality != "rna":
        return amounts
    totals, wanted = np.nansum(problem.y, axis=1), ~np.isnan(problem.y) @ problem.x.mean(axis=1)
    return amounts * (wanted / np.where(totals, totals, 1))[:, None]


METHOD = Method(
    name="dtd",
    title="DTD",
    summary="Least squares with a learned weight for each gene or CpG.",
    citation="Görtler et al. 2018",
    solve=solve,
    modalities=("methylation", "rna"),
    options=(
        Option(
            "estimate",
            "fractions",
            "Shares that total 100%, or one of the original's two scores.",
            choices=("fractions", "direct", "non-negative"),
        ),
        MRNA_SCALING,
    ),
    needs=(DtdWeights,),
    fits_whole_panel=True,
)
