"""What a patient's report may say about its sample. It is a list of what is allowed, so that nothing
which a user wrote about another patient can reach it: no file name, note or free-text cell."""

import re

from ..model import Result
from ..sheet.columns import words_of

_ALLOWED_FACTS = {
    "Age": (r"(patient )?age( in years| years)?", r"\d{1,2}(\.\d+)?|1[01]\d"),
    "Sex": (r"(demographic |patient )?(sex|gender)", r"(?i)[mf]|male|female"),
}
"""By label, the sheet columns that may be shown, and the values that they may hold."""


def allowed_facts(result: Result, sample: str) -> dict[str, str]:
    """The sample's age and sex, where the sheet has them."""
    row = result.sheet.loc[sample].dropna()
    return {
        label: value
        for label, (names, values) in _ALLOWED_FACTS.items()
        for name, value in row.items()
        if re.fullmatch(names, words_of(name)) and re.fullmatch(values, str(value))
    }


def allowed_reason(result: Result, sample: str) -> str:
    """The reason for the sample's verdict, unless it names another sample or a file."""
    reason = str(result.diagnostics.loc[sample, "reason"])
    others = {*result.fractions.index, *result.digests, result.panel.name} - {sample}
    return "The reason is in the cohort's report." if _mentions(reason, others) else reason


def allowed_group(result: Result, sample: str, group: str) -> str:
    """The name of the sample's group, unless it refers to another sample, as "family of P17" does."""
    others = set(result.fractions.index) - {sample}
    return "Its group" if group in result.fractions.index or _mentions(group, others) else group


def _mentions(text: str, names: set[str]) -> bool:
    # Numbered or lettered samples name nobody, and would be found in any sentence.
    return any(len(name) > 3 and name in text for name in names)
