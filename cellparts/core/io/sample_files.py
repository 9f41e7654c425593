"""Many files of one sample each, read as one table so that thousands cost little more than their bytes."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ..model import InputError, Progress, silent
from ..model.number_text import to_numbers
from .files import File
from .formats.text import TextTable
from .lines import split_line
from .measurements import sample_name
from .raw_table import Block, RawTable, Request


class SampleFiles(RawTable):
    """Text files of an identifier and a value, all with the same rows in the same order.

    The first is read like any table, and the others follow it. Files that turn out to differ raise
    ``InputError``; read those one by one.
    """

    def __init__(self, files: list[File]) -> None:
        first = TextTable(files[0])
        if first.start > 1 or first.is_text.tolist() != [True, False]:
            raise InputError(f"{files[0].name} is not one column of identifiers and one of values.")
        self.first, self.files, self.notes = first, files, first.notes
        self.header = [first.header[0], *(sample_name(self._column_name(file), file) for file in files)]
        self.is_text = np.arange(len(self.header)) == 0

    def preview(self, column: int) -> list[str]:
        return self.first.preview(min(column, 1))

    def blocks(self, request: Request, progress: Progress) -> Iterator[Block]:
        stretches: list[int] = []

        def pick(ids: pa.Array) -> np.ndarray:
            stretches.append(len(ids))
            return request.pick(ids)

        blocks = list(self.first.blocks(Request(key=0, columns=[1], pick=pick), silent))
        positions, expected = np.concatenate([block.positions for block in blocks]), None
        numbers = np.empty((len(positions), len(self.files)))
        for column, file in enumerate(self.files):
            ids, cells = self._columns(file)
            expected = ids if expected is None else expected
            if (
                len(ids) != sum(stretches)
                or not ids.equals(expected)
                or len(request.columns) != len(self.files)
            ):
                raise InputError(f"{file.name} has other rows than {self.files[0].name}.")
            picked = cells.take(positions).combine_chunks()
            numbers[:, column], bad = to_numbers(picked, decimal_comma=self.first.decimal_comma)
            if bad is not None:
                raise InputError(f"{file.name} holds '{picked[bad]}', which is not a number.")
        yield Block(positions, pa.concat_arrays([block.ids for block in blocks]), numbers, [])

    def _column_name(self, file: File) -> str:
        line = file.head.partition(b"\n")[0] if self.first.start else b""
        if not line.isascii():
            raise InputError(f"{file.name} has a header that needs decoding.")
        return ["", *split_line(line.decode().strip(), self.first.separator)][-1].strip()

    def _columns(self, file: File) -> list[pa.ChunkedArray]:
        try:
            with file.open() as content:
                return csv.read_csv(
                    content,
                    csv.ReadOptions(
                        column_names=["id", "value"], skip_rows=self.first.start, use_threads=False
                    ),
                    csv.ParseOptions(delimiter=self.first.separator),
                    csv.ConvertOptions(column_types={"id": pa.binary(), "value": pa.string()}),
                ).columns
        except pa.ArrowInvalid as error:
            raise InputError(f"{file.name} differs from {self.files[0].name}.") from error
