"""Delimited text, streamed. Only the rows that are picked are ever split into cells."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ...model import Array, InputError, Progress
from ...model.messages import count, listing
from ...model.number_text import BLANKS, has_decimal_commas, mostly_words, strings, to_numbers
from ...parallel import stream
from ...prepare.header import extent, matrix_header
from .. import limits
from ..files import File
from ..lines import chunks, decoded, find_separator, lines, split_line
from ..raw_table import PREVIEW_ROWS, Block, RawTable, Request
from ..rows import TABLE_END, RowFinder, is_remark
from .geo import is_series_matrix, series_sheet

_CHUNK_BYTES = 1 << 22
_WORTH_COMPILED_BYTES = 1 << 28  # loading Numba takes about as long as it saves on so many
_MOST_TITLES = 10_000
_PREVIEW_BYTES = 1 << 19
_WIDEST_FOR_ARROW = 4000  # past this, its cost for each column outweighs its speed
_GENOME_STUDIO_TABLE = "[Sample Methylation Profile]"


class TextTable(RawTable):
    """A table in text, below any titles or preamble. A headerless one has blank column names."""

    def __init__(self, file: File) -> None:
        self.file, self.notes, self._bytes_parsed = file, [], 0
        above, first = self._first_lines()
        self.separator = find_separator(first)
        widest = max((line.count(self.separator) for line in first), default=0)
        limits.within(file.name, widest, limits.MOST_COLUMNS, "columns")
        rows = [split_line(line, self.separator) for line in first]
        header = matrix_header(rows)
        self.start = above + header.first_row
        data = [row for row in rows[header.first_row :] if not is_remark(row)]
        if not data:
            raise InputError("It has no rows of values.")
        self.header = header.names or [""] * max(map(extent, data))
        self._cells_in_line = len(data[0])
        width = len(self.header)
        self._preview = np.array([row[:width] + [""] * (width - len(row)) for row in data], object)
        self.is_text = mostly_words(self._preview)
        self.decimal_comma = has_decimal_commas(self._preview[:, ~self.is_text].ravel())
        if self.decimal_comma:
            self.notes.append("Read the numbers with decimal commas, and points between thousands.")
        if header.skipped:
            self.notes.append(f"Left out the rows of text below the header: {listing(header.skipped)}.")

    def preview(self, column: int) -> list[str]:
        return [cell.strip() for cell in self._preview[:, column]]

    def blocks(self, request: Request, progress: Progress) -> Iterator[Block]:
        jobs, parse = self._picked_lines(request, progress), partial(self._parse, request)
        return stream(parse, jobs) if self.file.size > _CHUNK_BYTES // 4 else map(parse, jobs)

    def _first_lines(self) -> tuple[int, list[str]]:
        """How many lines of preamble there are, and the first lines after it."""
        text = lines(self.file)
        opening = next(
            (pair for pair in enumerate(islice(text, _MOST_TITLES)) if pair[1].strip(' ,;\t"')), None
        )
        if opening is None:
            raise InputError("It is empty.")
        above, rest = opening[0], chain([opening[1]], text)
        if is_series_matrix(opening[1]):
            self.sheet, preamble = series_sheet(rest)
            above += preamble
        elif opening[1].lstrip('"').startswith("[Header]"):
            found = next(
                (number for number, line in enumerate(rest, 1) if _GENOME_STUDIO_TABLE in line), None
            )
            if found is None:
                raise InputError(
                    f"It has no {_GENOME_STUDIO_TABLE} block. If it is a sample sheet, give it as the sheet."
                )
            above += found
        first: list[str] = []
        size = rows = 0
        for line in rest:
            enough = rows > PREVIEW_ROWS or (size > _PREVIEW_BYTES and rows > 4)
            if enough or (first and TABLE_END.match(line)):
                break
            first.append(line)
            size, rows = size + len(line), rows + (bool(line.strip()) and not line.startswith("#"))
            limits.within(self.file.name, len(first), _MOST_TITLES, "lines of comment", "Remove them.")
        if self.sheet is not None and len(first) < 2:
            raise InputError(
                "This GEO series matrix describes its samples but holds no values. Download the table "
                "from the series' supplementary files, and give this file as the sample sheet."
            )
        return above, first

    def _picked_lines(self, request: Request, progress: Progress) -> Iterator[pa.RecordBatch]:
        """The picked lines, gathered until there are enough to be worth a parser's start.

        Each has its ``text``, its ``id``, its ``line`` number and its ``position`` among the rows.
        """
        reach = sum(max(map(len, self._preview[:, column])) + 3 for column in range(request.key + 1)) + 2
        finder = RowFinder(self.separator, request.key, reach, self._cells_in_line)
        lines_before = rows_before = 0
        held: list[pa.RecordBatch] = []
        for text, done in chunks(self.file, _CHUNK_BYTES):
            skipped = min(max(self.start - lines_before, 0), len(text))
            first_number, lines_before = lines_before + skipped + 1, lines_before + len(text)
            # Well into a long file, the share of bytes read foretells its rows, to within a half.
            foretold = lines_before / done / 1.5 if done and lines_before > limits.MOST_ROWS // 20 else 0
            limits.within(self.file.name, max(lines_before, foretold), limits.MOST_ROWS, "rows")
            ids, rows = finder.find(text[skipped:])
            picked = np.flatnonzero(request.pick(ids))
            columns = {
                "text": text.take(skipped + rows[picked]),
                "id": ids.take(picked),
                "line": first_number + rows[picked],
                "position": rows_before + picked,
            }
            held.append(pa.record_batch(columns))
            rows_before += len(ids)
            blank = 0 if finder.finished else lines_before - rows_before
            limits.within(self.file.name, blank, limits.MOST_BLANK_LINES, "blank lines", "Remove them.")
            progress(done, f"Reading {self.file.name}")
            if sum(piece["text"].nbytes for piece in held) > _CHUNK_BYTES // 4:
                yield held[0] if len(held) == 1 else pa.concat_batches(held)
                held = []
            if finder.finished:
                break
        if any(map(len, held)):
            yield pa.concat_batches(held)
        if self.sheet is not None and not finder.finished:
            self.notes.append("The series matrix lacks its closing line, so it may have been cut short.")
        if remarks := finder.remarks:
            self.notes.append(
                f"Left out {count(len(remarks), 'line')} of notes or totals: {listing(remarks, 3)}."
            )

    def _parse(self, request: Request, job: pa.RecordBatch) -> Block:
        ids, line_numbers, positions = job["id"], job["line"].to_numpy(), job["position"].to_numpy()
        if not request.text and (numbers := self._parse_plain(request, job["text"])) is not None:
            return Block(positions, ids, numbers, [])
        clean = not request.text and len(self.header) <= _WIDEST_FOR_ARROW
        if clean and (numbers := self._parse_clean(request.columns, job["text"])) is not None:
            return Block(positions, ids, numbers, [])
        cells = np.array(list(map(self._cells, job["text"].to_pylist(), line_numbers)), object)
        flat = strings(cells[:, request.columns].ravel())
        numbers, bad = to_numbers(flat, decimal_comma=self.decimal_comma)
        if bad is not None:
            row, column = divmod(bad, len(request.columns))
            where = f"{ids[row].as_py()} (line {line_numbers[row]:,})"
            raise self.unreadable(flat[bad].as_py(), where, request.columns[column])
        text = [pc.utf8_trim_whitespace(strings(cells[:, column])) for column in request.text]
        return Block(positions, ids, numbers.reshape(len(cells), -1), text)

    def _parse_plain(self, request: Request, text: pa.Array) -> Array | None:
        """Our own parser, once there has been enough to read to repay loading it. None where it gives up."""
        self._bytes_parsed += text.nbytes
        expected = max(self._bytes_parsed, min(8 * self._bytes_parsed, self.file.size))
        if expected < _WORTH_COMPILED_BYTES or self._cells_in_line != len(self.header):
            return None
        from .plain_numbers import parse_rows

        places = np.full(len(self.header), -1)
        places[request.columns] = np.arange(len(request.columns))
        content = np.frombuffer(text.buffers()[2], np.uint8)
        numbers = np.empty((len(text), len(request.columns)))
        point = "," if self.decimal_comma else "."
        if point == self.separator or self.separator == " ":
            return None
        return numbers if parse_rows(content, ord(self.separator), ord(point), places, numbers) else None

    def _parse_clean(self, columns: list[int], text: pa.Array) -> Array | None:
        """Arrow's parser, or None where it meets anything but plain numbers in regular rows."""
        content = text.buffers()[2][: text.total_values_length]
        names = [str(column) for column in range(max(self._cells_in_line, len(self.header)))]
        wanted, spare = [names[column] for column in columns], names[len(self.header) :]
        try:
            table = csv.read_csv(
                content,
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
                csv.ParseOptions(delimiter=self.separator),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(wanted, pa.float64()) | dict.fromkeys(spare, pa.null()),
                    include_columns=wanted + spare,
                    null_values=BLANKS,
                    decimal_point="," if self.decimal_comma else ".",
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != len(text):
            return None
        return table.select(wanted).combine_chunks().to_batches()[0].to_tensor(null_to_nan=True).to_numpy()

    def _cells(self, line: bytes, number: int) -> list[str]:
        row, width = split_line(decoded(line), self.separator), len(self.header)
        if len(row) < width or extent(row) > width:
            cause = "Is the file cut short?" if len(row) < width else "Does a cell hold the separator?"
            raise InputError(
                f"Line {number:,} ({row[0][:40]}) has {count(len(row), 'cell')}, but the table has {width:,} "
                f"columns. {cause} Each row needs a cell for each column, blank where a value is missing."
            )
        return row[:width]
