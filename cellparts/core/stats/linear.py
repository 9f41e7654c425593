"""Least squares for many features on one design, which is factorised once.

Written here for speed: on 2,000 features with gaps, statsmodels' ``OLS`` took 80 times as long.
"""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd

from ..model import Array, InputError, Progress, silent
from ..model.messages import count, listing
from ..parallel import in_parallel

_BLOCK_VALUES = 200_000
_COLLINEAR = 1e-7
_ROUND_OFF = 1e-12


class DesignError(InputError):
    """The model cannot be estimated. ``columns`` are the terms at fault."""

    def __init__(self, message: str, columns: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.columns = columns


class Rows(Protocol):
    """A features × samples array, or anything that yields its rows a block at a time."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice, /) -> Array: ...


@dataclass(frozen=True, eq=False)
class LinearFit:
    """One fit per feature. What a feature's own samples cannot estimate is NaN.

    Attributes:
        estimate: features × contrasts.
        unscaled: features × contrasts; times the residual standard deviation, it is the standard error.
        variance: the residual variance of each feature.
        df: the residual degrees of freedom of each feature.
    """

    estimate: Array
    unscaled: Array
    variance: Array
    df: Array


def blocks(values: Rows) -> list[slice]:
    """Runs of features that are small enough to work on in the processor's cache."""
    features, samples = values.shape
    size = max(1, _BLOCK_VALUES // max(samples, 1))
    return [slice(start, start + size) for start in range(0, features, size)]


def check_design(design: pd.DataFrame) -> None:
    """Refuse a samples × terms design that cannot be estimated, naming the terms at fault."""
    matrix, names = design.to_numpy(float), design.columns.astype(str)
    samples, terms = matrix.shape
    if (blank := ~np.isfinite(matrix).all(axis=0)).any():
        raise DesignError(f"Some samples have no value for {listing(names[blank])}.", tuple(names[blank]))
    if samples <= terms:
        raise DesignError(
            f"The model has {count(terms, 'term')} ({listing(names, 12)}) and only "
            f"{count(samples, 'sample')}, which leaves nothing to estimate the error from. "
            f"It needs at least {terms + 1} samples: use fewer covariates or cell types.",
            tuple(names),
        )
    lengths = np.linalg.norm(matrix, axis=0)
    if (empty := lengths == 0).any():
        raise DesignError(
            f"The effect of {listing(names[empty])} cannot be estimated, as it is zero in every sample.",
            tuple(names[empty]),
        )
    _, spreads, directions = np.linalg.svd(matrix / lengths, full_matrices=False)
    redundant = directions[spreads < _COLLINEAR * spreads[0]]
    if len(redundant):
        tangled = names[np.linalg.norm(redundant, axis=0) > 1e-4]
        raise DesignError(
            f"The effects of {listing(tangled, 12)} cannot be told apart: in these samples one of them "
            "follows from the others. Leave one out.",
            tuple(tangled),
        )


def fit_linear(
    values: Rows, design: pd.DataFrame, contrasts: Array | None = None, *, progress: Progress = silent
) -> LinearFit:
    """Regress each feature on the design, using the samples in which that feature has a value.

    Args:
        values: features × samples. NaN is a missing value.
        design: samples × terms, in the order of the columns of ``values``. No intercept is added.
        contrasts: contrasts × terms. By default, each term's own coefficient.

    Raises:
        DesignError: if the design cannot be estimated even from every sample.
    """
    check_design(design)
    basis, triangle = np.linalg.qr(design.to_numpy(float))
    wanted = np.eye(design.shape[1]) if contrasts is None else np.atleast_2d(contrasts)
    weights = np.ascontiguousarray(np.linalg.solve(triangle.T, wanted.T).T)
    features = values.shape[0]
    estimate, unscaled = np.empty((2, features, len(weights)))
    fit = LinearFit(estimate, unscaled, np.empty(features), np.empty(features))
    work = partial(_fit_block, values, np.ascontiguousarray(basis), weights, fit)
    for _ in in_parallel(work, blocks(values), progress, "Fitting features", local=True):
        pass
    return fit


def _fit_block(values: Rows, basis: Array, weights: Array, fit: LinearFit, rows: slice) -> None:
    """Fill in ``rows`` of the fit. ``weights`` turn coordinates on the orthonormal basis into contrasts."""
    block = np.asarray(values[rows], dtype=float)
    present = np.isfinite(block)
    complete = present.all()
    if not complete:
        block = np.where(present, block, 0.0)
    coordinates = block @ basis
    estimate, unscaled, df = fit.estimate[rows], fit.unscaled[rows], fit.df[rows]
    estimate[:] = coordinates @ weights.T
    unscaled[:] = np.linalg.norm(weights, axis=1)
    df[:] = basis.shape[0] - basis.shape[1]
    if not complete:
        from .missing_values import refit_gaps

        refit_gaps(np.ascontiguousarray(present), basis, weights, coordinates, estimate, unscaled, df)
    residuals = np.matmul(coordinates, basis.T, out=np.empty_like(block))
    residuals -= block
    if not complete:
        residuals *= present
    squares = np.einsum("ij,ij->i", residuals, residuals)
    squares[squares < _ROUND_OFF**2 * np.einsum("ij,ij->i", coordinates, coordinates)] = 0
    fit.variance[rows] = squares / np.where(df > 0, df, np.nan)
