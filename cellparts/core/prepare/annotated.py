"""AnnData, from a file or from memory: which of its matrices to use, and what its features are called."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from ..model import ChoiceError, InputError
from ..model.messages import choose
from ..model.number_text import as_text, matches, share
from .cells import RawCells
from .modality import names_sites

HOLDS_CELLS = "It holds single cells, not bulk samples. Build a panel from it with 'cellparts panel build'."

_NAME_COLUMNS = r"(?i)^(feature|gene|hgnc|ensembl|probe)?[._ ]?(names?|symbols?|ids?|gene)$"
_KIND_COLUMNS = ("feature_types", "feature_type", "feature_biotype", "modality")
_NOT_GENES = r"(?i)antibody|antigen|^(adt|hto|prot|protein|atac|custom)$|crispr|multiplex|peaks|spike.?in"
_TAG_NAME = r"(?i)total.?seq|^(adt|hto|ab|prot)[_:]|^adt-|[_-](adt|prot|protein)$|^hashtag"
_VELOCITY = ("spliced", "unspliced", "ambiguous", "mature", "nascent")
_MOST_SPARSE_SAMPLES = 200


@dataclass(frozen=True)
class Layer:
    """One matrix of observations × features, with ways to get its first rows and all of it."""

    var: pd.DataFrame
    first_rows: Callable[[], np.ndarray]
    sparse: Callable[[], csr_array]
    dense: Callable[[], np.ndarray]


@dataclass(frozen=True)
class AnnotatedData:
    """The table of observations, as text, and the matrices by name: "X", "raw" and each layer."""

    obs: pd.DataFrame
    layers: Mapping[str, Layer]


def from_memory(data: Any) -> AnnotatedData:
    """An AnnData object. It is not changed."""

    def layer(matrix: Any, var: pd.DataFrame) -> Layer:
        def dense(rows: slice = slice(None)) -> np.ndarray:
            part = matrix[rows]
            return np.array(part.toarray() if issparse(part) else part, float)

        def sparse() -> csr_array:
            return csr_array(matrix[:].astype(np.float32), copy=True)

        return Layer(_as_text(var), partial(dense, slice(100)), sparse, dense)

    matrices = {"X": data.X, **data.layers}
    layers = {name: layer(it, data.var) for name, it in matrices.items() if name and it is not None}
    if data.raw is not None:
        layers["raw"] = layer(data.raw.X, data.raw.var)
    return AnnotatedData(_as_text(data.obs), layers)


def raw_cells(data: AnnotatedData, layer: str | None) -> RawCells:
    """The named matrix, or else the one that holds counts."""
    name = named_layer(data, layer) if layer else _counts_layer(data)
    notes = () if list(data.layers) == ["X"] else (f"Read the expression values from {name}.",)
    return RawCells(data.layers[name].sparse(), gene_names(data.layers[name].var), data.obs, notes)


def named_layer(data: AnnotatedData, name: str) -> str:
    """The matrix that the user names, also as "layers/counts" or "raw/X"."""
    return choose(name.removeprefix("layers/").removesuffix("/X").removesuffix(".X"), data.layers, "layer")


def bulk_layers(data: AnnotatedData) -> list[str]:
    """The matrices' names, with X first. Where X holds scaled expression, the counts come first.

    Single cells are refused, since each would be taken for a tissue.
    """
    zeros = (np.mean(layer.first_rows() == 0) for layer in data.layers.values())
    if len(data.obs) > _MOST_SPARSE_SAMPLES and any(share > 0.7 for share in zeros):
        raise InputError(HOLDS_CELLS)
    if "X" in data.layers:
        layer = data.layers["X"]
        if names_sites(layer.var.index[:1000]) or np.mean(layer.first_rows() < 0) < 0.2:
            return list(data.layers)
    return list(dict.fromkeys([_counts_layer(data), *data.layers]))


def bulk_frame(data: AnnotatedData, name: str) -> pd.DataFrame:
    """Features × samples."""
    layer = data.layers[name]
    names = gene_names(layer.var)
    values = pd.DataFrame(layer.dense().T.astype(float, copy=False), names, data.obs.index, copy=False)
    return values.rename_axis("id") if names.notna().all() else values[names.notna()].rename_axis("id")


def gene_names(var: pd.DataFrame) -> pd.Index:
    """Each feature's name, missing for antibody tags, guides and peaks.

    CELLxGENE numbers its features, and has their names in a column.
    """
    names = var.index
    columns = var.columns[matches(var.columns, _NAME_COLUMNS)]
    if share(names, r"^\d+$") > 0.9:
        named = [column for column in columns if share(var[column], r"^\d*$") < 0.5]
        names = pd.Index(var[named[0]]) if named else names
    others = matches(names, _TAG_NAME)
    for column in var.columns.intersection(_KIND_COLUMNS):
        others |= matches(var[column], _NOT_GENES)
    return names.where(~others)


def _counts_layer(data: AnnotatedData) -> str:
    """The matrix of counts or, failing that, of values that are not scaled. Rivals that differ are asked."""
    if not data.layers:
        raise InputError("It holds no expression matrix.")
    names = [name for name in data.layers if name not in _VELOCITY] or list(data.layers)
    if len(names) == 1:
        return names[0]
    first = {name: np.nan_to_num(data.layers[name].first_rows()) for name in names}
    unscaled = [name for name in names if first[name].min(initial=0) >= 0]
    counts = [name for name in unscaled if first[name].max(initial=0) > 1 and not (first[name] % 1).any()]
    widest, *rivals = sorted(counts or unscaled or names[:1], key=lambda name: -first[name].shape[1])

    def by_gene(name: str) -> pd.DataFrame:
        table = pd.DataFrame(first[name].T, gene_names(data.layers[name].var))
        return table[table.index.notna() & ~table.index.duplicated(keep=False)]

    for rival in rivals:
        one, other = by_gene(widest).align(by_gene(rival), join="inner")
        if not np.allclose(one, other, rtol=1e-3):
            found = "Several of its matrices hold counts" if counts else "None of its matrices holds counts"
            raise ChoiceError(f"{found}, and they differ.", "layer", [widest, *rivals])
    return widest


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    index = pd.Index(as_text(table.index), dtype="str")
    text = pd.DataFrame({str(name): pd.array(as_text(cells), "str") for name, cells in table.items()}, index)
    return text.mask(text == "")
