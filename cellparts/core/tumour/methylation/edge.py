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
_STEP, _STEPS = 0.005, 250  # of a histogram
_USUAL_LOW, _USUAL_HIGH = 0.06, 0.9  # the peaks of the CpGs that set the scale, in a typical array
_LOW_LEVELS = np.arange(0.5, 70) * _STEP
_SMOOTHING = np.exp(-0.5 * (np.subtract.outer(_LOW_LEVELS, _LOW_LEVELS) / 0.025) ** 2)


def on_common_scale(betas: Array, blood: Array) -> Array:
    """Stretch each sample so that its unchanged CpGs, off and on, read what they do in blood.

    Scanners and normalisations differ in range by a tenth or more, which would pass into the share.
    The levels are read from CpGs that are near, but not at, the ends in blood: those at the very ends
    are mostly Infinium I probes, whose range is wider than that of most.
    """
    low = _peak(betas.compress((blood > 0.06) & (blood < 0.25), axis=1), _USUAL_LOW)
    high = 1 - _peak(1 - betas.compress((blood > 0.75) & (blood < 0.94), axis=1), 1 - _USUAL_HIGH)
    return _USUAL_LOW + (betas - low) * ((_USUAL_HIGH - _USUAL_LOW) / (high - low))


def _peak(betas: Array, usual: float) -> Array:
    """The commonest of each row's low values, drawn towards ``usual`` where there are few.

    A little tumour moves many CpGs a little, so the peak is sought close to the lowest values.
    """
    counts = _histograms(betas)[:, : len(_LOW_LEVELS)]
    low = counts.sum(axis=1, keepdims=True)
    lowest = _LOW_LEVELS[(counts.cumsum(axis=1) >= 0.05 * low).argmax(axis=1), None]
    heights = np.where(lowest + 0.06 > _LOW_LEVELS, counts @ _SMOOTHING, 0)
    peak = _LOW_LEVELS[heights.argmax(axis=1), None]
    return (usual + (peak - usual) * low / (low + 10)).astype(betas.dtype)


def _histograms(values: Array) -> np.ndarray:
    """Rows × ``_STEPS`` counts in steps from 0. Missing values are not counted."""
    counts = np.empty((len(values), _STEPS), int)
    for row, own in enumerate(values):  # a row fits in the processor's cache
        steps = np.fmin((own * (1 / _STEP)).clip(0, _STEPS - 1), _STEPS).astype(np.intp)
        counts[row] = np.bincount(steps, minlength=_STEPS)[:_STEPS]
    return counts


def how_many(marked: np.ndarray) -> np.ndarray:
    """The true values in each row. This is several times as fast as a sum along the rows."""
    return np.array([np.count_nonzero(row) for row in marked])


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


def edge(moves: Array, quantile: float = EDGE, known: Array | None = None) -> Array:
    """A high quantile of each row's changed CpGs, where what counts as changed follows from the answer.

    Unchanged CpGs play no part, so a whole array and its most variable CpGs give the same edge.
    The search starts below the few highest values, which may be inherited variants.

    Args:
        known: the edge at other CpGs, which then says what counts as changed. Where few have changed,
            the search would slide down into the noise.
    """
    counts = _histograms(moves)
    below = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    rows, total = np.arange(len(moves)), below[:, -1]

    def step_at(rank: Array) -> Array:
        step = ((below <= rank[:, None]).sum(axis=1) - 1).clip(0, _STEPS - 1)
        return step + ((rank - below[rows, step]) / counts[rows, step].clip(1)).clip(0, 1)

    def following(found: Array) -> Array:
        part, step = np.modf(_CHANGED * found)
        unchanged = below[rows, step.astype(int)] + part * counts[rows, step.astype(int)]
        return step_at(unchanged + quantile * (total - unchanged) - 0.5)

    if known is not None:
        return following(known / _STEP) * _STEP
    found = step_at(total - np.maximum(8, 0.003 * total))
    for _ in range(8):
        found = following(found)
    return found * _STEP


def edge_beyond(betas: Array, blood: Array, normal: Array) -> Array:
    """The edge of the changes that no mixture of blood and the normal tissue could give."""
    background = np.where(blood < 0.5, np.fmax(blood, normal), np.fmin(blood, normal))
    agree = ((background < 0.5) == (blood < 0.5)) & ~np.isnan(normal)
    return edge(changes(betas.compress(agree, axis=1), background[agree], room=0.65))
