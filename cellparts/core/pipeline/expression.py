"""What RNA adds to a run: putting samples in the panel's units, under each reading of their own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..io.expression import with_scale
from ..io.gene_tables import gene_tables
from ..kernels.log_fit import fitted_logs
from ..model import ChoiceError, Fit, Panel, Problem, Samples
from ..model.messages import listing
from ..model.panel_tables import BatchAdjustment, Transcriptome
from ..prepare import expression
from ..prepare import rna_evidence as evidence
from ..prepare.rna_evidence import LENGTH_BIASED, WHOLE_TRANSCRIPTOME
from ..prepare.rna_scale import RnaScale

AGREEMENT = 0.03
"""Two readings agree when no share differs by more than this."""

Solve = Callable[[Samples], tuple[list[Problem], Fit]]


def fit_expression(samples: Samples, panel: Panel, solve: Solve) -> tuple[list[Problem], Fit]:
    """Call ``solve`` on the samples in the panel's units."""
    samples = _with_unit(samples, panel)
    problems, fit = under_each_reading(samples, lambda reading: solve(to_panel_units(reading, panel)))
    if fit.unit == "scores" and _depth_is_unknown(samples, panel):
        doubt = (
            f"Counts of only {len(samples.values):,} genes do not show a sample's sequencing depth, so its "
            "scores are relative to those genes. Give the table of all genes, or TPM."
        )
        fit = replace(fit, doubts={**dict.fromkeys(range(samples.values.shape[1]), doubt), **fit.doubts})
    return problems, fit


def under_each_reading(samples: Samples, solve: Solve) -> tuple[list[Problem], Fit]:
    """The fit under the likeliest reading of the samples' unit, if each other reading agrees with it.

    Raises:
        ChoiceError: the readings disagree, so the user must state the scale.
    """
    problems, fit = solve(samples)
    if not samples.other_scales:
        return problems, fit
    others = {name: RnaScale.named(name) for name in samples.other_scales}
    gap = max(
        _difference(fit, solve(replace(samples, scale=name, rna_unit=scale.family))[1])
        for name, scale in others.items()
    )
    words = {name: scale.words for name, scale in others.items()}
    if gap > AGREEMENT:
        effect = "the scores" if fit.unit == "scores" else f"a share by up to {100 * gap:.0f} points"
        labels = {str(samples.scale): samples.reading, **words}
        question = f"The values of {samples.name} do not show what unit they are in, and it changes {effect}."
        raise ChoiceError(question, "scale", labels, labels)
    note = f"The values could also be {' or '.join(words.values())}; that gives nearly the same result."
    return problems, replace(fit, notes=(note, *fit.notes))


def to_panel_units(samples: Samples, panel: Panel) -> Samples:
    """Make expression comparable with an RNA panel. All samples are treated alike.

    Read counts grow with gene length, so they are divided by it unless the panel's own values grow in
    the same way. Where the panel's units are known, whole transcriptomes are then scaled to a million.
    """
    samples = _with_unit(samples, panel)
    values, unit, notes = samples.values, samples.rna_unit, list[str]()
    reads = RnaScale.named(samples.scale).unit in ("counts", "cpm")
    if divided := reads and _wants_division(values, panel):
        values = _divided(values, panel, notes)
    elif reads and panel.kind == "profiles":
        notes.append(f"Used the counts on panel {panel.name} without dividing them by gene length.")
    if transcriptome := Transcriptome.find(panel):
        values = _at_level(values, transcriptome.transcriptome["level"])
    elif unit != "array" or panel.kind != "model":
        whole = values.count().to_numpy() >= WHOLE_TRANSCRIPTOME
        follows_depth = unit == "counts" and panel.kind == "model"
        scaled = whole & (divided or follows_depth or panel.platform == "tpm")
        totals = values.sum().to_numpy()
        off = (scaled | _depth_is_unknown(samples, panel)) & (totals > 0) & (np.abs(totals - 1e6) > 1e3)
        if off.any():
            values = values * (1e6 / np.where(off, totals, 1e6))
            notes.append("Scaled each sample to a total of a million.")
        unit = "tpm" if unit != "array" and scaled.any() else unit
    if batch := BatchAdjustment.find(panel):
        line = batch.adjustment.loc[batch.adjustment.index.intersection(values.index)]
        values = values.loc[line.index].mul(line["slope"], axis=0).add(line["offset"], axis=0).clip(lower=0)
        notes.append(
            f"Applied the batch correction of panel {panel.name}, which suits only its target cohort."
        )
    return replace(samples, values=values, rna_unit=unit, notes=(*samples.notes, *notes))


