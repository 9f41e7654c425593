"""``cellparts score``: any tool's estimates against a known composition."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.scoring.imported import by_method, score_tables, summarise
from .common import Out, emit, note

app = typer.Typer()


@app.command()
def run(
    estimates: Annotated[
        list[Path], typer.Argument(help="Result tables from Cellparts, CIBERSORTx, TIMER or another tool.")
    ],
    truth: Annotated[
        Path, typer.Option(help="The true composition: samples × cell types, shares or percent.")
    ],
    scores: Annotated[
        bool, typer.Option("--scores", help="The estimates are scores, not shares: skip RMSE and slope.")
    ] = False,
    out: Out = None,
) -> None:
    """Score tables of estimates against a measured or simulated truth.

    Samples are matched by name, and cell types through the cell-type tree. Writes a row per table and type.
    """
    found, units = score_tables(estimates, truth, scores=scores)
    note(*(f"{name}: {line}" for name, one in found.items() for line in one.notes))
    note(summarise(found, units).round(3).to_string())
    emit(by_method(found).dropna(axis=1, how="all"), out)
