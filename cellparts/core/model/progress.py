"""How long work reports back. A callback that raises stops the work."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[float, str], None]
"""Called on the caller's thread with the share done (0 to 1) and what is being done."""


def silent(done: float, doing: str) -> None:
    """The default: report to nobody."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Map one step's own 0 to 1 onto a stretch of the whole job."""
    return lambda done, doing: progress(start + done * (end - start), doing)


def steps(items: Collection[T], progress: Progress) -> Iterator[tuple[T, Progress]]:
    """Each item with an equal stretch of the whole job."""
    for number, item in enumerate(items):
        yield item, portion(progress, number / len(items), (number + 1) / len(items))
