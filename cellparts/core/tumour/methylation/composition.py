"""Dividing what is not tumour among normal cells, by HEpiDISH's two stages (Zheng et al. 2018)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...kernels.huber import huber
from ...kernels.least_squares import Design
from ...model import Array, Panel
from .tables import NormalCells

_FEWEST_MAIN, _ENOUGH_IMMUNE = 15, 50


@dataclass(frozen=True, eq=False)
class Composition:
    """Samples × cell types that sum to 1, with the types whose figures are too rough for any finding."""

    fractions: pd.DataFrame
    rough: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def composition(tumour: Array, betas: pd.DataFrame, panel: Panel) -> Composition:
    """The tumour share, and the rest divided as finely as the samples' markers allow."""
    undivided = pd.DataFrame({"Tumour": tumour, "Non-tumour": 1 - tumour})
    if (tables := NormalCells.find(panel)) is None or panel.second is None:
        return Composition(undivided)
    main, held = _stage(tables.normal_cells, betas, _FEWEST_MAIN)
    if main is None:
        note = f"The samples hold {held} of HEpiDISH's {len(tables.normal_cells)} main markers"
        return Composition(undivided, notes=(f"{note}, too few to divide the cells that are not tumour.",))

    # HEpiDISH knows no tumour, and books a carcinoma as epithelium. Of other tumours it books much as
    # fibroblasts. So the tumour is taken out of the types in that order.
    remaining = np.maximum(main.to_numpy().cumsum(axis=1) - tumour[:, None], 0)
    fractions = pd.DataFrame(np.diff(remaining, axis=1, prepend=0), columns=main.columns)
    fractions.insert(0, "Tumour", tumour)
    notes = []
    if held < len(tables.normal_cells) // 4:
        notes.append(f"Epithelium, fibroblasts and the immune total rest on only {held} markers.")

    immune = panel.second.panel.centroids
    subtypes, held = _stage(immune, betas, immune.shape[1] + 1)
    few = f"The samples hold {held} of the {len(immune)} markers of immune types"
    if subtypes is None:
        notes.append(f"{few}, so the immune cells are not divided.")
        return Composition(fractions.rename(columns={panel.second.parent: "Immune"}), notes=tuple(notes))
    total = fractions.pop(panel.second.parent)
    # A sample that the second stage cannot fit keeps its immune total, divided as in the others.
    fractions[immune.columns] = subtypes.fillna(subtypes.mean()).mul(total, axis=0)
    if held >= _ENOUGH_IMMUNE:
        return Composition(fractions, notes=tuple(notes))
    notes.append(f"{few}: trust only the sum of those types.")
    return Composition(fractions, tuple(immune.columns), tuple(notes))


def _stage(centroids: pd.DataFrame, betas: pd.DataFrame, fewest: int) -> tuple[pd.DataFrame | None, int]:
    """Shares by robust regression, and how many markers most samples have. None if that is too few."""
    y = betas.reindex(centroids.index)
    y = y[y.notna().any(axis=1)]
    held = int(y.count().median())
    if held < fewest:
        return None, held
    x = centroids.loc[y.index].to_numpy(float)
    design = Design(np.column_stack([x, np.ones(len(x))]) if held >= 2 * fewest else x)
    fitted = huber(design, np.ascontiguousarray(y.to_numpy(float).T), tolerance=1e-4)[0][:, : x.shape[1]]
    shares = pd.DataFrame(fitted.clip(0), columns=centroids.columns)
    return shares.div(shares.sum(axis=1).replace(0, np.nan), axis=0), held
