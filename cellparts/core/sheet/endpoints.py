"""Survival endpoints: which of a sheet's times and events belong together.

A column is chosen unasked only if every word of its name is understood. So "OS_MONTHS" and
"days_to_death" are times of overall survival, and "days_to_surgery" and "age_at_death" are not.
"""

import re
from dataclasses import dataclass, replace

import pandas as pd

from ..model import ChoiceError, InputError
from .columns import as_numbers, column, words_of

OVERALL, UNSTATED = "overall survival", "survival"
_ENDPOINT_WORDS = {
    "disease-specific survival": r"dss|b?css|(disease|cancer|cause) specific",
    "progression-free interval": r"pfi|progression free interval",
    "progression-free survival": r"pfs|progress(ion|ed)?( free)?",
    "disease-free interval": r"dfi|disease free interval",
    "disease-free survival": r"dfs|disease free",
    "relapse-free survival": r"rfs|(relapsed?|recurrence|recurred)( free)?",
    "event-free survival": r"efs|event free",
    "metastasis-free survival": r"d?mfs|(distant )?metastasis( free)?",
    "time to a new tumour": r"new tumou?r event( after initial treatment| dx)?",
    OVERALL: r"os|overall|death|dead|died|deceased|vital|alive|living",
}
_LAST_FOLLOW_UP = r"last (known )?(follow ?up|fu|fup|contact|alive|seen|visit)|follow ?up|fu"
_TIME_WORDS = r"time|futime|duration|length|days?|weeks|months?|mos?|years|yrs?|surv(ival)?"
_EVENT_WORDS = r"events?|status|fustat|cens(or(ed|ing)?)?|outcome|ind(icator)?"
_FILLER = r"to|of|or|in|at|is|from diagnosis|since diagnosis|patient s|patient|ch1|[dmyte]|0|1|yes|no"
_GDC_TABLE = r"(demographic|diagnoses|follow.ups)"
_HAPPENED = r"1( 0)?|y|yes|true|dead|death|died|deceased|dod|event|(relaps|progress|recurr)\w*( progressed)?"
_CENSORED = r"0( 0)?|n|no|false|alive( .*disease)?|living|censored|ned|awd|no \w+|\w+ ?free"


@dataclass(frozen=True)
class Endpoint:
    """A time and an event that belong together, as columns of the sample sheet.

    Attributes:
        name: such as "overall survival"; just "survival" if the columns do not say which kind.
        follow_up: the columns that give the last follow-up of those who have no ``time``.
    """

    name: str
    time: str
    event: str
    follow_up: tuple[str, ...] = ()


def endpoints(sheet: pd.DataFrame) -> list[Endpoint]:
    """One for each endpoint that the sheet holds, overall survival first."""
    first = {endpoint.name: endpoint for endpoint in reversed(_pairings(sheet))}
    return [first[name] for name in (OVERALL, UNSTATED, *list(_ENDPOINT_WORDS)[:-1]) if name in first]


def choose_endpoint(
    sheet: pd.DataFrame, name: str | None = None, time: str | None = None, event: str | None = None
) -> Endpoint:
    """The endpoint with what the user has stated; by default, overall survival.

    Raises:
        ChoiceError: if several remain, or the columns' names do not say which belong together.
    """
    time, event = (stated and str(column(sheet, stated).name) for stated in (time, event))
    if time and event:
        return _paired(sheet, time, event)
    possible = [it for it in _pairings(sheet) if time in (None, it.time) and event in (None, it.event)]
    kinds = list(dict.fromkeys(it.name for it in possible))
    if name is not None:
        name = name if name == UNSTATED else _kind(name) or name
        if name not in kinds:
            held = f"It has: {', '.join(kinds)}." if kinds else "Name its time and event columns."
            raise InputError(f"No columns of the sample sheet are named as those of {name}. {held}")
    elif OVERALL in kinds or UNSTATED in kinds:
        name = OVERALL if OVERALL in kinds else UNSTATED
    elif len(kinds) > 1:
        raise ChoiceError("The sheet has several endpoints, and no overall survival.", "endpoint", kinds)
    possible = [it for it in possible if name in (None, it.name)]
    if not possible:
        return _ask_for_columns(sheet, time, event)
    times, events = (list(dict.fromkeys(getattr(it, part) for it in possible)) for part in ("time", "event"))
    if not _same_times(sheet[times]):
        raise ChoiceError("Several columns could hold the follow-up time, and they differ.", "time", times)
    if not _same_events(sheet[events]):
        raise ChoiceError("Several columns could mark the event, and they differ.", "event", events)
    return possible[0]


def is_last_follow_up(name: str) -> bool:
    """Whether a column is called the time of the last follow-up."""
    return _kind(name) == UNSTATED and re.search(rf"\b({_LAST_FOLLOW_UP})\b", _words(name)) is not None


def event_meaning(value: object) -> bool | None:
    """True for a value such as "1:DECEASED", False for one such as "Alive", and None if it is not plain."""
    words = words_of(value)
    if coded := re.fullmatch(r"([01]) (\D.*)", words):
        # The digit decides cBioPortal's "0:ALIVE OR DEAD TUMOR FREE", but not against plain words.
        happened = coded[1] == "1"
        return happened if event_meaning(coded[2]) in (None, happened) else None
    return True if re.fullmatch(_HAPPENED, words) else False if re.fullmatch(_CENSORED, words) else None


def mismatch(endpoint: Endpoint) -> str:
    """A warning if the user has paired the columns of two endpoints; otherwise empty."""
    kinds = _kind(endpoint.time), _kind(endpoint.event)
    if len(set(kinds) - {None, UNSTATED}) < 2:
        return ""
    return f"By their names, '{endpoint.time}' belongs to {kinds[0]} and '{endpoint.event}' to {kinds[1]}."


