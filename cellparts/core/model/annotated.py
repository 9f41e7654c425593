"""Handing tables over to the scverse tools, as AnnData."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd
from pandas.api.types import is_numeric_dtype

if TYPE_CHECKING:
    from anndata import AnnData


def to_anndata(values: pd.DataFrame, obs: pd.DataFrame) -> AnnData:
    """Observations × variables, with a row of ``obs`` for each observation."""
    from anndata import AnnData

    def labels(names: pd.Index) -> pd.Index:
        return pd.Index(names.astype("str"), dtype=object).rename(None)

    columns = {str(name).replace("/", "|"): _storable(cells) for name, cells in obs.items()}  # HDF5's rule
    return AnnData(
        values.to_numpy(float, copy=True),
        obs=pd.DataFrame(columns, labels(values.index)),
        var=pd.DataFrame(index=labels(values.columns)),
    )


def _storable(cells: pd.Series) -> object:
    """A column as numbers, if no cell would change, or else as categories."""
    numbers = pd.to_numeric(cells, errors="coerce")
    if is_numeric_dtype(cells):
        return cells.to_numpy()
    text = cells.astype("str")
    if numbers.count() == text.count() > 0 and not text.str.match(r"0\d|\d{10}").any():
        return numbers.to_numpy()
    return pd.Categorical(text.astype(object), pd.Index(text.dropna().unique(), dtype=object))
