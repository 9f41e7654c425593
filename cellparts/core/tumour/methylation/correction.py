"""The tumour cells' own betas.

A sample is t·T + (1 − t)·N. The cohort shows each CpG's usual level in the other cells, N, and taking
that out leaves T. Noise grows as t falls, so T is drawn towards the other tumours' by as much as it is
in doubt.
"""

import numpy as np

from ...model import Array, Progress, silent

LITTLE_TUMOUR = 0.1  # below this share nothing of the tumour's own is left to see

_BLOCK_VALUES = 2_000_000
_NOISE = 0.03
_BLOOD_WEIGHT = 0.1  # the level in blood counts as this much of a normal sample
_OTHERS_SPREAD = 0.06  # how much the other cells' level differs between samples


def tumour_betas(values: Array, shares: Array, blood: Array, progress: Progress = silent) -> Array:
    """CpGs × samples. A sample with under ``LITTLE_TUMOUR``, or with no share, is NaN.

    Args:
        values: CpGs × samples, as measured. Samples without tumour show the other cells best.
        blood: each CpG's level in blood; NaN where it is not known.
    """
    corrected = np.full(values.shape, np.nan, np.float32)
    scored, tumours = np.flatnonzero(~np.isnan(shares)), np.flatnonzero(shares >= LITTLE_TUMOUR)
    step = max(1, _BLOCK_VALUES // values.shape[1])
    for start in range(0, len(values) if len(tumours) else 0, step):
        progress(start / len(values), "Correcting the betas")
        rows = slice(start, start + step)
        others = _other_cells(values[rows][:, scored], shares[scored], blood[rows])
        corrected[rows, tumours] = _own_levels(values[rows][:, tumours], shares[tumours], others)
    return corrected


def _other_cells(betas: Array, shares: Array, blood: Array) -> Array:
    """Each CpG's line against the share, read at a share of zero.

    Tumours differ far more than the other cells do, so samples with little tumour weigh most.
    """
    seen = ~np.isnan(betas)
    betas = np.where(seen, betas, 0)
    mean = betas.sum(axis=1) / seen.sum(axis=1).clip(1)
    variance = ((betas - mean[:, None]) ** 2).sum(axis=1, where=seen) / seen.sum(axis=1).clip(1)
    floor = _OTHERS_SPREAD**2
    weights = seen * floor / (floor + np.outer(2 * variance + floor, shares**2))
    rest, prior = 1 - shares, np.where(np.isnan(blood), mean, blood)
    a, b, c = weights @ rest**2 + _BLOOD_WEIGHT, weights @ (rest * shares), weights @ shares**2 + 1e-9
    weighted = weights * betas
    towards_others, towards_tumour = weighted @ rest + _BLOOD_WEIGHT * prior, weighted @ shares
    return ((c * towards_others - b * towards_tumour) / (a * c - b**2)).clip(0, 1)[:, None]


def _own_levels(betas: Array, shares: Array, others: Array) -> Array:
    seen = ~np.isnan(betas)
    direct = np.where(seen, (betas - (1 - shares) * others) / shares, 0)
    doubt = (_NOISE**2 + ((1 - shares) * _OTHERS_SPREAD) ** 2) / shares**2
    weights = seen * shares**2
    total = weights.sum(axis=1, keepdims=True) + 1e-9
    usual = ((weights * direct).sum(axis=1, keepdims=True) / total).clip(0, 1)
    spread = (weights * (direct - usual) ** 2).sum(axis=1, keepdims=True) / total + 0.1**2
    return np.where(seen, usual + (direct - usual) * spread / (spread + doubt), np.nan).clip(0, 1)
