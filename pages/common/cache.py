"""Work is done once, under a progress bar, and kept under the content that it came from."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import fields, is_dataclass
from inspect import signature
from typing import Any, TypeVar

import streamlit as st

from cellparts.core.io.upload import Upload
from cellparts.core.model import Progress, silent

from .text import plain
from .workspace import workspace

Value = TypeVar("Value")


def content_key(value: object) -> Hashable:
    """Something that is equal for equal content.

    Samples, panels and results stand for themselves: they never change, and come from this same cache.
    """
    if isinstance(value, Upload):
        return value.name, value.digest
    if isinstance(value, Mapping):
        return tuple((name, content_key(item)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(content_key, value))
    if is_dataclass(value) and type(value).__eq__ is not object.__eq__:
        return type(value).__name__, *(content_key(getattr(value, it.name)) for it in fields(value))
    return value


@contextmanager
def progress_bar(doing: str = "Working") -> Iterator[Progress]:
    """A bar that goes when the block ends. Touching any widget stops the work at its next report."""
    # The page keeps one place for it, so that nothing moves when it shows.
    bar = st.session_state.get("progress place") or st.empty()
    bar.progress(0.0, plain(doing))
    last = time.monotonic()

    def report(done: float, step: str) -> None:
        nonlocal last
        if time.monotonic() - last > 0.1:
            last = time.monotonic()
            bar.progress(min(max(done, 0.0), 1.0), plain(step))

    try:
        yield report
    finally:
        bar.empty()


def compute_once(
    slot: str, key: object, compute: Callable[[Progress], Value], doing: str = "Working", *, keep: int = 3
) -> Value:
    """Compute under a progress bar, and keep the slot's last few answers in this tab's workspace.

    ``key`` holds everything that the answer depends on. Quick work shows no bar if ``doing`` is empty.
    """
    kept, key = workspace().cache.setdefault(slot, OrderedDict()), content_key(key)
    if key not in kept:
        with progress_bar(doing) if doing else nullcontext(silent) as progress:
            value = compute(progress)
        kept[key] = value
        while len(kept) > keep:
            kept.popitem(last=False)
    kept.move_to_end(key)
    return kept[key]


def once(
    function: Callable[..., Value],
    doing: str = "Working",
    *,
    slot: str = "",
    keep: int = 3,
    also: object = None,
) -> Callable[..., Value]:
    """``compute_once`` for a library function, with its arguments as the key.

    ``once(cellparts.pca, "Finding components")(panel, immune=True)``. The slot is the function's name unless
    one is given, and a function that takes ``progress`` gets the bar. ``also`` is anything else that the
    answer depends on.
    """

    def call(*arguments: Any, **named: Any) -> Value:
        def compute(progress: Progress) -> Value:
            reporting = {"progress": progress} if "progress" in signature(function).parameters else {}
            return function(*arguments, **named, **reporting)

        key = function, arguments, named, also
        return compute_once(slot or function.__name__, key, compute, doing, keep=keep)

    return call
