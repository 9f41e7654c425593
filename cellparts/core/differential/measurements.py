"""A cohort's values on the scale for testing, made a block at a time so that the matrix is never copied."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..groups.comparison import Comparison
from ..model import Array, InputError, Samples
from ..model.messages import count
from ..stats.linear import Rows, blocks

_EXPRESSED_IN = 0.1
_GENES_FOR_DEPTH = 50


@dataclass(frozen=True, eq=False)
class Mapped:
    """Rows that pass through ``change`` as they are read, and come out ``width`` samples wide."""

    source: Rows
    change: Callable[[Array], Array]
    width: int | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape[0], self.width or self.source.shape[1]

    def __getitem__(self, rows: slice, /) -> Array:
        return self.change(self.source[rows])


def measurements(samples: Samples, names: pd.Index) -> tuple[Rows, pd.Index, list[str]]:
    """The named samples' values, their features, and notes. Expression becomes log2(x + 1)."""
    matrix, columns = samples.values.to_numpy(), samples.values.columns.get_indexer(names)
    if samples.modality != "rna":
        whole = names.equals(samples.values.columns)
        chosen = matrix if whole else Mapped(matrix, lambda block: block[:, columns], len(columns))
        return chosen, samples.values.index, []
    matrix = matrix[:, columns]
    expressed = (matrix > np.nansum(matrix, axis=0) / 1e6).sum(axis=1) >= max(2, _EXPRESSED_IN * len(names))
    if not expressed.any():
        raise InputError(f"No gene of {samples.name} is expressed in two or more of these samples.")
    matrix, notes = matrix[expressed], []
    if not expressed.all():
        notes.append(
            f"Not tested: {count(int((~expressed).sum()), 'gene')} above one part per million in fewer "
            f"than {int(np.ceil(max(2, _EXPRESSED_IN * len(names))))} of the samples."
        )
    if samples.rna_unit == "counts":
        matrix = matrix / _depths(matrix)
        notes.append("Counts were scaled for sequencing depth.")
    return Mapped(matrix, lambda block: np.log2(block + 1)), samples.values.index[expressed], notes


def unlogged(values: Rows) -> Rows:
    """Expression back on the linear scale, on which cell types mix."""
    return Mapped(values, lambda block: np.exp2(block) - 1)


def averaged(values: Rows, units: pd.Series) -> Rows:
    """The mean of each unit's samples, skipping gaps, with units in order of first appearance."""
    if units.is_unique:
        return values
    codes = pd.factorize(units)[0]
    order = np.argsort(codes, kind="stable")
    starts = np.unique(codes[order], return_index=True)[1]

    def mean(block: Array) -> Array:
        block = block[:, order]
        present = np.isfinite(block)
        counts = np.add.reduceat(present, starts, axis=1, dtype=float)
        totals = np.add.reduceat(np.where(present, block, 0.0), starts, axis=1, dtype=float)
        return totals / np.where(counts > 0, counts, np.nan)

    return Mapped(values, mean, len(starts))


def model_columns(values: Rows, comparison: Comparison) -> Rows:
    """The units' values as a linear model takes them: as differences within patients, if it is paired."""
    if not comparison.paired:
        return values
    width = len(comparison.contrast(np.zeros(values.shape[1])))
    return Mapped(values, lambda block: comparison.contrast(block.T).T, width)


def feature_means(values: Rows) -> Array:
    """Each feature's mean, with a gap counted as 0."""
    return np.concatenate([np.nan_to_num(values[rows]).mean(axis=1) for rows in blocks(values)])


def _depths(counts: Array) -> Array:
    logs = np.log(counts[(counts > 0).all(axis=1)])
    if len(logs) < _GENES_FOR_DEPTH:
        totals = np.maximum(np.nansum(counts, axis=0), 1)
        return totals / totals.mean()
    return np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))
