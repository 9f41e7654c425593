"""Who is compared with whom: groups, covariates, repeated patients, and the samples left out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..model import Array, InputError
from ..model.messages import choose, listing
from ..sheet.columns import MOST_GROUPS, QUANTITY, column, control_like, levels, readings_of
from ..sheet.patients import SAMPLE_TYPE
from ..stats.design import encode, indicators, within_patients
from . import selection
from .selection import Selection, left_out_sentence

_NEEDS_ITS_COLUMN = ("yes", "no", "y", "n", "true", "false", "positive", "negative", "high", "low")


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """The samples that a test uses. One patient's samples with the same value form one *unit*.

    Attributes:
        values: each sample's group, or its number when the column is a quantity.
        groups: the reference first; empty for a quantity.
        patients: each sample's patient; one with no stated patient is its own.
        paired: patients are compared with themselves.
        left_out: the reason, by sample.
    """

    values: pd.Series
    groups: tuple[str, ...]
    covariates: pd.DataFrame
    patients: pd.Series
    paired: bool
    left_out: Mapping[str, str]
    notes: tuple[str, ...]

    @property
    def column(self) -> str:
        return str(self.values.name)

    @cached_property
    def units(self) -> pd.Series:
        """Each sample's unit, which bears the name of its first sample."""
        keys = [self.patients, self.values] if self.paired else self.patients
        return self.values.index.to_series().groupby(keys).transform("first").rename("sample")

    def collapse(self, table: pd.DataFrame) -> pd.DataFrame:
        """The means of a per-sample table in each unit."""
        return table.loc[self.values.index].groupby(self.units, sort=False).mean()

    @cached_property
    def exposure(self) -> pd.DataFrame:
        """Units × terms under test: an indicator for each group but the reference, or the quantity."""
        terms = indicators(self.values, list(self.groups[1:])) if self.groups else self.values.to_frame()
        return self.collapse(terms)

    @cached_property
    def contrast(self) -> Callable[[Array], Array]:
        """Turns an array with a row for each unit into the rows that a linear model is fitted to.

        If the test is paired, those are differences within patients; otherwise the same rows.
        """
        return within_patients(self.patients[self.exposure.index]) if self.paired else lambda rows: rows

    def model_rows(self, terms: pd.DataFrame) -> pd.DataFrame:
        """``contrast`` for a table of units × terms."""
        return pd.DataFrame(self.contrast(terms.to_numpy(float)), columns=terms.columns)

    @property
    def group_names(self) -> pd.Series:
        """Each sample's group as a sentence calls it; the same for all if the column is a quantity."""
        return self.values.map(self.named) if self.groups else pd.Series("all", self.values.index)

    @cached_property
    def covariate_terms(self) -> pd.DataFrame:
        """Units × covariate terms, less those fixed within patients where pairing allows for them."""
        terms = encode(self.covariates)
        if self.paired:
            terms = terms.loc[:, (terms.groupby(self.patients).nunique() > 1).any()]
        return self.collapse(terms)

    def named(self, group: str) -> str:
        """A group as a sentence calls it: "HGSOC", but "smoker = yes"."""
        bare = group.casefold() in _NEEDS_ITS_COLUMN or not any(map(str.isalpha, group))
        return f"{self.column} = {group}" if bare else group

    @property
    def direction(self) -> str:
        """What a positive effect means."""
        if not self.groups:
            return f"A positive effect is a rise with {self.column}."
        others = self.named(self.groups[1]) if len(self.groups) == 2 else "a group"
        return f"A positive effect means higher in {others} than in {self.named(self.groups[0])}."


