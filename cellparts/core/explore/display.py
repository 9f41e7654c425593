"""What a user chose to look at: which samples, in which groups, allowing for what."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any


@dataclass(kw_only=True)
class Display:
    """The settings that every page of the dashboard shares, and that a saved analysis keeps.

    Attributes:
        filters: by sheet column, the values to keep.
        group: the sheet column that groups the samples. None is the likeliest one; "" is no grouping.
        view: "main", "immune" or "all"; None is the most useful for the result.
        compare, reference: the two groups that are set against each other; None leaves it to the test.
        covariates: the sheet columns to allow for.
        treat: for a column of numbers, whether it is a "quantity" or "categories".
        patient: the column that says which samples share a patient. True finds it; False means none.
        endpoint: the survival outcome by name. Otherwise ``time``, ``event`` and ``event_value`` give it.
        start: the column of dates from which follow-up runs, where the times are dates.
        among: the one group in which survival is tested; None pools them.
        fractions_are: "shares" or "scores", where a test has had to ask.
    """

    filters: dict[str, list[str]] = field(default_factory=dict)
    group: str | None = None
    view: str | None = None
    compare: str | None = None
    reference: str | None = None
    covariates: list[str] = field(default_factory=list)
    treat: dict[str, str] = field(default_factory=dict)
    patient: str | bool = True
    keep_unreliable: bool = False
    log_ratio: bool = False
    endpoint: str | None = None
    time: str | None = None
    event: str | None = None
    event_value: str | None = None
    start: str | None = None
    among: str | None = None
    fractions_are: str | None = None

    def forget_missing(self, columns: Collection[str]) -> None:
        """Drop the settings that name a column which the sample sheet no longer has."""
        self.filters = {name: kept for name, kept in self.filters.items() if name in columns}
        self.covariates = [name for name in self.covariates if name in columns]
        self.treat = {name: reading for name, reading in self.treat.items() if name in columns}
        if isinstance(self.patient, str) and self.patient not in columns:
            self.patient = True
        if any(name and name not in columns for name in (self.time, self.event, self.start)):
            self.forget_outcome()

    def outcome(self) -> dict[str, str]:
        """The arguments of ``survival`` that the user stated about the endpoint's columns."""
        return _stated({name: getattr(self, name) for name in ("time", "event", "event_value", "start")})

    def forget_outcome(self) -> None:
        """Drop those arguments, which hold for one endpoint only."""
        self.time = self.event = self.event_value = self.start = None

    def adjustments(self, tested: str | None) -> dict[str, Any]:
        """The arguments that group tests, survival and differences share, for a test of this column."""
        covariates = tuple(name for name in self.covariates if name != tested)
        shared = {
            "covariates": covariates,
            "treat": dict(self.treat),
            "keep_unreliable": self.keep_unreliable,
        }
        return _stated(shared) | ({} if self.patient is True else {"patient": self.patient})

    def comparison(self, by: str | None) -> dict[str, Any]:
        """The arguments of ``compare_groups`` that the user stated, for the groups in column ``by``."""
        groups = {"group": self.compare, "reference": self.reference}
        return _stated(groups | {"view": self.view, "log_ratio": self.log_ratio}) | self.adjustments(by)


def _stated(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value}
