"""The preamble of a GEO series matrix, which describes the samples."""

from collections.abc import Iterable
from itertools import chain, count

import pandas as pd

from ...model import InputError
from ..lines import split_line

SERIES_END = "!series_matrix_table_end"
_SERIES_BEGIN = "!series_matrix_table_begin"
_FIELDS = {
    "title": "title",
    "source_name_ch1": "source name",
    "description": "description",
    "supplementary_file": "file",
}


def is_series_matrix(first_line: str) -> bool:
    """Whether a file with this first line is one."""
    return first_line.lstrip('"').startswith(("!Series_", "!Sample_", _SERIES_BEGIN))


def series_sheet(text: Iterable[str]) -> tuple[pd.DataFrame, int]:
    """Titles and characteristics by GSM accession, and the number of lines up to the table."""
    accessions: list[str] = []
    columns: dict[str, dict[int, str]] = {}
    for number, line in enumerate(text, 1):
        line = line.lstrip()
        if line.lstrip('"').startswith(_SERIES_BEGIN):
            break
        if not line.lstrip('"').startswith("!Sample_"):
            continue
        field, *cells = (
            cell.strip() for cell in split_line(line, next((mark for mark in line if mark in "\t,;"), "\t"))
        )
        field = field.removeprefix("!Sample_")
        if field == "geo_accession":
            accessions = [cell for cell in cells if cell]
        for sample, cell in enumerate(cells):
            if field.startswith("characteristics"):
                key, value = cell.split(":", 1) if ":" in cell else ("characteristics", cell)
            else:
                key, value = _FIELDS.get(field, ""), "" if cell == "NONE" else cell
            if key.strip() and (value.strip() or field.startswith("characteristics")) and cell:
                # A sample's second value under one key goes into a further column.
                names = chain([key.strip()], (f"{key.strip()} ({number})" for number in count(2)))
                name = next(name for name in names if sample not in columns.get(name, {}))
                columns.setdefault(name, {})[sample] = value.strip()
    else:
        raise InputError("This GEO series matrix ends before its table. Download it again.")
    last = [name for name in ("source name", "description", "file") if name in columns]
    sheet = pd.DataFrame(
        columns, range(len(accessions)), [name for name in columns if name not in last] + last, "str"
    )
    return sheet.set_axis(pd.Index(accessions, name="accession", dtype="str")), number
