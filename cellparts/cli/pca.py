"""``cellparts pca``: coordinates of pure profiles in principal components."""

from pathlib import Path
from typing import Annotated

import typer

import cellparts

from ..core.explore.pca import describe
from ..core.model import InputError
from .common import LabelColumn, Labels, Out, ReferenceFiles, emit, note, progress_bar
from .reading import Reading, with_reading_flags

app = typer.Typer()


@app.command()
@with_reading_flags
def run(
    reference: ReferenceFiles = None,
    labels: Labels = None,
    label_column: LabelColumn = None,
    panel: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Use a panel's centroids instead.")
    ] = None,
    immune: Annotated[bool, typer.Option("--immune", help="The immune types alone.")] = False,
    samples: Annotated[list[Path] | None, typer.Option(help="A cohort to place on the same axes.")] = None,
    out: Out = None,
    *,
    reading: Reading,
) -> None:
    """Write each profile's first three principal components."""
    if bool(reference) == bool(panel):
        raise InputError("Give either --reference or --panel.")
    with progress_bar() as progress:
        source = (
            cellparts.load_panel(panel)
            if panel
            else cellparts.load_reference(reference, labels, label_column=label_column, progress=progress)
        )
        cohort = cellparts.read_samples(samples, progress=progress, **reading) if samples else None
    found = cellparts.pca(source, immune=immune, samples=cohort)
    note(*["Simulated data."] * found.simulated, describe(found))
    emit(found.table, out)
