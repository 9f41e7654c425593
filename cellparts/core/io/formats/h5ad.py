"""Single cells in HDF5: AnnData's h5ad, and Cell Ranger's feature-barcode file."""

from typing import IO, TypeAlias

import h5py
import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array

from ...model import InputError, Progress
from ...prepare.cells import RawCells
from ..sparse import check_size, stack_rows

HDF5_START = b"\x89HDF"
_BLOCK = 4_000_000

Node: TypeAlias = h5py.Group | h5py.Dataset


def read_hdf5_cells(stream: IO[bytes], progress: Progress) -> RawCells:
    """The counts, wherever the file keeps them, with the table of cells."""
    with h5py.File(stream) as file:
        if "obs" in file and "var" in file:
            return _anndata(file, progress)
        if "matrix" in file:
            return _cell_ranger(file["matrix"], progress)
    raise InputError("It is HDF5, but neither h5ad nor a Cell Ranger matrix. Export it as h5ad.")


def _anndata(file: h5py.File, progress: Progress) -> RawCells:
    layers = sorted(file.get("layers", ()), key=lambda name: "count" not in name.lower())
    named = [f"layers/{name}" for name in layers if "count" in name.lower()]
    others = [f"layers/{name}" for name in layers if "spliced" not in name and name != "ambiguous"]
    places = [place for place in (*named, "raw/X", "X", *others) if place in file]
    if not places:
        raise InputError("It holds no expression matrix.")
    starts = {place: _first_values(file[place]) for place in places}
    whole = [place for place, values in starts.items() if np.array_equal(values, np.abs(np.rint(values)))]
    place = (whole or [place for place, values in starts.items() if (values >= 0).all()] or places)[0]
    cells, genes = _frame(file["obs"]), _frame(file["raw/var" if place == "raw/X" else "var"])
    notes = () if places == ["X"] else (f"Read the expression values from {place}.",)
    return RawCells(_matrix(file[place], (len(cells), len(genes)), progress), genes.index, cells, notes)


def _cell_ranger(group: h5py.Group, progress: Progress) -> RawCells:
    features = group["features"]
    genes = pd.Index(_column(features["name"])).where(_column(features["feature_type"]) == "Gene Expression")
    cells = pd.DataFrame(index=_column(group["barcodes"]))
    return RawCells(_matrix(group, (len(cells), len(genes)), progress), genes, cells)


def _first_values(node: Node) -> np.ndarray:
    return node["data"][:100_000] if isinstance(node, h5py.Group) else node[:20].ravel()


def _matrix(node: Node, shape: tuple[int, int], progress: Progress) -> csr_array:
    if isinstance(node, h5py.Dataset):
        check_size(*node.shape)
        step = max(1, _BLOCK // max(1, shape[1]))

        def block(start: int) -> np.ndarray:
            progress(start / shape[0], "Reading cells")
            return node[start : start + step]

        return stack_rows(map(block, range(0, shape[0], step)))
    stored = len(node["data"])
    check_size(*shape, stored)
    data, indices = np.empty(stored, np.float32), np.empty(stored, np.int32)
    for start in range(0, stored, _BLOCK):
        progress(start / stored, "Reading cells")
        part = slice(start, start + _BLOCK)
        data[part], indices[part] = node["data"][part], node["indices"][part]
    by_gene = "csc" in str(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format", "")))
    matrix = (csc_array if by_gene else csr_array)((data, indices, node["indptr"][:].astype(np.int32)), shape)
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
    texts = [value.decode() for value in values] if values.dtype.kind in "SO" else values
    return pd.Index(texts).astype("str")
