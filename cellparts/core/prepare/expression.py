"""Bulk expression as it comes, to linear values under current gene symbols."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

import numpy as np
import pandas as pd

from ..model import Array, InputError
from ..model.messages import choose, count
from .genes import GeneTables, standardise_genes

RnaUnit = Literal["counts", "tpm", "array"]

LOG_BASES = {"log2": 2.0, "ln": float(np.e), "log10": 10.0}
RNA_SCALES = ("counts", "tpm", "linear", *LOG_BASES)
"""What values can be declared to be. A log's pseudo-count is read from the values themselves."""

HIGHEST_LOG = 30

WHOLE_TRANSCRIPTOME = 8000
"""With this many genes, totals and the trend with gene length say what the values are."""

LENGTH_BIASED = 0.22
"""A ``length_bias`` above this marks read counts, unless the totals are those of TPM."""

_SURELY_BIASED = 0.35
_LEAST_TPM, _MOST_TPM = 7e5, 1.05e6  # totals; filtering takes some away
_ARRAY_BACKGROUND = 1.5  # no log intensity is lower
_SAMPLES_INSPECTED, _GENES_INSPECTED = 24, 1000


def prepare_expression(
    values: pd.DataFrame, genes: GeneTables, *, scale: str | None = None
) -> tuple[pd.DataFrame, RnaUnit | None, list[str]]:
    """Undo logs, repair gene names and merge repeated genes.

    Args:
        values: genes × samples, under the identifiers of the file, with any repeats and blanks.
        scale: one of ``RNA_SCALES``, or None to tell it from the values, once for the whole table.

    Returns:
        Linear values, what they are where that is known, and a note on each conversion.

    Raises:
        InputError: for z-scores or centred values, which do not mix linearly and cannot be undone.
    """
    numbers = values.to_numpy(dtype=float)
    scale = choose(scale, RNA_SCALES, "scale of expression") if scale else detect_scale(numbers)
    seen = _inspected(numbers)
    notes = []
    floor = -np.inf if scale in LOG_BASES and np.isneginf(numbers).any() else _floor(seen)
    is_array = scale in LOG_BASES and floor is None and not (seen < _ARRAY_BACKGROUND).any()
    if scale in LOG_BASES:
        if floor is None and not is_array and not (seen < 0).any():
            floor = 0.0  # log(x + 1) of a table whose silent genes were removed
        numbers, note = _undo_log(numbers, scale, floor)
        notes.append(note)
    numbers = _non_negative(numbers, notes)
    linear = pd.DataFrame(numbers, index=values.index, columns=values.columns, copy=False)
    table, repairs = standardise_genes(linear, genes, average=is_array)
    if scale in ("counts", "tpm"):
        return table, "counts" if scale == "counts" else "tpm", repairs + notes
    unit = _unit(table, genes)
    return table, "array" if is_array and unit != "counts" else unit, notes + repairs


def detect_scale(numbers: Array) -> str:
    """Tell from genes × samples whether they are "linear" or which log they are. Refuse z-scores."""
    seen = _inspected(numbers)
    _refuse_centred(seen)
    return _likeliest_base(seen) if _looks_logged(seen) else "linear"


def alike_in_range(values: pd.DataFrame) -> Iterator[tuple[bool, pd.DataFrame]]:
    """Runs of neighbouring samples, by whether they are whole transcriptomes that could be logs."""
    numbers = values.to_numpy()
    highest = numbers.max(axis=0, initial=0, where=np.isfinite(numbers))
    small = (highest <= HIGHEST_LOG) & (len(values) >= WHOLE_TRANSCRIPTOME)
    small[highest == 0] = small[highest.argmax()]  # an empty sample is on any scale
    for kind, run in groupby(range(len(small)), small.__getitem__):
        columns = list(run)
        yield bool(kind), values.iloc[:, columns[0] : columns[-1] + 1]


def length_bias(values: pd.DataFrame, genes: GeneTables) -> float | None:
    """Whether long genes collect more in these samples together, or None where too few genes are known."""
    [bias] = length_biases(values.sum(axis=1).to_frame(), genes)
    return None if np.isnan(bias) else float(bias)


