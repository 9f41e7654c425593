"""Survival endpoints: which of a sheet's times and events belong together."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from ..model import ChoiceError, InputError
from .columns import bounded_numbers, column
from .dates import holds_dates
from .endpoint_names import (
    ENDPOINT_WORDS,
    EVENT_WORDS,
    OVERALL,
    UNSTATED,
    endpoint_named,
    event_meaning,
    is_last_follow_up,
    name_words,
)

_STARTS_FOLLOW_UP = r"diagnos|\bdx\b|surg|resect|operat|biops|enrol|random|baseline|start|entry|inclusion"


@dataclass(frozen=True)
class Endpoint:
    """A time and an event that belong together, as columns of the sample sheet.

    Attributes:
        name: such as "overall survival"; just "survival" if the columns do not say which kind.
        follow_up: the columns that give the last follow-up of those who have no ``time``.
        start: where those columns hold dates, the column of the date from which time is counted.
    """

    name: str
    time: str
    event: str
    follow_up: tuple[str, ...] = ()
    start: str | None = None


def endpoints(sheet: pd.DataFrame) -> list[Endpoint]:
    """One for each endpoint that the sheet holds, overall survival first."""
    first = {endpoint.name: endpoint for endpoint in reversed(_pairings(sheet))}
    return [first[name] for name in (OVERALL, UNSTATED, *list(ENDPOINT_WORDS)[:-1]) if name in first]


def choose_endpoint(
    sheet: pd.DataFrame,
    name: str | None = None,
    time: str | None = None,
    event: str | None = None,
    start: str | None = None,
) -> Endpoint:
    """The endpoint with what the user has stated; by default, overall survival.

    Raises:
        ChoiceError: if several remain, or the columns' names do not say which belong together.
    """
    time, event, start = (stated and str(column(sheet, stated).name) for stated in (time, event, start))
    chosen = _time_and_event(sheet, name, time, event, dated=bool(start))
    if holds_dates(sheet[chosen.time]):
        return replace(chosen, start=start or _start(sheet, chosen.time))
    if start:
        raise InputError(f"'{chosen.time}' holds no dates, so it cannot be counted from '{start}'.")
    return chosen


def _start(sheet: pd.DataFrame, time: str) -> str:
    """The column of dates at which follow-up begins. It is taken unasked if only one is named so."""
    dates = [
        name
        for name in sheet
        if name != time and name_words(name) not in ("dob", "date of birth") and holds_dates(sheet[name])
    ]
    dates = [name for name in dates if endpoint_named(name) is None or name_words(name) == "date"]
    if not dates:
        raise InputError(
            f"'{time}' holds dates, but there is none to count from. Add the date of diagnosis or surgery."
        )
    likely = [name for name in dates if re.search(_STARTS_FOLLOW_UP, name_words(name))]
    if len(likely) != 1:
        raise ChoiceError(f"'{time}' holds dates. From which date is survival counted?", "start", dates)
    return likely[0]


def _time_and_event(
    sheet: pd.DataFrame, name: str | None, time: str | None, event: str | None, *, dated: bool
) -> Endpoint:
    if time and time == event and not holds_dates(sheet[time]):
        if not _marks_censoring(sheet[time]):
            raise InputError(f"'{time}' can hold the events too only if a plus marks its censored times.")
        return Endpoint(endpoint_named(time) or UNSTATED, time, time)
    if time and event:
        return _paired(sheet, time, event)
    pairings = _dated_pairings(sheet) if dated or (time and holds_dates(sheet[time])) else _pairings(sheet)
    possible = [it for it in pairings if time in (None, it.time) and event in (None, it.event)]
    kinds = list(dict.fromkeys(it.name for it in possible))
    if name is not None:
        name = name if name == UNSTATED else endpoint_named(name) or name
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


def mismatch(endpoint: Endpoint) -> str:
    """A warning if the user has paired the columns of two endpoints; otherwise empty."""
    kinds = endpoint_named(endpoint.time), endpoint_named(endpoint.event)
    if len(set(kinds) - {None, UNSTATED}) < 2:
        return ""
    return f"By their names, '{endpoint.time}' belongs to {kinds[0]} and '{endpoint.event}' to {kinds[1]}."


def _holds_times(values: pd.Series) -> bool:
    """Whether a column holds lengths of time, as opposed to dates or calendar years."""
    numbers = pd.to_numeric(values, errors="coerce")
    if values.nunique() <= 2 or holds_dates(values):
        return False
    if "year" in name_words(str(values.name)) and numbers.min() > 1900:
        return False
    return numbers.count() > values.count() / 2 or bounded_numbers(values)[2] is not None


def _is_event(values: pd.Series) -> bool:
    """Whether a column whose name is about an endpoint holds its events."""
    name, found = str(values.name), values.dropna().unique()
    coded = len(found) <= 6 and any(event_meaning(value) is not None for value in found)
    if _holds_times(values) or holds_dates(values):
        return False
    if endpoint_named(name) != UNSTATED:
        return coded or len(found) == 2
    return coded and re.search(rf"\b({EVENT_WORDS}|survival$)\b", name_words(name)) is not None


def _pairings(sheet: pd.DataFrame) -> list[Endpoint]:
    """Every time and event whose names go together. Dates serve for the endpoints that have no times."""
    timed = _pairings_among(sheet, _holds_times)
    found = timed + [it for it in _dated_pairings(sheet) if it.name not in {other.name for other in timed}]
    marked = [
        Endpoint(kind, name, name)
        for name in sheet
        if (kind := endpoint_named(name)) and _marks_censoring(sheet[name])
    ]
    return found + [it for it in marked if it.time not in {other.time for other in found}]


def _marks_censoring(values: pd.Series) -> bool:
    """Whether times carry their own events, with a plus after the censored ones.

    A plus on the longest time alone may only cap the scale, and says nothing of the other patients.
    """
    above, _, times = bounded_numbers(values)
    return times is not None and bool(times[above].min() < times[~above].max())


def _dated_pairings(sheet: pd.DataFrame) -> list[Endpoint]:
    """The same among columns of dates. Without a column of events, a date of death is its own event."""
    found = _pairings_among(sheet, holds_dates)
    if any(it.name == OVERALL for it in found):
        return found
    deaths = [name for name in sheet if endpoint_named(name) == OVERALL and holds_dates(sheet[name])]
    return [it for name in deaths if (it := _paired(sheet, name, name)).follow_up] + found


def _pairings_among(sheet: pd.DataFrame, is_time: Callable[[pd.Series], bool]) -> list[Endpoint]:
    """The pairings whose time is of one sort, the most explicit first."""
    kinds = {name: kind for name in sheet if (kind := endpoint_named(name))}
    times = {
        name: kind for name, kind in kinds.items() if is_time(sheet[name]) and name_words(name) != "date"
    }
    events = {name: kind for name, kind in kinds.items() if _is_event(sheet[name])}
    found = []
    for kind in (*ENDPOINT_WORDS, UNSTATED):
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
    if is_last_follow_up(name) or "surv" in name_words(name):
        return kind == OVERALL or not (contested or is_last_follow_up(name))
    return not contested


def _preferred(names: list[str], pattern: str) -> list[str]:
    return [name for name in names if re.search(pattern, name_words(name))] or names


def _paired(sheet: pd.DataFrame, time: str, event: str) -> Endpoint:
    """The endpoint of two columns. A time that only those with the event have is completed by follow-up."""
    kinds = {endpoint_named(time), endpoint_named(event)} - {None, UNSTATED}
    untimed = sheet[time].isna() | (pd.to_numeric(sheet[time], errors="coerce") <= 0)
    common = sheet[event].map(sheet[event].value_counts()) > 0.05 * len(sheet)
    incomplete = (untimed[common].groupby(sheet[event]).mean() > 0.5).any() or is_last_follow_up(time)
    is_time = holds_dates if holds_dates(sheet[time]) else _holds_times
    follow_up = [name for name in sheet if name != time and is_last_follow_up(name) and is_time(sheet[name])]
    name = str(kinds.pop()) if len(kinds) == 1 else UNSTATED
    return Endpoint(name, time, event, tuple(follow_up) if incomplete or time == event else ())


def _same_times(times: pd.DataFrame) -> bool:
    """Whether the columns give the same times, in days and in months for example."""
    numbers = times.apply(pd.to_numeric, errors="coerce")
    return times.shape[1] == 1 or bool((numbers.corr() > 0.9999).all(axis=None))


def _same_events(events: pd.DataFrame) -> bool:
    return bool((events.map(event_meaning, na_action="ignore").nunique(axis=1) <= 1).all())


def _ask_for_columns(sheet: pd.DataFrame, time: str | None, event: str | None) -> Endpoint:
    """Where names do not settle it. Beside a stated time, the sheet's only event is taken."""
    events = [name for name in sheet if endpoint_named(name) and _is_event(sheet[name])]
    if time and len(events) == 1 and not mismatch(only := _paired(sheet, time, events[0])):
        return only
    if time and _marks_censoring(sheet[time]):
        return Endpoint(endpoint_named(time) or UNSTATED, time, time)
    if time:
        missing, choices = "event", events + [name for name in sheet if sheet[name].nunique() == 2]
    else:
        missing = "time"
        choices = [it for it in sheet if it != event and (_holds_times(sheet[it]) or holds_dates(sheet[it]))]
    if not choices:
        raise InputError(f"Survival needs a column for the {missing}, and the sample sheet has none.")
    question = (
        f"The sheet's column names do not say which time and event belong together. Which is the {missing}?"
    )
    raise ChoiceError(question, missing, dict.fromkeys(choices))
