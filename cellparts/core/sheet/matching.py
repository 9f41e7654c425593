"""Matching a sheet's rows to the samples: which column identifies them, and whether by sample or patient."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from ..model import InputError
from ..model.messages import count, listing
from .names import BARCODE, PATIENT_LENGTH, barcode, match_names, match_parts
from .patients import SAMPLE_TYPE, barcode_columns, names_patients, patient_column
from .repeats import merge_repeats
from .tidying import tidy_cells

ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d(_\w+)?", re.IGNORECASE)
"""A long number after Excel has rounded it."""

_CHIP = re.compile(r"(sentrix|slide|chip|beadchip)(id|barcodea?|)|barcode")
_POSITION = re.compile(r"(sentrix|chip|array|)positiona?|array")
_ID_NAME = re.compile(r"sample|name|(^|[\W_])id$|barcode|accession", re.IGNORECASE)
_UNNAMED = re.compile(r"column \d+|index|Unnamed: \d+|no?\.?|#|row", re.IGNORECASE)


class _Key(NamedTuple):
    """A column of identifiers, and by sample the one that stands for it."""

    label: str
    cells: pd.Series
    found: dict[str, str]

    @property
    def of_patients(self) -> bool:
        """Whether its rows describe patients rather than samples."""
        codes = map(barcode, self.found.values())
        return names_patients(self.label) or any(len(code) == PATIENT_LENGTH for code in codes)


def match_sheet(
    sheet: pd.DataFrame, samples: pd.Index, name: str = "the sheet", *, aliases: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The sheet with one row per sample, in their order, and notes on how it was matched.

    Args:
        sheet: text cells, with the identifiers in any column.
        aliases: further names of the samples, by sample, such as GEO's titles or their patients.
    """
    wanted, sheet = list(samples), _one_row_per_array(sheet)
    key = _best_key(sheet, wanted)
    for _, alias in aliases.items() if aliases is not None and len(key.found) < len(wanted) else ():
        if alias.is_unique or names_patients(str(alias.name)):
            other = _best_key(sheet, list(alias.dropna().unique()))
            found = {sample: other.found[known] for sample, known in alias.items() if known in other.found}
            key = other._replace(found=found) if len(found) > len(key.found) else key
    if (turned := _turned(sheet, wanted, key)) is not None:
        return match_sheet(turned, samples, name)
    label, keys, found = key
    if not found:
        raise InputError(
            f"No row of {name} matches a sample. The samples are called {listing(wanted, 3)}; its column "
            f"'{label}' holds {listing(keys.dropna().unique(), 3)}. One column must hold the samples' names. "
            + _rounded_by_excel(sheet, name)
        )
    used = keys.isin(list(found.values()))
    counters = [column for column, cells in sheet.items() if _counts_rows(column, cells)]
    rows = sheet[used].drop(columns=counters).assign(**{label: keys[used]})
    rows, notes = tidy_cells(rows.set_index(label), name)
    rows, merging = merge_repeats(rows, name, by_patient=key.of_patients)
    owners = pd.Series([found.get(sample) for sample in wanted], samples, dtype="str")
    rows = rows.reindex(owners).set_axis(samples)
    rows, additions = with_barcode_columns(rows, always=key.of_patients)
    if owners.nunique() < owners.count() and patient_column(rows) is None:
        rows[label if names_patients(label) else "patient"] = owners  # samples that share a row
    notes += [*merging, *_matching_notes(sheet, key, wanted, name), *additions]
    return rows.rename(columns={"sample": "sample (sheet)"}), notes


