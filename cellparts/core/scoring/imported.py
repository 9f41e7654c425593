"""Result tables from any tool, ours or another, scored side by side against one truth."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePath
from typing import Any

import pandas as pd

from ..io.fractions import read_fractions
from ..io.tables import read_matrix
from ..model import Result
from ..model.tree import classify
from .accuracy import Score, score

_TIMER_SHARES = ("CIBERSORT", "QUANTISEQ", "EPIC")
_TIMER_SCORES = ("TIMER", "CIBERSORT-ABS", "MCPCOUNTER", "XCELL")


def score_tables(
    tables: Iterable[Any], truth: Any, *, scores: bool = False, taken: Collection[str] = ()
) -> tuple[dict[str, Score], dict[str, str]]:
    """Score each table under a name of its own, and say of each whether it holds shares or scores.

    Args:
        tables: Results, files or DataFrames. A TIMER2 table counts once for each of its methods.
        scores: the tables hold scores, even where their rows could pass for shares.
        taken: names that are already in use.
    """
    true = truth if isinstance(truth, pd.DataFrame) else read_fractions(truth).values
    found: dict[str, Score] = {}
    units = {}
    for name, estimates, unit in (part for table in tables for part in _parts(table)):
        while name in found or name in taken:
            name += "′"
        units[name] = "scores" if scores and not isinstance(estimates, Result) else unit
        if units[name] == "scores" and isinstance(estimates, pd.DataFrame):
            estimates = estimates.loc[:, [not _swamps(column, true) for column in estimates]]
        found[name] = score(estimates, true, unit="scores" if units[name] == "scores" else "cells")
    return found, units


def summarise(scores: Mapping[str, Score], units: Mapping[str, str]) -> pd.DataFrame:
    """One row per method, best first by mean Pearson r, in which a type that it lacks counts as 0."""
    table = pd.DataFrame({name: found.overall[["pearson", "rmse"]] for name, found in scores.items()}).T
    table["unit"] = pd.Series(units)
    table["missing"] = [", ".join(found.by_type.query("missing").index) for found in scores.values()]
    return table.sort_values("pearson", ascending=False, kind="stable").rename_axis("method")


def by_method(scores: Mapping[str, Score]) -> pd.DataFrame:
    """Every figure, with one row per method and cell type."""
    return pd.concat({name: found.by_type for name, found in scores.items()}, names=["method"])


def run_name(method: str, panel: str) -> str:
    """What a method on a panel is called in a comparison."""
    return method if method == panel else f"{method} on {panel}"


def _swamps(column: str, truth: pd.DataFrame) -> bool:
    """Scores have no common scale, so those of rare T cells would rule a sum for T cells."""
    node = classify(column)
    return node is not None and node.key in ("nkt", "gamma-delta") and node not in map(classify, truth)


def _parts(table: Any) -> list[tuple[str, Any, str]]:
    """Name, estimates and unit of each method in a table."""
    if isinstance(table, Result):
        return [(run_name(table.method, table.panel.name), table, table.unit)]
    matrix = read_matrix(table)
    for values in (matrix.values, matrix.values.T):
        methods = values.index.str.rpartition("_", expand=False).str[2]
        if len(values) and methods.isin([*_TIMER_SHARES, *_TIMER_SCORES]).all():
            bare = values.rename(index=lambda name: name.rpartition("_")[0])
            return [
                (
                    str(method),
                    part.T.loc[:, ~part.index.str.endswith(" score")],
                    "scores" if method in _TIMER_SCORES else "shares",
                )
                for method, part in bare.groupby(methods.to_numpy(), sort=False)
            ]
    fractions = read_fractions(table)
    name = PurePath(fractions.name.removesuffix(".gz")).stem
    return [(name, fractions.values, "scores" if fractions.scores else "shares")]
