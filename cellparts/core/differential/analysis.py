"""The tests of one settled comparison: its values, its terms, and what a reader should know of them."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from ..groups.comparison import Comparison
from ..io.fractions import Fractions
from ..model import InputError, Progress, Samples, portion
from ..model.messages import count, listing
from ..prepare.combat import fit_combat
from ..stats.design import independent, indicators, with_intercept
from ..stats.linear import DesignError, Rows, fit_linear
from ..stats.multiple import LEVEL
from .designs import DifferentialMethod, Terms
from .feature_tests import run_tests
from .measurements import averaged, measurements, unlogged
from .result import Differences
from .shares import whole_shares

_ENTANGLED = 0.75


def analyse(
    read: Samples,
    shares: Fractions,
    subtypes: pd.DataFrame | None,
    comparison: Comparison,
    batches: pd.DataFrame,
    method: DifferentialMethod,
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
    table, share_notes = (
        whole_shares(shares, used) if method.models_mixture else (shares.values.loc[used], [])
    )
    terms = _terms(comparison, table, subtypes)
    for _, batch in batches.loc[used].items():
        values, terms = _without_batches(values, terms, table, batch, comparison, portion(progress, 0, 0.4))
    linear = method.models_mixture and read.modality == "rna"
    results, error_notes = run_tests(
        averaged(unlogged(values) if linear else values, comparison.units),
        features,
        terms,
        comparison,
        method,
        read.modality,
        robust=robust,
        has_tumour=method.within_types and bool(shares.tumour_among(terms.testable_types)),
        progress=portion(progress, 0.4 * batches.shape[1], 1),
    )
    unit = {"methylation": "beta", "rna": "expression" if linear else "log2 expression", "other": "value"}
    notes = [*comparison.notes, *value_notes, *share_notes, *error_notes, *_cautions(terms, method)]
    if read.modality == "methylation":
        notes += _clipping_note(results.values())
    return Differences(
        method=method.name,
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


def _terms(comparison: Comparison, fractions: pd.DataFrame, subtypes: pd.DataFrame | None) -> Terms:
    """Pooled ``subtypes`` keep their own levels, or a shift among them would pass for a change."""
    shares = comparison.collapse(fractions)
    levels = shares[[]] if subtypes is None else independent(comparison.collapse(subtypes), shares)
    return Terms(
        comparison.exposure.iloc[:, 0], shares, comparison.covariate_terms, levels.add_prefix("the level of ")
    )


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


def _clipping_note(results: Iterable[pd.DataFrame]) -> list[str]:
    clipped = sum(int((tests["estimate"].abs().eq(1) & tests["q"].lt(LEVEL)).sum()) for tests in results)
    note = (
        f"The estimate passes ±1, which no change in beta can, for {count(clipped, 'finding')}. "
        "It is shown as ±1: the size is unknown, and a few samples may be its cause."
    )
    return [note] if clipped else []


def _cautions(terms: Terms, method: DifferentialMethod) -> list[str]:
    if not method.uses_fractions:
        return []
    if method.within_types:
        untested = terms.fractions.columns.difference(terms.testable_types, sort=False)
        why = "all but absent from a group" if terms.exposure.nunique() == 2 else "found in too few samples"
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
