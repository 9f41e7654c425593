"""The options that several commands have, each declared once, and the reading of their values."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.model import InputError
from .output import table_path

SampleFiles = Annotated[
    list[Path],
    typer.Argument(metavar="SAMPLES...", help="A matrix, or per-sample files, or a folder of them."),
]
PANEL_HELP = "A name from 'cellparts panel list', a .panel file, or a signature table."
Panel = Annotated[str | None, typer.Option(metavar="NAME|FILE", help=PANEL_HELP)]
Panels = Annotated[list[str] | None, typer.Option(metavar="NAME|FILE", help=f"{PANEL_HELP} Repeatable.")]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        "-o",
        callback=table_path,
        help="Write here, not to standard output: .csv, .tsv, .csv.gz, .xlsx, .parquet or .h5ad.",
    ),
]
Sheet = Annotated[
    list[Path] | None, typer.Option("--sheet", help="Sample sheet or clinical export; repeatable.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler", metavar="ADDRESS", help="Solve on this Dask scheduler. It receives the data."
    ),
]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="A setting of the method; repeatable."),
]
Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="COLUMN=VALUE", help="Keep only these samples; repeatable."),
]
ReferenceFiles = Annotated[
    list[str] | None,
    typer.Option(
        "--reference", metavar="NAME|FILE", help="Pure profiles: ovary-sim, carcinoma, or files; repeatable."
    ),
]
Labels = Annotated[Path | None, typer.Option("--labels", help="A sheet with each profile's cell type.")]
LabelColumn = Annotated[
    str | None, typer.Option("--label-column", help="Its cell type column, if the name does not say.")
]
Truth = Annotated[Path, typer.Option(help="The true composition: samples × cell types, shares or percent.")]
Estimates = Annotated[
    list[Path] | None, typer.Option(help="An outside tool's results, to score too; repeatable.")
]
ScoresOrShares = Annotated[
    bool | None,
    typer.Option(
        "--scores/--shares", help="What the estimates are, if their totals do not show. Scores get no RMSE."
    ),
]
Partial = Annotated[
    bool, typer.Option("--partial", help="The truth is of part of each sample: rescale to the shared types.")
]
Repeats = Annotated[int, typer.Option(help="How often the donors are split and the panels built afresh.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same answer.")]
Limits = Annotated[bool, typer.Option("--limits", help="Add background, detection limit and spillover.")]


def further_table(summary: str) -> Any:
    """An option that names a file for another table. An unknown format is refused before any work."""
    return typer.Option(help=summary, callback=table_path)


def parse_options(pairs: Iterable[str] | None) -> dict[str, str]:
    """``KEY=VALUE`` words as a mapping."""
    parsed = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"'{pair}' is not in the form KEY=VALUE.")
        parsed[key.strip()] = value.strip()
    return parsed


def parse_filters(pairs: Iterable[str] | None) -> dict[str, list[str]]:
    """``COLUMN=VALUE`` words as the values to keep of each column."""
    filters: dict[str, list[str]] = {}
    for pair in pairs or ():
        for name, value in parse_options([pair]).items():
            filters.setdefault(name, []).append(value)
    return filters
