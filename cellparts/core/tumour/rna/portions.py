"""The share of each gene's reads that came from the types marked in ``counted``, samples × types."""

import numpy as np
import pandas as pd

from ...model import Array, Progress, Result
from ...panels.pooled_tumours import EPITHELIUM, TUMOUR
from .blocks import column_blocks
from .prism import fit_prism
from .share import MRNA_PER_CELL, TUMOUR_SIZE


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
