"""``cellparts deconvolve``: fractions as CSV."""

from pathlib import Path
from typing import Annotated

import typer

import cellparts

from ..core.report.export import diagnostics_table, fractions_table, workbook
from . import flags
from .cohort import MethodName, Tissue, note_result
from .common import progress_bar
from .output import emit, require_extension
from .reading import Reading, with_reading_flags


@with_reading_flags
def run(
    samples: flags.SampleFiles,
    tissue: Tissue = None,
    panel: flags.Panel = None,
    method: MethodName = None,
    option: flags.Options = None,
    out: flags.Out = None,
    diagnostics: Annotated[
        Path | None, flags.further_table("Also write each sample's verdict, fit and intervals here.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(help="Also save the whole analysis, as a .cellparts file.")
    ] = None,
    scheduler: flags.Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Estimate each sample's cell composition.

    Writes a sample column, then one column per cell type.
    A verdict column follows when any sample is unreliable.
    """
    require_extension(save, ".cellparts")
    options = flags.parse_options(option)
    with cellparts.cluster(scheduler), progress_bar() as progress:
        result = cellparts.deconvolve(
            samples, panel, method, tissue=tissue, options=options, progress=progress, **reading
        )
    note_result(result)
    emit(fractions_table(result), out, workbook(result), result.to_anndata)
    if diagnostics:
        emit(diagnostics_table(result), diagnostics)
    if save:
        cellparts.save_analysis(result, save)
