"""Each sample's tumour share of DNA, with its interval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # it loads its parts, which are slow to import, on first use

from ...model import Array, Panel, Progress, portion, silent
from .background import Background, find_background
from .cohort import Cohort
from .edge import EDGE
from .pattern import FAINT
from .peers import OWN_CHANGE
from .signs import (
    ALIKE,
    LIKELY_ODDS,
    SURE,
    are_blood_markers,
    are_one_sided,
    evidence_alone,
    evidence_from_peers,
    measure,
)
from .tables import FEWEST_CPGS

TYPICAL_PLOIDY = 2.6  # the mean over the scored cohorts

LITTLE_UNSEEN = 0.2  # a sample that looks normal is called so only if no more could hide in it

_HIGH_PLOIDY = 3.0
_NAMED_NORMAL = -5.0  # log odds
_SELECTED_PILE_UP = 0.35
_NARROW_SELECTION = 1000
_ABOVE_STEADY = 0.05  # the share is seldom further above the edge at steady CpGs
_BEYOND = 0.75  # the edge beyond normal tissue is seldom under this part of the tumour share
_UNSEEN = 0.3, 0.45  # the range of the most tumour that could hide in solid tissue that looks normal
_TISSUE_EDGE = 0.45  # blood stays below this


@dataclass(frozen=True)
class Calibration:
    """The constants that were fitted to patients. The patient scoreboard refits them without each cohort.

    Attributes:
        quantile: of the changed CpGs, at which the edge lies.
        stroma: the part of the other cells that shares the tumour's state at the edge's CpGs.
        selected_stroma: what a selection of the most variable CpGs adds to that. It is not refitted:
            it comes from how the edge rises as a selection narrows.
        own_change: the miss that divides tumour from normal tissue.
        margin: half the width of the interval.
    """

    quantile: float = EDGE
    stroma: float = 0.2
    selected_stroma: float = 0.16
    own_change: float = OWN_CHANGE
    margin: float = 0.14

    @classmethod
    def of(cls, panel: Panel) -> "Calibration":
        """The usual constants, unless the panel's settings hold others."""
        return cls(**panel.provenance.settings.get("calibration", {}))


def tumour_shares(
    cohort: Cohort, learned: Background | None, calibration: Calibration, progress: Progress = silent
) -> tuple[pd.DataFrame, Background]:
    """One row per sample, and what they were compared with. With ``learned``, each is scored alone.

    Columns:
        tumour, lower, upper: the share under the likelier reading, and a 90% interval over both readings.
        chance: that the sample holds tumour.
        if_tumour: the share if it does.
        selected: from 0 to 1, how far the CpGs look like a selection of the most variable.
        narrow: 1 where that selection is so narrow that the allowance for it is rough.
        blurred: 1 for a tumour whose edge is too soft to measure well.
        markers: how many CpGs were measured.
        compared: whether other people's samples were used.
        usable: false for a sample with too few CpGs, or values that do not follow any human tissue's.
    """
    blood, neutral = cohort.cpgs.blood, calibration.own_change
    blocks = cohort.blocks(portion(progress, 0, 0.6), "Measuring the tumour share")
    parts = [measure(cohort.betas(block), cohort.cpgs, calibration.quantile) for block in blocks]
    signs = pd.concat(parts, ignore_index=True)
    usable = ((signs["markers"] >= FEWEST_CPGS) & signs["plausible"]).to_numpy()
    alone, said = evidence_alone(signs), _NAMED_NORMAL * cohort.named_normal

    background = learned or find_background(cohort, alone + said, usable & cohort.sound, neutral)
    blocks = cohort.blocks(portion(progress, 0.6, 1), "Comparing with normal tissue")
    parts = [background.compare(cohort.betas(block), blood, cohort.patients[block]) for block in blocks]
    signs = signs.join(pd.concat(parts, ignore_index=True))

    odds = alone + evidence_from_peers(signs["own_change"].to_numpy(), neutral, background.support)
    # Few tumours have none of the changes that the others share.
    odds -= np.interp(signs["by_pattern"].fillna(1), [0.03, 0.1], [2, 0])
    unnamed = usable & ~cohort.named_normal
    if (background.normal is None or cohort.named_normal.any()) and not learned and unnamed.sum() >= 3:
        # Where no normals hide among the samples, and most are tumours, one that resembles no other is
        # likelier to be a tumour too. A lone normal resembles no other either, but has changed less.
        unlike = signs["own_change"].to_numpy() > ALIKE * neutral
        as_changed = np.interp(signs["changed"] / signs["changed"][unnamed].median(), [0.6, 0.9], [0, 1])
        odds += unnamed * unlike * as_changed * np.interp(np.mean(odds[unnamed] > 0), [0.4, 0.7], [0, 2])
    # Normal tissue of another kind is unlike the peers too, so unlikeness alone makes no tumour sure.
    odds = np.where(alone < -0.5, np.minimum(odds, LIKELY_ODDS), odds)
    signs["faint"] = odds < 0
    odds = np.maximum(odds, signs["least_odds"].to_numpy())
    if are_blood_markers(cohort.cpgs):
        odds = np.minimum(odds, -1)
    signs["chance"] = scipy.special.expit(odds + said)
    signs["selected"] = _selected(signs["changed"].where(usable), len(blood), together=not learned)
    signs["if_tumour"] = _share_if_tumour(signs, calibration)
    table = _readings(signs, _unseen(signs, cohort, background), calibration.margin)
    if are_one_sided(cohort.cpgs):
        table[["lower", "upper"]] = 0.0, 1.0
    table[~usable] = np.nan
    facts = {"markers": signs["markers"], "compared": signs["own_change"].notna(), "usable": usable}
    return table.assign(**facts), background


