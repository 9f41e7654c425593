"""What the methods that score gene sets within each sample have in common."""

from functools import partial

import numpy as np
import pandas as pd

from ..kernels.ssgsea import ssgsea
from ..model import Array, InputError, Option, Problem
from ..model.messages import choose
from ..parallel import in_parallel
from ..tumour.rna.blocks import AsNeeded

CANCER = Option("cancer", "", "The cancer's TCGA code, such as LUAD, BRCA or OV. It must be given.")


def named_cancer(problem: Problem, known: pd.Series) -> str:
    """The option ``cancer``, checked against the cancers that the panel has genes for."""
    cancers = sorted(known.unique())
    if not problem.options["cancer"]:
        raise InputError(
            f"The genes of {problem.panel.name} differ by cancer. Set the option cancer, as in "
            f"--option cancer=LUAD, to one of: {', '.join(cancers)}."
        )
    return choose(problem.options["cancer"], cancers, "cancer")


def enrichment_scores(problem: Problem, members: pd.DataFrame, *, whole_ranks: bool = False) -> Array:
    """Samples × sets. ``members`` is genes × sets of 0 and 1; each sample is ranked on those genes."""
    values = problem.samples.values
    rows = values.index.get_indexer(members.index)
    blocks = AsNeeded(lambda at: values.iloc[rows, at].to_numpy(float).T.copy(), values.shape[1])
    score = partial(ssgsea, members.to_numpy(float), ties_in_order=True, whole_ranks=whole_ranks)
    return np.vstack(list(in_parallel(score, blocks, problem.progress, "Ranking genes")))
