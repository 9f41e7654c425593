"""Figures that sum up a protocol over all cell types and samples, as the scoreboard reports them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ..model import Array, Result
from ..model.labels import immune_types, tumour_types
from ..stats.metrics import medape, rmse
from .accuracy import Score, align


def tumour_type(cell_types: Iterable[str]) -> str | None:
    """The name among these that stands for the tumour, if there is one."""
    return next(iter(tumour_types(cell_types)), None)


def error_figures(scores: Sequence[Score]) -> dict[str, float]:
    """Errors pooled over several sets of samples. Scores that are not shares have none.

    ``rmse`` is over the truth's types. ``rmse_all_types`` adds those that only the panel has, whose true
    share is 0, and so compares only protocols whose panels have the same types.
    """
    estimate, truth = pd.concat(one.estimate for one in scores), pd.concat(one.truth for one in scores)
    figures: dict[str, float] = {"samples": len(truth)}
    if scores[0].unit == "scores":
        return figures
    known = pd.concat(one.truth[one.judged] for one in scores)
    figures |= {"rmse": rmse(estimate[known.columns], known), "rmse_all_types": rmse(estimate, truth)}
    if tumours := tumour_types(truth.columns):
        found, true = (side[tumours].sum(axis=1, skipna=False) for side in (estimate, truth))
        figures |= {"tumour_rmse": rmse(found, true), "tumour_mean": found.mean()}
    if immune := immune_types(truth.columns):
        figures["immune_medape"] = medape(estimate[immune], truth[immune])
    return figures


def trust_figures(
    results: Sequence[Result], truths: Sequence[pd.DataFrame], *, intervals: bool = True
) -> dict[str, float]:
    """How far the results' own statements hold.

    ``flagged`` is the share of samples whose verdict is not "ok". With intervals, ``coverage`` is how often
    they hold the truth, ``width`` their mean width, and ``excess_width`` that over what 90% coverage needed.
    ``false_detection`` is how often an absent type passes its detection limit.
    """
    verdicts = pd.concat(result.diagnostics["verdict"] for result in results)
    figures = {"flagged": (verdicts != "ok").mean()}
    if not intervals or any(result.lower is None for result in results):
        return figures
    true, estimate, lower, upper, limit = np.hstack(list(map(_beside_the_truth, results, truths)))
    needed = np.abs(estimate - true) / np.maximum(np.maximum(upper - estimate, estimate - lower), 1e-12)
    figures["coverage"] = ((lower - 1e-9 <= true) & (true <= upper + 1e-9)).mean()
    figures["width"] = np.nanmean(upper - lower)
    figures["excess_width"] = 1 / np.nanquantile(needed, 0.9)
    if (absent := (true == 0) & ~np.isnan(limit)).any():
        figures["false_detection"] = (estimate >= limit)[absent].mean()
    return figures


def _beside_the_truth(result: Result, truth: pd.DataFrame) -> Array:
    """Five rows: truth, estimate, lower, upper and limit. Where subtypes are summed, so are their bounds."""
    tables = result.fractions, result.lower, result.upper, result.detection_limit
    unknown = result.fractions * np.nan
    aligned = [align(unknown if table is None else table, truth, panel=result.panel) for table in tables]
    estimated = aligned[0].truth.columns.drop(aligned[0].missing)
    rows = [aligned[0].truth, *(one.estimate for one in aligned)]
    values = np.array([table[estimated].to_numpy().ravel() for table in rows])
    return values[:, ~np.isnan(values[0])]
