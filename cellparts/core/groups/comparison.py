"""Who is compared with whom: groups, covariates, repeated patients, and the samples left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from pandas.api.types import is_list_like

from ..explore.composition import passing
from ..model import InputError
from ..model.messages import choose, count, listing
from ..sheet.columns import MOST_GROUPS, column, levels
from ..sheet.roles import control_like, patient_column
from ..stats.design import as_quantity, encode, indicators

Filter = Mapping[str, str | Collection[str]]
"""By sample sheet column, the value or values to keep."""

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
    def patient_terms(self) -> pd.DataFrame:
        """Units × indicators that give each patient a level of their own, if the test is paired."""
        return self.collapse(indicators(self.patients).iloc[:, 1:] if self.paired else self.covariates[[]])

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
    sheet: pd.DataFrame,
    by: str,
    *,
    group: str | None = None,
    reference: str | None = None,
    covariates: str | Sequence[str] = (),
    patient: str | bool = True,
    left_out: Mapping[str, str] | None = None,
) -> Comparison:
    """Settle a comparison by the column ``by``. The arguments are those of ``compare_groups``."""
    values = column(sheet, by)
    adjusting = covariate_columns(sheet, covariates)
    if values.name in adjusting:
        raise InputError(f"'{values.name}' is what is being tested, so it cannot be a covariate too.")
    order = group_order(values, group, reference)
    values = values if order else pd.to_numeric(values).astype(float)
    wanted = values.isin(order) | values.isna() if order else pd.Series(True, values.index)
    needed = pd.concat([values, adjusting], axis=1)[wanted]
    reasons = exclusions(needed, left_out or {})
    name = patient_column(sheet, patient, besides=[str(values.name)])
    values = values[needed.index.difference(list(reasons), sort=False)]
    patients = patients_of(sheet, name)[values.index]
    paired, unmatched = _pairing(values, patients, grouped=bool(order))
    values, reasons = values.drop(list(unmatched)), reasons | unmatched
    if order:
        sizes = patients[values.index].groupby(values).nunique().reindex(order, fill_value=0)
        _check_sizes(sizes, "patient" if name else "sample", reasons)
        order = list(sizes.index[sizes > 1])
        reasons |= dict.fromkeys(values.index[~values.isin(order)], "the only one of its group")
        values = values[values.isin(order)]
    elif values.nunique() < 2:
        raise InputError(
            f"'{values.name}' does not vary among the usable samples. {left_out_sentence(reasons)}"
        )
    patients = patients[values.index]
    return Comparison(
        values=values,
        groups=tuple(order),
        covariates=adjusting.loc[values.index],
        patients=patients,
        paired=paired,
        left_out=reasons,
        notes=tuple(filter(None, [left_out_sentence(reasons), repeats_sentence(patients, paired)])),
    )


def group_order(values: pd.Series, group: str | None = None, reference: str | None = None) -> list[str]:
    """The groups to compare, the reference first; none if the column is a quantity."""
    found, what = levels(values), f"group in '{values.name}'"
    if len(found) < 2:
        held = f"only '{found[0]}'" if found else "nothing"
        raise InputError(f"'{values.name}' holds {held} for these samples. Choose a column that varies.")
    if len(found) > 2 and group is None and reference is None and as_quantity(values) is not None:
        return []
    if group is not None:
        group = choose(str(group), found, what)
    elif len(found) > MOST_GROUPS:
        raise InputError(
            f"'{values.name}' has {len(found):,} different values ({listing(found, 3)}), too many "
            "for groups. Choose another column, or name the two groups to compare."
        )
    if reference is None:
        reference = control_like([level for level in found if level != group])
    elif (reference := choose(str(reference), found, what)) == group:
        raise InputError(f"'{group}' cannot be compared with itself. Choose another reference.")
    return [reference, *([group] if group else [level for level in found if level != reference])]


def filtered(sheet: pd.DataFrame, only: Filter | None) -> pd.DataFrame:
    """The rows that pass a filter."""
    wanted = {
        name: list(map(str, kept if is_list_like(kept) else [kept])) for name, kept in (only or {}).items()
    }
    return sheet.loc[passing(sheet, wanted)] if wanted else sheet


def covariate_columns(sheet: pd.DataFrame, names: str | Sequence[str]) -> pd.DataFrame:
    """The named columns, each once."""
    found = (column(sheet, name).name for name in ([names] if isinstance(names, str) else names))
    return sheet[list(dict.fromkeys(found))]


def exclusions(needed: pd.DataFrame, left_out: Mapping[str, str]) -> dict[str, str]:
    """By sample, why it cannot be used: a reason already given, or a blank in a needed column."""
    blank = needed.isna()
    reasons = {
        sample: f"no value for '{name}'" for sample, name in blank[blank.any(axis=1)].idxmax(axis=1).items()
    }
    return reasons | {sample: reason for sample, reason in left_out.items() if sample in needed.index}


def patients_of(sheet: pd.DataFrame, name: str | None) -> pd.Series:
    """Each sample's patient, under the column's name."""
    own = "sample " + sheet.index.to_series().astype(str)
    return own.rename(None) if name is None else sheet[name].astype(object).fillna(own)


def left_out_sentence(reasons: Mapping[str, str]) -> str:
    """The samples left out, by reason; empty if there is none."""
    by_reason: dict[str, list[str]] = {}
    for sample, reason in reasons.items():
        by_reason.setdefault(reason, []).append(sample)
    parts = [
        f"{count(len(names), 'sample')}, {why} ({listing(names, 3)})" for why, names in by_reason.items()
    ]
    return f"Left out: {'; '.join(parts)}." if parts else ""


def repeats_sentence(patients: pd.Series, paired: bool = False) -> str:
    """How repeated patients were handled; empty if there is none."""
    if patients.is_unique:
        return ""
    how = "each is compared with themselves" if paired else "each counts once, by the mean of their samples"
    people = count(patients.nunique(), "patient")
    return f"The {len(patients):,} samples come from {people} (column '{patients.name}'); {how}."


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
        return True, dict.fromkeys(values.index[~crossing], "no partner sample from the same patient")
    if not grouped:
        return False, {}
    rarest_first = values.map(values.value_counts().rank(method="first")).sort_values().index
    home = values[rarest_first].groupby(patients).first()
    return False, dict.fromkeys(
        values.index[values != patients.map(home)], "the patient counts in another group"
    )


def _check_sizes(sizes: pd.Series, noun: str, reasons: Mapping[str, str]) -> None:
    if sizes.iloc[0] < 2 or (sizes > 1).sum() < 2:
        tally = listing([f"'{group}' has {size}" for group, size in sizes[sizes < 2].items()])
        raise InputError(
            f"A group needs at least two usable {noun}s to be tested, and {tally}. "
            f"{left_out_sentence(reasons)}".strip()
        )
