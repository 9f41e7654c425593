"""What a sample has that other people's samples cannot explain.

Normal tissue is much the same in everyone, so a blend of a few other samples rebuilds it. Each tumour
has changes of its own, which no blend gives.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from ...model import Array

_NEIGHBOURS = 8
_CPGS = 3000
_RIDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Peers:
    """The samples that others are compared with.

    Attributes:
        betas: peers × CpGs, on the common scale and without gaps.
        patients: a number for each peer's patient; -1 for a mean of several people.
        normal: true for a peer that is known to be free of tumour.
    """

    betas: Array
    blood: Array
    patients: np.ndarray
    normal: np.ndarray

    @cached_property
    def columns(self) -> np.ndarray:
        """The CpGs on which samples are compared: those where the peers differ most from blood."""
        departure = ((self.betas - self.blood) ** 2).mean(axis=0)
        return np.sort(np.argsort(-departure, kind="stable")[:_CPGS])

    @cached_property
    def parts(self) -> Array:
        """What a blend is made of: each peer, then blood, and a shift up or down."""
        ones = np.ones(len(self.columns))
        return np.vstack([self.betas[:, self.columns], self.blood[self.columns], ones, -ones])

    @cached_property
    def gram(self) -> Array:
        """The products of the parts with each other."""
        return self.parts @ self.parts.T

    def blends(self, betas: Array, patients: np.ndarray, skips: tuple[int, ...]) -> tuple[Array, np.ndarray]:
        """Rebuild each sample from its nearest peers of other patients, on ``columns``.

        Args:
            skips: for each blend, how many of the very nearest to pass over, since they may be the same
                tumour under another name. Known normals are never passed over, nor are the last two peers.

        Returns:
            The blends, as skips × samples × CpGs, and how many peers each sample could draw on.
        """
        size = len(self.betas)
        values = betas[:, self.columns].astype(float)
        values = np.where(np.isnan(values), self.parts[:size].mean(axis=0), values)
        products = values @ self.parts.T
        # Likeness is the angle between departures from blood, which dilution by blood does not change.
        to_blood, blood_squared = self.gram[size, :size], self.gram[size, size]
        lengths = np.sqrt(np.maximum(np.diag(self.gram)[:size] - 2 * to_blood + blood_squared, 1e-9))
        likeness = (products[:, :size] - products[:, [size]] - to_blood + blood_squared) / lengths
        distances = (values**2).sum(axis=1, keepdims=True) - 2 * products[:, :size] + np.diag(self.gram)[:size]
        others = (self.patients != patients[:, None]) & (distances > 1e-6 * len(self.columns))

        blends = np.empty((len(skips), *values.shape))
        doubtful = ~self.normal & (self.patients >= 0)
        for row, order in enumerate(np.argsort(-likeness, axis=1, kind="stable")):
            nearest = order[others[row, order]][: _NEIGHBOURS + max(skips)]
            for number, skip in enumerate(skips):
                passed = doubtful[nearest] & (np.arange(len(nearest)) < min(skip, len(nearest) - 2))
                used = np.append(nearest[~passed][:_NEIGHBOURS], [size, size + 1, size + 2])
                weights = _blend(self.gram[np.ix_(used, used)], products[row, used])
                blends[number, row] = weights @ self.parts[used]
        return blends, others.sum(axis=1)


def _blend(gram: Array, products: Array) -> Array:
    """Non-negative least squares, from the normal equations."""
    root = np.linalg.cholesky(gram + _RIDGE * gram[-1, -1] * np.eye(len(gram)))
    return nnls(root.T, np.linalg.solve(root, products), maxiter=500)[0]
