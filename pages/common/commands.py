"""The commands that repeat a page, written from the workspace."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import streamlit as st

from cellparts.core.io.upload import Source, Upload
from cellparts.core.model import Protocol

from . import state
from .text import plain
from .workspace import workspace

FRACTIONS_FILE, FIT_FILE = "fractions.csv", "fit.cellparts"

# The library's arguments whose flags are spelled otherwise.
_FLAGS = {"cell_types": "cell-type", "covariates": "covariate", "options": "option"}


Data = TypeVar("Data")


@dataclass(frozen=True)
class Picked(Generic[Data]):
    """Pure profiles or single cells, with the ``files`` (or name) and ``options`` that a command needs."""

    data: Data
    files: list[str]
    options: Mapping[str, object]

    def words(self, flag: str = "") -> list[object]:
        """The files, as arguments or each after ``--flag``, and then their options."""
        files = option_words({flag: self.files}) if flag else self.files
        return [*files, *option_words(self.options)]


def show_command(*commands: Iterable[object]) -> None:
    """The commands that repeat what is on screen, each given as its words after ``cellparts``."""
    lines = [shlex.join(["cellparts", *map(str, words)]) for words in commands if words]
    with st.expander("Repeat this from the command line", icon=":material/terminal:"):
        st.code("\n".join(lines), language="bash", wrap_lines=True)
        given = {str(word) for words in commands for word in words}
        if files := [file for file in map(panel_word, workspace().panels) if file in given]:
            st.caption(plain(f"Download {', '.join(files)} first, with “Panel file” on the Panels page."))


def option_words(options: Mapping[str, object]) -> list[object]:
    """Keyword arguments as command-line words: ``{"per_pair": 50}`` is ``--per-pair 50``."""
    words: list[object] = []
    for name, value in options.items():
        flag = f"--{_FLAGS.get(name, name).replace('_', '-')}"
        if isinstance(value, Mapping):
            value = [f"{key}={one}" for key, given in value.items() for one in _each(given)]
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [word for one in _each(value) for word in (flag, one)]
    return words


def comparison_words(arguments: Mapping[str, object]) -> list[object]:
    """The arguments of a group test, survival or differences as flags, with the workspace's filter."""
    spelled = {"only": state.display().filters, **arguments}
    spelled["compare"] = spelled.pop("group", None)
    if isinstance(spelled.get("patient"), bool):
        spelled["independent"] = not spelled.pop("patient")
    return option_words(spelled)


def file_word(source: Source) -> str:
    """How a command names a file: an upload by its name, sample data by its path."""
    if isinstance(source, Upload):
        return source.name
    path = Path(source)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def panel_word(name: str) -> str:
    """How a command names a panel: this tab's own are files, once downloaded."""
    return f"{name}.panel" if name in workspace().panels else name


def file_words(kind: str) -> list[str]:
    """The names of the cohort's files of one kind. A reopened analysis gives those that it was made from."""
    cohort = state.cohort()
    given = state.sheets() if kind == "sheet" else cohort.sources(kind)
    if given or not cohort.saved:
        return list(map(file_word, given))
    result = cohort.saved.result
    # An analysis that lists no files knows its measurements by their digests; Samples offers its sheet.
    known = {"samples": list(result.digests), "sheet": ["sample-sheet.csv"] if result.sheet.shape[1] else []}
    return list((cohort.saved.files or known).get(kind, []))


def reading_words() -> list[object]:
    """How the cohort's files are read, as flags."""
    tables = {kind: file_words(kind) for kind in ("manifest", "transcripts")}
    return option_words({**state.cohort().reading, **tables})


def cohort_words() -> list[object]:
    """The cohort's files, sheet and reading options."""
    return [*file_words("samples"), *option_words({"sheet": file_words("sheet")}), *reading_words()]


def run_words(protocol: Protocol | None = None) -> list[object]:
    """The arguments of ``deconvolve`` or ``report`` that repeat the current result, or another protocol's."""
    protocol = protocol or state.protocol()
    chosen = {
        "panel": panel_word(protocol.panel_name),
        "method": protocol.method,
        "options": protocol.options,
    }
    return [*cohort_words(), *option_words(chosen)]


def fractions_command() -> tuple[list[object], str]:
    """The command that writes the cohort's fractions, and the file. Imported fractions need no command."""
    if imported := state.cohort().sources("fractions"):
        return [], file_word(imported[0])
    return ["deconvolve", *run_words(), "-o", FRACTIONS_FILE], FRACTIONS_FILE


def saved_fit_command() -> list[object]:
    """The command that writes the whole fit to ``FIT_FILE``, for work that needs more than its fractions."""
    return [*fractions_command()[0], "--save", FIT_FILE]


def _each(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]
