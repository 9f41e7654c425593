"""Finding a cohort's normal tissue, and comparing each sample with it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model import Array
from .cohort import Cohort
from .edge import edge_beyond, how_many
from .pattern import FAINT, Pattern, find_pattern
from .peers import Peers, telling_cpgs, without_gaps
from .signs import ALIKE, LIKELY_ODDS, SURE_ODDS, evidence_from_peers

FIRST_PEERS = 4  # so few that a second sample of the same tumour is seldom among them
MOST_PEERS = 20
FEWEST_NORMALS = 3

_SURVEYED = 50  # so many of the most normal samples, and as many of the rest, stand for a large cohort
_UNMETHYLATED, _NEW = 0.15, 0.12
_FEWEST_USUAL = 0, 0.03  # healthy people differ at half-methylated CpGs, even if a few normals do not
_UNUSUAL = 0.26  # a sample with such an edge beyond the normal tissue is never surely normal
_SLIGHT = 0.4  # a tumour with larger gains shows the other signs; without them, such gains are stroma


@dataclass(frozen=True, eq=False)
class Background:
    """What samples are compared with. The default is nothing.

    Attributes:
        peers: normal samples or, failing those, the samples that look most normal.
        normal: each CpG's level in the normal tissue, if any was found.
        usual_changes: for each kind of ``new_changes``, the share of CpGs at which a normal sample has one.
        support: from 0 to 1, how far likeness to the peers speaks against tumour. Two or three samples
            that are alike may be one tumour, sampled twice or thrice under different names.
        pattern: the changes that the cohort's tumours share, if it has both tumours and normal tissue.
    """

    peers: Peers | None = None
    normal: Array | None = None
    usual_changes: list[float] | None = None
    support: float = 0.0
    pattern: Pattern | None = None

    def compare(self, betas: Array, blood: Array, patients: np.ndarray) -> pd.DataFrame:
        """By sample: ``own_change``, the edge ``beyond`` normal tissue, ``by_pattern`` and ``least_odds``.

        Those are log odds of tumour from the comparison with normal tissue, which no other sign lowers.
        """
        own, beyond, faint, odds = (np.full(len(betas), it) for it in (np.nan, np.inf, np.nan, -np.inf))
        if self.peers is not None:
            own = self.peers.own_change(betas, patients)
        if self.pattern is not None:
            faint = self.pattern.share(betas)
        if self.normal is not None:
            beyond = edge_beyond(betas, blood, self.normal)
        if self.normal is not None and self.usual_changes is not None:
            changed, seen = new_changes(betas, blood, self.normal)
            odds = 5 * np.log((changed + 0.5) / (4 * seen * self.usual_changes + 5)).max(axis=1)
            # A batch can shift CpGs too, so this sign makes a tumour sure only if the pattern agrees.
            odds = np.where(faint >= FAINT, odds, np.minimum(odds, LIKELY_ODDS))
            odds[beyond > _SLIGHT] = -np.inf
            if self.peers is not None and not self.peers.are_blood:
                odds = np.where(beyond > _UNUSUAL, np.maximum(odds, -SURE_ODDS / 2), odds)
        if self.pattern is not None:
            # The pattern alone never makes a tumour sure, nor likely if the changes are too large for it.
            most = np.where(beyond > _SLIGHT, -SURE_ODDS / 2, LIKELY_ODDS)
            odds = np.maximum(odds, np.minimum(40 * (faint - FAINT), most))
        return pd.DataFrame({"own_change": own, "beyond": beyond, "by_pattern": faint, "least_odds": odds})


def new_changes(betas: Array, blood: Array, normal: Array) -> tuple[Array, Array]:
    """How many CpGs have left the level that blood and the normal tissue share, and of how many.

    This shows a little tumour in much normal epithelium, where the edge is the epithelium's. There are two
    columns: unmethylated CpGs, and half-methylated ones, which show tumours that methylate few islands.
    """
    low, high = np.minimum(blood, normal), np.maximum(blood, normal)
    changed, seen = [], []
    for kind in (high < _UNMETHYLATED, (np.abs(blood - 0.5) < 0.25) & (high - low < 0.1)):
        values = betas.compress(kind, axis=1)
        changed.append(how_many((values > high[kind] + _NEW) | (values < low[kind] - _NEW)))
        seen.append(how_many(~np.isnan(values)))
    return np.column_stack(changed), np.column_stack(seen)


def normal_tissue(betas: Array, blood: Array) -> tuple[Array, list[float] | None]:
    """The median of normal samples, and the upper quartiles of their new changes if there are enough."""
    normal = np.median(without_gaps(betas, blood), axis=0)
    if len(betas) < FEWEST_NORMALS:
        return normal, None
    changed, seen = new_changes(betas, blood, normal)
    return normal, np.quantile(changed / seen.clip(1), 0.75, axis=0).clip(_FEWEST_USUAL).tolist()


def find_background(cohort: Cohort, odds: Array, sound: np.ndarray, neutral: float) -> Background:
    """Compare first with the samples that look most normal alone, and then with those that prove normal.

    Args:
        odds: each sample's log odds of tumour before any comparison.
        sound: false for samples that no other may be compared with.
        neutral: the own change that speaks neither for tumour nor against it.
    """
    blood = cohort.cpgs.blood
    order = np.argsort(odds, kind="stable")
    order = order[sound[order]]
    order = order[~pd.Series(cohort.patients[order]).duplicated().to_numpy()]
    if not len(order) or (sound.sum() < 3 and not cohort.named_normal.any()):
        return Background()
    surveyed = np.concatenate([order[:_SURVEYED], evenly(order[_SURVEYED:], _SURVEYED)])
    betas, patients, named = cohort.betas(surveyed), cohort.patients[surveyed], cohort.named_normal[surveyed]
    columns = telling_cpgs(betas, blood)

    def peers_of(chosen: np.ndarray) -> Peers:
        compared = without_gaps(betas[np.ix_(chosen, columns)], blood[columns])
        return Peers(columns, blood[columns], compared, patients[chosen])

    peers = peers_of(np.arange(min(len(surveyed), FIRST_PEERS)))
    for is_last in (False, True):
        own = peers.own_change(betas, patients)
        support = float(np.interp(max((own < ALIKE * neutral).sum(), 2 * named.sum()), [1, 4], [0, 1]))
        weighed = odds[surveyed] + evidence_from_peers(own, neutral, support)
        normal = np.flatnonzero(weighed < -SURE_ODDS)
        likely = np.flatnonzero(np.minimum(weighed, odds[surveyed]) < 0)
        # Until some are sure, all that lean towards normal are peers, as a tissue may come in several kinds.
        chosen = normal if is_last and len(normal) >= FEWEST_NORMALS else likely
        if len(chosen) >= FEWEST_NORMALS:
            peers = peers_of(evenly(chosen, MOST_PEERS))
    # A sample that only looks normal alone may be a tumour with little in it, which would hide the others'.
    normal = normal[(own[normal] < 1.3 * neutral) | named[normal]]
    if not len(normal):
        return Background(peers, support=support)
    filled = without_gaps(betas, blood)
    pattern = find_pattern(filled[normal], named[normal], filled[weighed > SURE_ODDS], blood)
    if pattern is not None:
        normal = normal[pattern.share(filled[normal]) < FAINT]
    return Background(peers, *normal_tissue(betas[normal], blood), support, pattern)


def evenly(items: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the items, evenly spaced."""
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]
