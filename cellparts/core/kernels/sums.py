"""Least-squares figures of many samples from their sums of products, with no pass over the features."""

from typing import NamedTuple

import numpy as np

from ..model import Array
from .least_squares import solve_normal

_ROUND_OFF = 1e-13  # added to a diagonal, so that subtraction cannot leave a singular matrix


class Sums(NamedTuple):
    """XᵀX, Xᵀy and yᵀy over each sample's markers. Where no sample has gaps, one XᵀX stands for all."""

    gram: Array
    moment: Array
    squares: Array

    def centred(self) -> "Sums":
        """The same about the means, which gives each sample an offset. The last column must be of ones."""
        markers, totals, total = self.gram[:, -1, -1:], self.gram[:, -1, :-1], self.moment[:, -1:]
        means, gram = totals / markers, self.gram[:, :-1, :-1] * (1 + _ROUND_OFF * np.eye(totals.shape[1]))
        return Sums(
            gram - totals[:, :, None] * means[:, None],
            self.moment[:, :-1] - total * means,
            self.squares - (total**2 / markers)[:, 0],
        )

    def fit(self, columns: int) -> Array:
        """Non-negative least squares on the first columns."""
        return solve_normal(self.gram[:, :columns, :columns], self.moment[:, :columns])

    def of_mixture(self, amounts: Array) -> tuple[Array, Array]:
        """A mixture of the first columns: its sum of squares, and its sum of products with the sample."""
        gram = self.gram[:, : amounts.shape[1], : amounts.shape[1]]
        moment = self.moment[:, : amounts.shape[1]]
        return np.vecdot(amounts, np.matvec(gram, amounts)), np.vecdot(amounts, moment)

    def left_by(self, amounts: Array) -> Array:
        """The residual sum of squares."""
        own, shared = self.of_mixture(amounts)
        return (self.squares - 2 * shared + own).clip(0)
