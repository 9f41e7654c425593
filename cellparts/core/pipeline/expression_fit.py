"""How well an RNA panel explains each sample, whichever method was chosen."""

import numpy as np
import pandas as pd

from ..kernels.least_squares import Design
from ..methods import get_method
from ..model import Array, Problem

TRUSTED_CORRELATION = 0.5
LOWEST_CORRELATION = 0.3

# As shares of the mean marker: below these, differences are noise, which ComBat magnifies.
_FLOOR, _ADJUSTED_FLOOR = 0.02, 0.5
_HOUSEKEEPING = ("ACTB", "B2M", "EEF1A1", "FTL", "GAPDH", "RPL8", "RPLP0", "RPS18", "RPS27A", "TPT1", "UBC")


def expression_fit(problem: Problem) -> tuple[Array, Array, np.ndarray]:
    """How well the best mixture of the panel's profiles explains each sample, whatever the method.

    Returns:
        The root mean squared log2 ratio of sample to mixture; their correlation on the log scale,
        less what fitting this many types would give by chance; and a grade: 0 ok, 1 check, 2 unreliable.
    """
    floor = _ADJUSTED_FLOOR if "adjustment" in problem.panel.tables else _FLOOR
    observed, fitted = (pd.DataFrame(logs) for logs in fitted_logs(problem.x, problem.y, floor))
    error = np.sqrt((observed - fitted).var(axis=1, ddof=0))
    with np.errstate(invalid="ignore", divide="ignore"):
        observed, fitted = (logs.sub(logs.mean(axis=1), axis=0) for logs in (observed, fitted))
        raw = (observed * fitted).sum(axis=1) / np.sqrt((observed**2).sum(axis=1) * (fitted**2).sum(axis=1))
        genes = observed.count(axis=1)
        unexplained = (1 - raw.clip(lower=0) ** 2) * (genes - 1) / (genes - problem.x.shape[1]).clip(lower=1)
    correlation = np.sqrt((1 - unexplained).clip(lower=0)).to_numpy()
    grade = 2 - (correlation >= LOWEST_CORRELATION) - (correlation >= TRUSTED_CORRELATION).astype(int)
    if problem.panel.method and get_method(problem.panel.method).reports_remainder:
        # TIL10 has no profile of tumour or stroma, so a real tissue that fits badly is only doubtful.
        grade[(grade == 2) & _is_transcriptome(problem.samples.values)] = 1
    return error.to_numpy(), correlation, grade


def _is_transcriptome(values: pd.DataFrame) -> np.ndarray:
    """By sample, whether the housekeeping genes are among its highest tenth, as in any human tissue."""
    held = values.index.intersection(_HOUSEKEEPING)
    if len(held) < len(_HOUSEKEEPING) / 2:
        return np.zeros(values.shape[1], bool)
    return ((values < values.loc[held].median()).sum() > 0.9 * values.count()).to_numpy()


def fitted_logs(x: Array, y: Array, floor: float = _FLOOR) -> tuple[Array, Array]:
    """Log2 of the samples and of their fits. Weights follow the fit, so no few high genes rule it."""
    present = ~np.isnan(y)
    level = np.nansum(y, axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    y = y / np.where(level > 0, level, np.nan)
    x = x / max(x.mean(), 1e-300)
    design, fitted = Design(x), np.broadcast_to(x.mean(axis=1), y.shape)
    for _ in range(3):
        weights = 1 / ((fitted + floor) * (np.nan_to_num(y) + floor))
        fitted = np.maximum(np.nan_to_num(design.fit(y, weights, "non-negative")) @ x.T, 0)
    return np.log2(np.maximum(y, 0) + floor), np.where(np.isnan(y), np.nan, np.log2(fitted + floor))
