"""Whether a set holds more hits than chance would give it, when some members are likelier hits.

The probabilities are worked out here for speed: ``scipy.stats.hypergeom`` took eight times as long.
"""

import numpy as np
from scipy import special

from ..model import Array


class Overlap:
    """An exact one-sided test that shuffles hits only within strata. With one stratum it is Fisher's."""

    def __init__(self, hit: np.ndarray, stratum: np.ndarray) -> None:
        self._hit, self._stratum = hit, stratum
        self._sizes, self._hits = np.bincount(stratum), np.bincount(stratum, hit).astype(int)
        self._log_factorial = special.gammaln(np.arange(len(hit) + 1) + 1)
        self._known: dict[tuple[int, int], Array] = {}

    def test(self, members: np.ndarray) -> tuple[float, float]:
        """The expected number of hits among these positions, and the chance of as many as there are."""
        drawn = np.bincount(self._stratum[members], minlength=len(self._sizes))
        expected = float(drawn @ (self._hits / np.maximum(self._sizes, 1)))
        observed = self._hit[members].sum()
        if not observed:
            return expected, 1.0
        chances = np.ones(1)
        for stratum in np.flatnonzero(drawn * self._hits).tolist():
            chances = np.convolve(chances, self._hypergeometric(stratum, drawn[stratum]))
        return expected, min(1.0, chances[observed:].sum())

    def _hypergeometric(self, stratum: int, drawn: int) -> Array:
        if (stratum, drawn) not in self._known:
            size, hits = self._sizes[stratum], self._hits[stratum]
            found = np.arange(max(0, drawn - (size - hits)), min(drawn, hits) + 1)
            logs = self._ways(hits, found) + self._ways(size - hits, drawn - found) - self._ways(size, drawn)
            self._known[stratum, drawn] = np.append(np.zeros(found[0]), np.exp(logs))
        return self._known[stratum, drawn]

    def _ways(self, among: int, chosen: np.ndarray | int) -> Array:
        return self._log_factorial[among] - self._log_factorial[chosen] - self._log_factorial[among - chosen]
