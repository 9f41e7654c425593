"""How well a panel rebuilds each sample, judged the same way whichever method was chosen."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..model import Array

BLOOD_CELLS = ("immune", "erythroid", "platelet")
"""The main types of the cell-type tree that blood holds."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Reconstruction:
    """The best mixture of a panel's profiles, compared with each sample.

    Attributes:
        error, correlation: between each sample and its mixture.
        doubts: by row, a reason to check that sample, as a sentence.
        failures: by row, why the panel does not describe that sample at all.
    """

    error: Array
    correlation: Array
    doubts: dict[int, str] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)


def rows(where: ArrayLike) -> list[int]:
    """The numbers of the samples for which a condition holds."""
    return np.flatnonzero(where).tolist()


def quantiles(values: Array, share: float) -> Array:
    """A quantile of each row's values that are not NaN. NumPy's own takes one row at a time."""
    position = share * ((~np.isnan(values)).sum(axis=1, keepdims=True) - 1).clip(0)
    return np.take_along_axis(np.sort(values, axis=1), position.round().astype(np.intp), axis=1)[:, 0]
