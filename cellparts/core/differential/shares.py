"""The composition that a differential analysis rests on, in the form that each method needs."""

from dataclasses import replace

import pandas as pd

from ..explore import composition
from ..io.fractions import Fractions, FractionSource, read_fractions
from ..model import ChoiceError, InputError, Progress, Result, Samples, portion
from ..pipeline import deconvolve

_LEAST_TOTAL = 0.9


def no_fractions(samples: Samples) -> Fractions:
    """A composition without cell types, for a test that takes no account of it."""
    empty = samples.sheet[[]]
    return Fractions(values=empty, sheet=empty, unreliable=pd.Series(False, empty.index))


def own_values(
    samples: Samples, fractions: FractionSource | None, cell_type: str, tissue: str | None, progress: Progress
) -> tuple[Samples, Fractions]:
    """One cell type's own values in each sample, and the composition that they were worked out from."""
    from ..tumour.rna.expression import cell_expression

    if samples.modality != "rna":
        raise InputError("One cell type's own values can be estimated from RNA only. Use 'celldmc'.")
    if fractions is None:
        fractions = deconvolve(samples, tissue=tissue, progress=portion(progress, 0, 0.7))
    elif isinstance(fractions, Fractions) and fractions.result:
        fractions = fractions.result
    if not isinstance(fractions, Result):
        raise InputError(
            "A table of fractions cannot split expression by cell type. Name the tissue instead."
        )
    # Unreliable samples are split too, so that the analysis can tell whether leaving them out matters.
    everyone = replace(
        fractions,
        diagnostics=fractions.diagnostics.assign(verdict="ok"),
        sheet=samples.sheet.reindex(fractions.sheet.index),
    )
    return cell_expression(everyone, cell_type, progress=portion(progress, 0.7, 1)), read_fractions(fractions)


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
