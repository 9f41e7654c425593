"""Which CpGs or genes differ: beyond composition, and in which cell type."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from ..groups.comparison import plan_comparison
from ..groups.outcomes import ignored_types_note, view_of
from ..groups.selection import Filter, Readings, Selection, exclusions, filtered, select, under_each_reading
from ..groups.unreliable import both_results, rerun_with_unreliable
from ..io.fractions import FAILED_QUALITY, FractionSource, FractionUnit, read_fractions
from ..io.samples import read_samples
from ..io.sheets import SheetSource
from ..io.upload import Source
from ..model import InputError, Modality, Progress, Samples, portion, silent
from ..model.messages import choose, count
from ..pipeline import deconvolve
from ..sheet.columns import column
from .analysis import analyse
from .designs import METHODS
from .result import Differences
from .shares import no_fractions, own_values, pool_main_types


def differential(
    samples: Source | Sequence[Source] | pd.DataFrame | Samples,
    fractions: FractionSource | None,
    phenotype: str,
    *,
    sheet: SheetSource | None = None,
    method: str | None = None,
    cell_type: str | None = None,
    tissue: str | None = None,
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
        fractions: a Result, or a samples × cell types table or file. By default they are estimated,
            by the protocol recommended for ``tissue``.
        method: "celldmc" (the default) or "celldiff" for differences within each cell type; "adjusted"
            for the bulk difference with and without allowing for composition; "plain" for the difference
            in the values as they are.
        cell_type: such as "tumour". Estimate this type's own values in each sample, and test those.
        batch: a column to correct by ComBat. It also stays in the model, so that p-values allow for it.
        main_types: test subtypes, such as immune ones, together: a small cohort cannot tell them apart.
        robust: for the tests within cell types, widen the errors where samples are unevenly noisy. By
            default, if tumour is one of the types, or if the cohort is measurably uneven.

    The other arguments are those of ``compare_groups``. Estimates are the group less the reference.

    >>> cellparts.differential("betas.csv", result, "group", method="adjusted").hits()  # doctest: +SKIP
    """
    usual = "plain" if cell_type else "celldmc"
    chosen = METHODS[choose(method or usual, METHODS, "differential method")]
    if cell_type and (chosen.uses_fractions or main_types):
        raise InputError("One cell type's own values are tested as they are. Give no other method with it.")
    read = read_samples(samples, sheet=sheet, modality=modality, progress=portion(progress, 0, 0.3))
    notes = tuple[str, ...]()
    if fractions is not None:
        given = read_fractions(fractions, unit=fractions_are)
    elif not chosen.uses_fractions and not cell_type:
        given = no_fractions(read)
    else:
        result = deconvolve(read, tissue=tissue, progress=portion(progress, 0.3, 0.5))
        given = read_fractions(result)
        notes = (f"The fractions are by {result.method} on {result.panel.name}.",)
    subtypes = given.for_samples(read.values.columns)
    shares = pool_main_types(given).for_samples(read.values.columns) if main_types else subtypes
    ignored = view_of(given, "main").ignored if main_types else given.ignored_types
    rows = filtered(read.sheet.join(shares.sheet.drop(columns=read.sheet.columns, errors="ignore")), only)
    batches = rows[[column(rows, batch).name] if batch else []]

    def run(selected: Selection, keep: bool, progress: Progress) -> Differences:
        failed = {} if keep else dict.fromkeys(read.rejected, FAILED_QUALITY)
        left_out, tested = failed | shares.unusable(keep), read
        if cell_type:
            tested, _ = own_values(
                read, shares, cell_type, tissue, portion(progress, 0, 0.6), keep_unreliable=keep
            )
            without = rows.index.difference(tested.values.columns, sort=False)
            left_out = dict.fromkeys(without, f"too little {cell_type}") | left_out
            progress = portion(progress, 0.6, 1)
        comparison = plan_comparison(
            selected, phenotype, group, reference, left_out=exclusions(batches, left_out)
        )
        pooled = subtypes.values if main_types and chosen.within_types else None
        found = analyse(tested, shares, pooled, comparison, batches, chosen, robust, progress)
        if cell_type:
            return replace(found, notes=(*found.notes, *tested.notes), own_type=cell_type)
        return _without_types(found, ignored) if chosen.within_types else found

    twice = not keep_unreliable and (shares.unreliable.any() or bool(read.rejected))
    first = partial(run, keep=keep_unreliable, progress=portion(progress, 0.5, 0.75 if twice else 1))
    selected = select(rows, phenotype, covariates, patient, treat)
    found = under_each_reading(selected, first, lambda it: it.calls.to_numpy().tobytes())
    left_out = found.comparison.left_out
    if other := rerun_with_unreliable(left_out, lambda: run(selected, True, portion(progress, 0.75, 1))):
        caution = both_results(left_out, other.comparison.group_names, *_change(found, other))
        found = replace(found, with_unreliable=other, caution=caution) if caution else found
    return replace(found, notes=(*found.notes, *notes))


def _without_types(found: Differences, ignored: Sequence[str]) -> Differences:
    """Types that cannot be measured reliably stay in the design, but give no result."""
    results = {name: tests for name, tests in found.results.items() if name not in ignored}
    if not results:
        raise InputError(f"No cell type is left to test. {ignored_types_note(ignored)[0]}")
    return replace(found, results=results, notes=(*found.notes, *ignored_types_note(ignored)))


def _change(found: Differences, other: Differences) -> tuple[bool, str]:
    """Whether the ``other`` analysis makes any call otherwise, and its finding with the number of those."""
    before, after = found.calls.align(other.calls, fill_value=0)
    changed = int((before != after).any(axis=1).sum())
    return changed > 0, other.finding + f" The call differs for {count(changed, found.noun)}." * (changed > 0)
