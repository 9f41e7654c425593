"""MCP-counter: a population's score is the mean expression of its marker genes."""

import numpy as np

from ..model import Fit, Method, Option, Problem
from ..model.messages import listing


def solve(problem: Problem) -> Fit:
    """Average the markers that each sample has. A population with none has no score."""
    values = np.log2(problem.y + 1) if problem.options["log"] else problem.y
    markers = ~np.isnan(values) @ problem.x
    scores = np.nan_to_num(values) @ problem.x / np.where(markers > 0, markers, np.nan)
    unit = "log2(expression + 1)" if problem.options["log"] else "expression"
    notes = [f"A score is the mean {unit} of a population's markers. Compare samples, not populations."]
    if len(absent := problem.panel.centroids.columns[~problem.x.any(axis=0)]):
        notes.append(f"The samples hold no marker of {listing(absent)}, so there is no score for that.")
    return Fit(fractions=scores, unit="scores", notes=tuple(notes))


METHOD = Method(
    name="mcp-counter",
    title="MCP-counter",
    summary="Abundance scores of immune and stromal populations from marker genes, to compare samples.",
    citation="Becht et al. 2016",
    solve=solve,
    usual_panel="mcp-counter",
    modalities=("rna",),
    options=(Option("log", True, "Average log2 values, as the authors intend. Off averages linear values."),),
    panel_kind="model",
)
