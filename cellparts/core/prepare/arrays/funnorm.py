"""Functional normalisation (Fortin 2014): what the control probes explain is taken out of each distribution.

Each array is reduced to a small ``Summary`` as it is read, so a cohort never has to be held whole.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model import Array
from ..betas import ILLUMINA_OFFSET
from .controls import control_summary
from .design import UNPLACED, Probes, X, Y
from .histogram import Histogram
from .noob import Noob
from .signals import Signals, beta

COMPONENTS = 2
FEWEST_ARRAYS = 5
"""With three arrays, the fit would take out every difference between them."""

_QUANTILES = 500
_X_GROUP, _Y_GROUP, _LEFT_OUT = 3, 4, 5
"""Probes are normalised in groups: the autosomal ones of each of the three designs, then these."""
_FEWEST_OF_EACH_SEX = 11
_FEMALE_BELOW = -3


@dataclass(frozen=True, kw_only=True, eq=False)
class Summary:
    """All that functional normalisation needs of one array. M comes before U on the axis of signals.

    Attributes:
        quantiles: signals × groups × quantiles, for every group but Y.
        sorted_y: signals × the values of all Y probes, in rising order.
        sizes: how many probes each group has.
        groups, ranks: of the wanted probes. Ranks are within a group, signals × probes.
    """

    controls: dict[str, float]
    female: bool
    quantiles: Array
    sorted_y: Array
    sizes: np.ndarray
    groups: np.ndarray
    ranks: np.ndarray


def probe_groups(probes: Probes) -> np.ndarray:
    """The group that each probe is normalised in."""
    places = [probes.chromosome == place for place in (X, Y, UNPLACED)]
    return np.select(places, [_X_GROUP, _Y_GROUP, _LEFT_OUT], probes.design).astype(np.int8)


def summarise(signals: Signals, noob: Noob, groups: np.ndarray, rows: np.ndarray) -> Summary:
    """Reduce an array, given its ``probe_groups`` and the rows whose betas are wanted."""
    quantiles = np.zeros((2, _Y_GROUP, _QUANTILES))
    ranks, wanted_groups = np.zeros((2, len(rows)), np.float32), groups[rows]
    sizes, corrected = np.zeros(_LEFT_OUT, int), {}
    for group in range(_LEFT_OUT):
        members, wanted = np.flatnonzero(groups == group), np.flatnonzero(wanted_groups == group)
        sizes[group], corrected[group] = len(members), noob.signals(members)
        for signal, values in enumerate(noob.signals(rows[wanted])):
            histogram = Histogram(*np.unique(corrected[group][signal], return_counts=True))
            ranks[signal, wanted] = histogram.middle_ranks(values)
            if group != _Y_GROUP and len(members):
                quantiles[signal, group] = histogram.quantiles(np.linspace(0, 1, _QUANTILES))
    quantiles[..., 0], quantiles[..., -1] = 0, quantiles[..., -2] + 1000
    x_level, y_level = (median_log2(np.add(*corrected[group])) for group in (_X_GROUP, _Y_GROUP))
    return Summary(
        controls=control_summary(signals),
        female=y_level - x_level < _FEMALE_BELOW,
        quantiles=quantiles,
        sorted_y=np.sort(corrected[_Y_GROUP]),
        sizes=sizes,
        groups=wanted_groups,
        ranks=ranks,
    )


def median_log2(totals: np.ndarray) -> float:
    """The level of a chromosome's signals, from which sex is told. Missing if it has no probes."""
    return float(np.median(np.log2(np.maximum(totals, 1)))) if len(totals) else np.nan


def control_matrix(summaries: Sequence[Summary]) -> Array:
    """Arrays × controls, standardised, with outliers pulled in. Controls that never vary are left out."""
    table = pd.DataFrame([summary.controls for summary in summaries]).replace([np.inf, -np.inf], np.nan)
    table = table.loc[:, table.nunique() > 1]
    table = table.fillna(table.mean())
    table = ((table - table.mean()) / table.std()).clip(-3, 3)
    return ((table - table.mean()) / table.std()).to_numpy()


def normalised_betas(summaries: Sequence[Summary]) -> Iterator[Array]:
    """Each array's betas at its wanted rows. Probes on no chromosome are missing."""
    controls = control_matrix(summaries)
    measured = np.array([summary.quantiles for summary in summaries])
    female = np.array([summary.female for summary in summaries])
    targets = _without_control_effects(measured, controls)
    if min(female.sum(), (~female).sum()) >= _FEWEST_OF_EACH_SEX:
        for sex in (female, ~female):
            targets[sex, :, _X_GROUP] = _without_control_effects(measured[sex, :, _X_GROUP], controls[sex])
    targets = np.maximum.accumulate(np.maximum(targets, 0), axis=-1)
    y_targets = {sex: _mean_y([it for it in summaries if it.female == sex]) for sex in set(female)}
    for summary, target in zip(summaries, targets, strict=True):
        yield _betas(summary, target, y_targets[summary.female])


def _without_control_effects(quantiles: Array, controls: Array) -> Array:
    """Each quantile's mean plus its residual, regressed on the controls' first principal components."""
    scores, strengths, _ = np.linalg.svd(controls - controls.mean(axis=0), full_matrices=False)
    scores = scores[:, strengths > 1e-9][:, :COMPONENTS]
    return quantiles - np.tensordot(scores, np.tensordot(scores.T, quantiles, 1), 1)


def _mean_y(summaries: Sequence[Summary]) -> Array:
    """The average distribution of Y signals. Versions of one array can differ by a few probes."""
    most = max(summary.sizes[_Y_GROUP] for summary in summaries)
    stretched = [
        [_at(np.linspace(0, 1, most), values) for values in summary.sorted_y]
        for summary in summaries
        if summary.sizes[_Y_GROUP]
    ]
    return np.mean(stretched, axis=0) if most else np.empty((2, 0))


def _betas(summary: Summary, target: Array, y_target: Array) -> Array:
    # minfi fills in 500 steps between quantiles and drops the last, so the top rank falls a step short.
    reach = 1 - 1 / (_QUANTILES * (_QUANTILES - 1))
    signals = np.full(summary.ranks.shape, np.nan)
    for group in np.flatnonzero(summary.sizes):
        wanted = np.flatnonzero(summary.groups == group)
        for signal in range(2):
            shares = summary.ranks[signal, wanted].astype(float) / max(summary.sizes[group] - 1, 1)
            if group == _Y_GROUP:
                signals[signal, wanted] = _at(shares, y_target[signal])
            else:
                signals[signal, wanted] = _at(shares * reach, target[signal, group])
    return beta(signals[0], signals[1], ILLUMINA_OFFSET)


def _at(shares: Array, rising: Array) -> Array:
    """The values that lie these shares of the way along a rising list."""
    places = shares * (len(rising) - 1)
    below = places.astype(np.intp)
    return rising[below] + (places - below) * np.diff(rising, append=0)[below]
