"""What a method compares a sample with: a signature, or a trained model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from .panel_tables import PanelTables
from .samples import Modality
from .tree import CellType, classify


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where a panel came from. ``settings`` holds JSON values only."""

    source: str = ""
    licence: str = ""
    citation: str = ""
    simulated: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Stage:
    """A second panel that splits one column of the first into subtypes."""

    parent: str
    panel: Panel


@dataclass(frozen=True, kw_only=True, eq=False)
class Panel:
    """Cell-type profiles on a set of features.

    Attributes:
        centroids: features × cell types; betas on 0–1, or linear expression.
        kind: a ``model`` (marker sets, a trained predictor) has no profiles to mix. Its
            ``centroids`` name its features and outputs, and only its own ``method`` can run it.
        spread: standard deviation between individuals, shaped like ``centroids``.
        tree: column name to key in the cell-type tree, for columns whose name does not say.
        method: the method that this panel was made for, which is then its default.
        tables: further labelled data, such as gene weights. A ``PanelTables`` type declares each.
        tissue: what it describes, such as "blood" or "ovary".
    """

    name: str
    centroids: pd.DataFrame
    modality: Modality
    kind: Literal["profiles", "model"] = "profiles"
    spread: pd.DataFrame | None = None
    second: Stage | None = None
    tree: Mapping[str, str] = field(default_factory=dict)
    method: str | None = None
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    title: str = ""
    tissue: str | None = None
    platform: str | None = None
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def stages(self) -> list[Panel]:
        """This panel, and its second stage if it has one."""
        return [self] if self.second is None else [self, self.second.panel]

    @property
    def features(self) -> pd.Index:
        """Every feature that either stage uses."""
        own = self.centroids.index
        return own if self.second is None else own.union(self.second.panel.features, sort=False)

    @property
    def cell_types(self) -> list[str]:
        """The columns of a result: the first stage's, with the split one replaced by its subtypes."""
        if self.second is None:
            return list(self.centroids.columns)
        return [*self.centroids.columns.drop(self.second.parent), *self.second.panel.cell_types]

    def place(self, column: str) -> CellType | None:
        """Where a column sits in the cell-type tree. An unfamiliar subtype sits where its parent does."""
        node = classify(self.tree.get(column, column))
        if node is None and self.second is not None and column in self.second.panel.cell_types:
            return self.second.panel.place(column) or classify(
                self.tree.get(self.second.parent, self.second.parent)
            )
        return node

    def with_tables(self, *groups: PanelTables) -> Panel:
        """This panel with these tables too."""
        added = {name: table for group in groups for name, table in group.stored().items()}
        return replace(self, tables={**self.tables, **added})

    def restrict(self, features: pd.Index) -> Panel:
        """The first stage alone, on these of its features. ``tables`` stay whole."""
        spread = None if self.spread is None else self.spread.loc[features]
        return replace(self, centroids=self.centroids.loc[features], spread=spread, second=None)


def features_of(panels: Iterable[Panel]) -> pd.Index:
    """Every feature that any of the panels uses."""
    return pd.Index([], dtype=str).append([panel.features for panel in panels]).unique()
