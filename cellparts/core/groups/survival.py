"""Does composition go with survival?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..io.fractions import FractionSource, read_fractions
from ..io.sheets import SheetSource
from ..model import Array, InputError
from ..model.labels import in_sentence
from ..model.messages import choose, count, listing
from ..sheet.columns import column, levels
from ..sheet.roles import patient_column, spelling, survival_columns
from ..stats.design import encode, with_intercept
from ..stats.linear import check_design
from ..stats.multiple import LEVEL, benjamini_hochberg
from ..stats.time_to_event import cox, kaplan_meier, log_rank
from .comparison import (
    Filter,
    covariate_columns,
    exclusions,
    filtered,
    left_out_sentence,
    patients_of,
    repeats_sentence,
)
from .outcomes import Outcomes, outcomes
from .sentences import joined, q_words

_FEWEST_EVENTS = 3
_EVENTS_PER_TERM = 10
_HAPPENED = re.compile(
    r"(1 )?(1|1 0|y|yes|true|dead|death|died|deceased|dod|event|(relaps|progress|recurr)\w*)"
)
_CENSORED = re.compile(r"(0 )?(0|n|no|false|alive|living|censored|ned|awd|no \w+|\w+ free)")


@dataclass(frozen=True, kw_only=True, eq=False)
class Survival:
    """What ``survival`` found. Printing it gives the finding and the table.

    Attributes:
        table: by cell type, the Cox ``hazard_ratio`` for a rise of one ``step`` (a standard deviation),
            with ``low``, ``high``, ``p`` and ``q``; then the same for patients above the ``median``
            against the rest, and the log-rank p of that split.
        patients: ``time`` and ``event`` by patient; ``values`` has their shares.
    """

    table: pd.DataFrame
    patients: pd.DataFrame
    values: pd.DataFrame
    time_column: str
    covariates: tuple[str, ...]
    notes: tuple[str, ...]
    outcomes: Outcomes

    def curves(self, cell_type: str) -> pd.DataFrame:
        """Kaplan–Meier estimates for the "High" and "Low" halves of one cell type."""
        values = self.values[choose(cell_type, self.values.columns, "cell type")]
        halves = self.patients.groupby(np.where(_upper_half(values), "High", "Low"))
        curves = {half: kaplan_meier(own["time"].to_numpy(), own["event"].to_numpy()) for half, own in halves}
        return pd.concat(curves, names=["half", None]).reset_index("half").reset_index(drop=True)

    @property
    def sentence(self) -> str:
        """The finding, with the figures of the strongest cell type."""
        opening = "Simulated data. " * self.outcomes.simulated
        basis = f"{count(len(self.patients), 'patient')}, {count(int(self.patients['event'].sum()), 'event')}"
        basis += f", allowing for {joined(self.covariates)}" if self.covariates else ""
        found = self.table[self.table["q"] < LEVEL].sort_values("p")
        if found.empty:
            return f"{opening}No cell type is clearly linked to survival ({basis})."
        noun = "score for" if self.outcomes.scale == "score" else "share of"
        links = [
            f"a higher {noun} {joined(map(in_sentence, rows['cell_type']))} goes with {length} survival"
            for length, rows in found.groupby(
                np.where(found["hazard_ratio"] < 1, "longer", "shorter"), sort=False
            )
        ]
        return f"{opening}A{', and '.join(links)[1:]} ({basis})."

    def describe(self, cell_type: str) -> str:
        """One cell type's hazard ratio as a sentence."""
        row = self.table.set_index("cell_type").loc[cell_type]
        if pd.isna(row["p"]):
            return f"{cell_type}: no hazard ratio can be estimated from these patients."
        step = self.outcomes.amount(row["step"], change=True)[1:] + " percentage points" * (
            self.outcomes.scale == "share"
        )
        return (
            f"{cell_type}: each further {step} (one standard deviation) multiplies the hazard by "
            f"{row['hazard_ratio']:.3g} (95% interval {row['low']:.3g} to {row['high']:.3g}; "
            f"{q_words(row['q'])})."
        )

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *self.notes, self.table.to_string(index=False)])


