"""Telling from a table's own values what they are. Every such decision is made here, once for a file."""

import numpy as np
import pandas as pd

from ..kernels.log_fit import fitted_logs
from ..model import Array, ChoiceError, InputError
from ..model.samples import are_among
from .genes import GeneTables, gene_symbols
from .rna_scale import INVERSES, LOG_BASES

HIGHEST_LOG = 30

WHOLE_TRANSCRIPTOME = 8000
"""With this many genes, a sample's total means something."""

LENGTH_BIASED = 0.22
"""A trend with gene length above this marks read counts."""
UNBIASED = 0.14
"""A trend below this marks TPM, FPKM or UMI counts. Between the two, the trend does not decide."""

MANY_GENES = 1000
"""With this many, a table is no mere list of a panel's markers."""

_DOUBT_OF_ONE_TREND = 0.14, 0.34  # by the markers alone, solid tissue in TPM reaches 0.28
_ARRAY_BACKGROUND = 1.5  # no log2 intensity is lower
_ARRAY_PILE_UP = 1.1  # log2 distance from the 1st to the 10th percentile, where silent probes gather
_HIGHEST_ARRAY_MEDIAN = 9  # log2; the median gene of a filtered table of counts is higher
_USUALLY_SILENT = r"(?i)OR\d+[A-Z]\d+|Olf?r\d+|KRTAP.*"  # smell receptors and hair proteins
_SAMPLES_INSPECTED = 24
_FEWEST_MARKERS, _FEWEST_GENES = 30, 100
_MOST_READS, _MOST_PER_MILLION = 1e10, 1.2e6  # totals of a sample; the second allows for FPKM
_HIGH_RANK, _MIDDLE_RANK = 50, 5000
# Real read counts fall 26- to 84-fold between those ranks, and TPM 84- to 315-fold.
_LEAST_FALL = {"counts": 11, "cpm": 11, "umi": 11, "tpm": 18}


