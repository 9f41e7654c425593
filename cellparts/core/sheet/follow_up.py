"""Each sample's follow-up time, and whether it ended in the event."""

import re

import numpy as np
import pandas as pd

from ..model import ChoiceError, InputError
from ..model.messages import choose, count
from .columns import bounded_numbers, levels, without_bound, words_of
from .dates import as_days
from .endpoint_names import days_in_unit, event_meaning, is_last_follow_up
from .endpoints import Endpoint, mismatch

_OTHER_UNIT = 8  # the longest times of the dead and of the living never differ by this factor
_LEGEND = r"(?i)\b([a-z]+) ?= ?(\d)\b|\b(\d) ?= ?([a-z]+)"  # as in "status (0=alive, 1=dead)"
_SAYS_WHO_HAD_NO_EVENT = (
    r"cens|cnsr|alive|living|surviv(ed|or|al$)|free$|\b0 (dead|death|died|deceased|event|yes)"
)


def follow_up(
    sheet: pd.DataFrame, endpoint: Endpoint, event_value: str | None = None
) -> tuple[pd.Series, pd.Series, list[str]]:
    """Times, events (1, or 0 where censored), and notes on how they were read. Blanks stay blank."""
    marks = sheet[endpoint.event]
    has_plus, _, _ = bounded_numbers(sheet[endpoint.time])
    if endpoint.event == endpoint.time and endpoint.start:
        events, meaning = marks.notna().astype(float), f"A date in '{endpoint.event}'"
    elif endpoint.event == endpoint.time:
        events = (~has_plus).astype(float).where(marks.notna())
        meaning = "A time without a plus"
    else:
        happened = _event_values(marks, event_value, endpoint.name)
        events = marks.isin(happened).astype(float).where(marks.notna())
        meaning = f"'{endpoint.event}' = {' or '.join(happened)}"
    if (torn := has_plus & (events == 1)).any():
        sample = torn.idxmax()
        raise InputError(
            f"{sample} has '{sheet[endpoint.time][sample]}' in '{endpoint.time}', which is a censored time, "
            f"but the event in '{endpoint.event}'. Correct one of the two."
        )
    each = _times_in_one_unit(sheet, endpoint)
    times, source = each[endpoint.time], f"'{endpoint.time}'"
    if endpoint.start:
        source = f"the days from '{endpoint.start}' to {source}"
    if endpoint.follow_up:
        latest = each.max(axis=1)
        # When the event came is not known from the last follow-up, so such a time stays blank.
        times = times.where((events == 1) & (not is_last_follow_up(endpoint.time)), latest).rename(times.name)
        source += f", or for the censored the last follow-up ({', '.join(endpoint.follow_up)})"
    _check_both_kinds_have_times(times, events)
    coding = f"The time is {source}. {meaning} counts as the event; other times are censored."
    return times, events, [coding, mismatch(endpoint)]


def _times(values: pd.Series) -> pd.Series:
    """A censored time may be written "45.8+" or ">60". "<1" is no time."""
    _, below, times = bounded_numbers(values)
    if times is None:
        times = pd.to_numeric(values.map(without_bound, na_action="ignore"), errors="coerce").astype(float)
    if len(bad := values[below | (values.notna() & ~np.isfinite(times))]):
        raise InputError(
            f"'{values.name}' must hold times, but {bad.index[0]} has '{bad.iloc[0]}'. "
            "Write a number there, or leave the cell empty."
        )
    return times


def _times_in_one_unit(sheet: pd.DataFrame, endpoint: Endpoint) -> pd.DataFrame:
    """The endpoint's time and its columns of last follow-up, all in the unit of the first."""
    names = [endpoint.time, *endpoint.follow_up]
    if endpoint.start:
        days = as_days(sheet[list(dict.fromkeys([endpoint.start, *names]))])
        return days[names].sub(days[endpoint.start], axis=0)
    times = pd.DataFrame({name: _times(sheet[name]) for name in names})
    longest, wanted = times.max(), days_in_unit(endpoint.time)
    for name in endpoint.follow_up:
        if wanted and (unit := days_in_unit(name)):
            times[name] *= unit / wanted
        elif longest[[name, endpoint.time]].max() > _OTHER_UNIT * longest[[name, endpoint.time]].min() > 0:
            raise InputError(
                f"'{endpoint.time}' reaches {longest[endpoint.time]:g} and '{name}' {longest[name]:g}, so "
                "their units seem to differ. Put the unit in both names, as in 'follow-up (months)'."
            )
    return times


def _event_values(values: pd.Series, stated: str | None, endpoint: str) -> list[str]:
    found = levels(values)
    if stated is not None:
        named = [str(stated)] if str(stated) in found else str(stated).split(",")
        return [choose(value.strip(), found, f"value in '{values.name}'") for value in named]
    legend = {
        after or before: event_meaning(first or last)
        for first, after, before, last in re.findall(_LEGEND, str(values.name))
    }
    if found and all(legend.get(value) is not None for value in found):
        return [value for value in found if legend[value]]
    meanings = {value: event_meaning(value, endpoint) for value in found}
    # In a column called "censored" or "alive", a 1 or a "yes" may mean either.
    bare = any(words_of(value) in ("1", "1 0", "y", "yes", "true") for value in found)
    if None in meanings.values() or (bare and re.search(_SAYS_WHO_HAD_NO_EVENT, words_of(values.name))):
        raise ChoiceError(
            f"It is not plain which value of '{values.name}' marks an event.", "event_value", found
        )
    return [value for value in found if meanings[value]]


def _check_both_kinds_have_times(times: pd.Series, events: pd.Series) -> None:
    """Leaving out most of the living, or of the dead, would bias every hazard ratio."""
    timed = (times > 0).groupby(events).agg(["mean", "size"])
    if len(timed) == 2 and timed["mean"].min() < timed["mean"].max() / 2:
        kind = timed["mean"].idxmin()
        lacking = int((~(times > 0) & (events == kind)).sum())
        raise InputError(
            f"'{times.name}' is blank or zero for {lacking:,} of the {count(timed['size'][kind], 'sample')} "
            f"{'with' if kind else 'without'} the event, and leaving them out would bias the result. "
            f"Add a column with the time {'of the event' if kind else 'of the last follow-up'}."
        )
