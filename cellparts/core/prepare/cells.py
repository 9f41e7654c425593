"""A single-cell matrix to labelled, linear values under current gene symbols, in place to spare memory."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..model import Cells, ChoiceError, InputError
from ..model.messages import choose, count, listing
from ..sheet.matching import match_sheet
from .genes import GeneTables, name_genes
from .rna_scale import LOG_BASES, RnaScale

MOST_TYPES = 200

_TYPE_COLUMNS = (
    r"cell.?types?",
    r".*cell.?type.*",
    r".*(annotation|label).*",
    r"type|class|(active.)?ident|group",
)
_DONOR_COLUMNS = (
    r"(donor|patient|subject|individual|ind).?(id|name)?",
    r"(donor|patient|subject).*",
    r"sample.?(id|name)?|orig.ident",
)
_UNLABELLED = ("", "unknown", "unassigned", "undetermined", "unlabelled", "unlabeled", "nan", "na", "doublet")
_HIGHEST_LOG = 21  # log2 of two million
_CELLS_INSPECTED = 200
_BLOCK = 4_000_000


@dataclass(frozen=True, eq=False)
class RawCells:
    """Cells × genes as in the file. A feature that is no gene has no name."""

    counts: csr_array
    genes: pd.Index
    sheet: pd.DataFrame
    notes: tuple[str, ...] = ()


def labelled(
    raw: RawCells,
    genes: GeneTables,
    labels: pd.DataFrame | None = None,
    *,
    label_column: str | None = None,
    donor_column: str | None = None,
    scale: str | None = None,
) -> Cells:
    """Join a matrix to its labels, and drop cells with no label or no counts. This uses up ``raw``."""
    sheet, notes = raw.sheet, list(raw.notes)
    if sheet.index.has_duplicates:
        if labels is not None:
            repeated = listing(sheet.index[sheet.index.duplicated()].unique(), 3)
            raise InputError(f"Several cells are named {repeated}, so labels cannot be matched. Rename them.")
        sheet = sheet.set_axis([f"{cell}:{row}" for row, cell in enumerate(sheet.index, 1)])
    if labels is not None:
        given, _ = match_sheet(labels, sheet.index, "the labels")
        sheet = given.join(sheet.drop(columns=given.columns, errors="ignore"))
    label_column = _type_column(sheet, label_column)
    donor_column = _column(sheet.drop(columns=label_column), donor_column, _DONOR_COLUMNS)
    types = sheet[label_column].str.replace("[\\s\xa0]+", " ", regex=True).str.strip()
    sheet = sheet.assign(cell_type=types, **({"donor": sheet[donor_column]} if donor_column else {}))
    donors = f"from {donor_column}" if donor_column else "are not given"
    notes.append(f"Cell types are from the column {label_column}; donors {donors}.")

    counts, symbols, repairs = _merge_genes(_linear(raw.counts, scale, notes), raw.genes, genes)
    usable = (types.notna() & ~types.str.lower().isin(_UNLABELLED)).to_numpy() & (counts.sum(axis=1) > 0)
    if not usable.any():
        raise InputError(
            f"No cell has both counts and a type. They are named like {listing(sheet.index[:3])}."
        )
    if not usable.all():
        counts, sheet = _keep_rows(counts, usable), sheet[usable]
        notes.append(f"Left out {count((~usable).sum(), 'cell')} with no type or no counts.")
    return Cells(counts=counts, genes=symbols, sheet=sheet.rename_axis("cell"), notes=(*notes, *repairs))


def _column(sheet: pd.DataFrame, wanted: str | None, patterns: tuple[str, ...]) -> str | None:
    if wanted:
        return choose(wanted, sheet.columns, "column of the cells' labels")
    matches = (name for pattern in patterns for name in sheet if re.fullmatch(pattern, name, re.IGNORECASE))
    return next((name for name in matches if sheet[name].nunique() < sheet[name].count()), None)


def _type_column(sheet: pd.DataFrame, wanted: str | None) -> str:
    if sheet.columns.empty:
        raise InputError("The cells have no labels. Give a table with each cell's name and cell_type.")
    name = _column(sheet, wanted, _TYPE_COLUMNS) or (sheet.columns[0] if sheet.shape[1] == 1 else None)
    if name is None:
        raise ChoiceError("No column of the labels is called cell_type.", "label_column", sheet)
    if (types := sheet[name].nunique()) > MOST_TYPES:
        raise InputError(
            f"The column {name} has {types:,} distinct values, past the limit of {MOST_TYPES} cell types. "
            "Choose another label column."
        )
    return name


def _keep_rows(counts: csr_array, kept: np.ndarray) -> csr_array:
    counts.data[np.repeat(~kept, np.diff(counts.indptr))] = 0
    counts.eliminate_zeros()
    starts = counts.indptr[np.append(kept, True)]
    return csr_array((counts.data, counts.indices, starts), (kept.sum(), counts.shape[1]))


def _linear(counts: csr_array, scale: str | None, notes: list[str]) -> csr_array:
    """Undo a log(x + 1), noting it. Refuse scaled values."""
    if not np.isfinite(counts.data.sum()):
        counts.data[~np.isfinite(counts.data)] = 0
    if counts.data.min(initial=0) < 0:
        raise InputError(
            f"It has negative values, down to {counts.data.min():.3g}, as z-scores do. "
            "Use the counts, or their logs before scaling."
        )
    scale = RnaScale.named(scale).transform or _scale(counts)
    if scale in LOG_BASES:
        if counts.data.max(initial=0) * np.log2(LOG_BASES[scale]) > 2 * _HIGHEST_LOG:
            raise InputError(f"Values up to {counts.data.max():,.6g} cannot be {scale} values.")
        counts.data *= np.log(LOG_BASES[scale])
        np.expm1(counts.data, out=counts.data)
        notes.append(f"Took the values as {scale}(x + 1) and made them linear.")
    totals = counts[:_CELLS_INSPECTED].sum(axis=1)
    if len(totals) > 1 and totals.std() < 0.05 * totals.mean():
        notes.append(
            "The cells all have about the same total, so their sizes are lost, and shares of cells "
            "become shares of mRNA. Use raw counts if you have them."
        )
    return counts


def _merge_genes(
    counts: csr_array, ids: pd.Index, genes: GeneTables
) -> tuple[csr_array, pd.Index, list[str]]:
    """One column for each gene. Columns with no name, such as antibody tags, are dropped."""
    names, notes = name_genes(ids, genes)
    column, distinct = names.where(names != "").factorize()
    if 2 * len(distinct) <= (column >= 0).sum() or distinct.empty:
        raise InputError(
            f"Its features ({listing(ids[:3])}) are not gene names. In a table, put the names first."
        )
    if len(distinct) < len(names):
        for start in range(0, counts.nnz, _BLOCK):
            part = slice(start, start + _BLOCK)
            moved = column[counts.indices[part]]
            counts.data[part][moved < 0] = 0
            counts.indices[part] = np.maximum(moved, 0)
        counts = csr_array((counts.data, counts.indices, counts.indptr), (counts.shape[0], len(distinct)))
    if len(repeated := names[names.duplicated() & (names != "")].unique()):
        notes.append(f"Summed the rows of {count(len(repeated), 'repeated gene')}: {listing(repeated)}.")
    counts.eliminate_zeros()
    counts.sum_duplicates()
    return counts, distinct.rename("gene"), notes


def _scale(counts: csr_array) -> str:
    """Small values that are not whole are logs, in the base that makes the cells' totals most alike."""
    some = counts[:: max(1, counts.shape[0] // _CELLS_INSPECTED)].astype(float)
    if not (some.data % 1).any() or not 1 < some.data.max() <= _HIGHEST_LOG:
        return "linear"

    def unevenness(base: float | None) -> float:
        totals = (some if base is None else (some * np.log(base)).expm1()).sum(axis=1)
        return float(totals[totals > 0].std() / totals[totals > 0].mean())

    spreads = {"linear": unevenness(None)} | {name: unevenness(base) for name, base in LOG_BASES.items()}
    evenest = min(spreads, key=lambda name: spreads[name])
    if spreads[evenest] < 0.05:
        return evenest
    return "ln" if some.data.max() < 10 else "log2"
