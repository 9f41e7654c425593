"""What the commands that make a panel share: their options, and saving and describing the result."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

import cellparts

from ..core.builders.tables import Quality
from ..core.methods import is_fitted_whole
from ..core.model import InputError, Panel
from ..core.panels import library
from ..core.panels.describe import facts, remarks
from ..core.panels.importing import slug
from ..core.panels.naming import unfamiliar
from .common import note
from .output import emit, table_path

Name = Annotated[str | None, typer.Option(help="The panel's name. By default it follows the file's.")]
Target = Annotated[
    Path | None,
    typer.Option(
        "--out", "-o", help="Write a .panel file (or a bare .csv table). Without this, it is saved by name."
    ),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace your saved panel of that name.")]
Tissue = Annotated[str | None, typer.Option(help="What it describes, such as blood or ovary.")]
CellTypes = Annotated[
    list[str] | None,
    typer.Option("--cell-type", metavar="NAME=TYPE", help="What an unfamiliar name stands for; repeatable."),
]
DonorColumn = Annotated[str | None, typer.Option(help="The labels' column of donors.")]
LeaveOut = Annotated[list[str] | None, typer.Option(help="A label not to use; repeatable.")]


def unused_name(name: str | None, usual: str, out: Path | None, overwrite: bool) -> str:
    """The new panel's name. One that is taken is refused before any work."""
    name = name or slug(out.name if out else usual)
    if out is None:
        library.saved_path(name, overwrite=overwrite)
    elif out.suffix.lower() != ".panel":
        table_path(out)
    return name


def save_and_describe(panel: Panel, out: Path | None, overwrite: bool) -> None:
    """Save a new panel, and say what it is and how to use it."""
    if out is None:
        where = library.install_panel(panel, overwrite=overwrite)
    elif (where := out).suffix.lower() in ("", ".panel"):
        cellparts.save_panel(panel, out)
    elif panel.second or is_fitted_whole(panel):
        raise InputError(f"One table cannot hold this panel. Write it to {out.with_suffix('.panel')}.")
    else:
        emit(panel_tables(panel)["centroids"], out)
    note(*description(panel))
    if names := unfamiliar(panel):
        note(f"To say what such a name stands for, add --cell-type '{names[0]}=TYPE', as in NAME=immune.")
    note("", f"Saved to {where}. Use it with: --panel {out or panel.name}")


def panel_tables(panel: Panel) -> dict[str, pd.DataFrame]:
    """Every table that a panel holds, by name."""
    own = {
        "centroids": panel.centroids,
        "spread": panel.spread,
        "second": panel.second and panel.stages[1].centroids,
    }
    return {name: table.rename_axis("feature") for name, table in own.items() if table is not None} | {
        **panel.tables
    }


def description(panel: Panel) -> list[str]:
    """A panel's record and figures, as lines of text."""
    lines = [
        panel.title or panel.name,
        *(f"{heading + ':':<17}{text}" for heading, text in facts(panel).items()),
    ]
    lines += remarks(panel)
    if Quality.find(panel):
        from ..core.builders.quality import describe_quality

        lines += ["", *describe_quality(panel)]
    for name, heading in (
        ("thresholds", ""),
        ("recognition", ""),
        ("accuracy", ""),
        ("size_curve", "RMSE in held-out mixtures:"),
    ):
        if name in panel.tables:
            text = panel.tables[name].reset_index().to_string(index=False, float_format="%.3f", na_rep="-")
            lines += ["", *filter(None, [heading]), text]
    return lines