def survival(
    fractions: FractionSource,
    time: str | None = None,
    event: str | None = None,
    *,
    sheet: SheetSource | None = None,
    event_value: str | None = None,
    covariates: str | Sequence[str] = (),
    patient: str | bool = True,
    only: Filter | None = None,
    view: str | None = None,
    log_ratio: bool = False,
    keep_unreliable: bool = False,
) -> Survival:
    """Relate each cell type's share to follow-up, by Cox regression and Kaplan–Meier curves.

    Args:
        time, event: sample sheet columns. By default they are found by their names.
        event_value: the value that marks an event, unless it is plain, as 1, "yes" and "dead" are.

    The other arguments are those of ``compare_groups``.

    >>> cellparts.survival(result, only={"group": "HGSOC"}).sentence  # doctest: +SKIP
    """
    shares = outcomes(
        read_fractions(fractions, sheet=sheet), view, log_ratio=log_ratio, keep_unreliable=keep_unreliable
    )
    rows = filtered(shares.sheet, only)
    usual_time, usual_event = survival_columns(shares.sheet)
    if not ((time := time or usual_time) and (event := event or usual_event)):
        raise InputError(
            f"Name the time and event columns. The sample sheet has: {listing(rows.columns, 30)}."
        )
    times = _times(column(rows, time))
    events, coding = _events(column(rows, event), event_value)
    adjusting, owners = covariate_columns(rows, covariates), patients_of(rows, patient_column(rows, patient))
    reasons = exclusions(pd.concat([times, events, adjusting], axis=1), shares.unusable)
    used = rows.index.difference(list(reasons), sort=False)
    later = times[used] < times[used].groupby(owners).transform("max")
    reasons |= dict.fromkeys(used[later], "the patient has a sample with longer follow-up")
    owners = owners[used[~later]]

    def by_patient(table: pd.DataFrame) -> pd.DataFrame:
        return table.loc[owners.index].groupby(owners.rename("patient"), sort=False).mean()

    patients = by_patient(pd.DataFrame({"time": times, "event": events}))
    if (torn := patients["event"] % 1 > 0).any():
        raise InputError(f"The samples of {listing(patients.index[torn])} disagree about '{events.name}'.")
    if (total := int(patients["event"].sum())) < _FEWEST_EVENTS:
        raise InputError(
            f"These {count(len(patients), 'patient')} have {count(total, 'event')} in '{events.name}'; "
            f"survival needs at least {_FEWEST_EVENTS}. {left_out_sentence(reasons)}".strip()
        )
    values, terms = by_patient(shares.values), by_patient(encode(adjusting.loc[owners.index]))
    table = pd.DataFrame([_row(own, patients, terms) for _, own in values.items()])
    table.insert(table.columns.get_loc("p") + 1, "q", benjamini_hochberg(table["p"].to_numpy()))
    notes = [coding, left_out_sentence(reasons), repeats_sentence(owners)]
    if total < _EVENTS_PER_TERM * (1 + terms.shape[1]):
        notes.append(
            f"With {total} events for {count(1 + terms.shape[1], 'term')}, the hazard ratios are rough."
        )
    return Survival(
        table=table,
        patients=patients,
        values=values,
        time_column=str(times.name),
        covariates=tuple(adjusting.columns),
        notes=tuple(filter(None, notes)),
        outcomes=shares,
    )


def _row(values: pd.Series, patients: pd.DataFrame, terms: pd.DataFrame) -> dict[str, object]:
    time, event = patients["time"].to_numpy(), patients["event"].to_numpy()
    step, upper = values.std(), _upper_half(values)
    smooth = split = (np.nan,) * 4
    if step > 1e-12:
        check_design(with_intercept(values, terms))
        smooth = cox(time, event, np.column_stack([values / step, terms]))
        split = cox(time, event, np.column_stack([upper, terms]).astype(float))
    return {
        "cell_type": values.name,
        "patients": len(time),
        "events": int(event.sum()),
        "step": step,
        **dict(zip(("hazard_ratio", "low", "high", "p"), smooth, strict=True)),
        "median": values.median(),
        **dict(zip(("split_hazard_ratio", "split_low", "split_high"), split, strict=False)),
        "log_rank_p": log_rank(time, event, upper),
    }


def _upper_half(values: pd.Series) -> Array:
    above = values > values.median()
    return (above if above.any() else values >= values.median()).to_numpy()


def _times(values: pd.Series) -> pd.Series:
    times = pd.to_numeric(values, errors="coerce").astype(float)
    if len(bad := values[values.notna() & ~(np.isfinite(times) & (times >= 0))]):
        raise InputError(
            f"'{values.name}' must hold times of zero or more, but {bad.index[0]} has '{bad.iloc[0]}'. "
            "Write a number there, or leave the cell empty."
        )
    return times


def _events(values: pd.Series, event_value: str | None) -> tuple[pd.Series, str]:
    """1 for an event and 0 for a censored time, and a sentence that says how they were told apart."""
    found = levels(values)
    words = {value: spelling(value) for value in found}
    happened = [value for value in found if _HAPPENED.fullmatch(words[value])]
    plain = all(value in happened or _CENSORED.fullmatch(words[value]) for value in found)
    inverted = re.search(r"cens|alive|living|surviv(ed|or)|free$", spelling(values.name))
    if event_value is not None:
        happened = [choose(str(event_value), found, f"value in '{values.name}'")]
    elif not plain or (inverted and any(words[value] in ("1", "1 0", "y", "yes", "true") for value in found)):
        raise InputError(
            f"It is not plain which value of '{values.name}' ({listing(found)}) marks an event. "
            "Name the event value."
        )
    coding = (
        f"'{values.name}' = {' or '.join(map(str, happened))} counts as the event; other times are censored."
    )
    return values.isin(happened).astype(float).where(values.notna()), coding
