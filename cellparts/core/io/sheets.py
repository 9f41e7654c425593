"""Sample sheets: plain, Illumina's, the GDC's, GEO's preamble, and those in Excel, Parquet or R."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

import pandas as pd

from ..model import InputError, Samples
from ..model.messages import choose, count
from ..model.number_text import as_text, is_number, matches
from ..prepare.header import extent, sheet_header
from ..prepare.probes import share_of_probes
from ..sheet.matching import match_sheet, samples_matched, with_barcode_columns
from ..sheet.patients import names_patients
from ..sheet.tidying import tidy_cells
from . import limits
from .files import File, named, open_file
from .folders import gather, only_file
from .formats.excel import is_workbook, workbook_sheets
from .formats.geo import is_series_matrix, series_sheet
from .formats.parquet import is_parquet, parquet_frame
from .formats.r_data import is_r_data, r_tables
from .formats.unsupported import refuse_other_formats
from .lines import find_separator, lines, split
from .upload import Source

OneSheet: TypeAlias = Source | pd.DataFrame | pd.Series | Mapping[str, object]
SheetSource: TypeAlias = OneSheet | Sequence[OneSheet]
"""A sheet, or several that describe the same samples, such as cBioPortal's for samples and for patients."""

SHEET_TAB = "Sample sheet"
"""The tab that holds the sheet in a workbook of results."""
_OTHER_NAMES = ["title", "description", "source name", "file"]

_IS_IT = "Is it the sample sheet?"
_NO_NAME = r"^(|Unnamed: \d+|__index_level_0__)$"


def read_sheet(
    source: SheetSource | File, *, table: str | None = None, samples: pd.Index | None = None
) -> pd.DataFrame:
    """A sheet as text cells, NaN where blank. Its identifiers are one of its columns.

    Of several sheets or R objects, it is ``table``, or else the one that matches most ``samples``,
    or else the largest.
    """
    if isinstance(source, pd.DataFrame | pd.Series | Mapping):
        return _from_frame(source)
    if isinstance(source, Sequence) and not isinstance(source, str):
        if len(source) != 1:
            raise InputError("Give one sheet here, not several.")
        return read_sheet(source[0], table=table, samples=samples)
    file = only_file(source)
    with named(file.name):
        sheets = _sheets(file, table)
        if not sheets:
            raise InputError(
                "It holds no sample sheet. Give a table with a header and a row for each sample."
            )
    if samples is not None and len(sheets) > 1:
        return max(sheets, key=lambda sheet: (samples_matched(sheet, samples), sheet.shape[1]))
    return max(sheets, key=lambda sheet: sheet.size)


def with_sheet(samples: Samples, source: SheetSource | None) -> Samples:
    """The cohort with a sheet's columns ahead of any that its own files gave."""
    own, notes = tidy_cells(samples.sheet, samples.name)
    if source is None:
        own, additions = with_barcode_columns(own)
        return replace(samples, sheet=own, notes=(*samples.notes, *notes, *additions))
    sheets = _each_sheet(source)
    sheet, matching = matched_sheets(sheets, samples.values.columns, own)
    digests = {file.name: file.digest for file in sheets if isinstance(file, File)}
    described = replace(
        samples,
        sheet=sheet.join(own.drop(columns=sheet.columns, errors="ignore")),
        notes=(*samples.notes, *notes, *matching),
        digests={**digests, **samples.digests},
    )
    by_file = "Sample ID" in sheet and "File Name" not in sheet and any(map(_lists_files, sheets))
    return _under_gdc_names(described) if by_file else described


