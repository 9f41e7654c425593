"""One array's raw signals, and which probes stand out from the background."""

from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from ...model import Array
from ..betas import ILLUMINA_OFFSET
from .design import Layout
from .histogram import Histogram, tally

GREEN_NORMALISERS = "NORM_[CG]|NORMALIZATION-GREEN"
RED_NORMALISERS = "NORM_[AT]|NORMALIZATION-RED"
"""Types of control that are equally bright in their own colour, but for dye bias."""


def beta(methylated: np.ndarray, unmethylated: np.ndarray, offset: float = 0) -> Array:
    """M / (M + U + offset), or missing where that is 0 / 0."""
    total = np.add(methylated, unmethylated, dtype=float)
    total += offset
    with np.errstate(invalid="ignore"):
        return np.divide(methylated, total, out=total)


class Signals:
    """The readings of one array. ``rows``, wherever asked for, are positions in ``layout.probes``."""

    def __init__(self, layout: Layout, green: np.ndarray, red: np.ndarray) -> None:
        self.layout, self.probes = layout, layout.probes
        self._green, self._red, self._readings = green, red, np.concatenate([green, red])
        self.methylated = self._readings.take(self.probes.methylated)
        self.unmethylated = self._readings.take(self.probes.unmethylated)

    def green(self, kind: str, name: str = "") -> Array:
        """What some controls read in green. The arguments are those of ``Layout.controls``."""
        return self._green[self.layout.controls(kind, name)].astype(float)

    def red(self, kind: str, name: str = "") -> Array:
        """What some controls read in red."""
        return self._red[self.layout.controls(kind, name)].astype(float)

    @cached_property
    def tallies(self) -> np.ndarray:
        """Counts of the probes' readings: methylated or unmethylated × green or red × level."""
        methylated = np.split(self.methylated, [self.probes.first_red])
        unmethylated = np.split(self.unmethylated, [self.probes.first_type_ii])
        return np.array([[tally(colour) for colour in signal] for signal in (methylated, unmethylated)])

    @cached_property
    def background(self) -> list[Histogram]:
        """The out-of-band readings in green, and in red."""
        places = self.probes.green_background, self.probes.red_background
        return [Histogram.of(tally(self._readings.take(colour))) for colour in places]

    @cached_property
    def total(self) -> np.ndarray:
        """M + U of each probe."""
        return np.add(self.methylated, self.unmethylated, dtype=np.int32)

    def betas(self, rows: np.ndarray) -> Array:
        """Betas without any correction."""
        return beta(self.methylated.take(rows), self.unmethylated.take(rows))

    def snp_betas(self) -> Array:
        """Betas of ``layout.snps``, which lie near 0, 0.5 or 1 by genotype. A blanked probe is missing."""
        snps = self.layout.snps
        methylated, unmethylated = self._readings[snps.methylated], self._readings[snps.unmethylated]
        blank = (methylated == 0) & (unmethylated == 0)
        return np.where(blank, np.nan, beta(methylated, unmethylated, ILLUMINA_OFFSET))

    def detection_p(self, rows: np.ndarray) -> Array:
        """minfi's p-value: the chance that the negative controls would give so strong a signal."""
        mean, spread = self._noise[:, self.probes.design[rows]]
        with np.errstate(divide="ignore", invalid="ignore"):
            return ndtr((mean - self.total[rows]) / spread)

    def undetected(self, most_p: float) -> np.ndarray:
        """For every probe, whether its p-value is above this. Only the limit is converted, for speed."""
        if most_p >= 1:
            return np.zeros(len(self.total), bool)
        mean, spread = self._noise
        least = np.maximum(np.ceil(mean - spread * ndtri(most_p)), np.floor(mean) * (spread == 0) + 1)
        by_design = np.split(self.total, [self.probes.first_type_ii, self.probes.first_red])
        return np.concatenate([total < int(limit) for total, limit in zip(by_design, least, strict=True)])

    def colours_swapped(self) -> bool:
        """Whether the controls of each colour are far brighter in the other. On a dead array neither is."""
        return bool(
            self.red(GREEN_NORMALISERS).sum() > 2 * self.green(GREEN_NORMALISERS).sum()
            and self.green(RED_NORMALISERS).sum() > 2 * self.red(RED_NORMALISERS).sum()
        )

    @cached_property
    def _noise(self) -> Array:
        """The centre and the spread of M + U without any target, by design. As in minfi, spreads add."""
        green, red = (
            Histogram(np.sort(readings), np.ones(len(readings), int))
            for readings in (self.green("NEGATIVE"), self.red("NEGATIVE"))
        )
        colours_read = np.array([[2, 1, 0], [0, 1, 2]])
        return np.array([[green.median, red.median], [green.mad, red.mad]]) @ colours_read
