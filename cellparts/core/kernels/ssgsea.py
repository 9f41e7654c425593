"""Single-sample gene-set enrichment (ssGSEA; Barbie et al. 2009), for a block of samples at once."""

from typing import TYPE_CHECKING

import numpy as np

from ..model import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def ranks(y: Array) -> tuple[Array, Array]:
    """Each value's rank within its row, lowest first, in two ways. A missing value has rank 0.

    One sort serves both. SciPy's ``rankdata`` took 1.5 times as long, and ``scipy.stats`` is slow to import.

    Returns:
        The ranks with ties averaged, and with ties ordered so that the earlier gene ranks higher.
    """
    genes = y.shape[1]
    descending = np.argsort(-y, axis=1, kind="stable")  # NaN sorts last
    ordered = np.take_along_axis(y, descending, axis=1)
    starts = np.ones(y.shape, bool)
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    lengths = np.diff(np.flatnonzero(starts), append=y.size)
    position = (~np.isnan(y)).sum(axis=1, keepdims=True) - np.arange(genes, dtype=float)
    middle = np.repeat(position[starts] - (lengths - 1) / 2, lengths).reshape(y.shape)
    averaged, untied = np.empty(y.shape), np.empty(y.shape)
    np.put_along_axis(averaged, descending, middle.clip(0), axis=1)
    np.put_along_axis(untied, descending, position.clip(0), axis=1)
    return averaged, untied


def ssgsea(
    members: "Array | csr_array", y: Array, *, ties_in_order: bool = False, whole_ranks: bool = False
) -> Array:
    """Samples × sets, given genes × sets of 0 and 1. An empty set or a constant sample scores NaN.

    The score sums a running difference down the ranking. A gene adds to that sum as many times as
    its rank from the bottom, so the walk becomes a few matrix products.

    Args:
        ties_in_order: walk through tied genes in their given order, as the R programs do. By default
            they share their mean position, so that the order of the genes does not matter.
        whole_ranks: round averaged ranks down before weighting by them, as GSVA 1.46 does.
    """
    averaged, untied = ranks(y)
    steps = untied if ties_in_order else averaged
    present = (averaged > 0).astype(float)
    genes = present.sum(axis=1, keepdims=True)
    weights = np.sqrt(np.sqrt(np.floor(averaged) if whole_ranks else averaged))
    with np.errstate(invalid="ignore", divide="ignore"):
        inside = (weights * steps) @ members / (weights @ members)
        outside = (genes * (genes + 1) / 2 - steps @ members) / (genes - present @ members)
    varied = averaged.max(axis=1, keepdims=True) > (genes + 1) / 2
    return np.where(varied, inside - outside, np.nan)
