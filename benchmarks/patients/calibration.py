"""Refitting the constants of the method edge without the cohort that is to be scored."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.model import Panel, Protocol
from cellparts.core.tumour.methylation.share import Calibration

from .cohorts import MAIN, load
from .scores import against, answers

_GRID = [
    Calibration(quantile=quantile, stroma=stroma, own_change=own_change)
    for quantile, stroma, own_change in product(
        (0.8, 0.85, 0.9, 0.95), (0.1, 0.15, 0.2, 0.25, 0.3), (0.08, 0.1, 0.12)
    )
]
_MARGINS = np.arange(0.1, 0.25, 0.01)


@cache
def _embedded() -> Panel:
    return cellparts.load_panel("tumour")


def calibrated(calibration: Calibration) -> Protocol:
    """The embedded panel with other constants."""
    panel = _embedded()
    provenance = replace(panel.provenance, settings={"calibration": asdict(calibration)})
    return Protocol(replace(panel, provenance=provenance))


@cache
def _answers(calibration: Calibration, cohort: str) -> pd.DataFrame:
    return answers(calibrated(calibration), load(cohort))


def _best(cohorts: Sequence[str]) -> Calibration:
    """The constants with the least mean RMSE against the DNA share."""

    def error(calibration: Calibration) -> float:
        tables = (_answers(calibration, cohort) for cohort in cohorts)
        return float(np.mean([np.sqrt(((it["tumour"] - it["dna_share"]) ** 2).mean()) for it in tables]))

    return min(_GRID, key=error)


def fitted_on(cohorts: Sequence[str]) -> Calibration:
    """The best constants, and the margin that covers 90% of each cohort when it is left out in turn.

    Much of the error is one offset for a whole cohort, which a fit to that cohort would hide.
    """
    unseen = {name: _best([other for other in cohorts if other != name]) for name in cohorts}

    def covers(margin: float) -> bool:
        tables = (_answers(replace(it, margin=margin), name) for name, it in unseen.items())
        return bool(np.mean([against(table, "dna_share")["covered"] for table in tables]) >= 0.9)

    return replace(_best(cohorts), margin=float(next(filter(covers, _MARGINS.round(2)), _MARGINS[-1])))


@cache
def without(cohort: str) -> Calibration:
    """The constants as fitted on the main cohorts other than this one."""
    return fitted_on([name for name in MAIN if name != cohort])
