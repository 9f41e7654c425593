"""Each sample's tumour share of DNA, with its interval."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from ...model import Array, Panel, Progress, portion, silent
from .edge import EDGE, changes, edge, edge_beyond, on_common_scale
from .peers import LEAST_CHANGED, MOST_NORMALS, OWN_CHANGE, Peers, telling_cpgs, without_gaps
from .signs import evidence_alone, evidence_from_peers, measure
from .tables import FEWEST_CPGS, Cpgs

SURE = 0.9  # the chance from which one reading is given without the other

_BLOCK = 32
_SURVEYED = 50  # so many of the most normal samples, and as many of the rest, stand for a large cohort
_NAMED_NORMAL = -5.0  # log odds
_SELECTED_STROMA = 0.08  # by so much the edge rises when cohorts are cut to their most variable hundredth
_BEYOND = 0.75  # the edge beyond normal tissue is seldom under this share of the tumour share


@dataclass(frozen=True)
class Calibration:
    """The constants that were fitted to patients. The patient scoreboard refits them without each cohort.

    Attributes:
        quantile: of the changed CpGs, at which the edge lies.
        stroma: the part of the other cells that shares the tumour's state at the edge's CpGs.
        own_change: the miss that divides tumour from normal tissue.
        margin: half the width of the interval.
    """

    quantile: float = EDGE
    stroma: float = 0.2
    own_change: float = OWN_CHANGE
    margin: float = 0.15

    @classmethod
    def of(cls, panel: Panel) -> "Calibration":
        """The usual constants, unless the panel's settings hold others."""
        return cls(**panel.provenance.settings.get("calibration", {}))


@dataclass(frozen=True, eq=False)
class Cohort:
    """Samples to score.

    Attributes:
        values: every CpG × samples, as read. ``rows`` are the positions of ``cpgs`` in it.
        patients: a number for each sample's patient.
        named_normal: true where the user says that a sample is free of tumour.
        sound: false for a sample that failed quality control, which no other is compared with.
    """

    values: Array
    rows: np.ndarray
    cpgs: Cpgs
    patients: np.ndarray
    named_normal: np.ndarray
    sound: np.ndarray

    def betas(self, samples: np.ndarray) -> Array:
        """These samples × CpGs, on the common scale."""
        raw = np.ascontiguousarray(self.values[np.ix_(self.rows, samples)].T, dtype=np.float32)
        return on_common_scale(raw, self.cpgs.blood)

    def blocks(self, progress: Progress, doing: str) -> Iterator[np.ndarray]:
        """The samples' positions, a few at a time."""
        size = len(self.patients)
        for start in range(0, size, _BLOCK):
            progress(start / size, doing)
            yield np.arange(start, min(start + _BLOCK, size))


@dataclass(frozen=True, eq=False)
class Background:
    """What samples are compared with: the least changed ones, and the mean normal tissue if there is any."""

    peers: Peers | None
    normal: Array | None


def tumour_shares(
    cohort: Cohort,
    learned: Background | None = None,
    calibration: Calibration = Calibration(),
    progress: Progress = silent,
) -> tuple[pd.DataFrame, Background]:
    """One row per sample, and what they were compared with.

    With ``learned``, no sample's figures depend on the others.

    Columns:
        tumour, lower, upper: the share under the likelier reading, and a 90% interval over both readings.
        chance: that the sample holds tumour.
        if_tumour: the share if it does.
        compared: whether other people's samples were used to judge that.
        selected: from 0 to 1, how far the CpGs look like a selection of the most variable.
        usable: false for a sample with too few CpGs, or values that do not follow any human tissue's.
    """
    blood = cohort.cpgs.blood

    def over_blocks(work: Callable[[Array, np.ndarray], pd.DataFrame], start: float) -> pd.DataFrame:
        blocks = cohort.blocks(portion(progress, start, start + 0.5), "Measuring the tumour share")
        return pd.concat([work(cohort.betas(block), block) for block in blocks], ignore_index=True)

    signs = over_blocks(lambda betas, _: _alone(betas, cohort.cpgs, calibration), 0)
    usable = ((signs["markers"] >= FEWEST_CPGS) & signs["plausible"]).to_numpy()
    background = learned or _background(cohort, signs, usable & cohort.sound, calibration)

    def compare(betas: Array, block: np.ndarray) -> pd.DataFrame:
        peers, normal = background.peers, background.normal
        columns = {
            "own": np.nan if peers is None else peers.own_change(betas, cohort.patients[block]),
            "beyond": np.inf if normal is None else edge_beyond(betas, blood, normal),
        }
        return pd.DataFrame(columns, block)

    signs = signs.join(over_blocks(compare, 0.5))
    odds = evidence_alone(signs) + evidence_from_peers(signs["own"].to_numpy(), calibration.own_change)
    table = _readings(signs, expit(odds + _NAMED_NORMAL * cohort.named_normal), calibration)
    table[~usable] = np.nan
    facts = {"markers": signs["markers"], "changed": signs["changed"], "compared": signs["own"].notna()}
    return table.assign(**facts, usable=usable), background


