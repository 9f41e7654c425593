"""Units of expression: a sample's level against the panel's, and shares of mRNA against shares of cells."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..kernels.least_squares import Design
from ..model import Array, Option, Panel, Problem
from ..model.messages import count
from ..model.panel_tables import CellSizes, Transcriptome
from ._cohort import fit_cohort

MRNA_SCALING = Option(
    "mrna_scaling", True, "Correct for each type's mRNA content, giving shares of cells, not of mRNA."
)

_SLACK = 0.1
_LEAST_EXPLAINED = 0.02


def cell_sizes(panel: Panel) -> Array | None:
    """The mRNA per cell of each of the panel's types, if it has that for all of them."""
    if (held := CellSizes.find(panel)) is None:
        return None
    sizes = held.cell_size.loc["size"].reindex(panel.centroids.columns).to_numpy(float)
    return sizes if (sizes > 0).all() else None


def on_panel_level(
    problem: Problem, *, remainder: bool, weights: Array | None = None
) -> tuple[Problem, tuple[str, ...]]:
    """The problem with each sample that is plainly in other units divided by its free total, and a note.

    That is a sample whose unconstrained shares total over 110%, or under 90%; under 2% if the method allows
    a ``remainder``. Betas, and expression that is known to be in the panel's units, stay as they are.
    """
    panel = problem.panel
    both_tpm = panel.platform == "tpm" and problem.samples.rna_unit == "tpm"
    if panel.modality == "methylation" or both_tpm or Transcriptome.find(panel):
        return problem, ()
    totals = fit_cohort(partial(Design(problem.x).fit, weights=weights), problem.y).sum(axis=1)
    off = (totals > 1 + _SLACK) | ((totals > 0) & (totals < (_LEAST_EXPLAINED if remainder else 1 - _SLACK)))
    if not off.any():
        return problem, ()
    note = (
        f"Rescaled {count(off.sum(), 'sample')} in which the profiles of panel {panel.name} were far from "
        "totalling 100%. Other units and other cell types cannot be told apart there, so the figures are "
        "shares of the listed types only."
    )
    return replace(problem, y=problem.y / np.where(off, totals, 1.0)[:, None]), (note,)