def inspected(numbers: Array) -> Array:
    """Enough evenly spaced samples to judge genes × samples by. Constant ones are passed over."""
    lowest, highest = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    filled = np.flatnonzero(highest > lowest if (highest > lowest).any() else highest > 0)
    some = numbers[:, filled[:: max(1, len(filled) // _SAMPLES_INSPECTED)]]
    return np.where(np.isfinite(some), some, np.nan)


def find_transform(seen: Array) -> str:
    """Whether the inspected values are "linear", or how they were transformed. Z-scores are refused."""
    _refuse_centred(seen)
    _refuse_ratios(seen)
    _refuse_ranks(seen)
    low = np.where(seen < HIGHEST_LOG, seen, np.nan)
    if seen.size and not _are_scaled_counts(low):
        for name, inverse in INVERSES.items():
            if _are_scaled_counts(inverse(low)):
                return name
    if not _looks_logged(seen):
        return "linear"
    return "vst" if _is_stabilised(seen) else _likeliest_base(seen)


def silent_level(seen: Array) -> float | None:
    """The log value that stands for "not detected", if many genes of a sample share the lowest one."""
    lowest = np.nanmin(seen, initial=np.inf)
    shared = np.sum(seen == lowest, axis=0).max(initial=0)
    return float(lowest) if lowest == 0 or shared > max(2, 0.005 * len(seen)) else None


def zero_count_level(seen: Array) -> float | None:
    """The log value of a count of zero, however few genes have it: it recurs, and stands apart."""
    lowest = np.nanmin(seen, initial=np.inf)
    steps = np.diff(np.unique(seen[~np.isnan(seen)]))
    # Rounding alone makes the lowest value recur, one step below the next.
    apart = len(steps) > 1 and steps[0] > max(0.04, 1.5 * steps.min())
    return float(lowest) if np.sum(seen == lowest) > 2 and apart else None


def array_evidence(seen: Array, transform: str, ids: pd.Index, genes: GeneTables) -> str:
    """Whether the values are array intensities: "yes", "likely", "unlikely" or "no".

    Sequencing gives silent genes a zero, and an array gives them its background. So a table with no
    low values is from an array if it lists genes that are silent in most tissues. If it does not, it
    may be sequencing with those filtered out, whose lowest values still rise a read at a time.
    """
    linear = transform == "linear"
    if transform in LOG_BASES and seen.size and _may_be_shifted_array(seen, ids, genes):
        return "unlikely"
    if transform in ("vst", *INVERSES) or not seen.size or np.nanmin(seen) <= 0:
        return "no"
    logs = np.log2(seen) if linear else seen * np.log2(LOG_BASES[transform])
    if np.nanmin(logs) < _ARRAY_BACKGROUND:
        return "no"
    if linear and len(seen) < WHOLE_TRANSCRIPTOME:  # too few genes to tell it from filtered sequencing
        return (
            "unlikely" if are_among(gene_symbols(ids, genes), genes.coding).sum() >= _FEWEST_GENES else "no"
        )
    if not linear and zero_count_level(logs) is not None:
        return "no"
    first, tenth, middle = np.median(np.nanquantile(logs, [0.01, 0.1, 0.5], axis=0), axis=1)
    piled_up = tenth - first < _ARRAY_PILE_UP and middle < _HIGHEST_ARRAY_MEDIAN
    lists_silent = _lists_silent_genes(ids, genes)
    if is_whole(seen) if linear else np.mean([_rises_in_steps(sample) for sample in logs.T]) > 0.5:
        return "likely" if lists_silent and piled_up else "no"
    if lists_silent and (piled_up or not linear):
        return "yes"
    if linear or _total_a_million(np.exp2(logs)):
        return "unlikely" if piled_up and not _total_a_million(np.exp2(logs)) else "no"
    return "likely" if middle < _HIGHEST_ARRAY_MEDIAN else "unlikely"


def sequencing_units(values: pd.DataFrame, genes: GeneTables) -> list[str]:
    """The units that linear genes × samples may be in, the likeliest first. None if nothing tells.

    Long genes collect more reads, so read counts and CPM rise with gene length. TPM and FPKM have
    been divided by length, and UMI counts never depended on it.
    """
    seen = pd.DataFrame(inspected(values.to_numpy(float)), values.index)
    trends = pd.DataFrame(
        {"all": length_biases(seen, genes), "markers": bias_against(genes.tpm_profiles, seen, genes)}
    )
    low, high = (UNBIASED, LENGTH_BIASED) if trends.notna().any().all() else _DOUBT_OF_ONE_TREND
    trends = trends.mean(axis=1).dropna()
    numbers = seen.to_numpy()
    whole = is_whole(numbers) or lowest_are_whole(numbers)
    if whole and not (len(seen) >= WHOLE_TRANSCRIPTOME and _total_a_million(numbers)):
        reads, free_of_length = "counts", "umi"
    else:
        reads, free_of_length = "cpm", "tpm"
    if trends.empty:
        if numbers.size and are_among(values.index, genes.coding).sum() >= MANY_GENES:
            return [reads, free_of_length] if reads == "counts" else [free_of_length, reads]
        return ["counts"] if reads == "counts" and numbers.size else []
    typical = trends.median()
    units = [reads, free_of_length] if typical > (low + high) / 2 else [free_of_length, reads]
    samples_differ = reads == "cpm" and trends.min() < -0.05 and trends.max() > 0.35
    return units if low < typical <= high or samples_differ else units[:1]


def flattened(values: pd.DataFrame, unit: str, genes: GeneTables) -> str:
    """Why linear genes × samples are too even to be sequencing in that unit; blank if they are not.

    In every tissue a few genes take most of the reads. Roots, ranks and ratios have lost that.
    """
    coding = np.flatnonzero(are_among(values.index, genes.coding))
    if len(coding) < WHOLE_TRANSCRIPTOME or unit not in _LEAST_FALL:
        return ""
    falling = -np.sort(-inspected(values.to_numpy(float))[coding], axis=0)
    deep = falling[:, falling[_MIDDLE_RANK] > 0]
    if not deep.size or (fall := np.median(deep[_HIGH_RANK] / deep[_MIDDLE_RANK])) >= _LEAST_FALL[unit]:
        return ""
    return f"a sample's {_HIGH_RANK}th highest gene is only {fall:.2g} times its {_MIDDLE_RANK:,}th"


def length_bias(values: pd.DataFrame, genes: GeneTables) -> float | None:
    """Whether long genes collect more in these samples together, or None where too few genes are known."""
    [bias] = length_biases(values.sum(axis=1).to_frame(), genes)
    return None if np.isnan(bias) else float(bias)


def length_biases(values: pd.DataFrame, genes: GeneTables) -> Array:
    """For each sample, the slope of log expression on log length in coding genes; NaN with too few.

    It is about 0.5 higher in read counts and CPM than in TPM, FPKM and UMI counts.
    """
    coding = np.flatnonzero(are_among(values.index, genes.coding))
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


def bias_against(profiles: pd.DataFrame, values: pd.DataFrame, genes: GeneTables) -> Array:
    """For each sample, how much more it favours long genes than its best mixture of these profiles does.

    This is a slope like ``length_biases``, but it needs few genes and is not moved by filtering.
    """
    markers = profiles.index.intersection(values.index).intersection(genes.coding)
    biases = np.full(values.shape[1], np.nan)
    if len(markers) < max(_FEWEST_MARKERS, 3 * profiles.shape[1]) or values.empty:
        return biases
    observed, fitted = fitted_logs(profiles.loc[markers].to_numpy(float), values.loc[markers].to_numpy().T)
    lengths = np.log2(genes.lengths[markers].to_numpy(float))
    for sample, clear in enumerate((observed > -3) & (fitted > -3)):
        if clear.sum() >= _FEWEST_MARKERS / 2:
            biases[sample] = np.polyfit(lengths[clear], (observed - fitted)[sample, clear], 1)[0]
    return biases


def is_whole(numbers: Array) -> bool:
    """Whether the values are whole numbers. High ones say nothing, since they may have been rounded."""
    small = numbers[(numbers > 0) & (numbers < 1e4)]
    return bool(np.all(np.abs(small - np.rint(small)) < 1e-6))


def lowest_are_whole(numbers: Array) -> bool:
    """Whether values that came out of rounded logs were whole. Only the low ones can still show it."""
    small = numbers[(numbers > 0) & (numbers < 20)]
    return bool(small.size and np.all(np.abs(small - np.maximum(np.rint(small), 1)) < 0.02))


def _total_a_million(numbers: Array, least: float = 0.7) -> bool:
    """Whether every sample does, or did before some genes were filtered out."""
    totals = np.nansum(numbers, axis=0) / 1e6
    return bool(np.all((totals > least) & (totals < 1.05)))


def _rises_in_steps(logs: Array) -> bool:
    """Whether a sample's lowest values come as ties with gaps between them, as small counts do."""
    distinct, times = np.unique(logs[~np.isnan(logs)], return_counts=True)
    if len(distinct) < 500:
        return False
    gaps = np.diff(distinct)
    apart = gaps[:200] > 1.5 * gaps.min()
    tied_and_apart = (times[1:200] > 1) & apart[:-1] & apart[1:]
    return bool(times[1:200][tied_and_apart].sum() > 0.4 * times[1:200].sum())


def _lists_silent_genes(ids: pd.Index, genes: GeneTables) -> bool:
    return bool(gene_symbols(ids, genes).str.fullmatch(_USUALLY_SILENT).sum() >= 15)


def _may_be_shifted_array(logs: Array, ids: pd.Index, genes: GeneTables) -> bool:
    """Taking a number off each sample hides an array's background, but gives no gene sequencing's zero."""
    if np.nanmin(logs) >= _ARRAY_BACKGROUND or silent_level(logs) is not None:
        return False
    return _centred_by_sample(logs) or _lists_silent_genes(ids, genes)


def _centred_by_sample(logs: Array) -> bool:
    """Whether each sample's median, mean or upper quartile was taken off, as array software does."""
    if len(logs) < _FEWEST_GENES:
        return False
    centres = [*np.nanquantile(logs, [0.5, 0.75], axis=0), np.nanmean(logs, axis=0)]
    return any(np.abs(centre).max() < 0.05 for centre in centres)


def _refuse_centred(seen: Array) -> None:
    finite = seen[~np.isnan(seen)]
    if not finite.size or np.mean(finite < 0) < 0.2:
        return
    table = pd.DataFrame(seen)
    by_gene = table.shape[1] >= 2 and table.mean(axis=1).var() < 0.6 * finite.var()
    by_sample = (table.mean().abs() < 0.05).all() and ((table.std() - 1).abs() < 0.05).all()
    narrow = silent_level(seen) is None and abs(np.median(finite)) < 1.5 and np.quantile(finite, 0.95) < 3
    if by_gene or by_sample or narrow:
        raise InputError(
            f"The values look like z-scores or centred log ratios ({np.mean(finite < 0):.0%} are negative, "
            f"from {finite.min():.3g} to {finite.max():.3g}). They have lost each gene's level, so they "
            "cannot be split into cell types. Use counts, TPM or their logs; "
            "if these are plain logs, set the scale."
        )


def _refuse_ratios(seen: Array) -> None:
    """Genes differ in level a thousandfold, unless each has been divided by its own mean."""
    levels = pd.DataFrame(seen).mean(axis=1)
    levels = levels[levels > 0]
    if len(levels) >= 1000 and levels.between(0.7, 1.4).mean() > 0.7:
        raise InputError(
            "The values look like ratios: nearly every gene's mean is about 1. They have lost each gene's "
            "level, so they cannot be split into cell types. Use counts, TPM or their logs; "
            "if these are plain logs, set the scale."
        )


def _refuse_ranks(seen: Array) -> None:
    """A sample's highest ranks rise in even steps, as no measurement's values do."""
    if len(seen) < MANY_GENES or not seen.size:
        return
    steps = np.diff(np.nanquantile(seen, np.linspace(0.7, 1, 7), axis=0), axis=0)
    if np.mean(np.ptp(steps, axis=0) < 0.02 * steps.mean(axis=0)) > 0.5:
        raise InputError(
            "The values look like ranks or percentiles. They have lost each gene's level, so they cannot be "
            "split into cell types. Use counts, TPM or their logs."
        )


def _looks_logged(seen: Array) -> bool:
    """Logs are small, and lack the long upper tail that small linear values have."""
    positive = seen[seen > 0]
    if not positive.size or positive.max() > HIGHEST_LOG:
        return False
    if np.mean(seen < 0) > 0.02:
        return True
    tail, bulk = np.quantile(positive, [0.999, 0.9])
    return positive.max() > 2.5 and tail < 3.2 * bulk and not is_whole(seen)


def _is_stabilised(seen: Array) -> bool:
    """DESeq2's transformation puts a count of zero at a level that is no log of a round pseudo-count."""
    floor = zero_count_level(seen)
    if floor is None or floor <= 0 or len(seen) < 100:
        return False
    plain = 2**seen - 2**floor
    round_offset = abs(2**floor - np.rint(2**floor)) < 1e-3 * 2**floor
    if round_offset:  # a pseudo-count, unless the first steps above it shrink as a square root does
        firsts = [np.unique(sample[sample > 0])[:2] for sample in plain.T]
        steps = [pair[1] / pair[0] for pair in firsts if len(pair) == 2]
        return bool(steps) and not any(abs(step - 2) < 0.1 for step in steps)
    return len(seen) < WHOLE_TRANSCRIPTOME or not _total_a_million(plain, least=0.9)


def _are_scaled_counts(linear: Array) -> bool:
    """Whether most samples' lowest values are 1, 2, 3, 4 and 5 times their lowest."""
    lowest = (np.unique(sample[sample > 0])[:5] for sample in linear.T)
    even = [len(low) == 5 and np.allclose(low / low[0], np.arange(1, 6), rtol=0.02) for low in lowest]
    return bool(np.mean(even) > 0.5)


def _likeliest_base(seen: Array) -> str:
    """The base that gives back counts or equal totals; or else 2, if no other gives a plausible total.

    Raises:
        ChoiceError: the values are so low that they could be natural or common logs of TPM.
    """
    floor = silent_level(seen)
    undone = {name: base**seen - (0 if floor is None else base**floor) for name, base in LOG_BASES.items()}
    totals = {name: np.nansum(linear, axis=0) for name, linear in undone.items()}
    typical = {name: np.median(total) for name, total in totals.items()}
    for name in (name for name in LOG_BASES if typical[name] < _MOST_READS):
        total, linear = totals[name], undone[name]
        equal = len(total) > 2 and np.ptp(total) < 1e-3 * total.mean() and np.ptp(np.nansum(seen, axis=0)) > 1
        varied = len(np.unique(linear[linear < 20].round())) > 4  # one or two values can be whole by chance
        if equal or (floor is not None and varied and lowest_are_whole(linear)):
            return name
    even = [name for name, linear in undone.items() if _are_scaled_counts(linear)]
    if len(even) == 1 and not _are_scaled_counts(seen):  # rounding gives even steps too
        return even[0]
    a_million = [name for name in ("ln", "log10") if 9e5 < typical[name] < 1.05e6]
    if a_million and len(seen) >= WHOLE_TRANSCRIPTOME:
        return a_million[0]
    most = _MOST_PER_MILLION * min(1, len(seen) / _FEWEST_GENES / 3)  # a few genes hold only part of it
    possible = ["log2", *(name for name in ("ln", "log10") if typical[name] < most)]
    if len(possible) > 1 and len(seen) >= _FEWEST_MARKERS:
        raise ChoiceError(
            f"The values reach {np.nanmax(seen):.3g} and look like logs, but do not show to which base.",
            "scale",
            [*possible, "linear"],
        )
    return "log2"
