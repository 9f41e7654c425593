"""What the checks of a fit find, which are the same whichever method was chosen."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..model import Array

WELL_DESCRIBED = "The panel describes this sample as well as is usual."


@dataclass(kw_only=True)
class Findings:
    """What is known of a cohort's fits. Each check adds to it.

    Attributes:
        fine: the reason to give where there is no doubt and no failure: one for all, or one each.
        figures: columns of the diagnostics.
        doubts: for each check, its sentences by the sample's row. All of a sample's are reported.
        failures: by row, why that sample is unreliable. The last added is reported.
    """

    fine: ArrayLike
    figures: dict[str, Array] = field(default_factory=dict)
    doubts: list[dict[int, str]] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)


def quantiles(values: Array, share: float) -> Array:
    """A quantile of each row's values that are not NaN. NumPy's own takes one row at a time."""
    position = share * ((~np.isnan(values)).sum(axis=1, keepdims=True) - 1).clip(0)
    return np.take_along_axis(np.sort(values, axis=1), position.round().astype(np.intp), axis=1)[:, 0]
