"""``cellparts differential``: a test for every feature, as CSV."""

from pathlib import Path
from typing import Annotated

import typer

import cellparts

from ..core.model import InputError, portion
from . import flags
from . import study_options as study
from .cohort import Tissue
from .common import note, progress_bar
from .output import emit
from .reading import Reading, with_reading_flags


@with_reading_flags
def run(
    samples: flags.SampleFiles,
    phenotype: Annotated[
        str, typer.Option("--phenotype", "--by", metavar="COLUMN", help="Two groups, or a quantity.")
    ],
    fractions: Annotated[
        Path | None, typer.Option(help=f"{study.FRACTIONS_HELP} By default they are estimated.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="celldmc|celldiff|adjusted|plain",
            help="The first (the default) and second test within each cell type; 'adjusted' tests the bulk, "
            "before and after allowing for composition; 'plain' tests the values as they are.",
        ),
    ] = None,
    cell_type: Annotated[
        str | None, typer.Option(metavar="TYPE", help="Test this type's own values, such as tumour's.")
    ] = None,
    tissue: Tissue = None,
    compare: study.Compare = None,
    reference: study.Reference = None,
    covariate: study.Covariates = None,
    patient: study.Patient = None,
    independent: study.Independent = False,
    treat: study.Treat = None,
    fractions_are: study.FractionsAre = None,
    batch: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Correct these batches by ComBat.")
    ] = None,
    main_types: Annotated[
        bool, typer.Option("--main-types", help="Pool subtypes, such as all immune cells.")
    ] = False,
    robust: Annotated[
        bool | None,
        typer.Option(
            "--robust/--ordinary", help="Standard errors within cell types. By default, robust where needed."
        ),
    ] = None,
    only: flags.Only = None,
    keep_unreliable: study.KeepUnreliable = False,
    hits_only: Annotated[
        bool, typer.Option("--hits-only", help="Write only the rows with q < 0.05.")
    ] = False,
    out: flags.Out = None,
    adjusted_matrix: Annotated[
        Path | None, flags.further_table("Also write the values adjusted for composition here.")
    ] = None,
    enrichment: Annotated[
        Path | None, flags.further_table("Also test gene sets, and write them here.")
    ] = None,
    gene_sets: Annotated[Path | None, typer.Option(help="A GMT file. By default, the Hallmark sets.")] = None,
    probe_genes: Annotated[Path | None, typer.Option(help="A table of probes and their genes.")] = None,
    expression: Annotated[
        Path | None, typer.Option(help="Paired expression, for each gene's direction.")
    ] = None,
    *,
    reading: Reading,
) -> None:
    """Find the CpGs or genes that differ, and in which cell type.

    Writes feature, cell_type, estimate, se, t, p, q. The finding, in words, goes to standard error.
    """
    if (gene_sets or probe_genes or expression) and not enrichment:
        raise InputError("--gene-sets, --probe-genes and --expression need --enrichment FILE to write to.")
    shares = study.fractions_in(fractions, fractions_are) if fractions else None
    with progress_bar() as progress:
        read = cellparts.read_samples(samples, progress=portion(progress, 0, 0.7), **reading)
        found = cellparts.differential(
            read,
            shares,
            phenotype,
            method=method,
            cell_type=cell_type,
            tissue=tissue,
            group=compare,
            reference=reference,
            covariates=covariate or (),
            patient=study.patient_choice(patient, independent),
            treat=flags.parse_options(treat),
            batch=batch,
            main_types=main_types,
            robust=robust,
            only=flags.parse_filters(only),
            keep_unreliable=keep_unreliable,
            progress=portion(progress, 0.7, 1),
        )
    note(*read.notes, *(shares.notes if shares else ()), *found.notes, found.sentence)
    emit(found.tables(hits_only=hits_only), out)
    if adjusted_matrix:
        emit(found.adjusted_blocks(), adjusted_matrix)
    if enrichment:
        with progress_bar() as progress:
            sets = cellparts.enrich(
                found, gene_sets=gene_sets, probe_genes=probe_genes, expression=expression, progress=progress
            )
        note(*sets.notes, sets.sentence)
        emit(sets.table, enrichment)
