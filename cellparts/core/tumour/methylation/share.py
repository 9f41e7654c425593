"""Each sample's tumour share of DNA, with its interval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from ...model import Array, Panel, Progress, portion, silent
from .background import Background, find_background
from .cohort import Cohort
from .edge import EDGE
from .peers import OWN_CHANGE
from .signs import ALIKE, SURE, are_blood_markers, evidence_alone, evidence_from_peers, measure
from .tables import FEWEST_CPGS

_NAMED_NORMAL = -5.0  # log odds
_SELECTED_STROMA = 0.08  # gives the rise of the edge when cohorts are cut to their most variable hundredth
_BEYOND = 0.75  # the edge beyond normal tissue is seldom under this part of the tumour share
_UNSEEN = 0.1, 0.3  # the range of the most tumour that could hide in a sample that looks normal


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
            Where the data leave it open and the sheet calls a sample a tumour, that reading is given.
        chance: that the sample holds tumour.
        if_tumour: the share if it does.
        selected: from 0 to 1, how far the CpGs look like a selection of the most variable.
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
    table = _readings(signs, expit(odds + said), cohort.named_tumour, calibration)
    table[~usable] = np.nan
    facts = {"markers": signs["markers"], "compared": signs["own_change"].notna(), "usable": usable}
    return table.assign(**facts), background


def _readings(
    signs: pd.DataFrame, chance: Array, named_tumour: np.ndarray, calibration: Calibration
) -> pd.DataFrame:
    """The edge is the tumour's share plus a part of the rest, since some stroma has the tumour's state."""
    selected = np.interp(signs["changed"], [0.3, 0.5], [0, 1])
    stroma = calibration.stroma + _SELECTED_STROMA * selected
    from_blood = (signs["level"].to_numpy() - stroma) / (1 - stroma)
    share = np.minimum(from_blood, signs["beyond"].to_numpy() / _BEYOND).clip(0.02, 1)
    margin = calibration.margin
    columns = {
        "tumour": np.where(chance >= np.where(named_tumour, 1 - SURE, 0.5), share, 0),
        "lower": np.where(chance >= SURE, share - margin - 0.05 * selected, 0).clip(0, 1),
        "upper": np.where(chance > 1 - SURE, share + margin, share.clip(*_UNSEEN)).clip(0, 1),
        "chance": chance,
        "if_tumour": share,
        "selected": selected,
    }
    return pd.DataFrame(columns)
