"""The tumour's share of the cells: the views of its mRNA, turned into cells and joined.

docs/tumour-rna.md gives the reason for each constant, and says which were chosen with patients in view.
"""

from functools import partial

import numpy as np
import pandas as pd

from ...kernels.ssgsea import ranks
from ...model import Array, OverlapError, Panel, Progress, Samples, silent
from ...panels.pooled_tumours import EPITHELIUM, TUMOUR
from ...panels.rna_tables import PooledTumours
from ...parallel import in_parallel
from .blocks import AsNeeded
from .genes import shared_genes
from .signs import DIVISION_GENES, FEWEST_DIVISION_GENES
from .views import TYPICAL, Yardstick

FEWEST_GENES, FEWEST_MARKERS, FEWEST_SIGNATURE_GENES = 1000, 40, 10

TUMOUR_SIZE = 1.5
"""A tumour cell's mRNA in whole tissue, on the scale of ``MRNA_PER_CELL``. It was fitted to DNA purity."""

MRNA_PER_CELL = {
    "Fibroblast": 0.6,
    "Endothelium": 0.3,
    "Plasma cells": 1.0,
    "B cells": 0.25,
    "CD4 T cells": 0.15,
    "CD8 T cells": 0.15,
    "NK cells": 0.15,
    "Mast cells": 0.2,
    "Myeloid cells": 0.8,
}
"""Molecules in a cell over those in a malignant one, in the embedded lung cells; assumed for plasma cells."""

# The states' fit gives normal epithelium some malignant reads, and a tumour some normal ones.
_ALL_NORMAL, _ALL_MALIGNANT = 0.4, 0.8
RESTING, DIVIDING = 0.25, 0.5
"""The division genes' level, over that in the reference's tumours, in resting tissue and in most cancers."""

_SURROUNDING = list(TYPICAL)[1:]
_FIGURES = ["genes", "markers", "fit_r", "division", "by_markers", "by_signature", "by_states", "malignant"]
_COLUMNS = [TUMOUR, EPITHELIUM, *_SURROUNDING, *_FIGURES]


def measure_cells(
    samples: Samples, panel: Panel, progress: Progress = silent, *, tumour_size: float = TUMOUR_SIZE
) -> pd.DataFrame:
    """A row for each sample, which depends on no other sample. One that cannot be fitted is NaN.

    The columns are each type's share of the cells, and then: how many ``genes`` and ``markers`` were
    measured; the correlation ``fit_r`` of the logs with their fit; the level of ``division`` genes; the
    share of tumour and epithelium ``by_markers``, ``by_signature`` and ``by_states``; and the
    ``malignant`` part of that.
    """
    genes = shared_genes(samples, PooledTumours.of(panel).genes.index, FEWEST_GENES, f"panel {panel.name}")
    yardstick = Yardstick.of(panel, genes)
    if not _has_enough(yardstick):
        raise OverlapError(
            f"{samples.name} holds {len(genes):,} genes of panel {panel.name}, but too few of them mark "
            "immune and stromal cells, by which the tumour is measured. Give the table unfiltered."
        )
    values = samples.values
    rows = values.index.get_indexer(yardstick.genes.index[yardstick.measured])
    blocks = AsNeeded(lambda columns: values.iloc[rows, columns].to_numpy(float), values.shape[1])
    answers = in_parallel(
        partial(_measure_block, yardstick, tumour_size), blocks, progress, "Fitting samples"
    )
    return pd.DataFrame(np.vstack(list(answers)), values.columns, _COLUMNS)


def _has_enough(yardstick: Yardstick) -> bool:
    genes = yardstick.genes[yardstick.measured]
    marked = genes["marker"].sum() >= FEWEST_MARKERS and genes["signature"].sum() >= FEWEST_SIGNATURE_GENES
    return bool(len(genes) >= FEWEST_GENES and marked)


def _measure_block(yardstick: Yardstick, tumour_size: float, y: Array) -> Array:
    """Samples with gaps are fitted singly, each on its own genes."""
    answer = np.full((y.shape[1], len(_COLUMNS)), np.nan)
    present, varies = ~np.isnan(y), np.fmax.reduce(y) > np.fmin.reduce(y)
    if (whole := present.all(axis=0) & varies).any():
        answer[whole] = _measure(yardstick, tumour_size, y[:, whole])
    for sample in np.flatnonzero(varies & ~whole):
        if _has_enough(own := yardstick.on(present[:, sample])):
            answer[sample] = _measure(own, tumour_size, y[present[:, sample]][:, [sample]])[0]
    return answer


def _measure(yardstick: Yardstick, tumour_size: float, y: Array) -> Array:
    rank = ranks(np.ascontiguousarray(y.T))[0].T
    levels = yardstick.levels(rank)
    surrounding = yardstick.surrounding_cells(rank)
    cells = surrounding / np.array([MRNA_PER_CELL[name] for name in _SURROUNDING])[:, None]
    cells_per_mrna = cells.sum(axis=0) / surrounding.sum(axis=0)

    remainder = np.maximum(1 - surrounding.sum(axis=0), 0)
    views = [remainder, yardstick.tumour_by_signature(rank), np.full(len(remainder), np.nan)]
    division, malignant = _division(yardstick, levels), np.ones(len(remainder))
    if states := yardstick.malignant_and_normal(levels):
        views[2] = np.minimum(states[0] + states[1], 1)
        # Epithelium is normal only if it both looks normal and rests.
        by_likeness = np.interp(states[0] / views[2].clip(1e-30), [_ALL_NORMAL, _ALL_MALIGNANT], [0, 1])
        malignant = np.fmax(by_likeness, np.interp(division, [RESTING, DIVIDING], [0, 1]))
    mrna = np.array(views)
    as_cells = mrna / (mrna + (1 - mrna) * cells_per_mrna * tumour_size)
    # The states read low for a tumour unlike the reference's, so they only decide between the other views.
    counted = [*as_cells[:2], np.median(as_cells, axis=0)] if states else as_cells[:2]
    # A geometric mean, so that a view which finds no room for a tumour is not outvoted.
    epithelial = np.prod(counted, axis=0) ** (1 / len(counted))

    fitted = yardstick.profiles[yardstick.measured] @ np.vstack([remainder, surrounding])
    seen, fitted = (logs - logs.mean(axis=0) for logs in (np.log1p(levels), np.log1p(fitted)))
    correlation = (seen * fitted).sum(axis=0) / np.sqrt((seen**2).sum(axis=0) * (fitted**2).sum(axis=0))
    sizes = np.outer([len(y), yardstick.genes["marker"][yardstick.measured].sum()], np.ones(y.shape[1]))
    shares = [
        epithelial * malignant,
        epithelial * (1 - malignant),
        (1 - epithelial) * cells / cells.sum(axis=0),
    ]
    return np.vstack([*shares, sizes, correlation, division, as_cells, malignant]).T


def _division(yardstick: Yardstick, levels: Array) -> Array:
    """The division genes' level over that in the reference's tumours, or NaN if too few were measured."""
    held = yardstick.genes.index.isin(DIVISION_GENES.split()) & yardstick.measured
    if held.sum() < FEWEST_DIVISION_GENES:
        return np.full(levels.shape[1], np.nan)
    folds = (levels[held[yardstick.measured]] + 1) / (yardstick.profiles[held, :1] + 1)
    return np.exp(np.log(folds).mean(axis=0))
