"""``cellparts panel build``: a panel from pure profiles or single cells."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cellparts

from ..core.model import InputError
from ..core.model.messages import listing
from ..core.panels.importing import slug
from . import flags, new_panel
from .common import progress_bar
from .reading import Layer, ModalityName, Scale, Table


def _marker_option(description: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=description, rich_help_panel="Choice of markers", **more)


def build(
    profiles: Annotated[
        list[str],
        typer.Argument(
            metavar="PROFILES...", help="Files of pure profiles or cells; or ovary-sim, carcinoma."
        ),
    ],
    labels: flags.Labels = None,
    strategy: Annotated[
        str | None,
        typer.Option(help="pairwise (the default), one-vs-all, compact, cove, or, for cells, single-cell."),
    ] = None,
    name: new_panel.Name = None,
    out: new_panel.Target = None,
    tissue: new_panel.Tissue = None,
    overwrite: new_panel.Overwrite = False,
    label_column: flags.LabelColumn = None,
    donor_column: new_panel.DonorColumn = None,
    tumour: Annotated[str | None, typer.Option(help="The label of the tumour profiles.")] = None,
    cell_type: new_panel.CellTypes = None,
    leave_out: new_panel.LeaveOut = None,
    min_difference: Annotated[
        list[str] | None,
        _marker_option(
            "The least difference; one-vs-all also takes CLASS=NUMBER, repeated.", metavar="NUMBER"
        ),
    ] = None,
    fdr: Annotated[float | None, _marker_option("False discovery rate (0.01).")] = None,
    per_pair: Annotated[int | None, _marker_option("pairwise: markers for each pair (100).")] = None,
    ranking: Annotated[str | None, _marker_option("pairwise: absolute, or the original's signed.")] = None,
    immune_stage: Annotated[
        str | None, _marker_option("one-vs-all: a finished panel to split the immune class, or none.")
    ] = None,
    size: Annotated[int | None, _marker_option("compact: the number of CpGs (48).")] = None,
    keep_all_probes: Annotated[
        bool, _marker_option("Keep cross-reactive, SNP and sex-chromosome probes.", "--keep-all-probes")
    ] = False,
    min_max: Annotated[bool, _marker_option("Stretch each profile to run from 0 to 1.", "--min-max")] = False,
    target: Annotated[
        Path | None, _marker_option("single-cell: bulk samples to adjust the panel to.")
    ] = None,
    modality: ModalityName = None,
    scale: Scale = None,
    table: Table = None,
    layer: Layer = None,
) -> None:
    """Build a panel from labelled pure profiles or single cells, and test it on held-out donors."""
    from ..core.builders.references import SINGLE_CELL

    if strategy is None and target is not None:
        strategy = SINGLE_CELL
    name = new_panel.unused_name(
        name, f"{slug(Path(profiles[0]).name)}-{strategy or 'built'}", out, overwrite
    )
    shared = {
        "name": name,
        "tissue": tissue,
        "tumour": tumour,
        "label_column": label_column,
        "donor_column": donor_column,
        "scale": scale,
        "layer": layer,
    }
    for_cells = {"target": target}
    for_profiles = {
        "cell_types": flags.parse_options(cell_type) or None,
        "leave_out": leave_out,
        "min_difference": _differences(min_difference),
        "fdr": fdr,
        "per_pair": per_pair,
        "ranking": ranking,
        "immune_stage": False if (immune_stage or "").casefold() == "none" else immune_stage,
        "size": size,
        "filter_probes": False if keep_all_probes else None,
        "min_max": min_max or None,
        "table": table,
    }
    cells = (strategy or "").casefold() == SINGLE_CELL
    if unused := _given(for_profiles if cells else for_cells):
        raise InputError(f"The {strategy} strategy has no use for {listing(unused).replace('_', ' ')}.")
    with progress_bar() as progress:
        given = _given({**shared, **for_cells, **for_profiles, "progress": progress})
        if cells:
            panel = cellparts.build_cell_panel(profiles, labels, **given)
        else:
            panel = cellparts.build_panel(profiles, labels, strategy, modality=modality, **given)
    new_panel.save_and_describe(panel, out, overwrite)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {option: value for option, value in options.items() if value is not None}


def _differences(words: list[str] | None) -> Any:
    """One number for all classes, or a number for each."""
    if words and len(words) == 1 and "=" not in words[0]:
        return words[0]
    return flags.parse_options(words) or None
