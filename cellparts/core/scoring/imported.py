"""Result tables from any tool, ours or another, scored side by side against one truth."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePath

import pandas as pd

from ..io.fractions import Fractions, FractionSource, read_fractions
from ..io.tables import read_matrix
from ..model import Result
from ..model.tree import classify
from .accuracy import EstimateUnit, Score, score

_TIMER_SHARES = ("CIBERSORT", "QUANTISEQ", "EPIC")
_TIMER_SCORES = ("TIMER", "CIBERSORT-ABS", "MCPCOUNTER", "XCELL")


def score_tables(
    tables: Iterable[FractionSource],
    truth: FractionSource,
    *,
    scores: bool = False,
    partial: bool = False,
    taken: Collection[str] = (),
) -> dict[str, Score]:
    """Score each table against one truth, under a name of its own.

    Args:
        tables: Results, files or DataFrames. A TIMER2 table counts once for each of its methods.
        scores: the tables hold scores, even where their rows could pass for shares.
        partial: as for ``score``.
        taken: names that are already in use.
    """
    true = truth if isinstance(truth, pd.DataFrame) else read_fractions(truth).values
    found: dict[str, Score] = {}
    for name, estimates, are_scores in (part for table in tables for part in _methods_in(table)):
        while name in found or name in taken:
            name += "′"
        unit: EstimateUnit = "scores" if scores or are_scores else "shares"
        if unit == "scores" and isinstance(estimates, pd.DataFrame):
            estimates = estimates.loc[:, [not _would_swamp(column, true) for column in estimates]]
        found[name] = score(estimates, true, unit=unit, partial=partial)
    return found


def summarise(scores: Mapping[str, Score]) -> pd.DataFrame:
    """One row per method, best first by mean Pearson r, in which a type that it lacks counts as 0."""
    table = pd.DataFrame({name: found.overall[["pearson", "rmse"]] for name, found in scores.items()}).T
    table["unit"] = [found.unit for found in scores.values()]
    table["missing"] = [", ".join(found.missing) for found in scores.values()]
    return table.sort_values("pearson", ascending=False, kind="stable").rename_axis("method")


def by_method(scores: Mapping[str, Score], level: str = "method") -> pd.DataFrame:
    """Every figure, with one row per method and cell type. ``level`` names the index of methods."""
    return pd.concat({name: found.by_type for name, found in scores.items()}, names=[level])


def estimates_in(table: FractionSource) -> list[pd.DataFrame]:
    """Samples × cell types, for each method in a table."""
    return [it.fractions if isinstance(it, Result) else it for _, it, _ in _methods_in(table)]


def _would_swamp(column: str, truth: pd.DataFrame) -> bool:
    """Scores have no common scale, so those of rare T cells would rule a sum for T cells."""
    node = classify(column)
    return node is not None and node.key in ("nkt", "gamma-delta") and node not in map(classify, truth)


def _methods_in(table: FractionSource) -> list[tuple[str, Result | pd.DataFrame, bool]]:
    """For each method in a table: its name, its estimates, and whether they are scores."""
    if isinstance(table, Result):
        name = " on ".join(dict.fromkeys([table.method, table.panel.name]))
        return [(name, table, table.unit == "scores")]
    if not isinstance(table, Fractions):
        matrix = read_matrix(table).values
        for values in (matrix, matrix.T):
            methods = values.index.str.rpartition("_", expand=False).str[2]
            if len(values) and methods.isin([*_TIMER_SHARES, *_TIMER_SCORES]).all():
                bare = values.rename(index=lambda name: name.rpartition("_")[0])
                return [
                    (str(method), part.T.loc[:, ~part.index.str.endswith(" score")], method in _TIMER_SCORES)
                    for method, part in bare.groupby(methods.to_numpy(), sort=False)
                ]
    fractions = read_fractions(table)
    return [(PurePath(fractions.name.removesuffix(".gz")).stem, fractions.values, fractions.scores)]
