"""MuSiC's weighted least squares (Wang et al. 2019), on any panel that knows its genes' variability."""

from functools import partial

import numpy as np

from ..kernels.least_squares import Design, determined
from ..model import Array, Fit, Method, Problem
from ..model.method import said_of
from ._cohort import fit_cohort, positive, shares
from ._units import MRNA_SCALING, cell_sizes

_MOST_ROUNDS = 1000
_SETTLED = 0.01
_VISIBLE = 0.05  # a fit that keeps swinging matters if its shares move this much in all


def solve(problem: Problem) -> Fit:
    """Weigh each gene down by its misfit and by how much it varies between individuals."""
    assert problem.panel.spread is not None
    variance = np.square(problem.panel.spread.fillna(0).to_numpy(float))
    sizes = cell_sizes(problem.panel)
    kernel = partial(_fit_block, Design(problem.x), variance, 1.0 if sizes is None else sizes)
    fitted = fit_cohort(kernel, problem.y, problem.progress)
    doubt = "The weighted fit kept swinging between different answers."
    doubts = said_of(fitted[:, -1] > _VISIBLE, doubt)
    if sizes is None or not problem.options["mrna_scaling"]:
        return Fit(fractions=shares(fitted[:, :-1]), doubts=doubts, unit="mrna")
    return Fit(fractions=shares(fitted[:, :-1] / sizes), doubts=doubts, unit="cells")


def _fit_block(design: Design, variance: Array, sizes: Array | float, y: Array) -> Array:
    """Each type's mRNA, then how far the last round moved the shares of cells."""
    # Zeros are dropped as unobserved, unless a type would be left without genes, as in a pure sample.
    droppable = determined(design.gram(y > 0))
    total = np.nansum(np.abs(y), axis=1, keepdims=True)
    y = np.where((y <= 0) & droppable[:, None], np.nan, 100 * y / total)
    mrna = positive(design.fit(y))
    residual, movement = y - mrna @ design.x.T, np.zeros(len(y))
    rows = np.flatnonzero(~np.isnan(mrna[:, 0]))
    for _ in range(_MOST_ROUNDS):
        weights = 1 / (1e-4 + np.square(residual[rows]) + np.square(mrna[rows]) @ variance.T)
        refitted = positive(design.fit(y[rows], weights))
        movement[rows] = np.abs(shares(refitted / sizes) - shares(mrna[rows] / sizes)).sum(axis=1)
        mrna[rows], residual[rows] = refitted, np.sqrt(weights) * (y[rows] - refitted @ design.x.T)
        if not len(rows := rows[movement[rows] >= _SETTLED]):
            break
    return np.column_stack([mrna, movement])


METHOD = Method(
    name="music",
    title="MuSiC",
    summary="Least squares that relies on the genes that are most alike between the panel's donors.",
    when_to_use="For single-cell panels from several donors.",
    citation="Wang et al. 2019",
    solve=solve,
    modalities=("rna",),
    options=(MRNA_SCALING,),
    needs_spread=True,
    fits_whole_panel=True,
)
