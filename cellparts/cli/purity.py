"""``cellparts purity``: tumour shares by DeMix, as CSV."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cellparts

from ..core.io.write import write_file
from ..core.model.messages import listing
from .cohort import SampleFiles, Scale
from .common import Out, Sheet, emit, note, progress_bar

app = typer.Typer()


def _saved(what: str) -> Any:
    return typer.Option(help=f"Also write {what} here.", rich_help_panel="Expression")


@app.command()
def run(
    samples: SampleFiles,
    normals: Annotated[
        list[Path] | None, typer.Option(help="Expression of normal tissue: a matrix, files or a folder.")
    ] = None,
    sheet: Sheet = None,
    normal_group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN=VALUE", help="Or: the samples that the sheet marks as normal tissue."),
    ] = None,
    matched: Annotated[
        bool, typer.Option("--matched", help="Pair tumours with normals of the same name or TCGA patient.")
    ] = False,
    patient: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Pair them by this sheet column.")
    ] = None,
    reference_genes: Annotated[
        Path | None, typer.Option(help="A table of some genes' level in pure tumour, in the normals' units.")
    ] = None,
    equalise: Annotated[
        bool | None, typer.Option(help="Scale samples to one total. By default, if their depths differ.")
    ] = None,
    scale: Scale = None,
    out: Out = None,
    save_tumour: Annotated[Path | None, _saved("each sample's tumour expression")] = None,
    save_normal: Annotated[Path | None, _saved("each sample's normal expression")] = None,
    save_genes: Annotated[Path | None, _saved("each gene's mean and spread in both parts")] = None,
) -> None:
    """Estimate each sample's tumour share of mRNA, from expression and some normal samples (DeMix)."""
    with progress_bar() as progress:
        found = cellparts.purity(
            samples,
            normals or None,
            sheet=sheet,
            normal_group=normal_group,
            matched=patient or matched,
            reference_genes=reference_genes,
            expression=bool(save_tumour or save_normal or save_genes),
            equalise=equalise,
            scale=scale,
            progress=progress,
        )
    note(*(["Simulated data: these are not patients."] if found.simulated else []), *found.notes)
    if len(reasons := found.shares["reason"][found.shares["verdict"] != "ok"]):
        note(f"Check: {listing(reasons.index)}. For {reasons.index[0]}: {reasons.iloc[0]}")
    note(f"{found.finding} Design: {found.design}.")
    emit(found.marked(found.shares), out)
    wanted = (
        (save_tumour, found.tumour_expression),
        (save_normal, found.normal_expression),
        (save_genes, found.genes),
    )
    for path, table in wanted:
        if path and table is not None:
            if path.suffix.lower() == ".xlsx":
                emit(found.marked(table), path)
            else:
                from ..core.report.large import csv_pieces

                write_file(path, csv_pieces([found.marked(table).reset_index(allow_duplicates=True)]))
