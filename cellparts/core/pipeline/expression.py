"""What RNA adds to a run: putting samples in the panel's units, and judging how well they fit it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..io.gene_tables import gene_tables
from ..kernels.least_squares import Design
from ..model import Array, Fit, Panel, Problem, Samples
from ..model.messages import listing
from ..prepare.expression import LENGTH_BIASED, WHOLE_TRANSCRIPTOME, length_biases, like_counts

TRUSTED_CORRELATION = 0.5
LOWEST_CORRELATION = 0.3

_UNBIASED = 0.1  # degraded RNA gives read counts a trend not far above this
_USUAL_GENE = 4400  # bases; the median of coding genes
_SHORTEST_GENE = 200  # bases; shorter genes are mostly lost in library preparation
# As shares of the mean marker: below these, differences are noise, which ComBat magnifies.
_FLOOR, _ADJUSTED_FLOOR = 0.02, 0.5
_HOUSEKEEPING = ("ACTB", "B2M", "EEF1A1", "FTL", "GAPDH", "RPL8", "RPLP0", "RPS18", "RPS27A", "TPT1", "UBC")


def fit_expression(
    samples: Samples, panel: Panel, solve: Callable[[Samples], tuple[list[Problem], Fit]]
) -> tuple[list[Problem], Fit]:
    """Call ``solve`` on the samples in the panel's units."""
    return solve(to_panel_units(samples, panel))


def to_panel_units(samples: Samples, panel: Panel) -> Samples:
    """Make expression comparable with an RNA panel.

    Read counts grow with gene length, while TPM and UMI counts do not, so counts are divided by
    length where they show a trend that the panel lacks. Where the panel's units are known, whole
    transcriptomes are then scaled to a million. Anything else is used as it is. Each sample is
    judged on its own values alone.
    """
    values, unit = samples.values, samples.rna_unit
    notes: list[str] = []
    reads = _holds_reads(samples, panel)
    if reads.any():
        values = _divided(values, reads, panel, notes)
    if "transcriptome" in panel.tables:
        values = _at_level(values, panel.tables["transcriptome"]["level"])
    elif unit != "array" or panel.kind != "model":
        totals = values.sum().to_numpy()
        scaled = (values.count().to_numpy() >= WHOLE_TRANSCRIPTOME) & (reads | (panel.platform == "tpm"))
        if (off := scaled & (totals > 0) & (np.abs(totals - 1e6) > 1e3)).any():
            values = values * (1e6 / np.where(off, totals, 1e6))
            notes.append("Scaled each sample to a total of a million.")
        unit = "tpm" if unit != "array" and scaled.any() else unit
    if (line := panel.tables.get("adjustment")) is not None:
        line = line.loc[line.index.intersection(values.index)]
        values = values.loc[line.index].mul(line["slope"], axis=0).add(line["offset"], axis=0).clip(lower=0)
        notes.append(
            f"Applied the batch correction of panel {panel.name}, which suits only its target cohort."
        )
    return replace(samples, values=values, rna_unit=unit, notes=(*samples.notes, *notes))


def per_kilobase(counts: pd.DataFrame) -> pd.DataFrame:
    """Counts over merged-exon length."""
    return counts.div(_kilobases(counts.index), axis=0)


def expression_fit(problem: Problem) -> tuple[Array, Array, np.ndarray]:
    """How well the best mixture of the panel's profiles explains each sample, whatever the method.

    Returns:
        The root mean squared log2 ratio of sample to mixture; their correlation on the log scale,
        less what fitting this many types would give by chance; and a grade: 0 ok, 1 check, 2 unreliable.
    """
    floor = _ADJUSTED_FLOOR if "adjustment" in problem.panel.tables else _FLOOR
    observed, fitted = (pd.DataFrame(logs) for logs in _fitted_logs(problem.x, problem.y, floor))
    error = np.sqrt((observed - fitted).var(axis=1, ddof=0))
    with np.errstate(invalid="ignore", divide="ignore"):
        observed, fitted = (logs.sub(logs.mean(axis=1), axis=0) for logs in (observed, fitted))
        raw = (observed * fitted).sum(axis=1) / np.sqrt((observed**2).sum(axis=1) * (fitted**2).sum(axis=1))
        genes = observed.count(axis=1)
        unexplained = (1 - raw.clip(lower=0) ** 2) * (genes - 1) / (genes - problem.x.shape[1]).clip(lower=1)
    correlation = np.sqrt((1 - unexplained).clip(lower=0)).to_numpy()
    grade = 2 - (correlation >= LOWEST_CORRELATION) - (correlation >= TRUSTED_CORRELATION).astype(int)
    if problem.panel.method == "quantiseq" and (grade == 2).any():
        # TIL10 has no profile of tumour or stroma, so a real tissue that fits badly is only doubtful.
        grade[(grade == 2) & _is_transcriptome(problem.samples.values)] = 1
    return error.to_numpy(), correlation, grade


