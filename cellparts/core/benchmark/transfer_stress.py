"""How transfer copes with wrong and with few pairs (the two curves of Liu 2022), on simulated biopsies."""

import numpy as np
import pandas as pd

from ..methods.transfer.training.inputs import rna_side
from ..methods.transfer.training.train import SEED, train_transfer
from ..model import InputError, Panel, Progress, Samples, portion, silent
from ..pipeline import estimate
from ..scoring.accuracy import score
from ..simulate.ovarian import ovarian_pairs, ovarian_rna_reference

MISPAIRED = (0.0, 0.25, 0.5, 0.75, 1.0)
PAIRS = (50, 100, 200, 300, 450)

_TESTED = 150


def stress_transfer(*, seed: int = 0, progress: Progress = silent) -> pd.DataFrame:
    """One row for each point of the curves "mispaired" and "pairs".

    ``pearson`` (the mean over types) and ``rmse`` are against the true shares of further biopsies.
    Where training was ``refused``, they are those of the model that it would have been.
    """
    seed = int(SEED.parse(seed))
    betas, expression, _ = ovarian_pairs(max(PAIRS), seed=2 * seed)
    unseen, _, truth = ovarian_pairs(_TESTED, seed=2 * seed + 1)
    shares = rna_side(expression, ovarian_rna_reference(), None, None, portion(progress, 0, 0.25)).values
    points = [("mispaired", max(PAIRS), share) for share in MISPAIRED] + [
        ("pairs", size, 0.0) for size in PAIRS
    ]
    found: dict[tuple[int, float], dict[str, object]] = {}
    for done, (_, size, wrong) in enumerate(points):
        progress(0.25 + 0.75 * done / len(points), f"Training on {size} pairs, {wrong:.0%} of them wrong")
        if (size, wrong) not in found:
            order, moved = np.arange(size), round(wrong * size)
            order[:moved] = np.roll(order[:moved], 1)
            names = shares.index[:size]
            model, refused = _trained(betas.take(names), shares.iloc[order].set_axis(names), seed)
            overall = score(estimate(unseen, model)[0], truth).overall
            agreement = model.provenance.settings["agreement"]
            found[size, wrong] = {**overall[["pearson", "rmse"]], "agreement": agreement, "refused": refused}
    return pd.DataFrame(
        {"curve": curve, "pairs": size, "mispaired": wrong, **found[size, wrong]}
        for curve, size, wrong in points
    )


def _trained(betas: Samples, shares: pd.DataFrame, seed: int) -> tuple[Panel, bool]:
    try:
        return train_transfer(betas, fractions=shares, seed=seed), False
    except InputError:
        return train_transfer(betas, fractions=shares, least_agreement=-1, seed=seed), True
