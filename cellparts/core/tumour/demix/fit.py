"""DeMix (Ahn et al. 2013): each sample's part that differs from the normals, and both parts' expression."""

from functools import partial

import numpy as np
import pandas as pd

from ...model import Array, InputError, Progress, portion, silent
from ...model.messages import count
from ...parallel import in_parallel
from ..result import Purity
from .inputs import FEWEST_GENES, Cohort
from .likelihood import Genes
from .shares import (
    HIGHEST_SHARE,
    LOWEST_SHARE,
    Lines,
    fit_lines,
    stand_out,
    top_by_extremes,
    top_by_likelihood,
    top_by_reference,
)
from .verdicts import judged

_STEADY = 0.5  # standard deviation of log2 among the normals
_ENOUGH_GENES, _MOST_GENES = 1000, 6000
_BLOCK_VALUES = 40_000
_LITTLE_TUMOUR = 0.1
_MEANING = (
    "DeMix's share is of the mRNA that differs from the normal samples. It includes the stroma and immune "
    "cells that a tumour draws in, so it is usually well above the tumour's share of the cells."
)


def demix(cohort: Cohort, *, expression: bool = True, progress: Progress = silent) -> Purity:
    """Split tumour samples into a tumour part and a part like the normal samples. Nothing is random.

    The share is of the mRNA that differs from the normals. That holds the tumour cells, but also the
    stroma and immune cells that a tumour draws in, so it is higher than the tumour's share of the cells.

    Args:
        expression: also estimate each sample's two profiles, which takes most of the time.
    """
    mixed, normal = cohort.mixed.to_numpy(), cohort.normals.to_numpy()
    pairing = _pairing(cohort)
    rows, offset = _steady_genes(cohort)
    steady = mixed[rows] + offset, normal[rows] + offset
    own = steady[1] @ pairing if cohort.partners else None
    lines = fit_lines(*steady, own, portion(progress, 0, 0.25 if expression else 1))
    if cohort.known is None and not (any(lines.differing()) and (cohort.partners or stand_out(*steady))):
        raise InputError(
            "The tumour samples do not differ from the normal samples beyond chance, "
            "so there is no tumour to measure. Check that the right samples were given as normal."
        )
    likeness = lines.likeness * cohort.mixed.columns.isin(cohort.partners)
    top, basis, doubt = _purest(cohort, lines, rows, offset, _genes(pairing, likeness, *steady))
    shares = (min(top, HIGHEST_SHARE) * lines.relative).clip(LOWEST_SHARE)
    notes = [
        *cohort.notes,
        _MEANING,
        f"The shares rest on {count(len(rows), 'gene')}, and their scale on {basis}.",
    ]
    if cohort.partners:
        notes.append(f"{lines.likeness:.0%} of a matched normal's own deviation shows in its tumour sample.")
    tables = _profiles(cohort, pairing, likeness, shares, portion(progress, 0.25, 1)) if expression else {}
    if expression and (few := int((shares < _LITTLE_TUMOUR).sum())):
        notes.append(
            f"In {count(few, 'sample')} under {_LITTLE_TUMOUR:.0%} tumour, the tumour profile is mostly "
            "the cohort's average."
        )
    kind = "matched" if cohort.partners else "unmatched"
    return Purity(
        shares=judged(shares, lines.misfit, doubt, cohort),
        **tables,
        design=f"{kind} normals, {'without' if cohort.known is None else 'with'} reference genes",
        sheet=cohort.tumours.sheet,
        simulated=cohort.tumours.simulated,
        notes=tuple(notes),
    )


def _pairing(cohort: Cohort) -> Array:
    """Normals × tumour samples: the weights that average each one's own normals, or all of them."""
    names = cohort.normals.columns
    chosen = np.column_stack([names.isin(cohort.partners.get(name, names)) for name in cohort.mixed])
    return chosen / chosen.sum(axis=0)


def _steady_genes(cohort: Cohort) -> tuple[np.ndarray, float]:
    """The well-measured genes that vary least among the normals, and what to add so that none is zero.

    Adding one amount to every value keeps a mixture a mixture.
    """
    mixed, normal = cohort.mixed.to_numpy(), cohort.normals.to_numpy()
    level = np.maximum(mixed.mean(axis=1), normal.mean(axis=1))
    offset = 0.0 if mixed.all() and normal.all() else 0.02 * float(np.median(level[level > 0]))
    usable = np.flatnonzero(level > 10 * offset)
    if len(usable) < FEWEST_GENES:
        raise InputError(f"Only {count(len(usable), 'gene')} are expressed, and DeMix needs {FEWEST_GENES}.")
    scatter = np.log2(normal[usable] + offset).std(axis=1, ddof=1)
    if not np.median(scatter) > 1e-9:
        raise InputError("The normal samples are copies of one another. Give separate measurements.")
    limit = max(_STEADY, np.quantile(scatter, np.clip(_ENOUGH_GENES / len(usable), 0.3, 1)))
    steady = usable[scatter <= limit]
    rows = steady[np.argsort(-level[steady], kind="stable")[:_MOST_GENES]]
    if cohort.known is not None and len(cohort.known) < _ENOUGH_GENES:
        rows = np.append(rows, np.setdiff1d(cohort.mixed.index.get_indexer(cohort.known.index), rows))
    return rows, offset


