"""Each sample's tumour share of DNA, with its interval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # it loads its parts, which are slow to import, on first use

from ...model import Array, Panel, Progress, portion, silent
from .background import Background, find_background
from .cohort import Cohort
from .edge import EDGE
from .peers import OWN_CHANGE
from .signs import ALIKE, SURE, are_blood_markers, are_one_sided, evidence_alone, evidence_from_peers, measure
from .tables import FEWEST_CPGS

TYPICAL_PLOIDY = 2.6  # the mean over the scored cohorts

_HIGH_PLOIDY = 3.0
_NAMED_NORMAL = -5.0  # log odds
_SELECTED_PILE_UP = 0.35
_ABOVE_STEADY = 0.05  # the share is seldom further above the edge at steady CpGs
_BEYOND = 0.75  # the edge beyond normal tissue is seldom under this part of the tumour share
_UNSEEN = 0.1, 0.3  # the range of the most tumour that could hide in a sample that looks normal
_UNSEEN_ALONE = 0.45  # the same for solid tissue, with no normal tissue to compare it with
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
        blurred: 1 for a tumour whose edge is too soft to measure well.
        could_hide: 1 for solid tissue that looks normal, with no normal tissue to be compared with.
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
    unnamed = usable & ~cohort.named_normal
    if (background.normal is None or cohort.named_normal.any()) and not learned and unnamed.sum() >= 3:
        # Where no normals hide among the samples, and most are tumours, one that resembles no other is
        # likelier to be a tumour too.
        unlike = signs["own_change"].to_numpy() > ALIKE * neutral
        odds += (unnamed & unlike) * np.interp(np.mean(odds[unnamed] > 0), [0.5, 0.8], [0, 1])
    odds = np.maximum(odds, signs["least_odds"].to_numpy())
    if are_blood_markers(cohort.cpgs):
        odds = np.minimum(odds, -1)
    selected = _selected(signs["changed"].where(usable), len(blood), together=not learned)
    signs = signs.assign(chance=scipy.special.expit(odds + said), selected=selected)
    table = _readings(signs, are_one_sided(cohort.cpgs), calibration)
    table[~usable] = np.nan
    facts = {"markers": signs["markers"], "compared": signs["own_change"].notna(), "usable": usable}
    return table.assign(**facts), background


def _selected(changed: pd.Series, cpgs: int, together: bool) -> Array:
    """From 0 to 1, how far the CpGs look like a selection of the most variable: much of it has changed.

    That is a property of the file, so a cohort judges it together. Very many CpGs are no narrow selection.
    """
    typical = np.full(len(changed), changed.median()) if together else changed
    return np.interp(typical, [0.3, 0.5], [0, 1]) * np.interp(cpgs, [10_000, 20_000], [1, 0])


def _readings(signs: pd.DataFrame, one_sided: bool, calibration: Calibration) -> pd.DataFrame:
    """The edge is the tumour's share plus a part of the rest, since some stroma has the tumour's state."""
    chance, selected = signs["chance"].to_numpy(), signs["selected"].to_numpy()
    stroma = calibration.stroma + calibration.selected_stroma * selected
    from_blood = (signs["level"].to_numpy() - stroma) / (1 - stroma)
    cap = np.minimum(signs["beyond"] / _BEYOND, signs["steady_edge"] + _ABOVE_STEADY).to_numpy()
    share = np.minimum(from_blood, cap).clip(0.02, 1)

    no_normals = np.isinf(signs["beyond"].to_numpy())
    # Changes that do not gather at the edge may be normal epithelium's. A selection makes them gather.
    blurred = (signs["pile_up"] < _SELECTED_PILE_UP * selected).to_numpy() & (chance >= SURE) & no_normals
    margin = calibration.margin * np.where(blurred, 2, 1)
    unseen = np.where(no_normals & (signs["edge"] > _TISSUE_EDGE), _UNSEEN_ALONE, share.clip(*_UNSEEN))
    lower = np.where(chance >= SURE, share - margin - 0.05 * selected, 0)
    upper = np.where(chance > 1 - SURE, share + margin, unseen)
    columns = {
        "tumour": np.where(chance >= 0.5, share, 0),
        "lower": 0.0 if one_sided else lower.clip(0, 1),
        "upper": 1.0 if one_sided else upper.clip(0, 1),
        "chance": chance,
        "if_tumour": share,
        "selected": selected,
        "blurred": blurred.astype(float),
        "could_hide": ((chance <= 1 - SURE) & (unseen == _UNSEEN_ALONE)).astype(float),
    }
    return pd.DataFrame(columns)


def share_of_cells(shares: pd.DataFrame) -> pd.DataFrame:
    """Purity at a typical ploidy, from the share of DNA. Its interval allows for other ploidies."""
    dna = shares[["tumour", "lower", "upper"]].set_axis(["cells", "cells_lower", "cells_upper"], axis=1)
    return 2 * dna / (2 * dna + (1 - dna) * [TYPICAL_PLOIDY, _HIGH_PLOIDY, 2])
