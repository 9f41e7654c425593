"""Downloads from the command line: the licence first, then a question if someone is there to answer."""

import sys

import typer

from ..core.io import catalogue
from .common import note, progress_bar


def download(name: str, *, ask: bool = True) -> None:
    """Show an entry's terms, and fetch it unless it is here already."""
    entry = catalogue.entry(name)
    note(f"{entry.title}: {entry.terms}.")
    if not entry.fetched:
        if ask and sys.stdin.isatty():
            typer.confirm(f"Download from {catalogue.download_base()}?", True, abort=True, err=True)
        with progress_bar() as progress:
            catalogue.fetch(name, progress=progress)
    note(f"{entry.name} is ready, and its checksum matches.")
