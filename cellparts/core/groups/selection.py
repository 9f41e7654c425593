"""What every test settles first: which samples it can use, and how it reads their covariates."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

import pandas as pd
from pandas.api.types import is_list_like

from ..explore.composition import passing
from ..model import ChoiceError, InputError
from ..model.messages import choose, count, listing
from ..sheet.columns import (
    CATEGORIES,
    QUANTITY,
    as_numbers,
    column,
    levels,
    readings_of,
    without_bound,
    words_of,
)
from ..sheet.patients import SAMPLE_TYPE, patients_of

Filter: TypeAlias = Mapping[str, str | Collection[str]] | str
"""By sample sheet column, the value or values to keep; or the text "COLUMN=VALUE"."""
Readings: TypeAlias = Mapping[str, str] | str
"""By column of numbers, "quantity" or "categories"; or the text "COLUMN=quantity"."""

_Analysis = TypeVar("_Analysis")
_NOT_DISEASED = re.compile(r"\b(normal|adjacent|healthy|non ?tumou?r)\b")
_TISSUE_COLUMN = re.compile(r"tissue|type|group|condition|source|specimen|site|status|histolog")


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows of a sample sheet that a test starts from, and what the user has said of them.

    Attributes:
        covariates: the columns to allow for, as they are written.
        patients: each sample's patient.
        readings: by column of numbers, "quantity" or "categories", where that is stated.
    """

    sheet: pd.DataFrame
    covariates: pd.DataFrame
    patients: pd.Series
    readings: Mapping[str, str]

    def typed(self, values: pd.Series, reading: str | None = None) -> pd.Series:
        """A column as floats if it is a quantity, and otherwise as categories."""
        stated = reading or self.readings.get(str(values.name))
        if (stated or readings_of(once_a_patient(values, self.patients))[0]) == CATEGORIES:
            return values.astype("category")
        if (numbers := as_numbers(values)) is None:
            raise InputError(f"'{values.name}' is no quantity: it holds {listing(levels(values))}.")
        return numbers

    def typed_covariates(self) -> pd.DataFrame:
        """Each covariate as ``typed`` gives it."""
        return pd.DataFrame(
            {name: self.typed(own) for name, own in self.covariates.items()}, self.sheet.index
        )


def select(
    sheet: pd.DataFrame,
    by: str | None,
    covariates: str | Sequence[str],
    patient: str | bool,
    treat: Readings | None,
) -> Selection:
    """Find the columns that the arguments of ``compare_groups`` name."""

    def name_of(wanted: str) -> str:
        return str(column(sheet, wanted).name)

    readings = {
        name_of(name): choose(str(reading), (QUANTITY, CATEGORIES), "reading of a column")
        for name, reading in _by_column(treat).items()
    }
    names = dict.fromkeys(map(name_of, [covariates] if isinstance(covariates, str) else covariates))
    patients = patients_of(sheet, patient, besides=[] if by is None else [name_of(by)])
    return Selection(sheet, sheet[list(names)], patients, readings)


def filtered(sheet: pd.DataFrame, only: Filter | None) -> pd.DataFrame:
    """The rows that pass a filter."""
    wanted = {
        name: list(map(str, kept if is_list_like(kept) else [kept]))
        for name, kept in _by_column(only).items()
    }
    return sheet.loc[passing(sheet, wanted)] if wanted else sheet


def once_a_patient(values: pd.Series, patients: pd.Series) -> pd.Series:
    """Without a patient's repeats: an age that recurs in their samples is no code."""
    return values[~pd.DataFrame({"value": values, "patient": patients[values.index]}).duplicated()]


