"""``cellparts score``: any tool's estimates against a known composition."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.scoring.imported import by_method, score_tables, summarise
from .common import Out, emit, note

app = typer.Typer()

Truth = Annotated[Path, typer.Option(help="The true composition: samples × cell types, shares or percent.")]
Estimates = Annotated[
    list[Path] | None, typer.Option(help="An outside tool's results, to score too; repeatable.")
]
ScoresOrShares = Annotated[
    bool | None,
    typer.Option(
        "--scores/--shares", help="What the estimates are, if their totals do not show. Scores get no RMSE."
    ),
]
Partial = Annotated[
    bool, typer.Option("--partial", help="The truth is of part of each sample: rescale to the shared types.")
]


@app.command()
def run(
    estimates: Annotated[
        list[Path], typer.Argument(help="Result tables from Cellparts, CIBERSORTx, TIMER or another tool.")
    ],
    truth: Truth,
    scores: ScoresOrShares = None,
    partial: Partial = False,
    out: Out = None,
) -> None:
    """Score tables of estimates against a measured or simulated truth.

    Samples are matched by name, and cell types through the cell-type tree. Writes a row per table and type.
    """
    found = score_tables(estimates, truth, scores=scores, partial=partial)
    note(*(f"{name}: {line}" for name, one in found.items() for line in one.notes))
    note(summarise(found).round(3).to_string())
    emit(by_method(found).dropna(axis=1, how="all"), out)
