"""COVE: covariance-aware estimation. docs/cove.md gives the model."""

from dataclasses import replace
from functools import partial

from ...model import Fit, InputError, Method, Problem
from ...model.method import said_of
from ...model.protocol import PanelRecipe
from .._cohort import fit_cohort
from .._units import MRNA_SCALING, cell_sizes
from .fit import BLOCK, RawFit, features_needed, fit_block
from .intervals import in_cells, saw_individuals, with_intervals
from .model import read_model
from .tables import Calibration

_NOTABLE_SIGNAL = 1.4  # real blood from another laboratory often passes 1, and seldom this
_UNKNOWN_CELLS = (
    "The sample shows signal that none of the panel's cell types gives, well beyond what its held-out donors "
    "did. It may hold a type that the panel lacks, whose share has then gone to the others."
)
_UNCALIBRATED = (
    "COVE gives intervals only on a panel that was built with strategy cove from several individuals."
)
_REPLICATES = (
    "There are no intervals: the panel's profiles of each type are as alike as replicates of one specimen, "
    "so they do not show how far another individual may differ."
)


def solve(problem: Problem) -> Fit:
    """Fit each sample on its own, allowing for how individuals and laboratories depart from the panel."""
    panel = problem.panel
    if panel.modality != "methylation" and problem.x.min() < 0:
        raise InputError(
            f"Panel {panel.name} has negative values, and COVE needs amounts. Use the method rpc."
        )
    model, order = read_model(panel)
    y = problem.y.take(order, axis=1)
    model = model.cut(features_needed(model, y))
    raw = RawFit.of(fit_cohort(partial(fit_block, model), y, problem.progress, size=BLOCK))
    if (calibration := Calibration.find(panel)) is None:
        fit = Fit(fractions=raw.shares, notes=(_UNCALIBRATED,))
    elif not saw_individuals(calibration, panel):
        fit = Fit(fractions=raw.shares, notes=(_REPLICATES,))
    else:
        fit = with_intervals(raw, panel, calibration)
        if model.betas:  # in RNA, another platform alone gives as much signal as a missing type
            unknown = fit.statistics["unknown_signal"] > _NOTABLE_SIGNAL
            fit = replace(fit, doubts=said_of(unknown, _UNKNOWN_CELLS))
    sizes = cell_sizes(panel)
    return fit if sizes is None or not problem.options["mrna_scaling"] else in_cells(fit, panel, sizes)


METHOD = Method(
    name="cove",
    title="COVE",
    summary="Allows for how each cell type varies between people and laboratories; can give 90% intervals.",
    when_to_use="When people and laboratories vary, or you want 90% intervals.",
    citation="Cellparts",
    solve=solve,
    usual_panel=PanelRecipe("cove"),
    options=(MRNA_SCALING,),
    fits_whole_panel=True,
)
