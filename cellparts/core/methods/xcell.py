"""xCell: single-sample gene-set enrichment, calibrated and corrected for spillover between types."""

from functools import partial

import numpy as np
import pandas as pd

from ..kernels.ssgsea import ssgsea
from ..model import Array, Fit, Method, Option, OverlapError, Problem
from ..model.samples import are_among
from ..panels.rna_tables import XCellTables
from ..parallel import by_blocks

FEWEST_GENES = 5000


def solve(problem: Problem) -> Fit:
    """Scores are measured from the cohort's lowest, so they change with the other samples."""
    from scipy.optimize import nnls
    from scipy.sparse import csr_array

    panel = problem.panel
    genes, types = panel.centroids.index, panel.centroids.columns
    if len(genes) < FEWEST_GENES:
        raise OverlapError(
            f"xCell ranks at least {FEWEST_GENES:,} of its own genes, and "
            f"{problem.samples.name} holds {len(genes):,}. Use the unfiltered table."
        )
    tables = XCellTables.of(panel)
    signatures = tables.signatures[are_among(tables.signatures["gene"], genes)]
    numbers, _ = signatures["signature"].factorize()
    places = (genes.get_indexer(signatures["gene"]), numbers)
    members = csr_array((np.ones(len(numbers)), places), shape=(len(genes), numbers.max() + 1))
    raw = pd.DataFrame(by_blocks(partial(enrichment, members), problem.y, problem.progress, size=32))

    owners = signatures["cell_type"].groupby(numbers).first()
    by_type = (raw - raw.min()).T.groupby(owners).mean().T.reindex(columns=types)
    if problem.samples.rna_unit == "array":
        calibrations, spillovers = tables.array_calibration, tables.array_spillover
    else:
        calibrations, spillovers = tables.sequencing_calibration, tables.sequencing_spillover
    power, calibration = calibrations.loc[types].to_numpy().T
    scores = ((by_type - by_type.min()).to_numpy() / 5000) ** power / (2 * calibration)

    spillover = spillovers.loc[types, types].to_numpy() * problem.options["spillover"]
    np.fill_diagonal(spillover, 1)
    ranked = raw.notna().any(axis=1).to_numpy()
    note = "xCell scores are measured from the lowest in this cohort. Compare samples within it, not types."
    if ranked.sum() < 2:
        doubt = "xCell scores only compare samples with one another: give it two or more, or use mcp-counter."
        return Fit(
            fractions=scores * np.nan,
            unit="scores",
            doubts=dict.fromkeys(range(len(scores)), doubt),
            notes=(doubt,),
        )
    for row in np.flatnonzero(ranked):
        known = ~np.isnan(scores[row])
        scores[row, known] = nnls(spillover[np.ix_(known, known)], scores[row, known])[0]
    return Fit(fractions=scores, unit="scores", notes=(note,))


def enrichment(members: Array, y: Array) -> Array:
    """Samples × signatures: the ssGSEA scores. A sample with too few genes has none."""
    enough = (~np.isnan(y)).sum(axis=1, keepdims=True) >= FEWEST_GENES
    return np.where(enough, ssgsea(members, y), np.nan)


METHOD = Method(
    name="xcell",
    title="xCell",
    summary="Enrichment scores of 64 immune and stromal types, to compare the samples of one cohort.",
    citation="Aran et al. 2017",
    solve=solve,
    modalities=("rna",),
    options=(Option("spillover", 0.5, "How strongly to correct for related cell types.", bounds=(0, 1)),),
    needs=(XCellTables,),
    panel_kind="model",
    usual_panel="xcell",
)
