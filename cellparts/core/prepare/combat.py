"""ComBat: empirical-Bayes removal of batch effects (Johnson, Li and Rabinovic 2007).

inmoose's version is under the GPL, so this follows the paper. It also allows gaps, and works in blocks.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..model import Array, InputError, Progress, portion, silent
from ..model.messages import listing
from ..stats.design import encode, indicators
from ..stats.linear import DesignError, Rows, blocks, check_design, fit_linear

_SETTLED = 1e-4
_MOST_ROUNDS = 1000


def combat(
    values: pd.DataFrame,
    batch: pd.Series,
    *,
    covariates: pd.DataFrame | pd.Series | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Give every batch the same mean and variance, feature by feature.

    Args:
        values: features × samples. Gaps stay gaps; betas can come out slightly past 0–1. A feature
            that is constant or missing throughout a batch is returned as it was.
        batch: by sample name. If a batch has one sample, only means are corrected.
        covariates: by sample name, what must survive the correction, such as the patient group.

    Raises:
        DesignError: if batch and covariates are confounded.

    >>> corrected = cellparts.combat(betas, sheet["chip"], covariates=sheet["group"])  # doctest: +SKIP
    """
    kept = pd.DataFrame(covariates).reindex(values.columns)
    corrected = fit_combat(values.to_numpy(), batch.reindex(values.columns), kept, progress=progress)
    matrix = np.empty(values.shape)
    for rows in blocks(matrix):
        matrix[rows] = corrected[rows]
    return pd.DataFrame(matrix, values.index, values.columns, copy=False)


@dataclass(frozen=True, eq=False)
class Corrected:
    """A corrected matrix whose rows are worked out on demand, so that it takes little memory.

    Attributes:
        expected: for a run of features, the values without batch effects or noise.
        shift, scale: features × batches.
        member: each sample's batch number.
    """

    values: Rows
    expected: Callable[[slice], Array]
    shift: Array
    scale: Array
    member: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __getitem__(self, rows: slice, /) -> Array:
        block = self.values[rows]
        expected = self.expected(rows)
        shift, scale = self.shift[rows][:, self.member], self.scale[rows][:, self.member]
        return np.where(np.isnan(shift), block, (block - expected - shift) / scale + expected)


def fit_combat(
    values: Rows, batch: pd.Series, covariates: pd.DataFrame, *, progress: Progress = silent
) -> Corrected:
    """``combat`` for labels that are already in the order of the matrix's columns."""
    batches, kept = _design(batch.rename(batch.name or "batch"), covariates)
    membership, terms = batches.to_numpy(), kept.to_numpy()
    sizes = membership.sum(axis=0)
    fit = fit_linear(values, pd.concat([batches, kept], axis=1), progress=portion(progress, 0, 0.5))
    centre = fit.estimate[:, : len(sizes)] @ (sizes / sizes.sum())
    slopes = fit.estimate[:, len(sizes) :].copy()
    residual_squares = fit.variance * fit.df
    del fit

    def expected(rows: slice) -> Array:
        return centre[rows, None] + slopes[rows] @ terms.T

    counts, means, variances = (np.empty((len(centre), len(sizes))) for _ in range(3))
    usable = residual_squares > 0
    for rows in blocks(values):
        block = values[rows]
        counts[rows], means[rows], variances[rows] = _moments(block - expected(rows), membership)
        usable[rows] &= ~(_moments(block, membership)[2][:, sizes > 1] < 1e-24).any(axis=1)
        progress(0.5 + 0.5 * rows.start / len(centre), "Measuring batch effects")
    usable &= (counts >= np.minimum(sizes, 2)).all(axis=1)
    if usable.sum() < 2:
        raise InputError("Batch correction needs at least two features that vary within every batch.")
    deviation = np.sqrt(residual_squares[usable] / counts[usable].sum(axis=1))
    for own in range(len(sizes)):
        mean, variance = means[usable, own] / deviation, variances[usable, own] / deviation**2
        if sizes.min() == 1:
            mean, variance = _posterior_mean(mean, 1.0, 1.0), np.ones_like(mean)
        else:
            mean, variance = _shrink(mean, variance, counts[usable, own])
        means[usable, own], variances[usable, own] = mean * deviation, np.sqrt(variance)
    means[~usable] = variances[~usable] = np.nan
    return Corrected(values, expected, means, variances, membership.argmax(axis=1))


def _design(batch: pd.Series, covariates: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    if batch.isna().any():
        raise InputError(f"'{batch.name}' is empty for {listing(batch.index[batch.isna()])}. Fill it in.")
    if batch.nunique() < 2:
        raise InputError(f"Every sample has the same '{batch.name}', so there is no batch effect to remove.")
    batches, kept = indicators(batch), encode(covariates)
    try:
        check_design(pd.concat([batches, kept], axis=1))
    except DesignError as error:
        tangled = [name for name in error.columns if name in kept]
        if len(batch) <= batches.shape[1] + kept.shape[1] or len(tangled) == len(error.columns):
            raise
        raise DesignError(
            f"The batches of '{batch.name}' are confounded with {listing(tangled)}: removing the batch "
            "effect would remove that difference too. Correct only by a column whose batches hold a mix.",
            error.columns,
        ) from None
    return batches, kept


def _moments(block: Array, membership: Array) -> tuple[Array, Array, Array]:
    """Count, mean and variance in each batch: features × batches."""
    present = np.isfinite(block)
    block = np.where(present, block, 0.0)
    counts = present @ membership
    means = block @ membership / np.maximum(counts, 1)
    squares = (present * (block - means @ membership.T) ** 2) @ membership
    return counts, means, squares / np.maximum(counts - 1, 1)


def _posterior_mean(observed: Array, variance: Array | float, counts: Array | float) -> Array:
    weight = counts * observed.var(ddof=1)
    return (weight * observed + variance * observed.mean()) / (weight + variance)


def _shrink(observed_mean: Array, observed_variance: Array, counts: Array) -> tuple[Array, Array]:
    """One batch's posterior means and variances, under normal and inverse-gamma priors."""
    typical, scatter = observed_variance.mean(), max(observed_variance.var(ddof=1), 1e-30)
    shape, rate = 2 + typical**2 / scatter, typical + typical**3 / scatter
    mean, variance = observed_mean, observed_variance
    for _ in range(_MOST_ROUNDS):
        new_mean = _posterior_mean(observed_mean, variance, counts)
        squares = (counts - 1) * observed_variance + counts * (observed_mean - new_mean) ** 2
        new_variance = (rate + squares / 2) / (counts / 2 + shape - 1)
        # As in sva, whose figures this reproduces, a negative mean never holds up the stop.
        moving = (np.abs(new_mean - mean) > _SETTLED * mean) & (mean > 0)
        moving |= np.abs(new_variance - variance) > _SETTLED * variance
        mean, variance = new_mean, new_variance
        if not moving.any():
            break
    return mean, variance
