"""How far a sample's CpGs have moved from their level in the cells around a tumour.

A tumour is a clone, so many of its CpGs are fully on or fully off. Where the other cells have the
opposite state, the sample's beta moves by the tumour's share, and no further. The changes therefore
pile up at an edge, and the edge is the share. Arrays are samples × CpGs; NaN is missing.
"""

import numpy as np

from ...model import Array

OFF, ON = 0.04, 0.95  # what an array reads for a CpG that is wholly unmethylated, and wholly methylated
EDGE = 0.9  # the quantile of a sample's changed CpGs at which its edge lies

_CHANGED = 0.35  # a CpG counts as changed from this share of the edge
_ROOM = 0.75
_STEPS = 250  # of the histogram of changes
_FURTHEST = 1.25


def on_common_scale(betas: Array, blood: Array) -> Array:
    """Stretch each sample so that its off and on levels are ``OFF`` and ``ON``.

    Scanners and normalisations differ in range by a tenth or more, which would pass into the share.
    The levels are read from CpGs that are near, but not at, the ends in blood: those at the very ends
    are mostly Infinium I probes, whose range is wider than that of most.
    """
    low = _floor(betas.compress((blood > 0.06) & (blood < 0.25), axis=1), OFF)
    high = 1 - _floor(1 - betas.compress((blood > 0.75) & (blood < 0.94), axis=1), 1 - ON)
    return OFF + (betas - low) * ((ON - OFF) / (high - low))


def _floor(betas: Array, usual: float) -> Array:
    """The first decile of the low values, drawn towards ``usual`` where there are few."""
    ordered = np.sort(np.pad(betas, ((0, 0), (0, 1)), constant_values=1), axis=1)
    low = (ordered < 0.25).sum(axis=1, keepdims=True)
    decile = np.take_along_axis(ordered, low // 10, axis=1).clip(max=0.12)
    return (usual + (decile - usual) * low / (low + 10)).astype(betas.dtype)


def have_room(background: Array, room: float = _ROOM) -> np.ndarray:
    """True for the CpGs with at least ``room`` between the background and the far end."""
    return np.maximum(background, 1 - background) > room


def changes(betas: Array, background: Array, room: float = _ROOM) -> Array:
    """Each CpG's move away from the background, as a share of a full switch.

    Only CpGs that ``have_room`` are kept.
    """
    kept = have_room(background, room)
    level = background[kept]
    return (betas.compress(kept, axis=1) - level) / (
        np.where(level < 0.5, ON, OFF).astype(level.dtype) - level
    )


def edge(moves: Array, quantile: float = EDGE) -> Array:
    """A high quantile of each row's changed CpGs, where what counts as changed follows from the answer.

    Unchanged CpGs play no part, so a whole array and its most variable CpGs give the same edge.
    The search starts below the few highest values, which may be inherited variants.
    """
    steps = np.fmin(np.fmax(moves * (_STEPS / _FURTHEST), 0), _STEPS - 1).astype(np.uint8)
    counts = np.array([np.bincount(row, minlength=_STEPS) for row in steps]).reshape(-1, _STEPS)
    below = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    rows, total = np.arange(len(moves)), moves.shape[1]

    def step_at(rank: Array) -> Array:
        step = ((below <= rank[:, None]).sum(axis=1) - 1).clip(0, _STEPS - 1)
        return step + ((rank - below[rows, step]) / counts[rows, step].clip(1)).clip(0, 1)

    found = step_at(np.full(len(moves), total - max(8, 0.003 * total)))
    for _ in range(8):
        part, step = np.modf(_CHANGED * found)
        unchanged = below[rows, step.astype(int)] + part * counts[rows, step.astype(int)]
        found = step_at(unchanged + quantile * (total - unchanged) - 0.5)
    return found * (_FURTHEST / _STEPS)


def edge_beyond(betas: Array, blood: Array, normal: Array) -> Array:
    """The edge of the changes that no mixture of blood and the normal tissue could give."""
    background = np.where(blood < 0.5, np.fmax(blood, normal), np.fmin(blood, normal))
    agree = ((background < 0.5) == (blood < 0.5)) & ~np.isnan(normal)
    return edge(changes(betas.compress(agree, axis=1), background[agree], room=0.65))
