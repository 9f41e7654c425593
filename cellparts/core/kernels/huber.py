"""Huber regression by reweighted least squares, for a block of samples at once.

Libraries fit one sample at a time. docs/speed.md sets this beside R's ``MASS::rlm``, which it reproduces.
"""

import numpy as np

from ..model import Array
from .least_squares import ROUND_OFF, Design, solve_normal, solve_on

_TUNING = 1.345  # in standard deviations: 95% efficiency under normal noise


def huber(
    design: Design,
    y: Array,
    *,
    tolerance: float,
    rounds: int = 50,
    quartile: float = 0.6745,
    start: Array | None = None,
) -> tuple[Array, Array]:
    """Each sample's coefficients, and how far its last round moved them.

    The scale is the median absolute residual over ``quartile``, renewed every round. A sample stops once
    its residuals change by no more than ``tolerance`` of their length; its movement is then given as zero.
    """
    coefficients = solve_normal(*design.normal_equations(y), "free")
    movement = np.zeros_like(coefficients)
    rows = np.flatnonzero(~np.isnan(coefficients[:, 0]))
    if start is not None:
        coefficients[rows] = start[rows]
    y = y[rows]
    missing = np.isnan(y)
    y[missing] = 0
    count = y.shape[1] - missing.sum(axis=1)
    middle = np.stack([(count - 1) // 2, count // 2], axis=1)
    present = 1.0 - missing
    gram = design.gram(present)
    floor = ROUND_OFF * np.sqrt(np.vecdot(y, y) / count) + 1e-300
    for _ in range(rounds):
        if not len(rows):
            break
        current = coefficients[rows]
        size = current @ design.x.T
        size -= y
        np.abs(size, out=size)
        size *= present
        length = np.vecdot(size, size)
        # Missing markers have size zero here, so they sort ahead of the rest.
        ranked = np.sort(size, axis=1)
        median = np.take_along_axis(ranked, middle + (y.shape[1] - count)[:, None], axis=1).mean(axis=1)
        going = median > floor
        bend = (_TUNING / quartile * np.maximum(median, floor))[:, None]
        weights = np.divide(bend, np.maximum(size, bend, out=size), out=size)
        weights *= present
        moment = np.multiply(weights, y, out=ranked) @ design.x
        step = (solve_on(design.gram(weights), moment[:, :, None])[:, :, 0] - current) * going[:, None]
        going &= np.vecdot(step, np.matvec(gram, step)) > tolerance**2 * length
        coefficients[rows] = current + step
        movement[rows] = step * going[:, None]
        if not going.all():
            rows, y, present, gram, count, middle, floor = (
                part[going] for part in (rows, y, present, gram, count, middle, floor)
            )
    return coefficients, movement
