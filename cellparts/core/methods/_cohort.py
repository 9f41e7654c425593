"""Steps that every solver takes around its kernel."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..kernels.least_squares import without_round_off
from ..model import Array, Problem, Progress, silent
from ..parallel import by_blocks

_THIN = 4  # markers for each type
_BLOCK_VALUES = 240_000  # enough that array work outweighs the interpreter's, and still near the cache


def fit_cohort(
    kernel: Callable[[Array], Array], y: Array, progress: Progress = silent, *, size: int | None = None
) -> Array:
    """Run a kernel over blocks of samples. A constant or empty sample is withheld from it, and is NaN."""
    size = size or int(np.clip(_BLOCK_VALUES // y.shape[1], 32, 512))
    return by_blocks(partial(_on_varying, kernel), y, progress, size=size)


def one_by_one(fit: Callable[[Array], Array], width: int, y: Array) -> Array:
    """The kernel of a solver that takes one sample at a time and returns ``width`` figures for it."""
    return np.array([fit(sample) for sample in y]).reshape(len(y), width)


def thin_ones_alone(kernel: Callable[[Array], Array], types: int, y: Array) -> Array:
    """Run a kernel on a block, but singly on each sample with few markers for so many types.

    There an iterative fit magnifies round-off, which differs with the size of the block.
    """
    thin = (~np.isnan(y)).sum(axis=1) < _THIN * types
    if not thin.any():
        return kernel(y)
    groups = [np.flatnonzero(~thin), *np.flatnonzero(thin)[:, None]]
    return np.concatenate([kernel(y[rows]) for rows in groups])[np.concatenate(groups).argsort()]


def by_identifier(problem: Problem) -> tuple[Array, Array]:
    """``x`` and ``y`` with features sorted by name, so that ties and draws ignore a file's row order."""
    order = problem.panel.centroids.index.argsort()
    return problem.x[order], problem.y.take(order, axis=1)


def shares(coefficients: Array) -> Array:
    """Clip at zero and rescale to total one. A sample with no positive coefficient is NaN."""
    clipped = positive(coefficients)
    return clipped / clipped.sum(axis=-1, keepdims=True)


def positive(coefficients: Array) -> Array:
    """Clip at zero. A sample with no positive coefficient is NaN."""
    clipped = np.maximum(without_round_off(coefficients), 0.0)
    return np.where(clipped.sum(axis=-1, keepdims=True) > 0, clipped, np.nan)


def with_remainder(fractions: Array) -> Array:
    """The shares, and a last column for what they leave of one."""
    rest = 1 - fractions.sum(axis=1)
    return np.column_stack([fractions, np.where(rest < 1e-6, 0.0, rest)])


def with_other(problem: Problem) -> tuple[str, ...]:
    """The panel's cell types, and a name for the remainder that is not one of them."""
    names = tuple(problem.panel.centroids.columns)
    return (*names, "Unknown" if "Other" in names else "Other")


def _on_varying(kernel: Callable[[Array], Array], y: Array) -> Array:
    varies = np.fmax.reduce(y, axis=1) > np.fmin.reduce(y, axis=1)
    if varies.all():
        return kernel(y)
    fitted = kernel(y[varies])
    answer = np.full((len(y), *fitted.shape[1:]), np.nan)
    answer[varies] = fitted
    return answer
