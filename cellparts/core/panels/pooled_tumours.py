"""The panels of ``tumour-rna``: four cancers' single cells, pooled into the cell types that they share."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import pandas as pd

from ..io.catalogue import Entry, fetched_files
from ..io.gene_tables import gene_tables
from ..io.upload import Upload
from ..model import Panel
from ..model.tree import classify
from .gene_sets import estimate_signatures
from .instaprism import read_states
from .published import listed_panel
from .rna_tables import PooledTumours

TUMOUR, EPITHELIUM = "Tumour", "Epithelium"

_TISSUES = {"BRCA": "breast", "LUAD": "lung", "RCC": "kidney", "SKCM": "skin"}
_NAMES = {  # by key in the cell-type tree; the first that holds a state names it
    "tumour": TUMOUR,
    "epithelium": EPITHELIUM,
    "fibroblast": "Fibroblast",
    "mural": "Fibroblast",
    "endothelium": "Endothelium",
    "plasma": "Plasma cells",
    "b": "B cells",
    "cd4": "CD4 T cells",
    "cd8": "CD8 T cells",
    "nk": "NK cells",
    "mast": "Mast cells",
    "myeloid": "Myeloid cells",
}
# The references' B and T cells are finer than their type names say: their state names tell them apart.
_FINER = {"plasma": "plasma", "nk_cell": "nk", "cd8": "cd8", "cd4|regulatory": "cd4"}
_OTHER = "Other"

# Mitochondrial, ribosomal, antibody and haemoglobin genes follow the library's preparation, not its cells.
_ERRATIC = r"MT-|RP[LS]\d|RPLP|RPSA|IG[HKL][VCJGAM]|HB[AB]"
_MARKER_FOLD, _MARKER_LEVEL = 10, 30  # times its level in tumours, and per million


def pooled_panel(listed: Entry, files: Sequence[Upload]) -> Panel:
    """The pooled types, and the states of the entry's own tissue where one of the four cancers is of it."""
    states, types, centroids, genes = _pooled()
    genes = genes.assign(signature=genes.index.isin(estimate_signatures(files[-1]).stack()))
    tissue, tables = listed.panel.get("tissue"), PooledTumours(genes=genes)
    if tissue in states:
        own_types = types[tissue].to_frame("cell_type")
        tables = replace(tables, tissue_states=states[tissue].loc[genes.index], tissue_state_types=own_types)
        if (normal := types[tissue] == EPITHELIUM).any():
            centroids = centroids.copy()
            centroids.insert(1, EPITHELIUM, states[tissue].loc[:, normal].mean(axis=1))
    return listed_panel(listed, centroids.fillna(0)).with_tables(tables)


@cache
def _pooled() -> tuple[dict[str, pd.DataFrame], dict[str, pd.Series], pd.DataFrame, pd.DataFrame]:
    """By tissue, the states per million and their types; the pooled centroids; and the genes to fit."""
    *files, _ = fetched_files("tumour-rna")
    references = {_TISSUES[file.name.partition("_")[0]]: read_states(file) for file in files}
    coding = shared = gene_tables().coding.sort_values()
    for reference in references.values():
        shared = shared.intersection(reference.states.index)
    shared = shared[~shared.str.match(_ERRATIC)]
    states, types = {}, {}
    for tissue, reference in references.items():
        table = reference.states.loc[coding.intersection(reference.states.index)]
        states[tissue] = table * (1e6 / table.loc[shared].sum())
        types[tissue] = pd.Series({state: _pooled_type(of, state) for state, of in reference.types.items()})

    # Each cancer counts once, however many states it has.
    by_tissue = pd.concat({tissue: states[tissue].T.groupby(types[tissue]).mean() for tissue in states})
    names = [name for name in dict.fromkeys(_NAMES.values()) if name != EPITHELIUM]
    centroids = by_tissue.groupby(level=1).mean().loc[names].T.sort_index()

    malignant = pd.concat([states[it].loc[shared, types[it] == TUMOUR] for it in states], axis=1)
    in_tumours = by_tissue.xs(TUMOUR, level=1)[shared].max().clip(lower=malignant.quantile(0.9, axis=1))
    elsewhere = centroids.loc[shared].drop(columns=TUMOUR).max(axis=1)
    is_marker = (elsewhere > _MARKER_FOLD * in_tumours) & (elsewhere > _MARKER_LEVEL)
    median = malignant.median(axis=1)
    genes = pd.DataFrame({"marker": is_marker, "median_tumour": median * (1e6 / median.sum())})
    return states, types, centroids, genes


def _pooled_type(cell_type: str, state: str) -> str:
    node = classify(cell_type)
    if node and node.within("lymphocyte"):
        finer = (key for words, key in _FINER.items() if re.search(words, state, re.IGNORECASE))
        node = classify(next(finer, node.key))
    return next((name for key, name in _NAMES.items() if node and node.within(key)), _OTHER)
