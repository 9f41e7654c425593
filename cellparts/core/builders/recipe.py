"""The settings of a build, checked once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ..model import InputError, Modality, Option, Panel
from ..model.messages import choose, listing
from ..model.samples import FEATURE_NOUNS
from ..model.tree import CellType, classify
from ..panels.loading import load_panel

STRATEGIES = {
    "pairwise": "The best markers for each pair of types, as MethylCIBERSORT chooses them.",
    "one-vs-all": "Each type against all others, then a second stage for immune subtypes, as in HEpiDISH.",
    "compact": "A few CpGs for a targeted assay, with the curve of accuracy against size.",
    "cove": "Every informative feature and how it varies between people, for the cove method.",
}
USUAL_METHOD = {"pairwise": "rpc", "one-vs-all": "rpc", "compact": "cp", "cove": "cove"}
"""The method that a benchmark runs on each strategy's panel, where the user names none."""
RANKINGS = ("absolute", "signed")
FEWEST_COMPACT, MOST_COMPACT = 8, 1000

_USED_BY = {
    "per_pair": ("pairwise",),
    "ranking": ("pairwise",),
    "size": ("compact",),
    "immune_stage": ("one-vs-all",),
    "min_difference": ("pairwise", "one-vs-all", "compact"),
    "fdr": tuple(STRATEGIES),
}
SETTINGS = tuple(_USED_BY)
"""The arguments of ``build_panel`` that steer the choice of markers."""
_OPTIONS = [
    Option("per_pair", 100, "Markers kept for each pair of types.", bounds=(1, 100_000)),
    Option("ranking", RANKINGS[0], "How a pair's markers are ordered.", choices=RANKINGS),
    Option("size", 48, "Markers in a compact panel.", bounds=(FEWEST_COMPACT, MOST_COMPACT)),
    Option("fdr", 0.01, "False discovery rate.", bounds=(1e-100, 1)),
]
DEFAULTS: dict[str, Any] = {option.name: option.default for option in _OPTIONS}
USUAL_DIFFERENCE = {"methylation": 0.2, "rna": 1.0, "other": 0.0}


@dataclass(frozen=True, kw_only=True)
class BuildSettings:
    """How markers are chosen.

    Attributes:
        min_difference: None where the builder is to settle it.
        immune_stage: a finished second stage, False for none, or None to build one.
        tree: what the labels mean, where their names do not say.
        calibrated: whether COVE's intervals are needed.
    """

    strategy: str
    modality: Modality
    per_pair: int
    ranking: str
    size: int
    fdr: float
    min_difference: float | Mapping[str, float] | None
    immune_stage: Panel | Literal[False] | None
    tree: Mapping[str, str]
    calibrated: bool = True

    def place(self, label: str) -> CellType | None:
        """Where a label sits in the cell-type tree."""
        return classify(self.tree.get(label, label))

    def is_within(self, label: str, key: str) -> bool:
        """Whether a label stands for this type of the tree, or for one of its subtypes."""
        return (node := self.place(label)) is not None and node.within(key)

    @property
    def usual_difference(self) -> float:
        """The customary least difference: 0.2 in beta, or twofold in expression."""
        return USUAL_DIFFERENCE[self.modality]

    @property
    def feature(self) -> str:
        """What messages call a feature."""
        return FEATURE_NOUNS[self.modality]

    @property
    def record(self) -> dict[str, Any]:
        """The values that this strategy uses, for the panel's record."""
        stage = self.immune_stage.name if isinstance(self.immune_stage, Panel) else self.immune_stage
        values = {**vars(self), "immune_stage": stage}
        used = {name: value for name, value in values.items() if self.strategy in _USED_BY.get(name, ())}
        return {"strategy": self.strategy, **used}


def checked_settings(
    strategy: str, modality: Modality, tree: Mapping[str, str], **given: Any
) -> BuildSettings:
    """Check the given settings, where None stands for the default."""
    strategy = choose(str(strategy).replace("_", "-"), STRATEGIES, "strategy")
    given = {name: value for name, value in given.items() if value is not None}
    for name in given:
        if strategy not in _USED_BY[name]:
            users = " or ".join(_USED_BY[name])
            raise InputError(f"{name} belongs to the {users} strategy, not to {strategy}. Leave it out.")
    values: dict[str, Any] = {
        option.name: option.parse(given.get(option.name, option.default)) for option in _OPTIONS
    }
    limit = Option("min_difference", 0.0, "", bounds=(0, 1 if modality == "methylation" else 1e12))
    difference = given.get("min_difference")
    if hasattr(difference, "items"):
        if strategy != "one-vs-all":
            raise InputError(f"Thresholds by class belong to one-vs-all. For {strategy}, give one number.")
        difference = {str(name): limit.parse(value) for name, value in given["min_difference"].items()}
    elif difference is not None:
        difference = limit.parse(difference)
    values["min_difference"] = difference
    values["immune_stage"] = _immune_stage(given.get("immune_stage"), modality)
    return BuildSettings(strategy=strategy, modality=modality, tree=tree, **values)


def _immune_stage(given: Any, modality: Modality) -> Panel | Literal[False] | None:
    if given is None or isinstance(given, bool):
        return False if given is False else None
    whole = load_panel(given, modality=modality)
    stage = whole.second.panel if whole.second else whole
    others = [name for name in stage.cell_types if (node := stage.place(name)) and not node.within("immune")]
    if others:
        raise InputError(f"{whole.name} cannot be the immune stage, as it also has {listing(others)}.")
    return stage
