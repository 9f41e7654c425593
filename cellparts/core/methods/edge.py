"""The tumour share from betas alone, and the normal cells' types where the panel has them."""

import pandas as pd

from ..model import Fit, Method, Option, Panel, Problem
from ..tumour.methylation.fit import fit_cohort
from ..tumour.methylation.tables import MOST_CPGS, Atlas, NormalCells

_MOST_MARKERS = 1000  # of normal cells


def solve(problem: Problem) -> Fit:
    """See ``tumour.methylation``."""
    return fit_cohort(problem.samples, problem.panel, **problem.options, progress=problem.progress)


def features(panel: Panel) -> pd.Index:
    """The markers of normal cells, and then every CpG whose level in blood is known."""
    tables = NormalCells.find(panel)
    markers = [tables.normal_cells, panel.second.panel.centroids] if tables and panel.second else []
    return pd.Index([], dtype=str).append([table.index for table in (*markers, Atlas.of(panel).cpgs)])


METHOD = Method(
    name="edge",
    title="Tumour share from betas alone",
    summary="Reads the tumour's share from how far its switched CpGs have moved. It needs no reference.",
    citation="Cellparts; normal cells by HEpiDISH (Zheng et al. 2018)",
    solve=solve,
    modalities=("methylation",),
    options=(
        Option("normal_group", "", "The samples that are free of tumour, as COLUMN=VALUE, or none."),
        Option("patient", "", "The sheet's column that says which samples come from one patient."),
    ),
    needs=(Atlas,),
    panel_kind="model",
    self_contained=True,
    features=features,
    most_features=MOST_CPGS + _MOST_MARKERS,
    usual_panel="tumour",
)