def matched_sheets(
    source: SheetSource | Sequence[File], samples: pd.Index, known: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """The columns of one or several sheets, with a row for each sample, and notes.

    A sheet can also match through what is ``known`` of the samples, or what another sheet says of them:
    their titles, or their patients. Where two sheets have the same column, the later only fills gaps.
    """
    waiting = []
    for one in _each_sheet(source):
        name, rows = one.name if isinstance(one, File) else "the sheet", read_sheet(one, samples=samples)
        if _holds_probes(rows.set_index(rows.columns[0])):
            raise InputError(f"{name} lists probes, so it is no sample sheet. Give it as the samples.")
        waiting.append((name, rows))
    if len(waiting) > 1:
        waiting.sort(key=lambda sheet: not samples_matched(sheet[1], samples))
    joined, notes = pd.DataFrame(index=samples), []
    for name, rows in waiting:
        both = joined.join(known.drop(columns=joined.columns, errors="ignore"))
        aliases = both[[label for label in both if label in _OTHER_NAMES or names_patients(label)]]
        sheet, own_notes = match_sheet(rows, samples, name, aliases=aliases)
        joined = joined.join(sheet.drop(columns=joined.columns, errors="ignore")).fillna(sheet)
        notes += own_notes
    return joined, list(dict.fromkeys(notes))


def _each_sheet(source: SheetSource | Sequence[File]) -> list[OneSheet | File]:
    """The sheets in a list, or the tables in an archive such as the GDC's clinical download."""
    if isinstance(source, Sequence) and not isinstance(source, str):
        return [sheet for one in source for sheet in _each_sheet(one)]
    if isinstance(source, pd.DataFrame | pd.Series | Mapping | File):
        return [source]
    file = open_file(source)
    try:
        return [only_file(file)]
    except InputError:
        members = {inner.name: inner for inner, *_ in gather([source])}
        if "clinical.tsv" not in members:
            raise
    # The download has a file for each kind of record, and those that a project lacks have no rows.
    tables = (members[name] for name in ("clinical.tsv", "follow_up.tsv", "exposure.tsv") if name in members)
    return [table for table in tables if "\n" in table.text().strip()]


def _lists_files(source: OneSheet | File) -> bool:
    return "File Name" in read_sheet(source)


def _under_gdc_names(samples: Samples) -> Samples:
    """The GDC names its files at random, so the sheet's sample ids take their place."""
    files = samples.values.columns.to_series()
    ids = samples.sheet["Sample ID"].str.split(",").str[0].fillna(files)
    repeated = ids.duplicated(keep=False)
    names = ids.where(~repeated, ids + " (" + files + ")")
    notes = ["Named each file's sample by the sheet's Sample ID."]
    if repeated.any():
        notes.append(
            f"{count(ids[repeated].nunique(), 'sample')} came in several files; each keeps its file's name."
        )
    samples = samples.renamed(names.to_dict())
    sheet, additions = with_barcode_columns(samples.sheet.drop(columns="Sample ID"))
    return replace(samples, sheet=sheet, notes=(*samples.notes, *notes, *additions))


def _sheets(file: File, table: str | None) -> list[pd.DataFrame]:
    refuse_other_formats(file.head)
    if is_parquet(file):
        return [_from_frame(parquet_frame(file))]
    if is_r_data(file):
        frames = r_tables(file)
        chosen = [frames[choose(table, frames, "object")]] if table else list(frames.values())
        return [_from_frame(frame) for frame in chosen if len(chosen) == 1 or not _holds_probes(frame)]
    if not is_workbook(file):
        return [_from_text(file)]
    tabs, sheets = workbook_sheets(file), []
    table = table or (SHEET_TAB if {SHEET_TAB, "About"} <= set(tabs) else None)
    for name in [choose(table, tabs, "sheet")] if table else tabs:
        try:
            sheets.append(_from_text(tabs[name](), "\t"))
        except InputError:
            if table or len(tabs) == 1:
                raise
    return [sheet for sheet in sheets if not share_of_probes(sheet.columns) > 0.5] or sheets


def _holds_probes(frame: pd.DataFrame) -> bool:
    return any(share_of_probes(as_text(labels[:50])) > 0.5 for labels in (frame.index, frame.columns))


def _from_text(file: File, separator: str | None = None) -> pd.DataFrame:
    if is_series_matrix(next(filter(None, islice(lines(file), 10)), "")):
        return series_sheet(lines(file))[0].reset_index()
    content = file.text()
    limits.within(file.name, content.count("\n"), limits.MOST_SHEET_ROWS, "rows in a sheet", _IS_IT)
    text = io.StringIO(content).readlines()
    data = next(
        (
            number
            for number, line in enumerate(text[:500], 1)
            if line.strip('" ').lower().startswith("[data]")
        ),
        0,
    )
    text = text[data:]
    rows = list(split(text, separator or find_separator([line.rstrip("\n") for line in text[:200]])))
    rows = _without_comments(rows)
    header = sheet_header(rows)
    names = header.names or []
    body = [row for row in rows[header.first_row :] if extent(row)]
    if len(body) > 1 and body[1][0].startswith("CDE_ID:"):
        body = body[2:]  # TCGA's biotab files have two more header rows: older names, and codes
    written = rows[header.first_row - 1]
    most = min(len(names), len(written) + (names[0] != written[0].strip()))
    for row in body:
        if extent(row) > most:
            raise InputError(
                f"The row of {row[0][:40]} has {extent(row)} cells, but the header names {extent(names)}. "
                "Put quotes round any cell that holds the separator, and name each column."
            )
    if not body:
        raise InputError("It has a header but no rows.")
    cells = pd.DataFrame([row[: len(names)] for row in body], dtype="str").reindex(columns=range(len(names)))
    return _tidied(cells.astype("str").set_axis(names, axis=1))


def _without_comments(rows: list[list[str]]) -> list[list[str]]:
    """Drop the rows that start with "#", such as the four above cBioPortal's header, but not a header."""
    for at, row in enumerate(rows[1:20], 1):
        if {"PATIENT_ID", "SAMPLE_ID"} & set(row) and any(cell.startswith("#") for cell in rows[at - 1]):
            return rows[at:]
    rows = [row for row in rows if not (extent(row) == 1 and row[0].startswith(("#", "sep=")))]
    start = next((at for at, row in enumerate(rows) if extent(row) and not row[0].startswith("#")), 0)
    comments = [row for row in rows[:start] if extent(row)]
    if not comments:
        return rows
    first, below = rows[start], rows[start + 1 : start + 200]
    recurs = any(cell == other for row in below for cell, other in zip(first, row, strict=False) if cell)
    plainly_comments = len(comments) > 1 or comments[0][0].startswith("# ") or len(comments[0]) != len(first)
    return rows[start:] if plainly_comments and not recurs and not any(map(is_number, first)) else rows


def _from_frame(frame: pd.DataFrame | pd.Series | Mapping[str, object]) -> pd.DataFrame:
    counts_rows = (
        isinstance(frame, pd.DataFrame) and isinstance(frame.index, pd.RangeIndex) and not frame.index.name
    )
    if not isinstance(frame, pd.DataFrame):
        series = pd.Series(frame)
        frame = series.to_frame("group" if series.name is None else series.name)
    if not counts_rows:
        frame = frame.rename_axis([name or "sample" for name in frame.index.names]).reset_index(
            allow_duplicates=True
        )
    if frame.empty:
        raise InputError("The sample sheet is empty.")
    cells = {number: pd.array(as_text(column), "str") for number, (_, column) in enumerate(frame.items())}
    return _tidied(pd.DataFrame(cells).set_axis(as_text(frame.columns).to_pylist(), axis=1))


def _tidied(sheet: pd.DataFrame) -> pd.DataFrame:
    """Trimmed cells and distinct column names, without columns that have neither name nor content."""
    columns: dict[str, pd.Series] = {}
    uses: Counter[str] = Counter()
    for number, (nameless, (name, cells)) in enumerate(
        zip(matches(sheet.columns, _NO_NAME), sheet.items(), strict=True), 1
    ):
        cells = cells.str.strip()
        cells = cells.mask(cells == "")
        if not nameless or cells.notna().any():
            name = f"column {number}" if nameless else " ".join(name.split())
            uses[name] += 1
            columns[name if uses[name] == 1 else f"{name} ({uses[name]})"] = cells
    return pd.DataFrame(columns)
