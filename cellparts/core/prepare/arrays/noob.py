"""Noob: background and dye-bias correction within one array (Triche 2013; Fortin 2017)."""

import numpy as np
from scipy.special import log_ndtr

from ...model import Array
from .histogram import LEVELS, Histogram
from .signals import GREEN_NORMALISERS, RED_NORMALISERS, Signals, beta

_OFFSET = 15
_LEAST_MEAN_SIGNAL = 10
_FAR_ABOVE_BACKGROUND = 9
"""Beyond this many standard deviations, the correction is a plain subtraction to 16 digits."""


def can_correct(signals: Signals) -> bool:
    """Whether there is a background to estimate. An empty or saturated scan reads the same everywhere."""
    return all(colour.mad > 0 for colour in signals.background)


class Noob:
    """An array's corrected signals. Each of the 65,536 levels of a colour is corrected once."""

    def __init__(self, signals: Signals) -> None:
        self._signals = signals
        green, red = (
            _expected_signal(background, Histogram.of(counts, lowest=1))
            for background, counts in zip(signals.background, signals.tallies.sum(axis=0), strict=True)
        )
        red *= (
            green[signals.green(GREEN_NORMALISERS).astype(int)].mean()
            / red[signals.red(RED_NORMALISERS).astype(int)].mean()
        )
        green[0], red[0] = green[1], red[1]  # minfi reads a probe's 0 as 1, but not a control's
        self._corrected = np.concatenate([green, red])

    def signals(self, rows: np.ndarray) -> tuple[Array, Array]:
        """M and U of these probes."""
        raw, probes = self._signals, self._signals.probes
        return (
            self._look_up(raw.methylated.take(rows), is_red=rows >= probes.first_red),
            self._look_up(raw.unmethylated.take(rows), is_red=rows >= probes.first_type_ii),
        )

    def betas(self, rows: np.ndarray) -> Array:
        """Betas of these probes."""
        return beta(*self.signals(rows))

    def _look_up(self, readings: np.ndarray, is_red: np.ndarray) -> Array:
        places = np.multiply(is_red, LEVELS, dtype=np.intp)
        places += readings
        return self._corrected.take(places)


def _expected_signal(background: Histogram, readings: Histogram) -> Array:
    """For each level, the true signal to expect if it is exponential and the background is normal."""
    mean, spread = background.huber_mean(), background.mad
    mean_signal = max(readings.huber_mean() - mean, _LEAST_MEAN_SIGNAL)
    signal = np.arange(LEVELS) - mean - spread**2 / mean_signal
    faint = slice(np.searchsorted(signal, _FAR_ABOVE_BACKGROUND * spread))
    z = signal[faint] / spread
    signal[faint] += spread * np.exp(-(z**2) / 2 - np.log(2 * np.pi) / 2 - log_ndtr(z))
    return np.maximum(signal, 1e-6) + _OFFSET
