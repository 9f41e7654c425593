"""The share of each gene's reads that came from the types marked in ``counted``, samples × types."""

import numpy as np
import pandas as pd

from ...model import Array, Progress, Result
from ...model.tree import CellType
from ...panels.pooled_tumours import EPITHELIUM, TUMOUR
from .blocks import column_blocks
from .prism import fit_prism
from .share import MRNA_PER_CELL, TUMOUR_SIZE

# Whole tissue holds cells that single-cell references lack, or catch few of. Their RNA leaks into every
# droplet, so a reference shows these genes at much the same level in all types, as it does housekeeping
# genes, and would give them to the largest. Each list is keyed by the places in the tree that do express it.
_GENES_OF_UNCAUGHT_CELLS = {
    ("erythroid",): "HBA1 HBA2 HBB HBD HBG1 HBG2 HBM ALAS2 AHSP SLC4A1 EPB42 GYPA GYPB HEMGN RHAG SPTA1 KLF1",
    ("platelet", "immune"): "PF4 PPBP GP6 GP9 ITGA2B MPIG6B TREML1 TUBB1",
    # Granulocytes.
    ("immune",): "FCGR3B CXCR1 CSF3R PROK2 CMTM2 MMP25 ADGRG3 CEACAM3 CEACAM8 DEFA1 DEFA3 DEFA4 CLC EPX",
    ("fat",): "ADIPOQ PLIN1 PLIN4 CIDEA LEP TRARG1",
    # Striated muscle, which has no place in the tree.
    (): "ACTA1 CKM MYH1 MYH2 MYH7 MYL1 MYL2 TNNT3 CASQ1 MYOZ1 NRAP",
}


def foreign_genes(cell_type: CellType | None) -> list[str]:
    """Genes that this type does not express, whatever a reference shows. An unfamiliar type may give any."""
    if cell_type is None or cell_type.key == "other":
        return []
    foreign = []
    for sources, genes in _GENES_OF_UNCAUGHT_CELLS.items():
        if cell_type.main.key not in sources:
            foreign += genes.split()
    return foreign


def mrna_shares(result: Result) -> pd.DataFrame:
    """Samples × types: the fractions as shares of mRNA."""
    if result.unit == "mrna":
        return result.fractions
    sizes = pd.Series({**MRNA_PER_CELL, TUMOUR: TUMOUR_SIZE, EPITHELIUM: TUMOUR_SIZE})  # as in the fit
    mrna = result.fractions * sizes[result.fractions.columns]
    return mrna.div(mrna.sum(axis=1), axis=0)


def by_centroids(result: Result, counted: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    """Genes × samples, by the pooled reference."""
    assert result.samples is not None
    centroids, mrna = result.panel.centroids, mrna_shares(result)
    # The tumour's level serves where there is none for epithelium: a panel may have no such type, and its
    # zeros are genes that the tissue's reference leaves out, such as the ribosomal ones.
    epithelium = centroids.get(EPITHELIUM, centroids[TUMOUR])
    centroids = centroids.assign(**{EPITHELIUM: epithelium.where(epithelium > 0, centroids[TUMOUR])})
    profiles = centroids.loc[result.samples.values.index.intersection(centroids.index), mrna.columns]
    profiles = profiles[profiles.any(axis=1)]
    # Epithelium that stands in for tumour is split by the tumour's profile too. Otherwise every difference
    # between the two references would come out as one between the patients' tumours and normal tissue.
    if EPITHELIUM in mrna:
        moved = mrna[EPITHELIUM] * (counted[TUMOUR] & counted[EPITHELIUM])
        mrna = mrna.assign(**{TUMOUR: mrna[TUMOUR] + moved, EPITHELIUM: mrna[EPITHELIUM] - moved})
    return (profiles @ (mrna * counted).T / (profiles @ mrna.T)).fillna(0)


def by_states(result: Result, counted: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    """The same by InstaPrism's states. A result does not keep their shares, so they are fitted again."""
    assert result.samples is not None
    prism = fit_prism(result.samples, result.panel, result.options, progress)
    chosen: Array = counted[prism.types].to_numpy().T
    portions = [prism.portion_of(chosen[:, columns], columns) for columns in column_blocks(len(counted))]
    return pd.DataFrame(np.hstack(portions), prism.genes, counted.index)