def _purest(
    cohort: Cohort, lines: Lines, rows: np.ndarray, offset: float, genes: Genes
) -> tuple[float, str, str]:
    """The purest sample's share, what it rests on, and any reason to doubt it."""
    if cohort.known is not None:
        known = cohort.known.reindex(cohort.mixed.index[rows]).to_numpy()
        held = np.flatnonzero(~np.isnan(known))
        usual = cohort.normals.to_numpy()[rows[held]].mean(axis=1) + offset
        top = top_by_reference(
            lines, held, genes.mixed[held] / usual[:, None], (known[held] + offset) / usual
        )
        return top, count(len(held), "reference gene"), ""
    top, wide = top_by_extremes(lines)
    lowered, _ = lines.differing()
    if not (lowered and wide):
        likeliest = top_by_likelihood(lines, genes)
        if not lowered or 1.25 * top < likeliest < HIGHEST_SHARE:
            doubt = "Few genes are lowered in these tumours, so all shares may be out by one factor."
            return likeliest, "the likelihood", f"{doubt} Reference genes would settle it."
    return top, "the most raised and lowered of them", ""


def _genes(pairing: Array, likeness: Array, mixed: Array, normals: Array) -> Genes:
    """A matched normal moves its sample's expected N towards itself, and narrows it."""
    logs = np.log(normals)
    mean, sd = logs.mean(axis=1, keepdims=True), logs.std(axis=1, ddof=1, keepdims=True).clip(1e-3)
    own = (logs - mean) @ pairing if likeness.any() else 0.0
    return Genes(mixed, mean + likeness * own, sd * np.sqrt(1 - likeness**2))


def _profiles(
    cohort: Cohort, pairing: Array, likeness: Array, shares: Array, progress: Progress
) -> dict[str, pd.DataFrame]:
    mixed, normal = cohort.mixed.to_numpy(), cohort.normals.to_numpy()
    size = max(1, _BLOCK_VALUES // len(shares))
    starts = range(0, len(mixed), size)
    blocks = [(mixed[start : start + size], normal[start : start + size]) for start in starts]
    tumour, rest, summary = np.empty(mixed.shape), np.empty(mixed.shape), np.empty((len(mixed), 4))
    work = partial(_split_block, pairing, likeness, shares)
    for start, parts in zip(
        starts, in_parallel(work, blocks, progress, "Splitting genes", local=True), strict=True
    ):
        for table, part in zip((tumour, rest, summary), parts, strict=True):
            table[start : start + size] = part
    genes, names = cohort.mixed.index.rename("gene"), cohort.mixed.columns.rename(None)
    columns = ["tumour_log2_mean", "tumour_log2_sd", "normal_log2_mean", "normal_log2_sd"]
    return {
        "tumour_expression": pd.DataFrame(tumour, genes, names, copy=False),
        "normal_expression": pd.DataFrame(rest, genes, names, copy=False),
        "genes": pd.DataFrame(summary / np.log(2), genes, columns),
    }


def _split_block(
    pairing: Array, likeness: Array, shares: Array, block: tuple[Array, Array]
) -> tuple[Array, Array, Array]:
    """A gene with zeros is lifted by half its lowest other value, which is taken off again."""
    mixed, normal = block
    both = np.hstack(block)
    lowest = both.min(axis=1, keepdims=True, where=both > 0, initial=both.max(initial=1))
    lift = np.where(both.all(axis=1, keepdims=True), 0, lowest / 2)
    genes = _genes(pairing, likeness, mixed + lift, normal + lift)
    fitted = genes.fit(shares)
    tumour = genes.split(shares, fitted[:, 0], fitted[:, 1])
    tumour = (tumour - lift).clip(0, mixed / shares)
    logs = np.log(normal + lift)
    summary = np.column_stack([fitted[:, :2], logs.mean(axis=1), logs.std(axis=1, ddof=1)])
    summary[~both.any(axis=1)] = np.nan
    return tumour, ((mixed - shares * tumour) / (1 - shares)).clip(0), summary
