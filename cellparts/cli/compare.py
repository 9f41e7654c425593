"""``cellparts compare``: several protocols on one cohort."""

from typing import Annotated

import typer

import cellparts

from ..core.model import InputError, portion
from ..core.model.panel import features_of
from ..core.panels.loading import finished_panel
from ..core.scoring.agreement import pairings, run_all
from .cohort import PANEL_HELP, ModalityName, SampleFiles, Scale, Table
from .common import LabelColumn, Labels, Out, ReferenceFiles, Scheduler, Sheet, emit, note, progress_bar

app = typer.Typer()


@app.command()
def run(
    samples: SampleFiles,
    panel: Annotated[
        list[str] | None, typer.Option(metavar="NAME|FILE", help=f"{PANEL_HELP} Repeatable.")
    ] = None,
    method: Annotated[list[str] | None, typer.Option(help="Run on every panel; repeatable.")] = None,
    reference: ReferenceFiles = None,
    labels: Labels = None,
    label_column: LabelColumn = None,
    sheet: Sheet = None,
    out: Out = None,
    modality: ModalityName = None,
    scale: Scale = None,
    table: Table = None,
    scheduler: Scheduler = None,
) -> None:
    """See whether protocols agree. A --reference adds the eight ovarian protocols, built from its sets A–D.

    Writes each protocol's mean composition; an .xlsx output holds every table.
    """
    with cellparts.cluster(scheduler), progress_bar() as progress:
        protocols = pairings([cellparts.load_panel(name) for name in panel or ()], method or ())
        if reference:
            from ..core.benchmark.study import study_panels

            protocols += study_panels(
                cellparts.load_reference(reference, labels, label_column=label_column),
                portion(progress, 0, 0.3),
            )
        if len(protocols) < 2:
            raise InputError(
                "Give at least two protocols: repeat --panel or --method, or name a --reference."
            )
        cohort = cellparts.read_samples(
            samples,
            sheet=sheet,
            keep=features_of(map(finished_panel, protocols)),
            modality=modality,
            scale=scale,
            table=table,
            progress=portion(progress, 0.3, 0.5),
        )
        found = cellparts.compare(run_all(cohort, protocols, portion(progress, 0.5, 1)))
    note(*["Simulated data: these are not patients."] * found.simulated, *cohort.notes, *found.findings)
    tables = {
        "Means": found.means,
        "Agreement": found.by_type,
        "Tumour": found.tumour_source,
        "All": found.shares,
    }
    emit(found.means, out, tables)
