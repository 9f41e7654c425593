"""Cell fractions as an input: a Result, the table that ``deconvolve`` writes, or another tool's."""

import re
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..model import InputError, Result
from ..model.messages import listing
from ..model.tree import classify
from ..sheet.matching import match_names, match_sheet
from .sheets import SheetSource, read_sheet
from .tables import Matrix, read_matrix
from .upload import Source

_FIT_FIGURE = re.compile(
    r".* (lower|upper)|p.?value|(pearson.)?correlation|rmse|absolute.score.*|markers|coverage|error",
    re.IGNORECASE,
)
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")
_DEMO_SAMPLE = r"sim-\d+"
_SUM_SLACK = 0.25


@dataclass(frozen=True, kw_only=True, eq=False)
class Fractions:
    """A composition from any source.

    Attributes:
        values: samples × cell types; shares are on 0–1.
        sheet: a row for each sample, in that order.
        scores: the values are not shares of a whole.
        result: the run that they come from, if one was given.
    """

    values: pd.DataFrame
    sheet: pd.DataFrame
    unreliable: pd.Series
    scores: bool = False
    result: Result | None = None
    name: str = "fractions"
    simulated: bool = False
    notes: tuple[str, ...] = ()

    def unusable(self, keep_unreliable: bool = False) -> dict[str, str]:
        """By sample, why its figures should be left out of an analysis."""
        unreliable = self.values.index[self.unreliable & (not keep_unreliable)]
        unfitted = self.values.index[self.values.isna().any(axis=1)]
        return dict.fromkeys(unfitted, "no fractions") | dict.fromkeys(unreliable, "unreliable fit")

    def for_samples(self, samples: pd.Index) -> "Fractions":
        """The same rows under these samples' names and in their order; NaN for a sample that has none."""
        matched = match_names(self.values.index, samples)
        if not matched:
            raise InputError(
                f"No sample of {self.name} ({listing(self.values.index, 3)}) is among the measured samples "
                f"({listing(samples, 3)}). Use the same names in both."
            )
        rows = [matched.get(sample) for sample in samples]
        return replace(
            self,
            values=self.values.reindex(rows).set_axis(samples),
            sheet=self.sheet.reindex(rows).set_axis(samples),
            unreliable=self.unreliable.reindex(rows, fill_value=False).set_axis(samples),
        )


FractionSource: TypeAlias = Source | pd.DataFrame | Result | Fractions


def read_fractions(source: FractionSource, *, sheet: SheetSource | None = None) -> Fractions:
    """Read samples × cell types, either way round, as shares, percentages or scores.

    A ``verdict`` column marks unreliable samples. Intervals and figures of fit are set aside, and any
    other column that is no cell type joins the sample sheet, where ``sheet`` has the last word.
    """
    if isinstance(source, Fractions):
        fractions = source
    elif isinstance(source, Result):
        fractions = Fractions(
            values=source.fractions,
            sheet=source.sheet,
            unreliable=source.unreliable,
            scores=source.unit == "scores",
            result=source,
            simulated=source.simulated,
        )
    else:
        fractions = _from_table(read_matrix(source))
    if sheet is None:
        return fractions
    names = fractions.values.index
    matched, notes = match_sheet(read_sheet(sheet, samples=names), names)
    own = fractions.sheet.drop(columns=matched.columns, errors="ignore")
    return replace(fractions, sheet=matched.join(own), notes=(*fractions.notes, *notes))


def _from_table(table: Matrix) -> Fractions:
    values, text, notes = _by_sample(table)
    values = values.drop(columns=list(filter(_FIT_FIGURE.fullmatch, values))).dropna(axis=1, how="all")
    extra = _sheet_columns(values)
    text = text.join(values[extra].map("{:.15g}".format, na_action="ignore"))
    values = values.drop(columns=extra)
    if values.empty:
        raise InputError(
            f"{table.name} holds no fractions. It needs a row per sample and a column per cell type."
        )
    totals = values.dropna().sum(axis=1)
    if abs(totals.median() - 100) < 5 and totals.max() < 100 * (1 + _SUM_SLACK):
        values, totals = values / 100, totals / 100
        notes.append(f"{table.name} holds percentages; they were divided by 100.")
    scores = bool(totals.quantile(0.9) > 1 + _SUM_SLACK or (values < -_SUM_SLACK).any(axis=None))
    if scores:
        notes.append(f"The rows of {table.name} do not add up to 1, so they are taken as scores.")

    def marked(name: str, word: str) -> pd.Series:
        cells = text.loc[:, text.columns.str.casefold() == name]
        return cells.map(lambda cell: str(cell).strip().casefold()).eq(word).any(axis=1)

    return Fractions(
        values=values,
        sheet=text.loc[:, ~text.columns.str.casefold().isin(["verdict", "reason", "data"])],
        unreliable=marked("verdict", "unreliable"),
        scores=scores,
        name=table.name,
        simulated=bool(marked("data", "simulated").any() or values.index.str.fullmatch(_DEMO_SAMPLE).all()),
        notes=tuple(notes),
    )


def _by_sample(table: Matrix) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The table's numbers and its text, each with one row per sample."""
    values, text, notes = table.values, table.text, list(table.notes)
    if _familiar(values.index).mean() > max(0.5, _familiar(values.columns).sum() / max(values.shape[1], 1)):
        values, text = values.T, pd.DataFrame()
        notes.append(f"{table.name} has cell types in rows; it was turned round.")
    values = values.rename(index=_unguarded, columns=_unguarded).rename_axis(index="sample", columns=None)
    for labels in (values.index, values.columns):
        if labels.has_duplicates:
            repeated = listing(labels[labels.duplicated()].unique())
            raise InputError(f"{table.name} has {repeated} more than once. Keep one.")
    if np.isinf(values).any(axis=None):
        raise InputError(
            f"{table.name} has an infinite value for {listing(values.index[np.isinf(values).any(axis=1)])}."
        )
    text = text.rename(index=_unguarded).reindex(values.index).set_axis(text.columns.astype(str), axis=1)
    for name in text.columns[_familiar(text.columns)]:
        words = text[name][pd.to_numeric(text[name], errors="coerce").isna()].dropna()
        if 0 < 2 * len(words) < len(text):
            raise InputError(
                f"{table.name} has '{words.iloc[0]}' for {name} of {words.index[0]}. Write a number there."
            )
    return values, text, notes


def _sheet_columns(values: pd.DataFrame) -> list[str]:
    """Numeric columns such as age: those without which the rest add up to a whole."""
    unfamiliar = ~_familiar(values.columns)
    for extra in (values.columns[unfamiliar], values.columns[unfamiliar & (values > 1).any()]):
        totals = values.drop(columns=extra).dropna().sum(axis=1)
        if len(extra) and any(((totals / whole - 1).abs() < 0.005).all() for whole in (1, 100)):
            return list(extra)
    return []


def _familiar(names: pd.Index) -> np.ndarray:
    return np.array([classify(str(name)) is not None for name in names], dtype=bool)


def _unguarded(label: str) -> str:
    """Undo the apostrophe with which exports keep a spreadsheet from running a label."""
    return _FORMULA_GUARD.sub("", label)
