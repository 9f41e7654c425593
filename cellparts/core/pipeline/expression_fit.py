"""How well an RNA panel explains each sample, and the signs of cells that the panel lacks.

docs/trust.md gives the rules and the data behind their limits.
"""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..kernels.log_fit import NOISE_FLOOR, fitted_logs
from ..model import Array, Panel, Problem, Samples
from ..model.labels import tumour_types
from ..model.method import rows_where, said_of
from ..model.panel_tables import BatchAdjustment
from ..parallel import by_blocks
from .findings import WELL_DESCRIBED, Findings, quantiles
from .lineages import background_level, missing_lineages

_TRUSTED_CORRELATION, _LOWEST_CORRELATION = 0.4, 0.3
_MOST_UNEXPLAINED = 0.7
_FAR_ABOVE = 2  # in log2 units: a gene at four times its fit
_USUAL_FAINTNESS = 0.5
_GENES_COMPARED = 0.3  # the share of the panel's genes that count as specific, and as common

# ComBat magnifies the noise in low values, so adjusted profiles have a higher floor.
_ADJUSTED_FLOOR = 0.5
_HOUSEKEEPING = ("ACTB", "B2M", "EEF1A1", "FTL", "GAPDH", "RPL8", "RPLP0", "RPS18", "RPS27A", "TPT1", "UBC")


def expression_fit(
    problem: Problem, panel: Panel, as_read: Samples, *, has_remainder: NDArray[np.bool_]
) -> Findings:
    """Rebuild each sample from the panel's profiles, and say what is wrong with the match.

    The error is the standard deviation of log2(sample / fit). The correlation is on the log scale too,
    less what fitting this many types would give by chance.

    Args:
        panel: the whole panel, of which the problem holds the first stage's shared markers.
        as_read: the samples before they were put in the panel's units.
        has_remainder: the samples in which the method reported what the panel lacks as "Other". There
            it is no fault.
    """
    x, y, floor, values = problem.x, problem.y, NOISE_FLOOR, problem.samples.values
    if batch := BatchAdjustment.find(panel):
        # Batch correction makes any cohort resemble any panel, so the two are judged as they were before.
        values, genes = as_read.values, problem.panel.centroids.index
        if batch.unadjusted is None:
            floor = _ADJUSTED_FLOOR
        else:
            slope, offset = batch.adjustment.loc[genes, ["slope", "offset"]].to_numpy().T
            x, y = batch.unadjusted.loc[genes, panel.centroids.columns].to_numpy(float), (y - offset) / slope
    elif as_read.rna_unit == "array":  # its background lifts every gene, as a cell without markers would
        y = (y - background_level(values)[:, None]).clip(0)
    error, correlation, unexplained, faintness = by_blocks(partial(_measure, x, floor), y, size=128).T

    # The purer a tumour is, the worse it fits. It is still a real measurement, so it is only in doubt.
    real = _is_transcriptome(values)
    failures = said_of(
        ~(correlation >= _LOWEST_CORRELATION) & ~real,
        "The panel does not describe this sample, and nothing shows that it is a human transcriptome. "
        "It may be another tissue, a failed assay, or values beside the wrong gene names.",
    )
    loose = ~(correlation >= _TRUSTED_CORRELATION) | (unexplained > _MOST_UNEXPLAINED)
    doubts = {
        row: f"The panel describes this sample only loosely (correlation {correlation[row]:.2f}). "
        "It may hold a cell type that the panel lacks, or come from a very different platform."
        for row in rows_where(loose & ~(real & has_remainder))
    }
    if not tumour_types(panel.centroids, panel):
        doubts |= said_of(
            (faintness > _USUAL_FAINTNESS) & ~has_remainder,
            "The markers of the panel's cell types are faint beside the genes that they all share. The "
            "sample probably holds a cell type that the panel lacks, such as tumour.",
        )
    doubts |= {row: doubt for row, doubt in missing_lineages(values, panel).items() if not has_remainder[row]}
    in_part = "Enough markers were measured, and what the panel does not explain is reported as Other."
    fine = np.where(has_remainder, in_part, WELL_DESCRIBED)
    figures = {"error": error, "fit_r": correlation}
    return Findings(fine=fine, figures=figures, doubts=[doubts], failures=failures)


@np.errstate(invalid="ignore", divide="ignore")
def _measure(x: Array, floor: float, y: Array) -> Array:
    """Columns: error, correlation, the share of the signal in genes far above their fit, and faintness."""
    observed, fitted = fitted_logs(x, y, floor)
    ratios, genes = observed - fitted, (~np.isnan(observed)).sum(axis=1)
    error = np.sqrt(np.square(_centred(ratios)).sum(axis=1) / genes)
    by_chance = (genes - 1) / (genes - x.shape[1]).clip(1)
    correlation = np.sqrt((1 - (1 - _correlations(observed, fitted).clip(0) ** 2) * by_chance).clip(0))

    excess, signal = ratios - quantiles(ratios, 0.5)[:, None], np.exp2(observed)
    far_above = np.where(excess > _FAR_ABOVE, signal * (1 - np.exp2(-excess)), 0)
    unexplained = far_above.sum(axis=1) / np.nansum(signal, axis=1)
    return np.column_stack([error, correlation, unexplained, _faintness(x, ratios, error, genes)])


def _correlations(first: Array, second: Array) -> Array:
    """Pearson's r of each row with its counterpart. Both have NaN in the same places."""
    first, second = _centred(first), _centred(second)
    spread = np.vecdot(first, first) * np.vecdot(second, second)
    return np.vecdot(first, second) / np.sqrt(np.where(spread > 1e-14, spread, np.nan))


def _centred(values: Array) -> Array:
    """Each row less its mean, with zero for a missing value."""
    present = ~np.isnan(values)
    filled = np.where(present, values, 0)
    return (filled - filled.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True).clip(1)) * present


def _faintness(x: Array, ratios: Array, error: Array, genes: Array) -> Array:
    """How far, in log2 units, the types' own markers fall short of the genes that they have in common.

    Cells that the panel lacks add to the common genes alone. One standard error is taken off.
    """
    top = x.max(axis=1)
    order = np.argsort((top - np.median(x, axis=1)) / (top + NOISE_FLOOR * x.mean()))
    number = max(1, int(_GENES_COMPARED * len(x)))
    common, specific = (quantiles(ratios[:, part], 0.5) for part in (order[:number], order[-number:]))
    return common - specific - error * np.sqrt(np.pi / (_GENES_COMPARED * genes))


def _is_transcriptome(values: pd.DataFrame) -> NDArray[np.bool_]:
    """By sample, whether the housekeeping genes are among its highest fifth, as in any human tissue."""
    held = values.index.intersection(_HOUSEKEEPING)
    if len(held) < len(_HOUSEKEEPING) / 2:
        return np.zeros(values.shape[1], bool)
    return ((values < values.loc[held].median()).sum() > 0.8 * values.count()).to_numpy()
