"""Lines of delimited text, and the separator between their cells."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from ..model.number_text import is_number
from . import limits
from .files import HEAD_BYTES, File, open_file
from .upload import Upload

SEPARATORS = "\t;,| "
_SCANNED_BYTES = 1 << 17
_LINES_JUDGED = 40
_CELLS_JUDGED = 8

csv.field_size_limit(limits.MOST_LINE_BYTES)


def chunks(file: File, size: int) -> Iterator[tuple[pa.Array, float]]:
    """The file's lines as UTF-8, about ``size`` bytes at a time, with the share of the file read so far.

    The next chunk overwrites this one, since fresh memory costs more than reading does.
    """
    if file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # its lines end in two bytes
        file = open_file(Upload(file.name, file.text(limits.MOST_WHOLE_BYTES).encode() or b"\n"))
    old_mac = b"\r" in file.head and b"\n" not in file.head[: file.head.rindex(b"\r") + 4]
    with file.open() as stream:
        buffer, held = np.empty(size, np.uint8), 0
        while fresh := stream.readinto(buffer[held:].data):  # type: ignore[attr-defined]
            content = buffer[: held + fresh]
            if old_mac:
                content[content == ord("\r")] = ord("\n")
            ends = _line_ends(content)
            yield _as_lines(file, content, ends), file.share_read(stream)
            held = len(content) - ends[-1]
            limits.within(f"A line of {file.name}", held, limits.MOST_LINE_BYTES, "bytes", "Is it a table?")
            if 2 * held > len(buffer):
                buffer = np.empty(2 * len(buffer), np.uint8)
            buffer[:held] = content[ends[-1] :]
        if held:
            last = np.append(buffer[:held], np.uint8(ord("\n")))
            yield _as_lines(file, last, _line_ends(last)), 1.0


def lines(file: File) -> Iterator[str]:
    """The file's lines, read only as far as they are asked for."""
    for chunk, _ in chunks(file, HEAD_BYTES // 4):
        yield from map(decoded, chunk.to_pylist())


def decoded(line: bytes) -> str:
    """A line of a chunk, without its end."""
    return line.decode().strip("\r\n\ufeff")


def _line_ends(content: np.ndarray) -> np.ndarray:
    """Zero, and the position after each line feed. Pieces that fit the cache are scanned faster."""
    starts = range(0, len(content), _SCANNED_BYTES)
    ends = [np.flatnonzero(content[at : at + _SCANNED_BYTES] == ord("\n")) + at + 1 for at in starts]
    return np.concatenate([[0], *ends], dtype=np.int32)


def _as_lines(file: File, content: np.ndarray, ends: np.ndarray) -> pa.Array:
    whole = content[: ends[-1]]
    if whole.view(np.int8).min(initial=1) <= 0:  # anything but ASCII, which is UTF-8 already
        whole = np.frombuffer(file.decode(whole.tobytes()).encode(), np.uint8)
        ends = _line_ends(whole)
    return pa.Array.from_buffers(pa.binary(), len(ends) - 1, [None, pa.py_buffer(ends), pa.py_buffer(whole)])


def split(text: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The cells of each row. Where spaces separate them, several count as one."""
    return csv.reader(
        map(str.strip, text) if separator == " " else text, delimiter=separator, skipinitialspace=True
    )


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line. A stray quote never reaches into the next."""
    if '"' in line or separator == " ":
        return next(split([line.replace("\r", "")], separator), [])
    return line.split(separator)


def find_separator(text: list[str]) -> str:
    """The separator that gives most lines the same number of cells, and then the cleanest cells."""
    judged = [line for line in text if line.strip(SEPARATORS + '"') and not line.startswith("#")]
    judged = judged[: _LINES_JUDGED // 2] + judged[_LINES_JUDGED // 2 :][-_LINES_JUDGED // 2 :]
    present = [separator for separator in SEPARATORS if any(separator in line for line in judged)]
    if len(present) < 2:
        return present[0] if present else ","

    def merit(separator: str) -> tuple[int, float]:
        rows = [split_line(line, separator) for line in judged]
        usual = Counter(len(row) for row in rows if len(row) > 1).most_common(1)
        alike = [row for row in rows if usual and len(row) > 1 and abs(len(row) - usual[0][0]) <= 1]
        cells = [cell for row in alike for cell in row[:_CELLS_JUDGED]]
        clean = sum(is_number(cell) or not re.search(r"[\t;,|]", cell) for cell in cells) / max(len(cells), 1)
        return (len(alike) if separator != " " or clean > 0.95 else 0), clean

    return max(present, key=merit)
