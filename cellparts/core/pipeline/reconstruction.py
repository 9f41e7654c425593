"""How well the panel rebuilds each sample, judged the same way whichever method was chosen.

For methylation the error is CETYGO's (Vellame et al. 2023): the root mean square left by
non-negative least squares. docs/trust.md gives the limits and the data behind them.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..kernels.least_squares import Design
from ..model import Array, Panel, Problem
from ..model.labels import places
from ..model.tree import TREE
from ..parallel import by_blocks

OK, CHECK, UNRELIABLE = 0, 1, 2

_IMMUNE, _SOLID, _MAY_BE_TUMOUR, _TUMOUR = 0.10, 0.13, 0.20, 0.24
_FAR_PAST = 1.5
_WEAK_CORRELATION = 0.35  # an even mixture has a flat profile, so a middling correlation is no fault
_TOTAL_WITHIN = 0.3


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """Per sample. ``inverted`` marks those that fit only as 1 − β. A model panel rebuilds nothing: NaN."""

    error: Array
    correlation: Array
    grade: NDArray[np.int_]
    inverted: NDArray[np.bool_]


def reconstruct(problem: Problem) -> Reconstruction:
    """Rebuild each sample from the first stage, and grade the match."""
    none = np.zeros(len(problem.y), bool)
    if problem.panel.kind == "model" or problem.panel.modality == "other":
        return Reconstruction(none + np.nan, none + np.nan, none + OK, none)
    if problem.panel.modality == "rna":
        from .expression_fit import expression_fit

        error, correlation, grade = expression_fit(problem)
        return Reconstruction(error, correlation, grade, none)

    rebuild = partial(_rebuild, Design(problem.x), _limits(problem.panel))
    error, correlation, limit, total = by_blocks(rebuild, problem.y, size=256).T
    loose = error > limit
    inverted = none.copy()
    if loose.any():
        flipped, _, flipped_limit, _ = by_blocks(rebuild, 1 - problem.y[loose], size=256).T
        inverted[loose] = (flipped < _FAR_PAST * flipped_limit) & (flipped < 0.75 * error[loose])
    failed = inverted | (error > _FAR_PAST * limit) | (loose & ~(correlation >= _WEAK_CORRELATION))
    grade = np.select([failed, loose | (np.abs(total - 1) > _TOTAL_WITHIN)], [UNRELIABLE, CHECK], OK)
    return Reconstruction(error, correlation, grade, inverted)


def _limits(panel: Panel) -> Array:
    """The error that a pure sample of each type may show: tumours differ most from their centroid."""
    nodes = places(panel.centroids, panel)
    limits = {"immune": _IMMUNE, "erythroid": _IMMUNE, "tumour": _TUMOUR}
    if TREE["tumour"] not in nodes.values():
        limits["epithelium"] = _MAY_BE_TUMOUR
    mains = [node.main.key if (node := nodes[column]) else "" for column in panel.centroids]
    unfamiliar = _IMMUNE if set(mains) <= {"immune", "erythroid", ""} and "immune" in mains else _SOLID
    return np.array([limits.get(main, _SOLID if main else unfamiliar) for main in mains])


def _rebuild(design: Design, limits: Array, y: Array) -> Array:
    """Columns: error, correlation, the limit for this mixture, and the coefficients' total."""
    coefficients = design.fit(y)
    present = ~np.isnan(y)
    seen, fitted = np.where(present, y, 0), (coefficients @ design.x.T) * present
    size, total = present.sum(axis=1), coefficients.sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean_seen, mean_fitted = seen.sum(axis=1) / size, fitted.sum(axis=1) / size
        square_seen, square_fitted, cross, error = (
            np.einsum("ij,ij->i", a, b) / size
            for a, b in ((seen, seen), (fitted, fitted), (seen, fitted), (seen - fitted,) * 2)
        )
        spread = (square_seen - mean_seen**2) * (square_fitted - mean_fitted**2)
        correlation = np.where(spread > 1e-14, (cross - mean_seen * mean_fitted) / np.sqrt(spread), np.nan)
        return np.column_stack([np.sqrt(error), correlation, coefficients @ limits / total, total])
