"""What ``purity`` returns, from methylation or from RNA."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ..model import Panel
from ..model.messages import count

_WHOLE = {"cells": "cells", "dna": "DNA", "mrna": "mRNA"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Purity:
    """Each sample's tumour share, and how far to trust it.

    Attributes:
        shares: per sample, ``tumour``, its 90% interval ``lower`` and ``upper`` (NaN if the method has
            none), ``verdict`` ("ok", "check" or "unreliable"), ``reason``, and the method's own figures.
        unit: what ``tumour`` is a share of.
        design: what the shares rest on, in words that follow "with".
        tumour_expression, normal_expression: genes × samples, linear, from DeMix if they were asked for.
        genes: each gene's mean and standard deviation of log2 expression in the two parts; likewise.
        tumour_betas: CpGs × samples, the tumour cells' own methylation, if it was asked for.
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
    tumour_betas: pd.DataFrame | None = None
    panel: Panel | None = None

    @property
    def whole(self) -> str:
        """What the shares are of, as a word for a sentence."""
        return _WHOLE[self.unit]

    @property
    def finding(self) -> str:
        """The answer in plain words."""
        tumour, doubted = self.shares["tumour"].dropna(), int((self.shares["verdict"] != "ok").sum())
        check = f" Check {count(doubted, 'sample')}." if doubted else ""
        if tumour.empty:
            return "No sample could be scored."
        if len(tumour) == 1:
            return f"Tumour makes up {tumour.iloc[0]:.0%} of the {self.whole}.{check}"
        return (
            f"Tumour makes up {tumour.median():.0%} of the {self.whole} in the median sample, and from "
            f"{tumour.min():.0%} to {tumour.max():.0%} across all {len(tumour):,}.{check}"
        )

    def marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of the tables, for export: simulated data says so in a column."""
        return table.assign(data="simulated") if self.simulated else table

    def __repr__(self) -> str:
        simulated = "; simulated" if self.simulated else ""
        return f"<Purity with {self.design}{simulated}>\n{self.shares.drop(columns='reason').round(3)}"
