"""Random compositions: Dirichlet shares under a cap on the immune total, and series for detection limits."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ..model import Array, InputError
from ..model.labels import immune_types
from ..model.messages import listing

SPIKES = (0.005, 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.11, 0.15, 0.2, 0.3, 0.45)
"""The true shares at which detection is tried."""


def compositions(
    cell_types: Sequence[str],
    number: int,
    *,
    immune_cap: float | None = None,
    exact: bool = False,
    concentration: float = 1.0,
    immune: Collection[str] | None = None,
    seed: int | Sequence[int] = 0,
) -> pd.DataFrame:
    """Mixtures × cell types, from a symmetric Dirichlet given that the immune total is under the cap.

    The immune total of a Dirichlet is Beta-distributed and independent of how either part divides, so
    it is drawn from the truncated Beta and nothing is rejected. One seed gives the same mixtures under
    every cap, apart from that total.

    Args:
        immune_cap: the largest immune share, from 0 to 1; None for no cap.
        exact: the immune total is the cap itself.
        concentration: under 1, a few types dominate each mixture; over 1, shares are more even.
        immune: the immune types, where their names do not say.
    """
    names = pd.Index(cell_types)
    capped = names.isin(immune_types(names) if immune is None else immune)
    if not concentration > 0:
        raise InputError(f"The concentration must be above 0, not {concentration:g}.")
    rng = np.random.default_rng(seed)
    if immune_cap is None:
        return pd.DataFrame(rng.dirichlet(np.full(len(names), concentration), number), columns=names)
    _check_cap(immune_cap, names, capped, exact=exact)
    chance = rng.random(number)
    if capped.all() or not capped.any():
        total = np.full(number, float(capped.all()))
    elif exact:
        total = np.full(number, immune_cap)
    else:
        total = _truncated_beta(
            immune_cap, concentration * capped.sum(), concentration * (~capped).sum(), chance
        )
    shares = np.zeros((number, len(names)))
    for part, weight in ((capped, total), (~capped, 1 - total)):
        if part.any():
            shares[:, part] = weight[:, None] * rng.dirichlet(np.full(part.sum(), concentration), number)
    return pd.DataFrame(shares, columns=names)


def spike_ins(backgrounds: pd.DataFrame, cell_type: str, shares: Sequence[float] | Array) -> pd.DataFrame:
    """Each background with one type set to the share beside it, and the rest scaled to fill the sample."""
    share = np.asarray(shares, dtype=float)
    others = backgrounds.drop(columns=cell_type) + 1e-12
    rest = others.mul((1 - share) / others.sum(axis=1), axis=0)
    return rest.assign(**{cell_type: share})[backgrounds.columns]


def _check_cap(cap: float, names: pd.Index, capped: np.ndarray, *, exact: bool) -> None:
    if not 0 <= cap <= 1:
        raise InputError(f"The immune cap must be a share from 0 to 1, such as 0.25 for 25%, not {cap:g}.")
    if capped.all() and cap < 1:
        raise InputError(
            f"An immune cap of {cap:.0%} is impossible: every cell type is immune ({listing(names, 10)}). "
            "Add profiles of another type, such as tumour or fibroblasts, or set no cap."
        )
    if exact and cap > 0 and not capped.any():
        raise InputError(
            f"An immune share of exactly {cap:.0%} is impossible: none of {listing(names, 10)} is known "
            "as an immune type. Say which are immune, or set no cap."
        )


def _truncated_beta(cap: float, a: float, b: float, chance: Array) -> Array:
    """Quantiles of Beta(a, b), given that it is at most the cap."""
    from scipy.special import betainc, betaincinv

    reach = betainc(a, b, cap)
    if cap > 0 and reach < 1e-250:
        raise InputError(
            f"With shares this even, an immune total under {cap:.1%} is all but impossible. Lower the "
            "concentration, or ask for exactly that total."
        )
    return np.minimum(betaincinv(a, b, chance * reach), cap)
