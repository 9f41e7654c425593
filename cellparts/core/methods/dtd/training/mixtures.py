"""What DTD trains on: a signature and mixtures of known composition, from single cells or pure profiles."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ....builders.labels import MOST_TYPES, usable_labels
from ....builders.profiles import prepare_profiles
from ....builders.single_cells import DIVIDED_BY_LENGTH, divided_by_length
from ....io.gene_tables import gene_tables
from ....model import Array, Cells, InputError, Panel, Reference
from ....model.messages import choose, count, listing
from ....model.panel_tables import CellSizes
from ....prepare.expression import per_million
from ....prepare.rna_evidence import LENGTH_BIASED, length_bias
from ....simulate.compositions import compositions
from ....simulate.donors import FEWEST_CELLS, single_donor_types, split_donors
from ....simulate.mixtures import mix
from ....simulate.pseudobulk import pseudobulks, rows_by_type, sum_cells

_CELLS_EACH = {"training": 100, "testing": 500}
_NOISE = {"methylation": 0.02, "rna": 0.1, "other": 0.1}
_QUIET = 50  # counts per million under which a ratio between types is mostly noise
_AT_ONCE = 250


@dataclass(frozen=True, eq=False)
class Mixed:
    """Features × mixtures, with each type's share of the signal and of the cells (mixtures × types)."""

    values: pd.DataFrame
    signal: pd.DataFrame
    cells: pd.DataFrame


@dataclass(frozen=True, eq=False)
class FromCells:
    """Single cells to train on. ``hidden`` types are mixed in, but have no column in the signature."""

    data: Cells
    hidden: tuple[str, ...]
    platform: str

    def split(self, seed: int) -> tuple["FromCells", "FromCells", str]:
        """A part to train on, a part from other donors to test on, and what was held out."""
        split = split_donors(self.data, seed=seed)
        first, second = split.training, split.held_out
        by_cell = self.data.sheet["donor"].nunique() in (1, len(self.data.sheet))
        held = (
            "held-out cells (no two donors are named, which flatters the figures)"
            if by_cell
            else count(second.sheet["donor"].nunique(), "held-out donor")
        )
        return replace(self, data=first), replace(self, data=second), held

    def signature(self, features: int) -> Panel:
        """Each type's mean, in counts per million, on the genes that best tell the types apart."""
        rows = {
            label: members for label, members in rows_by_type(self.data).items() if label not in self.hidden
        }
        totals = pd.DataFrame(sum_cells(self.data, list(rows.values())).T, self.data.genes, list(rows))
        means = per_million(totals)
        sizes = totals.sum() / [len(members) for members in rows.values()]
        return Panel(
            name=self.data.name,
            centroids=means.iloc[_most_distinctive(np.log2(means.to_numpy() + _QUIET), features)],
            modality="rna",
            platform=self.platform,
            tables=CellSizes(cell_size=sizes.to_frame("size").T).stored(),
        )

    def mixtures(self, features: pd.Index, number: int, purpose: str, seed: int) -> Mixed:
        """Sums of cells that are drawn at random."""
        random = np.random.default_rng([seed, purpose == "testing"])
        shares = compositions(
            list(rows_by_type(self.data)), number, seed=random.integers(2**31, size=2).tolist()
        )
        parts = []
        for start in range(0, number, _AT_ONCE):
            drawn = pseudobulks(
                self.data, shares[start : start + _AT_ONCE], cells_each=_CELLS_EACH[purpose], seed=random
            )
            parts.append((drawn.samples.values.loc[features].T, drawn.mrna, drawn.cells))
        values, signal, cells = (pd.concat(tables) for tables in zip(*parts, strict=True))
        return Mixed(values.T, signal, cells)


