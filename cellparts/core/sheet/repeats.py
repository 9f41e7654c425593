"""Several rows for one sample or patient, as the GDC writes one for each diagnosis and treatment."""

import re

import pandas as pd

from ..model import InputError
from ..model.messages import count, listing
from .columns import as_numbers, words_of
from .dates import as_days, holds_dates
from .endpoint_names import event_meaning, is_last_follow_up


def merge_repeats(rows: pd.DataFrame, name: str, *, by_patient: bool) -> tuple[pd.DataFrame, list[str]]:
    """One row for each label of the index, and notes.

    Rows that say the same count once, and rows of one sample that disagree are an error. A clinical
    export has many rows for each patient by design, so those are merged: see ``_merged``.
    """
    if rows.index.is_unique:
        return rows, []
    disagree = rows.groupby(level=0, sort=False).nunique() > 1
    merged, torn = rows.groupby(level=0, sort=False).first(), disagree.columns[disagree.any()]
    if torn.empty:
        return merged, []
    if not by_patient or rows.index[rows.index.duplicated()].nunique() < 2:
        raise InputError(
            f"{name} lists {listing(disagree.index[disagree.any(axis=1)])} more than once, with different "
            f"{listing(torn, 3)}. Keep one row for each sample."
        )
    flags = [label for label in rows if words_of(label).endswith("is primary disease")]
    primary = rows[flags].apply(lambda cells: cells.str.casefold() == "true").any(axis=1)
    note = f"Merged {count(len(rows), 'row')} of {name} into one for each of {count(len(merged), 'patient')}"
    note += ", the primary diagnosis first." if flags else "."
    for label in torn:
        merged[label] = _merged(rows[label], primary)
    if listed := [label for label in torn if merged[label].str.contains("; ").any()]:
        note += f" Where they differ, a cell lists every value: {listing(listed, 3)}."
    return merged, [note]


def _merged(cells: pd.Series, primary: pd.Series) -> pd.Series:
    """By patient, what the rows of the primary diagnosis say, or all rows if there is none.

    Follow-up is the latest, and a death stands. Other differing values are listed, so that none is guessed.
    """
    of_primary = primary | ~primary.groupby(level=0).transform("any")
    given = cells[of_primary.to_numpy()].dropna()
    if is_last_follow_up(str(cells.name)) and holds_dates(given):
        earliest_first = as_days(given.to_frame()).iloc[:, 0].to_numpy().argsort()
        return given.iloc[earliest_first].groupby(level=0).last()
    if is_last_follow_up(str(cells.name)) and (times := as_numbers(given)) is not None:
        return times.groupby(level=0).max().map("{:.15g}".format)
    if re.search(r"vital status", words_of(cells.name)):
        died = given.map(event_meaning).eq(True)
        given = given[(died | ~died.groupby(level=0).transform("any")).to_numpy()]
    distinct = given[~given.reset_index(allow_duplicates=True).duplicated().to_numpy()].sort_values()
    return (distinct + "; ").groupby(level=0).sum().str.removesuffix("; ")
