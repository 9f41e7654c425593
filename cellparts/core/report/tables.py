"""The one writer of tables. A file's extension decides its format, and users' text stays text."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype

from ..io.upload import AnnDataLike
from ..io.write import write_file
from ..model import InputError, LimitError
from ..model.annotated import to_anndata
from ..parallel import in_parallel

_SEPARATORS = {"": ",", ".csv": ",", ".tsv": "\t", ".txt": "\t"}
_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384
_CELLS_AT_A_TIME = 400_000
_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+(?:[eE][+-]?\d+)?$)\s*[=+\-@]")

Tables: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]
"""A table, or the consecutive parts of one that is too large to hold as text."""


def table_format(path: str | os.PathLike[str]) -> tuple[str, bool]:
    """The extension that decides a table's format, and whether ``.gz`` follows it. Others are refused."""
    name = Path(path).name.lower()
    extension, compressed = Path(name.removesuffix(".gz")).suffix, name.endswith(".gz")
    if extension in _SEPARATORS or (extension in (".xlsx", ".parquet", ".h5ad") and not compressed):
        return extension, compressed
    raise InputError(
        f"Cannot write a table as {Path(path).name}. "
        "End its name with .csv, .tsv or .txt (each also with .gz), .xlsx, .parquet or .h5ad."
    )


def write_table(
    table: Tables,
    path: str | os.PathLike[str],
    workbook: Mapping[str, pd.DataFrame] | None = None,
    annotated: Callable[[], AnnDataLike] | None = None,
) -> None:
    """Write a table in the format that the path's extension names; as CSV if it has none.

    Args:
        workbook: the sheets to write in place of the table, if the format is Excel's.
        annotated: makes what to write in its place, if the format is h5ad.
    """
    extension, compressed = table_format(path)
    if extension == ".xlsx":
        write_file(path, xlsx_bytes(workbook or {"Table": pd.concat(_parts(table))}))
    elif extension == ".h5ad":
        from ..io.formats.h5ad import h5ad_bytes

        write_file(path, h5ad_bytes(annotated() if annotated else _annotated(pd.concat(_parts(table)))))
    elif extension == ".parquet":
        write_file(path, _parquet_bytes(pd.concat(_parts(table))))
    else:
        pieces = csv_pieces(table, _SEPARATORS[extension])
        write_file(path, _gzipped(pieces) if compressed else pieces)


def csv_bytes(table: Tables) -> bytes:
    """UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return b"".join(csv_pieces(table))


def csv_pieces(table: Tables, separator: str = ",") -> Iterator[bytes]:
    """The same, a piece at a time. Large tables go through Arrow, which is several times faster."""
    for number, part in enumerate(map(_index_as_columns, _parts(table))):
        if part.size < _CELLS_AT_A_TIME // 10:
            yield _pandas_csv(part, separator, header=number == 0)
            continue
        yield _pandas_csv(part.head(0), separator, header=number == 0)
        rows = max(1, _CELLS_AT_A_TIME // part.shape[1])
        runs = [part.iloc[start : start + rows] for start in range(0, len(part), rows)]
        yield from in_parallel(partial(_arrow_csv, separator), runs, local=True)


def xlsx_bytes(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """One workbook with a sheet for each table."""
    for table in tables.values():
        if len(table) > _EXCEL_ROWS or table.shape[1] >= _EXCEL_COLUMNS:
            raise LimitError(
                f"A table of {len(table):,} × {table.shape[1]:,} is too large for Excel. Use CSV."
            )
    content = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with pd.ExcelWriter(content, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        for name, table in tables.items():
            sheet = writer.book.add_worksheet(name)
            # Without this, text in the form {=…} would still become an array formula.
            sheet.add_write_handler(str, lambda page, *cell: page.write_string(*cell) if cell[2] else None)
            _index_as_columns(table).to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 1))
            sheet.autofit(max_width=400)
    return content.getvalue()


def _parts(table: Tables) -> Iterable[pd.DataFrame]:
    return [table] if isinstance(table, pd.DataFrame) else table


def _index_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The index as leading columns, unless it is only row numbers."""
    numbered = table.index.names == [None] and is_numeric_dtype(table.index)
    return table.reset_index(drop=numbered, allow_duplicates=True)


def _without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    def guarded(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    table = table.rename(columns=guarded)
    for position, kind in enumerate(table.dtypes):
        if not is_numeric_dtype(kind):
            cells = table.iloc[:, position].astype("str")
            table.isetitem(position, cells.map(guarded) if cells.str.match(r"\s*[=+\-@]").any() else cells)
    return table


def _pandas_csv(table: pd.DataFrame, separator: str, *, header: bool) -> bytes:
    text = _without_formulas(table).to_csv(index=False, header=header, sep=separator, lineterminator="\n")
    return text.encode()


def _arrow_csv(separator: str, table: pd.DataFrame) -> bytes:
    from pyarrow import csv

    table = _without_formulas(table)
    text = table.select_dtypes(exclude=["number", "bool"])
    quoted = any(cells.str.contains(f'[{separator}"\r\n]').any() for _, cells in text.items())
    columns = [pa.array(cells, from_pandas=True) for _, cells in table.items()]
    options = csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if quoted else "none"
    )
    content = io.BytesIO()
    csv.write_csv(pa.table(columns, names=[""] * len(columns)), content, options)
    return content.getvalue()


def _parquet_bytes(table: pd.DataFrame) -> bytes:
    table = _index_as_columns(table).rename(columns=str)
    if table.columns.has_duplicates:
        raise InputError("Parquet cannot hold two columns of one name, as this table has. Use CSV.")
    mixed = table.columns[table.dtypes == "object"]
    return table.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False)


def _annotated(table: pd.DataFrame) -> AnnDataLike:
    """The columns of numbers as X, and the others as obs."""
    table = table.reset_index() if table.index.nlevels > 1 or table.index.has_duplicates else table
    return to_anndata(table.select_dtypes("number"), table.select_dtypes(exclude="number"))


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(level=3, wbits=16 + zlib.MAX_WBITS)  # the 16 asks for gzip's header
    yield from map(packer.compress, pieces)
    yield packer.flush()
