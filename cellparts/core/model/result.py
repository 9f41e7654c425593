"""What a run returns."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from .annotated import to_anndata
from .method import Unit
from .panel import Panel
from .samples import Samples

if TYPE_CHECKING:
    from anndata import AnnData

VERDICTS = ("ok", "check", "unreliable")


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """A cohort's composition, and how far to trust it.

    Attributes:
        fractions: samples × cell types, named as in the panel. A sample with no fit is NaN.
        lower, upper: 90% intervals, where the method has them.
        detection_limit: shaped like ``fractions``; a share under it cannot be told from zero.
        diagnostics: per sample, ``verdict`` ("ok", "check" or "unreliable"), ``reason``, ``markers``,
            ``coverage``, ``error``, ``correlation``, and the method's own figures.
        unit: "cells" or "mrna" for shares of either; "scores" are no shares at all.
        ignored_types: columns whose figures mean nothing, and from which no finding may be drawn.
        notes: every conversion made on the way, and anything else to know.
        samples: the measurements as they were read, which a saved analysis keeps.
        digests: SHA-256 of each input file, by file name.
    """

    fractions: pd.DataFrame
    diagnostics: pd.DataFrame
    sheet: pd.DataFrame
    panel: Panel
    method: str
    unit: Unit
    lower: pd.DataFrame | None = None
    upper: pd.DataFrame | None = None
    detection_limit: pd.DataFrame | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    samples: Samples | None = None
    name: str = "samples"
    simulated: bool = False
    ignored_types: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    digests: Mapping[str, str] = field(default_factory=dict)

    @property
    def unreliable(self) -> pd.Series:
        """True for each sample whose figures should not be used."""
        return self.diagnostics["verdict"] == "unreliable"

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each per-sample table that this result has, by attribute name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, pd.DataFrame)}

    def take(self, samples: Collection[str]) -> Result:
        """The same result, cut to these samples."""
        rows = self.fractions.loc[list(samples)].index  # looked up once, as an index is quicker than a list
        cut: dict[str, Any] = {
            name: table.loc[rows.rename(table.index.name)] for name, table in self.tables.items()
        }
        return replace(self, **cut, samples=self.samples and self.samples.take(rows))

    def to_anndata(self) -> AnnData:
        """Samples × cell types as AnnData.

        ``obs`` has the sheet and each sample's verdict, and ``obsm["diagnostics"]`` its other figures.
        Intervals and detection limits are ``layers``. ``uns["cellparts"]`` says how the result was made.
        """
        judged = self.diagnostics[["verdict", "reason"]]
        obs = self.sheet.drop(columns=judged.columns, errors="ignore").join(judged)
        data = to_anndata(self.fractions, obs.assign(data="simulated") if self.simulated else obs)
        data.var["ignored"] = self.fractions.columns.isin(self.ignored_types)
        data.obsm["diagnostics"] = to_anndata(self.fractions, self.diagnostics.select_dtypes("number")).obs
        for name in ("lower", "upper", "detection_limit"):
            if name in self.tables:
                data.layers[name] = self.tables[name].to_numpy(float, copy=True)
        about = {"panel": self.panel.name, "method": self.method, "unit": self.unit}
        data.uns["cellparts"] = {**about, "notes": "\n".join(self.notes)}
        return data

    def __repr__(self) -> str:
        verdicts = self.diagnostics["verdict"].value_counts()
        tally = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in VERDICTS if verdict in verdicts)
        simulated = "simulated; " if self.simulated else ""
        return (
            f"<Result of {self.method} on {self.panel.name}: {simulated}{tally}>\n{self.fractions.round(3)}"
        )
