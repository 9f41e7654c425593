"""A few CpGs for a targeted assay, and how accuracy grows with their number."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..kernels.least_squares import least_squares
from ..model import Array, InputError, Progress, silent
from ..model.messages import count
from ..simulate.compositions import compositions
from .pairwise import Markers, pairwise_markers
from .profiles import Moments, Profiles
from .recipe import BuildSettings

ASSAY_NOISE = 0.03
"""The standard deviation that measuring adds to a beta, in the choice of CpGs and in the curve."""
CURVE_SIZES = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192)
_MIXTURES = 200


def compact_markers(
    profiles: Profiles, moments: Moments, settings: BuildSettings, progress: Progress = silent
) -> Markers:
    """Up to ``settings.size`` CpGs, the most useful first, so that every shorter list is a panel too.

    Among the pairwise markers, each step adds the CpG that most lowers the summed variance of the
    estimated shares (an A-optimal design), given how much that CpG varies between people.
    """
    types = len(moments.types)
    if settings.modality != "methylation":
        raise InputError("A compact panel is a set of CpGs. Use the pairwise strategy for this reference.")
    if settings.size < types:
        raise InputError(
            f"{types} cell types need at least {types} CpGs, not {settings.size}. Raise the size."
        )
    candidates = pairwise_markers(
        profiles, moments, replace(settings, per_pair=max(settings.per_pair, settings.size)), progress
    )
    where = np.searchsorted(moments.rows, candidates.rows)
    freedom = moments.size[:, where] - 1
    pooled = moments.squares[:, where].sum(axis=0) / np.maximum(freedom.sum(axis=0), 1)
    variance = ((moments.squares[:, where] + pooled) / (freedom + 1)).mean(axis=0) + ASSAY_NOISE**2
    order = _most_informative((moments.mean[:, where] / np.sqrt(variance)).T, settings.size)
    short = f"Only {count(len(order), 'CpG')} pass the thresholds, fewer than the {settings.size} asked for."
    return Markers(
        candidates.rows[order], candidates.notes + ((short,) if len(order) < settings.size else ())
    )


def curve_errors(
    centroids: pd.DataFrame, held_out: Profiles, sizes: Sequence[int], seed: int
) -> pd.DataFrame:
    """Errors of the shares in noisy mixtures of held-out profiles, with the first N CpGs for each size.

    Rows are mixtures under their size; columns are cell types.
    """
    rng = np.random.default_rng(seed)
    rows = held_out.reference.values.index.get_indexer(centroids.index)
    truth = compositions(held_out.types, _MIXTURES, seed=[seed, 1])
    mixed = rng.normal(0, ASSAY_NOISE, (_MIXTURES, len(rows)))
    for name, share in truth.items():
        mixed += share.to_numpy()[:, None] * rng.choice(held_out.read(held_out.of(name), rows), _MIXTURES)
    fit = partial(least_squares, constraint="inequality")  # as cp, the panel's method, does
    x, true = centroids.to_numpy(), truth.reindex(columns=centroids.columns, fill_value=0.0)
    return pd.concat({size: fit(x[:size], mixed[:, :size].clip(0, 1)) - true for size in sizes})


def size_curve(errors: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """RMSE by number of CpGs, over all types and for each."""
    squared = (pd.concat(errors) ** 2).groupby(level=0).mean()
    return np.sqrt(pd.concat([squared.mean(axis=1).rename("all types"), squared], axis=1)).rename_axis("cpgs")


def _most_informative(scaled: Array, number: int) -> list[int]:
    """Greedy A-optimal choice of rows, for shares that sum to one."""
    scaled = scaled - scaled.mean(axis=1, keepdims=True)
    covariance = np.eye(scaled.shape[1])
    chosen: list[int] = []
    for _ in range(min(number, len(scaled))):
        pulled = scaled @ covariance
        damping = 1 + np.einsum("ij,ij->i", pulled, scaled)
        gain = np.einsum("ij,ij->i", pulled, pulled) / damping
        gain[chosen] = -1
        row = int(gain.argmax())
        covariance -= np.outer(pulled[row], pulled[row]) / damping[row]
        chosen.append(row)
    return chosen
