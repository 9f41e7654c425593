"""Array manifests: the user's own, in Illumina's, mepylome's or sesame's layout, or the catalogue's."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ...model import InputError
from ...model.messages import listing
from ...prepare.arrays.design import TYPE_I_GREEN, TYPE_I_RED, TYPE_II, Manifest, chromosome_numbers
from ...prepare.probes import bare_probes
from .. import limits
from ..catalogue import fetched_files
from ..files import File
from ..folders import only_file
from ..formats.r_data import is_r_data, read_r_objects
from ..home import converted
from ..lines import lines
from ..raw import ManifestSource
from ..upload import Source, Upload
from .sesame import probe_addresses, probe_places, with_places

CATALOGUED = {array: f"manifest-{array.lower()}" for array in ("27K", "450K", "EPIC", "EPICv2")}

_PROBE_COLUMNS = {
    "probe": ("ilmnid", "probe_id"),
    "a": ("addressa_id", "address_a", "u"),
    "b": ("addressb_id", "address_b", "m"),
    "channel": ("color_channel", "channel", "col"),
    "chromosome": ("chromosome", "chr", "cpg_chrm"),
    "position": ("mapinfo", "start", "cpg_beg"),
    "purpose": ("probe_type",),
}
_CONTROL_COLUMNS = {
    "address": ("address_id", "address"),
    "type": ("control_type", "type"),
    "name": ("extended_type", "name"),
}
_CHANNELS = dict.fromkeys(["0", "g", "grn", "green"], TYPE_I_GREEN) | dict.fromkeys(
    ["1", "r", "red"], TYPE_I_RED
)
_CONTROL = 5
"""What mepylome's manifests say in Probe_Type."""
_MOST_PROBES = 5_000_000


def is_manifest(file: File) -> bool:
    """Whether a text file lists the bead addresses of an array's probes or controls."""
    return re.search(rb"(?i)\b(AddressA_ID|address_a|Address_ID\W+Control_Type)\b", file.head) is not None


def catalogue_manifest(array: str) -> Manifest:
    """The manifest of one of the ``CATALOGUED`` arrays, or ``NotFetchedError``."""
    probe_file, control_file, *placed = fetched_files(CATALOGUED[array])

    def placed_probes(file: Upload) -> pd.DataFrame:
        if placed:
            return with_places(_tidy_probes(probe_addresses(file), file.name), probe_places(placed[0]))
        probes = _tables(only_file(file))[0]
        assert probes is not None, "the catalogue lists a manifest's probes first"
        return probes

    probes = converted(probe_file, placed_probes)
    return Manifest(name=f"the {array} manifest", probes=probes, controls=_controls(control_file))


def given_manifests(sources: ManifestSource) -> list[Manifest]:
    """The user's manifests. Controls are in the same file, in one given or beside it, or catalogued."""
    given = [sources] if isinstance(sources, str | os.PathLike | Upload) else list(sources)
    named = {name: array for array, name in CATALOGUED.items()}
    manifests = [catalogue_manifest(named[it]) for it in given if isinstance(it, str) and it in named]
    files = [only_file(it) for it in given if not (isinstance(it, str) and it in named)]
    tables = {file: _tables(file) for file in files}
    apart = {file.name: controls for file, (probes, controls) in tables.items() if probes is None}
    for file, (probes, controls) in tables.items():
        if probes is not None:
            found = controls if controls is not None else _controls_for(file, probes, apart)
            manifests.append(Manifest(name=file.name, probes=probes, controls=found))
    if not manifests:
        raise InputError(f"{listing(apart)} lists only control probes. Give the array's manifest too.")
    return manifests


def _controls_for(file: File, probes: pd.DataFrame, apart: dict[str, pd.DataFrame | None]) -> pd.DataFrame:
    beside = re.sub(r"(\.csv)?(\.gz)?$", r"_control-probes\g<0>", file.name, count=1)
    given = apart.get(beside, next(iter(apart.values())) if len(apart) == 1 else None)
    if given is not None:
        return given
    if isinstance(file.source, str | os.PathLike):
        path = Path(file.source).expanduser().with_name(beside)
        if path.is_file():
            return _controls(path)
    array = Manifest(name=file.name, probes=probes, controls=pd.DataFrame()).array
    if array in CATALOGUED:
        return _controls(fetched_files(CATALOGUED[array])[1])
    raise InputError(
        f"{file.name} lists no control probes. Put them beside it as {beside}, give both files as the "
        "manifest, or give Illumina's own CSV, which ends with them."
    )


