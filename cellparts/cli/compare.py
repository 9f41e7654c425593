"""``cellparts compare``: several protocols on one cohort."""

from typing import Annotated

import typer

import cellparts

from ..core.benchmark.engine import pairings, run_all
from ..core.groups.selection import filtered
from ..core.model import InputError, portion
from ..core.panels.loading import finished_panel
from ..core.pipeline.run import features_to_read
from . import flags
from .common import SIMULATED, note, progress_bar
from .output import emit
from .reading import Reading, with_reading_flags


@with_reading_flags
def run(
    samples: flags.SampleFiles,
    panel: flags.Panels = None,
    method: Annotated[list[str] | None, typer.Option(help="Run on every panel; repeatable.")] = None,
    reference: flags.ReferenceFiles = None,
    labels: flags.Labels = None,
    label_column: flags.LabelColumn = None,
    out: flags.Out = None,
    only: flags.Only = None,
    scheduler: flags.Scheduler = None,
    *,
    reading: Reading,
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
        needed = features_to_read([finished_panel(protocol) for protocol in protocols])
        cohort = cellparts.read_samples(samples, progress=portion(progress, 0.3, 0.5), **needed, **reading)
        done = run_all(cohort, protocols, portion(progress, 0.5, 1))
    kept = filtered(cohort.sheet, flags.parse_filters(only)).index
    found = cellparts.compare({name: result.take(kept) for name, result in done.results.items()})
    note(*[SIMULATED] * found.simulated, *cohort.notes, *done.notes, *found.findings)
    emit(found.tables["Means"], out, found.tables)
