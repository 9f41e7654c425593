"""The settings of a benchmark: which mixtures are made."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any

from ..model import InputError, LimitError, Option
from ..model.messages import choose
from ..model.tree import classify
from .protocols import as_tuple

USUAL_CAP = 0.25
MOST_MIXTURES = 1_000_000

_NUMBERS = (
    Option("concentration", 1.0, "", bounds=(0.01, 100)),
    Option("mixtures", 300, "", bounds=(1, float("inf"))),
    Option("repeats", 3, "", bounds=(1, 100)),
    Option("noise", 0.02, "", bounds=(0, 1)),
    Option("missing_probes", 0.0, "", bounds=(0, 0.99)),
    Option("seed", 0, "", bounds=(0, 2**32 - 1)),
)


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """How mixtures are made.

    Attributes:
        immune_cap: the largest immune share, from 0 to 1. By default 0.25, if the reference has both
            immune and other types.
        exact: the immune share is the cap itself.
        concentration: of the Dirichlet. Under 1, a few types dominate each mixture.
        mixtures: how many in all, shared among the repeats.
        repeats: how often the donors are split and the panels built afresh.
        noise: standard deviation added to betas, or to log expression.
        missing_probes: the share of features that the mixtures lack.
        missing_type: a type that is in the mixtures and is taken out of the panel.
        without: types that stay in the panel and are not in the mixtures, such as "tumour".
        immune: types that count against the cap although their names do not say that they are immune.
        overlap: the in-sample design of Biskup et al. 2024, which mixes averages of the very profiles
            that built the panel. Otherwise the mixed donors are held out from it.
    """

    immune_cap: float | None = None
    exact: bool = False
    concentration: float = 1.0
    mixtures: int = 300
    repeats: int = 3
    noise: float = 0.02
    missing_probes: float = 0.0
    missing_type: str | None = None
    without: tuple[str, ...] = ()
    immune: tuple[str, ...] = ()
    overlap: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            option.name: option.parse(getattr(self, option.name)) for option in _NUMBERS
        }
        if self.immune_cap is not None and not (
            isinstance(self.immune_cap, int | float) and 0 <= self.immune_cap <= 1
        ):
            raise InputError(
                f"The immune cap must be a share from 0 to 1, such as 0.25 for 25%, not {self.immune_cap}."
            )
        if checked["mixtures"] > MOST_MIXTURES:
            raise LimitError(f"{checked['mixtures']:,} mixtures are over the limit of {MOST_MIXTURES:,}.")
        checked |= {"without": as_tuple(self.without), "immune": as_tuple(self.immune)}
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}

    @property
    def design(self) -> str:
        """Whether the panel has seen the mixed profiles, in words."""
        return "overlapping (in-sample)" if self.overlap else "held out"


def find_type(wanted: str, cell_types: Collection[str]) -> str:
    """The type that a user means, by its name in any letter case or by another spelling such as "CD8T"."""
    node = classify(wanted)
    alike = [name for name in cell_types if node and classify(name) == node]
    return alike[0] if len(alike) == 1 else choose(wanted, cell_types, "cell type")


def make_scenario(settings: Mapping[str, Any]) -> Scenario:
    """A scenario from keyword arguments, with an error that lists the known ones."""
    known = [setting.name for setting in fields(Scenario)]
    return Scenario(**{choose(name, known, "benchmark setting"): value for name, value in settings.items()})
