"""HDF5: AnnData's h5ad, of single cells or of bulk samples, and Cell Ranger's feature-barcode file.

It is read with h5py alone, since ``anndata.read_h5ad`` loads every layer, and a dense matrix whole.
With imports, that took 1.4 to 5 times as long on 2,000 to 50,000 cells, and up to four times the memory.
"""

import io
from collections.abc import Callable
from functools import partial
from typing import IO, TypeAlias, TypeVar

import h5py
import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array

from ...model import ChoiceError, InputError, Progress, silent
from ...model.messages import choose
from ...prepare.annotated import (
    HOLDS_CELLS,
    AnnotatedData,
    Layer,
    bulk_frame,
    bulk_layers,
    gene_names,
    raw_cells,
)
from ...prepare.cells import RawCells
from .. import limits
from ..files import File
from ..raw_table import FrameTable, RawTable
from ..sparse import check_size, stack_rows
from ..upload import AnnDataLike

_BLOCK = 4_000_000
_FIRST_CELLS = 100

Found = TypeVar("Found")
Node: TypeAlias = h5py.Group | h5py.Dataset


def read_hdf5_cells(stream: IO[bytes], progress: Progress, layer: str | None = None) -> RawCells:
    """The counts, wherever the file keeps them, with the table of cells."""
    with h5py.File(stream) as file:
        if "obs" in file and "var" in file:
            return raw_cells(_annotated(file, progress), layer)
        # Cell Ranger 3 has one group, "matrix". Version 2 has one for each genome.
        groups = [
            name for name, group in file.items() if isinstance(group, h5py.Group) and "barcodes" in group
        ]
        if len(groups) > 1 and layer is None:
            raise ChoiceError("The cells were counted on several genomes.", "layer", groups)
        if groups:
            return _cell_ranger(file[choose(layer, groups, "genome") if layer else groups[0]], progress)
    raise InputError("It is HDF5, but neither h5ad nor a Cell Ranger matrix. Export it as h5ad.")


def bulk_tables(file: File) -> dict[str, Callable[[], RawTable]]:
    """Each matrix of an h5ad file of bulk samples, the one to read by default first."""

    def using(action: Callable[[AnnotatedData], Found]) -> Found:
        with file.seekable() as stream, h5py.File(stream) as content:
            if "obs" not in content or "var" not in content:
                has_cells = any(isinstance(it, h5py.Group) and "barcodes" in it for it in content.values())
                raise InputError(
                    HOLDS_CELLS if has_cells else "It is HDF5 but no h5ad. Give a table instead."
                )
            try:
                return action(_annotated(content, silent))
            except (KeyError, TypeError, IndexError) as error:
                raise OSError(error) from error

    return {name: partial(using, partial(annotated_table, layer=name)) for name in using(bulk_layers)}


def h5ad_bytes(data: AnnDataLike) -> bytes:
    """The content of an h5ad file."""
    import anndata

    content = io.BytesIO()
    with h5py.File(content, "w") as file, anndata.settings.override(allow_write_nullable_strings=True):
        anndata.io.write_elem(file, "/", data)
    return content.getvalue()


def annotated_table(data: AnnotatedData, layer: str) -> RawTable:
    """One matrix of bulk samples, with ``obs`` as their sheet."""
    limits.within_memory("It", len(data.obs) * len(data.layers[layer].var))
    table = FrameTable(bulk_frame(data, layer))
    table.sheet = data.obs if data.obs.shape[1] else None
    table.notes = [f"Read the values from {layer}."] if len(data.layers) > 1 else []
    return table


def _annotated(file: h5py.File, progress: Progress) -> AnnotatedData:
    obs, var = _frame(file["obs"]), _frame(file["var"])
    places = {"X": ("X", var)} | {name: (f"layers/{name}", var) for name in file.get("layers", ())}
    for raw in ("raw/", "raw."):  # the second is from before anndata 0.7
        if f"{raw}X" in file:
            places["raw"] = f"{raw}X", _frame(file[f"{raw}var"])
    layers = {
        name: Layer(
            var,
            partial(_first_cells, file[place], (len(obs), len(var))),
            partial(_matrix, file[place], (len(obs), len(var)), progress),
            partial(_dense, file[place], (len(obs), len(var))),
        )
        for name, (place, var) in places.items()
        if place in file
    }
    return AnnotatedData(obs, layers)


