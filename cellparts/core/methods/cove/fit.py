"""COVE on a block of samples: each one's features, the two steps, and the raw figures that they give."""

from typing import NamedTuple

import numpy as np

from ...model import Array
from .gls import generalised_fit
from .model import Model
from .tumour import tumour_fit

BLOCK = 128
_FEWEST_FOR_TUMOUR = 50


class RawFit(NamedTuple):
    """What the fit gives for each sample, before any calibration: the columns of ``fit_block``.

    Attributes:
        shares: samples × cell types.
        errors: their standard errors times the root of ``features``: what one feature alone would leave.
        features: how many the sample was fitted on. This and the rest are samples × 1.
        inward, outward: the size of the standardised residuals on the side to which foreign cells would
            push a feature, and on the other side.
        misfit: the size of the standardised residuals; for expression, of the excesses.
    """

    shares: Array
    errors: Array
    features: Array
    inward: Array
    outward: Array
    misfit: Array

    def uncertainty(self, usual_errors: Array, spill: Array, *, absent: bool = False) -> Array:
        """What each share's error is proportional to. The calibration gives the factor.

        It follows the model's standard error only in part, and grows with the share.

        Args:
            spill: types × types, how the logarithm of a column's error follows the root of a row's share.
            absent: as it would be if each type in turn were not there.
        """
        roots, own = np.sqrt(self.shares), self.shares * (not absent)
        by_others = np.exp(roots @ spill + (np.sqrt(own) - roots) * spill.diagonal())
        return usual_errors**0.3 * self.errors**0.7 * (own * len(spill) + 0.3) ** 0.2 * by_others + 1e-9

    def unknown_signal(self, usual_outward: float, expected: Array) -> Array:
        """Evidence of cells that the panel lacks, over the bound that is usual for this composition.

        Noise raises the inward and the outward residuals alike, while such cells raise only the inward.

        Args:
            expected: types × regressions of the bound's logarithm on the shares. The lowest bound counts.
        """
        lopsided = self.inward / (self.outward * (self.outward / usual_outward).clip(1)).clip(1e-9)
        return self.misfit * lopsided / np.exp(self.shares @ expected).min(axis=1, keepdims=True)

    @classmethod
    def of(cls, rows: Array) -> "RawFit":
        """Split what ``fit_block`` returned."""
        return cls(*np.hsplit(rows[:, :-4], 2), *np.hsplit(rows[:, -4:], 4))


def features_needed(model: Model, y: Array) -> int:
    """How far down the model's features one must go for every sample to fill its budget."""
    present = ~np.isnan(y)
    wanted = np.minimum(present.sum(axis=1, keepdims=True), model.budget)
    return int((present.cumsum(axis=1, dtype=np.int32) < wanted).sum(axis=1).max(initial=0)) + 1


def fit_block(model: Model, y: Array) -> Array:
    """Fit samples × the model's features, each on the first ``budget`` of those that it has."""
    types = len(model.mean)
    if not len(y):
        return np.empty((0, 2 * types + 4))
    y = y[:, : features_needed(model, y)]
    present = (~np.isnan(y) & ((~np.isnan(y)).cumsum(axis=1) <= model.budget)).astype(float)
    y = np.where(present, y, 0)
    used = present.sum(axis=1, keepdims=True)
    amounts, covariance, residuals = generalised_fit(model, y, present)
    if model.tumour is not None:
        with_tumour = tumour_fit(model, y, present, amounts)
        amounts = np.where(used >= _FEWEST_FOR_TUMOUR, with_tumour, amounts)
    total = amounts.sum(axis=1, keepdims=True)
    shares = amounts / total
    slopes = (np.eye(types) - shares[:, :, None]) / total[:, :, None]
    errors = np.sqrt(np.vecdot(slopes @ covariance, slopes).clip(0) * used)
    return np.where(total > 1e-6, np.hstack([shares, errors, used, residuals]), np.nan)
