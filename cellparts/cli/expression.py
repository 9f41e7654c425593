"""``cellparts expression``: one cell type's own expression in each sample."""

from typing import Annotated

import typer

import cellparts

from ..core.model import portion
from . import flags
from .cohort import MethodName, Tissue
from .common import SIMULATED, note, progress_bar
from .output import emit
from .reading import Reading, with_reading_flags


@with_reading_flags
def run(
    samples: flags.SampleFiles,
    cell_type: Annotated[str, typer.Option(help="The type whose expression is wanted.")] = "tumour",
    tissue: Tissue = None,
    panel: flags.Panel = None,
    method: MethodName = None,
    option: flags.Options = None,
    least_share: Annotated[
        float,
        typer.Option(min=0, max=1, help="Keep the genes of which the type gives this share. 0 keeps all."),
    ] = 0.5,
    out: flags.Out = None,
    scheduler: flags.Scheduler = None,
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
            options=flags.parse_options(option),
            progress=portion(progress, 0, 0.7),
            **reading,
        )
        own = cellparts.cell_expression(
            result, cell_type, least_share=least_share, progress=portion(progress, 0.7, 1)
        )
    note(*[SIMULATED] * own.simulated, *result.notes, *own.notes)
    emit(own.values, out)