def per_kilobase(counts: pd.DataFrame) -> pd.DataFrame:
    """Counts over the merged-exon length of human genes."""
    return expression.per_kilobase(counts, gene_tables())


def _with_unit(samples: Samples, panel: Panel) -> Samples:
    """The samples with a unit, if reading gave them none: they were made in memory, or have few genes."""
    if samples.rna_unit in ("tpm", "array") or RnaScale.named(samples.scale).unit:
        return samples
    genes, transform = gene_tables(), RnaScale.named(samples.scale).transform
    if panel.platform == "tpm" and panel.kind == "profiles":
        genes = replace(genes, tpm_profiles=panel.centroids)
    units = evidence.sequencing_units(samples.values, genes)
    if samples.rna_unit == "counts":
        units = ["umi" if units[:1] in (["umi"], ["tpm"]) else "counts"]
    if not units and panel.platform == "tpm" and samples.scale is not None:
        units = ["tpm", "cpm"]
    if not units:
        return samples
    if samples.scale is None:  # whoever made these in memory is not asked about a file
        scale = RnaScale("linear", units[0])
        return replace(samples, scale=scale.name, rna_unit=scale.family)
    scale = RnaScale(transform, units[0], tuple(units[1:]))
    return with_scale(samples, scale, f"Read the values as {scale.words}.")


def _depth_is_unknown(samples: Samples, panel: Panel) -> bool:
    """Whether these are raw counts of a few genes, for a model that takes values as they are."""
    raw = RnaScale.named(samples.scale).unit in ("counts", "umi")
    few = len(samples.values) < WHOLE_TRANSCRIPTOME
    return raw and few and panel.kind == "model" and not Transcriptome.find(panel)


def _difference(one: Fit, other: Fit) -> float:
    """The largest gap between two fits. Scores only compare samples, so they are standardised first."""
    tables = [pd.DataFrame(fit.fractions) for fit in (one, other)]
    if one.unit == "scores":
        tables = [(table - table.mean()) / (10 * table.std()) for table in tables]
    return float((tables[0] - tables[1]).abs().fillna(0).max(axis=None))


def _wants_division(values: pd.DataFrame, panel: Panel) -> bool:
    """Whether the panel is free of the read counts' trend with gene length.

    A panel in TPM is. For any other, the form of the counts that fits it better decides. Dividing by
    merged-exon lengths adds noise of its own, so the divided form may fit somewhat worse and still win.
    """
    if panel.platform == "tpm":
        return True
    genes = gene_tables()
    seen = pd.DataFrame(evidence.inspected(values.to_numpy(float)), values.index)
    bias = pd.Series(evidence.length_biases(seen, genes)).median()
    markers = panel.centroids.index.intersection(values.index).intersection(genes.coding)
    if panel.kind == "model" or len(markers) < 3 * panel.centroids.shape[1] or seen.empty:
        return panel.platform == "umi" and bias > LENGTH_BIASED
    x, counts = panel.centroids.loc[markers].to_numpy(float), seen.loc[markers]
    undivided, divided = (
        pd.DataFrame(np.subtract(*fitted_logs(x, form.to_numpy(float).T))).std(axis=1).median()
        for form in (counts, per_kilobase(counts))
    )
    return bool(divided < (0.95 if np.isnan(bias) else 1.3) * undivided)


def _divided(values: pd.DataFrame, panel: Panel, notes: list[str]) -> pd.DataFrame:
    """Counts over gene length, without the panel's non-coding markers."""
    values = per_kilobase(values) * (expression.USUAL_GENE / 1000)  # which leaves CPM near TPM
    notes.append(f"Divided the read counts by gene length, to match panel {panel.name}.")
    unsure = gene_tables().non_coding(panel.features.intersection(values.index))
    if panel.kind == "profiles" and len(unsure):
        values.loc[unsure] = np.nan
        notes.append(
            f"Left out the non-coding markers {listing(unsure)}: their counts often hold other genes' reads."
        )
    return values


def _at_level(values: pd.DataFrame, level: pd.Series) -> pd.DataFrame:
    """Each sample scaled to the panel's own total over the genes that both measured."""
    shared = values.loc[level.index.intersection(values.index)]
    wanted = np.einsum("g,gs->s", level.loc[shared.index].to_numpy(), shared.notna().to_numpy())
    return values * (wanted / shared.sum().replace(0, 1))
