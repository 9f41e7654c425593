"""What a sample has that other people's samples cannot explain.

Normal tissue is much the same in everyone, so a blend of a few normal samples rebuilds
it. Each tumour has changes of its own, which no such blend gives.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # it loads its parts, which are slow to import, on first use

from ...model import Array
from .edge import changes, edge

OWN_CHANGE = 0.1  # the miss, in beta, that speaks neither for tumour nor against it

_CPGS = 3000
_MOVED = 0.15
_REPLICATE = 0.032  # two arrays of one sample differ by no more than this, in root mean square
_BLOOD_EDGE = 0.4
_LARGEST_MISS = 0.3  # an inherited variant misses by more, and should count no more than this


@dataclass(frozen=True, eq=False)
class Peers:
    """The samples that others are compared with, cut to the CpGs of the comparison.

    Attributes:
        columns: those CpGs' positions.
        betas: peers × CpGs, on the common scale and without gaps.
        patients: a number for each peer's patient; -1 for a mean of several people.
    """

    columns: np.ndarray
    blood: Array
    betas: Array
    patients: np.ndarray

    @cached_property
    def are_blood(self) -> bool:
        """Whether the typical peer hardly differs from blood."""
        return bool(edge(changes(np.median(self.betas, axis=0, keepdims=True), self.blood))[0] < _BLOOD_EDGE)

    def own_change(self, betas: Array, patients: np.ndarray) -> Array:
        """By how much the best blend of other patients misses each sample, where either has left blood.

        It is NaN for a sample that has fewer than two other people to be compared with.
        """
        ones = np.ones(len(self.blood))
        parts = np.vstack([self.betas, self.blood, ones, -ones])
        gram = parts @ parts.T + 1e-6 * len(ones) * np.eye(len(parts))
        values = betas.take(self.columns, axis=1).astype(float)
        filled = np.where(np.isnan(values), self.betas.mean(axis=0), values)
        products = filled @ parts.T
        distances = (filled**2).sum(axis=1, keepdims=True) - 2 * products + (parts**2).sum(axis=1)
        others = (self.patients != patients[:, None]) & (distances[:, :-3] > _REPLICATE**2 * len(ones))

        weights = np.zeros((len(values), len(parts)))
        for allowed in np.unique(others, axis=0):  # most samples may use every peer
            used, rows = np.flatnonzero(np.append(allowed, [True] * 3)), (others == allowed).all(axis=1)
            root = np.linalg.cholesky(gram[np.ix_(used, used)])
            targets = np.linalg.solve(root, products[np.ix_(rows, used)].T).T
            weights[np.ix_(rows, used)] = [scipy.optimize.nnls(root.T, it, maxiter=1000)[0] for it in targets]
        blends = weights @ parts
        moved = (np.abs(values - self.blood) > _MOVED) | (np.abs(blends - self.blood) > _MOVED)
        counted = moved & (np.abs(self.blood - 0.5) > 0.3) & ~np.isnan(values)
        misses = np.minimum(np.abs(filled - blends), _LARGEST_MISS).sum(axis=1, where=counted)
        # Ten CpGs of ordinary noise are added, so that a handful of CpGs cannot make a tumour.
        own = (misses + 10 * 0.03) / (counted.sum(axis=1) + 10)
        if self.are_blood:  # any solid tissue differs from these peers, so a large miss proves nothing
            own = np.minimum(own, OWN_CHANGE)
        people = others @ np.where(self.patients < 0, 2, 1)
        return np.where(people >= 2, own, np.nan)


def telling_cpgs(betas: Array, blood: Array, most: int = _CPGS) -> np.ndarray:
    """The positions of the CpGs at which these samples differ most from blood."""
    departure = (np.nan_to_num(betas - blood) ** 2).mean(axis=0)
    return np.sort(np.argsort(-departure, kind="stable")[:most])


def without_gaps(betas: Array, blood: Array) -> Array:
    """Fill each gap with the CpG's mean in these samples or, failing that, with its level in blood."""
    seen = ~np.isnan(betas)
    mean = (betas.sum(axis=0, where=seen) + 1e-6 * blood) / (seen.sum(axis=0) + 1e-6)
    return np.where(seen, betas, mean.astype(betas.dtype))
