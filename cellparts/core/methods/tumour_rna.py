"""Our own method for solid tumours from RNA: the tumour is what the cells around it leave."""

import numpy as np

from ..model import Fit, Method, Option, Problem
from ..model.messages import count
from ..panels.pooled_tumours import EPITHELIUM, TUMOUR
from ..panels.rna_tables import PooledTumours
from ..tumour.normals import called_tumour, named_normal
from ..tumour.rna import verdicts
from ..tumour.rna.portions import by_centroids
from ..tumour.rna.share import measure_cells
from ..tumour.rna.tumour_free import clear_blood, clear_mature, clear_normals


def solve(problem: Problem) -> Fit:
    """Shares of cells, with intervals. Each sample is fitted alone."""
    panel, samples, types = problem.panel, problem.samples, list(problem.panel.cell_types)
    knows_epithelium = EPITHELIUM in types
    normals = named_normal(samples.sheet, problem.options["normal_group"])
    measured = clear_blood(measure_cells(samples, panel, problem.progress), samples)
    if not knows_epithelium:
        measured = clear_mature(measured, samples)
    measured = clear_normals(measured, normals, knows_epithelium=knows_epithelium)
    believed = int(measured["believed"].sum())
    if not knows_epithelium and (believed or (measured[EPITHELIUM] > 0).any()):
        types.insert(types.index(TUMOUR) + 1, EPITHELIUM)
    doubts = list(verdicts.doubts(measured, samples, knows_epithelium=knows_epithelium))
    lower, upper = verdicts.intervals(measured, types)
    tumour = types.index(TUMOUR)
    may_be_normal = np.any([it.where for it in doubts if it.may_be_normal], axis=0)
    may_be_tumour = np.any([it.where for it in doubts if it.may_be_tumour], axis=0)
    lower[may_be_normal & ~called_tumour(samples.sheet), tumour] = 0
    upper[:, tumour] = (upper[:, tumour] + may_be_tumour * measured[EPITHELIUM]).clip(upper=1)
    genes = measured["genes"].fillna(0).to_numpy(int)
    own_figures = measured[["fit_r", "division", "by_markers", "by_signature", "by_states"]]
    notes = ["The tumour's share is of cells, allowing for how much RNA each type of cell usually holds."]
    if believed:
        notes.append(
            f"Counted no tumour in {count(believed, 'sample')} that the sheet or a TCGA barcode calls "
            "normal. The option normal_group=none measures them as any other."
        )
    if not knows_epithelium:
        notes.append(
            f"Panel {panel.name} has no normal epithelium. Any is counted as tumour, unless the sample is "
            "named as normal, or rests and is rich in the genes of an organ's mature cells."
        )
    return Fit(
        fractions=measured[types].to_numpy(),
        lower=lower,
        upper=upper,
        cell_types=tuple(types),
        unit="cells",
        statistics={
            "markers": genes,
            "coverage": genes / len(PooledTumours.of(panel).genes),
            **{str(name): column.to_numpy() for name, column in own_figures.items() if column.notna().any()},
        },
        doubts=verdicts.reasons(doubts),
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
    options=(Option("normal_group", "", "The samples that are free of tumour, as COLUMN=VALUE, or none."),),
    needs=(PooledTumours,),
    panel_kind="model",
    self_contained=True,
    gene_portions=by_centroids,
    usual_panel="tumour-rna",
)