@dataclass(frozen=True, eq=False)
class FromProfiles:
    """Pure profiles to train on. ``hidden`` types are mixed in, but have no column in the signature."""

    data: Reference
    hidden: tuple[str, ...]

    def split(self, seed: int) -> tuple["FromProfiles", "FromProfiles", str]:
        """A part to train on, a part from other donors to test on, and what was held out."""
        labels = self.data.labels
        shared = self.data.take(labels.index[~labels.isin(single_donor_types(self.data))])
        split = split_donors(shared, seed=seed)
        first, second = split.training, split.held_out
        named = self.data.sheet["donor"].nunique() < len(self.data.sheet)
        held = count(second.sheet["donor"].nunique(), "held-out donor" if named else "held-out profile")
        return replace(self, data=first), replace(self, data=second), held

    def signature(self, features: int) -> Panel:
        """Each type's mean, on the features that best tell the types apart, given their scatter."""
        data = self.data
        shown = data.labels[~data.labels.isin(self.hidden)]
        moments = prepare_profiles(data, shown, filter_probes=False, min_max=False).moments()
        scatter = np.sqrt(moments.squares.sum(axis=0) / moments.size.sum(axis=0))
        steady = moments.mean / (scatter + np.median(scatter) + 1e-6)
        chosen = data.values.iloc[moments.rows[_most_distinctive(steady.T, features)]]
        return Panel(
            name=data.name,
            centroids=chosen.T.groupby(data.labels).mean().T[moments.types].rename_axis(columns=None),
            modality=data.modality,
            platform="tpm" if data.rna_unit == "tpm" else data.platform,
            tissue=data.tissue,
        )

    def mixtures(self, features: pd.Index, number: int, purpose: str, seed: int) -> Mixed:
        """Blends of one individual of each type, with measurement noise."""
        stream = [seed, int(purpose == "testing")]
        shares = compositions(list(self.data.labels.unique()), number, seed=stream)
        values = (
            mix(self.data, shares, noise=_NOISE[self.data.modality], seed=stream).samples(features).values
        )
        return Mixed(values, shares, shares)


def from_cells(
    cells: Cells, hidden: Collection[str], leave_out: Collection[str]
) -> tuple[FromCells, list[str]]:
    """Cells made ready, and notes. Types with too few cells for a profile are left out."""
    numbers, notes = cells.labels.value_counts(), list(cells.notes)
    unwanted = [choose(label, numbers.index, "cell type") for label in leave_out]
    if len(rare := numbers.index[numbers < FEWEST_CELLS].difference(unwanted)):
        notes.append(f"Left out {listing(rare)}, with fewer than {FEWEST_CELLS} cells.")
    if len(rare) or unwanted:
        cells = cells.take(cells.sheet.index[~cells.labels.isin([*rare, *unwanted])])
    unseen = _hidden(cells, hidden)
    pooled = pd.DataFrame(cells.counts.sum(axis=0), cells.genes, dtype=float)
    if (length_bias(pooled, gene_tables()) or 0) <= LENGTH_BIASED:
        return FromCells(cells, unseen, "umi"), notes
    return FromCells(divided_by_length(cells), unseen, "tpm"), [*notes, DIVIDED_BY_LENGTH]


def from_profiles(
    reference: Reference, hidden: Collection[str], leave_out: Collection[str]
) -> tuple[FromProfiles, list[str]]:
    """Profiles made ready, without poor probes and with expression on one total, and notes."""
    if reference.modality == "other":
        raise InputError(f"DTD trains on methylation or RNA, and {reference.name} reads as neither.")
    labels, notes = usable_labels(reference.labels, reference.name, leave_out, {})
    profiles = prepare_profiles(reference, labels, filter_probes=True, min_max=False)
    ready = profiles.as_reference(np.flatnonzero(profiles.allowed))
    if ready.modality == "rna":
        ready = replace(ready, values=per_million(ready.values))
    return FromProfiles(ready, _hidden(ready, hidden)), [*reference.notes, *notes, *profiles.notes]


def _hidden(data: Cells | Reference, wanted: Collection[str]) -> tuple[str, ...]:
    types = data.labels.unique()
    hidden = tuple({choose(label, types, "cell type"): None for label in wanted})
    if not 2 <= len(types) - len(hidden) <= MOST_TYPES:
        raise InputError(
            f"DTD estimates from 2 to {MOST_TYPES} cell types, and {data.name} leaves "
            f"{len(types) - len(hidden)}. Check the labels, and the types that are hidden or left out."
        )
    return hidden


def _most_distinctive(means: Array, number: int) -> np.ndarray:
    """Rows of features × types: each type's in turn, by how far they set it from its nearest type."""
    order = means.argsort(axis=1)
    steps = np.diff(np.take_along_axis(means, order, axis=1), prepend=-np.inf, append=np.inf)
    gaps = np.empty(means.shape)
    np.put_along_axis(gaps, order, np.minimum(steps[:, :-1], steps[:, 1:]), axis=1)
    turn = (-gaps).argsort(axis=0, kind="stable").argsort(axis=0).min(axis=1)
    varying = np.flatnonzero(np.ptp(means, axis=1) > 0)
    return np.sort(varying[turn[varying].argsort(kind="stable")[:number]])
