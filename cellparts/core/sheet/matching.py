"""Matching names and sheet rows to samples, through what R, Excel and archives do to identifiers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from ..model import InputError
from ..model.messages import count, listing
from .tidying import tidy_cells

BARCODE = re.compile(r"(TCGA)[-._](\w\w)[-._](\w{4})(?:[-._](\d\d)([A-Z])?)?(?![^\W_])", re.IGNORECASE)
ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d(_\w+)?", re.IGNORECASE)
"""A long number after Excel has rounded it."""

_EXTENSIONS = re.compile(
    r"(\.(methylation_array\.sesame\.level3betas|rna_seq\.augmented_star_gene_counts)|_(grn|red)(?=\.idat)"
    r"|\.(txt|[ct]sv|tab|xlsx?|parquet|rds|rda|rdata|idat|bam|counts|gz|bz2|xz|zst|zip))+$",
    re.IGNORECASE,
)
_CHIP = re.compile(r"(sentrix|slide|chip|beadchip)(id|barcodea?|)|barcode")
_POSITION = re.compile(r"(sentrix|chip|array|)positiona?|array")
_ID_NAME = re.compile(r"sample|name|(^|[\W_])id$|barcode|accession", re.IGNORECASE)
_UNNAMED = re.compile(r"column \d+|index|Unnamed: \d+|no?\.?|#|row", re.IGNORECASE)


def file_stem(path: str) -> str:
    """A file's name without its folders and the extensions of data files."""
    return _EXTENSIONS.sub("", re.split(r"[/\\]", path)[-1])


def match_names(names: Iterable[str], samples: Iterable[str]) -> dict[str, str]:
    """For each sample that has one, the name that stands for it.

    Exact matches come first. Looser spellings then count only where they pair one name with one
    sample. A TCGA patient's or sample's barcode stands for every longer one that starts with it.
    """
    free, waiting = dict.fromkeys(names), dict.fromkeys(samples)
    found: dict[str, str] = {}
    for spelling in _SPELLINGS:
        found |= _one_to_one(free, waiting, spelling)
        if not free or not waiting:
            return found
    shortened = {_barcode(name): name for name in free if BARCODE.fullmatch(name)}
    for sample in waiting:
        starts = (_barcode(sample)[:length] for length in (16, 15, 12))
        if name := next((shortened[start] for start in starts if start in shortened), None):
            found[sample] = name
    return found


def match_sheet(
    sheet: pd.DataFrame, samples: pd.Index, name: str = "the sheet", *, aliases: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The sheet with one row per sample, in their order, and notes on how it was matched.

    Args:
        sheet: text cells, with the identifiers in any column.
        aliases: further names of the samples, by sample, such as GEO's titles.
    """
    wanted = list(samples)
    label, keys, found = _best_key(sheet, wanted)
    for _, alias in aliases.items() if aliases is not None and len(found) < len(wanted) else ():
        if alias.notna().all() and alias.is_unique:
            by_alias = _best_key(sheet, list(alias))
            if len(by_alias[2]) > len(found):
                label, keys = by_alias[:2]
                found = {
                    sample: by_alias[2][other] for sample, other in alias.items() if other in by_alias[2]
                }
    if (turned := _turned(sheet, wanted, found, label)) is not None:
        return match_sheet(turned, samples, name)
    if not found:
        raise InputError(
            f"No row of {name} matches a sample. The samples are called {listing(wanted, 3)}; its column "
            f"'{label}' holds {listing(keys.dropna().unique(), 3)}. One column must hold the samples' names. "
            + _rounded(sheet, name)
        )
    used = keys.isin(list(found.values()))
    counters = [column for column, cells in sheet.items() if _counts_rows(column, cells)]
    rows = sheet[used].drop(columns=counters).assign(**{label: keys[used]})
    rows, notes = tidy_cells(rows.set_index(label), name)
    rows = _without_repeats(rows, name).reindex([found.get(sample) for sample in wanted]).set_axis(samples)
    if loose := [f"{found[sample]} → {sample}" for sample in found if found[sample] != sample]:
        notes.append(f"Matched {count(len(loose), 'sample')} to {name} by '{label}': {listing(loose, 2)}.")
    if absent := [sample for sample in wanted if sample not in found]:
        missing = f"In {name} there is no row for {count(len(absent), 'sample')}: {listing(absent)}."
        notes.append(f"{missing} {_rounded(sheet[~used], name)}".strip())
    if len(spare := keys[~used].dropna()):
        notes.append(f"Left out {count(len(spare), 'row')} of {name} with no sample: {listing(spare)}.")
    if any(len(_barcode(key)) == 12 < len(_barcode(sample)) for sample, key in found.items()):
        rows = rows.assign(tcga_sample_type=[_sample_type(sample) for sample in wanted])
        notes.append(
            "Matched samples to TCGA patients, and added tcga_sample_type to tell tumours from normals."
        )
    return rows.rename(columns={"sample": "sample (sheet)"}), notes


def samples_matched(sheet: pd.DataFrame, samples: pd.Index) -> int:
    """How many of the samples have a row."""
    return len(_best_key(sheet, list(samples))[2])


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _mangled(name: str) -> str:
    """The same for a name and for what R's ``make.names`` turns it into."""
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"[\W_]", ".", _folded(name)))


