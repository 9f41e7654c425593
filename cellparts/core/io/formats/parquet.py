"""Parquet, read a row group and a few columns at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...model import Array, InputError, Progress
from ...model.number_text import as_text, to_numbers
from .. import limits
from ..files import File
from ..raw_table import PREVIEW_ROWS, Block, RawTable, Request

_VALUES_AT_A_TIME = 1 << 20
_MOST_COLUMNS_AT_A_TIME = 500


def is_parquet(file: File) -> bool:
    """Whether the content is Parquet."""
    return file.head.startswith(b"PAR1")


def parquet_frame(file: File) -> pd.DataFrame:
    """The whole of a small table."""
    with _opened(file) as parquet:
        limits.within(
            file.name,
            8 * parquet.metadata.num_rows * parquet.metadata.num_columns,
            limits.MOST_SHEET_BYTES,
            "bytes",
        )
        return parquet.read(use_threads=False).to_pandas(use_threads=False)


class ParquetTable(RawTable):
    """A Parquet table, with any index that pandas stored as its first columns."""

    def __init__(self, file: File) -> None:
        self.file, self.notes = file, []
        with _opened(file) as parquet:
            self._metadata, schema = parquet.metadata, parquet.schema_arrow
        limits.within(file.name, self._metadata.num_rows, limits.MOST_ROWS, "rows")
        limits.within(file.name, len(schema), limits.MOST_COLUMNS, "columns")
        names, types = schema.names, schema.types
        if any(map(pa.types.is_nested, types)):
            raise InputError("It has columns of lists or records. Give a plain table of features × samples.")
        index = {
            name for name in (schema.pandas_metadata or {}).get("index_columns", ()) if isinstance(name, str)
        }
        self._stored = sorted(range(len(names)), key=lambda column: names[column] not in index)
        self.header = [names[column].strip() for column in self._stored]
        self.is_text = np.zeros(len(names), bool)
        self._previews: dict[int, list[str]] = {}
        others = [at for at, column in enumerate(self._stored) if not _is_numeric(types[column])]
        if others:
            self._look_at(others)
            self.is_text[others] = self._mostly_words(others)

    def preview(self, column: int) -> list[str]:
        if column not in self._previews:
            self._look_at([column])
        return self._previews[column]

    def blocks(self, request: Request, progress: Progress) -> Iterator[Block]:
        before = 0
        with _opened(self.file, self._metadata) as parquet:
            for group in range(parquet.num_row_groups):
                ids, *text = map(_text, self._read(parquet, group, [request.key, *request.text]).columns)
                rows = np.flatnonzero(request.pick(ids))
                limits.within_memory(self.file.name, len(rows) * len(request.columns))
                numbers = np.empty((len(rows), len(request.columns)), order="F")
                step = min(_MOST_COLUMNS_AT_A_TIME, max(1, _VALUES_AT_A_TIME // max(len(ids), 1)))
                for start in range(0, len(request.columns) if len(rows) else 0, step):
                    columns = request.columns[start : start + step]
                    table = self._read(parquet, group, columns)
                    table = table if len(rows) == len(ids) else table.take(rows)
                    numbers[:, start : start + step] = self._numbers(table, columns, ids.take(rows))
                    done = before + len(ids) * start / len(request.columns)
                    progress(done / self._metadata.num_rows, f"Reading {self.file.name}")
                yield Block(before + rows, ids.take(rows), numbers, [column.take(rows) for column in text])
                before += len(ids)

    def _look_at(self, columns: list[int]) -> None:
        with _opened(self.file, self._metadata) as parquet:
            stored = [self._stored[column] for column in columns]
            groups = range(parquet.num_row_groups)
            first = next(parquet.reader.iter_batches(PREVIEW_ROWS, groups, stored, use_threads=False), None)
        for position, column in enumerate(columns):
            self._previews[column] = [] if first is None else _text(first.column(position)).to_pylist()

    def _read(self, parquet: Any, group: int, columns: list[int]) -> pa.Table:
        return parquet.reader.read_row_group(
            group, [self._stored[column] for column in columns], use_threads=False
        )

    def _numbers(self, table: pa.Table, columns: list[int], ids: pa.Array) -> Array:
        numbers = np.empty((len(columns), len(table)))
        for position, cells in enumerate(table.columns):
            if _is_numeric(cells.type):
                numbers[position] = cells.to_numpy()
                continue
            numbers[position], bad = to_numbers(_text(cells))
            if bad is not None:
                raise self.unreadable(str(cells[bad]), ids[bad].as_py(), columns[position])
        return numbers.T


def _is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind)


def _text(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    return as_text(cells.to_pandas())


@contextmanager
def _opened(file: File, metadata: Any = None) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with file.seekable() as stream:
        try:
            yield ParquetFile(stream, metadata=metadata, pre_buffer=False)
        except pa.ArrowException as error:
            raise OSError(error) from error
