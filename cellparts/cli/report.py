"""``cellparts report``: a printable HTML report."""

from pathlib import Path
from typing import Annotated

import typer

import cellparts

from ..core.explore.composition import select
from ..core.io.write import write_file
from ..core.model import InputError
from ..core.report.analysis import EXTENSION
from ..core.sheet.columns import groupings
from .cohort import PANEL_HELP, MethodName, ModalityName, SampleFiles, Scale, Table, tell
from .common import Only, Options, Sheet, note, parse_filters, parse_options, progress_bar
from .study_options import Compare, Covariates, Reference

app = typer.Typer()


@app.command()
def run(
    samples: SampleFiles,
    out: Annotated[Path, typer.Option("--out", "-o", help="The HTML file to write.")],
    panel: Annotated[str | None, typer.Option(metavar="NAME|FILE", help=PANEL_HELP)] = None,
    method: MethodName = None,
    option: Options = None,
    sheet: Sheet = None,
    group: Annotated[
        str | None, typer.Option(help="The sheet column to group by; by default the likeliest.")
    ] = None,
    compare: Compare = None,
    reference: Reference = None,
    covariate: Covariates = None,
    only: Only = None,
    patient: Annotated[
        str | None, typer.Option(metavar="SAMPLE", help="Report on this sample alone.")
    ] = None,
    modality: ModalityName = None,
    scale: Scale = None,
    table: Table = None,
) -> None:
    """Write a self-contained report on a cohort or one patient.

    SAMPLES may be a saved .cellparts analysis.
    """
    filters = parse_filters(only)
    asked = {"group": compare, "reference": reference, "covariates": covariate}
    comparison = {name: value for name, value in asked.items() if value}
    if samples[0].suffix.lower() == EXTENSION:
        if samples[1:] or panel or method or option or sheet:
            raise InputError(
                "A saved analysis holds its own samples, sheet, panel and method: give it alone."
            )
        saved = cellparts.open_analysis(samples[0])
        if not (group or comparison or filters):
            comparison = saved.display.get("comparison", {})
        result, group = saved.result, group or saved.display.get("group")
        filters = filters or saved.display.get("filters", {})
    elif panel is None:
        raise InputError("Name a panel with --panel. 'cellparts panel list' shows them.")
    else:
        with progress_bar() as progress:
            result = cellparts.deconvolve(
                samples,
                panel,
                method,
                options=parse_options(option),
                sheet=sheet,
                modality=modality,
                scale=scale,
                table=table,
                progress=progress,
            )
    group = group or next(iter(groupings(result.sheet)), None)
    result = select(result, filters)
    write_file(out, cellparts.html_report(result, group=group, sample=patient, comparison=comparison))
    tell(result)
    note(f"Wrote {out}.")
