"""``cellparts benchmark-cells``: RNA methods on pseudobulks of held-out donors."""

from pathlib import Path
from typing import Annotated

import typer

import cellparts

from . import flags
from .common import note, progress_bar
from .output import emit


def run(
    cells: Annotated[
        list[str] | None,
        typer.Argument(help="lung (the default) or pbmc; or an h5ad file, a 10x folder or a table."),
    ] = None,
    labels: Annotated[Path | None, typer.Option(help="A table with each cell's type and donor.")] = None,
    label_column: Annotated[str | None, typer.Option(help="The column of cell types.")] = None,
    donor_column: Annotated[str | None, typer.Option(help="The column of donors.")] = None,
    tumour: Annotated[
        str | None, typer.Option(help="The malignant cells' label, if its name does not say.")
    ] = None,
    method: Annotated[list[str] | None, typer.Option(help="A method to score; repeatable.")] = None,
    panel: Annotated[
        list[str] | None, typer.Option(help="A finished panel to score too; repeatable.")
    ] = None,
    estimates: flags.Estimates = None,
    scores: flags.ScoresOrShares = None,
    immune_cap: Annotated[
        float | None, typer.Option(help="The largest immune share. Otherwise tumour is Normal(0.33, 0.30).")
    ] = None,
    mixtures: Annotated[int, typer.Option(help="How many pseudobulks.")] = 100,
    cells_each: Annotated[int, typer.Option(help="Cells in each pseudobulk.")] = 500,
    seed: int = 0,
    limits: flags.Limits = False,
    save_mixtures: Annotated[Path | None, flags.further_table("Write the pseudobulks here.")] = None,
    save_truth: Annotated[Path | None, flags.further_table("Write their true shares of cells here.")] = None,
    out: flags.Out = None,
) -> None:
    """Build a panel from two thirds of the donors, and score methods on pseudobulks of the others.

    Writes a row per method and cell type, the same for the same seed.
    """
    with progress_bar() as progress:
        done = cellparts.benchmark_cells(
            cells or "lung",
            labels,
            label_column=label_column,
            donor_column=donor_column,
            tumour=tumour,
            method=method,
            panel=panel,
            immune_cap=immune_cap,
            mixtures=mixtures,
            cells_each=cells_each,
            seed=seed,
            progress=progress,
        ).with_tables(*estimates or (), scores=scores)
        metrics = done.metrics.join(done.limits(progress=progress)) if limits else done.metrics
    note(*done.notes, done.ranking.round(3).to_string())
    emit(metrics.join(done.ranking[["unit", "coverage"]]).assign(data="simulated"), out)
    for table, path in ((done.samples.values, save_mixtures), (done.truth, save_truth)):
        if path:
            emit(table, path)
