"""Splitting a reference by donor, so that no panel is tested on a person that it was built from.

Every split in Cellparts is made here. ``split_donors`` is one random split, for benchmarks and DTD.
``donor_folds`` is cross-validation, under a rule that deals out the donors: ``balanced`` to test a new panel,
``in_turn`` for the scoreboard. COVE's calibration deals each type's donors ``by_likeness``.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from ..model import Array, Cells, InputError, Reference
from ..model.messages import count, listing

Seed = int | Sequence[int]
Data = TypeVar("Data", Reference, Cells)
Rule = Callable[[pd.Series, pd.Series, int], np.ndarray]
"""From each profile's donor and type, and the number of folds, to its fold: -1 if it is never held out."""

FEWEST_CELLS = 10
"""A cell type needs this many cells for a profile in a panel, and half as many to be tested on."""

_SPLITS_TRIED = 200


@dataclass(frozen=True, eq=False)
class DonorSplit(Generic[Data]):
    """Profiles or cells in two parts that share no donor: one to build a panel from, and one to test it."""

    data: Data
    training_names: pd.Index
    held_out_names: pd.Index
    notes: tuple[str, ...] = ()

    @property
    def training(self) -> Data:
        """The part to build from."""
        return self.data.take(self.training_names)

    @property
    def held_out(self) -> Data:
        """The part to test on."""
        return self.data.take(self.held_out_names)


def split_donors(data: Data, *, seed: Seed = 0) -> DonorSplit[Data]:
    """Hold out about a third of the donors at random, keeping each cell type on both sides if possible."""
    random = np.random.default_rng(seed)
    if isinstance(data, Cells):
        return _split_cells(data, random)  # type: ignore[return-value]
    return _split_profiles(data, random)


def hold_out(data: Data, held: pd.Series) -> DonorSplit[Data]:
    """The split that holds out the profiles or cells for which ``held`` is true, and trains on its others."""
    return DonorSplit(data, held.index[~held], held.index[held])


def donor_folds(data: Data, labels: pd.Series, rule: Rule, number: int = 3) -> Iterator[DonorSplit[Data]]:
    """Cross-validation folds of the profiles or cells in ``labels``, as ``rule`` deals them."""
    folds = rule(data.sheet.loc[labels.index, "donor"], labels, number)
    for fold in np.unique(folds[folds >= 0]):
        yield hold_out(data, pd.Series(folds == fold, labels.index))


def balanced(donors: pd.Series, labels: pd.Series, number: int) -> np.ndarray:
    """Each type is spread evenly over the folds. A donor whose type could not spare them is in none."""
    donor = pd.factorize(donors)[0]
    counts = pd.crosstab(donor, pd.factorize(labels)[0]).to_numpy(float)
    totals = counts.sum(axis=0)
    held, fold_of = np.zeros((number, len(totals))), np.full(len(counts), -1)
    for person in np.argsort(-(counts / totals).max(axis=1), kind="stable"):
        load = held / totals
        fold = np.lexsort((load.sum(axis=1), load @ (counts[person] / totals)))[0]
        if (held[fold] + counts[person] < totals).all():
            fold_of[person] = fold
            held[fold] += counts[person]
    return fold_of[donor]


def in_turn(donors: pd.Series, labels: pd.Series, number: int) -> np.ndarray:
    """Every donor is held out once. They are dealt to the folds in turn, the rarest type's first."""
    has = pd.crosstab(donors, labels) > 0
    fold = pd.Series(-1, has.index)
    for name in has.sum().sort_values(kind="stable").index:
        for donor in has.index[has[name] & (fold < 0)]:
            fold[donor] = min(range(number), key=lambda f: ((fold[has[name]] == f).sum(), (fold == f).sum()))
    return fold[donors].to_numpy()


