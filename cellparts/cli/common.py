"""What the commands share. Tables go to standard output; notes and progress to standard error."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ..core.model import InputError, Progress, silent
from .output import emit as emit
from .output import protect_inputs as protect_inputs
from .output import require_extension as require_extension
from .output import table_path

Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        "-o",
        callback=table_path,
        help="Write here, not to standard output: .csv, .tsv, .csv.gz, .xlsx, .parquet or .h5ad.",
    ),
]
Sheet = Annotated[
    list[Path] | None, typer.Option("--sheet", help="Sample sheet or clinical export; repeatable.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler", metavar="ADDRESS", help="Solve on this Dask scheduler. It receives the data."
    ),
]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="A setting of the method; repeatable."),
]

Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="COLUMN=VALUE", help="Keep only these samples; repeatable."),
]
ReferenceFiles = Annotated[
    list[str] | None,
    typer.Option(
        "--reference", metavar="NAME|FILE", help="Pure profiles: ovary-sim, carcinoma, or files; repeatable."
    ),
]
Labels = Annotated[Path | None, typer.Option("--labels", help="A sheet with each profile's cell type.")]
LabelColumn = Annotated[
    str | None, typer.Option("--label-column", help="Its cell type column, if the name does not say.")
]


def note(*lines: str) -> None:
    """Tell the user something. Control characters from a file cannot drive the terminal."""
    for line in lines:
        typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", line), err=True)


def parse_options(pairs: Iterable[str] | None) -> dict[str, str]:
    """``KEY=VALUE`` words as a mapping."""
    parsed = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"'{pair}' is not in the form KEY=VALUE.")
        parsed[key.strip()] = value.strip()
    return parsed


def parse_filters(pairs: Iterable[str] | None) -> dict[str, list[str]]:
    """``COLUMN=VALUE`` words as the values to keep of each column."""
    filters: dict[str, list[str]] = {}
    for pair in pairs or ():
        for name, value in parse_options([pair]).items():
            filters.setdefault(name, []).append(value)
    return filters


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress bar on standard error, when that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(
        *columns,
        progress.TaskProgressColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda done, doing: bar.update(task, completed=done, description=doing)