def _unpadded(name: str) -> str:
    """A spreadsheet drops the zeros of ``007``."""
    return re.sub(r"^x?0*(\d+)(\.0)?$", r"\1", _folded(name))


def _array_name(name: str) -> str:
    match = re.search(r"\d{10,12}_R\d\dC\d\d", name, re.IGNORECASE)
    return match[0].upper() if match else ""


def _accession(name: str) -> str:
    match = re.match(r"GSM\d+", file_stem(name), re.IGNORECASE)
    return match[0].upper() if match else ""


def _barcode(name: str) -> str:
    """Up to the 16 characters that name a TCGA vial; blank for any other name."""
    match = BARCODE.match(name)
    return ("-".join(filter(None, match.groups()[:4])) + (match[5] or "")).upper() if match else ""


def _sample_type(name: str) -> str | None:
    return {"0": "tumour", "1": "normal", "2": "control"}.get(_barcode(name)[13:14])


_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    _folded,
    _mangled,
    _unpadded,
    lambda name: _mangled(file_stem(name)),
    _array_name,
    _accession,
    lambda name: _barcode(name) if len(_barcode(name)) > 12 else "",
    lambda name: _barcode(name)[:15] if len(_barcode(name)) > 12 else "",
)


def _one_to_one(
    names: dict[str, None], samples: dict[str, None], spelling: Callable[[str], str]
) -> dict[str, str]:
    """The pairs that are alone under a spelling. They are taken out of both sides."""
    sides: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, texts in enumerate((samples, names)):
        for text in texts:
            sides[spelling(text)][side].append(text)
    pairs = {
        left[0]: right[0] for key, (left, right) in sides.items() if key and len(left) == len(right) == 1
    }
    for sample, name in pairs.items():
        del samples[sample], names[name]
    return pairs


def _counts_rows(column: str, cells: pd.Series) -> bool:
    return bool(_UNNAMED.fullmatch(column) and cells.is_unique and cells.str.isdecimal().all())


def _keys(sheet: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Each column, and each chip joined with its position."""
    yield from sheet.items()
    plain = {re.sub(r"[\W_]", "", str(column).lower()): column for column in sheet}
    for chip in (column for name, column in plain.items() if _CHIP.fullmatch(name)):
        for position in (column for name, column in plain.items() if _POSITION.fullmatch(name)):
            yield f"{chip} + {position}", sheet[chip] + "_" + sheet[position]


def _best_key(sheet: pd.DataFrame, samples: list[str]) -> tuple[str, pd.Series, dict[str, str]]:
    """The column that matches most samples. Among equals, one named like an identifier beats a counter."""
    keys = dict(_keys(sheet))
    distinct = {label: column.dropna().unique().tolist() for label, column in keys.items()}
    order = sorted(
        keys,
        key=lambda label: (
            bool(_UNNAMED.fullmatch(label)),
            not _ID_NAME.search(label),
            -len(distinct[label]),
        ),
    )
    best: tuple[str, dict[str, str]] = (order[0], {})
    for label in order:
        if len(best[1]) == len(samples):
            break
        if len(distinct[label]) > len(best[1]) or any(map(BARCODE.match, distinct[label][:1])):
            found = match_names(distinct[label], samples)
            best = (label, found) if len(found) > len(best[1]) else best
    return best[0], keys[best[0]], best[1]


def _turned(
    sheet: pd.DataFrame, samples: list[str], found: dict[str, str], label: str
) -> pd.DataFrame | None:
    """The sheet put right, if it has its samples across the top or has no header."""
    in_header = match_names(sheet.columns, [sample for sample in samples if sample not in found])
    if (
        len(in_header) > max(1, len(found))
        and len(sheet) <= 500
        and sheet.iloc[:, 0].is_unique
        and sheet.iloc[:, 0].notna().all()
    ):
        return sheet.set_index(sheet.columns[0]).T.rename_axis(index="sample id", columns=None).reset_index()
    if label in in_header.values() and (found or len(samples) == 1) and label != "sample id":
        others = iter(["group", *(f"column {number}" for number in range(3, sheet.shape[1] + 1))])
        names = ["sample id" if column == label else next(others) for column in sheet]
        return pd.DataFrame([list(sheet.columns), *sheet.to_numpy()], columns=names, dtype="str")
    return None


def _without_repeats(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """Rows that say the same count once. Rows of one sample that disagree are an error."""
    if rows.index.is_unique:
        return rows
    disagree = rows.groupby(level=0, sort=False).nunique() > 1
    if disagree.any(axis=None):
        raise InputError(
            f"{name} lists {listing(disagree.index[disagree.any(axis=1)])} more than once, with different "
            f"{listing(disagree.columns[disagree.any()], 3)}. Keep one row for each sample."
        )
    return rows.groupby(level=0, sort=False).first()


def _rounded(sheet: pd.DataFrame, name: str) -> str:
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
