"""Weighted and constrained least squares for many samples at once, in NumPy alone.

A sample's markers enter only through its K × K normal equations. Those of a whole block of samples
come from one matrix product, whatever each sample's gaps and weights, and are solved side by side.
That is why it is not a loop over SciPy's ``nnls``: docs/speed.md has the times.
"""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..model import Array

Mask = NDArray[np.bool_]

Constraint = Literal["free", "non-negative", "inequality", "equality"]
"""The last two are non-negative too, with a total of at most one and of exactly one."""

ROUND_OFF = 1e-9
"""A coefficient or residual under this share of its sample's scale is zero."""

_MOST_INFLATION = 1e11  # variance inflation past which a column cannot be told from the others
_MOST_PIVOTS = 2000


class Design:
    """A features × columns matrix, ready for repeated fits. Samples are rows of ``y``; NaN is missing."""

    def __init__(self, x: Array, dtype: type[np.floating] = np.float64) -> None:
        self.x: Array = np.asfortranarray(x, dtype=dtype)
        self._pairs = np.triu_indices(x.shape[1])
        self._pair_at = np.empty((x.shape[1], x.shape[1]), dtype=np.intp)
        self._pair_at[self._pairs] = self._pair_at.T[self._pairs] = np.arange(len(self._pairs[0]))

    @cached_property
    def products(self) -> Array:
        """Features × pairs of columns. A weighted sum of its rows is a packed Gram matrix."""
        products = self.x.T[self._pairs[0]]
        products *= self.x.T[self._pairs[1]]
        return products.T

    def gram(self, weights: Array | Mask) -> Array:
        """XᵀWX for each row of weights."""
        return self.unpack(weights.astype(np.float64, copy=False) @ self.products)

    def unpack(self, sums: Array) -> Array:
        """Square matrices from sums of ``products``."""
        return sums.take(self._pair_at, axis=-1)

    def normal_equations(self, y: Array, weights: Array | None = None) -> tuple[Array, Array]:
        """XᵀWX and XᵀWy of each sample. Without gaps or weights, one XᵀX stands for all."""
        missing = np.isnan(y)
        if missing.any():
            y = np.where(missing, 0.0, y)
            if weights is None:
                return self.gram(~missing), y @ self.x
            weights = np.where(missing, 0.0, weights)
        if weights is None:
            return (self.x.T @ self.x)[None], y @ self.x
        return self.gram(np.atleast_2d(weights)), (weights * y) @ self.x

    def fit(self, y: Array, weights: Array | None = None, constraint: Constraint = "non-negative") -> Array:
        """Minimise Σ w·(y − Xp)² per sample. ``weights`` are per feature, or shaped like ``y``."""
        return solve_normal(*self.normal_equations(y, weights), constraint)

    def fit_dropping_negatives(self, y: Array) -> Array:
        """Fit; while a sample has a negative coefficient, drop its most negative column and fit again."""
        gram, moment = self.normal_equations(y)
        coefficients = solve_normal(gram, moment, "free")
        gram = np.broadcast_to(gram, (len(y), *gram.shape[1:]))
        kept = np.ones(coefficients.shape, dtype=bool)
        while len(rows := np.flatnonzero((coefficients < 0).any(axis=1))):
            kept[rows, coefficients[rows].argmin(axis=1)] = False
            coefficients[rows] = solve_on(gram[rows], moment[rows, :, None], kept[rows])[:, :, 0]
        return coefficients


def least_squares(
    x: Array, y: Array, *, weights: Array | None = None, constraint: Constraint = "non-negative"
) -> Array:
    """Coefficients (samples × columns) of ``y`` (samples × features) on ``x`` (features × columns).

    Each sample is fitted on its own non-NaN features, and is NaN if those cannot tell the columns apart.
    """
    return Design(x).fit(y, weights, constraint)


