"""Gene identifiers: every spelling of a human gene becomes its current symbol."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ..model.messages import count, listing

LEAST_KNOWN = 0.2
"""With a smaller share of known names, a table is not of human genes, and its names stay."""

_ENSEMBL = r"(?i)^(?:\S+[_|:])?(ENS[A-Z]*G\d{11})(?:[._|: ].*)?$"
_ANNOTATED = r"^([A-Za-z][^|]*?)(?:\|.*| \(\w+\))$"
_DAY_MONTH = re.compile(r"X?(\d\d?)[-. ]([a-z]{3})t?(?:[-. ]\d{2,4})?|([a-z]{3})[-. ](\d\d)", re.IGNORECASE)
_ISO_DATE = re.compile(r"X?(20\d\d)[-.](\d\d)[-.](\d\d)(?:[ T.].*)?")
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_EXCEL_DAYS = range(36526, 55000)
_MONTHS = {"mar": 3, "sep": 9, "oct": 10, "dec": 12}
_STEMS = {3: ("MARCH", "MARC"), 9: ("SEPT",), 10: ("OCT",), 12: ("DEC",)}


@dataclass(frozen=True, eq=False)
class GeneTables:
    """What is known of human genes.

    Attributes:
        symbols: the current symbol, by the ``spelling`` of any symbol, alias, Ensembl or Entrez id.
        lengths: merged-exon length in bases, by current symbol.
        coding: the symbols of protein-coding genes.
        tpm_profiles: genes × cell types that are known to be in TPM, as a yardstick for other tables.
    """

    symbols: pd.Series
    lengths: pd.Series
    coding: pd.Index
    tpm_profiles: pd.DataFrame

    def non_coding(self, symbols: pd.Index) -> pd.Index:
        """Those of the symbols that are known genes but code for no protein."""
        return symbols.intersection(self.lengths.index).difference(self.coding)


def spelling(names: pd.Index) -> pd.Index:
    """One form for names that differ by letter case or by R's dots for dashes."""
    return names.str.upper().str.replace(".", "-", regex=False)


def share_of_genes(ids: Iterable[object], genes: GeneTables) -> float:
    """The share of identifiers that are Ensembl ids, or gene names in any letter case."""
    names = _bare(_text(ids))
    found = _look_up(names, genes).notna() | names.str.match(_ENSEMBL)
    return float(found.mean()) if len(names) else 0.0


def gene_symbols(ids: Iterable[object], genes: GeneTables) -> pd.Index:
    """The current symbol of each identifier. Unknown ones, and those of other species, stay."""
    text = _text(ids)
    return _resolve(text, genes)[0].where(lambda names: names != "", text).pipe(pd.Index)


def name_genes(ids: Iterable[object], genes: GeneTables) -> tuple[pd.Index, list[str]]:
    """The name that each row goes by, blank where it must be left out, and a note on each repair."""
    text = _text(ids)
    names, dates = _resolve(text, genes)
    notes = []
    if blank := (text == "").sum():
        notes.append(f"Left out {count(blank, 'row')} with a blank identifier.")
    copies = text.str.upper().str.endswith("_PAR_Y")
    if copies.any():
        names[copies] = ""
        notes.append(f"Left out {count(copies.sum(), '_PAR_Y copy', '_PAR_Y copies')} of X-chromosome genes.")
    if repaired := [f"{text[row]} → {meant[0]}" for row, meant in dates.items() if len(meant) == 1]:
        notes.append(f"Restored {count(len(repaired), 'gene')} that had become dates: {listing(repaired)}.")
    if unclear := [f"{text[row]} ({' or '.join(meant)})" for row, meant in dates.items() if len(meant) > 1]:
        notes.append(
            f"Left out {count(len(unclear), 'row')} named by an ambiguous date: {listing(unclear)}. "
            "Export the table again with the gene column as text."
        )
    renamed = (names != text) & (names != "") & ~names.index.isin(list(dates))
    if renamed.any():
        examples = listing(text[renamed] + " → " + names[renamed].to_numpy(), 3)
        notes.append(f"Gave {count(renamed.sum(), 'gene')} the current name: {examples}.")
    return pd.Index(names, name="gene"), notes


