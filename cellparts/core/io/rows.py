"""Finding the rows among many lines of text, and their identifiers, without splitting them into cells."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..model.number_text import flags, is_number, strings
from ..prepare.header import extent
from .formats.geo import SERIES_END
from .lines import decoded, split_line

TABLE_END = re.compile(rf'"?({SERIES_END}|\[[A-Za-z ]+\]\W*$)')

_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
_SUMMARY_SET = pa.array([case(word) for word in _SUMMARIES for case in (str.lower, str.upper, str.title)])
_SUSPECT_START = np.isin(np.arange(256), list(b'#![" \t'))


def is_remark(row: list[str]) -> bool:
    """A blank line, a comment, a total, units, or words with no values beside them."""
    first = row[0].strip() if row else ""
    if extent(row) <= 1:
        return len(row) == 1 or not first or " " in first or first.startswith("#")
    wordless = not first and not any(cell[:1].isalpha() for cell in row[1:3])
    return first.lower() in _SUMMARIES or (
        (wordless or first.startswith("#")) and not any(map(is_number, row[1:50]))
    )


@dataclass
class RowFinder:
    """Follows a table through its chunks.

    Attributes:
        key: the column of identifiers.
        reach: how many bytes into a line its identifier usually ends.
        remarks: how the lines that were passed over begin.
        finished: whether a line has marked the table's end.
    """

    separator: str
    key: int
    reach: int
    columns: int
    remarks: list[str] = field(default_factory=list)
    finished: bool = False

    def find(self, text: pa.Array) -> tuple[pa.Array, np.ndarray]:
        """The rows' identifiers, and which of the lines those rows are."""
        ids, odd = self._usual_ids(text)
        kept, repaired = pc.binary_length(text).to_numpy() > len(b"\r\n"), []
        odd &= kept
        for line, content in zip(
            np.flatnonzero(odd), map(decoded, text.filter(odd).to_pylist()), strict=True
        ):
            row = split_line(content, self.separator)
            if not self.finished and TABLE_END.match(content):
                kept[line:], self.finished = False, True
            elif not self.finished and is_remark(row):
                kept[line] = False
                self.remarks += [row[0].strip()[:40]] if extent(row) and not row[0].startswith("#") else []
            repaired.append(row[self.key].strip() if self.key < len(row) else "")
        ids = pc.replace_with_mask(ids, odd, strings(repaired)) if repaired else ids
        return ids if kept.all() else ids.filter(kept), np.flatnonzero(kept)

    def _usual_ids(self, text: pa.Array) -> tuple[pa.Array, np.ndarray]:
        """Identifiers cut from the start of each line, and the lines that need a closer look."""
        cells = pc.split_pattern(
            pc.binary_slice(text, 0, self.reach), self.separator, max_splits=self.key + 1
        )
        starts, sizes = cells.offsets.to_numpy()[:-1], cells.value_lengths().to_numpy()
        odd = sizes <= self.key + 1
        for column in range(self.key + 1):
            cell = cells.values.take(starts + np.minimum(column, sizes - 1))
            lengths, first, last = _outline(cell)
            odd |= (first == ord('"')) != (last == ord('"'))
            odd |= (lengths == 0) & (self.separator == " ")
        ids = pc.ascii_trim(cell.view(pa.string()), ' "\t')
        lengths, first, _ = _outline(ids)
        odd |= (lengths == 0) | _SUSPECT_START[first] | ~flags(pc.string_is_ascii(ids))
        odd |= flags(pc.match_substring(cell, '""'))  # a quote within a name, which trimming would not undo
        odd |= pc.binary_length(text).to_numpy() <= lengths + self.columns + 1
        if np.any(first != ord("c")):
            odd |= flags(pc.is_in(ids, _SUMMARY_SET))
        return ids, odd


def _outline(cells: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's length, first byte and last byte."""
    _, offsets, content = cells.buffers()
    edges = np.frombuffer(offsets, np.int32)[: len(cells) + 1]
    characters = np.frombuffer(content or b" ", np.uint8)
    return (
        np.diff(edges),
        characters.take(edges[:-1], mode="clip"),
        characters.take(edges[1:] - 1, mode="clip"),
    )
