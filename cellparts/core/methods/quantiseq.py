"""quanTIseq: absolute shares of ten immune types, with the remainder as "Other"."""

from functools import partial

import numpy as np
import pandas as pd

from ..kernels.least_squares import least_squares
from ..model import Array, Fit, Method, Option, PanelTables, Problem
from ..model.panel_tables import CellSizes
from ..prepare.expression import per_million
from ..prepare.rna_evidence import WHOLE_TRANSCRIPTOME
from ._cohort import fit_cohort, with_remainder
from ._units import MRNA_SCALING, cell_sizes

_FEW_TREGS = 0.02


class GeneLists(PanelTables):
    """By marker gene, whether it is ``noisy`` in RNA-seq, and whether ``tumour`` cells express it too."""

    described_as = "TIL10 gene lists"
    prefix = "TIL10_"
    gene_lists: pd.DataFrame


def solve(problem: Problem) -> Fit:
    """Constrained least squares on TPM, then the correction for each type's mRNA content."""
    panel, options = problem.panel, problem.options
    is_array = problem.samples.rna_unit == "array"
    lists = GeneLists.of(panel).gene_lists.loc[panel.centroids.index]
    used = ~((lists["noisy"] & (not is_array)) | (lists["tumour"] & options["tumour"])).to_numpy()
    is_whole = len(problem.samples.values) >= WHOLE_TRANSCRIPTOME
    y = _array_markers(problem) if is_array and is_whole else problem.y
    types = list(panel.centroids.columns)
    sizes = cell_sizes(panel) if options["mrna_scaling"] else None
    sizes = np.ones(len(types)) if sizes is None else sizes
    kernel = partial(_shares, problem.x[used], sizes, types.index("Tregs"), types.index("T cells CD4"))
    fractions = fit_cohort(kernel, np.ascontiguousarray(y[:, used]), problem.progress)
    measured = (~np.isnan(y[:, used])).any(axis=0).sum()
    return Fit(
        fractions=fractions,
        cell_types=(*types, "Other"),
        unit="cells" if options["mrna_scaling"] else "mrna",
        doubts=_doubts(problem, fractions[:, -1]),
        notes=(
            f"quanTIseq used {measured} marker genes. Other is all that they leave unexplained: tumour and "
            "stroma, but also the effect of missing genes or of values that are not TPM.",
        ),
    )


def _shares(x: Array, sizes: Array, tregs: int, cd4: int, y: Array) -> Array:
    first = _scaled_fit(x, sizes, y)
    shares = with_remainder(first)
    # Tregs and other CD4 cells are so alike that a fit can give all to one; a fit without CD4 tempers that.
    few = first[:, tregs] < _FEW_TREGS
    if few.any():
        without_cd4 = _scaled_fit(np.delete(x, cd4, axis=1), np.delete(sizes, cd4), y[few])
        second = without_cd4[:, tregs - (cd4 < tregs)]
        shares[few, tregs] = (first[few, tregs] + second) / 2
        shares[few, cd4] = np.maximum(first[few, cd4] - (second + shares[few, tregs]) / 2, 0)
    return shares / shares.sum(axis=1, keepdims=True)


def _scaled_fit(x: Array, sizes: Array, y: Array) -> Array:
    mrna = least_squares(x, y, constraint="inequality")
    cells = mrna / sizes
    total = cells.sum(axis=1, keepdims=True)
    return cells * mrna.sum(axis=1, keepdims=True) / np.where(total > 0, total, 1)


def _array_markers(problem: Problem) -> Array:
    """The markers after quantile normalisation of the whole arrays."""
    values = problem.samples.values
    places = (values.rank() - 1) / (values.count() - 1)
    grid = np.linspace(0, 1, len(values))
    ordered = (np.sort(column.dropna()) for _, column in values.items() if column.count() > 1)
    target = np.mean([np.interp(grid, np.linspace(0, 1, len(row)), row) for row in ordered], axis=0)
    normalised = pd.DataFrame(np.interp(places, grid, target), values.index)
    return per_million(normalised).loc[problem.panel.centroids.index].to_numpy().T


def _doubts(problem: Problem, other: Array) -> dict[int, str]:
    """Say beside a large remainder what, apart from other cells, may have caused it."""
    genes = len(problem.samples.values)
    markers = len(GeneLists.of(problem.panel).gene_lists)
    lacking = markers - (~np.isnan(problem.y)).sum(axis=1)
    if problem.samples.rna_unit == "counts":
        doubt = f"Counts of only {genes:,} genes cannot be made into TPM. Use the unfiltered table."
        return dict.fromkeys(range(len(other)), doubt)
    doubts = {}
    for row in np.flatnonzero(other > 0.5).tolist():
        if genes < WHOLE_TRANSCRIPTOME:
            cause = f"the table has only {genes:,} genes, so its values could not be scaled to TPM"
        elif lacking[row] > 0.2 * markers:
            cause = f"{lacking[row]} marker genes are missing"
        elif problem.samples.rna_unit == "array":
            cause = "array intensities are not TPM"
        else:
            continue
        doubts[row] = f"Other is {other[row]:.0%}, and may be overstated: {cause}."
    return doubts


METHOD = Method(
    name="quantiseq",
    title="quanTIseq",
    summary="Shares of ten immune types among all cells, from bulk RNA; the rest is reported as Other.",
    citation="Finotello et al. 2019",
    solve=solve,
    usual_panel="til10",
    modalities=("rna",),
    options=(
        Option("tumour", False, "Leave out the 17 marker genes that tumour cells also express."),
        MRNA_SCALING,
    ),
    needs=(GeneLists, CellSizes),
    reports_remainder=True,
)
