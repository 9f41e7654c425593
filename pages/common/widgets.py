"""Small building blocks that keep users' text inert and every page alike."""

import re
import shlex
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import pandas as pd
import streamlit as st

from cellparts.core.figures.base import PLOTLY_CONFIG, Chart
from cellparts.core.io.upload import Upload
from cellparts.core.model import CellpartsError, Progress
from cellparts.core.report.tables import csv_bytes, xlsx_bytes

Value = TypeVar("Value")


def plain(text: object) -> str:
    """Users' text for any place where Streamlit reads Markdown: labels, alerts, captions, options.

    An invisible word joiner after ``:``, ``@`` and ``www`` stops emoji, icons and automatic links,
    which Streamlit looks for after it has undone the backslashes.
    """
    escaped = re.sub(r"([\\`*_{}\[\]()<>#+\-.!|~$&=])", r"\\\1", " ".join(str(text).split()))
    return re.sub(r"(:(?! )|@|www)", "\\1\u2060", escaped, flags=re.IGNORECASE)


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show bad input as a message and skip the rest of the block. Fragments need their own."""
    try:
        yield
    except CellpartsError as error:
        st.error(plain(error), icon=":material/error:")


@contextmanager
def progress_bar(doing: str = "Working") -> Iterator[Progress]:
    """A bar that goes when the block ends. Touching any widget stops the work at its next report."""
    bar = st.progress(0.0, plain(doing))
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
    """Compute under a progress bar, and keep the last few answers for this browser session alone.

    ``key`` is hashable, and holds everything that the answer depends on. Samples, panels, results and uploads
    can be part of it: they compare by identity.
    """
    kept: OrderedDict[object, Value] = st.session_state.setdefault(f"remembered {slot}", OrderedDict())
    # Always take one place on the page, so that what follows does not move when the bar shows.
    with st.empty():
        if key not in kept:
            while len(kept) >= keep:
                kept.popitem(last=False)
            with progress_bar(doing) as progress:
                kept[key] = compute(progress)
    kept.move_to_end(key)
    return kept[key]


def upload(label: str, key: str, *, many: bool = False, help: str | None = None) -> tuple[Upload, ...]:
    """A file picker whose files stay with the session when the user visits other pages."""
    held, widget = f"files {key}", f"picker {key} {st.session_state.get(f'resets {key}', 0)}"

    def take() -> None:
        picked = st.session_state[widget] or []
        files = picked if isinstance(picked, list) else [picked]
        latest = {file.name: file for file in files}  # a file picked again replaces its earlier self
        st.session_state[held] = tuple(Upload(name, file.getvalue()) for name, file in latest.items())

    picked = st.file_uploader(label, accept_multiple_files=many, key=widget, on_change=take, help=help)
    files: tuple[Upload, ...] = st.session_state.get(held, ())
    if files and not picked:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Using {plain(files[0].name)}" + (f" and {len(files) - 1} more" if files[1:] else ""))
            st.button("Remove", key=f"remove {key}", type="tertiary", on_click=forget_upload, args=(key,))
    return files


def forget_upload(*keys: str) -> None:
    """Empty these file pickers."""
    for key in keys:
        st.session_state.pop(f"files {key}", None)
        st.session_state[f"resets {key}"] = st.session_state.get(f"resets {key}", 0) + 1


def download(label: str, content: Callable[[], bytes], file_name: str, *, quiet: bool = False) -> None:
    """A download button; ``content`` runs on the click, on another thread, without session state."""
    st.download_button(
        label,
        content,
        file_name,
        key=f"download {file_name}",
        on_click="ignore",
        icon=":material/download:",
        type="tertiary" if quiet else "secondary",
    )


def download_table(table: pd.DataFrame, name: str) -> None:
    """CSV and Excel buttons for one table. ``name`` is the file's stem, and unique on the page."""
    with st.container(horizontal=True, horizontal_alignment="right"):
        download("CSV", lambda: csv_bytes(table), f"{name}.csv", quiet=True)
        download("Excel", lambda: xlsx_bytes({"Table": table}), f"{name}.xlsx", quiet=True)


def show_chart(chart: Chart, name: str) -> None:
    """A chart, with its table to download."""
    with st.container(gap=None):
        st.plotly_chart(chart.figure, config=PLOTLY_CONFIG, key=f"chart {name}")
        download_table(chart.table, name)


def show_table(table: pd.DataFrame, name: str, formats: Mapping[str, str] | None = None) -> None:
    """A table, with downloads. ``formats`` maps columns to Streamlit number formats such as "percent"."""
    formats = formats or {}
    shares = [name for name, form in formats.items() if form == "percent" and name in table]
    config = {
        name: st.column_config.NumberColumn(
            _heading(name), format=formats[name], step=0.001 if name in shares else None
        )
        if name in formats
        else st.column_config.Column(_heading(name))
        for name in map(str, table)
    }
    rounded = table.round(dict.fromkeys(shares, 3))  # Streamlit would cut the digits off
    with st.container(gap=None):
        st.dataframe(rounded, column_config=config, hide_index=table.index.names == [None], placeholder="–")
        download_table(table, name)


def _heading(name: str) -> str:
    """``mean_share`` reads "Mean share". A name with capitals, or a symbol such as q, stays as it is."""
    return name.replace("_", " ").capitalize() if name.islower() and len(name) > 2 else name


def show_notes(notes: Iterable[str]) -> None:
    """Notes as a list."""
    st.markdown("\n".join(f"- {plain(note)}" for note in notes))


def show_command(*commands: Iterable[object]) -> None:
    """The CLI commands that repeat what is on screen, each given as its words after ``cellparts``."""
    with st.expander("Repeat this from the command line", icon=":material/terminal:"):
        lines = [shlex.join(["cellparts", *map(str, words)]) for words in commands]
        st.code("\n".join(lines), language="bash", wrap_lines=True)
