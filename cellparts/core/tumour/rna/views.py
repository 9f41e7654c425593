"""Three views of how much of a sample's mRNA comes from its tumour.

All start from the order of the genes within the sample. That order is much the same on arrays and in
sequencing, whereas the values are not, so each sample is given the values that the reference has at
the same ranks. Tables are genes × samples, without gaps.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ...kernels.multinomial import mixture_shares
from ...kernels.ssgsea import ranks
from ...model import Array, Panel
from ...panels.pooled_tumours import EPITHELIUM, TUMOUR
from ...panels.rna_tables import PooledTumours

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


@dataclass(frozen=True, eq=False)
class Yardstick:
    """The pooled reference on the genes that were measured.

    Attributes:
        profiles: genes × the types of ``TYPICAL``, per million.
        genes: the rows of ``PooledTumours.genes``.
        states, state_types: the tissue's own reference, if there is one.
    """

    profiles: Array
    genes: pd.DataFrame
    states: Array | None
    state_types: np.ndarray | None

    @classmethod
    def of(cls, panel: Panel, genes: pd.Index) -> Self:
        """The reference of a ``tumour-rna`` panel, on some of its genes."""
        pooled = PooledTumours.of(panel)
        states = types = None
        if pooled.tissue_states is not None and pooled.tissue_state_types is not None:
            states = pooled.tissue_states.loc[genes].to_numpy(np.float32)
            types = pooled.tissue_state_types["cell_type"].to_numpy(str)
        return cls(
            panel.centroids.loc[genes, list(TYPICAL)].to_numpy(float), pooled.genes.loc[genes], states, types
        )

    def on(self, kept: np.ndarray) -> Self:
        """The same on fewer genes."""
        states = None if self.states is None else self.states[kept]
        return type(self)(self.profiles[kept], self.genes[kept], states, self.state_types)

    def levels(self, rank: Array) -> Array:
        """Per million: what a typical tumour has at each of these ranks."""
        typical = np.sort(self.profiles @ list(TYPICAL.values()))
        return (typical[np.floor(rank).astype(int) - 1] + typical[np.ceil(rank).astype(int) - 1]) / 2

    def surrounding_cells(self, levels: Array) -> Array:
        """Types × samples: each type's share of the mRNA, without the tumour. The total can pass one.

        Only genes that no tumour of the reference expresses are used, so the answer does not depend on
        what this tumour is like. Each type has one imagined marker that pulls it towards its typical
        part of the total, which keeps a rare type from being read as none.
        """
        marker = self.genes["marker"].to_numpy()
        x, seen = self.profiles[marker], levels[marker] + _NOISE
        shares = np.tile(np.array(list(TYPICAL.values()))[:, None], seen.shape[1])
        tumour, others = shares[0], shares[1:]
        usual = others / others.sum(axis=0)
        for _ in range(_ROUNDS):
            weights = 1 / (x @ shares + _NOISE)
            evidence = others * (x.T[1:] @ (weights * (seen * weights) ** _POWER))
            evidence += (usual * others.sum(axis=0) / others) ** _POWER
            others *= (evidence / (others * (x.T[1:] @ weights) + 1)) ** (_STEP / _POWER)
            tumour[:] = np.maximum(1 - others.sum(axis=0), 0)
        return others

    def tumour_by_signature(self, rank: Array) -> Array:
        """The tumour's share of a typical mixture in which ESTIMATE's genes rank as high as they do here."""
        shares, mean_ranks = self._signature_curve
        return np.interp(-rank[self.genes["signature"].to_numpy()].mean(axis=0), -mean_ranks, shares)

    @cached_property
    def _signature_curve(self) -> tuple[Array, Array]:
        shares = 1 - np.linspace(1, 0, 41) ** 2  # finer near one, where the curve is steepest
        weights = np.array(list(TYPICAL.values())[1:])
        surroundings = self.profiles[:, 1:] @ weights / weights.sum()
        mixtures = np.outer(shares, self.genes["median_tumour"]) + np.outer(1 - shares, surroundings)
        mean_ranks = ranks(mixtures)[0][:, self.genes["signature"].to_numpy()].mean(axis=1)
        return shares, np.minimum.accumulate(mean_ranks)

    def malignant_and_normal(self, levels: Array) -> tuple[Array, Array] | None:
        """The shares of malignant and of normal epithelial states, as InstaPrism fits the tissue's own."""
        if self.states is None:
            return None
        totals = self.states.sum(axis=0)
        shares = mixture_shares(np.ascontiguousarray(self.states / totals), levels, _STATE_ROUNDS)[0]
        shares = shares / totals[:, None].astype(float)  # of all genes' reads, not only of these
        shares /= shares.sum(axis=0)
        return shares[self.state_types == TUMOUR].sum(axis=0), shares[self.state_types == EPITHELIUM].sum(
            axis=0
        )
