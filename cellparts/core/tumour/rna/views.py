"""Three views of how much of a sample's mRNA comes from its tumour.

All start from the order of the genes within the sample. That order is much the same on arrays and in
sequencing, whereas the values are not, so each sample is given the values that the reference has at
the same ranks. Tables are genes × samples, without gaps.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy  # it loads its parts, which are slow to import, on first use

from ...kernels.multinomial import mixture_shares
from ...kernels.ssgsea import ranks
from ...model import Array, Panel
from ...model.samples import are_among
from ...panels.pooled_tumours import EPITHELIUM, TUMOUR
from ...panels.rna_tables import PooledTumours
from .filtering import Filter

TYPICAL = {
    TUMOUR: 0.60,
    "Fibroblast": 0.12,
    "Endothelium": 0.04,
    "Plasma cells": 0.02,
    "B cells": 0.02,
    "CD4 T cells": 0.03,
    "CD8 T cells": 0.03,
    "NK cells": 0.01,
    "Mast cells": 0.01,
    "Myeloid cells": 0.12,
}
"""Round figures for the mRNA of a typical carcinoma. They set the values at each rank, and start the fit."""

_NOISE = 5  # per million; differences below this level count for little
# Markers are averaged as fourth roots. At that power, tissue without tumour adds up to one whole.
_POWER = 0.25
_STEP, _ROUNDS = 0.7, 80
_STATE_ROUNDS = 100
_CURVE = 1 - np.linspace(1, 0, 41) ** 2  # tumour shares; finer near one, where the ranks change fastest


@dataclass(frozen=True, eq=False)
class Yardstick:
    """The pooled reference, and which of its genes were measured. Ranks are among those, in its order.

    Attributes:
        profiles: genes × the types of ``TYPICAL``, per million.
        genes: ``PooledTumours.genes``.
        typical: each gene's level in a typical tumour.
        signature_ranks: ESTIMATE's genes × typical mixtures of rising tumour share, from 0 to 1.
        states, state_types: the tissue's own reference, if there is one.
    """

    profiles: Array
    genes: pd.DataFrame
    typical: Array
    signature_ranks: Array
    states: Array | None
    state_types: np.ndarray | None
    measured: np.ndarray

    @classmethod
    def of(cls, panel: Panel, measured: pd.Index) -> Self:
        """The reference of a ``tumour-rna`` panel, for a table of these genes."""
        pooled = PooledTumours.of(panel)
        genes, states, types = pooled.genes, None, None
        if pooled.tissue_states is not None and pooled.tissue_state_types is not None:
            states = pooled.tissue_states.loc[genes.index].to_numpy(np.float32)
            types = pooled.tissue_state_types["cell_type"].to_numpy(str)
        profiles = panel.centroids.loc[genes.index, list(TYPICAL)].to_numpy(float)
        shares = np.array(list(TYPICAL.values()))
        surroundings = profiles[:, 1:] @ shares[1:] / shares[1:].sum()
        mixtures = np.outer(_CURVE, genes["median_tumour"]) + np.outer(1 - _CURVE, surroundings)
        signature_ranks = _quantiles(mixtures).T[genes["signature"].to_numpy()]
        held = are_among(genes.index, measured)
        return cls(profiles, genes, profiles @ shares, signature_ranks, states, types, held)

    def on(self, kept: np.ndarray) -> Self:
        """The same with only some of the measured genes."""
        measured = self.measured.copy()
        measured[self.measured] = kept
        return replace(self, measured=measured)

    def levels(self, rank: Array) -> Array:
        """Per million: what a typical tumour has at each of these ranks."""
        return _at_rank(self.typical[self.measured], rank)

    def surrounding_cells(self, rank: Array) -> Array:
        """Types × samples: each type's share of the mRNA, without the tumour. The total can pass one.

        Only genes that no tumour of the reference expresses are used, so the answer does not depend on
        what this tumour is like. Each type has one imagined marker that pulls it towards its typical
        part of the total, which keeps a rare type from being read as none.
        """
        marker = self.genes["marker"].to_numpy()
        ladder = (np.arange(len(marker)) + 0.5) / len(marker)
        seen = np.interp(self._among_all(rank, marker), ladder, np.sort(self.typical)) + _NOISE
        x = self.profiles[marker]
        counted = x.T[1:] * self._filter.weights[marker]
        shares = np.tile(np.array(list(TYPICAL.values()))[:, None], seen.shape[1])
        tumour, others = shares[0], shares[1:]
        usual = others / others.sum(axis=0)
        for _ in range(_ROUNDS):
            weights = 1 / (x @ shares + _NOISE)
            evidence = others * (counted @ (weights * (seen * weights) ** _POWER))
            evidence += (usual * others.sum(axis=0) / others) ** _POWER
            others *= (evidence / (others * (counted @ weights) + 1)) ** (_STEP / _POWER)
            tumour[:] = np.maximum(1 - others.sum(axis=0), 0)
        return others

    def tumour_by_signature(self, rank: Array) -> Array:
        """The tumour's share of a typical mixture in which ESTIMATE's genes rank as high as they do here."""
        signature = self.genes["signature"].to_numpy()
        weights = self._filter.weights[signature]
        curve = np.minimum.accumulate(weights @ self.signature_ranks)
        return np.interp(-weights @ self._among_all(rank, signature), -curve, _CURVE)

    def malignant_and_normal(self, levels: Array) -> tuple[Array, Array] | None:
        """The shares of malignant and of normal epithelial states, as InstaPrism fits the tissue's own."""
        if self.states is None:
            return None
        states = self.states[self.measured]
        totals = states.sum(axis=0)
        shares = mixture_shares(np.ascontiguousarray(states / totals), levels, _STATE_ROUNDS)[0]
        shares = shares / totals[:, None].astype(float)  # of all genes' reads, not only of these
        shares /= shares.sum(axis=0)
        malignant, normal = (shares[self.state_types == name].sum(axis=0) for name in (TUMOUR, EPITHELIUM))
        return malignant, normal

    def _among_all(self, rank: Array, wanted: np.ndarray) -> Array:
        """From 0 to 1: where the wanted genes would rank, had every gene been measured."""
        scores = np.zeros((wanted.sum(), rank.shape[1]))
        scores[self.measured[wanted]] = _at_rank(self._scores[self.measured], rank[wanted[self.measured]])
        return scipy.special.ndtr(scores + self._filter.offsets[wanted, None])

    @cached_property
    def _scores(self) -> Array:
        return scipy.special.ndtri(_quantiles(self.typical[None])[0])

    @cached_property
    def _filter(self) -> Filter:
        marker, signature = (self.genes[name].to_numpy() for name in ("marker", "signature"))
        return Filter.of(self._scores, self.measured, [signature, marker & ~signature])


def _quantiles(rows: Array) -> Array:
    return (ranks(rows)[0] - 0.5) / rows.shape[1]


def _at_rank(values: Array, rank: Array) -> Array:
    """The values that have these ranks. A tie's rank may lie between two."""
    rising = np.sort(values)
    return (rising[np.floor(rank).astype(int) - 1] + rising[np.ceil(rank).astype(int) - 1]) / 2
