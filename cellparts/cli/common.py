"""Notes and progress. They go to standard error, so that standard output holds only the table."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import typer

from ..core.model import Progress, silent
from ..core.model.messages import listing

SIMULATED = "Simulated data: these are not patients."


def note(*lines: str) -> None:
    """Tell the user something. Control characters from a file cannot drive the terminal."""
    for line in lines:
        typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", line), err=True)


def note_verdicts(table: pd.DataFrame) -> None:
    """Name the samples whose ``verdict`` is not ok, with the first one's ``reason``."""
    for verdict, heading in (("check", "Check"), ("unreliable", "UNRELIABLE")):
        if len(reasons := table["reason"][table["verdict"] == verdict]):
            note(f"{heading}: {listing(reasons.index)}. For {reasons.index[0]}: {reasons.iloc[0]}")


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