def _selected(changed: pd.Series, cpgs: int, together: bool) -> Array:
    """From 0 to 1, how far the CpGs look like a selection of the most variable: much of it has changed.

    That is a property of the file, so a cohort judges it together. Very many CpGs are no narrow selection.
    """
    typical = np.full(len(changed), changed.median()) if together else changed
    return np.interp(typical, [0.3, 0.5], [0, 1]) * np.interp(cpgs, [10_000, 20_000], [1, 0])


def _share_if_tumour(signs: pd.DataFrame, calibration: Calibration) -> pd.Series:
    """The edge is the tumour's share plus a part of the rest, since some stroma has the tumour's state."""
    stroma = calibration.stroma + calibration.selected_stroma * signs["selected"]
    bounds = [
        (signs["level"] - stroma) / (1 - stroma),
        # The edge of a sample that looks normal alone is its normal tissue's, and says nothing.
        signs["beyond"] / np.where(signs["faint"], 1, _BEYOND),
        signs["steady_edge"] + _ABOVE_STEADY,
    ]
    return pd.concat(bounds, axis=1).min(axis=1).clip(0.02, 1)


def _unseen(signs: pd.DataFrame, cohort: Cohort, background: Background) -> Array:
    """The most tumour that could hide in each sample if it looks normal, as dilutions of real tumours show.

    Solid tissues that resemble each other may all hold a little tumour. Only named normals rule that out.
    """
    peers, pattern = background.peers, background.pattern
    is_blood = background.normal is not None and peers is not None and peers.are_blood
    vouched_for = cohort.named_normal | (is_blood or (pattern is not None and pattern.named))
    beside_normals = LITTLE_UNSEEN + (signs["by_pattern"].fillna(0) - FAINT).clip(lower=0)
    in_tissue = (signs["beyond"] + 0.1).clip(*_UNSEEN)
    alone = in_tissue.where(signs["edge"] > _TISSUE_EDGE, signs["if_tumour"].clip(lower=0.1))
    return np.where(vouched_for, beside_normals, alone)


def _readings(signs: pd.DataFrame, unseen: Array, usual_margin: float) -> pd.DataFrame:
    chance, selected, share = (signs[name] for name in ("chance", "selected", "if_tumour"))
    # Changes that do not gather at the edge may be normal epithelium's. A selection makes them gather.
    blurred = (signs["pile_up"] < _SELECTED_PILE_UP * selected) & (chance >= SURE) & np.isinf(signs["beyond"])
    narrow = (signs["markers"] < _NARROW_SELECTION) & (selected > 0.5)
    margin = usual_margin * np.select([blurred, narrow], [2, 1.5], 1)
    upper = np.maximum((share + margin) * (chance > 1 - SURE), unseen * (chance < 0.5))
    return signs[["chance", "if_tumour", "selected"]].assign(
        tumour=share.where(chance >= 0.5, 0),
        lower=(share - margin - 0.05 * selected).where(chance >= SURE, 0).clip(0, 1),
        upper=upper.clip(0, 1),
        narrow=narrow.astype(float),
        blurred=blurred.astype(float),
    )


def share_of_cells(shares: pd.DataFrame) -> pd.DataFrame:
    """Purity at a typical ploidy, from the share of DNA. Its interval allows for other ploidies."""
    dna = shares[["tumour", "lower", "upper"]].set_axis(["cells", "cells_lower", "cells_upper"], axis=1)
    return 2 * dna / (2 * dna + (1 - dna) * [TYPICAL_PLOIDY, _HIGH_PLOIDY, 2])
