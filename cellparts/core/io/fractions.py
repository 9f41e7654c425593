"""Cell fractions as an input: a Result, the table that ``deconvolve`` writes, or another tool's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ..model import InputError, Result
from ..model.labels import tumour_types
from ..model.messages import choose, listing
from ..model.number_text import unguarded
from ..model.tree import classify
from ..sheet.matching import with_barcode_columns
from ..sheet.names import match_names, match_parts
from .files import File
from .folders import only_file
from .formats.excel import is_workbook, workbook_sheets
from .formats.known import HDF5_START
from .sheets import SHEET_TAB, SheetSource, matched_sheets, read_sheet
from .tables import Matrix, read_matrix
from .upload import Source

FractionUnit = Literal["shares", "scores"]
UNRELIABLE_REASONS = UNRELIABLE_FIT, FAILED_QUALITY = "unreliable fit", "failed quality control"
IGNORED_COLUMN = "types to ignore"
"""The column in which a table of fractions lists the cell types that could not be measured reliably."""

_FIT_FIGURE = re.compile(
    r".* (lower|upper|detection limit)|p.?value|(pearson.)?correlation|rmse|markers|coverage|error",
    re.IGNORECASE,
)
_TOTAL_SCORE = re.compile(r"(absolute|immune|stroma|microenvironment).?score.*", re.IGNORECASE)
"""CIBERSORTx and xCell write these totals beside their scores."""
_DEMO_SAMPLE = r"sim-\d+"
_SUM_SLACK = 0.25


@dataclass(frozen=True, kw_only=True, eq=False)
class Fractions:
    """A composition from any source.

    Attributes:
        values: samples × cell types; shares are on 0–1.
        sheet: a row for each sample, in that order.
        scores: the values are not shares of a whole.
        in_doubt: they may be scores, or shares of a part of each sample.
        ignored_types: the cell types that could not be measured reliably, which give no finding.
        result: the run that they come from, if one was given.
    """

    values: pd.DataFrame
    sheet: pd.DataFrame
    unreliable: pd.Series
    scores: bool = False
    in_doubt: bool = False
    ignored_types: tuple[str, ...] = ()
    result: Result | None = None
    name: str = "fractions"
    simulated: bool = False
    notes: tuple[str, ...] = ()

    def tumour_among(self, cell_types: Iterable[str]) -> list[str]:
        """Those of these types that stand for tumour, by the run's panel if there is one."""
        return tumour_types(cell_types, self.result.panel if self.result else None)

    def unusable(self, keep_unreliable: bool = False) -> dict[str, str]:
        """By sample, why its figures should be left out of an analysis."""
        unreliable = self.values.index[self.unreliable & (not keep_unreliable)]
        unfitted = self.values.index[self.values.isna().any(axis=1)]
        return dict.fromkeys(unreliable, UNRELIABLE_FIT) | dict.fromkeys(unfitted, "no fractions")

    def for_samples(self, samples: pd.Index) -> "Fractions":
        """The same rows under these samples' names and in their order; NaN for a sample that has none."""
        names = self.values.index
        matched = match_names(names, samples) or match_parts(names, samples, shared=False)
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


def read_fractions(
    source: FractionSource, *, sheet: SheetSource | None = None, unit: FractionUnit | None = None
) -> Fractions:
    """Read samples × cell types, either way round, as shares, percentages or scores.

    A ``verdict`` column marks unreliable samples. Intervals and figures of fit are set aside, and any
    other column that is no cell type joins the sample sheet, where ``sheet`` has the last word.
    ``unit`` says what a table holds, where the totals of its rows do not.
    """
    if isinstance(source, Fractions):
        fractions = source
    elif isinstance(source, Result):
        fractions = Fractions(
            values=source.fractions,
            sheet=source.sheet,
            unreliable=source.unreliable,
            scores=source.unit == "scores",
            ignored_types=source.ignored_types,
            result=source,
            simulated=source.simulated,
        )
    else:
        fractions = _from_source(source, unit and choose(unit, ("shares", "scores"), "kind of fractions"))
    own, notes = fractions.sheet, list[str]()
    if sheet is not None:
        matched, notes = matched_sheets(sheet, fractions.values.index, own)
        own = matched.join(own.drop(columns=matched.columns, errors="ignore"))
    own, additions = with_barcode_columns(own)
    return replace(fractions, sheet=own, notes=(*fractions.notes, *notes, *additions))


def _from_source(source: Source | pd.DataFrame, unit: str | None) -> Fractions:
    """Of the workbook that ``deconvolve`` writes, take the fractions and the sample sheet."""
    if isinstance(source, pd.DataFrame):
        return _from_table(read_matrix(source), unit)
    file = only_file(source)
    if file.head.startswith(HDF5_START):
        return _from_h5ad(file, unit)
    tabs = list(workbook_sheets(file)) if is_workbook(file) else []
    tab = next((name for name in ("Fractions", "Scores") if name in tabs), None)
    fractions = _from_table(read_matrix(file, table=tab), unit or ("scores" if tab == "Scores" else None))
    return (
        read_fractions(fractions, sheet=read_sheet(file, table=SHEET_TAB)) if SHEET_TAB in tabs else fractions
    )


