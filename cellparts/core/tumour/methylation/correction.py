"""The tumour cells' own betas: what is left when the other cells' part is taken out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...model import Array, InputError, Progress, Samples, silent
from ...model.messages import count, listing
from ...panels.loading import load_panel
from .background import evenly
from .peers import telling_cpgs
from .states import States
from .tables import FEWEST_CPGS, MOST_CPGS, Atlas

LITTLE_TUMOUR = 0.1  # below this share nothing of the tumour's own is left to see

_BLOCK_VALUES = 100_000
_CPGS_FOR_SHARES = 1000
_SHARE_DOUBT = 0.15


def corrected(
    samples: Samples, shares: pd.Series, *, with_normals: bool = False, progress: Progress = silent
) -> Samples:
    """The tumour cells' own betas in each sample that holds enough of them. The others are left out.

    Args:
        shares: each sample's tumour share of DNA; NaN for one that is not to be used.
        with_normals: samples without tumour stay, as measured, so that tumours can be compared with them.
    """
    shares = shares.reindex(samples.values.columns)
    kept = shares >= LITTLE_TUMOUR
    if not kept.any():
        raise InputError(f"No sample holds {LITTLE_TUMOUR:.0%} of tumour, so there are no betas to correct.")
    blood = Atlas.of(load_panel("tumour")).cpgs["blood"].reindex(samples.values.index).to_numpy(float) / 100
    values = _tumour_betas(samples.values.to_numpy(), shares.to_numpy(float), blood, progress)
    notes = ["The betas are the tumour cells' own: what the other cells add has been taken out."]
    table = pd.DataFrame(values, samples.values.index.rename("cpg"), shares.index[kept], copy=False)
    if with_normals and (normal := shares < LITTLE_TUMOUR).any():
        kept |= normal
        table = table.join(samples.values.loc[:, normal])[shares.index[kept]]
        notes.append(f"The betas of {count(normal.sum(), 'sample')} with next to no tumour are as measured.")
    if not kept.all():
        notes.append(
            f"Left out of the corrected betas, for too little tumour or no sound share: "
            f"{listing(shares.index[~kept])}."
        )
    return replace(samples, values=table, notes=(*samples.notes, *notes))


def _tumour_betas(values: Array, shares: Array, blood: Array, progress: Progress = silent) -> Array:
    """CpGs × the samples with enough tumour.

    Args:
        values: CpGs × samples, as measured. Samples without tumour show the other cells best.
        blood: each CpG's level in blood; NaN where it is not known.
    """
    scored = np.flatnonzero(~np.isnan(shares))
    shares = np.where(shares[scored] >= LITTLE_TUMOUR, shares[scored], 0)
    refitted = _refitted(values, scored, shares, blood)
    own = np.empty((len(values), np.count_nonzero(shares)))
    step = max(1, _BLOCK_VALUES // len(scored))
    for start in range(0, len(values), step):
        progress(start / len(values), "Correcting the betas")
        rows = slice(start, start + step)
        model = States(values[rows][:, scored], refitted, blood[rows])
        for _ in range(3):
            model.improve()
        own[rows] = model.tumour_levels()[:, shares > 0]
    return own


def _refitted(values: Array, scored: np.ndarray, shares: Array, blood: Array) -> Array:
    """The shares, moved within their doubt to where switched CpGs come out fully on or off."""
    known = evenly(np.flatnonzero(~np.isnan(blood)), MOST_CPGS)
    if len(known) < FEWEST_CPGS:
        return shares
    some = values[np.ix_(known, evenly(scored, 100))]
    rows = known[telling_cpgs(some.T, blood[known], _CPGS_FOR_SHARES)]
    model = States(values[np.ix_(rows, scored)], shares, blood[rows])
    low, high = (shares - _SHARE_DOUBT).clip(LITTLE_TUMOUR), (shares + _SHARE_DOUBT).clip(max=1)
    for _ in range(30):
        model.improve((low * (shares > 0), high * (shares > 0)))
    return model.shares.astype(float)
