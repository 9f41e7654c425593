"""Our own method for solid tumours from RNA: the tumour is what the cells around it leave."""

from ..model import Fit, Method, Option, Problem
from ..model.messages import count
from ..panels.pooled_tumours import EPITHELIUM, TUMOUR
from ..panels.rna_tables import PooledTumours
from ..tumour.normals import called_tumour, named_normal
from ..tumour.rna import verdicts
from ..tumour.rna.share import measure_cells
from ..tumour.rna.tumour_free import clear_blood, clear_normals


def solve(problem: Problem) -> Fit:
    """Shares of cells, with intervals. Each sample is fitted alone."""
    panel, samples, types = problem.panel, problem.samples, list(problem.panel.cell_types)
    knows_epithelium = EPITHELIUM in types
    sheet = samples.sheet.reindex(samples.values.columns)
    normals = named_normal(sheet, problem.options["normal_group"])
    measured = clear_blood(measure_cells(samples, panel, problem.progress), samples)
    measured = clear_normals(measured, normals, knows_epithelium=knows_epithelium)
    believed = int(measured["believed"].sum())
    if believed and not knows_epithelium:
        types.insert(types.index(TUMOUR) + 1, EPITHELIUM)
    lower, upper = verdicts.intervals(measured, types)
    if not knows_epithelium:
        lower[verdicts.may_be_normal(measured) & ~called_tumour(sheet), types.index(TUMOUR)] = 0
    genes = measured["genes"].fillna(0).to_numpy(int)
    own_figures = measured[["fit_r", "division", "by_markers", "by_signature", "by_states"]]
    notes = ["The tumour's share is of cells, allowing for how much RNA each type of cell usually holds."]
    if believed:
        notes.append(
            f"Counted no tumour in {count(believed, 'sample')} that the sheet or a TCGA barcode calls "
            "normal. The option normal_group=none measures them as any other."
        )
    if not knows_epithelium:
        where = "another sample" if believed else "a sample"
        notes.append(f"Panel {panel.name} has no normal epithelium: any in {where} is counted as tumour.")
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
        doubts=verdicts.doubts(measured, samples, knows_epithelium=knows_epithelium),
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
    usual_panel="tumour-rna",
)
