"""Every panel that has a name: embedded, in the catalogue, or saved by the user."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ..io import catalogue
from ..io.bundle import SAMPLE_DATA
from ..io.home import home, write_at_home
from ..io.upload import Source, Upload
from ..model import InputError, Panel
from ..model.messages import listing
from . import store
from .guides import GUIDES, instructions

PanelSource: TypeAlias = Panel | pd.DataFrame | Source

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_DESCRIBED = ["title", "modality", "tissue", "platform", "cell_types", "features", "kind", "method"]
_PROVENANCE = ["simulated", "licence", "citation", "source"]


def list_panels() -> pd.DataFrame:
    """One row per named panel, without loading any.

    ``origin`` is "embedded", "catalogue" or "yours"; ``ready`` is false until a catalogue panel is fetched.
    """
    rows = {name: _describe(path, "embedded") for name, path in _embedded().items()}
    for name, entry in _published().items():
        terms = {"title": entry.title, "licence": entry.licence, "citation": entry.citation}
        state = {"source": entry.source, "simulated": False, "origin": "catalogue", "ready": entry.fetched}
        rows[name] = {"kind": "profiles", "cell_types": [], **entry.panel, **terms, **state}
    for name, path in _saved().items():
        try:
            rows.setdefault(name, _describe(path, "yours"))
        except InputError as error:
            unusable = {"title": str(error), "cell_types": [], "features": 0, "simulated": False}
            rows.setdefault(name, {**unusable, "origin": "yours", "ready": False})
    columns = [*_DESCRIBED, "origin", "ready", *_PROVENANCE]
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="name"), columns=columns)
    return table.fillna("")


def ready_panels(extra: Iterable[Panel] = ()) -> dict[str, Panel]:
    """Every named panel that loads without a download, and the extra ones, by name."""
    panels = {}
    for name in [*_embedded(), *_published(), *_saved()]:
        with suppress(InputError, catalogue.NotFetchedError):
            if panel := find_panel(name):
                panels[name] = panel
    return panels | {panel.name: panel for panel in extra}


def install_panel(panel: Panel, *, overwrite: bool = False) -> Path:
    """Save a panel into ``CELLPARTS_HOME``, so that its name loads it from now on."""
    path = saved_path(panel.name, overwrite=overwrite)
    write_at_home(path, store.panel_bytes(panel))
    return path


def saved_path(name: str, *, overwrite: bool = False) -> Path:
    """Where a new panel of this name would be saved, or an error if the name cannot be used."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"'{name}' cannot name a saved panel. Use up to 64 lower-case letters, digits, - and _."
        )
    if name in _embedded() or name in catalogue.entries():
        raise InputError(f"'{name}' already names something that comes with Cellparts. Choose another name.")
    path = home() / "panels" / f"{name}{store.EXTENSION}"
    if path.exists() and not overwrite:
        raise InputError(f"You already have a panel called '{name}'. Choose another name, or overwrite it.")
    return path


def find_panel(source: PanelSource) -> Panel | None:
    """The finished panel that this stands for, or None for a table that has yet to be imported."""
    if isinstance(source, Panel | pd.DataFrame):
        return source if isinstance(source, Panel) else None
    if isinstance(source, Upload):
        stored = store.is_panel_file(source.name, source.data[:64])
        return store.panel_from_bytes(source.data, source.name) if stored else None
    if isinstance(source, str):
        name = source.strip().casefold()
        if name in _embedded():
            return deepcopy(_read_embedded(name))  # a copy, so that one caller's edits reach no other
        if name in _published():
            from .published import published_panel

            return published_panel(name)
        if name in _saved():
            return replace(_read(_saved()[name]), name=name)
        if name in GUIDES:
            raise InputError(instructions(name))
    try:
        path = Path(source).expanduser()
        if not path.exists():
            raise FileNotFoundError
        return _read(path) if path.is_file() and store.is_panel_file(path.name, _start(path)) else None
    except (FileNotFoundError, TypeError) as error:
        names = listing([*_embedded(), *_published(), *_saved()], 40)
        raise InputError(f"There is no panel or file called '{source}'. The panels are: {names}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from error


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


@cache
def _read_embedded(name: str) -> Panel:
    return _read(_embedded()[name])


def _read(path: Path) -> Panel:
    try:
        return store.panel_from_bytes(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _describe(path: Path, origin: str) -> dict[str, Any]:
    return {**store.read_description(path), "origin": origin, "ready": True}


def _stored_in(folder: Path) -> Mapping[str, Path]:
    return {path.stem.casefold(): path for path in sorted(folder.glob(f"*{store.EXTENSION}"))}


def _embedded() -> Mapping[str, Path]:
    return _stored_in(SAMPLE_DATA / "panels")


def _saved() -> Mapping[str, Path]:
    return _stored_in(home() / "panels")


def _published() -> Mapping[str, catalogue.Entry]:
    return {name: entry for name, entry in catalogue.entries().items() if entry.kind == "panel"}
