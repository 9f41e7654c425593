"""What COVE learns from individual profiles: centroids, spread, factors, ranks and tumour levels."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from ....builders.contrasts import top_positions
from ....kernels.least_squares import least_squares
from ....model import Array, Modality, Panel
from ..model import FAINT, Rows, budget, tumour_levels, variance_shape
from ..tables import LearntVariation

SPARE = 3
"""A panel holds this many times the features that a sample needs, for platforms that lack some."""

_PRIOR_FREEDOM = 6  # the trend in variance counts as this many profiles
_BORROWING = 20  # and as this many against what the other types show at a feature
_RANK, _MOST_FACTORS = 6, 60
_LEAST_DIFFERENCE = 0.15
_ANCHOR_EVERY = 8
_PRIOR_TUMOURS = 10  # CpGs that are alike count as this many tumours
_CONTEXTS, _VALUES_FOR_TABLE = 4, 120_000


def learn(
    individuals: Mapping[str, Array], features: pd.Index, modality: Modality, tumour: str | None
) -> Panel:
    """An uncalibrated panel from each type's individuals × features, which have no gaps."""
    types, betas = list(individuals), modality == "methylation"
    unit = 1.0 if betas else np.mean([block.mean() for block in individuals.values()])
    blocks = _on_one_scale(list(individuals.values())) if betas else [b / unit for b in individuals.values()]
    plain = np.array([block.mean(axis=0) for block in blocks])
    variance = _variances(blocks, plain, betas=betas)
    mean = _shrunken_centroids(plain, variance, np.array([len(block) for block in blocks]), betas=betas)
    noise = variance.mean(axis=0) + (2e-4 if betas else 0.01 * (mean.mean(axis=0) + FAINT) ** 2)
    size = SPARE * budget(len(types), betas=betas)
    rows = ranking(mean, variance if betas else 0 * variance, noise, size, betas=betas)

    def table(values: np.ndarray, columns: list[str]) -> pd.DataFrame:
        return pd.DataFrame(values.T, features[rows], columns)

    rank = int(np.clip(_MOST_FACTORS // len(types), 1, _RANK))
    factors = {
        f"{name} {number}": unit * factor
        for name, block in zip(types, blocks, strict=True)
        for number, factor in enumerate(_factors(block[:, rows], noise[rows], rank), 1)
    }
    tumour_chances = None
    if betas and tumour is not None and len(individuals[tumour]) > 2:
        column = types.index(tumour)
        levels, normal = tumour_levels(blocks[column]), np.delete(mean, column, axis=0).mean(axis=0)
        chances = _level_chances(blocks[column], normal, levels, rows)
        tumour_chances = table(chances.astype(np.float32), [f"{level:.4f}" for level in levels])
    learnt = LearntVariation(
        rank=table(np.arange(len(rows))[None], ["rank"]),
        factors=table(np.array(list(factors.values()), np.float32), list(factors)) if factors else None,
        tumour=tumour_chances,
    )
    return Panel(
        name="built",
        centroids=table(unit * mean[:, rows], types),
        spread=table(unit * np.sqrt(variance[:, rows]), types),
        modality=modality,
        method="cove",
        tree={} if tumour is None else {tumour: "tumour"},
        tables=learnt.stored(),
    )


def ranking(mean: Array, variance: Array, noise: Array, size: int, *, betas: bool) -> Rows:
    """The most useful features, best first: each pair of types takes its clearest remaining one in turn.

    Among betas every eighth is an anchor, alike in all types, from which a sample's offset and scale show.
    """
    place = np.full(len(noise), np.inf)
    pairs = list(combinations(range(len(mean)), 2))
    for first, second in pairs:
        clarity = (mean[first] - mean[second]) ** 2 / (noise + variance[first] + variance[second])
        top = top_positions(clarity, size)
        place[top] = np.minimum(place[top], np.arange(len(top)) + 1 / (1 + clarity[top]))
    if not betas:
        return top_positions(-place, size)
    gap = np.ptp(mean, axis=0)
    differs = gap > min(_LEAST_DIFFERENCE, gap.max() / 2)
    markers = top_positions(-place, len(place))
    markers = markers[differs[markers]][:size]
    position = np.full(len(place), np.inf)
    position[markers] = np.arange(len(markers))
    variability, level = noise + mean.var(axis=0), np.digitize(mean.mean(axis=0), [0.3, 0.7])
    for band in range(3):
        rows = np.flatnonzero(~differs & (level == band))
        rows = rows[top_positions(-variability[rows], max(len(markers), 100) // (3 * _ANCHOR_EVERY - 3))]
        position[rows] = (3 * np.arange(len(rows)) + band + 1) * (_ANCHOR_EVERY - 1) - 0.5
    return top_positions(-position, min(size, int(np.isfinite(position).sum())))


def _on_one_scale(blocks: list[Array]) -> list[Array]:
    """Give every profile the same floor and ceiling, read from CpGs that are off or on in every type."""
    mean = np.array([block.mean(axis=0) for block in blocks])
    states = mean.max(axis=0) < 0.2, mean.min(axis=0) > 0.7
    if min(state.sum() for state in states) < 10:
        return blocks
    ends = [np.array([np.median(block[:, state], axis=1) for state in states]) for block in blocks]
    low, high = np.median(np.hstack(ends), axis=1)
    return [
        (low + (block - floor[:, None]) * ((high - low) / (ceiling - floor).clip(0.3))[:, None]).clip(0, 1)
        for block, (floor, ceiling) in zip(blocks, ends, strict=True)
    ]


def _variances(blocks: list[Array], mean: Array, *, betas: bool) -> Array:
    """Of a new individual about the mean: each type's own, shrunk towards a trend and the other types'."""
    size = np.array([[len(block)] for block in blocks])
    squares = np.array([len(block) * block.var(axis=0) for block in blocks])
    shape, freedom = variance_shape(mean, betas=betas), size - 1
    relative = squares / shape
    pooled = max(relative.mean(axis=1).sum() / max(freedom.sum(), 1), 1e-6)
    level = (relative.mean(axis=1, keepdims=True) + pooled) / size
    weight = np.minimum(freedom, 6)
    excess = relative / level / np.maximum(freedom, 1) * weight
    borrowed = (excess.sum(axis=0) - excess + _BORROWING) / (weight.sum() - weight + _BORROWING)
    return (squares + _PRIOR_FREEDOM * level * shape * borrowed) / (freedom + _PRIOR_FREEDOM) * (1 + 1 / size)


def _shrunken_centroids(mean: Array, variance: Array, size: Array, *, betas: bool) -> Array:
    """Draw each centroid towards what the other types predict, as far as its own error explains the gap.

    Otherwise the quirks of two or three profiles would be chosen as that type's best markers.
    """
    shrunk, common = mean.copy(), variance.mean(axis=0) + 0.2 * mean.var(axis=0)
    for k, own in enumerate(mean):
        others, error = np.delete(mean, k, axis=0), variance[k] / (size[k] + 1)
        gap = np.nan_to_num(
            least_squares(others.T, own[None], weights=1 / (error + common))[0] @ others - own
        )
        real = (np.maximum(gap**2 - error, 0) + np.median(gap**2 / error) * error) / 2
        shrunk[k] += (1 if betas else 0.5) * gap * error / (error + real)
    return shrunk.clip(0, 1 if betas else None)


def _factors(block: Array, noise: Array, rank: int) -> Array:
    """The leading principal components of a type's individuals, each scaled to its standard deviation."""
    size = len(block)
    deviations = (block - block.mean(axis=0)) * np.sqrt((1 + 1 / size) / max(size - 1, 1))
    directions = np.linalg.eigh(deviations / noise @ deviations.T)[1][:, ::-1]
    return directions[:, : min(rank, size - 1)].T @ deviations


def _level_chances(tumours: Array, normal: Array, levels: Array, rows: Rows) -> Array:
    """Levels × ``rows``: what these tumours show at a CpG, blended with what a tumour shows at CpGs like it.

    CpGs are alike if the other tumours' mean and the normal cells' mean are. That is learnt across all
    CpGs, since the chosen rows flatter the tumours that chose them.
    """
    size, total = len(tumours), tumours.sum(axis=0)

    def kind(tumour_mean: Array, at: Rows | slice) -> Array:
        context = _on_grid(normal[at], np.linspace(0, 1, _CONTEXTS))
        return (_on_grid(tumour_mean, levels)[:, None] * context).reshape(-1, context.shape[1])

    table = np.full((len(levels), _CONTEXTS * len(levels)), 0.02)
    stride = 1 + tumours.size // _VALUES_FOR_TABLE
    for number, profile in enumerate(tumours):
        some = slice(number % stride, None, stride)
        table += _on_grid(profile[some], levels) @ kind((total[some] - profile[some]) / (size - 1), some).T
    own = sum(_on_grid(profile[rows], levels) for profile in tumours) / size
    weight = min(size, 2 * _PRIOR_TUMOURS)
    alike = (table / table.sum(axis=0)) @ kind(total[rows] / size, rows)
    return (weight * own + _PRIOR_TUMOURS * alike) / (weight + _PRIOR_TUMOURS)


def _on_grid(values: Array, grid: Array) -> Array:
    """Grid points × values: each value is shared between its two nearest points."""
    position = np.interp(values, grid, np.arange(len(grid)))
    return np.maximum(1 - np.abs(position - np.arange(len(grid))[:, None]), 0)
