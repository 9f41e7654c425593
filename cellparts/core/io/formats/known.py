"""The formats that hold tables of numbers. A file is of the first one that recognises it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from ..files import File
from ..raw_table import FrameTable, RawTable
from .excel import is_workbook, workbook_sheets
from .parquet import ParquetTable, is_parquet
from .quantifiers import is_quantified, quantified_tables
from .r_data import is_r_data, r_tables
from .text import TextTable
from .unsupported import refuse_other_formats

Tables = Mapping[str, Callable[[], RawTable]]
"""By name, a way to open each table of a file."""


@dataclass(frozen=True)
class Format:
    """How to recognise a format and open its tables.

    Attributes:
        part: what the format calls one of its tables.
        in_order: its first table is the one that is meant, unless the user names another.
    """

    recognises: Callable[[File], bool]
    tables: Callable[[File], Tables]
    part: str = "table"
    in_order: bool = False


def _sheets(file: File) -> Tables:
    def opened(sheet: Callable[[], File]) -> RawTable:
        return TextTable(sheet())

    return {name: partial(opened, sheet) for name, sheet in workbook_sheets(file).items()}


def _r_objects(file: File) -> Tables:
    return {name: partial(FrameTable, frame) for name, frame in r_tables(file).items()}


def _layers(file: File) -> Tables:
    from .h5ad import bulk_tables  # h5py and sparse arrays, which other formats should not wait for

    return bulk_tables(file)


HDF5_START = b"\x89HDF"

FORMATS = (
    Format(is_workbook, _sheets, "sheet"),
    Format(is_r_data, _r_objects, "object"),
    Format(is_parquet, lambda file: {"": partial(ParquetTable, file)}),
    Format(lambda file: file.head.startswith(HDF5_START), _layers, "layer", in_order=True),
    Format(is_quantified, quantified_tables, "column", in_order=True),
    Format(lambda file: True, lambda file: {"": partial(TextTable, file)}),
)


def format_of(file: File) -> Format:
    """A file's format. One that holds no table is refused, with a word on what it is."""
    found = next(it for it in FORMATS if it.recognises(file))
    if found is FORMATS[-1]:
        refuse_other_formats(file.head)
    return found
