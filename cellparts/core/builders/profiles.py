"""A reference made ready for building: filtered and scaled as it is read, so that it is never copied."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..model import Array, InputError, Progress, Reference, silent
from ..model.messages import count
from ..model.samples import are_among
from ..panels.probes import probe_list
from ..parallel import in_parallel
from ..simulate.donors import balanced, donor_folds

Rows = NDArray[np.intp]

_BLOCK = 8192


@dataclass(frozen=True, eq=False)
class Moments:
    """Each type's size, mean and sum of squared deviations: types × features, on the scale of the tests.

    Attributes:
        rows: the features' positions in the reference.
    """

    types: list[str]
    rows: Rows
    size: Array
    mean: Array
    squares: Array

    def pooled(self, groups: Mapping[str, Collection[str]]) -> Moments:
        """The moments of groups of types, as if their profiles had shared a label."""
        size, mean, squares = np.zeros((3, len(groups), len(self.rows)))
        for group, names in enumerate(groups.values()):
            members = [self.types.index(name) for name in names]
            size[group] = sum(self.size[k] for k in members)
            mean[group] = sum(self.size[k] * self.mean[k] for k in members) / size[group]
            squares[group] = sum(
                self.squares[k] + self.size[k] * (self.mean[k] - mean[group]) ** 2 for k in members
            )
        return Moments(list(groups), self.rows, size, mean, squares)

    def only(self, types: Collection[str]) -> Moments:
        """The moments of some of the types."""
        return self.pooled({name: [name] for name in types})


@dataclass(frozen=True, eq=False)
class Profiles:
    """Some or all of a reference's profiles.

    Attributes:
        labels: the cell type of each profile in use.
        allowed: by feature, whether it passed the probe filters.
        columns: by profile, its values and the shift and factor that scale them.
    """

    reference: Reference
    labels: pd.Series
    allowed: NDArray[np.bool_]
    columns: Mapping[str, tuple[Array, float, float]]
    notes: tuple[str, ...]

    @property
    def types(self) -> list[str]:
        """In order of first appearance in the reference, which renaming cannot change."""
        return list(self.labels.unique())

    def of(self, *types: str) -> list[str]:
        """The names of these types' profiles."""
        return [name for name, label in self.labels.items() if label in types]

    def read(self, names: Collection[str], rows: Rows | slice) -> Array:
        """Profiles × features, as betas or linear expression."""
        values, shifts, factors = zip(*(self.columns[name] for name in names), strict=True)
        block = np.array([column[rows] for column in values], dtype=float)
        if any(shifts) or set(factors) != {1}:
            block = (block - np.c_[list(shifts)]) * np.c_[list(factors)]
        return block

    def read_for_tests(self, names: Collection[str], rows: Rows | slice) -> Array:
        """The same, with expression as log2."""
        block = self.read(names, rows)
        return np.log2(block + 1) if self.reference.modality == "rna" else block

    def as_reference(self, rows: Rows) -> Reference:
        """The scaled profiles on these features."""
        names = self.labels.index
        values = np.empty((len(names), len(rows)))
        for number, name in enumerate(names):
            values[number] = self.read([name], rows)
        frame = pd.DataFrame(values.T, self.reference.values.index[rows], names, copy=False)
        return replace(self.reference, values=frame)

    def moments(self, progress: Progress = silent) -> Moments:
        """One pass over the data. A feature is kept if at least half of each type's profiles have it."""
        members = [self.of(name) for name in self.types]
        size, mean, squares = table = np.empty((3, len(members), len(self.allowed)))

        def summarise(rows: slice) -> None:
            for k, names in enumerate(members):
                size[k, rows], mean[k, rows], squares[k, rows] = _summary(self.read_for_tests(names, rows))

        blocks = [slice(start, start + _BLOCK) for start in range(0, len(self.allowed), _BLOCK)]
        list(in_parallel(summarise, blocks, progress, "Summarising cell types", local=True))
        measured = (2 * size >= np.c_[[len(names) for names in members]]).all(axis=0)
        rows = np.flatnonzero(self.allowed & measured & (squares.any(axis=0) | (mean != mean[0]).any(axis=0)))
        if len(rows) < len(members):
            raise InputError(
                f"Only {count(len(rows), 'feature')} of {self.reference.name} can be used: the others are "
                "filtered out, constant, or missing in more than half of some cell type's profiles."
            )
        return Moments(self.types, rows, *table.take(rows, axis=2))

    def folds(self) -> Iterator[tuple[Profiles, Profiles]]:
        """Pairs of profiles to build on and profiles of other donors to test on."""
        for split in donor_folds(self.reference, self.labels, balanced):
            seen, unseen = self.labels[split.training_names], self.labels[split.held_out_names]
            yield replace(self, labels=seen), replace(self, labels=unseen)


def prepare_profiles(
    reference: Reference, labels: pd.Series, *, filter_probes: bool, min_max: bool
) -> Profiles:
    """For the profiles that ``labels`` names: mark the poor probes, and settle each profile's scaling."""
    notes = []
    features, methylation = reference.values.index, reference.modality == "methylation"
    allowed = np.ones(len(features), bool)
    if filter_probes and methylation:
        poor = {
            "cross-reactive or SNP-affected": are_among(features, probe_list("masked")),
            "sex-chromosome": are_among(features, probe_list("sex")),
            "genotyping or non-CpG": features.str.startswith(("rs", "ch.")),
        }
        for kind, found in poor.items():
            if dropped := int((allowed & found).sum()):
                notes.append(f"Removed {count(dropped, f'{kind} probe')}.")
            allowed &= ~found
    if min_max and not methylation:
        raise InputError("Min–max scaling is for methylation betas. Turn it off for this reference.")

    columns = {}
    for name in labels.index:
        values, shift, factor = reference.values[name].to_numpy(), 0.0, 1.0
        if min_max or reference.rna_unit == "counts":
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
            if not high > low:
                raise InputError(f"Profile {name} is empty or constant, so it cannot be scaled. Remove it.")
            shift, factor = (low, 1 / (high - low)) if min_max else (0.0, 1e6 / np.nansum(values))
        columns[name] = values, shift, factor
    if min_max:
        notes.append("Stretched each profile to run from 0 to 1.")
    elif reference.rna_unit == "counts":
        notes.append("Scaled each profile to counts per million.")
    return Profiles(reference, labels, allowed, columns, tuple(notes))


def _summary(block: Array) -> tuple[Any, Array, Array]:
    """Count, mean and squared deviations of each column, skipping gaps. Overwrites the block."""
    total = block.sum(axis=0)
    if np.isfinite(total).all():
        block -= total / len(block)
        return len(block), total / len(block), np.einsum("ij,ij->j", block, block)
    present = np.isfinite(block)
    block[~present] = 0
    size = present.sum(axis=0)
    mean = block.sum(axis=0) / np.maximum(size, 1)
    block -= mean
    block *= present
    return size, mean, np.einsum("ij,ij->j", block, block)
