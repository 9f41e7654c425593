"""ESTIMATE: how high a sample ranks its stromal and its immune genes (Yoshihara et al. 2013)."""

import numpy as np

from ..model import Fit, Method, Option, Problem
from ..model.method import said_of
from ..tumour.rna.genes import shared_genes
from ._gene_sets import enrichment_scores

_FEWEST_GENES = 1000
_ENOUGH_FOR_PURITY = 0.9  # scores grow with the number of genes, and the curve was fitted with all of them
_PHASE, _RATE = 0.6049872018, 0.0001467884


def solve(problem: Problem) -> Fit:
    """Two scores. Their sum, and on Affymetrix arrays the purity that it implies, join the diagnostics."""
    samples, sets = problem.samples, problem.panel.centroids
    genes = shared_genes(samples, sets.index, _FEWEST_GENES, "ESTIMATE")
    scores = enrichment_scores(problem, sets.loc[genes])
    measured = samples.values.count().to_numpy() - samples.values.drop(genes).count().to_numpy()
    total = scores.sum(axis=1)
    statistics = {"markers": measured, "coverage": measured / len(sets), "estimate": total}
    notes, doubts = ["ESTIMATE's scores compare the samples of one study. They are not shares."], {}
    if problem.options["affymetrix"]:
        # Below this angle the published curve turns down again, and would call the purest samples impure.
        angle = np.maximum(_PHASE + _RATE * total, 0)
        statistics["purity"] = np.where(angle <= np.pi / 2, np.cos(angle), np.nan)
        notes.append(
            "The purity counts everything that is neither stromal nor immune, even normal epithelium."
        )
        few = "The purity curve was made for all of ESTIMATE's genes, and this sample lacks over a tenth."
        doubts = said_of(measured < _ENOUGH_FOR_PURITY * len(sets), few)
    return Fit(fractions=scores, unit="scores", statistics=statistics, doubts=doubts, notes=tuple(notes))


METHOD = Method(
    name="estimate",
    title="ESTIMATE",
    summary="Stromal and immune scores of a tumour, and its purity on Affymetrix arrays.",
    citation="Yoshihara et al. 2013",
    solve=solve,
    modalities=("rna",),
    options=(Option("affymetrix", False, "The samples are tumours on Affymetrix arrays: also give purity."),),
    panel_kind="model",
    self_contained=True,
    usual_panel="estimate",
)
