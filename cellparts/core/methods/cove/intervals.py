"""COVE's 90% intervals and detection limits. docs/cove.md gives the formulas and their coverage.

The panel's calibration shows the error among individuals of the reference's own laboratories. A user's
sample comes from another, so a second error is allowed for, which grows with the sample's misfit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model import Array, Fit, Panel
from ...model.panel_tables import CellSizes
from .._cohort import shares
from .fit import RawFit
from .tables import Calibration

_Z = 1.645  # a 90% interval reaches this many standard errors
_NOISE_DISCOUNT = 0.3  # misfit beyond the calibration's is partly noise, which averages out
_ORDINARY_INWARD = 1.8  # times the calibration's outward residuals; more may be tumour unlike the panel's
_HIDDEN_TUMOUR = 2
_ORDINARY_SIGNAL = 6  # RNA from another platform seldom gives more unknown signal than this


class _Constants(NamedTuple):
    """What differs between methylation and expression.

    Attributes:
        least, growth: the error between laboratories where the sample fits as in calibration, and what
            each unit of departure from that adds.
        replicates: a calibration with smaller residuals than this saw no variation between individuals.
    """

    least: float
    growth: float
    replicates: float


_METHYLATION, _EXPRESSION = _Constants(0.03, 0.68, 0.09), _Constants(0.05, 0.2, 0.14)


def saw_individuals(calibration: Calibration, panel: Panel) -> bool:
    """Whether the held-out profiles differed from the rest by more than replicates of one specimen do."""
    constants = _METHYLATION if panel.modality == "methylation" else _EXPRESSION
    return bool(calibration.fit.loc["usual", "outward"] >= constants.replicates)


def with_intervals(raw: RawFit, panel: Panel, held_out: Calibration) -> Fit:
    """The shares, with their intervals, detection limits and unknown signal."""
    types, usual = panel.centroids.columns, held_out.fit.loc["usual"]
    by_type, spill = held_out.calibration.loc[types], held_out.spill.loc[types, types].to_numpy()
    usual_errors, factor = by_type[["errors", "reach"]].to_numpy().T
    # With fewer features than in calibration, chance adds an error of its own.
    chance = np.sqrt((1 / raw.features.clip(1) - 1 / usual["features"]).clip(0))
    signal = raw.unknown_signal(usual["outward"], by_type[["by_types", "by_tumour"]].to_numpy())
    signal /= usual["foreign"] * (1 + 10 * chance)

    worse = np.median(raw.errors / usual_errors, axis=1, keepdims=True).clip(1)
    if panel.modality == "methylation":
        # Noise moves betas both ways, but cells unlike the reference's move them inwards.
        constants, departure = _METHYLATION, _beyond(raw.inward, raw.outward.clip(usual["outward"]))
    else:
        constants, departure = _EXPRESSION, (1 - worse**-2) * (signal / _ORDINARY_SIGNAL).clip(1)
    between_laboratories = np.hypot(constants.least, constants.growth * departure)

    def reach(*, absent: bool) -> Array:
        own = raw.shares * (not absent)
        within = factor * raw.uncertainty(usual_errors, spill, absent=absent) / worse**_NOISE_DISCOUNT
        # Even an absent type gets its part of what the others lose.
        between = between_laboratories * np.sqrt(own * (1 - own) + 1 / len(types) ** 2)
        calibrated = np.hypot(np.maximum(within, between), _Z * chance * raw.errors)
        return np.maximum(calibrated, _Z * raw.errors / np.sqrt(raw.features))

    below, above = _hidden_tumour(raw, panel, usual["outward"])
    plain = reach(absent=False)
    return Fit(
        fractions=raw.shares,
        lower=(raw.shares - np.hypot(plain, below)).clip(min=0),
        upper=(raw.shares + np.hypot(plain, above)).clip(max=1),
        # To be detected a share must clear what an absent type reads, by as much as it may itself fall short.
        detection_limit=(2 * reach(absent=True)).clip(max=1),
        statistics={"unknown_signal": signal[:, 0]},
    )


def in_cells(fit: Fit, panel: Panel, sizes: Array) -> Fit:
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


def _hidden_tumour(raw: RawFit, panel: Panel, usual_outward: float) -> tuple[Array, Array]:
    """How much each share may be too high, and too low, because a tumour unlike the panel's went to others.

    Such a tumour is taken for normal tissue cells, hardly for immune cells, and leaves large residuals.
    """
    mains = np.array([node.main.key if (node := panel.place(name)) else "" for name in panel.centroids])
    tumour = mains == "tumour"
    part = (_HIDDEN_TUMOUR * _beyond(raw.inward, _ORDINARY_INWARD * usual_outward)).clip(max=1)
    hidden = part * raw.shares * (tumour.any() & ~tumour & (mains != "immune"))
    return hidden, hidden.sum(axis=1, keepdims=True) * tumour


def _beyond(size: Array, usual: Array | float) -> Array:
    """The part of a root mean square that the usual one does not account for."""
    return np.sqrt((size**2 - usual**2).clip(0))
