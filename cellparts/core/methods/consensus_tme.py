"""ConsensusTME: enrichment of gene sets that were curated for each cancer (Jiménez-Sánchez et al. 2019)."""

import numpy as np
import pandas as pd

from ..model import Fit, Method, Problem
from ..model.messages import listing
from ..model.method import said_of
from ..panels.rna_tables import CancerGeneSets
from ..tumour.rna.genes import shared_genes
from ._gene_sets import CANCER, enrichment_scores, named_cancer

_ENOUGH_GENES = 1000


def solve(problem: Problem) -> Fit:
    """Every gene is ranked. All scores are then divided by their range in this cohort."""
    sets, types = CancerGeneSets.of(problem.panel).cancer_sets, problem.panel.centroids.columns
    sets = sets[sets["cancer"] == named_cancer(problem, sets["cancer"])]
    members = pd.crosstab(sets["gene"], sets["cell_type"])
    markers = shared_genes(problem.samples, members.index, 1, "ConsensusTME's sets")
    values = problem.samples.values
    members = members.reindex(index=values.index, columns=types, fill_value=0)
    scores = enrichment_scores(problem, members, whole_ranks=True)
    scores /= np.fmax.reduce(scores, axis=None) - np.fmin.reduce(scores, axis=None)
    notes = ["ConsensusTME's scores are scaled by their range in this cohort. Compare samples, not types."]
    if len(absent := types[~members.any()]):
        notes.append(f"There is no score for {listing(absent)}: the samples hold none of those genes.")
    measured = values.loc[markers].count().to_numpy()
    few = f"Fewer than {_ENOUGH_GENES:,} genes were measured, which makes their ranks unsteady."
    return Fit(
        fractions=scores,
        unit="scores",
        statistics={"markers": measured, "coverage": measured / sets["gene"].nunique()},
        doubts=said_of(values.count() < _ENOUGH_GENES, few),
        notes=tuple(notes),
    )


METHOD = Method(
    name="consensus-tme",
    title="ConsensusTME",
    summary="Enrichment scores of 18 immune and stromal types, from gene sets for the named cancer.",
    citation="Jiménez-Sánchez et al. 2019",
    solve=solve,
    modalities=("rna",),
    options=(CANCER,),
    needs=(CancerGeneSets,),
    panel_kind="model",
    self_contained=True,
    usual_panel="consensus-tme",
)
