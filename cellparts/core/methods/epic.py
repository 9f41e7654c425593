"""EPIC's published algorithm (Racle et al. 2017), on any panel that knows its genes' variability."""

from functools import partial

import numpy as np

from ..kernels.least_squares import Design
from ..model import Array, Fit, Method, Panel, Problem
from ._cohort import fit_cohort, positive, shares, with_other, with_remainder
from ._units import MRNA_SCALING, cell_sizes, on_panel_level

_MRNA_PER_CELL = {"b": 0.4016, "t": 0.3952, "nk": 0.4396, "monocytic": 1.4196, "neutrophil": 0.13}
_MRNA_OTHERWISE = 0.4


def solve(problem: Problem) -> Fit:
    """Least squares with shares of at most 100%, trusting the genes that vary least between individuals."""
    assert problem.panel.spread is not None
    steadiness = (problem.x / (problem.panel.spread.fillna(np.inf).to_numpy(float) + 1e-12)).sum(axis=1)
    problem, notes = on_panel_level(problem, remainder=True, weights=_capped(steadiness[None])[0])
    kernel = partial(_fit_block, Design(problem.x), steadiness)
    mrna = with_remainder(positive(fit_cohort(kernel, problem.y, problem.progress)))
    notes += (
        "Other is all that the panel's profiles leave unexplained: cell types that it lacks, but also any "
        "difference in units or technique between panel and samples.",
    )
    if not problem.options["mrna_scaling"]:
        return Fit(fractions=mrna, cell_types=with_other(problem), notes=notes, unit="mrna")
    cells = shares(mrna / _sizes(problem.panel))
    return Fit(fractions=cells, cell_types=with_other(problem), notes=notes, unit="cells")


def _fit_block(design: Design, steadiness: Array, y: Array) -> Array:
    return design.fit(y, _capped(np.where(np.isnan(y), 0.0, steadiness)), "inequality")


def _capped(weights: Array) -> Array:
    """Each row of weights, held to 100 times the median of its positive ones."""
    caps = [100 * np.median(row[row > 0]) if (row > 0).any() else 0.0 for row in weights]
    return np.clip(weights, 0, np.array(caps)[:, None])


def _sizes(panel: Panel) -> Array:
    """mRNA per cell of each type, then of Other: the panel's own figures, or else EPIC's measured ones."""
    if (own := cell_sizes(panel)) is not None:
        return np.append(own, np.median(own))
    sizes = np.full(panel.centroids.shape[1] + 1, _MRNA_OTHERWISE)
    for column, node in enumerate(map(panel.place, panel.centroids)):
        for kind, size in _MRNA_PER_CELL.items():
            if node and node.within(kind):
                sizes[column] = size
    return sizes


METHOD = Method(
    name="epic",
    title="EPIC",
    summary="Shares of the panel's types among all cells, trusting steady genes most; the rest is Other.",
    when_to_use="When the tissue has cells that the panel lacks.",
    citation="Racle et al. 2017",
    solve=solve,
    modalities=("rna",),
    options=(MRNA_SCALING,),
    needs_spread=True,
    reports_remainder=True,
)
