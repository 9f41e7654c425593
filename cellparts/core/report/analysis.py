"""A saved analysis: one versioned file with the result, its panel, its samples and how it was viewed."""

import io
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import pandas as pd

from ..explore.display import Display
from ..io.archive import Packer, Unpacker, opened
from ..io.upload import Source, Upload
from ..io.write import write_file
from ..model import InputError, Panel, Result, Samples
from ..panels.store import panel_bytes, panel_from_bytes

EXTENSION = ".cellparts"
FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False)
class Analysis:
    """A result, with what it takes to go on from there.

    Attributes:
        display: the filter, grouping, covariates and endpoint under which it was shown.
        tissue: the tissue that the user named, if any.
        files: the names of the files that it came from, by kind: "samples", "sheet" or "manifest".
        reading: the arguments of ``read_samples`` that the user stated.
        panels: the panels and models that were imported, built or trained beside it.
        pins: pinned benchmark runs by title, each as named tables.
        controls: where the dashboard's other menus and switches stood.
    """

    result: Result
    display: Display = field(default_factory=Display)
    tissue: str | None = None
    files: Mapping[str, list[str]] = field(default_factory=dict)
    reading: Mapping[str, str] = field(default_factory=dict)
    panels: tuple[Panel, ...] = ()
    pins: Mapping[str, Mapping[str, pd.DataFrame]] = field(default_factory=dict)
    controls: Mapping[str, Any] = field(default_factory=dict)


def save_analysis(analysis: Analysis | Result, path: str | os.PathLike[str]) -> None:
    """Write an analysis file. It holds patient data. The usual extension is ``.cellparts``."""
    write_file(path, analysis_bytes(analysis if isinstance(analysis, Analysis) else Analysis(analysis)))


def analysis_bytes(analysis: Analysis) -> bytes:
    """The content of an analysis file."""
    panels = {f"panel {number}": panel_bytes(panel) for number, panel in enumerate(analysis.panels, 1)}
    packer = Packer({"panel": panel_bytes(analysis.result.panel), **panels})
    description = {
        "result": _pack(analysis.result, Result, packer),
        "samples": analysis.result.samples and _pack(analysis.result.samples, Samples, packer),
        "display": asdict(analysis.display),
        "tissue": analysis.tissue,
        "files": dict(analysis.files),
        "reading": dict(analysis.reading),
        "panels": list(panels),
        "pins": {
            title: {name: packer.table(table) for name, table in tables.items()}
            for title, tables in analysis.pins.items()
        },
        "controls": dict(analysis.controls),
    }
    return packer.close("analysis", FORMAT_VERSION, description)


def open_analysis(source: Source) -> Analysis:
    """Read an analysis file. The figures are the saved ones: nothing is computed again."""
    file = io.BytesIO(source.data) if isinstance(source, Upload) else Path(source)
    if isinstance(file, Path) and not file.is_file():
        raise InputError(f"There is no file called {file}.")
    name = source.name if isinstance(source, Upload) else Path(source).name
    with opened(file, name, "analysis", FORMAT_VERSION) as archive:
        saved = archive.description
        if saved["version"] == 1:
            saved = _from_version_1(saved)
        panel = panel_from_bytes(archive.read("panel"), name)
        samples = Samples(**_unpack(saved["samples"], archive)) if saved["samples"] else None
        return Analysis(
            Result(panel=panel, samples=samples, **_unpack(saved["result"], archive)),
            Display(**saved["display"]),
            saved["tissue"],
            dict(saved["files"]),
            dict(saved["reading"]),
            tuple(panel_from_bytes(archive.read(member), name) for member in saved["panels"]),
            {
                title: {key: archive.table(member) for key, member in tables.items()}
                for title, tables in saved["pins"].items()
            },
            dict(saved["controls"]),
        )


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 1 held the group test's arguments under ``comparison``, and nothing beside the result."""
    old = saved["display"]
    test = old.get("comparison", {})
    shared = ("reference", "covariates", "patient", "keep_unreliable", "log_ratio")
    display = {
        "filters": old.get("filters", {}),
        "group": (old["group"] or "") if "group" in old else None,
        "view": old.get("view"),
        "compare": test.get("group"),
        **{name: test[name] for name in shared if name in test},
    }
    added: dict[str, Any] = {
        "tissue": None,
        "files": {},
        "reading": {},
        "panels": [],
        "pins": {},
        "controls": {},
    }
    return {**saved, "display": display, **added}


def _pack(item: Result | Samples, kind: type[Result | Samples], packer: Packer) -> dict[str, Any]:
    values = {
        entry.name: getattr(item, entry.name)
        for entry in fields(kind)
        if entry.name not in ("panel", "samples")
    }
    tables = {name: values.pop(name) for name in list(values) if isinstance(values[name], pd.DataFrame)}
    return {"plain": values, "tables": {name: packer.table(table) for name, table in tables.items()}}


def _unpack(packed: dict[str, Any], archive: Unpacker) -> dict[str, Any]:
    plain = {
        name: tuple(value) if isinstance(value, list) else value for name, value in packed["plain"].items()
    }
    return plain | {name: archive.table(member) for name, member in packed["tables"].items()}