def _cell_ranger(group: h5py.Group, progress: Progress) -> RawCells:
    if "features" in group:
        names, kinds = (_column(group[f"features/{column}"]) for column in ("name", "feature_type"))
        genes = gene_names(pd.DataFrame({"feature_types": kinds}, names))
    else:
        genes = _column(group["gene_names"])
    cells = pd.DataFrame(index=_column(group["barcodes"]))
    return RawCells(_matrix(group, (len(cells), len(genes)), progress), genes, cells)


def _by_gene(node: h5py.Group) -> bool:
    return "csc" in str(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format", "")))


def _first_cells(node: Node, shape: tuple[int, int]) -> np.ndarray:
    """The first rows, dense."""
    if isinstance(node, h5py.Dataset):
        return node[:_FIRST_CELLS].astype(np.float32)
    if _by_gene(node):
        return _matrix(node, shape, silent)[:_FIRST_CELLS].toarray()
    starts = node["indptr"][: _FIRST_CELLS + 1]
    check_size(*shape, starts[-1])
    parts = node["data"][: starts[-1]].astype(np.float32), node["indices"][: starts[-1]], starts
    matrix = csr_array(parts, (len(starts) - 1, shape[1]))
    matrix.check_format()
    return matrix.toarray()


def _dense(node: Node, shape: tuple[int, int]) -> np.ndarray:
    return node[:] if isinstance(node, h5py.Dataset) else _matrix(node, shape, silent, np.float64).toarray()


def _matrix(node: Node, shape: tuple[int, int], progress: Progress, kind: type = np.float32) -> csr_array:
    if isinstance(node, h5py.Dataset):
        check_size(*node.shape)
        step = max(1, _BLOCK // max(1, shape[1]))

        def block(start: int) -> np.ndarray:
            progress(start / shape[0], "Reading cells")
            return node[start : start + step]

        return stack_rows(map(block, range(0, shape[0], step)))
    stored = len(node["data"])
    check_size(*shape, stored)
    data: np.ndarray = np.empty(stored, kind)
    indices = np.empty(stored, np.int32)
    for start in range(0, stored, _BLOCK):
        progress(start / stored, "Reading cells")
        part = slice(start, start + _BLOCK)
        data[part], indices[part] = node["data"][part], node["indices"][part]
    starts = node["indptr"][:].astype(np.int32)
    matrix = (csc_array if _by_gene(node) else csr_array)((data, indices, starts), shape)
    matrix.check_format()
    return matrix.tocsr()


def _frame(node: Node) -> pd.DataFrame:
    """An AnnData table as text. Files from before anndata 0.7 keep it as one array of records."""
    if isinstance(node, h5py.Dataset):
        check_size(len(node), 1)
        records = node[:]
        columns = {name: _text(records[name]) for name in records.dtype.names}
        for name in columns:
            if (categories := node.file.get(f"uns/{name}_categories")) is not None:
                columns[name] = _decoded(records[name], categories)
        return pd.DataFrame(columns).set_index(records.dtype.names[0])
    index = node.attrs["_index"]
    names = [str(name) for name in node.attrs.get("column-order", ()) if name != index and name in node]
    return pd.DataFrame({name: _column(node[name]) for name in names}, _column(node[index]))


def _column(node: Node) -> pd.Index:
    if isinstance(node, h5py.Group):
        if "codes" in node:
            return _decoded(node["codes"][:], node["categories"])
        return _column(node["values"]).where(~node["mask"][:])
    check_size(len(node), 1)
    if "categories" in node.attrs:
        return _decoded(node[:], node.file[node.attrs["categories"]])
    return _text(node[:])


def _decoded(codes: np.ndarray, categories: Node) -> pd.Index:
    return _column(categories).take(codes, fill_value=np.nan)


def _text(values: np.ndarray) -> pd.Index:
    if values.dtype.kind in "SO":
        return pd.Index([value.decode() for value in values], dtype="str")
    return pd.Index(pd.Series(values).astype("str"))  # an Index cannot hold float16
