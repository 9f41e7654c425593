"""Samples in which what the surrounding cells leave is not tumour: blood, and normal tissue."""

import numpy as np
import pandas as pd

from ...model import Samples
from ...panels.pooled_tumours import EPITHELIUM, TUMOUR
from .share import DIVIDING, MRNA_PER_CELL, RESTING
from .signs import MATURE_EPITHELIUM, expresses_only_blood, rich_in

_BACKGROUND = 0.2  # the most that an array's background leaves unexplained in blood
_FASTER = 2  # times the division of the normals' median


def clear_blood(measured: pd.DataFrame, samples: Samples) -> pd.DataFrame:
    """Give the blood cells the whole of a sample that has no tissue's genes, rests, and leaves little."""
    if (only_blood := expresses_only_blood(samples)) is None:
        return measured
    left = measured[TUMOUR] + measured[EPITHELIUM]
    is_blood = only_blood & (left < _BACKGROUND) & ~(measured["division"] > DIVIDING)
    cleared = measured.copy()
    cleared.loc[is_blood, [TUMOUR, EPITHELIUM, "malignant"]] = 0.0
    cleared.loc[is_blood, list(MRNA_PER_CELL)] = measured[list(MRNA_PER_CELL)].div(1 - left, axis=0)
    return cleared


def clear_mature(measured: pd.DataFrame, samples: Samples) -> pd.DataFrame:
    """On a panel that has none, count epithelium as normal where it rests and has an organ's mature genes."""
    is_mature = rich_in(samples, MATURE_EPITHELIUM).any(axis=1)
    return _counted_as_normal(measured, is_mature & (measured["division"] < RESTING))


def clear_normals(measured: pd.DataFrame, named: pd.Series, *, knows_epithelium: bool) -> pd.DataFrame:
    """Count the epithelium of the samples that are named as normal as normal, unless they show otherwise.

    The new column ``believed`` says where that was done, and ``disputed`` where tumour was left in.
    """
    usual = measured["division"][named].median()
    disputed = measured["division"] > np.clip(_FASTER * usual, RESTING, _FASTER * DIVIDING)
    if knows_epithelium:
        disputed |= measured["malignant"] == 1
    believed = named & ~disputed & measured[TUMOUR].notna()
    return _counted_as_normal(measured, believed).assign(believed=believed, disputed=named & disputed)


def _counted_as_normal(measured: pd.DataFrame, rows: pd.Series) -> pd.DataFrame:
    cleared = measured.copy()
    cleared.loc[rows, EPITHELIUM] += measured[TUMOUR]
    cleared.loc[rows, [TUMOUR, "malignant"]] = 0.0
    return cleared
