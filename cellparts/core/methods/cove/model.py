"""What COVE believes about a panel's cell types: each one's mean, and how individuals depart from it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...kernels.least_squares import Design
from ...model import Array, Panel
from ...model.labels import tumour_types
from .tables import LearntVariation

Rows = NDArray[np.intp]

LEVELS = 14
"""How many values a tumour's beta may take."""
FAINT = 0.1
"""Expression under this share of the panel's mean is mostly noise."""

_TYPICAL_BETA_SPREAD = 0.3
_TYPICAL_TUMOUR_SPREAD = 0.9
_TYPICAL_EXPRESSION_SPREAD = 0.7
_TUMOUR_CONCENTRATION = 2.0
_LEAST_BETA_SPREAD, _LEAST_EXPRESSION_SPREAD = 0.25, 0.35  # a few donors, or replicates, show too little
# Without a learnt spread, individuals' own excesses must average out: a lower power would lose them.
_SPECIFICITY, _LEARNT_SPECIFICITY, _LEARNT_POWER = 2, 4, 0.7
_CPGS_PER_TYPE, _FEWEST_CPGS, _MOST_FEATURES = 150, 600, 2000


@dataclass(frozen=True, kw_only=True, eq=False)
class TumourLevels:
    """The tumour's beta at each CpG is one of ``levels``, with ``chances`` (levels × features)."""

    column: int
    levels: Array
    chances: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """Arrays end in features, the most useful first.

    Attributes:
        betas: methylation, as against expression and anything else whose noise grows with its level.
        mean, variance: cell types × features, of a new individual.
        factors: the main directions in which individuals differ, each belonging to the type in ``owners``.
        emphasis: a weight for each feature, beyond what its variance gives it.
        power: expression is compared with its fit after raising both to this.
        budget: how many of its features a sample is fitted on.
    """

    betas: bool
    mean: Array
    variance: Array
    factors: Array
    owners: Rows
    emphasis: Array
    power: float
    budget: int
    tumour: TumourLevels | None = None

    def gram(self, weights: Array) -> Array:
        """For each row of weights on the first features, XᵀWX of the means followed by the factors.

        If all rows are equal, one matrix stands for all.
        """
        products = self._design.products[: weights.shape[1]]
        if (weights == weights[0]).all():  # as in the first round, for samples without gaps
            weights = weights[:1]
        return self._design.unpack(weights.astype(products.dtype) @ products)

    @cached_property
    def _design(self) -> Design:
        """Summing its products takes most of a fit's time. Betas are bounded, so single precision serves."""
        return Design(np.vstack([self.mean, self.factors]).T, np.float32 if self.betas else np.float64)

    def cut(self, features: int) -> Model:
        """The model on its first features."""
        tumour = self.tumour and replace(self.tumour, chances=self.tumour.chances[:, :features])
        mean, variance, factors = (table[:, :features] for table in (self.mean, self.variance, self.factors))
        emphasis = self.emphasis[:features]
        return replace(self, mean=mean, variance=variance, factors=factors, emphasis=emphasis, tumour=tumour)


def variance_shape(mean: Array, *, betas: bool) -> Array:
    """How variance goes with the mean, up to a factor. Expression is in units of the panel's mean."""
    if not betas:
        return ((mean + FAINT) ** 2 + mean) / 2
    bounded = mean.clip(0, 1)
    shape = bounded * (1 - bounded) + 0.02
    return 2 * shape * np.sqrt(shape)


def tumour_levels(mean: Array) -> Array:
    """Evenly from the unmethylated to the fully methylated state, as these profiles show them."""
    low, high = np.quantile(mean, [0.03, 0.97])
    return np.linspace(min(low, 0.1), max(high, 0.85), LEVELS)


def read_model(panel: Panel) -> tuple[Model, Rows]:
    """The model of one stage, and the panel rows that its features stand for.

    Whatever the panel does not record is filled in with what is typical.
    """
    betas, types = panel.modality == "methylation", panel.centroids.columns
    learnt = LearntVariation.find(panel)
    order = panel.centroids.index.argsort()
    if learnt:
        order = order[learnt.rank["rank"][panel.centroids.index[order]].to_numpy().argsort()]
    features = panel.centroids.index[order]
    mean = panel.centroids.to_numpy(float)[order].T
    unit = 1.0 if betas else mean.mean()
    mean = mean / unit
    tumours = [types.get_loc(name) for name in tumour_types(types, panel)]

    typical = np.full((len(types), 1), _TYPICAL_BETA_SPREAD if betas else _TYPICAL_EXPRESSION_SPREAD)
    typical[tumours] = _TYPICAL_TUMOUR_SPREAD
    shape = variance_shape(mean, betas=betas)
    variance = typical**2 * shape
    if panel.spread is not None:
        own = np.square(panel.spread.loc[features, types].to_numpy(float).T / unit)
        variance = np.where(own >= 0, own if learnt else (own + variance) / 2, variance)
    variance += (_LEAST_BETA_SPREAD if betas else _LEAST_EXPRESSION_SPREAD) ** 2 * shape

    factors, owners = np.empty((0, len(features))), np.empty(0, np.intp)
    if learnt and (table := learnt.factors) is not None:
        owners = types.get_indexer([name.rpartition(" ")[0] for name in table])
        factors, owners = table.loc[features].to_numpy(float).T[owners >= 0] / unit, owners[owners >= 0]

    tumour = None
    if betas and len(tumours) == 1:
        if learnt and (table := learnt.tumour) is not None:
            levels, chances = table.columns.astype(float).to_numpy(), table.loc[features].to_numpy(float).T
        else:
            levels = tumour_levels(mean)
            chances = _typical_chances(mean[tumours[0]], levels)
        tumour = TumourLevels(column=tumours[0], levels=levels, chances=chances)
    model = Model(
        betas=betas,
        mean=mean,
        variance=variance,
        factors=factors,
        owners=owners,
        emphasis=np.ones(len(features)) if betas else _specificity(mean, learnt=learnt is not None),
        power=_LEARNT_POWER if learnt else 1,
        budget=budget(len(types), betas=betas) if learnt else len(features),
        tumour=tumour,
    )
    return model, order


def budget(types: int, *, betas: bool) -> int:
    """How many features of a learnt panel a sample is fitted on. Weaker ones add bias, not precision."""
    return int(np.clip(_CPGS_PER_TYPE * types, _FEWEST_CPGS, _MOST_FEATURES)) if betas else _MOST_FEATURES


def _specificity(mean: Array, *, learnt: bool) -> Array:
    """Platforms differ gene by gene, which swamps a small contrast between types but not an on–off one."""
    top = mean.max(axis=0)
    rest = np.quantile(mean, 0.5, axis=0, method="lower")
    return ((top - rest) / (top + FAINT)) ** (_LEARNT_SPECIFICITY if learnt else _SPECIFICITY) + 1e-4


def _typical_chances(mean: Array, levels: Array) -> Array:
    """A U-shaped beta-binomial distribution about each CpG's mean."""
    middle = ((mean - levels[0]) / np.ptp(levels)).clip(0.03, 0.97)
    up, down = _TUMOUR_CONCENTRATION * middle, _TUMOUR_CONCENTRATION * (1 - middle)
    steps, step = len(levels) - 1, np.arange(len(levels) - 1)[:, None]
    ratios = (steps - step) * (step + up) / ((step + 1) * (steps - step - 1 + down))
    chances = np.vstack([np.ones_like(mean), ratios]).cumprod(axis=0)
    return chances / chances.sum(axis=0)