def plan_comparison(
    chosen: Selection, by: str, group: str | None, reference: str | None, *, left_out: Mapping[str, str]
) -> Comparison:
    """Settle a comparison by the column ``by``. ``left_out`` has the reasons that are known already."""
    sheet, adjusting, patients = chosen.sheet, chosen.covariates, chosen.patients
    values = column(sheet, by)
    if values.name in adjusting:
        raise InputError(f"'{values.name}' is what is being tested, so it cannot be a covariate too.")

    once = selection.once_a_patient(values, patients)
    order = group_order(once, group, reference, chosen.readings.get(str(values.name)))
    values = values if order else chosen.typed(values, QUANTITY)
    wanted = values.isin(order) | values.isna() if order else pd.Series(True, values.index)
    needed = pd.concat([values, adjusting], axis=1)[wanted]
    normals = selection.normals_among_tumours(sheet, values if order else None)
    reasons = selection.exclusions(needed, {**left_out, **({} if SAMPLE_TYPE in adjusting else normals)})
    values = values[needed.index.difference(list(reasons), sort=False)]
    paired, unmatched = _pairing(values, patients[values.index], grouped=bool(order))
    values, reasons = values.drop(list(unmatched)), reasons | unmatched
    if order:
        sizes = patients[values.index].groupby(values).nunique().reindex(order, fill_value=0)
        _check_sizes(sizes, "patient" if patients.name else "sample", reasons)
        order = list(sizes.index[sizes > 1])
        reasons |= dict.fromkeys(values.index[~values.isin(order)], "the only one of its group")
        values = values[values.isin(order)]
    elif values.nunique() < 2:
        raise InputError(
            f"'{values.name}' does not vary among the usable samples. {left_out_sentence(reasons)}"
        )
    adjusting = chosen.typed_covariates().loc[values.index]
    patients, tested = patients[values.index], values.astype("category") if order else values
    notes = (
        left_out_sentence(reasons),
        selection.repeats_sentence(patients, paired),
        selection.readings_sentence(pd.concat([tested, adjusting], axis=1), sheet),
    )
    comparison = Comparison(
        values=values,
        groups=tuple(order),
        covariates=adjusting,
        patients=patients,
        paired=paired,
        left_out=reasons,
        notes=tuple(filter(None, notes)),
    )
    selection.check_one_tissue(sheet, comparison.units)
    return comparison


def group_order(
    values: pd.Series, group: str | None = None, reference: str | None = None, reading: str | None = None
) -> list[str]:
    """The groups to compare, the reference first; none if the column is a quantity.

    Args:
        reading: "quantity" or "categories", if the user has said which the column holds.
    """
    found, what = levels(values), f"group in '{values.name}'"
    if len(found) < 2:
        held = f"only '{found[0]}'" if found else "nothing"
        raise InputError(f"'{values.name}' holds {held} for these samples. Choose a column that varies.")
    if reading is None and len(found) > 2 and group is None and reference is None:
        reading, *others = readings_of(values)
        if others and (reading != QUANTITY or len(found) <= MOST_GROUPS):
            raise selection.reading_question(values)
    if reading == QUANTITY:
        return []
    if group is not None:
        group = choose(str(group), found, what)
    elif len(found) > MOST_GROUPS:
        raise InputError(
            f"'{values.name}' has {len(found):,} different values ({listing(found, 3)}), too many "
            "for groups. Choose another column, or name the two groups to compare."
        )
    if reference is None:
        others, sizes = [level for level in found if level != group], values.value_counts()
        reference = control_like([level for level in others if sizes[level] > 1] or others)
    elif (reference := choose(str(reference), found, what)) == group:
        raise InputError(f"'{group}' cannot be compared with itself. Choose another reference.")
    return [reference, *([group] if group else [level for level in found if level != reference])]


def _pairing(values: pd.Series, patients: pd.Series, *, grouped: bool) -> tuple[bool, dict[str, str]]:
    """Whether to compare within patients, and the samples that do not fit that choice.

    Patients seen in several groups are not independent of themselves. If they are the majority, the
    test is paired; if not, each stays in one group only, the smallest of theirs.
    """
    crossing = values.groupby(patients).transform("nunique") > 1
    if not crossing.any():
        return False, {}
    if not grouped:
        means = values.groupby(patients).transform("mean")
        paired = (values - means).var() > means.var()
    else:
        paired = 2 * patients[crossing].nunique() >= patients.nunique()
    if paired:
        return True, dict.fromkeys(values.index[~crossing], "no usable partner sample from the same patient")
    if not grouped:
        return False, {}
    rarest_first = values.map(values.value_counts().rank(method="first")).sort_values().index
    home = values[rarest_first].groupby(patients).first()
    return False, dict.fromkeys(
        values.index[values != patients.map(home)],
        "as a patient may count in one group only",
    )


def _check_sizes(sizes: pd.Series, noun: str, reasons: Mapping[str, str]) -> None:
    if sizes.iloc[0] < 2 or (sizes > 1).sum() < 2:
        tally = listing([f"'{group}' has {size}" for group, size in sizes[sizes < 2].items()])
        raise InputError(
            f"A group needs at least two usable {noun}s to be tested, and {tally}. "
            f"{left_out_sentence(reasons)}".strip()
        )