def standardise_genes(
    values: pd.DataFrame, genes: GeneTables, *, average: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """Linear values under current symbols. Rows of one gene are summed, or averaged for array probes."""
    names, notes = name_genes(values.index, genes)
    table = values.set_axis(names)
    if (names == "").any():
        table = table[names != ""]
    repeated = table.index.duplicated(keep=False)
    if repeated.any():
        groups = table[repeated].groupby(level=0, sort=False)
        merged = groups.mean() if average else groups.sum(min_count=1)
        table = pd.concat([table[~repeated], merged]).loc[table.index.unique()]
        how = "Averaged" if average else "Summed"
        notes.append(f"{how} the rows of {count(len(merged), 'repeated gene')}: {listing(merged.index)}.")
    return table, notes


def _text(ids: Iterable[object]) -> pd.Index:
    return pd.Index(ids if isinstance(ids, pd.Index) else list(ids)).astype("str").fillna("").str.strip()


def _bare(text: pd.Index) -> pd.Index:
    """Without an Ensembl id's version, or the Entrez id after a symbol as in ``CD8A|925``."""
    return text.str.replace(_ENSEMBL, r"\1", regex=True).str.replace(_ANNOTATED, r"\1", regex=True)


def _look_up(names: pd.Index, genes: GeneTables) -> pd.Series:
    found = genes.symbols.reindex(spelling(names)).reset_index(drop=True)
    numbers = np.asarray(names.str.isdecimal())
    if numbers.any() and not (numbers.mean() >= 0.9 and _are_entrez(names[numbers], found[numbers])):
        return found.mask(numbers)
    return found


def _are_entrez(numbers: pd.Index, found: pd.Series) -> bool:
    """Unlike row numbers, even selected ones, Entrez ids are sparse, and nearly all known or very high."""
    ids = numbers.astype(float)
    return bool(np.ptp(ids) >= 1.5 * len(ids) and (found.notna().mean() > 0.9 or ids.max() > 100_000))


def _resolve(text: pd.Index, genes: GeneTables) -> tuple[pd.Series, dict[int, list[str]]]:
    """Each row's name, blank for an ambiguous date; and by row, the genes that a date may stand for."""
    bare = _bare(text)
    found = _look_up(bare, genes)
    like_mouse = np.asarray(bare.str.fullmatch(r"[A-Z][a-z][^A-Z]*"))
    if not len(text) or found.notna().mean() < LEAST_KNOWN or like_mouse.mean() > 0.5:
        return pd.Series(bare.where(bare.str.match(_ENSEMBL), text)), {}
    names = found.fillna(pd.Series(bare))
    suspects = found.isna() & np.asarray(text.str.match(r"X?\d|[A-Za-z]{3}[-. ]\d\d$"))
    if np.mean(text.str.isdecimal()) > 0.5:
        return names, {}
    dates = {
        row: meant for row in np.flatnonzero(suspects).tolist() if (meant := _dated_genes(text[row], genes))
    }
    for row, meant in dates.items():
        names[row] = meant[0] if len(meant) == 1 else ""
    return names, dates


def _dated_genes(text: str, genes: GeneTables) -> list[str]:
    """The genes that a spreadsheet would have turned into this date."""
    if parts := _DAY_MONTH.fullmatch(text):
        month, day = _MONTHS.get((parts[2] or parts[3]).lower(), 0), int(parts[1] or parts[4])
    elif parts := _ISO_DATE.fullmatch(text):
        month, day = int(parts[2]), int(parts[3])
    elif text.isdecimal() and int(text) in _EXCEL_DAYS:
        month, day = (_EXCEL_DAY_ZERO + timedelta(int(text))).timetuple()[1:3]
    else:
        return []
    stems = ("SEP",) if (month, day) == (9, 15) else _STEMS.get(month, ())
    return list(genes.symbols.reindex([f"{stem}{day}" for stem in stems]).dropna())
