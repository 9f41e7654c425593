"""Expectation maximisation for reads drawn from a mixture of profiles, for a block of samples at once."""

import numpy as np

from ..model import Array

_GENES_AT_ONCE = 512  # so that both products of a round find their numbers in the processor's cache


def mixture_shares(
    profiles: Array, y: Array, rounds: int, *, own: Array | None = None, raised_by: Array | float = 0.0
) -> tuple[Array, Array]:
    """Each profile's share of each sample's reads, and the same one round earlier: profiles × samples.

    The shares start equal. There is no stopping rule, so a sample's answer does not depend on its block.

    Args:
        profiles: genes × profiles, all columns of one total. The work is done in their precision.
        y: genes × samples. A sample is fitted on the genes where it is not NaN.
        own: genes × samples: one more profile, which differs for each sample. Its share is the last row.
        raised_by: with ``own``, what each sample adds to every entry of every profile.
    """
    missing = np.isnan(y)
    y = np.where(missing, 0, y).astype(profiles.dtype, order="C")
    common, size = profiles.shape[1], profiles.shape[1] + (own is not None)
    measured = np.ones((size, y.shape[1]), y.dtype)  # the part of each profile that a sample has values for
    if missing.any():
        measured[:common] -= profiles.T @ missing / np.maximum(profiles.sum(axis=0), 1e-30)[:, None]
    shares = before = np.full_like(measured, 1 / size)
    least = np.sqrt(np.finfo(y.dtype).tiny)  # products of smaller numbers are very slow
    parts = [slice(start, start + _GENES_AT_ONCE) for start in range(0, len(y), _GENES_AT_ONCE)]
    with np.errstate(invalid="ignore", divide="ignore"):  # an empty sample comes out as NaN
        y /= y.sum(axis=0)
        for _ in range(rounds):
            gain = np.zeros_like(shares)
            for genes in parts:
                expected = profiles[genes] @ shares[:common]
                if own is not None:
                    expected += own[genes] * shares[-1] + raised_by * shares.sum(axis=0)
                ratio = np.divide(y[genes], expected, out=expected)
                gain[:common] += profiles[genes].T @ ratio
                if own is not None:
                    gain[-1] += np.einsum("gs,gs->s", own[genes], ratio)
                    gain += raised_by * ratio.sum(axis=0)
            before, shares = shares, np.maximum(shares * gain / measured, least)
        return shares / shares.sum(axis=0), before / before.sum(axis=0)