def length_biases(values: pd.DataFrame, genes: GeneTables) -> Array:
    """For each sample, the slope of log expression on log length in coding genes; NaN with too few.

    It is about 0.5 higher in read counts and CPM than in TPM, FPKM and UMI counts, which are under 0.2.
    """
    coding = np.flatnonzero(genes.coding.get_indexer(values.index) >= 0)
    biases = np.full(values.shape[1], np.nan)
    if len(coding) < WHOLE_TRANSCRIPTOME:
        return biases
    lengths = genes.lengths.reindex(values.index[coding]).reset_index(drop=True)
    lengths = lengths[lengths >= 1000].sort_values(kind="stable")
    rows, logs = coding[lengths.index], np.log(lengths.to_numpy(float))
    for column, sample in enumerate(values.to_numpy(float).T):
        level = sample.take(rows)
        expressed = np.flatnonzero(level > 0)
        length, level = logs.take(expressed), level.take(expressed)
        if len(level) < WHOLE_TRANSCRIPTOME / 2:
            continue
        # Upper quartiles of the longer genes, since short ones are more often silent in any unit.
        tenth = len(level) // 10
        length, level = (side[-8 * tenth :].reshape(8, tenth) for side in (length, level))
        length, level = length.mean(axis=1), np.log(np.sort(level)[:, 3 * tenth // 4])
        length -= length.mean()
        biases[column] = length @ level / (length @ length)
    return biases


def like_counts(values: pd.DataFrame, biases: Array) -> np.ndarray:
    """Which samples hold counts: whole, rescaled (as CPM are), or estimated and so growing with length.

    TPM that were rounded to whole numbers show in their total and their lack of a trend.
    """

    def judge(sample: Array, bias: float) -> bool:
        if _whole(sample[:: max(1, len(sample) // _GENES_INSPECTED)]):
            return not (bias <= LENGTH_BIASED and _LEAST_TPM < np.nansum(sample) < _MOST_TPM)
        if not bias > 0:
            return False
        return bias > (_SURELY_BIASED if np.nansum(sample) < _MOST_TPM else LENGTH_BIASED) or _once_whole(
            sample
        )

    return np.array(list(map(judge, values.to_numpy(float).T, biases)), bool)


def per_million(values: pd.DataFrame) -> pd.DataFrame:
    """Each column scaled to a total of a million. An empty column stays empty."""
    totals = values.sum()
    return values * (1e6 / totals.where(totals > 0, 1))


def _inspected(numbers: Array) -> Array:
    """Enough evenly spaced samples to judge the table by, with only their finite values."""
    some = numbers[:, :: max(1, numbers.shape[1] // _SAMPLES_INSPECTED)]
    some = np.where(np.isfinite(some), some, np.nan)
    return some[:, ~np.isnan(some).all(axis=0)]


def _floor(seen: Array) -> float | None:
    """The value that stands for "not detected", if many genes of a sample share the lowest one."""
    lowest = np.nanmin(seen, initial=np.inf)
    shared = np.sum(seen == lowest, axis=0).max(initial=0)
    return float(lowest) if lowest == 0 or shared > max(2, 0.005 * len(seen)) else None


def _whole(seen: Array, tolerance: float = 1e-6) -> bool:
    small = seen[(seen > 0) & (seen < 1e4 if tolerance < 1e-3 else seen < 20)]
    return bool(np.all(np.abs(small - np.rint(small)) < tolerance) and (small.size or tolerance < 1e-3))


def _once_whole(sample: Array) -> bool:
    """Whether many values still are whole, or the lowest rise in equal steps that rounding would not give."""
    positive = sample[sample > 0]
    if np.mean(positive == np.rint(positive)) > 0.3:
        return True
    step = positive.min()
    multiples = positive[positive < 3.5 * step] / step
    digits = np.log10(step)
    regular = len(multiples) >= 50 and np.abs(multiples - np.rint(multiples)).max() < 0.1
    return bool(regular and abs(digits - np.rint(digits)) > 0.01)


def _refuse_centred(seen: Array) -> None:
    finite = seen[~np.isnan(seen)]
    if not finite.size or np.mean(finite < 0) < 0.2:
        return
    table = pd.DataFrame(seen)
    by_gene = table.shape[1] >= 2 and table.mean(axis=1).var() < 0.6 * finite.var()
    by_sample = (table.mean().abs() < 0.05).all() and ((table.std() - 1).abs() < 0.05).all()
    narrow = _floor(seen) is None and abs(np.median(finite)) < 1.5 and np.quantile(finite, 0.95) < 3
    if by_gene or by_sample or narrow:
        raise InputError(
            f"The values look like z-scores or centred log ratios ({np.mean(finite < 0):.0%} are negative, "
            f"from {finite.min():.3g} to {finite.max():.3g}). They have lost each gene's level, so they "
            "cannot be split into cell types. Use counts, TPM or their logs; "
            "if these are plain logs, set the scale."
        )


def _looks_logged(seen: Array) -> bool:
    """Logs are small, and lack the long upper tail that small linear values have."""
    positive = seen[seen > 0]
    if not positive.size or positive.max() > HIGHEST_LOG:
        return False
    if np.mean(seen < 0) > 0.02:
        return True
    tail, bulk = np.quantile(positive, [0.999, 0.9])
    return positive.max() > 2.5 and tail < 3.2 * bulk and not _whole(seen)


def _likeliest_base(seen: Array) -> str:
    """Base 2, unless another gives back whole counts, equal totals, or the only plausible total."""
    floor = _floor(seen)
    if floor is None:
        return "log2"
    undone = {name: base**seen - base**floor for name, base in LOG_BASES.items()}
    totals = {name: np.nansum(linear, axis=0) for name, linear in undone.items()}
    for name, total in totals.items():
        equal = len(total) > 2 and np.ptp(total) < 1e-3 * total.mean() and np.ptp(np.nansum(seen, axis=0)) > 1
        if equal or _whole(undone[name], 0.02):
            return name
    if len(seen) < WHOLE_TRANSCRIPTOME:
        return "log2"
    typical = {name: np.median(total) for name, total in totals.items()}
    if 7e5 < typical["ln"] < 1.02e6:
        return "ln"
    return next((name for name, total in typical.items() if 1.2e5 < total < 1e9), "log2")


def _undo_log(numbers: Array, scale: str, floor: float | None) -> tuple[Array, str]:
    base, highest = LOG_BASES[scale], np.nanmax(numbers, initial=0, where=np.isfinite(numbers))
    if highest * np.log2(base) > 2 * HIGHEST_LOG:
        raise InputError(f"Values up to {highest:,.6g} cannot be {scale} values. Choose the scale 'linear'.")
    offset = 0.0 if floor is None else base**floor
    # voom's and edgeR's logs put the silent genes at another level in each sample.
    floors = (
        [_floor(sample) for sample in numbers.T] if floor and len(numbers) >= WHOLE_TRANSCRIPTOME else [floor]
    )
    offsets = np.array([offset if own is None else base**own for own in floors])
    linear = np.power(base, numbers)
    linear -= offsets
    linear[linear < 1e-9 * offsets] = 0
    form = f"{scale}(x + {offset:.3g})" if offset else f"{scale}(x)"
    lowest = np.nanmin(numbers, initial=highest, where=np.isfinite(numbers))
    return (
        linear,
        f"Took the values, from {lowest:.3g} to {highest:.3g}, as {form} and made them linear. "
        "Set the scale if they are something else.",
    )


def _non_negative(numbers: Array, notes: list[str]) -> Array:
    if endless := np.isinf(numbers).sum():
        numbers = np.where(np.isinf(numbers), np.nan, numbers)
        notes.append(f"Took {count(endless, 'infinite value')} as missing.")
    if negative := (numbers < 0).sum():
        numbers = np.maximum(numbers, 0)
        notes.append(f"Raised {count(negative, 'negative value')} to 0.")
    return numbers


def _unit(table: pd.DataFrame, genes: GeneTables) -> RnaUnit | None:
    """What every sample is, each judged on its own; None if they differ or have too few genes to tell."""
    biases, filled = length_biases(table, genes), (table.to_numpy() > 0).any(axis=0)
    counts, biases = like_counts(table, biases)[filled], biases[filled]
    if counts.all():
        return "counts"
    return None if counts.any() or not (biases <= LENGTH_BIASED).all() else "tpm"
