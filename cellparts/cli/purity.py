"""``cellparts purity``: each sample's tumour share, from betas or expression."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cellparts

from ..core.groups.selection import filtered
from ..core.model import InputError
from . import flags
from .common import SIMULATED, note, note_verdicts, progress_bar
from .output import emit
from .reading import Reading, with_reading_flags


def _normals(summary: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=summary, rich_help_panel="Normal samples (optional)", **settings)


def _demix(summary: str, *names: str) -> Any:
    return typer.Option(*names, help=summary, rich_help_panel="DeMix: expression with normals")


@with_reading_flags
def run(
    samples: flags.SampleFiles,
    tissue: Annotated[
        str | None, typer.Option(help="Such as lung or ovary. It chooses the protocol for RNA.")
    ] = None,
    only: flags.Only = None,
    out: flags.Out = None,
    save_tumour: Annotated[
        Path | None, typer.Option(help="Also write the tumour cells' own betas or expression here.")
    ] = None,
    save_panel: Annotated[
        Path | None, typer.Option(help="Save what the cohort's betas showed, to score later samples alone.")
    ] = None,
    panel: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Score with a panel, such as a saved one.")
    ] = None,
    normals: Annotated[list[Path] | None, _normals("Normal tissue: a matrix, files or a folder.")] = None,
    normal_group: Annotated[
        list[str] | None, _normals("Or: the samples that the sheet marks so.", metavar="COLUMN=VALUE")
    ] = None,
    patient: Annotated[str | None, _normals("The sheet's column of patients.", metavar="COLUMN")] = None,
    matched: Annotated[
        bool, _demix("Pair tumours with normals of the same name or TCGA patient.", "--matched")
    ] = False,
    reference_genes: Annotated[
        Path | None, _demix("A table of some genes' level in pure tumour, in the normals' units.")
    ] = None,
    equalise: Annotated[
        bool | None, _demix("Scale samples to one total. By default, if their depths differ.")
    ] = None,
    save_normal: Annotated[Path | None, _demix("Also write each sample's normal expression here.")] = None,
    save_genes: Annotated[Path | None, _demix("Also write each gene's mean and spread here.")] = None,
    *,
    reading: Reading,
) -> None:
    """Estimate each sample's tumour share, with a 90% interval and a verdict.

    Betas need no normals, panel or download. Expression with normals is split by DeMix.
    """
    with progress_bar() as progress:
        found = cellparts.purity(
            samples,
            normals or None,
            tissue=tissue,
            panel=panel,
            normal_group=normal_group or None,
            matched=patient or matched,
            reference_genes=reference_genes,
            expression=bool(save_tumour or save_normal or save_genes),
            tumour_betas=bool(save_tumour),
            equalise=equalise,
            progress=progress,
            **reading,
        )
    if only:
        found = found.take(filtered(found.sheet, flags.parse_filters(only)).index)
    note(*[SIMULATED] * found.simulated, *found.notes)
    note_verdicts(found.shares)
    note(f"{found.finding} Found with {found.design}.")
    emit(found.marked(found.shares), out)

    own = found.tumour_expression if found.tumour_betas is None else found.tumour_betas.values.round(4)
    for path, table in (
        (save_tumour, own),
        (save_normal, found.normal_expression),
        (save_genes, found.genes),
    ):
        if path and table is None:
            raise InputError(f"{path} was not written: only DeMix gives it, from expression and normals.")
        if path and table is not None:
            emit(found.marked(table), path)
    if save_panel:
        if found.panel is None:
            raise InputError(
                f"{save_panel} was not written: a panel is learned from betas of 3 or more samples."
            )
        cellparts.save_panel(found.panel, save_panel)
