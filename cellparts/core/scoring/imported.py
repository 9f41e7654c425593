"""Result tables from any tool, ours or another, scored side by side against one truth."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from ..io.fractions import Fractions, FractionSource, read_fractions
from ..io.tables import read_matrix
from ..model import Result
from ..model.tree import classify
from .accuracy import EstimateUnit, Score, read_truth, score

_TIMER_SHARES = ("CIBERSORT", "QUANTISEQ", "EPIC")
_TIMER_SCORES = ("TIMER", "CIBERSORT-ABS", "MCPCOUNTER", "XCELL")
_IN_DOUBT = (
    "Its rows do not add up to 1, so they may be scores, and only correlations are given. If they are "
    "shares of whole samples, say so (--shares) to get the errors too."
)


def score_tables(
    tables: Iterable[FractionSource],
    truth: FractionSource,
    *,
    scores: bool | None = None,
    partial: bool = False,
    taken: Collection[str] = (),
) -> dict[str, Score]:
    """Score each table against one truth, under a name of its own.

    Args:
        tables: Results, files or DataFrames. A TIMER2 table counts once for each of its methods.
        scores: whether the tables hold scores or shares, where the totals of their rows do not show it. A
            table that could be either is judged by correlation alone.
        partial: as for ``score``.
        taken: names that are already in use.
    """
    true = read_truth(truth)
    found: dict[str, Score] = {}
    for part in (part for table in tables for part in methods_in(table, scores)):
        name, values = part.name, part.values
        while name in found or name in taken:
            name += "′"
        unit: EstimateUnit = "scores" if part.scores or part.in_doubt else "shares"
        if unit == "scores":
            values = values.loc[:, [not _would_swamp(column, true) for column in values]]
        one = score(part.result or values, true, unit=unit, partial=partial)
        found[name] = replace(one, notes=(_IN_DOUBT, *one.notes)) if part.in_doubt else one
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


def _would_swamp(column: str, truth: pd.DataFrame) -> bool:
    """Scores have no common scale, so those of rare T cells would rule a sum for T cells."""
    node = classify(column)
    return node is not None and node.key in ("nkt", "gamma-delta") and node not in map(classify, truth)


def methods_in(table: FractionSource, scores: bool | None = None) -> list[Fractions]:
    """The estimates of each method in a table, under the method's name or the file's."""
    if isinstance(table, Result):
        return [
            replace(read_fractions(table), name=" on ".join(dict.fromkeys([table.method, table.panel.name])))
        ]
    if not isinstance(table, Fractions) and (several := _timer_methods(read_matrix(table).values)):
        return several
    fractions = read_fractions(table, unit=None if scores is None else "scores" if scores else "shares")
    return [replace(fractions, name=PurePath(fractions.name.removesuffix(".gz")).stem)]


def _timer_methods(matrix: pd.DataFrame) -> list[Fractions]:
    """TIMER2 writes several methods into one table, with the method after each type: "B cell_EPIC"."""
    for values in (matrix, matrix.T):
        methods = values.index.str.rpartition("_", expand=False).str[2]
        if len(values) and methods.isin([*_TIMER_SHARES, *_TIMER_SCORES]).all():
            bare = values.rename(index=lambda name: name.rpartition("_")[0])
            return [
                replace(
                    read_fractions(part[~part.index.str.endswith(" score")].T, unit="scores"),
                    name=str(method),
                    scores=method in _TIMER_SCORES,
                )
                for method, part in bare.groupby(methods.to_numpy(), sort=False)
            ]
    return []
