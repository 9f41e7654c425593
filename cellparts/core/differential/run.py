"""Which CpGs or genes differ: beyond composition, and in which cell type."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..explore import composition
from ..groups.comparison import Comparison, Filter, exclusions, filtered, plan_comparison
from ..io.fractions import Fractions, FractionSource, read_fractions
from ..io.samples import read_samples
from ..io.sheets import SheetSource
from ..io.upload import Source
from ..model import InputError, Modality, Progress, Samples, portion, silent
from ..model.messages import choose, listing
from ..prepare.combat import fit_combat
from ..sheet.columns import column
from ..stats.design import independent, indicators, with_intercept
from ..stats.linear import DesignError, Rows, fit_linear
from .designs import Terms
from .feature_tests import METHODS, run_tests
from .measurements import averaged, measurements, unlogged
from .result import Differences

_LEAST_TOTAL = 0.9
_ENTANGLED = 0.75


def differential(
    samples: Source | Sequence[Source] | pd.DataFrame | Samples,
    fractions: FractionSource,
    phenotype: str,
    *,
    sheet: SheetSource | None = None,
    method: str = "celldmc",
    group: str | None = None,
    reference: str | None = None,
    covariates: str | Sequence[str] = (),
    patient: str | bool = True,
    only: Filter | None = None,
    batch: str | None = None,
    main_types: bool = False,
    robust: bool | None = None,
    keep_unreliable: bool = False,
    modality: Modality | None = None,
    progress: Progress = silent,
) -> Differences:
    """Test every feature against a sample sheet column: two groups, or a quantity.

    Args:
        samples: features × samples, as ``read_samples`` takes them. A gap costs a feature that sample only.
        fractions: a Result, or a samples × cell types table or file.
        method: "celldmc" or "celldiff" for differences within each cell type; "adjusted" for the bulk
            difference with and without allowing for composition.
        batch: a column to correct by ComBat. It also stays in the model, so that p-values allow for it.
        main_types: test subtypes, such as immune ones, together: a small cohort cannot tell them apart.
        robust: for the tests within cell types, widen the errors where samples are unevenly noisy. By
            default, if tumour is one of the types, or if the cohort is measurably uneven.

    The other arguments are those of ``compare_groups``. Estimates are the group less the reference.

    >>> cellparts.differential("betas.csv", result, "group", method="adjusted").hits()  # doctest: +SKIP
    """
    method = choose(method, METHODS, "differential method")
    shares = read_fractions(fractions)
    read = read_samples(samples, sheet=sheet, modality=modality, progress=portion(progress, 0, 0.5))
    subtypes = shares.for_samples(read.values.columns)
    shares = _main_types(shares).for_samples(read.values.columns) if main_types else subtypes
    rows = filtered(read.sheet.join(shares.sheet.drop(columns=read.sheet.columns, errors="ignore")), only)
    batches = rows[[column(rows, batch).name] if batch else []]
    failed = {} if keep_unreliable else dict.fromkeys(read.rejected, "failed quality control")
    comparison = plan_comparison(
        rows,
        phenotype,
        group=group,
        reference=reference,
        covariates=covariates,
        patient=patient,
        left_out=exclusions(batches, failed | shares.unusable(keep_unreliable)),
    )
    if len(comparison.groups) > 2:
        raise InputError(
            f"'{comparison.column}' has {len(comparison.groups)} groups, and this test takes two. Name the "
            f"group to compare with {comparison.groups[0]}: {listing(comparison.groups[1:], 30)}."
        )
    used = comparison.values.index
    values, features, value_notes = measurements(read, used)
    table, share_notes = _whole(shares, used) if method == "celldmc" else (shares.values.loc[used], [])
    terms = _terms(comparison, table, subtypes.values if main_types and method != "adjusted" else None)
    if batch:
        values, terms = _without_batches(
            values, terms, table, batches.loc[used].iloc[:, 0], comparison, portion(progress, 0.5, 0.7)
        )
    linear = method == "celldmc" and read.modality == "rna"
    results, error_notes = run_tests(
        averaged(unlogged(values) if linear else values, comparison.units),
        features,
        terms,
        method,
        read.modality,
        robust=robust,
        progress=portion(progress, 0.7 if batch else 0.5, 1),
    )
    unit = {"methylation": "beta", "rna": "expression" if linear else "log2 expression", "other": "value"}
    return Differences(
        method=method,
        results=results,
        unit=unit[read.modality],
        comparison=comparison,
        terms=terms,
        values=values,
        fractions=table,
        modality=read.modality,
        simulated=read.simulated or shares.simulated,
        notes=(
            comparison.direction,
            *comparison.notes,
            *value_notes,
            *share_notes,
            *error_notes,
            *_cautions(terms, method),
        ),
    )


def _terms(comparison: Comparison, fractions: pd.DataFrame, subtypes: pd.DataFrame | None) -> Terms:
    """Pooled ``subtypes`` keep their own levels, or a shift among them would pass for a change."""
    shares, blocks = comparison.collapse(fractions), comparison.patient_terms
    if subtypes is not None:
        blocks = blocks.join(independent(comparison.collapse(subtypes), shares).add_prefix("the level of "))
    return Terms(comparison.exposure.iloc[:, 0], shares, comparison.covariate_terms, blocks)


def _main_types(shares: Fractions) -> Fractions:
    if shares.scores:
        raise InputError(f"The scores in {shares.name} cannot be added up into main types.")
    pooled = composition.view(shares.result or shares.values, "main").shares
    if pooled.shape[1] < 2:
        raise InputError(
            f"Every type here is part of {pooled.columns[0]}, so main types leave nothing to compare."
        )
    return replace(shares, values=pooled)


def _whole(shares: Fractions, used: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """Shares that cover each sample, as CellDMC has no intercept to take up the rest."""
    if shares.scores:
        raise InputError(
            "CellDMC needs shares that add up to 1, and these are scores. Use 'celldiff' or 'adjusted'."
        )
    table = shares.values.loc[used]
    totals = table.sum(axis=1)
    if totals.min() >= _LEAST_TOTAL:
        return table, []
    note = f"The fractions add up to as little as {totals.min():.0%}, so the rest is modelled as 'Remainder'."
    return table.assign(Remainder=(1 - totals).clip(lower=0)), [note]


def _without_batches(
    values: Rows,
    terms: Terms,
    fractions: pd.DataFrame,
    batch: pd.Series,
    comparison: Comparison,
    progress: Progress,
) -> tuple[Rows, Terms]:
    """Run ComBat, sparing the phenotype, covariates and composition, and add the batches to the model.

    Without them in the model, the correction would shrink the error and so inflate significance.
    """
    if batch.name == comparison.column:
        raise DesignError(
            f"'{batch.name}' is both batch and phenotype: correcting it would remove what is tested."
        )
    covariates = comparison.covariates.drop(columns=batch.name, errors="ignore")
    spared = pd.concat([comparison.values, covariates, fractions[terms.free_types]], axis=1)
    corrected = fit_combat(values, batch, spared, progress=progress)
    added = independent(
        comparison.collapse(indicators(batch)), with_intercept(terms.covariates, terms.blocks)
    )
    return corrected, replace(terms, blocks=pd.concat([terms.blocks, added], axis=1))


def _cautions(terms: Terms, method: str) -> list[str]:
    if method != "adjusted":
        untested = terms.fractions.columns.difference(terms.testable_types, sort=False)
        return (
            [f"Not tested, as absent from a whole group: {listing(untested, 12)}."] if len(untested) else []
        )
    exposure = terms.exposure.to_numpy()
    fit = fit_linear(exposure[None], with_intercept(terms.fractions[terms.free_types]))
    explained = 1 - fit.variance.item() / exposure.var(ddof=1)
    if explained < _ENTANGLED:
        return []
    return [
        f"Composition alone predicts {explained:.0%} of the variation in {terms.exposure.name}, so little is "
        "left to test after adjusting. A finding that goes may still be real."
    ]