def solve_normal(gram: Array, moment: Array, constraint: Constraint = "non-negative") -> Array:
    """Minimise ½pᵀ·gram·p − momentᵀp per row of ``moment``. ``gram`` is a stack: one per row, or just one."""
    sound = determined(gram) & np.isfinite(moment).all(axis=1)
    gram = np.broadcast_to(gram, (len(moment), *gram.shape[1:]))[sound]
    gram, length = _unit_diagonal(gram)
    target = moment[sound] / length
    if constraint == "free":
        scaled = solve_on(gram, target[:, :, None])[:, :, 0]
    else:
        scaled = _pivot(gram, target, 1 / length if constraint == "equality" else None)
    if constraint == "inequality":
        over = (scaled / length).sum(axis=1) > 1
        scaled[over] = _pivot(gram[over], target[over], 1 / length[over])
    answer = np.full(moment.shape, np.nan)
    answer[sound] = without_round_off(scaled) / length
    return answer


def determined(gram: Array) -> Mask:
    """Which of a stack of Gram matrices have columns that can be told apart."""
    unit, _ = _unit_diagonal(np.where(np.isfinite(gram).all(axis=(1, 2), keepdims=True), gram, 0.0))
    inflation = np.linalg.inv(unit + 1e-14 * np.eye(gram.shape[1])).diagonal(axis1=1, axis2=2)
    return np.abs(inflation).max(axis=1) < _MOST_INFLATION


def takes_intercept(x: Array) -> bool:
    """False where the columns themselves can add up to a constant, which an intercept would duplicate."""
    centred = x - x.mean(axis=0)
    return bool(determined((centred.T @ centred)[None])[0])


def solve_on(gram: Array, targets: Array, free: Mask | None = None) -> Array:
    """Solve a stack of systems (``targets``: samples × K × any) with unknowns outside ``free`` held at 0."""
    if free is not None:
        gram = np.where(free[:, :, None] & free[:, None, :], gram, np.eye(gram.shape[1]))
        targets = targets * free[:, :, None]
    return np.asarray(np.linalg.solve(gram, targets), dtype=np.float64)


def without_round_off(coefficients: Array, share: float = ROUND_OFF) -> Array:
    """Exact zeros for coefficients that are negligible beside their sample's largest."""
    size = np.abs(coefficients)
    return np.where(size <= share * size.max(axis=-1, keepdims=True), 0.0, coefficients)


def _unit_diagonal(gram: Array) -> tuple[Array, Array]:
    length = np.sqrt(gram.diagonal(axis1=1, axis2=2))
    length[length == 0] = 1
    return gram / (length[:, :, None] * length[:, None, :]), length


def _pivot(gram: Array, target: Array, total: Array | None) -> Array:
    """Block principal pivoting (Júdice and Pires 1994) for p ≥ 0 and, if given, totalᵀp = 1.

    Every unknown on the wrong side of its bound changes side at once. A sample that stops improving
    changes only the last such unknown, which cannot cycle.
    """
    answer = np.full(target.shape, np.nan)
    count, size = target.shape
    sides = target[:, :, None] if total is None else np.stack([target, total], axis=2)
    rows, free = np.arange(count), np.ones(target.shape, dtype=bool)
    fewest, patience = np.full(count, size + 1), np.zeros(count, dtype=int)
    for _ in range(_MOST_PIVOTS):
        solved = solve_on(gram, sides, free)
        point, pull = solved[:, :, 0], sides[:, :, 0]
        if total is not None:
            totals = np.einsum("nk,nkc->nc", sides[:, :, 1], solved)
            multiplier = (totals[:, :1] - 1) / totals[:, 1:]
            point, pull = point - multiplier * solved[:, :, 1], pull - multiplier * sides[:, :, 1]
        slope = np.matvec(gram, point) - pull
        wrong = np.where(free, point < 0, slope < -1e-13 * np.abs(sides[:, :, 0]).max(axis=1, keepdims=True))
        faults = wrong.sum(axis=1)
        going = faults > 0
        answer[rows[~going]] = point[~going]
        if not going.any():
            break
        patience = np.where(faults < fewest, 3, patience - 1)
        wrong &= (patience >= 0)[:, None] | (wrong.cumsum(axis=1) == faults[:, None])
        rows, gram, sides, free, fewest, patience = (
            part[going] for part in (rows, gram, sides, free ^ wrong, np.minimum(fewest, faults), patience)
        )
    return answer
