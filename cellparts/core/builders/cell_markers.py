"""Marker genes of each cell type: one against the rest, by the Wilcoxon rank-sum test."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array, diags_array

from ..model import Array, Cells, Progress, portion, silent
from ..parallel import in_parallel
from ..simulate.pseudobulk import rows_by_type

MOST_CELLS_TESTED = 1000
"""Of each type. Rates and fold changes use every cell."""

_WANTED = 10
_LIMITS = ((0.25, 1.0), (0.2, 0.75), (0.15, 0.5), (0.1, 0.25))  # detection rate and log2 fold change
_CELLS_AT_ONCE, _GENES_AT_ONCE = 500, 200


def find_markers(cells: Cells, *, seed: int = 0, progress: Progress = silent) -> dict[str, pd.Index]:
    """The genes that are up in one type and in no other. Limits relax until a type has ten."""
    rows, random = rows_by_type(cells), np.random.default_rng(seed)
    detected, change = _contrasts(cells, rows)
    candidates = np.flatnonzero(((detected >= _LIMITS[-1][0]) & (change >= _LIMITS[-1][1])).any(axis=0))
    tested = [random.permutation(members)[:MOST_CELLS_TESTED] for members in rows.values()]
    labels = np.repeat(np.arange(len(rows)), [len(members) for members in tested])
    counts = cells.counts[np.concatenate(tested)]
    values = (diags_array(_scales(counts)) @ counts[:, candidates]).tocsc()
    blocks = [slice(start, start + _GENES_AT_ONCE) for start in range(0, len(candidates), _GENES_AT_ONCE)]
    p = np.ones_like(change)
    tests = in_parallel(
        lambda block: rank_sum_p(values[:, block], labels),
        blocks,
        portion(progress, 0.2, 1),
        "Finding marker genes",
        local=True,
    )
    for block, answer in zip(blocks, tests, strict=True):
        p[:, candidates[block]] = answer
    chosen = np.array([_passing(*figures) for figures in zip(detected, change, p, strict=True)])
    chosen &= chosen.sum(axis=0) == 1
    return {name: cells.genes[passed] for name, passed in zip(rows, chosen, strict=True)}


def rank_sum_p(values: csc_array, labels: np.ndarray) -> Array:
    """Types × genes: two-sided p of each type against the rest, corrected for ties and continuity.

    Only non-zero values are ranked: a gene's zeros are one tie at the bottom. SciPy's test is not used
    because it needs the counts dense.
    """
    from scipy.special import ndtr

    cells, genes = values.shape
    sizes = np.bincount(labels)[:, None]
    zeros = cells - np.diff(values.indptr).astype(float)
    gene = np.repeat(np.arange(genes), np.diff(values.indptr))
    # Positive floats sort as their bits do, so one integer orders by gene and then by value.
    keys = gene.astype(np.int64) << 32 | values.data.astype(np.float32).view(np.int32)
    distinct, run, tied = np.unique(keys, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(tied) - (tied - 1) / 2)[run] - values.indptr[gene] + zeros[gene]
    above_zero = ranks - (zeros[gene] + 1) / 2
    sums = np.bincount(labels[values.indices] * genes + gene, above_zero, len(sizes) * genes).reshape(
        -1, genes
    )
    excess = sums + sizes * (zeros - cells) / 2
    ties = zeros**3 - zeros + np.bincount(distinct >> 32, tied.astype(float) ** 3 - tied, genes)
    variance = sizes * (cells - sizes) / 12 * (cells + 1 - ties / (cells * (cells - 1)))
    return 2 * ndtr(-np.maximum(np.abs(excess) - 0.5, 0) / np.sqrt(np.maximum(variance, 1e-12)))


def _scales(counts: csr_array) -> np.ndarray:
    """What brings each cell to a total of 10,000."""
    return (1e4 / np.maximum(counts.sum(axis=1), 1e-9)).astype(np.float32)


def _contrasts(cells: Cells, rows: dict[str, np.ndarray]) -> tuple[Array, Array]:
    """Types × genes: the share of a type's cells that show a gene, and its log2 fold change over the rest."""
    seen, totals = np.zeros((2, len(rows), len(cells.genes)))
    for number, members in enumerate(rows.values()):
        for start in range(0, len(members), _CELLS_AT_ONCE):
            block = cells.counts[members[start : start + _CELLS_AT_ONCE]]
            totals[number] += _scales(block) @ block
            block.data[:] = block.data > 0
            seen[number] += block.sum(axis=0)
    sizes = np.array([[len(members)] for members in rows.values()])
    rest = np.maximum(totals.sum(axis=0) - totals, 0) / (sizes.sum() - sizes)
    return seen / sizes, np.log2(totals / sizes + 1) - np.log2(rest + 1)


def _passing(detected: Array, change: Array, p: Array) -> np.ndarray:
    for least_detected, least_change in _LIMITS:
        raised = (detected >= least_detected) & (change >= least_change)
        for significant in (p * len(p) < 0.05, p < 0.01):
            if (raised & significant).sum() >= _WANTED:
                return raised & significant
    return raised & significant
