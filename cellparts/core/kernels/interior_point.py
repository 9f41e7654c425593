"""The linear ν-SVR as a problem in K + 2 unknowns, compiled.

The tube has an upper and a lower edge (side 0 and side 1), each with its own offset. A marker lies
``beyond`` or ``within`` each edge, and pulls on it with a force between zero and its ``cost``; ``spare``
is the rest of that cost. At the optimum pull·within = spare·beyond = 0. Mehrotra's predictor–corrector
method gets there in a dozen or two Newton steps, each one pass over the markers and one small Cholesky
factorisation. Plain loops keep compilation short.

Written here for speed: docs/speed.md sets it beside scikit-learn's ``NuSVR``.
"""

import numpy as np
from numba import njit

from ..model import Array
from ..model.compiled import compiled

_compiled = compiled(fastmath=True, error_model="numpy")
_inner = njit(fastmath=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)  # type: ignore[call-overload]

# The first axis of a point, and of a move. A dual's own slack stands two places after it.
_PULL, _SPARE, _WITHIN, _BEYOND = range(4)

_GAP = 1e-10  # duality gap at which to stop, as a share of the cost of fitting nothing
_MOST_STEPS = 200
_REACH = 0.995  # of the way to the nearest bound
_TILE = 2048  # markers at a time, so that a large panel's products are formed in cache


def nu_svr(xt: Array, y: Array, cost: Array, nu: float, start: Array) -> Array:
    """Minimise ½‖w‖² + Σ cost·(ν·ε + ξ) subject to |y − Xw − b| ≤ ε + ξ, and return w, or NaN on failure.

    ``xt`` is cell types × markers. It and ``y`` are centred, and ``start`` is a rough w.
    """
    residual = y - start @ xt
    typical, scale = np.abs(residual).mean(), float(cost @ np.abs(y))
    margin = typical + 1e-3 * scale / cost.sum()
    point = np.empty((4, 2, len(y)))
    pull, spare, within, beyond = point
    pull[:], spare[:] = cost * (nu / 2), cost * (1 - nu / 2)
    outside = np.stack([residual, -residual]) - typical
    within[:], beyond[:] = np.maximum(-outside, 0) + margin, np.maximum(outside, 0) + margin
    w, size = start.copy(), len(start) + 2
    work = np.zeros((4, 2, len(y))), np.empty((3, 2, len(y))), np.empty((size, size)), np.empty(size)
    return w if _follow_path(xt, w, point, _GAP * scale, *work) else np.full_like(w, np.nan)


@_compiled
def _follow_path(
    xt: Array, w: Array, point: Array, goal: float, move: Array, work: Array, matrix: Array, step: Array
) -> bool:
    types, markers = xt.shape
    stiffness, force, by_marker = work[0], work[1], work[2, 0]
    half = 0.0
    for i in range(markers):
        half += point[_PULL, 0, i]
    infeasible = 1.0
    for _ in range(_MOST_STEPS):
        gap = _gap(point, move, 0.0)
        if gap <= goal and infeasible <= 1e-7:
            return True
        _factorise(xt, point, stiffness, by_marker, matrix)
        target = length = 0.0
        for corrector in range(2):
            _forces(point, stiffness, corrector, target, move, force)
            _right_side(xt, w, half, point, force, by_marker, step)
            _substitute(matrix, step)
            length = _direction(xt, step, point, stiffness, force, by_marker, move)
            target = (_gap(point, move, length) / gap) ** 3 * gap / (4 * markers)
        infeasible *= 1 - length
        for k in range(types):
            w[k] += length * step[k]
        for part in range(4):
            for side in range(2):
                for i in range(markers):
                    point[part, side, i] += length * move[part, side, i]
    return False


@_inner
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@_inner
def _gap(point: Array, move: Array, length: float) -> float:
    """The duality gap after a move of this length."""
    gap = 0.0
    for dual in range(2):
        for side in range(2):
            for i in range(point.shape[2]):
                moved = point[dual, side, i] + length * move[dual, side, i]
                gap += moved * (point[dual + 2, side, i] + length * move[dual + 2, side, i])
    return gap


