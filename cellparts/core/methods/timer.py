"""TIMER: regression on purified immune profiles, after ComBat has joined them to the tumours."""

import numpy as np
import pandas as pd

from ..kernels.least_squares import Design
from ..model import Fit, Method, Problem, portion
from ..panels.rna_tables import TimerTables
from ..prepare.combat import combat
from ..tumour.rna.genes import shared_genes
from ._gene_sets import CANCER, named_cancer

_FEWEST_MARKERS = 12  # two for each type
_HIGHEST_DROPPED = 5


def solve(problem: Problem) -> Fit:
    """Scores can exceed one, and change with the other samples of the cohort."""
    tables, samples = TimerTables.of(problem.panel), problem.samples
    cancer = named_cancer(problem, tables.markers["cancer"])
    listed = pd.Index(tables.markers["gene"][tables.markers["cancer"] == cancer])
    values = samples.values
    usable = (values.max() > values.min()).to_numpy()
    scores = np.full((len(usable), problem.panel.centroids.shape[1]), np.nan)
    tumours = values.loc[:, usable].drop(_highest_genes(values.loc[:, usable]))
    genes = tumours.index.intersection(tables.profiles.index)
    markers = shared_genes(samples, listed.intersection(tables.profiles.index), _FEWEST_MARKERS, "TIMER")
    markers = markers.intersection(genes)
    if usable.any():
        joined = pd.concat({"tumour": tumours.loc[genes], "immune": tables.profiles.loc[genes]}, axis=1)
        batch = pd.Series(joined.columns.get_level_values(0))
        numbered = joined.set_axis(batch.index, axis=1)
        corrected = combat(numbered, batch, progress=portion(problem.progress, 0, 0.9))
        corrected = corrected.loc[markers].set_axis(joined.columns, axis=1)
        x = corrected["immune"].T.groupby(tables.profile_types["cell_type"]).median().T
        x = x[problem.panel.centroids.columns].to_numpy()
        scores[usable] = Design(x).fit_dropping_negatives(corrected["tumour"].to_numpy().T)
    measured = values.loc[markers].count().to_numpy()
    note = "TIMER's scores depend strongly on the other samples. Compare samples of one run, not types."
    statistics = {"markers": measured, "coverage": measured / len(listed)}
    return Fit(fractions=scores, unit="scores", statistics=statistics, notes=(note,))


def _highest_genes(values: pd.DataFrame) -> list[str]:
    """Each sample's five highest genes. Of tied ones, the later rows."""
    highest = (sample.nlargest(_HIGHEST_DROPPED, keep="last") for _, sample in values.items())
    return list({gene for sample in highest for gene in sample.index})


METHOD = Method(
    name="timer",
    title="TIMER",
    summary="Scores of six immune types in the named cancer, to compare the samples of one cohort.",
    citation="Li et al. 2016",
    solve=solve,
    modalities=("rna",),
    options=(CANCER,),
    needs=(TimerTables,),
    panel_kind="model",
    self_contained=True,
    usual_panel="timer",
)
