"""``cellparts score``: any tool's estimates against a known composition."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.scoring.imported import by_method, score_tables, summarise
from . import flags
from .common import note
from .output import emit


def run(
    estimates: Annotated[
        list[Path], typer.Argument(help="Result tables from Cellparts, CIBERSORTx, TIMER or another tool.")
    ],
    truth: flags.Truth,
    scores: flags.ScoresOrShares = None,
    partial: flags.Partial = False,
    out: flags.Out = None,
) -> None:
    """Score tables of estimates against a measured or simulated truth.

    Samples are matched by name, and cell types through the cell-type tree. Writes a row per table and type.
    """
    found = score_tables(estimates, truth, scores=scores, partial=partial)
    note(*(f"{name}: {line}" for name, one in found.items() for line in one.notes))
    note(summarise(found).round(3).to_string())
    emit(by_method(found).dropna(axis=1, how="all"), out)
