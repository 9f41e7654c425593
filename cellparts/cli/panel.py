"""``cellparts panel``: list, show, fetch, import and build reference panels."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

import cellparts

from ..core.io import catalogue
from ..core.model import CellpartsError
from ..core.model.messages import choose
from ..core.panels import library
from ..core.panels.guides import GUIDES, instructions
from . import flags, new_panel
from .common import note
from .downloads import download
from .output import emit
from .panel_build import build
from .reading import ModalityName, Scale, Table


def list_(
    samples: Annotated[
        list[Path] | None, typer.Argument(metavar="[SAMPLES]...", help="Rank the panels for these samples.")
    ] = None,
    out: flags.Out = None,
) -> None:
    """List the panels and downloads, or rank the panels for your samples."""
    table = cellparts.suggest_panels(samples) if samples else library.list_panels()
    if out:
        emit(table if samples else table.assign(cell_types=table["cell_types"].str.join("; ")), out)
    elif samples:
        fits = table["fits"].map({True: "yes", False: "no"}).where(table["ready"], "?")
        _print_table(pd.DataFrame({"fits": fits, "why": table["reason"]}))
    else:
        state = table["origin"].mask(table["origin"] == "catalogue", "fetched")
        state = state.where(
            table["ready"], table["origin"].map({"catalogue": "to fetch", "yours": "damaged"})
        )
        _print_table(table.assign(state=state)[["state", "modality", "features", "licence", "title"]])
        others = [f"{name} ({e.licence})" for name, e in catalogue.entries().items() if e.kind != "panel"]
        note("", f"Other downloads: {', '.join(others)}.")
        note(f"Real ovarian panels that you can bring: {', '.join(GUIDES)}. See: cellparts panel show NAME")


def show(
    panel: Annotated[str, typer.Argument(metavar="NAME|FILE", help=flags.PANEL_HELP)],
    table: Annotated[
        str | None, typer.Option(help="Write one of its tables as CSV, such as centroids or confusion.")
    ] = None,
    out: flags.Out = None,
) -> None:
    """Describe a panel, or write one of its tables."""
    name = panel.strip().casefold()
    if table or out:
        tables = new_panel.panel_tables(cellparts.load_panel(panel))
        emit(tables[choose(table or "centroids", tables, "table")], out)
    elif (entry := catalogue.entries().get(name)) and not (entry.kind == "panel" and entry.fetched):
        kept = [f"Kept as {file.cache}" for file in entry.files if entry.fetched]
        _print(
            [f"{entry.title}: {entry.terms}.", *(kept or [f"To download it: cellparts panel fetch {name}"])]
        )
    elif name in GUIDES and name not in library.list_panels().index:
        _print([instructions(name)])
    else:
        _print(new_panel.description(cellparts.load_panel(panel)))


def fetch(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Catalogue entries, or all.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask after showing the licence.")] = False,
) -> None:
    """Download from the catalogue, after showing the licence. CELLPARTS_MIRROR names another source."""
    known = library.list_panels()
    wanted, failed = list(catalogue.entries()) if names == ["all"] else names, []
    for name in wanted:
        if name in known.index and known.loc[name, "origin"] != "catalogue":
            note(f"{name} is already here, and needs no download.")
            continue
        try:
            download(name, ask=not yes)
        except CellpartsError as error:
            if len(wanted) == 1:
                raise
            note(f"Error: {error}")
            failed.append(name)
    if failed:
        raise CellpartsError(f"These were not downloaded: {', '.join(failed)}.")


def import_(
    signature: Annotated[Path, typer.Argument(help="A table of features × cell types, or a .panel file.")],
    name: new_panel.Name = None,
    out: new_panel.Target = None,
    table: Table = None,
    scale: Scale = None,
    modality: ModalityName = None,
    cell_type: new_panel.CellTypes = None,
    leave_out: Annotated[
        str | None,
        typer.Option(metavar="COLUMNS|none", help="Columns that are no cell types, such as weights."),
    ] = None,
    second: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="A signature that splits one column into subtypes."),
    ] = None,
    split: Annotated[str | None, typer.Option(help="That column; by default the immune one.")] = None,
    tissue: new_panel.Tissue = None,
    overwrite: new_panel.Overwrite = False,
) -> None:
    """Make a panel of any signature. β × 100 and M-values are recognised; 1 − β needs --scale 1-beta."""
    panel = cellparts.import_panel(
        signature,
        name=name,
        table=table,
        scale=scale,
        modality=modality,
        cell_types=flags.parse_options(cell_type),
        leave_out=leave_out,
        second=second,
        split=split,
        tissue=tissue,
    )
    new_panel.save_and_describe(panel, out, overwrite)


def _print_table(table: pd.DataFrame) -> None:
    rows = [["name", *table.columns], *([str(cell) for cell in row] for row in table.itertuples())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    _print("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo("".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in line))


SUBCOMMANDS = {"list": list_, "show": show, "fetch": fetch, "import": import_, "build": build}
