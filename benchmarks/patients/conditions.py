"""The real cohorts, cut and changed as users might bring them. Each way gives cohorts to run one by one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import cellparts
from cellparts.core.tumour.methylation.tables import Atlas

from .cohorts import Patients

Way = Callable[[Patients], list[Patients]]

_MOST_SINGLY = 60
_DRAWS, _DILUTED = 4, 6


def _random() -> np.random.Generator:
    return np.random.default_rng(0)


def _in_sets(size: int) -> Way:
    def split(cohort: Patients) -> list[Patients]:
        names = _random().permutation(cohort.truth.index)[:_MOST_SINGLY]
        return [
            cohort.take(pd.Index(part), cohort.name) for part in np.array_split(names, len(names) // size)
        ]

    return split


def _changed(change: Callable[[pd.DataFrame], pd.DataFrame]) -> Way:
    return lambda it: [replace(it, samples=replace(it.samples, values=change(it.samples.values)))]


def _in_log_odds(change: Callable[[pd.DataFrame], pd.DataFrame]) -> Way:
    return _changed(lambda betas: expit(change(logit(betas.clip(0.005, 0.995)))))


def _third(highest: bool) -> Way:
    def cut(cohort: Patients) -> list[Patients]:
        shares = cohort.tumours().truth["dna_share"].dropna().sort_values(ascending=not highest)
        return [cohort.take(shares.index[: len(shares) // 3], cohort.name)]

    return cut


def _twice(cohort: Patients) -> list[Patients]:
    values = cohort.samples.values
    again = (values + _random().normal(0, 0.02, values.shape)).clip(0, 1).add_suffix("b")
    truth = pd.concat([cohort.truth, cohort.truth.set_axis(again.columns)])
    return [Patients(cohort.name, replace(cohort.samples, values=values.join(again)), truth)]


def _batch(odds: pd.DataFrame) -> pd.DataFrame:
    return odds + np.outer(_random().normal(0.3, 0.3, len(odds)), np.arange(odds.shape[1]) % 2)


def _second_tissue(betas: pd.DataFrame) -> pd.DataFrame:
    """Simulated: in every other sample, half the CpGs change places with CpGs that the atlas holds alike."""
    random, known = _random(), Atlas.of(cellparts.load_panel("tumour")).cpgs.reindex(betas.index)
    alike = [(known["blood"] // 10).fillna(-1), (known["tissue_spread"] // 5).fillna(-1)]
    rows = pd.Series(np.arange(len(betas)), betas.index).groupby(alike)
    moved = rows.transform(lambda it: np.where(random.random(len(it)) < 0.5, random.permutation(it), it))
    changed = betas.copy()
    changed.iloc[:, ::2] = betas.to_numpy()[moved.to_numpy(), ::2]
    return changed


WAYS: dict[str, Way] = {
    "As they are": lambda it: [it],
    "With the normals named": lambda it: [it.with_normals_named()],
    "Tumours only": lambda it: [it.tumours()],
    "The least pure third": _third(highest=False),
    "The purest third": _third(highest=True),
    **{f"{size} at a time": _in_sets(size) for size in (20, 10, 6, 3, 1)},
    "Each sample twice, with noise": _twice,
    "Two tissues, one simulated": _changed(_second_tissue),
    "A batch shift in half the samples": _in_log_odds(_batch),
    "30% of values missing": _changed(lambda it: it.mask(_random().random(it.shape) < 0.3)),
    "Noise of 0.05 added": _changed(lambda it: (it + _random().normal(0, 0.05, it.shape)).clip(0, 1)),
    "Betas squeezed into 0.10–0.85": _changed(lambda it: 0.1 + 0.75 * it),
    "M-values × 0.7": _in_log_odds(lambda it: 0.7 * it),
    "M-values × 1.3": _in_log_odds(lambda it: 1.3 * it),
    "800 random CpGs": _changed(lambda it: it.sample(800, random_state=0)),
    "The 500 most variable CpGs": _changed(lambda it: it.loc[it.var(axis=1).nlargest(500).index]),
}


def diluted(cohort: Patients, low: float, high: float, with_normals: bool) -> list[Patients]:
    """Cohorts in which six tumours are mixed with normal samples, to a share from ``low`` to ``high``.

    Only those six have a truth. The normals that they are mixed with are not in the cohort.
    """
    random, values, shares = _random(), cohort.samples.values, cohort.truth["dna_share"]
    cohorts = []
    for _ in range(_DRAWS):
        normals = random.permutation(cohort.normals().truth.index)
        kept, used = np.split(normals, [max(3, len(normals) // 2)])
        chosen = random.permutation(shares.index[shares > high])[:_DILUTED]
        wanted = random.uniform(low, high, _DILUTED)
        part = wanted / shares[chosen].to_numpy()
        mixed = values.drop(columns=used if with_normals else normals)
        mixed[chosen] = values[chosen] * part + values[random.choice(used, _DILUTED)].to_numpy() * (1 - part)
        truth = pd.DataFrame(np.nan, values.columns, cohort.truth.columns)
        truth.loc[kept], truth.loc[chosen, "dna_share"] = 0.0, wanted
        cohorts.append(Patients(cohort.name, replace(cohort.samples, values=mixed), truth.loc[mixed.columns]))
    return cohorts