def by_likeness(donors: np.ndarray, profiles: Array, number: int) -> np.ndarray:
    """Donors that look alike are held out together: they often share a study, which a new sample will not."""
    from scipy.cluster.hierarchy import cut_tree, ward

    donor = pd.factorize(donors)[0]
    if donor.max() == 0:
        return np.arange(len(profiles)) % number
    if donor.max() < number:
        return donor
    thinned = profiles[:, :: 1 + profiles.shape[1] // 2000]
    means = pd.DataFrame(np.sqrt(thinned.clip(0))).groupby(donor).mean()
    return cut_tree(ward(means), number)[donor, 0]


def single_donor_types(reference: Reference) -> list[str]:
    """The types that have one donor, who cannot be held out; none if that leaves under two others."""
    donors = reference.sheet.groupby("cell_type", sort=False)["donor"].nunique()
    return list(donors.index[donors == 1]) if (donors > 1).sum() > 1 else []


def _split_profiles(reference: Reference, random: np.random.Generator) -> DonorSplit[Reference]:
    """Each type, within each set, keeps two profiles for the panel, or one if it has only two."""
    sheet = reference.sheet
    if (most := int(reference.labels.value_counts().max())) < 3:
        advice = " Add profiles, or choose the overlapping design, which is in-sample." if most == 2 else ""
        raise InputError(
            f"No cell type of {reference.name} has more than {count(most, 'profile')}. A held-out "
            f"benchmark needs three of a type: two to build the panel and one to mix.{advice}"
        )
    sets = sheet["set"].fillna("") if "set" in sheet else pd.Series("", sheet.index)
    counts = pd.crosstab(sheet["donor"], [sheet["cell_type"], sets])
    has = counts.to_numpy()
    total = has.sum(axis=0)
    spare, wanted = total - np.clip(total - 1, 1, 2), np.maximum(1, np.round(total / 3))
    held = np.zeros(len(has), bool)
    for stratum in np.argsort(total, kind="stable"):
        for donor in random.permutation(np.flatnonzero(has[:, stratum] * ~held)):
            taken = has[held].sum(axis=0)
            if taken[stratum] >= wanted[stratum]:
                break
            held[donor] = (taken + has[donor] <= spare).all()
    tested = sheet["donor"].isin(counts.index[held])
    if lacking := sorted(set(reference.labels) - {*reference.labels[tested], *single_donor_types(reference)}):
        raise InputError(
            f"No donor of {listing(lacking)} can be held out: the panel would be left without that type or "
            "another. Add profiles from more donors, or choose the overlapping design, which mixes the very "
            "profiles that built the panel."
        )
    return hold_out(reference, tested)


def _split_cells(cells: Cells, random: np.random.Generator) -> DonorSplit[Cells]:
    """Of many random splits, the first that leaves the most types with enough cells on both sides."""
    donors = cells.sheet["donor"]
    by_cell = donors.nunique() in (1, len(donors))
    donors = donors.index.to_series() if by_cell else donors
    table = cells.labels.groupby([donors, cells.labels]).size().unstack(fill_value=0)
    numbers, third = table.to_numpy(), max(1, round(len(table) / 3))
    splits = [random.permutation(len(table))[:third] for _ in range(1 if by_cell else _SPLITS_TRIED)]

    def usable(split: np.ndarray) -> np.ndarray:
        tested = numbers[split].sum(axis=0)
        return (tested >= FEWEST_CELLS / 2) & (numbers.sum(axis=0) - tested >= FEWEST_CELLS)

    best = max(splits, key=lambda split: usable(split).sum())
    types = table.columns[usable(best)]
    if len(types) < 2:
        raise InputError(
            f"No split of the donors of {cells.name} leaves two cell types on both sides. "
            f"A benchmark needs types that each have {2 * FEWEST_CELLS} or more cells, from several donors."
        )
    notes = [
        "The cells come from one donor, or name none, so they were split at random: "
        "this flatters every method."
        if by_cell
        else f"The panel was built from {count(len(table) - third, 'donor')}, "
        f"and the pseudobulks from the other {third}."
    ]
    if len(rare := table.columns.drop(types)):
        notes.append(f"Left out {listing(rare)}: too few cells on one side of the split.")
    tested = donors.isin(table.index[best])[cells.labels.isin(types)]
    return DonorSplit(cells, tested.index[~tested], tested.index[tested], tuple(notes))
