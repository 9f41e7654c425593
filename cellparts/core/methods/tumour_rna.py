"""Our own method for solid tumours from RNA: the tumour is what the cells around it leave."""

from ..model import Fit, Method, Problem
from ..panels.pooled_tumours import EPITHELIUM
from ..panels.rna_tables import PooledTumours
from ..tumour.rna import verdicts
from ..tumour.rna.share import measure_cells


def solve(problem: Problem) -> Fit:
    """Shares of cells, with intervals. Each sample is fitted alone."""
    panel, types = problem.panel, problem.panel.cell_types
    measured = measure_cells(problem.samples, panel, problem.progress)
    lower, upper = verdicts.intervals(measured, types)
    genes = measured["genes"].fillna(0).to_numpy(int)
    own_figures = measured[["fit_r", "division", "by_markers", "by_signature", "by_states"]]
    notes = ["The tumour's share is of cells, allowing for how much RNA each type of cell usually holds."]
    if EPITHELIUM not in types:
        notes.append(f"Panel {panel.name} has no normal epithelium: any in a sample is counted as tumour.")
    return Fit(
        fractions=measured[types].to_numpy(),
        lower=lower,
        upper=upper,
        unit="cells",
        statistics={
            "markers": genes,
            "coverage": genes / len(PooledTumours.of(panel).genes),
            **{str(name): column.to_numpy() for name, column in own_figures.items() if column.notna().any()},
        },
        doubts=verdicts.doubts(measured, problem.samples, knows_epithelium=EPITHELIUM in types),
        failures=verdicts.failures(measured),
        notes=tuple(notes),
    )


METHOD = Method(
    name="tumour-rna",
    title="Tumour share from RNA",
    summary="Tumour, stromal and immune shares of a sample's cells. It needs no profile of the tumour.",
    citation="Cellparts",
    solve=solve,
    modalities=("rna",),
    needs=(PooledTumours,),
    panel_kind="model",
    self_contained=True,
    usual_panel="tumour-rna",
)
