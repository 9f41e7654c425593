"""Which CpGs or genes differ: beyond composition, and in which cell type."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..explore import composition
from ..groups.comparison import Comparison, plan_comparison
from ..groups.outcomes import ignored_labels, ignored_types_note
from ..groups.selection import Filter, Readings, exclusions, filtered
from ..groups.unreliable import both_results, rerun_with_unreliable
from ..io.fractions import FAILED_QUALITY, Fractions, FractionSource, FractionUnit, read_fractions
from ..io.samples import read_samples
from ..io.sheets import SheetSource
from ..io.upload import Source
from ..model import ChoiceError, InputError, Modality, Progress, Samples, portion, silent
from ..model.messages import choose, count, listing
from ..prepare.combat import fit_combat
from ..sheet.columns import column
from ..stats.design import independent, indicators, with_intercept
from ..stats.linear import DesignError, Rows, fit_linear
from .designs import Terms
from .feature_tests import METHODS, WITHIN_TYPES, run_tests
from .measurements import averaged, measurements, unlogged
from .result import Differences

_LEAST_TOTAL = 0.9
_ENTANGLED = 0.75


def differential(
    samples: Source | Sequence[Source] | pd.DataFrame | Samples,
    fractions: FractionSource | None,
    phenotype: str,
    *,
    sheet: SheetSource | None = None,
    method: str = "celldmc",
    group: str | None = None,
    reference: str | None = None,
    covariates: str | Sequence[str] = (),
    patient: str | bool = True,
    treat: Readings | None = None,
    only: Filter | None = None,
    batch: str | None = None,
    main_types: bool = False,
    robust: bool | None = None,
    keep_unreliable: bool = False,
    fractions_are: FractionUnit | None = None,
    modality: Modality | None = None,
    progress: Progress = silent,
) -> Differences:
    """Test every feature against a sample sheet column: two groups, or a quantity.

    Args:
        samples: features × samples, as ``read_samples`` takes them. A gap costs a feature that sample only.
        fractions: a Result, or a samples × cell types table or file. "plain" needs none.
        method: "celldmc" or "celldiff" for differences within each cell type; "adjusted" for the bulk
            difference with and without allowing for composition; "plain" for the difference in the
            values as they are.
        batch: a column to correct by ComBat. It also stays in the model, so that p-values allow for it.
        main_types: test subtypes, such as immune ones, together: a small cohort cannot tell them apart.
        robust: for the tests within cell types, widen the errors where samples are unevenly noisy. By
            default, if tumour is one of the types, or if the cohort is measurably uneven.

    The other arguments are those of ``compare_groups``. Estimates are the group less the reference.

    >>> cellparts.differential("betas.csv", result, "group", method="adjusted").hits()  # doctest: +SKIP
    """
    method = choose(method, METHODS, "differential method")
    read = read_samples(samples, sheet=sheet, modality=modality, progress=portion(progress, 0, 0.5))
    if fractions is not None:
        given = read_fractions(fractions, unit=fractions_are)
    elif method == "plain" and not main_types:
        empty = read.sheet[[]]
        given = Fractions(values=empty, sheet=empty, unreliable=pd.Series(False, empty.index))
    else:
        raise InputError("This analysis needs each sample's fractions. Only the method 'plain' needs none.")
    subtypes = given.for_samples(read.values.columns)
    shares = _main_types(given).for_samples(read.values.columns) if main_types else subtypes
    ignored = ignored_labels(given, "main") if main_types else given.ignored_types
    rows = filtered(read.sheet.join(shares.sheet.drop(columns=read.sheet.columns, errors="ignore")), only)
    batches = rows[[column(rows, batch).name] if batch else []]

    def run(keep: bool, progress: Progress) -> Differences:
        failed = {} if keep else dict.fromkeys(read.rejected, FAILED_QUALITY)
        comparison = plan_comparison(
            rows,
            phenotype,
            group=group,
            reference=reference,
            covariates=covariates,
            patient=patient,
            treat=treat,
            left_out=exclusions(batches, failed | shares.unusable(keep)),
        )
        pooled = subtypes.values if main_types and method in WITHIN_TYPES else None
        found = _analyse(read, shares, pooled, comparison, batches, method, robust, progress)
        return _without_types(found, ignored) if method in WITHIN_TYPES else found

    twice = not keep_unreliable and (shares.unreliable.any() or bool(read.rejected))
    found = run(keep_unreliable, portion(progress, 0.5, 0.75 if twice else 1))
    left_out = found.comparison.left_out
    if other := rerun_with_unreliable(left_out, lambda: run(True, portion(progress, 0.75, 1))):
        caution = both_results(left_out, other.comparison.group_names, *_change(found, other))
        found = replace(found, with_unreliable=other, caution=caution) if caution else found
    return found


def _analyse(
    read: Samples,
    shares: Fractions,
    subtypes: pd.DataFrame | None,
    comparison: Comparison,
    batches: pd.DataFrame,
    method: str,
    robust: bool | None,
    progress: Progress,
) -> Differences:
    """The tests on the samples of one comparison. ``batches`` has one column, or none."""
    if len(comparison.groups) > 2:
        raise InputError(
            f"'{comparison.column}' has {len(comparison.groups)} groups, and this test takes two. Name the "
            f"group to compare with {comparison.groups[0]}: {listing(comparison.groups[1:], 30)}."
        )
    used = comparison.values.index
    values, features, value_notes = measurements(read, used)
    table, share_notes = _whole(shares, used) if method == "celldmc" else (shares.values.loc[used], [])
    terms = _terms(comparison, table, subtypes)
    for _, batch in batches.loc[used].items():
        values, terms = _without_batches(values, terms, table, batch, comparison, portion(progress, 0, 0.4))
    linear = method == "celldmc" and read.modality == "rna"
    results, error_notes = run_tests(
        averaged(unlogged(values) if linear else values, comparison.units),
        features,
        terms,
        comparison,
        method,
        read.modality,
        robust=robust,
        progress=portion(progress, 0.4 * batches.shape[1], 1),
    )
    unit = {"methylation": "beta", "rna": "expression" if linear else "log2 expression", "other": "value"}
    notes = [*comparison.notes, *value_notes, *share_notes, *error_notes, *_cautions(terms, method)]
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
        notes=(comparison.direction, *notes),
    )


def _without_types(found: Differences, ignored: Sequence[str]) -> Differences:
    """Types that a model did not learn stay in the design, but give no result."""
    results = {name: tests for name, tests in found.results.items() if name not in ignored}
    if not results:
        raise InputError(f"No cell type is left to test. {ignored_types_note(ignored)[0]}")
    return replace(found, results=results, notes=(*found.notes, *ignored_types_note(ignored)))


def _change(found: Differences, other: Differences) -> tuple[bool, str]:
    """Whether the ``other`` analysis makes any call otherwise, and its finding with the number of those."""
    before, after = found.calls.align(other.calls, fill_value=0)
    changed = int((before != after).any(axis=1).sum())
    return changed > 0, other.finding + f" The call differs for {count(changed, found.noun)}." * (changed > 0)


def _terms(comparison: Comparison, fractions: pd.DataFrame, subtypes: pd.DataFrame | None) -> Terms:
    """Pooled ``subtypes`` keep their own levels, or a shift among them would pass for a change."""
    shares = comparison.collapse(fractions)
    levels = shares[[]] if subtypes is None else independent(comparison.collapse(subtypes), shares)
    return Terms(
        comparison.exposure.iloc[:, 0], shares, comparison.covariate_terms, levels.add_prefix("the level of ")
    )


def _main_types(shares: Fractions) -> Fractions:
    if shares.scores:
        raise InputError(f"The scores in {shares.name} cannot be added up into main types.")
    pooled = composition.view(shares.result or shares.values, "main").shares
    if pooled.shape[1] < 2:
        raise InputError(
            f"Every type here is part of {pooled.columns[0]}, so main types leave nothing to compare."
        )
    return replace(shares, values=pooled, in_doubt=False)


def _whole(shares: Fractions, used: pd.Index) -> tuple[pd.DataFrame, list[str]]:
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
    tested = comparison.values.astype("category" if comparison.groups else float)
    spared = pd.concat([tested, covariates, fractions[terms.free_types]], axis=1)
    corrected = fit_combat(values, batch, spared, progress=progress)
    marks, held = comparison.collapse(indicators(batch)), with_intercept(terms.covariates, terms.blocks)
    added = independent(comparison.model_rows(marks), comparison.model_rows(held)).columns
    return corrected, replace(terms, blocks=pd.concat([terms.blocks, marks[added]], axis=1))


def _cautions(terms: Terms, method: str) -> list[str]:
    if method == "plain":
        return []
    if method in WITHIN_TYPES:
        untested = terms.fractions.columns.difference(terms.testable_types, sort=False)
        why = "absent from a whole group" if terms.exposure.nunique() == 2 else "found in too few samples"
        return [f"Not tested, as {why}: {listing(untested, 12)}."] if len(untested) else []
    exposure = terms.exposure.to_numpy()
    fit = fit_linear(exposure[None], with_intercept(terms.fractions[terms.free_types]))
    explained = 1 - fit.variance.item() / exposure.var(ddof=1)
    if explained < _ENTANGLED:
        return []
    return [
        f"Composition alone predicts {explained:.0%} of the variation in {terms.exposure.name}, so little is "
        "left to test after adjusting. A finding that goes may still be real."
    ]