@_inner
def _factorise(xt: Array, point: Array, stiffness: Array, scratch: Array, matrix: Array) -> None:
    """Form the Newton matrix of the coefficients and the two offsets, and leave its Cholesky factor."""
    types, markers = xt.shape
    for k in range(types + 2):
        for j in range(k + 1):
            matrix[k, j] = 1.0 if j == k else 0.0
    for side in range(2):
        total = 0.0
        for i in range(markers):
            pull, spare = point[_PULL, side, i], point[_SPARE, side, i]
            stiffness[side, i] = (
                pull * spare / (point[_WITHIN, side, i] * spare + point[_BEYOND, side, i] * pull)
            )
            total += stiffness[side, i]
        matrix[types + side, types + side] = total
    for first in range(0, markers, _TILE):
        last = first + _TILE
        upper, lower = stiffness[0, first:last], stiffness[1, first:last]
        for k in range(types):
            profile = xt[k, first:last]
            matrix[types, k] += _dot(profile, upper)
            matrix[types + 1, k] -= _dot(profile, lower)
            for i in range(len(profile)):
                scratch[i] = profile[i] * (upper[i] + lower[i])
            for j in range(k + 1):
                matrix[k, j] += _dot(xt[j, first:last], scratch)
    for k in range(types + 2):
        for j in range(k + 1):
            rest = matrix[k, j]
            for m in range(j):
                rest -= matrix[k, m] * matrix[j, m]
            if j < k:
                matrix[k, j] = rest / matrix[j, j]
            else:  # a pivot lost to round-off freezes its unknown for this step
                matrix[k, k] = rest**0.5 if rest > 1e-15 * matrix[k, k] else 1e100


@_inner
def _forces(point: Array, stiffness: Array, corrector: int, target: float, move: Array, force: Array) -> None:
    """How each slack, and so each pull, would change on the way to ``target`` if the tube stayed put.

    The predictor aims at zero. The corrector also cancels the second-order term of the predictor's move.
    """
    for side in range(2):
        for dual in range(2):
            for i in range(point.shape[2]):
                aim = corrector * (target - move[dual, side, i] * move[dual + 2, side, i])
                move[dual + 2, side, i] = aim / point[dual, side, i] - point[dual + 2, side, i]
        for i in range(point.shape[2]):
            force[side, i] = stiffness[side, i] * (move[_WITHIN, side, i] - move[_BEYOND, side, i])


@_inner
def _right_side(
    xt: Array, w: Array, half: float, point: Array, force: Array, net: Array, right: Array
) -> None:
    """What the pulls would then leave unbalanced: against w, and against ``half``, each edge's due total."""
    upper = lower = -half
    for i in range(len(net)):
        up, down = point[_PULL, 0, i] + force[0, i], point[_PULL, 1, i] + force[1, i]
        upper, lower, net[i] = upper + up, lower + down, up - down
    for k in range(len(w)):
        right[k] = _dot(xt[k], net) - w[k]
    right[len(w)], right[len(w) + 1] = upper, lower


@_inner
def _substitute(factor: Array, vector: Array) -> None:
    size = len(vector)
    for k in range(size):
        for j in range(k):
            vector[k] -= factor[k, j] * vector[j]
        vector[k] /= factor[k, k]
    for k in range(size - 1, -1, -1):
        for j in range(k + 1, size):
            vector[k] -= factor[j, k] * vector[j]
        vector[k] /= factor[k, k]


@_inner
def _direction(
    xt: Array, step: Array, point: Array, stiffness: Array, force: Array, fitted: Array, move: Array
) -> float:
    """Complete ``move`` from the small system's step, and return how far it can go and stay positive."""
    types, markers = xt.shape
    for i in range(markers):
        fitted[i] = 0
    for k in range(types):
        change = step[k]
        for i in range(markers):
            fitted[i] += xt[k, i] * change
    for side in range(2):
        sign, offset = 1.0 - 2 * side, step[types + side]
        for i in range(markers):
            change = force[side, i] - stiffness[side, i] * (sign * fitted[i] + offset)
            move[_PULL, side, i], move[_SPARE, side, i] = change, -change
    fall = fitted  # reused: a maximum vectorises marker by marker, but not as a running one
    for i in range(markers):
        fall[i] = 0
    for side in range(2):
        for dual in range(2):
            for i in range(markers):
                slack = point[dual + 2, side, i]
                relative = move[dual, side, i] / point[dual, side, i]
                change = move[dual + 2, side, i] - slack * relative
                move[dual + 2, side, i] = change
                fall[i] = max(fall[i], max(-relative, -change / slack))
    steepest = _REACH
    for i in range(markers):
        steepest = max(steepest, fall[i])
    return _REACH / steepest
