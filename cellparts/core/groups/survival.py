"""Does composition go with survival?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..io.fractions import FractionSource, FractionUnit, read_fractions
from ..io.sheets import SheetSource
from ..model import Array, InputError
from ..model.labels import in_sentence
from ..model.messages import choose, count, listing
from ..sheet.endpoints import Endpoint, choose_endpoint
from ..sheet.follow_up import follow_up
from ..sheet.patients import SAMPLE_TYPE
from ..stats.design import encode, with_intercept
from ..stats.linear import check_design
from ..stats.multiple import LEVEL, benjamini_hochberg
from ..stats.time_to_event import cox, kaplan_meier, log_rank
from . import selection
from .outcomes import Outcomes, outcomes
from .selection import Filter, Readings, Selection, left_out_sentence
from .sentences import joined, q_words
from .unreliable import both_results, rerun_with_unreliable

_FEWEST_EVENTS = 3
_EVENTS_PER_TERM = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Survival:
    """What ``survival`` found. Printing it gives the finding and the table.

    Attributes:
        sentence: the finding, which names the endpoint.
        table: by cell type, the Cox ``hazard_ratio`` for a rise of one ``step`` (a standard deviation),
            with ``low``, ``high``, ``p`` and ``q``; then the same for patients above the ``median``
            against the rest, and the log-rank p of that split.
        patients: ``time`` and ``event`` by patient; ``values`` has their shares.
        with_unreliable: the same with the unreliable samples, if they change a finding.
    """

    sentence: str
    table: pd.DataFrame
    patients: pd.DataFrame
    values: pd.DataFrame
    endpoint: Endpoint
    covariates: tuple[str, ...]
    notes: tuple[str, ...]
    outcomes: Outcomes
    with_unreliable: "Survival | None" = None

    @property
    def time_column(self) -> str:
        """The name of the sample sheet column that holds the times."""
        return self.endpoint.time

    def curves(self, cell_type: str) -> pd.DataFrame:
        """Kaplan–Meier estimates for the "High" and "Low" halves of one cell type."""
        values = self.values[choose(cell_type, self.values.columns, "cell type")]
        halves = self.patients.groupby(np.where(_upper_half(values), "High", "Low"))
        curves = {half: kaplan_meier(own["time"].to_numpy(), own["event"].to_numpy()) for half, own in halves}
        return pd.concat(curves, names=["half", None]).reset_index("half").reset_index(drop=True)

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
    endpoint: str | None = None,
    event_value: str | None = None,
    start: str | None = None,
    covariates: str | Sequence[str] = (),
    patient: str | bool = True,
    treat: Readings | None = None,
    only: Filter | None = None,
    view: str | None = None,
    log_ratio: bool = False,
    keep_unreliable: bool = False,
    fractions_are: FractionUnit | None = None,
) -> Survival:
    """Relate each cell type's share to follow-up, by Cox regression and Kaplan–Meier curves.

    Args:
        time, event: sample sheet columns. By default, those of the endpoint.
        endpoint: such as "PFS" or "progression-free survival". By default, overall survival.
        event_value: the value that marks an event, unless it is plain, as 1, "yes" and "dead" are.
            Several are joined by commas.
        start: where the times are dates, the column of the date from which they are counted.

    The other arguments are those of ``compare_groups``.

    >>> cellparts.survival(result, only={"group": "HGSOC"}).sentence  # doctest: +SKIP
    """
    read = read_fractions(fractions, sheet=sheet, unit=fractions_are)
    rows = selection.filtered(read.sheet, only)
    chosen = choose_endpoint(read.sheet, endpoint, time, event, start)
    times, events, coding = follow_up(rows, chosen, event_value)
    selected = selection.select(rows, None, covariates, patient, treat)
    owners = selected.patients
    unsuitable = dict.fromkeys(rows.index[times < 0], "a negative time")
    unsuitable |= {} if SAMPLE_TYPE in selected.covariates else selection.normals_among_tumours(rows)

    def run(selected: Selection, keep: bool = keep_unreliable) -> tuple[Survival, dict[str, str], pd.Series]:
        adjusting = selected.typed_covariates()
        shares = outcomes(read, view, log_ratio=log_ratio, keep_unreliable=keep)
        needed = pd.concat([times, events, adjusting], axis=1)
        reasons = selection.exclusions(needed, shares.unusable | unsuitable)
        used = rows.index.difference(list(reasons), sort=False)
        selection.check_one_tissue(rows, owners[used])
        later = times[used] < times[used].groupby(owners).transform("max")
        reasons |= dict.fromkeys(used[later], "the patient has a sample with longer follow-up")
        kept = owners[used[~later]]
        outcome = pd.DataFrame({"time": times, "event": events})
        found = _fit(shares, chosen, outcome, adjusting.loc[kept.index], kept, left_out_sentence(reasons))
        read_as = selection.readings_sentence(adjusting.loc[kept.index], rows)
        return replace(found, notes=tuple(filter(None, [*coding, read_as, *found.notes]))), reasons, kept

    found, reasons, _ = selection.under_each_reading(selected, run, lambda it: _links(it[0].table))
    if again := rerun_with_unreliable(reasons, lambda: run(selected, True)):
        other, _, kept = again
        fates = events[kept.index].map({1: "those with the event", 0: "the censored"})
        if addition := both_results(
            reasons, fates, _links(found.table) != _links(other.table), other.sentence
        ):
            figures = other.table[["hazard_ratio", "q"]].add_suffix("_with_unreliable")
            found = replace(
                found,
                sentence=found.sentence + addition,
                table=found.table.join(figures),
                with_unreliable=other,
            )
    return replace(found, sentence="Simulated data. " * read.simulated + found.sentence)


def _fit(
    shares: Outcomes,
    endpoint: Endpoint,
    outcome: pd.DataFrame,
    adjusting: pd.DataFrame,
    owners: pd.Series,
    left_out: str,
) -> Survival:
    """The models of all cell types, on the samples whose patients ``owners`` gives."""

    def by_patient(table: pd.DataFrame) -> pd.DataFrame:
        return table.loc[owners.index].groupby(owners.rename("patient"), sort=False).mean()

    patients = by_patient(outcome)
    if (torn := patients["event"] % 1 > 0).any():
        raise InputError(f"The samples of {listing(patients.index[torn])} disagree about '{endpoint.event}'.")
    total = int(patients["event"].sum())
    if total < _FEWEST_EVENTS:
        raise InputError(
            f"These {count(len(patients), 'patient')} have {count(total, 'event')} in '{endpoint.event}'; "
            f"survival needs at least {_FEWEST_EVENTS}. {left_out}".strip()
        )
    values, terms = by_patient(shares.values), by_patient(encode(adjusting))
    table = pd.DataFrame([_row(own, patients, terms) for _, own in values.items()])
    table.insert(table.columns.get_loc("p") + 1, "q", benjamini_hochberg(table["p"].to_numpy()))
    notes = [left_out, selection.repeats_sentence(owners)]
    if total < _EVENTS_PER_TERM * (1 + terms.shape[1]):
        notes.append(
            f"With {total} events for {count(1 + terms.shape[1], 'term')}, the hazard ratios are rough."
        )
    basis = f"{count(len(patients), 'patient')}, {count(total, 'event')}"
    basis += "; " + " and ".join(f"'{name}'" for name in dict.fromkeys([endpoint.time, endpoint.event]))
    basis += f", from '{endpoint.start}'" if endpoint.start else ""
    basis += f"; allowing for {joined(adjusting.columns)}" if adjusting.shape[1] else ""
    return Survival(
        sentence=f"{_finding(table, shares, endpoint)} ({basis}).",
        table=table,
        patients=patients,
        values=values,
        endpoint=endpoint,
        covariates=tuple(adjusting.columns),
        notes=(*notes, *shares.notes),
        outcomes=shares,
    )


def _links(table: pd.DataFrame) -> dict[str, set[str]]:
    """The cell types that go with "longer" survival and those that go with "shorter"."""
    found = table[table["q"] < LEVEL]
    lengths = np.where(found["hazard_ratio"] < 1, "longer", "shorter")
    return {length: set(names) for length, names in found["cell_type"].groupby(lengths)}


def _finding(table: pd.DataFrame, shares: Outcomes, endpoint: Endpoint) -> str:
    strongest_first = table.sort_values("p")["cell_type"]
    links = [
        f"a higher {shares.noun} {joined(in_sentence(name) for name in strongest_first if name in names)} "
        f"goes with {length} {endpoint.name}"
        for length, names in _links(table).items()
    ]
    return f"A{', and '.join(links)[1:]}" if links else f"No cell type is clearly linked to {endpoint.name}"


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
