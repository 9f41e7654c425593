"""Working through a cohort a few samples at a time, so that memory does not grow with it."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Block = TypeVar("Block")

_SAMPLES = 64


def column_blocks(samples: int) -> list[slice]:
    """The columns of a table of so many samples, a block at a time."""
    return [slice(start, start + _SAMPLES) for start in range(0, samples, _SAMPLES)]


class AsNeeded(Sequence[Block]):
    """Jobs for ``in_parallel``, one for each block of columns, that are made only when their turn comes."""

    def __init__(self, make: Callable[[slice], Block], samples: int) -> None:
        self._make, self._columns = make, column_blocks(samples)

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, number: Any) -> Any:
        return self._make(self._columns[number])
