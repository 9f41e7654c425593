"""Excel and OpenDocument workbooks. Each sheet becomes text, and is then read like any text file."""

import csv
import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ...model import InputError
from ...model.number_text import cell_text
from .. import limits
from ..files import File, open_file
from ..upload import Upload

FULL_SHEETS = (65_536, 1_048_576)
"""The rows that a sheet can hold, in the old format and the new."""

_SMALLER = "Save the table as CSV, which is read a little at a time."


def is_workbook(file: File) -> bool:
    """Whether the content is xls, xlsx, xlsb or ods."""
    if not file.is_zip:
        return file.head.startswith(b"\xd0\xcf\x11\xe0")
    with file.unzipped() as archive:
        return any(name.startswith("xl/workbook.") or name == "content.xml" for name in archive.namelist())


def workbook_sheets(file: File) -> dict[str, Callable[[], File]]:
    """By name, a way to get each visible sheet as tab-separated text."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if file.head.startswith(b"PK"):
        _check_size(file)
    workbook = _guarded(CalamineWorkbook.from_filelike, io.BytesIO(file.read()))
    return {
        sheet.name: partial(_as_text, workbook, sheet.name, file.name, b"opendocument" not in file.head[:100])
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }


def _as_text(workbook: Any, sheet: str, name: str, merges: bool) -> File:
    text = io.StringIO("\n")
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    cells = _guarded(partial(workbook.get_sheet_by_name, load_merged_cells=merges), sheet)
    rows = cells.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in cells.merged_cell_ranges if merges else ():
        # A group written once, in a cell that spans its rows, holds for each of them.
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
            row[left] = rows[top][left]
    for row in rows:
        cut = row[cells.start[1] :]
        writer.writerow(
            [" ".join(cell.split()) if isinstance(cell, str) else cell_text(cell) for cell in cut]
        )
    return open_file(Upload(name, text.getvalue().encode()))


def _guarded(read: Callable[[Any], Any], argument: object) -> Any:
    from python_calamine import CalamineError

    try:
        return read(argument)
    except CalamineError as error:
        raise InputError(
            f"The workbook is damaged or has a password ({error}). Save it again without one."
        ) from error


def _check_size(file: File) -> None:
    with file.unzipped() as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.within(file.name, unpacked, limits.MOST_WHOLE_BYTES, "unpacked bytes", _SMALLER)
        limits.within_expansion(file.name, unpacked, file.size)
        for name in (name for name in archive.namelist() if re.match(r"xl/worksheets/[^/]+\.xml", name)):
            with archive.open(name) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:
                columns = sum((letter - ord("@")) * 26**power for power, letter in enumerate(corner[1][::-1]))
                cells = columns * int(corner[2])
                limits.within(file.name, cells, limits.MOST_WORKBOOK_CELLS, "cells in a sheet", _SMALLER)