def _from_h5ad(file: File, unit: str | None) -> Fractions:
    """The h5ad file that ``deconvolve`` writes also states its unit, and the cell types to ignore."""
    import h5py

    table = read_matrix(file)
    with file.seekable() as stream, h5py.File(stream) as content:
        if "uns/cellparts/unit" not in content:
            return _from_table(table, unit)
        scores, ignored = content["uns/cellparts/unit"][()] == b"scores", content["var/ignored"][()]
    fractions = _from_table(table, unit or ("scores" if scores else "shares"))
    return replace(fractions, ignored_types=tuple(table.values.columns[: len(ignored)][ignored]))


def _from_table(table: Matrix, unit: str | None) -> Fractions:
    values, text, notes = _by_sample(table)
    totals_of_scores = list(filter(_TOTAL_SCORE.fullmatch, values))
    if _familiar(values.columns.difference(totals_of_scores)).any():
        values = values.drop(columns=totals_of_scores)
    values = values.drop(columns=list(filter(_FIT_FIGURE.fullmatch, values))).dropna(axis=1, how="all")
    extra = _sheet_columns(values)
    text = text.join(values[extra].map("{:.15g}".format, na_action="ignore"))
    values = values.drop(columns=extra)
    if values.empty:
        raise InputError(
            f"{table.name} holds no fractions. It needs a row per sample and a column per cell type."
        )
    totals = values.dropna().sum(axis=1)
    in_percent = totals.max() < 100 * (1 + _SUM_SLACK) and unit != "scores"
    if in_percent and (_add_up(totals / 100) or (unit == "shares" and totals.median() > 1 + _SUM_SLACK)):
        values, totals = values / 100, totals / 100
        notes.append(f"{table.name} holds percentages; they were divided by 100.")
    negative = bool((values < -_SUM_SLACK).any(axis=None))
    if unit is None and (negative or not _add_up(totals)):
        span = f"The rows of {table.name} add up to between {totals.min():.3g} and {totals.max():.3g}"
        # A poor unconstrained fit scatters around 1, on both sides.
        ceiling = 1.25 if abs(totals.median() - 1) < 0.15 else 1.05
        if negative or totals_of_scores or totals.quantile(0.9) > ceiling:
            unit = "scores"
            notes.append(f"{span}{', with negative values' * negative}, so they are taken as scores.")
        else:
            notes.append(f"{span}: they may be scores, or shares of only some of the cells.")
    ignored = text.pop(IGNORED_COLUMN).dropna() if IGNORED_COLUMN in text else pd.Series([], dtype="str")

    def marked(name: str, word: str) -> pd.Series:
        cells = text.loc[:, text.columns.str.casefold() == name]
        return cells.map(lambda cell: str(cell).strip().casefold()).eq(word).any(axis=1)

    return Fractions(
        values=values,
        sheet=text.loc[:, ~text.columns.str.casefold().isin(["verdict", "reason", "data"])],
        unreliable=marked("verdict", "unreliable"),
        scores=unit == "scores",
        in_doubt=unit is None and not _add_up(totals),
        ignored_types=tuple(values.columns.intersection(ignored.str.split("; ").explode())),
        name=table.name,
        simulated=bool(marked("data", "simulated").any() or values.index.str.fullmatch(_DEMO_SAMPLE).all()),
        notes=tuple(notes),
    )


def _add_up(totals: pd.Series) -> bool:
    """Whether nearly all rows add up to about 1, as those of an unconstrained fit still do."""
    return bool(abs(totals.median() - 1) < 0.15 and ((totals - totals.median()).abs() < 0.12).mean() >= 0.8)


def _by_sample(table: Matrix) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The table's numbers and its text, each with one row per sample."""
    values, text, notes = table.values, table.text, list(table.notes)
    if _familiar(values.index).mean() > max(0.5, _familiar(values.columns).sum() / max(values.shape[1], 1)):
        values, text = values.T, pd.DataFrame()
        notes.append(f"{table.name} has cell types in rows; it was turned round.")
    values = values.rename(index=unguarded, columns=unguarded).rename_axis(index="sample", columns=None)
    for labels in (values.index, values.columns):
        if labels.has_duplicates:
            repeated = listing(labels[labels.duplicated()].unique())
            raise InputError(f"{table.name} has {repeated} more than once. Keep one.")
    if np.isinf(values).any(axis=None):
        raise InputError(
            f"{table.name} has an infinite value for {listing(values.index[np.isinf(values).any(axis=1)])}."
        )
    text = text.rename(index=unguarded).reindex(values.index).set_axis(text.columns.astype(str), axis=1)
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
