"""``cellparts prepare``: betas and quality control from raw files, for other tools."""

from pathlib import Path
from typing import Annotated

import typer

import cellparts

from ..core.io.raw import read_detection_p
from ..core.model import InputError
from ..core.prepare.quality import quality_summary, quality_table
from ..core.report.quality import betas_table
from . import flags
from .common import note, progress_bar
from .output import emit
from .reading import Reading, with_reading_flags


@with_reading_flags
def run(
    samples: Annotated[
        list[Path],
        typer.Argument(
            metavar="SAMPLES...", help="IDAT or sequencing files, or folders or archives of them."
        ),
    ],
    out: flags.Out = None,
    save_quality: Annotated[
        Path | None, flags.further_table("Also write each sample's quality control here.")
    ] = None,
    save_detection: Annotated[
        Path | None, flags.further_table("Also write the detection p-values of IDAT files here.")
    ] = None,
    *,
    reading: Reading,
) -> None:
    """Turn IDAT or sequencing files into betas, with quality control.

    Writes a probe column, then one column per sample. A failed array is named, and keeps its column.
    """
    with progress_bar() as progress:
        cohort = cellparts.read_samples(samples, progress=progress, **reading)
        if save_quality and not cohort.has_quality:
            raise InputError(f"Quality control needs IDAT or sequencing files, which {cohort.name} is not.")
        if save_detection:
            p_values = read_detection_p(samples, manifest=reading.get("manifest"), progress=progress)
            emit(p_values.rename_axis("probe"), save_detection)
    note(*cohort.notes)
    if cohort.has_quality:
        table = quality_table(cohort)
        findings = table["findings"][table["status"] != "passed"]
        note(*quality_summary(cohort), *(f"{name}: {words}" for name, words in findings.head(20).items()))
        if save_quality:
            emit(table, save_quality)
    emit(betas_table(cohort), out, annotated=cohort.to_anndata)
