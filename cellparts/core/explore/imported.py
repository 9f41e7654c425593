"""Fractions from another program, as a result that the same charts and tests can take."""

import pandas as pd

from ..io.fractions import FractionSource, read_fractions
from ..io.sheets import SheetSource
from ..model import Panel, Result

IMPORTED = "imported"
"""Stands in place of the method's name."""


def imported_result(source: FractionSource, sheet: SheetSource | None = None) -> Result:
    """A table of fractions as a ``Result``. It has no samples, and its panel only names the cell types."""
    found = read_fractions(source, sheet=sheet)
    unusable = found.unreliable | found.values.isna().all(axis=1)
    reasons = {
        True: "The table marks it as unreliable, or has no figures for it.",
        False: "These figures were imported, so Cellparts has not checked their fit.",
    }
    verdicts = unusable.map({True: "unreliable", False: "ok"})
    diagnostics = pd.DataFrame({"verdict": verdicts, "reason": unusable.map(reasons)})
    types = pd.DataFrame(columns=found.values.columns, dtype=float)
    return Result(
        fractions=found.values,
        diagnostics=diagnostics,
        sheet=found.sheet,
        panel=Panel(name=found.name, centroids=types, modality="other", kind="model"),
        method=IMPORTED,
        unit="scores" if found.scores else "cells",
        name=found.name,
        simulated=found.simulated,
        notes=found.notes,
    )
