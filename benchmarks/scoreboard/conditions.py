"""The hard conditions, each made from a set's ordinary trials."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cellparts.core.model.labels import immune_types
from cellparts.core.scoring.overall import tumour_type
from cellparts.core.simulate.compositions import compositions

from .sets import Trial, mixed

Condition = Callable[[Sequence[Trial]], Iterator[Trial]]

NUMBER = 20
"""Mixtures for each fold or absent type."""
IMMUNE_CAP = 0.25
ABSENT_SHARE = 0.3


def _altered(change: Callable[[pd.DataFrame, bool], pd.DataFrame | None]) -> Condition:
    def condition(trials: Sequence[Trial]) -> Iterator[Trial]:
        for trial in trials:
            samples = trial.samples.take(trial.truth.index[:NUMBER])
            if (values := change(samples.values, samples.modality == "methylation")) is not None:
                yield replace(trial, samples=replace(samples, values=values), truth=trial.truth[:NUMBER])

    return condition


def _shifted(values: pd.DataFrame, betas: bool) -> pd.DataFrame | None:
    return 0.13 + 0.8 * values if betas else None


def _other_laboratory(values: pd.DataFrame, betas: bool) -> pd.DataFrame:
    """A bias for each feature and, for betas, a bent and compressed response."""
    bias = np.random.default_rng(1).normal(size=(len(values), 1))
    if not betas:
        return values * np.exp(0.7 * bias)
    bounded = values.clip(0.005, 0.995)
    return 0.03 + 0.92 / (1 + np.exp(-0.85 * np.log(bounded / (1 - bounded)) - 0.2 - 0.3 * bias))


def _gaps(values: pd.DataFrame, betas: bool) -> pd.DataFrame:
    return values.mask(np.random.default_rng(2).random(values.shape) < 0.3)


def _tumour_free(trials: Sequence[Trial]) -> Iterator[Trial]:
    for seed, trial in enumerate(trials, 10):
        if trial.pool is not None and (tumour := tumour_type(trial.truth.columns)):
            truth = compositions(list(trial.truth.columns.drop(tumour)), NUMBER, seed=seed)
            yield mixed(trial.source, trial.pool, truth, seed)


def _capped(trials: Sequence[Trial]) -> Iterator[Trial]:
    for seed, trial in enumerate(trials, 20):
        types = list(trial.truth)
        if trial.pool is not None and tumour_type(types) and len(immune_types(types)) > 1:
            truth = compositions(types, 3 * NUMBER // len(trials), immune_cap=IMMUNE_CAP, seed=seed)
            yield mixed(trial.source, trial.pool, truth, seed)


def _absent_type(trials: Sequence[Trial]) -> Iterator[Trial]:
    """Each type in turn leaves the first fold's reference. The others are scored among themselves."""
    source, pool, types = trials[0].source, trials[0].pool, trials[0].truth.columns
    if pool is None or isinstance(source, str):
        return
    for seed, name in enumerate(types, 30):
        rest = compositions(list(types.drop(name)), NUMBER // 2, seed=seed) * (1 - ABSENT_SHARE)
        lacking = source.take(source.labels.index[source.labels != name])
        trial = mixed(lacking, pool, rest.assign(**{name: ABSENT_SHARE}), seed)
        yield replace(trial, truth=trial.truth.drop(columns=name), partial=True)


CONDITIONS: dict[str, Condition] = {
    "plain": iter,
    "shifted": _altered(_shifted),
    "other laboratory": _altered(_other_laboratory),
    "gaps": _altered(_gaps),
    "tumour-free": _tumour_free,
    "immune cap": _capped,
    "absent type": _absent_type,
}
