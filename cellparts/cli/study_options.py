"""The options that say who is compared with whom, shared by the commands that test."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.io.fractions import Fractions, FractionUnit, read_fractions
from ..core.model import InputError

FRACTIONS_HELP = "What 'cellparts deconvolve' writes or saves, or any samples × cell types table."

Compare = Annotated[
    str | None, typer.Option("--compare", metavar="GROUP", help="The group to set against the reference.")
]
Reference = Annotated[
    str | None,
    typer.Option(
        "--reference", metavar="GROUP", help="By default, the group that reads most like a control."
    ),
]
Covariates = Annotated[
    list[str] | None, typer.Option("--covariate", metavar="COLUMN", help="Allow for this column; repeatable.")
]
Patient = Annotated[
    str | None,
    typer.Option(
        "--patient", metavar="COLUMN", help="Says which samples share a patient. By default it is found."
    ),
]
Independent = Annotated[bool, typer.Option("--independent", help="Count every sample as its own patient.")]
Treat = Annotated[
    list[str] | None,
    typer.Option(
        "--treat",
        metavar="COLUMN=quantity|categories",
        help="How to read a column of numbers; repeatable. By default its values decide.",
    ),
]
FractionsAre = Annotated[
    FractionUnit | None,
    typer.Option("--fractions-are", help="What the table holds, where its rows do not add up to 1."),
]
KeepUnreliable = Annotated[
    bool, typer.Option("--keep-unreliable", help="Also use samples marked unreliable.")
]


View = Annotated[str | None, typer.Option(metavar="main|immune|all", help="Which cell types to test.")]
LogRatio = Annotated[bool, typer.Option("--log-ratio", help="Test centred log-ratios, not shares.")]


def fractions_in(path: Path, unit: FractionUnit | None) -> Fractions:
    """The fractions in a table or in a saved analysis."""
    if path.suffix.lower() == ".cellparts":
        from ..core.report.analysis import open_analysis

        return read_fractions(open_analysis(path).result)
    return read_fractions(path, unit=unit)


def patient_choice(patient: str | None, independent: bool) -> str | bool:
    """The two options as the library's ``patient`` argument."""
    if patient and independent:
        raise InputError("--patient and --independent contradict each other. Give one.")
    return patient or not independent
