"""How close estimates come to a known composition."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ..io.fractions import FractionSource, read_fractions
from ..io.upload import Source
from ..model import Array, InputError, Panel, Result
from ..model.messages import count, listing
from ..model.method import Unit
from ..model.tree import classify
from ..stats import metrics
from .resolution import Resolved, resolve

EstimateUnit = Unit | Literal["shares"]
"""An outside tool's table does not say whether its shares are of cells or of mRNA."""

CONFIDENCE = 0.95
FEWEST_FOR_A_LIMIT = 20
"""A 95th percentile needs this many samples: without the type, and with it at or above the limit."""

LIMIT_COLUMNS = ["background", "detection_limit", "spillover"]

_PURE = 1 - 1e-9
_ON_SHARES = ["rmse", "medape", "bias", "slope", "slope_low", "slope_high", "spillover"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Score:
    """Estimates judged against a truth.

    Attributes:
        by_type: one row per cell type, with
            ``samples``, ``mean_true`` and ``mean_estimate``;
            ``spearman``, ``pearson``, ``rmse``, ``medape`` and ``bias``;
            ``slope`` of estimate on truth, with its 95% interval ``slope_low`` to ``slope_high``;
            ``background``, the mean estimate where the true share is 0;
            ``detection_limit``, the lowest true share at which 95% of estimates exceed the
            background's 95th percentile, infinite if no share that was tried does;
            ``spillover``, the share of a pure sample that goes to other types;
            ``missing``, true for a type that was not estimated, which has no other figure.
            A figure that these samples cannot give is NaN.
        overall: ``spearman`` and ``pearson`` averaged over the truth's types, and ``rmse`` and ``medape``
            pooled over them. A missing type counts as an estimate of 0 and a correlation of 0.
        estimate, truth: samples × cell types, as they were compared.
        judged: the truth's own columns. The others are types that only the estimates have.
        unit: what the estimates are: shares of "cells" or of "mrna", "shares" of either, or "scores".
    """

    by_type: pd.DataFrame
    overall: pd.Series
    estimate: pd.DataFrame
    truth: pd.DataFrame
    judged: list[str]
    unit: EstimateUnit = "cells"
    notes: tuple[str, ...] = ()

    @property
    def missing(self) -> list[str]:
        """The types of the truth that were not estimated."""
        return list(self.by_type.index[self.by_type["missing"]])

    def __repr__(self) -> str:
        return f"<Score of {count(len(self.truth), 'sample')}>\n{self.by_type.round(3)}"


def score(
    estimates: Result | pd.DataFrame | Source,
    truth: pd.DataFrame | Source,
    *,
    panel: Panel | None = None,
    unit: EstimateUnit = "cells",
    partial: bool = False,
) -> Score:
    """Judge estimates against the true composition.

    Both tables are samples × cell types. Samples are matched by name, and cell types through the
    cell-type tree: where one side has subtypes and the other their parent, the subtypes are summed.

    Args:
        panel: places columns whose names do not say what they are. A ``Result`` brings its own.
        unit: "scores" are judged by correlation and detection alone. A ``Result`` brings its own.
        partial: the truth is of part of each sample, as cytometry of leukocytes is. Both sides are then
            rescaled to the types that they share.
    """
    if isinstance(estimates, Result):
        estimates, panel, unit = estimates.fractions, estimates.panel, estimates.unit
    elif not isinstance(estimates, pd.DataFrame):
        read = read_fractions(estimates)
        estimates, unit = read.values, "scores" if read.scores else unit

    shares = unit != "scores"
    both = align(estimates, read_truth(truth), panel=panel, shares=shares)
    both = _among_shared_types(both) if partial and shares else both
    rows = {
        name: _figures(both.estimate[name].to_numpy(), both.truth[name].to_numpy()) for name in both.truth
    }
    by_type = pd.DataFrame.from_dict(rows, orient="index").rename_axis("cell_type")
    by_type.loc[both.missing, by_type.columns.drop(["samples", "mean_true"])] = math.nan
    by_type["missing"] = by_type.index.isin(both.missing)

    judged = both.truth.drop(columns=both.extra)
    varying = judged.columns[judged.max() > judged.min()]
    overall = by_type.loc[varying, ["spearman", "pearson"]].fillna(0).mean()
    for figure in (metrics.rmse, metrics.medape):
        overall[figure.__name__] = figure(both.estimate[judged.columns], judged) if shares else math.nan
    if not shares:
        by_type[_ON_SHARES] = math.nan
    return Score(
        by_type=by_type,
        overall=overall,
        estimate=both.estimate,
        truth=both.truth,
        judged=list(judged),
        unit=unit,
        notes=both.notes,
    )


def read_truth(truth: FractionSource) -> pd.DataFrame:
    """The true composition. A table in memory is taken as it stands."""
    return truth if isinstance(truth, pd.DataFrame) else read_fractions(truth).values


def align(
    estimates: pd.DataFrame, truth: pd.DataFrame, *, panel: Panel | None, shares: bool = True
) -> Resolved:
    """Both tables on the same samples and cell types, with shares on the scale from 0 to 1."""
    estimated, true = _table(estimates, "estimates"), _table(truth, "truth")
    common = true.index.intersection(estimated.index, sort=False)
    if common.empty:
        raise InputError(
            f"The estimates ({listing(estimated.index, 3)}) and the truth ({listing(true.index, 3)}) have no "
            "sample in common. Both need one row per sample, under the same names."
        )
    notes = []
    if lone := len(true) + len(estimated) - 2 * len(common):
        notes.append(f"Left out {count(lone, 'sample')} that only one of the two tables has.")
    if true.max(axis=None) > 1.5:
        true = true / 100
        notes.append("Read the truth as percentages.")
    if shares and estimated.sum(axis=1).median() > 50:
        estimated = estimated / 100
        notes.append("Read the estimates as percentages.")
    both = resolve(
        estimated.loc[common], true.loc[common], place=panel.place if panel else classify, shares=shares
    )
    # A share that is fixed must not vary by rounding error, which would be given a correlation.
    return replace(both, truth=both.truth.round(12), notes=(*notes, *both.notes))


def _among_shared_types(both: Resolved) -> Resolved:
    """Each side as shares of the types that both have. A type that was not estimated is not compared."""
    shared = both.truth.columns[both.truth.sum() > 0].difference(both.missing, sort=False)
    estimate, truth = (
        side.div(side.sum(axis=1), axis=0).mask(side.sum(axis=1, skipna=False) == 0, 1 / len(shared), axis=0)
        for side in (both.estimate[shared], both.truth[shared])
    )
    columns = [*shared, *both.missing]
    return replace(
        both, estimate=estimate.reindex(columns=columns), truth=truth.reindex(columns=columns), extra=[]
    )


def _table(table: pd.DataFrame, what: str) -> pd.DataFrame:
    if "sample" in table:
        table = table.set_index("sample")
    table = table.select_dtypes("number").astype(float)
    table = table.set_axis(table.index.astype(str)).set_axis(table.columns.astype(str), axis=1)
    for labels in (table.index, table.columns):
        if labels.has_duplicates:
            repeated = listing(labels[labels.duplicated()].unique())
            raise InputError(f"In the {what}, {repeated} appears more than once. Give each its own name.")
    if table.empty:
        raise InputError(f"There are no numbers in the {what}. Give a table of samples × cell types.")
    return table


def _figures(estimate: Array, truth: Array) -> dict[str, float]:
    usable = np.isfinite(estimate) & np.isfinite(truth)
    estimate, truth = estimate[usable], truth[usable]
    plain = (metrics.spearman, metrics.pearson, metrics.rmse, metrics.medape, metrics.bias)
    return {
        "samples": len(truth),
        "mean_true": _mean(truth),
        "mean_estimate": _mean(estimate),
        **{figure.__name__: figure(estimate, truth) for figure in plain},
        **dict(zip(("slope", "slope_low", "slope_high"), metrics.slope(estimate, truth), strict=True)),
        "background": _mean(estimate[truth == 0]),
        "detection_limit": _detection_limit(estimate, truth),
        "spillover": _mean((1 - estimate[truth >= _PURE]).clip(min=0)),
    }


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else math.nan


def _detection_limit(estimate: Array, truth: Array) -> float:
    """The detection rate is smoothed to rise with the share. One lucky level, or purity, sets no limit."""
    absent, present = truth == 0, (truth > 0) & (truth < _PURE)
    if min(present.sum(), absent.sum()) < FEWEST_FOR_A_LIMIT:
        return math.nan
    from scipy.optimize import isotonic_regression

    detected = estimate[present] > np.quantile(estimate[absent], CONFIDENCE) + 1e-9
    shares, level, tried = np.unique(truth[present].round(9), return_inverse=True, return_counts=True)
    rate = isotonic_regression(np.bincount(level, detected) / tried, weights=tried).x
    enough = rate >= CONFIDENCE - 1e-9
    return float(shares[enough][0]) if tried[enough].sum() >= FEWEST_FOR_A_LIMIT else math.inf
