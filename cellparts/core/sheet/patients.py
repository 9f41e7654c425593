"""Which samples come from the same patient."""

import re
from collections.abc import Sequence

import pandas as pd

from ..model import ChoiceError
from .columns import as_numbers, column, named_like_groups, words_of
from .names import PATIENT_LENGTH, barcode

NOBODY = "none"
"""The answer that says that every sample is another patient."""
SAMPLE_TYPE = "tcga_sample_type"

_PERSON = (
    r"patient(en)?|paciente|pat|pt|subject|subj|donor|individual|participant|proband|volunteer|person"
    r"|cases?|animal|mouse|rat"
)
_ID = r"id|identifier|no|nr|num|number|code|barcode|name|uuid"
_PATIENT = re.compile(
    rf"(?!(age|sex|gender|is|per) )(\w+ )?({_PERSON}|pair) ?(submitter )?({_ID})?( ch1)?"
    rf"|({_ID}) (of )?({_PERSON})|pid|mrn|usubjid|submitter id"
)
_NOT_A_PERSON = re.compile(
    r"sentrix|chip|slide|array|position|plate|well|batch|run|lane|pool|rep(licate)?\b|date|day|week|time|visit"
    r"|stage|grade|site|cent(re|er)|dose|cluster|\bage\b|file|treatment|icd|morpholog|tissue|cell"
)
# Kinds of sample that one patient often gives both of, as in "Tumor_1" and "Normal_1".
_KIND_AND_NUMBER = r"(?i)^(t|n|tumou?r|normal|adjacent|primary|metastasis|pre|post|before|after)[-_. ]?(\d+)$"
_FIXED_FOR_LIFE = re.compile(r"(\w+ )?(sex|gender|genotype|strain|(date|year) of birth|dob)")
_KINDS_OF_PEOPLE = ({"patient", "control"}, {"wt", "ko"}, {"male", "female"})
_MOST_YEARS_APART = 10
_NO_IDENTIFIER = re.compile(r"yes|no|y|n|true|false|case|control|patient|healthy|normal|tumou?r")
_FEWEST_SETS, _LARGEST_SET = 5, 4
_DONOR_IN_NAME = r"^(GTEX[-.]\w{4,6}|TARGET[-.]\d\d[-.]\w{6}|C3[LN][-.]\d{5}|P[-.]\d{7})(?:[-._]|$)"
"""How the names of the samples of GTEx, TARGET, CPTAC and MSK-IMPACT begin."""
_PATIENT_IN_TEXT = r"(?i)(?:^|[\W_])(?:patient|subject|donor|individual|participant|pt)[ _#-]*([a-z]?\d+)"


def names_patients(name: str) -> bool:
    """Whether a column is called what patients' identifiers usually are."""
    return _PATIENT.fullmatch(words_of(name)) is not None


def patient_column(sheet: pd.DataFrame) -> str | None:
    """The first column that names patients and repeats some. It labels samples; tests use ``patients_of``."""
    return next(iter(_patient_columns(sheet)), None)


def patients_of(sheet: pd.DataFrame, choice: str | bool = True, *, besides: Sequence[str] = ()) -> pd.Series:
    """Each sample's patient, under the name of the column that says so. One with none is its own.

    Args:
        choice: a column; True to find it; False or "none" if every sample is another patient.
        besides: columns that are known to hold something else.

    Raises:
        ChoiceError: if it is to be found, and the sheet leaves it in doubt.
    """
    own = "sample " + sheet.index.to_series().astype(str)
    if choice is False or (choice == NOBODY and NOBODY not in sheet):
        return own.rename(None)
    sheet = sheet.join(_from_names(sheet).drop(columns=sheet.columns, errors="ignore"))
    name = str(column(sheet, choice).name) if isinstance(choice, str) else _found(sheet, besides)
    return own.rename(None) if name is None else sheet[name].astype(object).fillna(own)


def barcode_columns(samples: pd.Index) -> pd.DataFrame:
    """What TCGA barcodes say about their samples: tumour or normal and, if any repeats, the patient."""
    codes = pd.Series(map(barcode, samples), samples, dtype="str")
    kinds = codes.str[PATIENT_LENGTH + 1].map({"0": "tumour", "1": "normal", "2": "control"})
    patients = codes.str[:PATIENT_LENGTH].mask(codes == "")
    columns = {SAMPLE_TYPE: kinds} if kinds.notna().any() else {}
    if patients.nunique() < patients.count():
        columns["tcga_patient"] = patients
    return pd.DataFrame(columns, samples, dtype="str")


def _found(sheet: pd.DataFrame, besides: Sequence[str]) -> str | None:
    named = _distinct_groupings(sheet, _patient_columns(sheet, besides))
    if len(named) > 1:
        raise _question(
            f"The columns {' and '.join(named)} group the samples into different patients.", named
        )
    if named:
        if "pair" not in words_of(named[0]) and (trait := _contradicted(sheet, named[0])):
            doubt = f"Samples with the same '{named[0]}' differ in '{trait}', so they may not be one patient."
            raise _question(doubt, named)
        return named[0]
    others = [name for name in sheet if name not in besides]
    if any(names_patients(name) and _holds_identifiers(sheet[name]) for name in others):
        return None  # the sheet names its patients, and none repeats
    if possible := _distinct_groupings(sheet, [name for name in others if _looks_like_pairing(sheet[name])]):
        example = sheet[possible[0]].value_counts()
        doubt = f"In '{possible[0]}', values recur: {example.iloc[0]} samples have '{example.index[0]}'."
        raise _question(doubt, possible)
    return None


