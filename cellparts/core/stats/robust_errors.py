"""A guard for interaction tests, which assume that every sample is equally noisy.

Such a test leans on the few samples that are richest in a cell type. If those also fit worst, the
ordinary standard error is too small. The shortfall is measured on the model without the interactions.
"""

import numpy as np
import pandas as pd

from ..model import Array
from .linear import Rows, blocks, fit_linear

TOLERATED = 1.3
"""Up to this typical variance ratio, ordinary errors stand."""
_BLOCKS_SAMPLED = 8


def variance_ratios(values: Rows, design: pd.DataFrame, terms: int, *, sampled: bool = False) -> Array:
    """Features × the design's first terms: a coefficient's sandwich (HC2) variance over its ordinary one.

    With ``sampled``, only a spread of the features is used.
    """
    matrix = design.to_numpy(float)
    inverse = np.linalg.pinv(matrix)
    weights, leverage = inverse[:terms].T ** 2, np.einsum("ij,ji->i", matrix, inverse)
    runs, ratios = blocks(values), []
    for rows in runs[:: max(1, len(runs) // _BLOCKS_SAMPLED) if sampled else 1]:
        block = values[rows]
        fit = fit_linear(block, design)
        squares = (block - fit.estimate @ matrix.T) ** 2 / np.maximum(1 - leverage, 1e-9)
        present = np.isfinite(squares)
        ordinary = fit.variance[:, None] * (present @ weights)
        ratios.append(np.where(present, squares, 0) @ weights / np.where(ordinary > 0, ordinary, np.nan))
    return np.concatenate(ratios)


def too_uneven(values: Rows, design: pd.DataFrame, terms: int) -> bool:
    """Whether the median feature's ratio is past ``TOLERATED`` for any of the terms."""
    return bool(
        (pd.DataFrame(variance_ratios(values, design, terms, sampled=True)).median() > TOLERATED).any()
    )
