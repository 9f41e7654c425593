"""DeMix's likelihood: a sample is πT + (1 − π)N, with T and N log-normal in each gene.

Everything here is in natural logs. The hidden quantity is u, the log odds that a transcript came
from the tumour. The integrand is close to a bell in u, so a dozen nodes about its peak are enough.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...model import Array
from ...model.compiled import compiled

_NARROWEST, _WIDEST = 0.01 * math.log(2), 10 * math.log(2)  # the tumour's spread
_NEGLIGIBLE = 12.0  # nodes this far under the peak, in logs, end the sum
_MOST_STEPS = 40


@dataclass(frozen=True, eq=False)
class Genes:
    """Some genes of a cohort, with what is known of their normal part. All are genes × samples.

    Attributes:
        mixed: positive, linear values.
        normal_mean, normal_sd: the distribution of log N in each sample.
    """

    mixed: Array
    normal_mean: Array
    normal_sd: Array

    def fit(self, shares: Array) -> Array:
        """Genes × (the tumour's log mean, its spread, the log likelihood), given each sample's share."""
        rest = self.mixed - (1 - shares) * np.exp(self.normal_mean + self.normal_sd**2 / 2)
        level = np.maximum(rest @ shares / (shares @ shares), 0.02 * self.mixed.mean(axis=1))
        scatter = ((rest - np.outer(level, shares)) ** 2).sum(axis=1) / (shares @ shares) / level**2
        sd = np.sqrt(np.log1p(scatter)).clip(0.1, 1)
        start = np.column_stack([np.log(level) - sd**2 / 2, sd])
        to_tumour, to_normal, normal_sd = self._offsets(shares)
        return _fit_tumour(to_tumour, to_normal, normal_sd, start)

    def split(self, shares: Array, tumour_mean: Array, tumour_sd: Array) -> Array:
        """The likeliest T of every value; N is then the rest."""
        to_tumour, to_normal, normal_sd = self._offsets(shares)
        tumour = to_tumour + tumour_mean[:, None]
        parts = _likeliest_parts(tumour, to_normal, np.array(tumour_sd), normal_sd)
        return parts * self.mixed / shares

    def _offsets(self, shares: Array) -> list[Array]:
        logs = np.log(self.mixed)
        tables = np.log(shares) - logs, np.log1p(-shares) + self.normal_mean - logs, self.normal_sd
        return [np.array(table, order="C") for table in tables]


@compiled(error_model="numpy")
def _misfit(u: float, a: float, b: float, tumour_sd: float, normal_sd: float) -> tuple[float, float, float]:
    """Both parts' z-scores at ``u``, and the tumour's part of the sample.

    ``a`` and ``b`` are the logs of the parts that the tumour and the normal are expected to make up.
    """
    small = math.exp(-abs(u))
    log_part = min(u, 0.0) - math.log(1 + small)
    return (log_part - a) / tumour_sd, (log_part - u - b) / normal_sd, (1 if u > 0 else small) / (1 + small)


@compiled(error_model="numpy")
def _descend(
    u: float, a: float, b: float, tumour_sd: float, normal_sd: float, tolerance: float
) -> tuple[float, float, float]:
    """Newton's method from ``u`` to a peak: its place, squared misfit and width."""
    for _ in range(_MOST_STEPS):
        t, n, part = _misfit(u, a, b, tumour_sd, normal_sd)
        rise, fall = (1 - part) / tumour_sd, part / normal_sd
        bend = rise**2 + fall**2
        bend = max(bend - (t / tumour_sd + n / normal_sd) * part * (1 - part), 0.3 * bend)
        step = (n * fall - t * rise) / bend
        u += min(max(step, -1.5), 1.5)
        if step**2 * bend < tolerance**2:
            break
    return u, t * t + n * n, 1 / math.sqrt(bend)


@compiled(error_model="numpy")
def _peak(
    a: float, b: float, tumour_sd: float, normal_sd: float, tolerance: float
) -> tuple[float, float, float]:
    """The highest peak. A sample above both parts has two: either part may hold the excess."""
    if max(a, b) >= -0.05:
        return _descend(a - b, a, b, tumour_sd, normal_sd, tolerance)
    by_tumour, by_normal = math.log(math.expm1(-b)), -math.log(math.expm1(-a))
    first = _descend(by_tumour, a, b, tumour_sd, normal_sd, tolerance)
    if by_tumour < by_normal + 1:
        return first
    second = _descend(by_normal, a, b, tumour_sd, normal_sd, tolerance)
    return first if first[1] <= second[1] else second


@compiled(error_model="numpy")
def _observe(a: float, b: float, tumour_sd: float, normal_sd: float) -> tuple[float, ...]:
    """One value's log likelihood, up to a constant, and the first four moments of the tumour's z-score."""
    centre, lowest, width = _peak(a, b, tumour_sd, normal_sd, 1e-2)
    step = min(0.8 * width, 1.0)
    mass = first = second = third = fourth = 0.0
    for side in (1, -1):
        for node in range(side < 0, 400):
            t, n, _ = _misfit(centre + side * node * step, a, b, tumour_sd, normal_sd)
            drop = 0.5 * (t * t + n * n - lowest)
            if drop > _NEGLIGIBLE and node > 0:
                break
            height = math.exp(-min(max(drop, -300.0), 300.0))
            mass += height
            first += height * t
            second += height * t**2
            third += height * t**3
            fourth += height * t**4
    log_likelihood = math.log(mass * step / (tumour_sd * normal_sd)) - 0.5 * lowest
    return log_likelihood, first / mass, second / mass, third / mass, fourth / mass


@compiled(error_model="numpy")
def _fit_tumour(to_tumour: Array, to_normal: Array, normal_sd: Array, start: Array) -> Array:
    """Newton's method in each gene's log mean and log spread, from ``start``.

    ``to_tumour`` is log(π/y), and ``to_normal`` and ``normal_sd`` are the mean and spread of
    log((1 − π)N/y), all genes × samples.
    """
    fitted = np.empty((len(start), 3))
    for gene in range(len(start)):
        mean, sd = start[gene, 0], min(max(start[gene, 1], _NARROWEST), _WIDEST)
        best, move, widen = -np.inf, 0.0, 0.0
        for _ in range(_MOST_STEPS):
            new_mean, new_sd = mean + move * sd, min(max(sd * math.exp(widen), _NARROWEST), _WIDEST)
            total = by_mean = by_sd = mean_mean = mean_sd = sd_sd = 0.0
            for sample in range(to_tumour.shape[1]):
                value, m1, m2, m3, m4 = _observe(
                    to_tumour[gene, sample] + new_mean,
                    to_normal[gene, sample],
                    new_sd,
                    normal_sd[gene, sample],
                )
                total += value
                by_mean += m1
                by_sd += m2 - 1
                # Observed information by Louis's identity.
                mean_mean += 1 - (m2 - m1 * m1)
                mean_sd += 2 * m1 - (m3 - m1 * m2)
                sd_sd += 2 * m2 - (m4 - m2 * m2)
            if total < best:
                move, widen = move / 3, widen / 3
                if abs(move) + abs(widen) < 1e-3:
                    break
                continue
            mean, sd, best = new_mean, new_sd, total
            mean_mean, sd_sd = max(abs(mean_mean), 1e-9), max(abs(sd_sd), 1e-9)
            if mean_sd**2 > 0.95 * mean_mean * sd_sd or (sd <= _NARROWEST and by_sd < 0):
                mean_sd = 0.0
            determinant = mean_mean * sd_sd - mean_sd**2
            move = (sd_sd * by_mean - mean_sd * by_sd) / determinant
            widen = (mean_mean * by_sd - mean_sd * by_mean) / determinant
            widen = 0.0 if sd <= _NARROWEST and widen < 0 else widen
            shorten = max(1.0, abs(move * sd), abs(widen))
            move, widen = move / shorten, widen / shorten
            if move * by_mean + widen * by_sd < 1e-3:
                mean, sd = mean + move * sd, min(max(sd * math.exp(widen), _NARROWEST), _WIDEST)
                break
        fitted[gene, 0], fitted[gene, 1], fitted[gene, 2] = mean, sd, best
    return fitted


@compiled(error_model="numpy")
def _likeliest_parts(tumour: Array, normal: Array, tumour_sd: Array, normal_sd: Array) -> Array:
    """The tumour's part of each value at which the joint density of T and N is highest.

    ``tumour`` and ``normal`` are the expected log parts. On the linear scale a log-normal density
    peaks one variance below its log mean.
    """
    parts = np.empty(tumour.shape)
    for gene in range(len(tumour)):
        for sample in range(tumour.shape[1]):
            t_sd, n_sd = tumour_sd[gene], normal_sd[gene, sample]
            u = _peak(tumour[gene, sample] - t_sd**2, normal[gene, sample] - n_sd**2, t_sd, n_sd, 1e-7)[0]
            parts[gene, sample] = 1 / (1 + math.exp(-u))
    return parts
