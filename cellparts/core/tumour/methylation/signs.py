"""Whether a sample holds tumour at all.

Normal epithelium differs from blood much as a tumour does, so an edge alone proves nothing. Several
signs are weighed instead. Each is a log ratio that is zero where it says nothing.
"""

import numpy as np
import pandas as pd

from ...model import Array
from .edge import EDGE, changes, edge, have_room, how_many
from .tables import Cpgs

SURE = 0.9  # the chance from which one reading is given without the other
ALIKE = 0.75  # from this part of the neutral own change down, likeness to peers speaks against tumour
SURE_ODDS = float(np.log(SURE / (1 - SURE)))
LIKELY_ODDS = 0.9 * SURE_ODDS

_STEADY = 0.06  # the spread over normal tissues below which they all agree
_FEWEST_STEADY = 3000


def measure(betas: Array, cpgs: Cpgs, quantile: float = EDGE) -> pd.DataFrame:
    """What each sample shows alone. ``betas`` is samples × CpGs, on the common scale.

    Columns:
        markers, plausible: how many CpGs were measured, and whether their values could be a tissue's.
        edge, level: the edge of the changes from blood, at its usual quantile and at the given one.
        steady_edge: the edge at CpGs that all normal tissues agree on, to which normal epithelium adds
            little. It is infinite unless there are many of them, as on a whole array.
        changed: the share of CpGs that have moved a good part of the way to the edge.
        pile_up: a clone's changes gather near the edge; those of a tissue of many cell types thin out.
        island_gains: changes at CpGs that normal tissues all leave unmethylated.
        allele_shifts: changes at CpGs that normal tissues all hold near a half, as at imprinted genes.
        half_levels: changes at CpGs that are partly methylated in blood, where healthy people differ.
    """
    blood, spread = cpgs.blood, cpgs.tissue_spread
    moves = changes(betas, blood)
    edges = edge(moves)
    column = edges.astype(betas.dtype)[:, None]

    def pile_up(begun: float, far: float) -> Array:
        near_edge = how_many(moves > far * column)
        return np.log((near_edge + 1) / (how_many(moves > begun * column) - near_edge + 1))

    moved = np.abs(betas - blood) > 0.45 * np.maximum(column, 0.35)
    surveyed, halfway = ~np.isnan(spread), np.abs(blood - 0.5) < 0.25

    def excess(kind: np.ndarray, among: np.ndarray, usual: float, damping: float = 2) -> Array:
        """How many more of the changes are of this kind than the ``usual`` share."""
        found, all_changes = how_many(moved & (kind & among)), how_many(moved & among)
        return np.log((found + damping) / (usual * all_changes + damping))

    steady_gains = excess((spread < _STEADY) & (blood < 0.15), surveyed, 0.03)
    deep_gains = excess(blood < 0.035, ~surveyed, 0.02)
    seen = how_many(~np.isnan(moves)).clip(1)
    columns = {
        "markers": how_many(~np.isnan(betas)),
        "plausible": _plausible(betas, cpgs),
        "edge": edges,
        "level": edges if quantile == EDGE else edge(moves, quantile),
        "steady_edge": _steady_edge(moves, spread[have_room(blood)], edges),
        "changed": how_many(moves > 0.35 * np.maximum(column, 0.5)) / seen,
        "pile_up": (pile_up(0.2, 0.5) + pile_up(0.3, 0.6)) / 2 - 0.18,
        "island_gains": 0 if are_one_sided(cpgs) else steady_gains.clip(-1, 2) + deep_gains.clip(-0.5, 2),
        "allele_shifts": excess((spread < 0.13) & halfway, surveyed, 0.007),
        "half_levels": excess(halfway, ~surveyed, 0.25, damping=5),
    }
    return pd.DataFrame(columns)


def _steady_edge(moves: Array, spread: Array, edges: Array) -> Array:
    steady = spread < _STEADY
    if steady.sum() < _FEWEST_STEADY:
        return np.full(len(moves), np.inf)
    return edge(moves.compress(steady, axis=1), known=edges)


def _plausible(betas: Array, cpgs: Cpgs) -> np.ndarray:
    """Flipped or shuffled values change even the CpGs that every cell leaves unmethylated.

    A selection of variable CpGs holds too few such CpGs to tell, or just those that tumours change.
    """
    varies = np.fmax.reduce(betas, axis=1) - np.fmin.reduce(betas, axis=1) > 0.1
    steady = (cpgs.tissue_spread < 0.03) & (cpgs.blood < 0.1)
    if steady.sum() < max(50, 0.2 * np.isfinite(cpgs.tissue_spread).sum()) or (cpgs.blood > 0.8).mean() < 0.1:
        return varies
    return varies & (how_many((betas > 0.5) & steady) < 0.2 * steady.sum())


def are_blood_markers(cpgs: Cpgs) -> bool:
    """Whether the CpGs look chosen to tell blood cells apart: partly methylated in blood, with no islands.

    At such CpGs a sample that is rich in lymphocytes has an edge as sharp as a tumour's.
    """
    return bool((cpgs.blood < 0.12).mean() < 0.05 and (np.abs(cpgs.blood - 0.5) < 0.3).mean() > 0.4)


def are_one_sided(cpgs: Cpgs) -> bool:
    """Whether next to all the CpGs can only gain methylation, or only lose it.

    Such a set was chosen for one kind of change. Some tumours lack that kind, and ageing tissue has it.
    """
    off, on = (cpgs.blood < 0.25).sum(), (cpgs.blood > 0.75).sum()
    return bool(min(off, on) < 0.05 * (off + on))


def evidence_alone(signs: pd.DataFrame) -> Array:
    """The log odds of tumour. Each sign is bounded, so that none can overrule all the others.

    Some tumours methylate few islands, so a lack of such gains does not count against tumour.
    """
    alone = (
        4.0 * signs["pile_up"].clip(-1, 1)
        + 1.3 * signs["island_gains"].clip(lower=0)
        + 3.0 * signs["allele_shifts"].clip(-0.7, 0.5)
        - 4.0 * signs["half_levels"].clip(0, 1)
        + 8.0 * np.log(signs["edge"].clip(0.2, 0.42) / 0.42)
    )
    return alone.to_numpy()


def evidence_from_peers(own_change: Array, neutral: float, support: float) -> Array:
    """What a sample's own change adds to the log odds. Without peers it adds nothing.

    Being unlike the peers says nothing when they may be tumours, since normal tissue is unlike those too.
    """
    more, less = np.nan_to_num(np.log([own_change / neutral, own_change / (ALIKE * neutral)]))
    return (7.0 * more).clip(0, 4 * support) + (9.0 * less).clip(-4.5 * support, 0)
