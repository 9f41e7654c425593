"""``cellparts rank``: panels and methods on the user's own samples of known composition."""

from typing import Annotated

import typer

import cellparts

from ..core.benchmark.engine import pairings
from ..core.benchmark.protocols import with_options
from ..core.benchmark.ranking import rank_protocols
from ..core.methods import method_names
from ..core.model import InputError, portion
from ..core.panels.loading import finished_panel
from ..core.pipeline.recommend import recommend
from . import flags
from .cohort import Tissue
from .common import note, progress_bar
from .output import emit
from .reading import Reading, with_reading_flags


@with_reading_flags
def run(
    samples: flags.SampleFiles,
    truth: flags.Truth,
    panel: flags.Panels = None,
    method: Annotated[list[str] | None, typer.Option(help="Repeatable. By default all that can run.")] = None,
    option: flags.Options = None,
    tissue: Tissue = None,
    reference: flags.ReferenceFiles = None,
    labels: flags.Labels = None,
    label_column: flags.LabelColumn = None,
    strategy: Annotated[
        list[str] | None, typer.Option(help="How to build a panel from --reference; repeatable.")
    ] = None,
    estimates: flags.Estimates = None,
    scores: flags.ScoresOrShares = None,
    partial: flags.Partial = False,
    out: flags.Out = None,
    *,
    reading: Reading,
) -> None:
    """Run each panel with each method on samples whose composition is known, and rank them.

    With no --panel or --reference, the recommended panel is used. Writes one row per protocol, best
    first; an .xlsx output also holds the figures of each cell type.
    """
    if (strategy or labels) and not reference:
        raise InputError(
            "--strategy and --labels build a panel from pure profiles. Give those with --reference."
        )
    with progress_bar() as progress:
        cohort = cellparts.read_samples(samples, progress=portion(progress, 0, 0.3), **reading)
        panels = [cellparts.load_panel(name) for name in panel or ()]
        for way in (strategy or ["pairwise"]) if reference else ():
            panels.append(
                cellparts.build_panel(
                    reference, labels, way, name=way, assess=False, label_column=label_column
                )
            )
        panels = panels or [finished_panel(recommend(cohort, tissue).protocol)]
        protocols = with_options(pairings(panels, method or method_names()), flags.parse_options(option))
        ranking = rank_protocols(
            cohort,
            truth,
            protocols,
            estimates=estimates or (),
            scores=scores,
            partial=partial,
            progress=portion(progress, 0.3, 1),
        )
    mark = {"data": "simulated"} if ranking.simulated else {}
    table = ranking.table.round(6).assign(**mark)
    note(*cohort.notes, *ranking.notes)
    emit(
        table,
        out,
        {"Ranking": table, "By cell type": ranking.metrics.dropna(axis=1, how="all").assign(**mark)},
    )
