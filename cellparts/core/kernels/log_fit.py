"""A quick fit of expression that is judged on the log scale."""

import numpy as np

from ..model import Array
from .least_squares import Design

NOISE_FLOOR = 0.02
"""As a share of the mean marker. Differences between lower values are noise."""


def fitted_logs(x: Array, y: Array, floor: float = NOISE_FLOOR) -> tuple[Array, Array]:
    """Log2 of samples × genes ``y``, and of their best mixtures of genes × types ``x``.

    Both are relative to their mean gene. Weights follow the fit, so no few high genes rule it.
    """
    present = ~np.isnan(y)
    level = np.nansum(y, axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    y = y / np.where(level > 0, level, np.nan)
    x = x / max(x.mean(), 1e-300)
    design, fitted = Design(x), np.broadcast_to(x.mean(axis=1), y.shape)
    for _ in range(3):
        weights = 1 / ((fitted + floor) * (np.nan_to_num(y) + floor))
        fitted = np.maximum(np.nan_to_num(design.fit(y, weights, "non-negative")) @ x.T, 0)
    return np.log2(np.maximum(y, 0) + floor), np.where(np.isnan(y), np.nan, np.log2(fitted + floor))
