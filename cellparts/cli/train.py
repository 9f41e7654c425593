"""``cellparts train``: DTD weights, transfer models, and the stress test of transfer."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import cellparts

from ..core.builders.trained import describe_model
from ..core.model import InputError, Panel
from ..core.panels.importing import slug
from ..core.panels.naming import place_columns
from . import flags, new_panel
from .common import note, progress_bar
from .output import emit
from .reading import Layer


def dtd(
    reference: Annotated[
        list[str],
        typer.Argument(
            metavar="REFERENCE...",
            help="Single cells (lung, pbmc, h5ad, 10x) or pure profiles (ovary-sim, carcinoma, files).",
        ),
    ],
    labels: flags.Labels = None,
    label_column: flags.LabelColumn = None,
    donor_column: new_panel.DonorColumn = None,
    layer: Layer = None,
    single_cells: Annotated[
        bool,
        typer.Option("--single-cells", help="A plain table holds single cells, even if few values are zero."),
    ] = False,
    features: Annotated[int, typer.Option(help="How many genes or CpGs are weighed.")] = 500,
    mixtures: Annotated[int, typer.Option(help="How many mixtures are made for training.")] = 1000,
    sparse: Annotated[
        bool, typer.Option("--sparse", help="Drop features, by a cross-validated penalty.")
    ] = False,
    hidden: Annotated[
        list[str] | None, typer.Option(help="A type to mix in but not estimate; repeatable.")
    ] = None,
    leave_out: new_panel.LeaveOut = None,
    start: Annotated[str, typer.Option(help="The first weights: variance, or equal.")] = "variance",
    cell_type: new_panel.CellTypes = None,
    seed: flags.Seed = 0,
    name: new_panel.Name = None,
    out: new_panel.Target = None,
    overwrite: new_panel.Overwrite = False,
) -> None:
    """Learn a weight for each gene or CpG (DTD), and test the weights on held-out donors."""
    name = new_panel.unused_name(name, f"{slug(Path(reference[0]).name)}-dtd", out, overwrite)
    with progress_bar() as progress:
        model = cellparts.train_dtd(
            reference,
            labels,
            label_column=label_column,
            donor_column=donor_column,
            layer=layer,
            single_cells=single_cells,
            features=features,
            mixtures=mixtures,
            sparse=sparse,
            hidden=hidden or (),
            leave_out=leave_out or (),
            start=start,
            name=name,
            seed=seed,
            progress=progress,
        )
    _save_model(model, cell_type, out, overwrite)


def _rna(description: str, **more: Any) -> Any:
    return typer.Option(help=description, rich_help_panel="The RNA side", **more)


def transfer(
    samples: flags.SampleFiles,
    expression: Annotated[list[Path] | None, _rna("The same samples' expression.")] = None,
    panel: Annotated[str | None, _rna("An RNA panel to deconvolve it with.", metavar="NAME|FILE")] = None,
    cells: Annotated[
        list[str] | None, _rna("Or single cells to build one from.", metavar="NAME|FILE")
    ] = None,
    reference: flags.ReferenceFiles = None,
    labels: flags.Labels = None,
    label_column: flags.LabelColumn = None,
    donor_column: new_panel.DonorColumn = None,
    layer: Layer = None,
    method: Annotated[str | None, _rna("By default the panel's own method, or else dwls.")] = None,
    fractions: Annotated[Path | None, _rna("In place of all that, the samples' ready-made shares.")] = None,
    genes: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Average probes into genes by this table, or by probe-genes."),
    ] = None,
    modality: Annotated[
        Literal["methylation", "other"] | None,
        typer.Option(case_sensitive=False, help="'other' takes any table, such as ATAC peaks, as it is."),
    ] = None,
    learners: Annotated[int, typer.Option(help="How many learners the ensemble has.")] = 10,
    least_agreement: Annotated[float, typer.Option(help="The out-of-sample correlation to reach.")] = 0.6,
    cell_type: new_panel.CellTypes = None,
    seed: flags.Seed = 0,
    name: new_panel.Name = None,
    out: new_panel.Target = None,
    overwrite: new_panel.Overwrite = False,
) -> None:
    """Learn to read an RNA reference's cell types from methylation, given samples measured both ways."""
    name = new_panel.unused_name(name, f"{slug(samples[0].name)}-transfer", out, overwrite)
    if sum(map(bool, (panel, cells, reference, fractions))) != 1 or bool(expression) == bool(fractions):
        raise InputError(
            "Give --expression with one of --panel, --cells or --reference; or give --fractions."
        )
    with progress_bar() as progress:
        source: Any = panel
        if cells or reference:
            from ..core.builders.single_cells import load_profiles_or_cells

            columns = {"label_column": label_column, "donor_column": donor_column, "layer": layer}
            source = load_profiles_or_cells(
                cells or reference, labels, single_cells=bool(cells), progress=progress, **columns
            )
        model = cellparts.train_transfer(
            samples,
            expression or None,
            source,
            fractions=fractions,
            method=method,
            genes=genes,
            modality=modality,
            learners=learners,
            least_agreement=least_agreement,
            name=name,
            seed=seed,
            progress=progress,
        )
    _save_model(model, cell_type, out, overwrite)


def stress(seed: flags.Seed = 0, out: flags.Out = None) -> None:
    """Show how transfer copes with wrong and with few pairs, on simulated biopsies."""
    from ..core.benchmark.transfer_stress import stress_transfer

    with progress_bar() as progress:
        points = stress_transfer(seed=seed, progress=progress)
    emit(points.assign(data="simulated"), out)


def _save_model(model: Panel, cell_types: list[str] | None, out: Path | None, overwrite: bool) -> None:
    tree = {**model.tree, **place_columns(model.cell_types, flags.parse_options(cell_types))}
    new_panel.save_and_describe(replace(model, tree=tree), out, overwrite)
    note(describe_model(model))


SUBCOMMANDS = {"dtd": dtd, "transfer": transfer, "stress": stress}
