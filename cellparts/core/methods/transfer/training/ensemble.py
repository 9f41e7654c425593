"""epDeconv's ensemble (Liu 2022): lasso learners on bootstrapped samples and a third of the features.

Every judgement is made on the samples that a learner's bootstrap left out. Judged on its own
samples, a lasso with thousands of features agrees with anything, even with shuffled pairs.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ....model import Array, Progress, portion, silent
from ....parallel import in_parallel
from ....stats.metrics import pearson
from .lasso import lasso_path

ATTEMPTS_PER_LEARNER = 3

_PENALTIES = np.geomspace(1, 0.002, 24)
_ALONE = 0.1  # one learner, judged on a third of the samples, may fall this far short of the ensemble's mark
_PATIENCE = 2
_FEWEST_LEFT_OUT = 4
_FEWEST_FEATURES = 50


@dataclass(frozen=True, kw_only=True, eq=False)
class Learner:
    """One linear predictor of the shares.

    Attributes:
        features, coefficients: the positions that it chose, and chosen × types.
        left_out: the samples that it never saw.
        predictions: for those, each at the penalty that was best for the others.
        weights: its say for each type, before the ensemble's are scaled to total one.
    """

    features: np.ndarray
    coefficients: Array
    intercept: Array
    left_out: np.ndarray
    predictions: Array
    agreement: float
    weights: Array


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The accepted learners, and each sample's mean prediction by all attempts that left it out (or NaN)."""

    learners: list[Learner]
    attempts: int
    out_of_sample: Array


def agreement(predicted: Array, target: Array) -> float:
    """One correlation over all types, each about its own mean: large types count most. 0 if undefined."""
    seen = ~np.isnan(predicted).any(axis=1)
    pooled = pearson(*(table[seen] - table[seen].mean(axis=0) for table in (predicted, target)))
    return float(np.nan_to_num(pooled))


def fit_ensemble(
    x: Array, shares: Array, *, learners: int, least_agreement: float, seed: int, progress: Progress = silent
) -> Ensemble:
    """Make attempts until enough are accepted or too few remain. ``x`` is features × samples."""
    most, work = ATTEMPTS_PER_LEARNER * learners, partial(_learn, x, shares, seed)
    tried: list[Learner] = []
    accepted: list[Learner] = []
    while 0 < (wanted := learners - len(accepted)) <= most - len(tried):
        batch = range(len(tried), len(tried) + wanted)
        done = portion(progress, 1 - 0.2 ** (len(tried) / learners), 1 - 0.2 ** (batch.stop / learners))
        tried += in_parallel(work, batch, done, "Training learners", local=True)
        accepted = [learner for learner in tried if learner.agreement >= least_agreement - _ALONE]
    total, votes = np.zeros(shares.shape), np.zeros((len(shares), 1))
    for learner in tried:
        total[learner.left_out] += learner.predictions
        votes[learner.left_out] += 1
    return Ensemble(accepted, len(tried), total / np.where(votes > 0, votes, np.nan))


def draw(features: int, samples: int, seed: int, attempt: int) -> tuple[np.ndarray, np.ndarray]:
    """One attempt's features, and how often its bootstrap holds each sample."""
    random = np.random.default_rng([seed, attempt])
    offered = np.sort(random.permutation(features)[: max(features // 3, _FEWEST_FEATURES)])
    while True:
        times = np.bincount(random.integers(samples, size=samples), minlength=samples)
        if (times == 0).sum() >= _FEWEST_LEFT_OUT:
            return offered, times


def _learn(x: Array, shares: Array, seed: int, attempt: int) -> Learner:
    offered, times = draw(len(x), len(shares), seed, attempt)
    seen, left_out = np.flatnonzero(times), np.flatnonzero(times == 0)
    weight = times[seen] / times.sum()
    design, centre, size = _standardised(x[np.ix_(offered, seen)], weight)
    mean = weight @ shares[seen]
    target = (shares[seen] - mean).T * np.sqrt(weight)
    unseen = (x[np.ix_(offered, left_out)] - centre[:, None]) / size[:, None]

    path, guesses, errors = [], [], []
    for chosen, coefficients in lasso_path(design, target, _PENALTIES):
        path.append((chosen, coefficients))
        guesses.append(mean + unseen[chosen].T @ coefficients)
        errors.append(((guesses[-1] - shares[left_out]) ** 2).sum(axis=1))
        totals = np.sum(errors, axis=1)
        if len(totals) > 3 * _PATIENCE and totals[-_PATIENCE:].min() > 0.99 * totals[:-_PATIENCE].min():
            break
    best_for_others = (totals[:, None] - np.array(errors)).argmin(axis=0)
    predictions = np.array(guesses)[best_for_others, np.arange(len(left_out))].clip(0)
    chosen, coefficients = path[totals.argmin()]
    coefficients = coefficients / size[chosen, None]
    return Learner(
        features=offered[chosen],
        coefficients=coefficients,
        intercept=mean - centre[chosen] @ coefficients,
        left_out=left_out,
        predictions=predictions,
        agreement=agreement(predictions, shares[left_out]),
        weights=_learner_weights(predictions, shares[left_out]),
    )


def _standardised(rows: Array, weight: Array) -> tuple[Array, Array, Array]:
    """Rows of length one under the samples' weights, with their means and spreads. A constant row is zero."""
    mean = rows @ weight
    centred = (rows - mean[:, None]) * np.sqrt(weight)
    size = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    varies = size > 1e-9 * np.abs(mean)
    size = np.where(varies, size, 1.0)
    return centred * (varies / size)[:, None], mean, size


def _learner_weights(predictions: Array, shares: Array) -> Array:
    """½·ln(ρ²/(1 − ρ²)), where ρ is how well a type's correlations with the others are reproduced.

    ρ is held within bounds, so that a weight is positive and, with two types, finite.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        ours, theirs = np.array([np.corrcoef(predictions.T), np.corrcoef(shares.T)])
    rho = np.nan_to_num([pearson(*columns) for columns in zip(ours, theirs, strict=True)]).clip(0.75, 0.999)
    return 0.5 * np.log(rho**2 / (1 - rho**2))