def under_each_reading(
    chosen: Selection, run: Callable[[Selection], _Analysis], findings: Callable[[_Analysis], object]
) -> _Analysis:
    """``run`` with the stated readings, if it finds the same under the other reading of each doubtful column.

    Raises:
        ChoiceError: it does not, or only one of the two can be fitted.
    """
    unstated = chosen.covariates.drop(columns=list(chosen.readings), errors="ignore")
    possible = {
        str(name): readings_of(once_a_patient(own, chosen.patients)) for name, own in unstated.items()
    }

    def attempt(readings: Mapping[str, str]) -> _Analysis | InputError:
        try:
            return run(replace(chosen, readings={**chosen.readings, **readings}))
        except ChoiceError:
            raise
        except InputError as error:
            return error

    likeliest = attempt({})
    for name in (name for name in possible if len(possible[name]) > 1):
        both = likeliest, attempt({name: possible[name][1]})
        one, other = (None if isinstance(it, InputError) else findings(it) for it in both)
        if one != other:
            raise reading_question(unstated[name], ", and the result depends on which")
    if isinstance(likeliest, InputError):
        raise likeliest
    return likeliest


def reading_question(values: pd.Series, why: str = "") -> ChoiceError:
    """The question whether a column is a quantity."""
    numbers = f"The {values.nunique()} whole numbers in '{values.name}'"
    return ChoiceError(
        f"{numbers} may be a quantity, or stand for groups{why}.",
        "treat",
        [f"{values.name}={reading}" for reading in (QUANTITY, CATEGORIES)],
    )


def readings_sentence(columns: pd.DataFrame, sheet: pd.DataFrame) -> str:
    """How each typed column of more than two numbers in the sheet was read; empty if there is none."""
    parts = []
    for name, own in columns.items():
        if own.nunique() <= 2 or as_numbers(own.astype(object)) is None:
            continue
        if own.dtype == "category":
            parts.append(f"'{name}' as {own.nunique():,} categories")
            continue
        written = sheet[name][own.index].astype(str)
        bounds = sorted({f"'{it}' as {own[at]:g}" for at, it in written.items() if it != without_bound(it)})
        parts.append(f"'{name}' as a quantity" + f" ({listing(bounds, 3)})" * bool(bounds))
    return f"Took {', '.join(parts)}." if parts else ""


def exclusions(needed: pd.DataFrame, left_out: Mapping[str, str]) -> dict[str, str]:
    """By sample, why it cannot be used: a reason already given, or a blank in a needed column."""
    blank = needed.isna()
    reasons = {
        sample: f"no value for '{name}'" for sample, name in blank[blank.any(axis=1)].idxmax(axis=1).items()
    }
    return reasons | {sample: reason for sample, reason in left_out.items() if sample in needed.index}


def normals_among_tumours(sheet: pd.DataFrame, groups: pd.Series | None = None) -> dict[str, str]:
    """TCGA's normal samples, where the question is about the tumours: no group is mostly normal tissue.

    They share their patient's stage and survival, and would otherwise be taken for tumours.
    """
    if SAMPLE_TYPE not in sheet:
        return {}
    normal = sheet[SAMPLE_TYPE].isin(["normal", "control"])
    if not sheet[SAMPLE_TYPE].eq("tumour").any():
        return {}
    if groups is not None and (normal.groupby(groups).mean() > 0.9).any():
        return {}
    return dict.fromkeys(sheet.index[normal], "normal tissue among tumours")


def check_one_tissue(sheet: pd.DataFrame, units: pd.Series) -> None:
    """Ask which to keep where normal and other tissue of one patient would be averaged."""
    rows = sheet.loc[units.index[units.duplicated(keep=False)]]
    for name in (name for name in rows if _TISSUE_COLUMN.search(words_of(name)) and len(rows)):
        kinds = levels(rows[name])
        normal = rows[name].dropna().isin([kind for kind in kinds if _NOT_DISEASED.search(words_of(kind))])
        if (normal.groupby(units).nunique() > 1).any():
            question = f"A patient's samples would be averaged, but they differ in '{name}'. Which are meant?"
            raise ChoiceError(question, "only", [f"{name}={kind}" for kind in kinds])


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
    return f"The {len(patients):,} samples come from {people} (by '{patients.name}'); {how}."


def _by_column(given: Filter | None) -> Mapping[str, str | Collection[str]]:
    if isinstance(given, str):
        name, _, value = given.partition("=")
        return {name: value}
    return given or {}
