"""The columns of a signature that describe its markers, such as weights, and are no cell types."""

import re

import numpy as np
import pandas as pd

from ..model import Array, ChoiceError
from ..model.messages import choose
from ..model.tree import classify

NOTHING = "none"
_STATISTIC = re.compile(
    r"(?i)(^|[\W_])(weights?|wt|score|rank|fdr|padj|[pq][\W_]?val(ue)?s?|log2?[\W_]?fc|fold|delta|diff(erence)?"
    r"|auc|statistic|[tf][\W_]?stat|specificity|importance|correlation|coverage|sd|stdev|var(iance)?)($|[\W_])"
    r"|^(mean|median|average|min|max|range|total|sum|n)$"
)
_FEWEST_MARKERS = 30
_MOST_COLUMNS = 40  # a wider table holds individuals, which need not differ
_FAR_LOWER = 30
_ALIKE, _APART = 0.1, 0.3  # of a marker's range
_FOLLOWS = 0.95


def descriptors(table: pd.DataFrame, stated: str | None) -> list[str]:
    """The columns to leave out: those named as statistics, and those that the user has ``stated``.

    Raises:
        ChoiceError: nothing is stated, and some other column does not look like a cell type.
    """
    named = [name for name in table if classify(name) is None and _STATISTIC.search(name)]
    if stated == NOTHING:
        return named
    if stated is not None:
        given = [stated] if stated in table else stated.split(",")
        return list(dict.fromkeys([*named, *(choose(it.strip(), table.columns, "column") for it in given)]))
    if doubts := doubtful_columns(table.drop(columns=named)):
        why = "; ".join(f"'{name}' {doubt}" for name, doubt in doubts.items())
        raise ChoiceError(
            f"In the signature, {why}. Such a column may hold the markers' weights, and be no cell type.",
            "leave_out",
            dict.fromkeys([*doubts, ",".join(doubts), NOTHING]),
            {NOTHING: "they are cell types"},
        )
    return named


def doubtful_columns(table: pd.DataFrame) -> dict[str, str]:
    """By column, why it may be no cell type. A familiar name is never doubted."""
    unfamiliar = [name for name in table if classify(name) is None]
    letters = [name for name in unfamiliar if len(name) == 1]
    doubts = dict.fromkeys(
        letters if len(letters) == 1 < table.shape[1] - 1 else [], "is named by one letter"
    )
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < _FEWEST_MARKERS or not 3 <= table.shape[1] <= _MOST_COLUMNS or not unfamiliar:
        return doubts
    parts = {name: (table[name].to_numpy(float), table.drop(columns=name).to_numpy(float)) for name in table}
    agreement, highest = pd.Series({name: _agreement(*parts[name]) for name in table}), table.max()
    for name in unfamiliar:
        if table[name].nunique() == 1 or _FAR_LOWER * highest[name] < highest.drop(name).min():
            doubts[name] = "is on another scale than the rest"
        elif _is_a_summary(*parts[name]):
            doubts[name] = "follows from the other columns and has no marker of its own"
        elif table.shape[1] > 4 and agreement[name] < 0.5 * agreement.drop(name).min():
            doubts[name] = "is unlike every other column at most markers"
    return doubts


def _is_a_summary(column: Array, others: Array) -> bool:
    """Whether a column follows each marker's maximum, range, spread or the like, and never stands apart."""
    lowest, highest = others.min(axis=1), others.max(axis=1)
    summaries = [lowest, highest, highest - lowest, others.std(axis=1), others.mean(axis=1)]
    follows = pd.DataFrame(np.column_stack([column, np.median(others, axis=1), *summaries])).corr()[0][1:]
    beyond = np.maximum(column - highest, lowest - column)
    apart = beyond > _APART * np.maximum(highest - lowest + beyond, np.median(highest - lowest))
    return bool(follows.abs().max() > 0.9999 or (follows.abs().max() > _FOLLOWS and not apart.any()))


def _agreement(column: Array, others: Array) -> float:
    """The share of markers at which a column is like some other, as a cell type is at all but its own."""
    nearest = np.abs(others - column[:, None]).min(axis=1)
    return float(np.mean(nearest <= _ALIKE * np.ptp(np.column_stack([others, column]), axis=1)))
