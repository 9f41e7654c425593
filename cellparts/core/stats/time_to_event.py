"""Kaplan–Meier curves, the log-rank test and Cox regression.

Written here for speed. On 500 patients, statsmodels' ``PHReg`` took 60 times as long and SciPy's
``logrank`` 8 times, after 1.5 s and 0.9 s to import.
"""

import numpy as np
import pandas as pd
from scipy import special

from ..model import Array
from .effects import Z95, Effect

_MOST_STEPS = 40


def kaplan_meier(time: Array, event: Array) -> pd.DataFrame:
    """Survival at each observed time, with Greenwood's 95% interval on the log scale."""
    times = np.unique(time)
    at_risk, events = _at_risk_and_events(time, event, times)
    survival = np.cumprod(1 - events / at_risk)
    variance = np.cumsum(events / at_risk / np.where(at_risk > events, at_risk - events, np.nan))
    margin = np.exp(Z95 * np.sqrt(variance))
    return pd.DataFrame(
        {
            "time": times,
            "at_risk": at_risk,
            "events": events.astype(int),
            "censored": (-np.diff(at_risk, append=0) - events).astype(int),
            "survival": survival,
            "low": survival / margin,
            "high": np.minimum(survival * margin, 1),
        }
    )


def log_rank(time: Array, event: Array, member: np.ndarray) -> float:
    """The p-value for a difference between the members and the rest."""
    times = np.unique(time)
    at_risk, events = _at_risk_and_events(time, event, times)
    own_at_risk, own_events = _at_risk_and_events(time[member], event[member], times)
    share = own_at_risk / at_risk
    variance = np.sum(events * share * (1 - share) * (at_risk - events) / np.maximum(at_risk - 1, 1))
    return special.chdtrc(1, np.sum(own_events - events * share) ** 2 / variance) if variance > 0 else np.nan


def cox(time: Array, event: Array, terms: Array) -> Effect:
    """The hazard ratio of the first term, with Wald's interval and test, and Efron's handling of ties.

    Where the term orders the events perfectly, the ratio has no finite estimate, and all is NaN.
    """
    order = np.lexsort((event, -time))
    time, event, scale = time[order], event[order], terms.std(axis=0)
    terms = (terms[order] - terms.mean(axis=0)) / scale
    slopes = np.zeros(terms.shape[1])
    likelihood, score, information = _partial_likelihood(time, event, terms, slopes)
    for _ in range(_MOST_STEPS):
        step, before = np.linalg.pinv(information) @ score, likelihood
        step /= max(1, np.abs(step).max() / 2)
        while (trial := _partial_likelihood(time, event, terms, slopes + step))[0] < before - 1e-9:
            step /= 2
        slopes, (likelihood, score, information) = slopes + step, trial
        if likelihood - before < 1e-10:
            break
    variance = np.linalg.pinv(information)[0, 0]
    if abs(step[0]) > 1e-3 or not 0 < variance < 1e4:
        return Effect()
    slope, se = slopes[0] / scale[0], np.sqrt(variance) / scale[0]
    ratio, low, high = np.exp(slope + np.array([0, -Z95, Z95]) * se)
    return Effect(ratio, low, high, 2 * special.ndtr(-abs(slope / se)))


def _at_risk_and_events(time: Array, event: Array, times: Array) -> tuple[np.ndarray, np.ndarray]:
    """How many are at risk at each of the times, and how many have the event then."""
    place = np.searchsorted(times, time)
    at_risk = np.bincount(place, minlength=len(times))[::-1].cumsum()[::-1]
    return at_risk, np.bincount(place, event, len(times))


def _partial_likelihood(time: Array, event: Array, terms: Array, slopes: Array) -> tuple[float, Array, Array]:
    """Log likelihood, score and information. Rows run from late to early, events last among ties."""
    linear = terms @ slopes
    linear -= linear.max()
    risk = np.exp(np.maximum(linear, -300))
    deaths = np.flatnonzero(event)
    _, first, tie, tied = np.unique(time[deaths], return_index=True, return_inverse=True, return_counts=True)
    start, size = deaths[first][tie], tied[tie]
    share = (deaths - start + 1) / size
    # Efron: the tied deaths leave the risk set in equal parts, so each sum lies between two running sums.
    running = np.cumsum(np.column_stack([risk, risk[:, None] * terms]), axis=0)
    running = np.vstack([np.zeros(running.shape[1]), running])
    sums = (1 - share)[:, None] * running[start] + share[:, None] * running[start + size]
    means = sums[:, 1:] / sums[:, :1]
    reach = np.bincount(start, (1 - share) / sums[:, 0], len(time) + 1)
    reach += np.bincount(start + size, share / sums[:, 0], len(time) + 1)
    weight = risk * reach[::-1].cumsum()[::-1][1:]
    return (
        linear[deaths].sum() - np.log(sums[:, 0]).sum(),
        (terms[deaths] - means).sum(axis=0),
        (terms.T * weight) @ terms - means.T @ means,
    )