def _words(name: str) -> str:
    return words_of(re.sub(rf"^{_GDC_TABLE}\.|\.{_GDC_TABLE}$", "", name, flags=re.IGNORECASE))


def _kind(name: str) -> str | None:
    """The endpoint that a column's name speaks of; None if any of its words is about something else."""
    words, kind = re.sub(rf"\b({_LAST_FOLLOW_UP})\b", "", _words(name)), UNSTATED
    for endpoint, pattern in _ENDPOINT_WORDS.items():
        words, found = re.subn(rf"\b({pattern})\b", "", words)
        kind = endpoint if found and kind == UNSTATED else kind
    rest = re.sub(rf"\b({_TIME_WORDS}|{_EVENT_WORDS}|{_FILLER})\b", "", words)
    return None if rest.strip() else kind


def _holds_times(values: pd.Series) -> bool:
    mostly_numbers = pd.to_numeric(values, errors="coerce").count() > values.count() / 2
    return values.nunique() > 2 and (mostly_numbers or as_numbers(values) is not None)


def _is_event(values: pd.Series) -> bool:
    """Whether a column whose name is about an endpoint holds its events."""
    name, found = str(values.name), values.dropna().unique()
    coded = len(found) <= 4 and any(event_meaning(value) is not None for value in found)
    if _holds_times(values):
        return False
    if _kind(name) != UNSTATED:
        return coded or len(found) == 2
    return coded and re.search(rf"\b({_EVENT_WORDS}|survival$)\b", _words(name)) is not None


def _pairings(sheet: pd.DataFrame) -> list[Endpoint]:
    """Every time and event whose names go together, the most explicit first."""
    kinds = {name: kind for name in sheet if (kind := _kind(name))}
    times = {name: kind for name, kind in kinds.items() if _holds_times(sheet[name])}
    events = {name: kind for name, kind in kinds.items() if _is_event(sheet[name])}
    found = []
    for kind in (*_ENDPOINT_WORDS, UNSTATED):
        own_times, own_events = ([name for name in side if side[name] == kind] for side in (times, events))
        unstated = [name for name in times if times[name] == UNSTATED]
        if kind == UNSTATED:
            own_times = [] if OVERALL in events.values() else own_times
        elif not own_times:
            rivals = set(events.values()) - set(times.values()) - {kind, UNSTATED}
            own_times = [
                name
                for name in unstated
                if _could_time(name, kind, bool(rivals) or (kind != OVERALL and len(events) > 1))
            ]
        elif not own_events and len(set(times.values()) - {UNSTATED}) == 1:
            own_events = [name for name in events if events[name] == UNSTATED]
        # A time for everybody, such as OS_MONTHS, is better than one for the dead alone.
        own_times = _preferred(own_times, r"\b(os|overall|surv(ival)?)\b")
        own_events = _preferred(own_events, r"\b(os|overall)\b")
        if all(map(is_last_follow_up, own_times)):
            own_times = own_times[:1]  # the others come with it
        found += [
            replace(_paired(sheet, time, event), name=kind) for time in own_times for event in own_events
        ]
    return found


def _could_time(name: str, kind: str, contested: bool) -> bool:
    """Whether a time of no stated endpoint belongs to this one, where other events may claim it too."""
    # The last follow-up is a time of death, but not of a relapse that came before it.
    if is_last_follow_up(name) or "surv" in _words(name):
        return kind == OVERALL or not (contested or is_last_follow_up(name))
    return not contested


def _preferred(names: list[str], pattern: str) -> list[str]:
    return [name for name in names if re.search(pattern, _words(name))] or names


def _paired(sheet: pd.DataFrame, time: str, event: str) -> Endpoint:
    """The endpoint of two columns. A time that only those with the event have is completed by follow-up."""
    kinds = {_kind(time), _kind(event)} - {None, UNSTATED}
    untimed = sheet[time].isna() | (pd.to_numeric(sheet[time], errors="coerce") <= 0)
    common = sheet[event].map(sheet[event].value_counts()) > 0.05 * len(sheet)
    incomplete = (untimed[common].groupby(sheet[event]).mean() > 0.5).any() or is_last_follow_up(time)
    follow_up = [
        name for name in sheet if name != time and is_last_follow_up(name) and _holds_times(sheet[name])
    ]
    name = str(kinds.pop()) if len(kinds) == 1 else UNSTATED
    return Endpoint(name, time, event, tuple(follow_up) if incomplete else ())


def _same_times(times: pd.DataFrame) -> bool:
    """Whether the columns give the same times, in days and in months for example."""
    return bool((times.apply(pd.to_numeric, errors="coerce").corr() > 0.9999).all(axis=None))


def _same_events(events: pd.DataFrame) -> bool:
    return bool((events.map(event_meaning, na_action="ignore").nunique(axis=1) <= 1).all())


def _ask_for_columns(sheet: pd.DataFrame, time: str | None, event: str | None) -> Endpoint:
    """Where names do not settle it. Beside a stated time, the sheet's only event is taken."""
    events = [name for name in sheet if _kind(name) and _is_event(sheet[name])]
    if time and len(events) == 1 and not mismatch(only := _paired(sheet, time, events[0])):
        return only
    if time:
        missing, choices = "event", events + [name for name in sheet if sheet[name].nunique() == 2]
    else:
        missing, choices = "time", [name for name in sheet if name != event and _holds_times(sheet[name])]
    if not choices:
        raise InputError(f"Survival needs a column for the {missing}, and the sample sheet has none.")
    question = (
        f"The sheet's column names do not say which time and event belong together. Which is the {missing}?"
    )
    raise ChoiceError(question, missing, dict.fromkeys(choices))
