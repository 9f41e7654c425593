"""Bulk samples of known composition, summed from single cells."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..model import Array, Cells, InputError, Samples
from ..model.messages import count, listing

_SPLITS_TRIED = 200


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


def rows_by_type(cells: Cells) -> dict[str, np.ndarray]:
    """The rows of each cell type's cells, types in alphabetical order."""
    return cells.sheet.groupby("cell_type").indices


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

    samples = Samples(
        values=1e6 * shares(totals, cells.genes).T,
        modality="rna",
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


def hold_out_donors(cells: Cells, *, fewest: int, seed: int = 0) -> tuple[Cells, Cells, list[str]]:
    """Cells to build from, the cells of a third of the donors to test on, and notes.

    Of many random splits, the first is taken that leaves the most types with ``fewest`` cells to
    build from and half as many to test on. Other types are left out of both.
    """
    donors = cells.sheet["donor"]
    by_cell = donors.nunique() in (1, len(donors))
    donors = donors.index.to_series() if by_cell else donors
    table = cells.labels.groupby([donors, cells.labels]).size().unstack(fill_value=0)
    notes = []
    random, numbers = np.random.default_rng(seed), table.to_numpy()
    splits = [
        random.permutation(len(table))[: max(1, round(len(table) / 3))]
        for _ in range(1 if by_cell else _SPLITS_TRIED)
    ]

    def usable(split: np.ndarray) -> np.ndarray:
        tested = numbers[split].sum(axis=0)
        return (tested >= fewest / 2) & (numbers.sum(axis=0) - tested >= fewest)

    best = max(splits, key=lambda split: usable(split).sum())
    types = table.columns[usable(best)]
    if len(types) < 2:
        raise InputError(
            f"No split of the donors of {cells.name} leaves two cell types on both sides. "
            f"A benchmark needs types that each have {2 * fewest} or more cells, from several donors."
        )
    if len(types) < table.shape[1]:
        notes.append(
            f"Left out {listing(table.columns.drop(types))}: too few cells on one side of the split."
        )
    tested = donors.isin(table.index[best]).to_numpy()
    notes.insert(
        0,
        "The cells come from one donor, or name none, so they were split at random: "
        "this flatters every method."
        if by_cell
        else f"The panel was built from {count(len(table) - len(best), 'donor')}, "
        f"and the pseudobulks from the other {len(best)}.",
    )
    kept = cells.labels.isin(types).to_numpy()
    return cells.take(cells.sheet.index[kept & ~tested]), cells.take(cells.sheet.index[kept & tested]), notes
