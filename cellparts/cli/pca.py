"""``cellparts pca``: coordinates of pure profiles in principal components."""

from pathlib import Path
from typing import Annotated

import typer

import cellparts

from ..core.explore.composition import select_samples
from ..core.explore.pca import cohort_pca, describe
from ..core.model import InputError
from . import flags
from .common import note, progress_bar
from .output import emit
from .reading import Reading, with_reading_flags


@with_reading_flags
def run(
    reference: flags.ReferenceFiles = None,
    labels: flags.Labels = None,
    label_column: flags.LabelColumn = None,
    panel: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Use a panel's centroids instead.")
    ] = None,
    immune: Annotated[bool, typer.Option("--immune", help="The immune types alone.")] = False,
    samples: Annotated[
        list[Path] | None, typer.Option(help="A cohort: on its own, or placed on those axes.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Labels a cohort on its own.")] = None,
    only: flags.Only = None,
    cell_type: Annotated[
        str | None,
        typer.Option(help="For a cohort on its own: use this type's own values, such as tumour's."),
    ] = None,
    fractions: Annotated[
        Path | None, typer.Option(help="A saved analysis to split them by; by default the recommended fit.")
    ] = None,
    out: flags.Out = None,
    *,
    reading: Reading,
) -> None:
    """Write the first three principal components of pure profiles, a panel or a cohort."""
    alone = not (reference or panel)
    if (reference and panel) or (alone and not samples):
        raise InputError("Give either --reference or --panel, or --samples alone.")
    if (by or cell_type or fractions) and not alone:
        raise InputError("--by, --cell-type and --fractions are for a cohort without --reference or --panel.")
    with progress_bar() as progress:
        cohort = cellparts.read_samples(samples, progress=progress, **reading) if samples else None
        if cohort and cell_type:
            from ..core.differential.shares import own_values

            result = cellparts.open_analysis(fractions).result if fractions else None
            cohort, _ = own_values(cohort, result, cell_type, None, progress)
        cohort = cohort and select_samples(cohort, flags.parse_filters(only))
        if cohort and alone:
            found = cohort_pca(cohort, by)
        elif panel:
            found = cellparts.pca(cellparts.load_panel(panel), immune=immune, samples=cohort)
        else:
            profiles = cellparts.load_reference(
                reference or [], labels, label_column=label_column, progress=progress
            )
            found = cellparts.pca(profiles, immune=immune, samples=cohort)
    note(*["Simulated data."] * found.simulated, describe(found))
    emit(found.table, out)
