"""Do the groups differ in composition?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypedDict

import pandas as pd

from ..io.fractions import FractionSource, FractionUnit, read_fractions
from ..io.sheets import SheetSource
from ..model import InputError
from ..model.labels import tumour_types
from ..stats.multiple import LEVEL, benjamini_hochberg
from ..tumour.normals import called_normal
from . import sentences
from .by_cell_type import effects_table, overall_tests
from .comparison import Comparison, plan_comparison
from .outcomes import Outcomes, outcomes
from .selection import Filter, Readings, Selection, filtered, select, under_each_reading
from .unreliable import both_results, rerun_with_unreliable

_MOST_LINES = 12


class GroupOptions(TypedDict, total=False):
    """The keyword arguments of ``compare_groups`` that a report takes."""

    group: str | None
    reference: str | None
    covariates: str | Sequence[str]
    patient: str | bool
    treat: Readings | None
    only: Filter | None
    view: str | None
    log_ratio: bool
    keep_unreliable: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupTests:
    """What ``compare_groups`` found. Printing it gives the finding and the table.

    Attributes:
        sentence: the finding.
        details: with several groups, a sentence for each against the reference.
        table: a row per group and cell type. ``effect`` is the group less the reference, with its 95%
            interval in ``low`` and ``high``; ``q`` corrects for all the rows; ``n`` counts patients.
        overall: with several groups, whether any of them differ, by cell type.
        notes: the samples left out, how repeated patients were handled, and how columns were read.
        with_unreliable: the same tests with the unreliable samples, if leaving them out is uneven
            between the groups or changes a finding. ``table`` then has their ``effect`` and ``q`` too.
    """

    sentence: str
    details: tuple[str, ...]
    table: pd.DataFrame
    overall: pd.DataFrame | None
    notes: tuple[str, ...]
    comparison: Comparison
    outcomes: Outcomes
    with_unreliable: "GroupTests | None" = None

    @property
    def left_out(self) -> pd.Series:
        """The reason why each unused sample was left out."""
        return pd.Series(self.comparison.left_out, name="reason", dtype=str).rename_axis("sample")

    @property
    def lines(self) -> list[str]:
        """The sentences under the finding: one for each group or, with two groups, for each cell type."""
        rows = self.table if len(self.table) <= _MOST_LINES else self.table[self.table["q"] < LEVEL]
        strongest = rows.sort_values("p")[:_MOST_LINES].iterrows()
        by_type = (sentences.by_type(row, self.comparison, self.outcomes) for _, row in strongest)
        return list(self.details or by_type)

    @property
    def explanation(self) -> str:
        """How the tests were made and how to read them, for someone without statistics."""
        return (
            f"Test: {min(self.table['test'], key=len)}. {self.comparison.direction} q is the p-value "
            "corrected for testing many things at once; under 0.05 counts as a finding. No clear difference "
            "does not prove that there is none: the interval shows what remains possible."
        )

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *self.details, *self.notes, self.table.to_string(index=False)])


def compare_groups(
    fractions: FractionSource,
    by: str,
    *,
    sheet: SheetSource | None = None,
    group: str | None = None,
    reference: str | None = None,
    covariates: str | Sequence[str] = (),
    patient: str | bool = True,
    treat: Readings | None = None,
    only: Filter | None = None,
    view: str | None = None,
    log_ratio: bool = False,
    keep_unreliable: bool = False,
    fractions_are: FractionUnit | None = None,
) -> GroupTests:
    """Test each cell type's share against a sample sheet column: groups, or a quantity such as age.

    Tests are on ranks, as shares are skewed and often zero. With covariates, or with too few samples
    for ranks to show anything, they come from a linear model.

    Args:
        fractions: a Result, or a samples × cell types table or file.
        sheet: needed unless ``fractions`` carries one.
        group: compare this group alone with the reference. By default, every group.
        reference: by default, the group that reads most like a control.
        patient: the column that says which samples share a patient. True finds it; False ignores it.
        treat: how to read columns of numbers, such as ``{"stage": "quantity", "plate": "categories"}``.
            By default their values decide, and you are asked if a finding depends on a doubtful one.
        only: keep the samples with these values, such as ``{"site": "ovary"}``.
        view: "main", "immune" or "all". By default, main types for a solid tissue and all for blood.
        log_ratio: test centred log-ratios, which one type's rise does not force down in all others.
        keep_unreliable: also use the samples whose verdict is "unreliable".
        fractions_are: "shares" or "scores", for a table whose rows do not show which it holds.

    >>> cellparts.compare_groups(result, "group", group="HGSOC").sentence  # doctest: +SKIP
    """
    read = read_fractions(fractions, sheet=sheet, unit=fractions_are)
    chosen = select(filtered(read.sheet, only), by, covariates, patient, treat)

    def run(chosen: Selection, keep: bool = keep_unreliable) -> GroupTests:
        shares = outcomes(read, view, log_ratio=log_ratio, keep_unreliable=keep)
        plan = partial(plan_comparison, chosen, by, left_out=shares.unusable)
        return _test_groups(shares, plan(group, reference), plan)

    tests = under_each_reading(chosen, run, _findings)
    if other := rerun_with_unreliable(tests.comparison.left_out, lambda: run(chosen, True)):
        tests = _beside(tests, other)
    return replace(tests, sentence="Simulated data. " * read.simulated + tests.sentence)


def _findings(tests: GroupTests) -> set[object]:
    """What differs, and in which direction."""
    found = tests.table[tests.table["q"] < LEVEL]
    named = (found[key] for key in ("group", "cell_type") if key in found)
    overall = () if tests.overall is None else tests.overall["cell_type"][tests.overall["q"] < LEVEL]
    return {*zip(*named, found["effect"] > 0, strict=True), *overall}


def _beside(tests: GroupTests, other: GroupTests) -> GroupTests:
    """The tests, with the ``other`` that keep the unreliable samples if those matter."""
    keys = [name for name in ("group", "cell_type") if name in tests.table]

    changed, said = _findings(tests) != _findings(other), " ".join([other.sentence, *other.details])
    if not (addition := both_results(tests.comparison.left_out, other.comparison.group_names, changed, said)):
        return tests
    figures = other.table.set_index(keys)[["effect", "q"]].add_suffix("_with_unreliable")
    table = tests.table.join(figures, on=keys)
    return replace(tests, sentence=tests.sentence + addition, table=table, with_unreliable=other)


def _label_caution(table: pd.DataFrame, comparison: Comparison) -> list[str]:
    """The tumour methods read the sheet's "normal", so a test of that label is not blind."""
    labels = comparison.values.astype(str).to_frame("group")
    if not (called_normal(labels).any() and tumour_types(table["cell_type"].unique())):
        return []
    return [
        "Cellparts' own tumour methods take samples labelled normal to hold no tumour. With their shares, "
        "a difference in tumour from that group is no independent test of the label."
    ]


def _test_groups(shares: Outcomes, whole: Comparison, plan: Callable[..., Comparison]) -> GroupTests:
    """Test the ``whole`` comparison. Of several groups, ``plan`` sets each against the reference."""
    overall, skipped = None, []
    if len(whole.groups) > 2:
        overall, tables = overall_tests(shares.values, whole), []
        for other in whole.groups[1:]:
            try:
                tables.append(effects_table(shares.values, plan(group=other, reference=whole.groups[0])))
            except InputError as error:
                skipped.append(f"{whole.named(other)} was not compared with the reference. {error}")
        if not tables:
            raise InputError(skipped[0])
        table = pd.concat(tables, ignore_index=True)
    else:
        table = effects_table(shares.values, whole)
    table.insert(table.columns.get_loc("p") + 1, "q", benjamini_hochberg(table["p"].to_numpy()))
    return GroupTests(
        sentence=sentences.finding(table, overall, whole, shares),
        details=() if overall is None else sentences.by_group(table, whole, shares),
        table=table,
        overall=overall,
        notes=(*whole.notes, *skipped, *shares.notes, *_label_caution(table, whole)),
        comparison=whole,
        outcomes=shares,
    )
