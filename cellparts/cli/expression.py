"""``cellparts expression``: one cell type's own expression in each sample."""

from typing import Annotated

import typer

import cellparts

from ..core.model import portion
from .cohort import PANEL_HELP, MethodName, SampleFiles, Tissue
from .common import Options, Out, Scheduler, Sheet, emit, note, parse_options, progress_bar
from .reading import Reading, with_reading_flags

app = typer.Typer()


@app.command()
@with_reading_flags
def run(
    samples: SampleFiles,
    cell_type: Annotated[str, typer.Option(help="The type whose expression is wanted.")] = "tumour",
    tissue: Tissue = None,
    panel: Annotated[str | None, typer.Option(metavar="NAME|FILE", help=PANEL_HELP)] = None,
    method: MethodName = None,
    option: Options = None,
    least_share: Annotated[
        float,
        typer.Option(min=0, max=1, help="Keep the genes of which the type gives this share. 0 keeps all."),
    ] = 0.5,
    sheet: Sheet = None,
    out: Out = None,
    scheduler: Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Estimate one cell type's own expression in each sample of a solid tissue.

    Writes genes × samples, per million.
    """
    with cellparts.cluster(scheduler), progress_bar() as progress:
        result = cellparts.deconvolve(
            samples,
            panel,
            method,
            tissue=tissue,
            options=parse_options(option),
            sheet=sheet,
            progress=portion(progress, 0, 0.7),
            **reading,
        )
        own = cellparts.cell_expression(
            result, cell_type, least_share=least_share, progress=portion(progress, 0.7, 1)
        )
    note(*(["Simulated data: these are not patients."] if own.simulated else []), *result.notes, *own.notes)
    emit(own.values, out)
