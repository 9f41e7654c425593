"""Streaming a table: holding the rows that are wanted, and an even survey of all."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..model import Array
from ..model.number_text import strings
from ..prepare.probes import bare_probes, cpg_numbers
from ..prepare.stack import Stack
from . import limits
from .raw_table import Block

SURVEY_ROWS = 4096


def survey_step(rows: int, columns: int, most_rows: int = SURVEY_ROWS) -> int:
    """Every how many rows to survey. It is a power of two, so it can grow as more rows arrive."""
    most = most_rows // min(max(columns // 64, 1), 32)  # fewer of a wide table, whose rows say more
    return 1 << (max(rows - 1, 0) // most).bit_length()


class Wanted:
    """The features to hold: all of ``ids`` or, with ``most``, that many of the earliest that the input has.

    The bar rises as rows are met, so a row that passes now may have to go later.
    """

    def __init__(self, ids: pa.Array, most: int | None = None) -> None:
        ids = bare_probes(ids)
        self.most, self._others = most, ids.filter(cpg_numbers(ids) < 0)
        self._index = pd.Index(self._numbers(ids)).unique()
        self._met = np.zeros(len(self._index) + 1, bool)

    def ranks(self, ids: pa.Array) -> np.ndarray:
        """Where each identifier, as it stands or as a bare probe, comes in the list; or −1."""
        return self._index.get_indexer(pd.Index(self._numbers(bare_probes(ids))))

    def among(self, ids: pa.Array) -> np.ndarray:
        """Which of these identifiers are wanted, as far as is known yet."""
        ranks = self.ranks(ids)
        if self.most is None:
            return ranks >= 0
        self._met[ranks] = True
        earliest = np.flatnonzero(self._met[:-1])[: self.most]
        return (ranks >= 0) & (ranks <= earliest.max(initial=-1))

    def _numbers(self, ids: pa.Array) -> np.ndarray:
        """A number for each identifier, since a million numbers are indexed far faster than text."""
        numbers = cpg_numbers(ids)
        if (others := numbers < 0).any():
            numbers[others] = -2 - pc.index_in(ids.filter(others), self._others).fill_null(-1).to_numpy()
        return numbers


class RowCollector:
    """Collects one table. The survey depends only on the table, so neither does what is decided from it."""

    def __init__(
        self,
        name: str,
        columns: int,
        wanted: Wanted | None,
        convert: Callable[[Array], Array],
        most_surveyed: int,
    ) -> None:
        self.name, self.columns, self.wanted, self.convert = name, columns, wanted, convert
        self.most_surveyed, self.rows, self.done = most_surveyed, 0, 0.0
        self.first_ids: list[str] = []
        self._picked = 0
        self._ids, self._stack = [strings([])], Stack(convert(np.empty((0, columns))).shape[1])
        self._survey = [Block(np.empty(0, int), strings([]), np.empty((0, columns)), [])]

    def pick(self, ids: pa.Array) -> np.ndarray:
        """The rows to parse: the wanted, the surveyed, and the last, which shows a file cut short."""
        picked = self._wanted(ids).copy()
        before, self.rows = self.rows, self.rows + len(ids)
        self.first_ids += ids[: 5 - len(self.first_ids)].to_pylist()
        self._picked += int(picked.sum())
        # A tenth over the limit is allowed in a forecast, which rests on the share of bytes read.
        limits.within_memory(self.name, max(self._picked, self._forecast / 1.1) * self._stack.rows.shape[1])
        picked[-before % self._step :: self._step] = picked[-1:] = True
        return picked

    def add(self, block: Block) -> None:
        """Take in parsed rows."""
        self._survey.append(_rows(block, block.positions % self._step == 0))
        kept = self._wanted(block.ids)
        block = block if kept.all() else _rows(block, kept)
        self._ids.append(block.ids)
        self._stack.add(self.convert(block.numbers), self._forecast)
        if self.wanted and self.wanted.most and len(self._stack.rows) > 1.5 * self.wanted.most:
            ids = pa.concat_arrays(self._ids)
            kept = self.wanted.among(ids)
            self._ids, self._picked = [ids.filter(kept)], int(kept.sum())
            self._stack.keep(kept)

    def kept(self) -> tuple[pa.Array, Array]:
        """The wanted rows' identifiers and converted values."""
        return pa.concat_arrays(self._ids), self._stack.rows

    def survey(self) -> tuple[pa.Array, Array]:
        """Evenly spaced rows, unconverted."""
        blocks = [_rows(block, block.positions % self._step == 0) for block in self._survey]
        return pa.concat_arrays([block.ids for block in blocks]), np.concatenate(
            [block.numbers for block in blocks]
        )

    def _wanted(self, ids: pa.Array) -> np.ndarray:
        return self.wanted.among(ids) if self.wanted else np.ones(len(ids), bool)

    @property
    def _forecast(self) -> float:
        """How many rows will be held in the end, or 0 where that cannot be told."""
        return self._picked / self.done if self.wanted is None and self.done else 0

    @property
    def _step(self) -> int:
        return survey_step(self.rows, self.columns, self.most_surveyed)


def _rows(block: Block, chosen: np.ndarray) -> Block:
    return Block(block.positions[chosen], block.ids.filter(chosen), block.numbers[chosen], [])
