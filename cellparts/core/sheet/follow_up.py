"""Each sample's follow-up time, and whether it ended in the event."""

import re

import numpy as np
import pandas as pd

from ..model import ChoiceError, InputError
from ..model.messages import choose, count
from .columns import as_numbers, levels, words_of
from .endpoints import Endpoint, event_meaning, is_last_follow_up, mismatch

_DAYS_IN = {"day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}
_SAYS_WHO_HAD_NO_EVENT = r"cens|alive|living|surviv(ed|or|al$)|free$|\b0 (dead|death|died|deceased|event|yes)"


def follow_up(
    sheet: pd.DataFrame, endpoint: Endpoint, event_value: str | None = None
) -> tuple[pd.Series, pd.Series, list[str]]:
    """Times, events (1, or 0 where censored), and notes on how they were read. Blanks stay blank."""
    happened = _event_values(sheet[endpoint.event], event_value)
    events = sheet[endpoint.event].isin(happened).astype(float).where(sheet[endpoint.event].notna())
    times, source = _times(sheet[endpoint.time]), f"'{endpoint.time}'"
    if endpoint.follow_up:
        others = [_times(sheet[name]) * _unit_ratio(name, endpoint.time) for name in endpoint.follow_up]
        latest = pd.concat([times, *others], axis=1).max(axis=1)
        # When the event came is not known from the last follow-up, so such a time stays blank.
        times = times.where((events == 1) & (not is_last_follow_up(endpoint.time)), latest).rename(times.name)
        source += f", or for the censored the last follow-up ({', '.join(endpoint.follow_up)})"
    _check_both_kinds_have_times(times, events)
    coding = (
        f"The time is {source}. '{endpoint.event}' = {' or '.join(happened)} counts as the event; "
        "other times are censored."
    )
    return times, events, [coding, mismatch(endpoint)]


def _times(values: pd.Series) -> pd.Series:
    times = as_numbers(values)
    times = pd.to_numeric(values, errors="coerce").astype(float) if times is None else times
    if len(bad := values[values.notna() & ~np.isfinite(times)]):
        raise InputError(
            f"'{values.name}' must hold times, but {bad.index[0]} has '{bad.iloc[0]}'. "
            "Write a number there, or leave the cell empty."
        )
    return times


def _unit_ratio(name: str, wanted: str) -> float:
    """What turns one column's times into another's unit, where both names state theirs."""
    units = [re.search("|".join(_DAYS_IN), label.casefold()) for label in (name, wanted)]
    return _DAYS_IN[units[0][0]] / _DAYS_IN[units[1][0]] if units[0] and units[1] else 1.0


def _event_values(values: pd.Series, stated: str | None) -> list[str]:
    found = levels(values)
    if stated is not None:
        return [choose(str(stated), found, f"value in '{values.name}'")]
    # In a column called "censored" or "alive", a 1 or a "yes" may mean either.
    bare = any(words_of(value) in ("1", "1 0", "y", "yes", "true") for value in found)
    if None in map(event_meaning, found) or (
        bare and re.search(_SAYS_WHO_HAD_NO_EVENT, words_of(values.name))
    ):
        raise ChoiceError(
            f"It is not plain which value of '{values.name}' marks an event.", "event_value", found
        )
    return list(filter(event_meaning, found))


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
