"""One run on a cohort: the shares, the composition and the verdicts, as a method gives them."""

import pandas as pd

from ...model import Array, Fit, Panel, Progress, Samples, silent
from ...model.method import rows_where
from . import verdicts
from .cohort import cohort_of
from .composition import composition
from .learning import learned_background
from .share import Calibration, tumour_shares


def fit_cohort(
    samples: Samples, panel: Panel, *, normal_group: str = "", patient: str = "", progress: Progress = silent
) -> Fit:
    """Score the samples against the panel's learned cohort if it has one, or else against their own.

    Only the tumour share and its undivided rest have intervals.
    """
    cohort = cohort_of(samples, panel, normal_group, patient)
    learned = learned_background(panel, cohort.cpgs)
    shares, background = tumour_shares(cohort, learned, Calibration.of(panel), progress)
    parts = composition(shares["tumour"].to_numpy(), samples.values, panel)
    types = parts.fractions.columns

    def bounds(own: str, opposite: str) -> Array:
        known = {"Tumour": shares[own], "Non-tumour": 1 - shares[opposite]}
        return pd.DataFrame(known).reindex(columns=types).to_numpy()

    doubts, failures = verdicts.reasons(shares, cohort)
    for row in rows_where(parts.fractions.isna().any(axis=1) & shares["usable"]):
        doubts.setdefault(row, "Too few markers were measured to divide the cells that are not tumour.")
    figures = {
        "markers": shares["markers"],
        "coverage": shares["markers"] / len(cohort.rows),
        "tumour_chance": shares["chance"],
    }
    return Fit(
        fractions=parts.fractions.to_numpy(),
        lower=bounds("lower", "upper"),
        upper=bounds("upper", "lower"),
        cell_types=tuple(types),
        statistics={name: values.to_numpy() for name, values in figures.items()},
        doubts=doubts,
        failures=failures,
        notes=(*verdicts.notes(cohort, shares, background, learned is not None), *parts.notes),
        ignored_types=parts.rough,
    )
