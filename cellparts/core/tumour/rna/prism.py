"""InstaPrism (Hu and Chikina 2024), the deterministic form of BayesPrism.

Each read is shared out among cell states in proportion to how much each would give of that gene.
The cohort is worked through in blocks, and never copied whole.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ...kernels.multinomial import mixture_shares
from ...model import Array, Panel, Progress, Samples, portion, silent
from ...model.labels import tumour_types
from ...model.messages import choose
from ...panels.rna_tables import CellStates
from ...parallel import in_parallel
from .blocks import AsNeeded, column_blocks
from .genes import shared_genes

FEWEST_GENES = 10

_SECOND_ROUNDS = 100
_DOMINANT_SHARE, _DOMINANT_IN = 0.01, 0.1  # of a sample's reads, and of the samples
_FLOOR = 1e-8

Block = tuple[Array, Array | None]
"""Genes × some samples: their reads and, in the second round, their own malignant profiles."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Prism:
    """A reference on the genes that it shares with a cohort, and the samples' shares of its profiles.

    Attributes:
        rows: the shared genes' positions in ``samples.values``.
        dominant: the genes that were left out for holding too many reads.
        profiles: genes × profiles, each totalling one: the states or, after the second round, the types
            that it learned.
        types: the cell type of each profile.
        shares, before: profiles × samples, after the last round of the fit and the one before it.
        first: after a second round with a malignant type, the first round. The last row of ``shares``
            then belongs to each sample's own malignant profile, which follows from it.
    """

    samples: Samples
    rows: np.ndarray
    dominant: pd.Index
    profiles: Array
    types: pd.Index
    shares: Array
    before: Array
    first: Self | None = None

    @property
    def genes(self) -> pd.Index:
        """The genes that were fitted."""
        return self.samples.values.index[self.rows]

    def by_type(self, shares: Array) -> pd.DataFrame:
        """Samples × cell types, from profiles × samples."""
        return pd.DataFrame(shares).groupby(self.types, sort=False).sum(min_count=1).T

    def reads(self, columns: slice) -> Array:
        """Genes × these samples."""
        return self.samples.values.iloc[:, columns].to_numpy(float)[self.rows]

    def portion_of(self, chosen: np.ndarray, columns: slice) -> Array:
        """Genes × these samples: the share of each gene's reads that the chosen profiles gave.

        ``chosen`` is profiles × these samples, or one column for them all.
        """
        shares, common = self.shares[:, columns], self.profiles.shape[1]
        part = self.profiles @ (shares * chosen)[:common]
        whole = self.profiles @ shares[:common]
        if (malignant := self.malignant_profiles(columns)) is not None:
            own = malignant * shares[-1]
            part, whole = part + own * chosen[-1], whole + own
        return np.divide(part, whole, out=np.zeros_like(part), where=whole != 0)

    def expression(self, cell_type: str, columns: slice = slice(None)) -> Array:
        """Genes × these samples: the reads that one type gave, in the samples' own units."""
        return self.reads(columns) * self.portion_of(np.asarray(self.types == cell_type)[:, None], columns)

    def malignant_profiles(self, columns: slice) -> Array | None:
        """Genes × these samples: each one's own, scaled to total one. Only a second round has them."""
        if self.first is None:
            return None
        reads = np.nan_to_num(self.first.expression(self.types[-1], columns))
        return reads / np.maximum(reads.sum(axis=0), 1e-300)


def fit_prism(
    samples: Samples, panel: Panel, options: Mapping[str, Any], progress: Progress = silent
) -> Prism:
    """Run InstaPrism with the options of the method ``prism``."""
    split = 0.8 if options["second_round"] else 1
    fitted = first_round(samples, panel, options["rounds"], portion(progress, 0, split))
    if not options["second_round"]:
        return fitted
    exempt, malignant = _exempt(panel, options["exempt"]), _malignant(panel, options["malignant"])
    learned_singly = None if malignant in exempt else malignant
    return second_round(fitted, learned_singly, exempt, portion(progress, split, 1))