def _question(doubt: str, columns: list[str]) -> ChoiceError:
    question = f"{doubt} What says which samples come from the same patient?"
    return ChoiceError(question, "patient", [*columns, NOBODY], {NOBODY: "every sample is another patient"})


def _patient_columns(sheet: pd.DataFrame, besides: Sequence[str] = ()) -> list[str]:
    named = (name for name in sheet if name not in besides and names_patients(name))
    repeating = (name for name in named if sheet[name].nunique() < sheet[name].count())
    return [name for name in repeating if _holds_identifiers(sheet[name])]


def _holds_identifiers(values: pd.Series) -> bool:
    """False for a column such as "case" that only marks who is one: yes and no, or 0 and 1."""
    found = {words_of(value) for value in values.dropna().unique()}
    if re.search(rf"({_ID})$", words_of(values.name)):
        return bool(found)
    marks_cases = len(found) <= _LARGEST_SET and words_of(values.name) in ("case", "cases")
    return not (found <= {"0", "1"} or marks_cases or any(map(_NO_IDENTIFIER.fullmatch, found)))


def _distinct_groupings(sheet: pd.DataFrame, names: list[str]) -> list[str]:
    """Of columns that group the samples in the same way, such as a UUID and a barcode, the fullest."""
    kept: list[str] = []
    for name in sorted(names, key=lambda name: -sheet[name].count()):
        pairs = (sheet[[name, other]].dropna().drop_duplicates() for other in kept)
        if not any((pair.nunique() == len(pair)).all() for pair in pairs):
            kept.append(name)
    return kept


def _contradicted(sheet: pd.DataFrame, name: str) -> str | None:
    """A trait that cannot change, yet does within "patients", as when numbers restart in each group."""
    repeated = sheet[sheet[name].duplicated(keep=False)]
    numbered = as_numbers(repeated[name]) is not None
    for trait, values in repeated.items():
        words = words_of(trait)
        kinds = (
            numbered
            and values.nunique() == 2
            and set(map(words_of, values.dropna().unique())) in _KINDS_OF_PEOPLE
        )
        if kinds or _FIXED_FOR_LIFE.fullmatch(words):
            differs = values.groupby(repeated[name]).nunique() > 1
        elif words in ("age", "age years") and (ages := as_numbers(values)) is not None:
            by_patient = ages.groupby(repeated[name])
            differs = by_patient.max() - by_patient.min() > _MOST_YEARS_APART
        else:
            continue
        if differs.mean() > 0.2:
            return str(trait)
    return None


def _looks_like_pairing(values: pd.Series) -> bool:
    """Whether a column holds identifiers that recur, each in a few samples."""
    name, sizes = words_of(values.name), values.value_counts()
    if name == "bio sample":  # the sequence archives list each run of a specimen as a row
        return bool((sizes > 1).any())
    if len(sizes) < _FEWEST_SETS or _NOT_A_PERSON.search(name) or named_like_groups(name):
        return False
    if re.search(rf"\b({_ID})$", name):
        return bool(sizes.mean() <= _LARGEST_SET and (sizes > 1).mean() >= 0.2)
    usual = sizes.mode().iloc[0]
    if not 2 <= usual <= _LARGEST_SET or (sizes == usual).mean() < 0.8:
        return False
    numbers = as_numbers(values)
    counts_up = numbers is not None and numbers.min() <= 1 and numbers.max() - numbers.min() + 1 == len(sizes)
    return numbers is None or counts_up


def _from_names(sheet: pd.DataFrame) -> pd.DataFrame:
    """What the samples' names, or GEO's titles, say about patients, as further columns.

    A consortium's donor code is a fact, and is named so. The others are only offered as a choice.
    """
    names = sheet.index.astype(str).to_series(sheet.index)
    if (donors := names.str.extract(_DONOR_IN_NAME)[0]).notna().all():
        return donors.to_frame("barcode donor")
    for where, text in {"name": names, "title": sheet.get("title", names).astype("str")}.items():
        if (found := text.str.extract(_PATIENT_IN_TEXT)[0]).notna().all():
            return found.to_frame(f"{where}s by patient number")
    kind, number = (part for _, part in names.str.extract(_KIND_AND_NUMBER).items())
    if number.notna().all() and kind.str.casefold().nunique() > 1:
        return number.to_frame("number in the name")
    return _name_stems(names)


def _name_stems(names: pd.Series) -> pd.DataFrame:
    """What is left of names such as "P01_T" and "P01_N" without their ending, as a column to choose."""
    parts = names.str.extract(r"^([A-Za-z]*[-_]?\d+)[-_. ]?([A-Za-z]+\d?)$")
    plausible = parts[0].notna().all() and parts[1].nunique() <= _LARGEST_SET
    return pd.DataFrame({"start of the name": parts[0]} if plausible else {}, names.index)