def _alone(betas: Array, cpgs: Cpgs, calibration: Calibration) -> pd.DataFrame:
    signs = measure(betas, cpgs)
    if calibration.quantile != EDGE:
        signs["level"] = edge(changes(betas, cpgs.blood), calibration.quantile)
    varies = np.fmax.reduce(betas, axis=1) - np.fmin.reduce(betas, axis=1) > 0.1
    # Flipped or shuffled values change even the CpGs that every cell leaves unmethylated.
    steady = betas[:, (cpgs.tissue_spread < 0.03) & (cpgs.blood < 0.1) | (cpgs.blood < 0.02)]
    like_an_array = steady.shape[1] > 0.05 * betas.shape[1] and (cpgs.blood > 0.8).mean() > 0.1
    scrambled = like_an_array and (steady > 0.5).mean(axis=1) > 0.2
    return signs.assign(
        level=signs.get("level", signs["edge"]),
        markers=(~np.isnan(betas)).sum(axis=1),
        plausible=varies & ~np.asarray(scrambled),
    )


def _background(
    cohort: Cohort, signs: pd.DataFrame, sound: np.ndarray, calibration: Calibration
) -> Background:
    """Compare first with the samples that look most normal alone, and then with those that prove normal."""
    blood, said = cohort.cpgs.blood, _NAMED_NORMAL * cohort.named_normal
    order = np.lexsort((signs["changed"], evidence_alone(signs) + said))
    order = order[sound[order]]
    if len(order) < 3:
        return Background(None, None)
    order = order[~pd.Series(cohort.patients[order]).duplicated().to_numpy()]
    surveyed = np.concatenate([order[:_SURVEYED], evenly(order[_SURVEYED:], _SURVEYED)])
    betas = cohort.betas(surveyed)
    columns = telling_cpgs(betas, blood)
    compared, patients = without_gaps(betas[:, columns], blood[columns]), cohort.patients[surveyed]
    alone = (evidence_alone(signs) + said)[surveyed]

    chosen = np.arange(min(len(surveyed), LEAST_CHANGED))
    for _ in range(2):
        peers = Peers(columns, blood[columns], compared[chosen], patients[chosen])
        odds = alone + evidence_from_peers(peers.own_change(betas, patients), calibration.own_change)
        normal = np.flatnonzero(expit(odds) < 1 - SURE)
        if len(normal) >= 3:
            chosen = evenly(normal, MOST_NORMALS)
    peers = Peers(columns, blood[columns], compared[chosen], patients[chosen])
    return Background(peers, np.median(without_gaps(betas[normal], blood), axis=0) if len(normal) else None)


def evenly(items: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the items, evenly spaced."""
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _readings(signs: pd.DataFrame, chance: Array, calibration: Calibration) -> pd.DataFrame:
    selected = np.interp(signs["changed"], [0.3, 0.5], [0, 1])
    stroma = calibration.stroma + _SELECTED_STROMA * selected
    from_blood = (signs["level"].to_numpy() - stroma) / (1 - stroma)
    share = np.minimum(from_blood, signs["beyond"].to_numpy() / _BEYOND).clip(0.02, 1)
    margin = calibration.margin
    columns = {
        "tumour": np.where(chance >= 0.5, share, 0),
        "lower": np.where(chance >= SURE, share - margin - 0.05 * selected, 0).clip(0, 1),
        "upper": np.where(chance > 1 - SURE, share + margin, margin).clip(0, 1),
        "chance": chance,
        "if_tumour": share,
        "selected": selected,
    }
    return pd.DataFrame(columns)