def with_barcode_columns(sheet: pd.DataFrame, *, always: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """The sheet and what its samples' TCGA barcodes say. Unless ``always``, only what tells them apart."""
    added = barcode_columns(sheet.index).drop(columns=sheet.columns, errors="ignore")
    if SAMPLE_TYPE in added and added[SAMPLE_TYPE].nunique() < 2 and not always:
        added = added.drop(columns=SAMPLE_TYPE)
    notes = (
        [f"Added {' and '.join(added.columns)}, from the samples' TCGA barcodes."] if added.shape[1] else []
    )
    return sheet.join(added), notes


def samples_matched(sheet: pd.DataFrame, samples: pd.Index) -> int:
    """How many of the samples have a row."""
    return len(_best_key(sheet, list(samples)).found)


def _matching_notes(sheet: pd.DataFrame, key: _Key, samples: list[str], name: str) -> Iterator[str]:
    unused = ~key.cells.isin(list(key.found.values()))
    if loose := [f"{own} → {sample}" for sample, own in key.found.items() if own != sample]:
        yield f"Matched {count(len(loose), 'sample')} to {name} by '{key.label}': {listing(loose, 2)}."
    if absent := [sample for sample in samples if sample not in key.found]:
        missing = f"In {name} there is no row for {count(len(absent), 'sample')}: {listing(absent)}."
        yield f"{missing} {_rounded_by_excel(sheet[unused], name)}".strip()
    if len(spare := key.cells[unused].dropna()):
        yield f"Left out {count(len(spare), 'row')} of {name} with no sample: {listing(spare.unique())}."


def _one_row_per_array(sheet: pd.DataFrame) -> pd.DataFrame:
    """The GDC lists an array's red and green IDAT files as two rows; the green one stands for both."""
    for _, cells in sheet.filter(regex="(?i)file").items():
        green = cells.str.replace(r"(?i)_red(\.idat)", r"_grn\1", regex=True).str.lower()
        is_red = cells.str.contains(r"_red\.idat", case=False, na=False)
        sheet = sheet.drop(cells.index[is_red & green.isin(cells.str.lower())], errors="ignore")
    return sheet


def _counts_rows(column: str, cells: pd.Series) -> bool:
    return bool(_UNNAMED.fullmatch(column) and cells.is_unique and cells.str.isdecimal().all())


def _possible_keys(sheet: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Each column, and each chip joined with its position."""
    yield from sheet.items()
    plain = {re.sub(r"[\W_]", "", str(column).lower()): column for column in sheet}
    for chip in (column for name, column in plain.items() if _CHIP.fullmatch(name)):
        for position in (column for name, column in plain.items() if _POSITION.fullmatch(name)):
            yield f"{chip} + {position}", sheet[chip] + "_" + sheet[position]


def _best_key(sheet: pd.DataFrame, samples: list[str]) -> _Key:
    """The column that matches most samples. Among equals, one named like an identifier beats a counter.

    Parts of names count only if no column matches whole names.
    """
    columns = dict(_possible_keys(sheet))
    distinct = {label: cells.dropna().unique().tolist() for label, cells in columns.items()}
    order = sorted(
        columns,
        key=lambda label: (
            bool(_UNNAMED.fullmatch(label)),
            not _ID_NAME.search(label),
            -len(distinct[label]),
        ),
    )
    keys = [_Key(order[0], columns[order[0]], {})]
    for label in order:
        most = max(len(key.found) for key in keys)
        if len(distinct[label]) > most < len(samples) or any(map(BARCODE.match, distinct[label][:1])):
            keys.append(_Key(label, columns[label], match_names(distinct[label], samples)))
    if not any(key.found for key in keys):
        for label in filter(
            lambda label: _ID_NAME.search(label) or names_patients(label) or label == sheet.columns[0], order
        ):
            found = match_parts(distinct[label], samples, shared=names_patients(label))
            keys.append(_Key(label, columns[label], found))
    # In a sheet of samples, a patient's row would give a normal sample the details of the tumour.
    of_samples = [key for key in keys if key.found and _names_tcga_samples(key)]
    return max(of_samples or keys, key=lambda key: len(key.found))


def _names_tcga_samples(key: _Key) -> bool:
    return all(len(barcode(name)) > PATIENT_LENGTH for name in key.found.values())


def _turned(sheet: pd.DataFrame, samples: list[str], key: _Key) -> pd.DataFrame | None:
    """The sheet put right, if it has its samples across the top or has no header."""
    in_header = match_names(sheet.columns, [sample for sample in samples if sample not in key.found])
    first = sheet.iloc[:, 0]
    if len(in_header) > max(1, len(key.found)) and len(sheet) <= 500 and first.nunique() == len(first):
        return sheet.set_index(sheet.columns[0]).T.rename_axis(index="sample id", columns=None).reset_index()
    if key.label in in_header.values() and (key.found or len(samples) == 1) and key.label != "sample id":
        others = iter(["group", *(f"column {number}" for number in range(3, sheet.shape[1] + 1))])
        names = ["sample id" if column == key.label else next(others) for column in sheet]
        return pd.DataFrame([list(sheet.columns), *sheet.to_numpy()], columns=names, dtype="str")
    return None


def _rounded_by_excel(sheet: pd.DataFrame, name: str) -> str:
    """A sentence on identifiers that Excel has damaged, if there are any."""
    for label, column in sheet.items():
        if len(damaged := column[column.str.fullmatch(ROUNDED.pattern, case=False, na=False)]):
            other = sheet.iloc[:, 0] if label != sheet.columns[0] else pd.Series(sheet.index + 1, sheet.index)
            return (
                f"In {name}, Excel has rounded {label} to {damaged.iloc[0]} in the "
                f"{count(len(damaged), 'row')} {listing(other[damaged.index])}. "
                "The digits are lost: type them again in a column formatted as text."
            )
    return ""