def _is_transcriptome(values: pd.DataFrame) -> np.ndarray:
    """By sample, whether the housekeeping genes are among its highest tenth, as in any human tissue."""
    held = values.index.intersection(_HOUSEKEEPING)
    if len(held) < len(_HOUSEKEEPING) / 2:
        return np.zeros(values.shape[1], bool)
    return ((values < values.loc[held].median()).sum() > 0.9 * values.count()).to_numpy()


def _divided(values: pd.DataFrame, reads: np.ndarray, panel: Panel, notes: list[str]) -> pd.DataFrame:
    """The table with the samples that hold reads divided by length, and without their non-coding markers."""
    genes, numbers = values.index, values.to_numpy(float, copy=True)
    np.divide(numbers, _kilobases(genes)[:, None], out=numbers, where=reads)
    notes.append(f"Divided the read counts by gene length, to match panel {panel.name}.")
    if not reads.all():
        notes.append(
            f"Did not divide {listing(values.columns[~reads])}, which did not look like read counts. "
            "If all samples are in one unit, set the scale to counts or tpm."
        )
    if panel.kind == "profiles" and len(unsure := _non_coding(panel.features.intersection(genes))):
        numbers[np.ix_(genes.get_indexer(unsure), reads)] = np.nan
        notes.append(
            f"Left out the non-coding markers {listing(unsure)}: their counts often hold other genes' reads."
        )
    return pd.DataFrame(numbers, genes, values.columns, copy=False)


def _kilobases(genes: pd.Index) -> Array:
    lengths = gene_tables().lengths.reindex(genes).fillna(_USUAL_GENE).clip(lower=_SHORTEST_GENE)
    return lengths.to_numpy(float) / 1000


def _non_coding(symbols: pd.Index) -> pd.Index:
    genes = gene_tables()
    return symbols.intersection(genes.lengths.index).difference(genes.coding)


def _fitted_logs(x: Array, y: Array, floor: float = _FLOOR) -> tuple[Array, Array]:
    """Log2 of the samples and of their fits. Weights follow the fit, so no few high genes rule it."""
    present = ~np.isnan(y)
    level = np.nansum(y, axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    y = y / np.where(level > 0, level, np.nan)
    x = x / max(x.mean(), 1e-300)
    design, fitted = Design(x), np.broadcast_to(x.mean(axis=1), y.shape)
    for _ in range(3):
        weights = 1 / ((fitted + floor) * (np.nan_to_num(y) + floor))
        fitted = np.maximum(np.nan_to_num(design.fit(y, weights, "non-negative")) @ x.T, 0)
    return np.log2(np.maximum(y, 0) + floor), np.where(np.isnan(y), np.nan, np.log2(fitted + floor))


def _holds_reads(samples: Samples, panel: Panel) -> np.ndarray:
    """Which samples are counts that favour long genes, as reads do and UMIs do not, while the panel does not.

    Where the counts or the panel do not say, the form that fits the panel better decides. The more
    there is to suggest reads, the worse the divided form may fit and still be taken.
    """
    values, genes = samples.values, gene_tables()
    markers = panel.centroids.index.intersection(values.index).intersection(genes.coding)
    if samples.rna_unit in ("tpm", "array") or markers.empty:
        return np.zeros(values.shape[1], bool)
    bias = length_biases(values, genes)
    counted = ~(bias <= _UNBIASED) & (samples.rna_unit == "counts" or like_counts(values, bias))
    biased, in_tpm = bias > LENGTH_BIASED, panel.platform == "tpm"
    if panel.kind == "model" or len(markers) < 3 * panel.centroids.shape[1]:
        return counted & (in_tpm | biased & (panel.platform == "umi"))
    reads = counted & biased & in_tpm
    if (unsure := (counted | biased) & ~reads).any():
        x, counts = panel.centroids.loc[markers].to_numpy(float), values.loc[markers].loc[:, unsure]
        whole, divided = (
            pd.DataFrame(np.subtract(*_fitted_logs(x, form.to_numpy(float).T))).std(axis=1)
            for form in (counts, per_kilobase(counts))
        )
        allowance = np.select([np.isnan(bias), counted], [1.1 if in_tpm else 0.95, 1.3], 1.05)
        reads[unsure] = divided < allowance[unsure] * whole
    return reads


def _at_level(values: pd.DataFrame, level: pd.Series) -> pd.DataFrame:
    """Each sample scaled to the panel's own total over the genes that both measured."""
    shared = values.loc[level.index.intersection(values.index)]
    wanted = np.einsum("g,gs->s", level.loc[shared.index].to_numpy(), shared.notna().to_numpy())
    return values * (wanted / shared.sum().replace(0, 1))
