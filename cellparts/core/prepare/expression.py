"""Bulk expression as it comes, to linear values under current gene symbols."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..model import Array, ChoiceError, InputError
from ..model.messages import count
from . import rna_evidence as evidence
from .genes import GeneTables, standardise_genes
from .rna_evidence import HIGHEST_LOG, WHOLE_TRANSCRIPTOME
from .rna_scale import INVERSES, LOG_BASES, RnaScale

USUAL_GENE = 4400  # bases; the median of coding genes
_SHORTEST_GENE = 200  # bases; shorter genes are mostly lost in library preparation


def prepare_expression(
    values: pd.DataFrame, genes: GeneTables, known: RnaScale | None = None
) -> tuple[pd.DataFrame, RnaScale, list[str]]:
    """Undo logs, repair gene names and merge repeated genes.

    Args:
        values: genes × samples, under the identifiers of the file, with any repeats and blanks.
        known: what is stated about the values. The rest is told from them, once for the whole table.

    Returns:
        Linear values, how they were read, and a note on each conversion.

    Raises:
        InputError: for z-scores or centred values, which do not mix linearly and cannot be undone.
        ChoiceError: for values that some other transformation has flattened.
    """
    known, notes = known or RnaScale(), list[str]()
    numbers = values.to_numpy(dtype=float)
    seen = evidence.inspected(numbers)
    transform = known.transform or evidence.find_transform(seen)
    if known.unit:
        array = "yes" if known.unit == "array" else "no"
        transform = "log2" if (array, transform) == ("yes", "vst") else transform
    else:
        array = evidence.array_evidence(seen, transform, values.index, genes)
    from_array = array in ("yes", "likely")
    if transform in INVERSES:
        numbers = INVERSES[transform](np.maximum(numbers, 0))
    elif transform != "linear":
        numbers = _undo_log(numbers, seen, transform, from_array, notes)
    linear = pd.DataFrame(_non_negative(numbers, notes), values.index, values.columns, copy=False)
    table, repairs = standardise_genes(linear, genes, average=from_array)
    if known.unit:
        return table, replace(known, transform=transform), notes + repairs
    units = [] if array == "yes" else evidence.sequencing_units(table, genes)
    if transform == "vst":
        units = ["cpm"]
    if units and not (known.transform or from_array) and (why := evidence.flattened(table, units[0], genes)):
        raise ChoiceError(
            f"Read as {RnaScale(transform, units[0]).words}, the values are too even for expression: "
            f"{why}. Ranks and ratios cannot be split into cell types. Are they something else?",
            "scale",
            [*INVERSES, *LOG_BASES, "array", "linear"],
        )
    if array != "no":
        units = ["array", *units] if from_array or not units else [*units, "array"]
    return table, RnaScale(transform, units[0] if units else None, tuple(units[1:])), notes + repairs


def per_million(values: pd.DataFrame) -> pd.DataFrame:
    """Each column scaled to a total of a million. An empty column stays empty."""
    totals = values.sum()
    return values * (1e6 / totals.where(totals > 0, 1))


def per_kilobase(counts: pd.DataFrame, genes: GeneTables) -> pd.DataFrame:
    """Counts over merged-exon length. A gene of unknown length is taken to be of the usual one."""
    lengths = genes.lengths.reindex(counts.index).fillna(USUAL_GENE).clip(lower=_SHORTEST_GENE)
    return counts.div(lengths.to_numpy(float) / 1000, axis=0)


def _undo_log(numbers: Array, seen: Array, transform: str, from_array: bool, notes: list[str]) -> Array:
    base = LOG_BASES.get(transform, 2.0)
    finite = np.isfinite(numbers)
    highest = numbers.max(initial=0, where=finite)
    if highest * np.log2(base) > 2 * HIGHEST_LOG:
        raise InputError(
            f"Values up to {highest:,.6g} cannot be {transform} values. State the scale that they are on."
        )
    span = f"from {numbers.min(initial=highest, where=finite):.3g} to {highest:.3g}"
    linear = np.power(base, numbers)
    if transform == "vst":
        # The exact inverse of DESeq2's parametric transformation, which needs only its value at zero.
        if (floor := evidence.zero_count_level(seen)) is not None:
            linear = np.maximum(linear - base**floor, 0) ** 2 / np.maximum(linear, base**floor)
        notes.append(f"Undid the variance-stabilising transformation of the values, {span}.")
        return linear
    offsets = np.zeros(1) if from_array else _pseudo_counts(numbers, seen, base)
    linear -= offsets
    linear[linear < 1e-9 * offsets] = 0
    form = f"{transform}(x + {offsets.min():.3g})" if offsets.any() else f"{transform}(x)"
    notes.append(f"Took the values, {span}, as {form} and made them linear.")
    return linear


def _pseudo_counts(numbers: Array, seen: Array, base: float) -> Array:
    """What was added before the logs were taken: one number for all samples, or one for each."""
    if np.isneginf(numbers).any():
        return np.zeros(1)
    floor = evidence.silent_level(seen)
    if floor is None:  # with no negative value either, it is log(x + 1) without its silent genes
        return np.zeros(1) if (seen < 0).any() else np.ones(1)
    if not floor or len(numbers) < WHOLE_TRANSCRIPTOME:
        return np.array([base**floor])
    # voom's and edgeR's logs put the silent genes at another level in each sample.
    own = map(evidence.silent_level, numbers.T)
    return np.array([base ** (floor if level is None else level) for level in own])


def _non_negative(numbers: Array, notes: list[str]) -> Array:
    if endless := np.isinf(numbers).sum():
        numbers = np.where(np.isinf(numbers), np.nan, numbers)
        notes.append(f"Took {count(endless, 'infinite value')} as missing.")
    if negative := (numbers < 0).sum():
        numbers = np.maximum(numbers, 0)
        notes.append(f"Raised {count(negative, 'negative value')} to 0.")
    return numbers
