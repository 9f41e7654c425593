"""``cellparts groups``: composition against patient groups, a quantity, or survival."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cellparts

from ..core.io.fractions import read_fractions
from ..core.model import InputError
from ..core.sheet.columns import likeliest_grouping
from . import flags
from . import study_options as study
from .common import note
from .output import emit


def run(
    fractions: Annotated[Path, typer.Argument(metavar="FRACTIONS", help=study.FRACTIONS_HELP)],
    sheet: flags.Sheet = None,
    by: Annotated[
        str | None,
        typer.Option(
            "--by",
            "--group",
            "--phenotype",
            metavar="COLUMN",
            help="The groups, or a quantity. By default the likeliest.",
        ),
    ] = None,
    compare: study.Compare = None,
    reference: study.Reference = None,
    covariate: study.Covariates = None,
    patient: study.Patient = None,
    independent: study.Independent = False,
    treat: study.Treat = None,
    fractions_are: study.FractionsAre = None,
    view: study.View = None,
    log_ratio: study.LogRatio = False,
    only: flags.Only = None,
    keep_unreliable: study.KeepUnreliable = False,
    survival: Annotated[bool, typer.Option("--survival", help="Test against follow-up instead.")] = False,
    endpoint: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as PFS; by default overall survival. Implies --survival."),
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Follow-up time; implies --survival.")
    ] = None,
    event: Annotated[str | None, typer.Option(metavar="COLUMN", help="Whether the event happened.")] = None,
    event_value: Annotated[
        str | None,
        typer.Option(metavar="VALUE", help="The value that marks an event, or several with commas."),
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The date from which survival is counted.")
    ] = None,
    out: flags.Out = None,
) -> None:
    """Test whether composition differs between patient groups, or goes with survival.

    Writes each effect with its 95% interval, p and q. The finding, in words, goes to standard error.
    """
    shares = read_fractions(study.fractions_in(fractions, fractions_are), sheet=sheet)
    note(*shares.notes)
    if shares.sheet.empty:
        raise InputError("Give a sample sheet with --sheet, to say which sample is in which group.")
    shared: dict[str, Any] = {
        "only": flags.parse_filters(only),
        "covariates": covariate or (),
        "patient": study.patient_choice(patient, independent),
        "treat": flags.parse_options(treat),
        "view": view,
        "log_ratio": log_ratio,
        "keep_unreliable": keep_unreliable,
    }
    if survival or endpoint or time or event or event_value or start:
        if by or compare or reference:
            raise InputError(
                "Survival is split by cell share, not by group. Use --only or --covariate for the groups."
            )
        found = cellparts.survival(
            shares, time, event, endpoint=endpoint, event_value=event_value, start=start, **shared
        )
        note(*found.notes, found.sentence)
        emit(found.table, out)
        return
    if not (by := by or likeliest_grouping(shares.sheet)):
        raise InputError("No column of the sheet looks like a grouping. Name one with --by.")
    tests = cellparts.compare_groups(shares, by, group=compare, reference=reference, **shared)
    note(
        *tests.notes,
        f"Testing '{tests.comparison.column}'. {tests.comparison.direction}",
        tests.sentence,
        *tests.details,
    )
    emit(tests.table, out)
