"""A panel for COVE, from individual profiles or single cells."""

from functools import partial

import numpy as np
import pandas as pd

from ....model import Array, Cells, InputError, Panel, Progress, Reference, portion, silent
from ....model.panel_tables import CellSizes
from ....simulate.pseudobulk import rows_by_donor, rows_by_type, sum_cells
from ..model import Rows
from .calibration import calibrate
from .variation import learn, ranking

_CANDIDATES = 20_000
_FEWEST_CELLS = 5
_FEWEST_GROUPS, _MOST_GROUPS = 5, 60

Donors = dict[str, np.ndarray]


def fit_cove(
    reference: Reference | Cells,
    *,
    tumour: str | None = None,
    calibrated: bool = True,
    progress: Progress = silent,
) -> Panel:
    """Learn each type's centroid and spread, and calibrate the intervals on held-out donors.

    Args:
        reference: single cells, or profiles; of a whole array, the ``candidates`` are enough.
        tumour: the label of the tumour's profiles.
        calibrated: false skips the calibration, which takes most of the time, and gives no intervals.
    """
    progress(0, "Learning how individuals differ")
    if isinstance(reference, Cells):
        individuals, donors = _from_cells(reference)
        features, sizes = reference.genes, [CellSizes(cell_size=_cell_sizes(reference))]
    else:
        individuals, donors = _from_profiles(reference)
        features, sizes = reference.values.index, []
    modality = "rna" if isinstance(reference, Cells) else reference.modality
    learn_from = partial(learn, features=features, modality=modality, tumour=tumour)
    panel = learn_from(individuals).with_tables(*sizes)
    # Profiles of one donor cannot show the error on another.
    if not calibrated or all(len(set(own)) == 1 for own in donors.values()):
        return panel
    return panel.with_tables(
        calibrate(individuals, donors, features, learn_from, tumour, portion(progress, 0.2, 1))
    )


def candidates(mean: Array, variance: Array, *, betas: bool) -> Rows:
    """Of a whole array, the CpGs worth a closer look, and an even sample of the rest to learn trends from.

    Args:
        mean, variance: cell types × features.
    """
    features = mean.shape[1]
    if features <= _CANDIDATES or not betas:
        return np.arange(features)
    clear = ranking(mean, variance, variance.mean(axis=0) + 1e-3, _CANDIDATES // 2, betas=True)
    return np.union1d(clear, np.linspace(0, features - 1, _CANDIDATES // 2).astype(np.intp))


def _from_profiles(reference: Reference) -> tuple[dict[str, Array], Donors]:
    """A gap takes its type's mean. Expression is scaled to its type's mean total, which removes depth."""
    values, donor = reference.values.to_numpy(float).T, reference.sheet["donor"].to_numpy()
    betas = reference.modality == "methylation"
    if not betas and np.nanmin(values) < 0:
        raise InputError(
            f"{reference.name} has negative values, and COVE needs amounts. Use the pairwise strategy."
        )
    individuals, donors = {}, {}
    for name, members in reference.sheet.groupby("cell_type", sort=False).indices.items():
        block = values[members]
        if (gaps := np.isnan(block)).any():
            block = np.where(gaps, np.nanmean(block, axis=0), block)
        if not betas:
            totals = block.sum(axis=1, keepdims=True).clip(1e-100)
            block *= totals.mean() / totals
        individuals[str(name)], donors[str(name)] = block, donor[members]
    return individuals, donors


def _from_cells(cells: Cells) -> tuple[dict[str, Array], Donors]:
    individuals, donors, donor = {}, {}, cells.sheet["donor"].to_numpy()
    for name, rows in rows_by_type(cells).items():
        groups = _groups(cells, rows)
        totals = sum_cells(cells, groups)
        individuals[name] = 1e6 * totals / totals.sum(axis=1, keepdims=True).clip(1e-9)
        donors[name] = donor[[group[-1] for group in groups]]
    return individuals, donors


def _groups(cells: Cells, rows: Rows) -> list[Rows]:
    """One type's cells, a group for each donor. Donors with few cells are pooled, and a lone one is split."""
    by_donor = sorted(rows_by_donor(cells, rows).values(), key=len)
    fewest = max(_FEWEST_CELLS, len(rows) // _MOST_GROUPS if len(by_donor) > _MOST_GROUPS else 0)
    groups = [np.empty(0, np.intp)]
    for own in by_donor:
        if len(groups[-1]) >= fewest:
            groups.append(own)
        else:
            groups[-1] = np.concatenate([groups[-1], own])
    if len(groups) > 1 and len(groups[-1]) < fewest:
        groups[-2:] = [np.concatenate(groups[-2:])]
    return groups if len(groups) > 1 else np.array_split(rows, min(_FEWEST_GROUPS, len(rows)))


def _cell_sizes(cells: Cells) -> pd.DataFrame:
    """Each type's mRNA per cell, and the relative spread of that between donors, apart from their depth."""
    counts = pd.Series(cells.counts.sum(axis=1), cells.sheet.index, float)
    label = cells.labels
    donor = cells.sheet["donor"]
    relative = counts.groupby([label, donor]).transform("mean") / counts.groupby(label).transform("mean")
    relative /= relative.groupby(donor).transform("mean")
    return pd.DataFrame(
        {"size": counts.groupby(label).mean(), "spread": relative.groupby(label).std(ddof=0)}
    ).T
