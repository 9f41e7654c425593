"""A model of each CpG in a cohort, from which the tumour cells' own level follows.

A sample's beta is t·T + (1 − t)·N. The other cells' level N is much the same in every sample. The
tumour's level T is off, on or in between, and each CpG has its own chances of these three states.
Arrays are CpGs × samples, with the states in front where they have three axes.
"""

import numpy as np

from ...model import Array

_LEVELS = np.array([0.07, 0.9, 0.5], np.float32)[:, None, None]
_SPREADS = np.array([0.04, 0.04, 0.25], np.float32)[:, None, None]  # of one tumour about its state's level
_LEVEL_DOUBT = np.array([0.04, 0.04, 0.2], np.float32)[:, None, None]  # of one CpG's level about the usual
_NOISE = 0.02
_FROM_BLOOD = 0.15  # how far the other cells' level may lie from blood's


class States:
    """The model's parameters for some CpGs, improved by expectation–maximisation."""

    def __init__(self, betas: Array, shares: Array, blood: Array) -> None:
        """``betas`` may have gaps, and ``blood`` is NaN for a CpG whose level in blood is not known."""
        self.seen = ~np.isnan(betas)
        self.betas, self.shares = np.nan_to_num(betas).astype(np.float32), shares.astype(np.float32)
        mean = self.betas.sum(axis=1) / self.seen.sum(axis=1).clip(1)
        self.blood = np.where(np.isnan(blood), mean, blood).astype(np.float32)[:, None]
        self.others = self._line_at_zero(mean[:, None]).astype(np.float32)
        ends = np.minimum(self.others, _LEVELS[0]), np.maximum(self.others, _LEVELS[1])
        self.usual_levels = (_LEVELS + np.stack([*ends, np.full_like(self.others, 0.5)])) / 2
        self.levels = self.usual_levels
        self.chances = np.full_like(self.levels, 1 / 3)

    def _line_at_zero(self, mean: Array) -> Array:
        """Each CpG's line against the share, read where there is no tumour. Pure tumours weigh least."""
        t, rest = self.shares, 1 - self.shares
        variance = (self.seen * (self.betas - mean) ** 2).mean(axis=1, keepdims=True)
        weights = self.seen / (1 + (1 + 2 * variance / 0.06**2) * t**2)
        prior = 0.1  # blood counts as this much of a sample without tumour
        a, b, c = weights @ rest**2 + prior, weights @ (rest * t), weights @ t**2 + 1e-6
        weighted = weights * self.betas
        at_zero, at_one = weighted @ rest + prior * self.blood[:, 0], weighted @ t
        return ((c * at_zero - b * at_one) / (a * c - b**2)).clip(0, 1)[:, None]

    def _expect(self) -> tuple[Array, Array, Array]:
        """Each state's chance in each sample, its residual, and that residual's variance."""
        t, others = self.shares, self.others
        # The other cells vary most where they are partly methylated, or where stroma differs from blood.
        varying = 0.02 + 0.06 * np.sqrt(others * (1 - others)) + 0.15 * np.abs(others - self.blood)
        variance = (t * _SPREADS) ** 2 + (((1 - t) * varying) ** 2 + _NOISE**2)
        residuals = (self.betas - (1 - t) * others) - t * self.levels
        chances = self.chances * np.exp(np.maximum(-0.5 * residuals**2 / variance, -40)) / np.sqrt(variance)
        return chances * (self.seen / chances.sum(axis=0)), residuals, variance

    def improve(self, share_range: tuple[Array, Array] | None = None) -> None:
        """One round. With a range for each share, the shares move too."""
        chances, residuals, variance = self._expect()
        t, rest = self.shares, 1 - self.shares
        weights = chances / variance
        pulls = weights * residuals
        if share_range is not None:
            gap = self.levels - self.others
            step = (pulls * gap).sum(axis=(0, 1)) / ((weights * gap**2).sum(axis=(0, 1)) + 1)
            self.shares = (t + step).clip(*share_range).astype(np.float32)

        counts = chances @ (t > 0).astype(np.float32) + 0.3
        self.chances = (counts / counts.sum(axis=0))[..., None]
        pull = (pulls @ rest).sum(axis=0)[:, None] - (self.others - self.blood) / _FROM_BLOOD**2
        firmness = (weights @ rest**2).sum(axis=0)[:, None] + _FROM_BLOOD**-2
        self.others = (self.others + pull / firmness).clip(0, 1)
        pull = (pulls @ t)[..., None] - (self.levels - self.usual_levels) / _LEVEL_DOUBT**2
        # Both steps answer the same residuals, so the second is shortened.
        self.levels = self.levels + 0.7 * pull / ((weights @ t**2)[..., None] + _LEVEL_DOUBT**-2)

    def tumour_levels(self) -> Array:
        """The expected T in each sample; NaN where the beta is missing."""
        chances, residuals, variance = self._expect()
        levels = self.levels + self.shares * _SPREADS**2 * residuals / variance
        return np.where(self.seen, (chances * levels).sum(axis=0), np.nan).clip(0, 1)
