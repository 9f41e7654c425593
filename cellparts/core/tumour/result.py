"""What ``purity`` returns, from methylation or from RNA."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from ..model import Panel, Samples
from ..model.messages import count

_WHOLE = {"cells": "cells", "dna": "DNA", "mrna": "mRNA"}
_TRACE = 0.1  # a smaller share counts as found only if its interval leaves out zero
_VISIBLE = 0.01  # a smaller share shows no bar


@dataclass(frozen=True, kw_only=True, eq=False)
class Purity:
    """Each sample's tumour share, and how far to trust it.

    Attributes:
        shares: per sample, ``tumour``, its 90% interval ``lower`` and ``upper`` (NaN if the method has
            none), ``verdict`` ("ok", "check" or "unreliable"), ``reason``, and the method's own figures.
        unit: what ``tumour`` is a share of.
        design: what the shares rest on, in words that follow "with".
        tumour_expression, normal_expression: genes × samples, linear, if they were asked for.
        genes: each gene's mean and standard deviation of log2 expression in the two parts; likewise.
        tumour_betas: the tumour cells' own methylation in the samples that hold some, if it was asked for.
        panel: what was learned from the cohort. With it, a later sample is scored alone.
    """

    shares: pd.DataFrame
    unit: Literal["cells", "dna", "mrna"] = "mrna"
    design: str
    sheet: pd.DataFrame
    simulated: bool
    notes: tuple[str, ...]
    tumour_expression: pd.DataFrame | None = None
    normal_expression: pd.DataFrame | None = None
    genes: pd.DataFrame | None = None
    tumour_betas: Samples | None = None
    panel: Panel | None = None

    @property
    def whole(self) -> str:
        """What the shares are of, as a word for a sentence."""
        return _WHOLE[self.unit]

    @property
    def finding(self) -> str:
        """The answer in plain words."""
        sound = self.shares[self.shares["verdict"] != "unreliable"]
        tumour, doubted = sound["tumour"].dropna(), int((self.shares["verdict"] != "ok").sum())
        check = f" Check {count(doubted, 'sample')}." if doubted else ""
        if tumour.empty:
            return "No sample could be scored."
        if self.unit == "mrna":
            cells = sound.get("cells", pd.Series()).dropna()
            beside = f" Tumour cells make up {cells.median():.0%} of the cells." if len(cells) else ""
            return f"mRNA that differs from the normals makes up {_spread(tumour, 'total')}.{beside}{check}"
        found = tumour[(tumour >= _TRACE) | (sound["lower"][tumour.index] > 0)]
        if self.unit == "cells":  # a doubted share whose interval reaches zero may be normal tissue
            found = found[~((sound["verdict"] == "check") & (sound["lower"] == 0))[found.index]]
        if undecided := int((tumour.drop(found.index) >= _VISIBLE).sum()):
            check = f" In {count(undecided, 'sample')} the share shown cannot be told from none.{check}"
            if found.empty:
                return f"No tumour was found for certain.{check}"
        if found.empty:
            return f"No tumour was found in {count(len(tumour), 'sample')}.{check}"
        lead = "Tumour makes up"
        if len(found) < len(tumour):
            lead = f"Tumour was found in {len(found):,} of {len(tumour):,} samples. There it makes up"
        return f"{lead} {_spread(found, self.whole)}.{check}"

    def take(self, samples: Collection[str]) -> "Purity":
        """The same answer, cut to these samples. What the whole cohort taught stays as it is."""

        def cut(table: pd.DataFrame | None) -> pd.DataFrame | None:
            return None if table is None else table.loc[:, table.columns.isin(samples)]

        betas = self.tumour_betas
        return replace(
            self,
            shares=self.shares.loc[list(samples)],
            sheet=self.sheet.loc[list(samples)],
            tumour_expression=cut(self.tumour_expression),
            normal_expression=cut(self.normal_expression),
            tumour_betas=betas and betas.take(betas.sheet.index.intersection(list(samples))),
        )

    def marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of the tables, for export: simulated data says so in a column."""
        return table.assign(data="simulated") if self.simulated else table

    def __repr__(self) -> str:
        simulated = "; simulated" if self.simulated else ""
        return f"<Purity with {self.design}{simulated}>\n{self.shares.drop(columns='reason').round(3)}"


def _spread(shares: pd.Series, whole: str) -> str:
    if len(shares) == 1:
        return f"{shares.iloc[0]:.0%} of the {whole}"
    return f"a median {shares.median():.0%} of the {whole} (from {shares.min():.0%} to {shares.max():.0%})"
