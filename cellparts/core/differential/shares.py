"""The composition that a differential analysis rests on, in the form that each method needs."""

from dataclasses import replace

import pandas as pd

from ..explore import composition
from ..io.fractions import Fractions, FractionSource, read_fractions
from ..model import ChoiceError, InputError, Progress, Result, Samples, portion
from ..model.messages import listing
from ..pipeline import deconvolve

_LEAST_TOTAL = 0.9


def no_fractions(samples: Samples) -> Fractions:
    """A composition without cell types, for a test that takes no account of it."""
    empty = samples.sheet[[]]
    return Fractions(values=empty, sheet=empty, unreliable=pd.Series(False, empty.index))


def own_values(
    samples: Samples,
    fractions: FractionSource | None,
    cell_type: str,
    tissue: str | None,
    progress: Progress,
    *,
    keep_unreliable: bool = False,
) -> tuple[Samples, Fractions]:
    """One cell type's own values in the samples that hold enough of it, and the fractions behind them.

    Without ``fractions``, they are estimated by the protocol recommended for ``tissue``.
    """
    if fractions is None:
        fractions = deconvolve(samples, tissue=tissue, progress=portion(progress, 0, 0.7))
        progress = portion(progress, 0.7, 1)
    shares = read_fractions(fractions).for_samples(samples.values.columns)
    if samples.modality == "rna":
        return _own_expression(samples, shares.result, cell_type, keep_unreliable, progress), shares
    if samples.modality != "methylation" or not shares.tumour_among([cell_type]):
        raise InputError("Besides expression, only the tumour's own betas can be estimated. Use 'celldmc'.")
    from ..tumour.methylation.correction import corrected

    tumour = shares.tumour_among(shares.values)
    if not tumour or shares.scores:
        raise InputError(f"There is no tumour share among {listing(shares.values.columns)}. Name the tissue.")
    share = shares.values[tumour].sum(axis=1, skipna=False).drop(list(shares.unusable(keep_unreliable)))
    return corrected(replace(samples, notes=()), share, with_normals=True, progress=progress), shares


def _own_expression(
    samples: Samples, result: Result | None, cell_type: str, keep_unreliable: bool, progress: Progress
) -> Samples:
    from ..pipeline.cell_expression import cell_expression

    if result is None:
        raise InputError(
            "A table of fractions cannot split expression by cell type. Name the tissue instead."
        )
    result = replace(result, sheet=samples.sheet.reindex(result.sheet.index))
    if keep_unreliable:
        result = replace(result, diagnostics=result.diagnostics.assign(verdict="ok"))
    return cell_expression(result, cell_type, progress=progress)


def pool_main_types(shares: Fractions) -> Fractions:
    """The shares with subtypes added up, such as all immune cells."""
    if shares.scores:
        raise InputError(f"The scores in {shares.name} cannot be added up into main types.")
    pooled = composition.view(shares.result or shares.values, "main").shares
    if pooled.shape[1] < 2:
        raise InputError(
            f"Every type here is part of {pooled.columns[0]}, so main types leave nothing to compare."
        )
    return replace(shares, values=pooled, in_doubt=False)


def whole_shares(shares: Fractions, used: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """Shares that cover each sample, as CellDMC has no intercept to take up the rest."""
    if shares.scores:
        raise InputError(
            "CellDMC needs shares that add up to 1, and these are scores. Use 'celldiff' or 'adjusted'."
        )
    if shares.in_doubt:
        question = (
            f"CellDMC needs shares, and the rows of {shares.name} do not add up to 1. What do they hold?"
        )
        raise ChoiceError(
            question, "fractions_are", ["shares", "scores"], {"shares": "of only some of the cells"}
        )
    table = shares.values.loc[used]
    totals = table.sum(axis=1)
    if totals.min() >= _LEAST_TOTAL:
        return table, []
    note = f"The fractions add up to as little as {totals.min():.0%}, so the rest is modelled as 'Remainder'."
    return table.assign(Remainder=(1 - totals).clip(lower=0)), [note]
