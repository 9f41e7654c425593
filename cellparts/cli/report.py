"""``cellparts report``: a printable HTML report."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cellparts

from ..core.explore.composition import select
from ..core.model import InputError
from ..core.report.analysis import EXTENSION
from ..core.sheet.columns import likeliest_grouping
from . import flags
from . import study_options as study
from .cohort import MethodName, Tissue, note_result
from .common import note, progress_bar
from .output import emit_file, require_extension
from .reading import Reading, with_reading_flags


@with_reading_flags
def run(
    samples: flags.SampleFiles,
    out: Annotated[Path, typer.Option("--out", "-o", help="The HTML file to write.")],
    tissue: Tissue = None,
    panel: flags.Panel = None,
    method: MethodName = None,
    option: flags.Options = None,
    group: Annotated[
        str | None, typer.Option(help="The sheet column to group by; by default the likeliest.")
    ] = None,
    compare: study.Compare = None,
    reference: study.Reference = None,
    covariate: study.Covariates = None,
    patient_column: Annotated[
        str | None,
        typer.Option(metavar="COLUMN|none", help="Says which samples share a patient, for the group tests."),
    ] = None,
    treat: study.Treat = None,
    keep_unreliable: study.KeepUnreliable = False,
    view: study.View = None,
    log_ratio: study.LogRatio = False,
    only: flags.Only = None,
    patient: Annotated[
        str | None, typer.Option(metavar="SAMPLE", help="Report on this sample alone.")
    ] = None,
    *,
    reading: Reading,
) -> None:
    """Write a self-contained report on a cohort or one patient.

    SAMPLES may be a saved .cellparts analysis.
    """
    require_extension(out, ".html", ".htm")
    filters = flags.parse_filters(only)
    asked = {
        "group": compare,
        "reference": reference,
        "covariates": covariate,
        "patient": patient_column,
        "treat": flags.parse_options(treat),
        "keep_unreliable": keep_unreliable,
        "view": view,
        "log_ratio": log_ratio,
    }
    comparison: Any = {name: value for name, value in asked.items() if value}
    if samples[0].suffix.lower() == EXTENSION:
        if samples[1:] or tissue or panel or method or option or "sheet" in reading:
            raise InputError(
                "A saved analysis holds its own samples, sheet, panel and method: give it alone."
            )
        saved = cellparts.open_analysis(samples[0])
        result, shown = saved.result, saved.display
        if not (group or comparison or filters):
            comparison = shown.comparison(shown.group)
        group, filters = group or shown.group, filters or shown.filters
    else:
        with progress_bar() as progress:
            options = flags.parse_options(option)
            result = cellparts.deconvolve(
                samples, panel, method, tissue=tissue, options=options, progress=progress, **reading
            )
    group = group or likeliest_grouping(result.sheet, by_name_only=patient is not None)
    result = select(result, filters)
    emit_file(cellparts.html_report(result, group=group, sample=patient, comparison=comparison), out)
    note_result(result)
    note(f"Wrote {out}.")