def first_round(samples: Samples, panel: Panel, rounds: int = 0, progress: Progress = silent) -> Prism:
    """Fit the panel's cell states. By default there are two rounds for each state, and at least 100."""
    reference = CellStates.of(panel)
    shared = shared_genes(samples, reference.states.index, FEWEST_GENES, f"panel {panel.name}")
    dominant = _dominant_genes(samples.values)
    if len(genes := shared.difference(dominant, sort=False)) < FEWEST_GENES:
        genes, dominant = shared, dominant[:0]  # in so small a table every gene is over 1%
    profiles = reference.states.loc[genes].to_numpy(float)
    profiles = profiles / np.maximum(profiles.sum(axis=0), 1e-300)
    profiles = np.where(profiles.all(axis=0), profiles, profiles * (1 - _FLOOR * len(genes)) + _FLOOR)
    unfitted = Prism(
        samples=samples,
        rows=samples.values.index.get_indexer(genes),
        dominant=dominant,
        profiles=profiles,
        types=pd.Index(reference.types),
        shares=np.empty(0),
        before=np.empty(0),
    )
    return _fitted(unfitted, rounds or max(100, 2 * profiles.shape[1]), progress)


def second_round(
    first: Prism, malignant: str | None, exempt: Collection[str] = (), progress: Progress = silent
) -> Prism:
    """Fit again, with each type's profile learned from the cohort, and the malignant one from each sample.

    The ``exempt`` types keep the reference's states.
    """
    given = np.zeros_like(first.profiles)
    for columns in column_blocks(first.shares.shape[1]):
        shares = np.nan_to_num(first.shares[:, columns])
        expected = first.profiles @ shares
        reads = np.nan_to_num(first.reads(columns))
        given += np.divide(reads, expected, out=np.zeros_like(reads), where=expected > 0) @ shares.T
    pooled = pd.DataFrame((given * first.profiles).T).groupby(first.types, sort=False).sum().T
    pooled = pooled.drop(columns=[*exempt, *filter(None, [malignant])])
    kept = first.types.isin(exempt)
    profiles = np.hstack([pooled / pooled.sum().clip(lower=1e-300), first.profiles[:, kept]]).copy(order="C")
    types = pd.Index([*pooled.columns, *first.types[kept], *filter(None, [malignant])])
    unfitted = replace(first, profiles=profiles, types=types, first=first if malignant else None)
    return _fitted(unfitted, _SECOND_ROUNDS, progress)


def _exempt(panel: Panel, stated: str) -> set[str]:
    names = [stated] if stated in panel.cell_types else stated.split(",")
    return {choose(name.strip(), panel.cell_types, "cell type") for name in names if name.strip()}


def _malignant(panel: Panel, stated: str) -> str | None:
    if stated:
        return None if stated.casefold() == "none" else choose(stated, panel.cell_types, "cell type")
    return next(iter(tumour_types(panel.cell_types, panel)), None)


def _dominant_genes(values: pd.DataFrame) -> pd.Index:
    """The genes that hold a large share of the reads in many samples, and would rule the fit."""
    often = np.zeros(len(values))
    for columns in column_blocks(values.shape[1]):
        block = values.iloc[:, columns].to_numpy(float)
        often += (block > _DOMINANT_SHARE * np.nansum(block, axis=0)).sum(axis=1)
    return values.index[often / values.shape[1] > _DOMINANT_IN]


def _fit_block(profiles: Array, rounds: int, block: Block) -> tuple[Array, Array]:
    """Every entry is raised by the smallest positive one, so that no read is impossible."""
    reads, own = block
    least = profiles.min(where=profiles > 0, initial=1)
    if own is None:
        return mixture_shares(profiles + least, reads, rounds)
    least = np.minimum(least, own.min(axis=0, where=own > 0, initial=1))
    return mixture_shares(profiles, reads, rounds, own=own, raised_by=least)


def _fitted(unfitted: Prism, rounds: int, progress: Progress) -> Prism:
    def block(columns: slice) -> Block:
        return unfitted.reads(columns), unfitted.malignant_profiles(columns)

    fit = partial(_fit_block, np.ascontiguousarray(unfitted.profiles), rounds)
    answers = in_parallel(fit, AsNeeded(block, unfitted.samples.values.shape[1]), progress, "Fitting samples")
    shares, before = map(np.hstack, zip(*answers, strict=True))
    return replace(unfitted, shares=shares, before=before)
