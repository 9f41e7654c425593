"""A solver, and the record of what it needs and returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .errors import InputError
from .messages import choose
from .panel import Panel
from .panel_tables import PanelTables
from .progress import Progress, silent
from .protocol import PanelRecipe
from .samples import Modality, Samples

if TYPE_CHECKING:
    from .result import Result

Array = NDArray[np.float64]

Unit = Literal["cells", "mrna", "scores"]
"""A share of cells, a share of mRNA, or a score that compares samples and never sums to 100%."""

GenePortions = Callable[["Result", pd.DataFrame, Progress], pd.DataFrame]
"""Genes × samples: the share of the reads that came from the types marked in a table of samples × types."""

_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


@dataclass(frozen=True)
class Option:
    """One setting of a method. Its type is that of its default; ``bounds`` are inclusive.

    A text option without ``choices`` takes any text.
    """

    name: str
    default: bool | int | float | str
    help: str
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] = (0, math.inf)

    def parse(self, value: object) -> bool | int | float | str:
        """Check a value, given as such or as text."""
        text = str(value).strip()
        if isinstance(self.default, str):
            return choose(text, self.choices, f"value of {self.name}") if self.choices else text
        if isinstance(self.default, bool):
            return choose(text, _YES + _NO, f"value of {self.name}") in _YES
        low, high = self.bounds
        try:
            number = type(self.default)(text)
        except ValueError:
            number = math.nan
        if not (math.isfinite(number) and low <= number <= high):
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            reach = f"of at least {low:g}" if math.isinf(high) else f"from {low:g} to {high:.10g}"
            raise InputError(f"{self.name} must be {kind} {reach}, not '{value}'.")
        return number


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """One stage of one run, already aligned by identifier.

    Attributes:
        x: features × cell types.
        y: samples × features, C-contiguous and read-only. NaN is missing: fit each sample on the rest.
        panel: the stage, cut to the rows of ``x``.
        samples: the rows of ``y`` with their sheet and every feature that was read, which for RNA is
            every gene.
        options: a checked value for each of the method's options.
    """

    x: Array
    y: Array
    panel: Panel
    samples: Samples
    options: Mapping[str, Any]
    progress: Progress = silent


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """A solver's answer. Arrays have one row per sample; a sample that cannot be fitted is NaN.

    Attributes:
        lower, upper: 90% intervals.
        detection_limit: shaped like ``fractions``; a share under it cannot be told from zero.
        cell_types: the columns, if they are not the panel's.
        statistics: further per-sample figures, which join the diagnostics.
        doubts: by row, a reason to check that sample, as a sentence.
        failures: by row, why that sample's figures are unreliable, as a sentence.
        ignored_types: columns whose figures mean nothing, and from which no finding may be drawn.
        unit: what the figures are, if not what the modality implies.
    """

    fractions: Array
    lower: Array | None = None
    upper: Array | None = None
    detection_limit: Array | None = None
    cell_types: tuple[str, ...] | None = None
    statistics: Mapping[str, Array] = field(default_factory=dict)
    doubts: Mapping[int, str] = field(default_factory=dict)
    failures: Mapping[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    ignored_types: tuple[str, ...] = ()
    unit: Unit | None = None

    @property
    def tables(self) -> dict[str, Array]:
        """Each samples × cell types array that the solver gave, by attribute name."""
        names = ("fractions", "lower", "upper", "detection_limit")
        return {name: values for name in names if (values := getattr(self, name)) is not None}


def rows_where(condition: ArrayLike) -> list[int]:
    """The numbers of the samples of which a condition holds."""
    return np.flatnonzero(condition).tolist()


def said_of(where: ArrayLike, sentence: str) -> dict[int, str]:
    """A sentence for each sample of which a condition holds, as ``Fit.doubts`` and ``failures`` take it."""
    return dict.fromkeys(rows_where(where), sentence)


def said_together(remarks: Iterable[Mapping[int, str]]) -> dict[int, str]:
    """By row, every sentence that is said of that sample, in order."""
    together: dict[int, str] = {}
    for sentences in remarks:
        for row, sentence in sentences.items():
            together[row] = f"{together[row]} {sentence}" if row in together else sentence
    return together


@dataclass(frozen=True, kw_only=True)
class Method:
    """A solver as menus, the CLI and benchmarks see it.

    Attributes:
        summary: one plain sentence for menus and help.
        when_to_use: a line for the user who must choose between it and others on the same panel.
        needs: the panel tables without which it cannot run.
        needs_spread: it needs to know how individuals vary about each centroid.
        panel_kind: the kind of panel that it runs on.
        fits_whole_panel: a panel that was made for it is more than a table of centroids, so it cannot
            be written as one, nor lose a cell type.
        reports_remainder: its panels leave out part of a tissue on purpose, and it reports that part as
            "Other". A poor fit is then no fault of the sample.
        self_contained: it picks its own features from ``Problem.samples``, runs both stages of the
            panel, and judges each sample through ``Fit.doubts`` and ``Fit.failures``. The problem then
            has the whole panel, and ``x`` and ``y`` have no features.
        features: what a self-contained method reads of the samples, the most useful first. None is all.
        most_features: how many of those are enough, so that no more of a large file is held.
        usual_panel: what benchmarks run it on: the name of the signature that it comes with, or the
            recipe of the panel that it is meant for. None means any panel.
        quick_options: settings that save time without changing the shares, for runs that need no more.
        gene_portions: how it shares out each gene's reads, if it can give each cell type's expression.
    """

    name: str
    title: str
    summary: str
    when_to_use: str = ""
    citation: str
    solve: Callable[[Problem], Fit]
    modalities: tuple[Modality, ...] = ("methylation", "rna", "other")
    options: tuple[Option, ...] = ()
    needs: tuple[type[PanelTables], ...] = ()
    needs_spread: bool = False
    panel_kind: Literal["profiles", "model"] = "profiles"
    fits_whole_panel: bool = False
    reports_remainder: bool = False
    self_contained: bool = False
    features: Callable[[Panel], pd.Index] | None = None
    most_features: int | None = None
    usual_panel: str | PanelRecipe | None = None
    quick_options: Mapping[str, object] = field(default_factory=dict)
    gene_portions: GenePortions | None = None

    def settings(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Every option's value: the given ones checked, the rest at their defaults."""
        options = {option.name: option for option in self.options}
        settings: dict[str, Any] = {name: option.default for name, option in options.items()}
        for key, value in given.items():
            name = choose(key.replace("-", "_"), options, f"option of {self.name}")
            settings[name] = options[name].parse(value)
        return settings

    def unsuitable_because(self, panel: Panel) -> str | None:
        """Why this method cannot run on the panel, or None if it can."""
        if panel.modality not in self.modalities:
            return f"it works on {' or '.join(self.modalities)}, and the panel is for {panel.modality}"
        if panel.kind == "model" and panel.method != self.name:
            return f"the panel runs only with {panel.method}"
        if panel.kind != self.panel_kind:
            return "it needs a panel that was made for it"
        if self.needs_spread and panel.spread is None:
            return "the panel has no spread"
        if lacking := [tables.described_as for tables in self.needs if tables.find(panel) is None]:
            return f"the panel has no {' or '.join(lacking)}"
        if panel.second is None or self.self_contained:
            return None
        return self.unsuitable_because(panel.second.panel)
