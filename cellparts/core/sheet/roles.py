"""What a sample sheet's columns and values stand for, read from the words that people use."""

import re
from collections.abc import Sequence

import pandas as pd

from .columns import as_numbers, column

_PATIENT = re.compile(
    r"(\w+ )?(patient|pat|pt|subject|subj|donor|individual|participant|person|case|pair|animal|mouse)"
    r" ?(submitter )?(id|identifier|no|nr|num|number|code|barcode|name)?|pid|mrn|usubjid"
)
_CONTROL_LIKE = (
    r"\b(controls?|ctr?ls?|cntrl|con|hc|healthy|reference|placebo|vehicle|dmso|sham|mock|wt|wild ?type)\b",
    r"\b(normals?|baseline|adjacent)\b",
    r"\bbenign\b",
    r"\b(never|none|naive|un(exposed|treated|affected|infected|stimulated)|pre(treatment)?|before)\b",
    r"^(no|false|0|neg|negative|absent)$|^(no|not|without)\b|^non|\b(negative|free)$",
    r"\b(primary|low|early|young|mild|alive)\b",
)
_TIME = re.compile(r"\b(os|pfs|dfs|dss|rfs|pfi|surv\w*|follow ?up|fu)\b|futime|time to|days to")
_DURATION = re.compile(r"time|\b(days|weeks|months|years)\b")
_EVENT = re.compile(r"\b(events?|death|dead|died|deceased|vital|fustat|relapse|progression|recurrence)\b")


def spelling(text: object) -> str:
    """Lower-case words without punctuation: "Patient_ID" and "patientID" are both "patient id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(text)).casefold()))


def patient_column(
    sheet: pd.DataFrame, choice: str | bool = True, *, besides: Sequence[str] = ()
) -> str | None:
    """The named column; for True, one that names patients and repeats some; for False, none."""
    if isinstance(choice, str):
        return str(column(sheet, choice).name)
    for name, values in sheet.items() if choice else ():
        named = name not in besides and _PATIENT.fullmatch(spelling(name))
        if named and 3 <= values.nunique() < values.count():
            return str(name)
    return None


def control_like(groups: Sequence[str]) -> str:
    """The group that reads most like a control, or else the first."""
    for pattern in _CONTROL_LIKE:
        if found := [group for group in groups if re.search(pattern, spelling(group))]:
            return min(found, key=len)
    return groups[0]


def survival_columns(sheet: pd.DataFrame) -> tuple[str | None, str | None]:
    """The likeliest follow-up time and event columns, each None if there is none."""
    words = {name: spelling(name) for name in sheet}
    binary = [name for name in sheet if sheet[name].nunique() == 2]
    numeric = [name for name in sheet if sheet[name].nunique() > 2 and as_numbers(sheet[name]) is not None]
    times = [name for name in numeric if _TIME.search(words[name])]
    times += [name for name in numeric if _DURATION.search(words[name]) and "age" not in words[name].split()]
    if not times:
        return None, None
    endpoint = _TIME.search(words[times[0]])
    events = [name for name in binary if endpoint and endpoint[0] in words[name].split()]
    events += [name for name in binary if _EVENT.search(words[name])]
    events += [name for name in binary if words[name] == "status" or "censor" in words[name]]
    return times[0], next(iter(events), None)
