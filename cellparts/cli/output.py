"""Where a command's results go, and the checks that keep them off its inputs."""

# ruff: noqa: PTH112, PTH113 - unlike pathlib, os.path accepts any text as a name

import os
import re
import sys
from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path

import pandas as pd

from ..core.io.upload import AnnDataLike
from ..core.io.write import write_file
from ..core.model import InputError
from ..core.report.tables import Tables, csv_pieces, table_format, write_table

_OUTPUT_FLAG = re.compile(r"-o|--(out|diagnostics|save[\w-]*|adjusted-matrix|enrichment)")
_NAMING_FLAG = re.compile(
    r"--(tissue|panel|method|name|by|group|phenotype|compare|patient|covariate|batch|view|modality|scale)"
)
"""These take a word, so a folder that happens to have the same name is not an input."""
_SUBCOMMANDS = ("build", "import", "show", "list", "fetch", "dtd", "transfer")

_inputs: list[Path] = []
"""The files and folders that the running command was given."""


def emit(
    table: Tables,
    out: Path | None,
    workbook: Mapping[str, pd.DataFrame] | None = None,
    annotated: Callable[[], AnnDataLike] | None = None,
) -> None:
    """Write a table in the format of ``out``'s extension, or as CSV to standard output.

    Args:
        workbook: the sheets to write in place of the table, if ``out`` is an Excel file.
        annotated: makes what to write in its place, if ``out`` is an h5ad file.
    """
    if out is not None:
        _refuse_input(out)
        write_table(table, out, workbook, annotated)
        return
    try:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(csv_pieces(table))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader, such as `head`, has all that it wants
    except OSError as error:
        # Python would otherwise try the write again as it exits, and print the error a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    """One CSV for each table, in a folder that is made if need be."""
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    for name, table in tables.items():
        emit(table, folder / f"{name}.csv")


def emit_file(content: bytes, out: Path) -> None:
    """Write anything that is not a table."""
    _refuse_input(out)
    write_file(out, content)


def table_path(path: Path | None) -> Path | None:
    """An option's callback, which refuses an unknown table format before any work is done."""
    if path is not None:
        table_format(path)
    return path


def require_extension(path: Path | None, *extensions: str) -> None:
    """Refuse a name whose extension promises another format than the one that would be written."""
    if path is not None and path.suffix.lower() not in ("", *extensions):
        raise InputError(f"Cannot write {path.name} in that format. End its name with {extensions[0]}.")


def protect_inputs(arguments: list[str]) -> None:
    """Before any work, refuse an output that has no folder, or would replace an input or another output."""
    joined = (re.fullmatch(r"(--[^=]+)=(.*)|(-o)(.+)", word) or word for word in arguments)
    words = [part for it in joined for part in ([it] if isinstance(it, str) else filter(None, it.groups()))]
    words = words[1:] if words and words[0] in _SUBCOMMANDS else words
    outputs: list[Path] = []
    _inputs.clear()
    for flag, word in pairwise(["", *words]):
        if _OUTPUT_FLAG.fullmatch(flag):
            outputs.append(Path(word))
            continue
        # A path can also be the value of a NAME=VALUE pair.
        for name in map(os.path.expanduser, {word, word.partition("=")[2]}):
            is_folder = os.path.isdir(name) and not _NAMING_FLAG.fullmatch(flag)
            if is_folder or os.path.isfile(name):
                _inputs.append(Path(name))
    for out in outputs:
        if not os.path.isdir(out.parent):
            raise InputError(f"Cannot write {out}: the folder {out.parent} does not exist.")
        if out.suffix and sum(os.path.realpath(other) == os.path.realpath(out) for other in outputs) > 1:
            raise InputError(f"{out} would overwrite a file that this command also writes.")
        _refuse_input(out)


def _refuse_input(out: Path) -> None:
    if not os.path.isfile(out):
        return
    for given in _inputs:
        # A report is never read as data, so one in a folder of samples may be written again.
        files = [given] if given.is_file() else [] if out.suffix == ".html" else given.rglob("*")
        if any(file.exists() and file.samefile(out) for file in files):
            where = f", as it lies in the folder {given}" if given.is_dir() else ""
            raise InputError(f"{out} would overwrite a file that this command also uses{where}.")
