"""Bulk samples of known composition, summed from single cells."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..model import Array, Cells, InputError, Samples
from ..model.messages import listing

_READS_PER_CELL = 100_000  # UMI libraries stay far below this


@dataclass(frozen=True, eq=False)
class Pseudobulks:
    """Simulated samples in counts per million, with each type's true share of cells and of mRNA."""

    samples: Samples
    cells: pd.DataFrame
    mrna: pd.DataFrame


def sum_cells(cells: Cells, members: list[np.ndarray]) -> Array:
    """Groups × genes: the counts of each group of cell rows, added up. A row may repeat."""
    ends = np.cumsum([0, *map(len, members)])
    rows = np.concatenate(members)
    index = cells.counts.indices.dtype  # any other type would make SciPy copy the counts
    chosen = csr_array(
        (np.ones(len(rows), cells.counts.dtype), rows.astype(index), ends.astype(index)),
        shape=(len(members), cells.counts.shape[0]),
    )
    return (chosen @ cells.counts).toarray().astype(float)


def are_read_counts(cells: Cells, sizes: Array) -> bool:
    """Whether cells with these totals hold read counts, which grow with gene length as UMIs do not."""
    return bool(np.median(sizes) > _READS_PER_CELL and not (cells.counts.data[:100_000] % 1).any())


def rows_by_type(cells: Cells) -> dict[str, np.ndarray]:
    """The rows of each cell type's cells, types in alphabetical order."""
    return cells.sheet.groupby("cell_type").indices


def rows_by_donor(cells: Cells, rows: np.ndarray, fewest: int = 1) -> dict[str, np.ndarray]:
    """These rows of the cells, split by donor. A donor with under ``fewest`` of them is left out."""
    places = pd.Series(rows).groupby(cells.sheet["donor"].iloc[rows].to_numpy()).indices
    return {str(donor): rows[part] for donor, part in places.items() if len(part) >= fewest}


def pseudobulks(
    cells: Cells, fractions: pd.DataFrame, *, cells_each: int = 500, seed: int | np.random.Generator = 0
) -> Pseudobulks:
    """For each row of samples × types, sum ``round(cells_each × share)`` cells of each, with replacement."""
    rows, random = rows_by_type(cells), np.random.default_rng(seed)
    if absent := [name for name in fractions if name not in rows]:
        raise InputError(f"{cells.name} has no cells of type {listing(absent)}. It has {listing(rows, 30)}.")
    numbers = np.rint(fractions.to_numpy() * cells_each).astype(int)
    if not numbers.any(axis=1).all():
        raise InputError(f"With {cells_each} cells each, some samples would get none. Draw more cells.")
    drawn = [
        [random.choice(rows[name], n) for name, n in zip(fractions, row, strict=True)] for row in numbers
    ]
    totals = sum_cells(cells, [np.concatenate(sample) for sample in drawn])
    sizes = cells.counts.sum(axis=1).astype(float)
    mrna = np.array([[sizes[part].sum() for part in sample] for sample in drawn])
    names = fractions.index.astype(str)

    def shares(amounts: np.ndarray, columns: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(amounts / amounts.sum(axis=1, keepdims=True), names, columns)

    are_reads = are_read_counts(cells, sizes)
    samples = Samples(
        values=1e6 * shares(totals, cells.genes).T,
        modality="rna",
        scale="cpm" if are_reads else "tpm",  # UMIs per million need no division by gene length
        rna_unit="counts" if are_reads else "tpm",
        name=f"pseudobulks of {cells.name}",
        simulated=True,
        notes=(f"Simulated: each sample is the sum of about {cells_each} single cells of {cells.name}.",),
    )
    return Pseudobulks(samples, shares(numbers, fractions.columns), shares(mrna, fractions.columns))


def tumour_compositions(
    cell_types: Sequence[str], tumours: Collection[str], number: int, *, seed: int = 0
) -> pd.DataFrame:
    """Sturm's design: a tumour share from Normal(0.33, 0.30), and the rest split at random."""
    random = np.random.default_rng(seed)
    malignant = pd.Index(cell_types).isin(tumours)
    weights = random.integers(0, 101, (number, len(cell_types))) + 1e-9
    tumour = np.clip(random.normal(0.33, 0.30, (number, 1)), 0, 0.99)
    for part, share in ((malignant, tumour), (~malignant, 1 - tumour)):
        weights[:, part] *= share / weights[:, part].sum(axis=1, keepdims=True).clip(min=1e-9)
    return pd.DataFrame(weights / weights.sum(axis=1, keepdims=True), columns=cell_types)
