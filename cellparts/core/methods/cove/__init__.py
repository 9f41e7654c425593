"""COVE: covariance-aware estimation. docs/cove.md gives the model."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...model import Array, Fit, InputError, Method, Panel, Problem
from ...model.panel_tables import CellSizes
from ...model.protocol import PanelRecipe
from .._cohort import fit_cohort, shares
from .._units import MRNA_SCALING, cell_sizes
from .fit import BLOCK, Figures, fit_block
from .model import read_model
from .tables import Calibration

_Z = 1.645  # a 90% interval reaches this many standard errors
_BEYOND = (
    3  # expression that fits this many times worse than in calibration is outside what that can vouch for
)
_TYPICAL_REACH = 0.3
_UNCALIBRATED = (
    "The sample fits far worse than the panel's held-out profiles did, as when it is from another platform "
    "or those are replicates of one specimen. Its intervals may be too narrow."
)
_FOREIGN = (
    "The sample shows signal that none of the panel's cell types gives, more than its held-out donors did. "
    "It may hold a type that the panel lacks, whose share has then gone to the others, or come from another "
    "platform; the intervals allow for neither."
)


def solve(problem: Problem) -> Fit:
    """Fit each sample on its own, allowing for how individuals and laboratories depart from the panel."""
    panel = problem.panel
    if panel.modality != "methylation" and problem.x.min() < 0:
        raise InputError(
            f"Panel {panel.name} has negative values, and COVE needs amounts. Use the method rpc."
        )
    model, order = read_model(panel)
    figures = Figures.of(
        fit_cohort(partial(fit_block, model), problem.y[:, order], problem.progress, size=BLOCK)
    )
    if calibration := Calibration.find(panel):
        fit = _calibrated(figures, panel, calibration)
    else:
        note = (
            "COVE gives intervals only on a panel that was built from individual profiles with strategy cove."
        )
        fit = Fit(fractions=figures.shares, notes=(note,))
    sizes = cell_sizes(panel)
    return fit if sizes is None or not problem.options["mrna_scaling"] else _in_cells(fit, panel, sizes)


def _calibrated(figures: Figures, panel: Panel, held_out: Calibration) -> Fit:
    """Intervals, detection limits and doubts, scaled by what mixtures of held-out donors showed."""
    types = panel.centroids.columns
    by_type = held_out.calibration.loc[types]
    errors, factor = by_type[["errors", "reach"]].to_numpy().T
    expected = by_type[["by_types", "by_tumour"]].to_numpy()
    spill = held_out.spill.loc[types, types].to_numpy()
    usual = held_out.fit.loc["usual"]
    # With fewer features than in calibration, chance adds an error of its own.
    chance = np.sqrt((1 / figures.features.clip(1) - 1 / usual["features"]).clip(0))
    by_chance = _Z * chance * figures.errors
    reach = np.hypot(factor * figures.uncertainty(errors, spill), by_chance)
    # To be detected a share must clear what an absent type reads, by as much as it may itself fall short.
    limit = 2 * np.hypot(factor * figures.uncertainty(errors, spill, absent=True), by_chance)
    worse = figures.outward / usual["outward"]
    beyond = (worse > _BEYOND) & (panel.modality != "methylation")
    least = np.maximum(beyond * _TYPICAL_REACH, _Z / np.sqrt(figures.features)) * figures.errors
    reach, limit = np.maximum(reach, least), np.maximum(limit, 2 * least)
    foreign = (figures.foreign(usual["outward"], expected) / (usual["foreign"] * (1 + 10 * chance)))[:, 0]
    return Fit(
        fractions=figures.shares,
        lower=(figures.shares - reach).clip(min=0),
        upper=(figures.shares + reach).clip(max=1),
        detection_limit=limit.clip(max=1),
        statistics={"unknown_signal": foreign},
        doubts=dict.fromkeys(np.flatnonzero(beyond).tolist(), _UNCALIBRATED)
        | dict.fromkeys(np.flatnonzero(foreign > 1).tolist(), _FOREIGN),
    )


def _in_cells(fit: Fit, panel: Panel, sizes: Array) -> Fit:
    """Shares of mRNA as shares of cells. That cells differ in size between donors widens the intervals."""
    cells = shares(fit.fractions / sizes)
    if fit.lower is None or fit.upper is None or fit.detection_limit is None:
        return replace(fit, fractions=cells, unit="cells")
    others = 1 - np.eye(len(sizes))
    size_of_rest = ((cells + 1e-12) * sizes) @ others / ((cells + 1e-12) @ others)

    def converted(mrna: Array) -> Array:
        return mrna / sizes / (mrna / sizes + (1 - mrna) / size_of_rest)

    spread = CellSizes.of(panel).cell_size.loc["spread", panel.centroids.columns].to_numpy(float)
    by_size = _Z * cells * np.sqrt(((1 - cells) * spread) ** 2 + (cells * spread) ** 2 @ others)
    return replace(
        fit,
        fractions=cells,
        lower=(cells - np.hypot(cells - converted(fit.lower), by_size)).clip(min=0),
        upper=(cells + np.hypot(converted(fit.upper) - cells, by_size)).clip(max=1),
        detection_limit=converted(fit.detection_limit),
        unit="cells",
    )


METHOD = Method(
    name="cove",
    title="COVE",
    summary="Allows for how each cell type varies between people and laboratories; can give 90% intervals.",
    citation="Cellparts",
    solve=solve,
    usual_panel=PanelRecipe("cove"),
    modalities=("methylation", "rna", "other"),
    options=(MRNA_SCALING,),
    fits_whole_panel=True,
)