def _controls(source: Source) -> pd.DataFrame:
    file = only_file(source)
    if (controls := _tables(file)[1]) is None:
        raise InputError(f"{file.name} lists no control probes.")
    return controls


def _tables(file: File) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """The probes and the controls that a file lists."""
    rows = _rows(file)
    for header in islice(rows, 100):
        if {"probe", "a", "b", "channel"} <= (columns := _columns(header, _PROBE_COLUMNS)).keys():
            probes = _tidy_probes(_section(rows, columns, file.name), file.name)
            # Illumina's own CSV goes on with the controls, under no header.
            ending = _section(rows, {"address": 0, "type": 1, "name": 3}, file.name)
            return probes, _tidy_controls(ending) if len(ending) else None
        if {"address", "type"} <= (columns := _columns(header, _CONTROL_COLUMNS)).keys():
            return None, _tidy_controls(_section(rows, columns, file.name))
    raise InputError(
        f"{file.name} is not an array manifest: it lacks the columns IlmnID, AddressA_ID, AddressB_ID and "
        "Color_Channel. Give Illumina's manifest as CSV, not as .bpm."
    )


def _rows(file: File) -> Iterator[Sequence[str]]:
    if is_r_data(file):
        tables = (it for it in read_r_objects(file).values() if isinstance(it, pd.DataFrame))
        table = next(tables, pd.DataFrame()).astype("str").fillna("")
        yield list(table)
        yield from zip(*(column.tolist() for _, column in table.items()), strict=True)
        return
    separator = max(",;\t", key=lambda it: file.head.count(it.encode()))
    try:
        yield from csv.reader(lines(file), delimiter=separator)
    except csv.Error as error:
        raise InputError(f"{file.name} is not an array manifest in CSV: {error}.") from error


def _columns(header: Sequence[str], spellings: Mapping[str, tuple[str, ...]]) -> dict[str, int]:
    names = [cell.strip().lower() for cell in header]
    found = {column: [names.index(it) for it in known if it in names] for column, known in spellings.items()}
    return {column: places[0] for column, places in found.items() if places}


def _section(rows: Iterable[Sequence[str]], columns: dict[str, int], name: str) -> pd.DataFrame:
    """Some columns of the rows up to the next heading in brackets."""
    cells: dict[str, list[str]] = {column: [] for column in columns}
    for number, row in enumerate(rows):
        if row and row[0].startswith("["):
            break
        limits.within(name, number, _MOST_PROBES, "rows", "Is it the manifest?")
        if any(row):
            for column, place in columns.items():
                cells[column].append(row[place].strip() if place < len(row) else "")
    return pd.DataFrame(cells, dtype="str")


def _tidy_probes(table: pd.DataFrame, name: str) -> pd.DataFrame:
    table = table.reindex(columns=list(_PROBE_COLUMNS), fill_value="")
    is_control = (_whole_numbers(table["purpose"]) == _CONTROL) | table["probe"].str.startswith("ctl")
    table = table[~is_control & (_whole_numbers(table["a"]) >= 0)].drop_duplicates(["probe", "a"])
    b = _whole_numbers(table["b"])
    channel = table["channel"].str.lower().str.removesuffix(".0")
    design = np.where(b >= 0, channel.map(_CHANNELS).to_numpy(float), TYPE_II)
    if table.empty:
        raise InputError(f"{name} lists no probe with an address.")
    if np.isnan(design).any():
        odd = table["probe"][np.isnan(design)]
        raise InputError(f"{name} gives no colour, Grn or Red, for the type I probes {listing(odd, 3)}.")
    return pd.DataFrame(
        {
            "probe": pd.array(bare_probes(pd.Index(table["probe"])), "str"),
            "a": _whole_numbers(table["a"]),
            "b": b,
            "design": design.astype(np.int8),
            "chromosome": chromosome_numbers(table["chromosome"]),
            "position": _whole_numbers(table["position"]),
        }
    )


def _tidy_controls(table: pd.DataFrame) -> pd.DataFrame:
    table = table.reindex(columns=list(_CONTROL_COLUMNS), fill_value="").astype("str")
    return table.assign(address=_whole_numbers(table["address"]), type=table["type"].str.upper())


def _whole_numbers(cells: pd.Series) -> np.ndarray:
    """−1 where a cell holds none."""
    digits = cells.where(cells.str.fullmatch(r"[0-9]{1,10}(\.0*)?"), "-1")
    return digits.astype("float64[pyarrow]").to_numpy(float).clip(max=2**31 - 1).astype(np.int32)
