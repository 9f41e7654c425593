"""Cells that an RNA sample holds and its panel lacks, told from each lineage's best-known marker genes.

Between a panel and a sample from another platform, every gene differs by more than a missing cell type
would add, so residuals cannot show one. A lineage's own markers can: they are silent without it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..model import Panel
from ..model.method import rows_where
from ..model.tree import BLOOD_CELLS, TREE
from .findings import quantiles

_FEWEST_GENES = 1000  # a shorter table is a choice of markers, in which the lineages cannot be compared
_NOTABLE_SHARE = 0.07
_BACKGROUND_QUANTILE = 0.25
_MOSTLY = 0.8


@dataclass(frozen=True)
class Lineage:
    """A broad kind of cell.

    Attributes:
        key: its place in the cell-type tree. A column there, or below, is a profile of it.
        also_within: the other places in the tree whose column includes it.
        levels: its markers' rough expression in pure cells, in parts per million. Only the ratios
            between lineages matter, and only to within a factor of two or three.
    """

    name: str
    key: str
    also_within: tuple[str, ...]
    levels: dict[str, int]


_LYMPHOID, _MYELOID = ("lymphocyte", "immune"), ("myeloid", "immune")
LINEAGES = (
    Lineage(
        "epithelial or carcinoma cells",
        "epithelium",
        ("tumour",),
        {"EPCAM": 700, "KRT8": 1200, "KRT18": 1500, "KRT19": 1500, "CLDN4": 800},
    ),
    Lineage("melanocytes or melanoma", "tumour", (), {"PMEL": 3000, "MLANA": 1000, "TYR": 700}),
    Lineage(
        "fibroblasts",
        "fibroblast",
        (),
        {"COL1A1": 4000, "COL1A2": 4000, "COL3A1": 4000, "DCN": 6000, "LUM": 6000},
    ),
    Lineage("endothelial cells", "endothelium", (), {"VWF": 2000, "CDH5": 600, "CLDN5": 2000, "RAMP2": 2000}),
    Lineage("B cells", "b", _LYMPHOID, {"CD79A": 2000, "CD79B": 1000, "MS4A1": 1000, "CD19": 250}),
    Lineage("T cells", "t", _LYMPHOID, {"CD3D": 1500, "CD3E": 1500, "CD3G": 400}),
    Lineage("NK cells", "nk", _LYMPHOID, {"GNLY": 15000, "KLRD1": 1500, "KLRF1": 1200, "PRF1": 3000}),
    Lineage(
        "monocytes or macrophages",
        "monocytic",
        _MYELOID,
        {"CD14": 1200, "CD68": 1200, "AIF1": 2000, "MS4A7": 500, "LYZ": 8000},
    ),
    Lineage(
        "neutrophils",
        "neutrophil",
        ("granulocyte", *_MYELOID),
        {"FCGR3B": 4000, "CXCR1": 1500, "CXCR2": 2000},
    ),
    Lineage("mast cells", "mast", ("immune",), {"TPSAB1": 20000, "CPA3": 5000, "MS4A2": 1500, "HPGDS": 1500}),
)


def missing_lineages(values: pd.DataFrame, panel: Panel) -> dict[int, str]:
    """By sample, a sentence on the largest lineage that it holds and that the panel has no profile of."""
    lacking = [lineage for lineage in LINEAGES if not _in_panel(lineage, panel)]
    if len(values) < _FEWEST_GENES or not lacking:
        return {}
    background = background_level(values)
    amounts = pd.DataFrame({lineage.name: _amount(lineage, values, background) for lineage in LINEAGES})
    shares = amounts[[lineage.name for lineage in lacking]].div(amounts.sum(axis=1), axis=0).to_numpy()
    sentences = [
        f"Marker genes such as {', '.join([gene for gene in lineage.levels if gene in values.index][:3])} "
        f"show {lineage.name}, which the panel lacks. Their share has gone to the other types."
        for lineage in lacking
    ]
    return {row: sentences[shares[row].argmax()] for row in rows_where(shares.sum(axis=1) > _NOTABLE_SHARE)}


def background_level(values: pd.DataFrame) -> np.ndarray:
    """By sample, what a silent gene reads. A short table does not show it, and gets zero."""
    if len(values) < _FEWEST_GENES:
        return np.zeros(values.shape[1])
    return quantiles(values.iloc[:: len(values) // _FEWEST_GENES].to_numpy(float).T, _BACKGROUND_QUANTILE)


def _amount(lineage: Lineage, values: pd.DataFrame, background: np.ndarray) -> pd.Series:
    """What the lineage's median marker implies, so that one stray gene shows nothing."""
    levels = pd.Series(lineage.levels)
    above = (values.reindex(levels.index) - background).clip(lower=0)
    return above.div(levels, axis=0).median().fillna(0)


def _in_panel(lineage: Lineage, panel: Panel) -> bool:
    """Whether a column may be this lineage's profile.

    Tissue cells go by too many names to rule any out, so an unfamiliar column may be any of them, unless
    the panel is plainly of blood. Otherwise it counts only if one of the lineage's markers is highest there.
    """
    nodes = {name: panel.place(name) for name in {*panel.centroids.columns, *panel.cell_types}}
    if any(node and (node.within(lineage.key) or node.key in lineage.also_within) for node in nodes.values()):
        return True
    unfamiliar = [name for name, node in nodes.items() if node is None or node.key == "other"]
    blood = [node for node in nodes.values() if node and node.main.key in BLOOD_CELLS]
    of_blood = len(blood) + len(unfamiliar) == len(nodes) and len(blood) >= _MOSTLY * len(nodes)
    if unfamiliar and not of_blood and not TREE[lineage.key].within("immune"):
        return True
    markers = panel.centroids.loc[panel.centroids.index.intersection(list(lineage.levels))]
    return bool(markers.idxmax(axis=1).isin(unfamiliar).any())
