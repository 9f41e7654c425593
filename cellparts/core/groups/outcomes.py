"""Fractions as the outcomes of a test: in one view, as they are or as log-ratios."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..explore.composition import SMALLEST_IMMUNE_TOTAL, View, view
from ..io.fractions import Fractions
from ..model import InputError
from ..model.messages import listing

SMALLEST_SHARE = 0.001
"""A smaller share is raised to this before its logarithm is taken."""

Scale = Literal["share", "log-ratio", "score"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcomes:
    """Samples × cell types under readable labels, and the reason why each unusable sample is so."""

    values: pd.DataFrame
    sheet: pd.DataFrame
    scale: Scale
    measure: str
    view: str
    colours: dict[str, str]
    unusable: dict[str, str]
    simulated: bool
    notes: tuple[str, ...]

    @property
    def noun(self) -> str:
        """What a cell type's value is called in a sentence: "share of", for example."""
        if self.scale == "score":
            return f"{self.measure.lower()} for"
        return "share of" if self.scale == "share" else "relative share of"

    def amount(self, value: float, *, change: bool = False) -> str:
        """A value as a sentence gives it: "12.5%", or "+3.1" percentage points."""
        sign = "+" if change else ""
        if self.scale != "share":
            return f"{value:{sign}.3g}".replace("-", "−")
        digits = ".2g" if 0 < abs(value) < 0.001 else ".1f"
        return f"{100 * value:{sign}{digits}}{'' if change else '%'}".replace("-", "−")


def outcomes(
    fractions: Fractions, name: str | None, *, log_ratio: bool = False, keep_unreliable: bool = False
) -> Outcomes:
    """One view of the fractions. A log-ratio is centred: the log of a share less the sample's mean log."""
    if fractions.scores and (log_ratio or name not in (None, "all")):
        raise InputError(
            "These are scores, not shares of a whole: they cannot be added up or put as log-ratios."
        )
    # Asking to add values up says that they are shares. Until then, those in doubt stand as they are.
    unsummed = fractions.scores or (fractions.in_doubt and not log_ratio and name in (None, "all"))
    shown = view_of(fractions, "all" if unsummed else name)
    values = shown.shares.drop(columns=list(shown.ignored))
    if values.empty:
        raise InputError(f"No cell type is left to test. {ignored_types_note(shown.ignored)[0]}")
    measure = "Score" if fractions.scores else "Estimate" if unsummed else shown.measure
    small = f"under {SMALLEST_IMMUNE_TOTAL:.0%} immune, too little to split"
    unusable = dict.fromkeys(values.index[shown.too_small], small) | fractions.unusable(keep_unreliable)
    if log_ratio:
        logs = np.log(values.loc[:, (values > 0).any()].clip(lower=SMALLEST_SHARE))
        if logs.shape[1] < 2:
            raise InputError("A log-ratio needs at least two cell types.")
        values, measure = logs.sub(logs.mean(axis=1), axis=0).round(12), "Centred log-ratio"
    return Outcomes(
        values=values,
        sheet=fractions.sheet,
        scale="score" if unsummed else "log-ratio" if log_ratio else "share",
        measure=measure,
        view=shown.name,
        colours=shown.colours,
        unusable=unusable,
        simulated=fractions.simulated,
        notes=ignored_types_note(shown.ignored),
    )


def view_of(fractions: Fractions, name: str | None) -> View:
    """One view of fractions from any source."""
    return view(fractions.result or fractions.values, name, ignored=fractions.ignored_types)


def ignored_types_note(types: Collection[str]) -> tuple[str, ...]:
    """The note that says which cell types give no finding, if there are any."""
    note = f"These cannot be measured reliably here, so they give no finding: {listing(types, 12)}."
    return (note,) if types else ()
