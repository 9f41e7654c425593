"""What a transfer model is trained on: features, and the same samples' shares from the RNA side."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ....builders.references import ReferenceSource
from ....io.fractions import Fractions, FractionSource, read_fractions
from ....io.samples import Sources, read_samples
from ....io.upload import Source
from ....model import Cells, InputError, Modality, Panel, Progress, Reference, Samples, portion
from ....model.messages import count, listing
from ....model.samples import are_among
from ....panels.library import PanelSource
from ....panels.loading import load_panel
from ....pipeline import deconvolve

FEWEST_PAIRS = 20
MOST_FEATURES = 60_000

_MOST_GAPS = 0.1
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Pairs:
    """Samples that have both sides.

    Attributes:
        values: features × samples, without gaps.
        shares: samples × cell types, each row totalling one.
        genes: gene by probe, if probes are to be summarised.
    """

    values: pd.DataFrame
    shares: pd.DataFrame
    genes: pd.Series | None
    notes: tuple[str, ...]


def read_features(source: Sources, modality: Modality | None, progress: Progress) -> Samples:
    """Methylation as betas; anything else as it stands."""
    try:
        samples = read_samples(source, modality=modality, progress=progress)
    except InputError as error:
        if modality is None and "z-scores" in str(error):
            return read_samples(source, modality="other")
        raise
    if samples.modality != "rna":
        return samples
    if modality is not None or isinstance(source, Samples):
        raise InputError(
            f"{samples.name} is read as expression, but it should be what the model will run on: "
            "methylation, or any table with the modality 'other'."
        )
    return read_samples(source, modality="other")


def rna_side(
    expression: Sources | None,
    reference: PanelSource | ReferenceSource | None,
    fractions: FractionSource | None,
    method: str | None,
    progress: Progress,
) -> Fractions:
    """The shares to learn: ready-made, or from deconvolving the expression."""
    if fractions is not None and expression is None and reference is None:
        return read_fractions(fractions)
    if fractions is not None or expression is None or reference is None:
        raise InputError("Give either the samples' expression with an RNA reference, or their fractions.")
    panel = _rna_panel(reference, portion(progress, 0, 0.3))
    if panel.modality != "rna":
        raise InputError(f"Panel {panel.name} is for {panel.modality}, and the reference must be RNA.")
    method = method or panel.method or "dwls"
    return read_fractions(deconvolve(expression, panel, method, progress=portion(progress, 0.3, 1)))


def pair_up(samples: Samples, fractions: Fractions, genes: Source | pd.DataFrame | pd.Series | None) -> Pairs:
    """Match the two sides by sample name, and keep the features that can be learned from."""
    if fractions.scores:
        raise InputError(f"{fractions.name} holds scores, and a model must learn shares that add up to 1.")
    names, notes = samples.values.columns, [*samples.notes, *fractions.notes]
    matched = fractions.for_samples(names)
    unusable = matched.unusable() | dict.fromkeys(samples.rejected, "failed quality control")
    unusable |= dict.fromkeys(
        names[samples.values.count() < 0.5 * samples.values.count().median()], "many gaps"
    )
    unusable |= dict.fromkeys(names[(matched.values <= 0).all(axis=1)], "no fractions")
    for reason, lost in pd.Series(unusable, dtype=object).groupby(unusable):
        notes.append(f"Left out {count(len(lost), 'sample')} ({reason}): {listing(lost.index)}.")
    shares = _summing_to_one(matched.values.drop(list(unusable), errors="ignore").clip(lower=0), notes)
    if len(shares) < FEWEST_PAIRS:
        raise InputError(
            f"Only {count(len(shares), 'sample')} of {samples.name} can be used with {fractions.name}, and "
            f"training needs {FEWEST_PAIRS}; a hundred or more do much better. "
            + " ".join(note for note in notes if note.startswith("Left out"))
        )
    if not shares.std().max() > 1e-9:
        raise InputError(f"All samples have the same shares in {fractions.name}: there is nothing to learn.")
    probes = samples.values.index
    mapping = None if genes is None else _probe_genes(genes, probes)
    allowed = np.ones(len(probes), bool) if mapping is None else are_among(probes, mapping.index)
    values = _learnable(samples, shares.index, allowed, notes)
    if mapping is not None:
        mapping = mapping[are_among(mapping.index, values.index)]
        notes.append(f"Averaged {count(len(values), 'probe')} into {count(mapping.nunique(), 'gene')}.")
    return Pairs(values=values, shares=shares, genes=mapping, notes=tuple(notes))


def _rna_panel(reference: Any, progress: Progress) -> Panel:
    if isinstance(reference, Cells):
        from ....builders.scref import build_cell_panel

        return build_cell_panel(reference, name=reference.name, fewest_genes=1000, progress=progress)
    if isinstance(reference, Reference):
        from ....builders.panel import build_panel

        return build_panel(reference, name=reference.name, assess=False, progress=progress)
    return load_panel(reference)


def _summing_to_one(shares: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Shares that total one. Where the given types are only a part of each sample, the rest is a type too."""
    rest = (1 - shares.sum(axis=1)).clip(lower=0)
    if rest.mean() > 0.02:
        shares = shares.assign(Other=shares.get("Other", 0) + rest)
        notes.append(
            f"The fractions leave {rest.mean():.0%} of a sample on average, which is learned as Other."
        )
    return shares.div(shares.sum(axis=1), axis=0)


def _probe_genes(source: Any, probes: pd.Index) -> pd.Series:
    from ....io.probe_map import read_probe_map

    if isinstance(source, str) and source.casefold() == "probe-genes":
        from ....panels.published import probe_genes

        source = probe_genes()
    genes = read_probe_map(source, probes)
    return genes[~genes.reset_index().duplicated().to_numpy()]


def _learnable(samples: Samples, names: pd.Index, allowed: np.ndarray, notes: list[str]) -> pd.DataFrame:
    """The most variable features with few gaps, in order of name so that a file's order does not matter."""
    table, scatter, gaps = samples.values, [], []
    for start in range(0, len(table), _ROWS_AT_ONCE):
        block = table.iloc[start : start + _ROWS_AT_ONCE][names]
        scatter.append(block.std(axis=1).where(block.max(axis=1) > block.min(axis=1), 0).to_numpy())
        gaps.append(block.isna().mean(axis=1).to_numpy())
    spread, gappy = np.concatenate(scatter), np.concatenate(gaps) > _MOST_GAPS
    usable = np.flatnonzero(allowed & ~gappy & (spread > 0))
    if len(usable) < 2:
        raise InputError(f"{samples.name} has no features that vary and are measured in nine samples of ten.")
    if gappy.any():
        notes.append(f"Left out {count(int(gappy.sum()), 'feature')} missing in over a tenth of the samples.")
    if len(usable) > MOST_FEATURES:
        notes.append(f"Offered the learners the {MOST_FEATURES:,} most variable of {len(usable):,} features.")
        usable = usable[np.argsort(-spread[usable], kind="stable")[:MOST_FEATURES]]
    chosen = table.iloc[usable][names].sort_index()
    values = np.array(chosen, dtype=float, order="C")
    if (blank := np.isnan(values)).any():
        notes.append(f"For training, {count(int(blank.sum()), 'missing value')} took their feature's mean.")
        values = np.where(blank, np.nanmean(values, axis=1, keepdims=True), values)
    return pd.DataFrame(values, chosen.index, names, copy=False)
