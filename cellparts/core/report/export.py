"""A result as tables to take away."""

import pandas as pd

from ..io.fractions import IGNORED_COLUMN
from ..io.sheets import SHEET_TAB
from ..model import Result
from ..prepare.quality import quality_table
from .provenance import record


def fractions_table(result: Result) -> pd.DataFrame:
    """Samples × cell types, and the marks that must travel with them, where there are any.

    ``verdict`` follows if a sample is unreliable, and "types to ignore" if a type cannot be measured.
    """
    table = result.fractions
    if result.unreliable.any():
        table = pd.concat([table, result.diagnostics["verdict"]], axis=1)
    return (
        table.assign(**{IGNORED_COLUMN: "; ".join(result.ignored_types)}) if result.ignored_types else table
    )


def diagnostics_table(result: Result) -> pd.DataFrame:
    """Each sample's verdict and fit, then its intervals and detection limits where the method has them."""
    bounds = {"lower": result.lower, "upper": result.upper, "detection limit": result.detection_limit}
    extra = [table.add_suffix(f" {name}") for name, table in bounds.items() if table is not None]
    return pd.concat([result.diagnostics, *extra], axis=1)


def workbook(result: Result) -> dict[str, pd.DataFrame]:
    """Everything about a result, as the sheets of one workbook."""
    identifiers = ("Identifiers", f"panel {result.panel.name}, method {result.method}")
    about = [*record(result).items(), identifiers, *(("Note", note) for note in result.notes)]
    samples = result.samples
    quality = quality_table(samples) if samples and samples.has_quality else pd.DataFrame()
    sheets = {
        "Scores" if result.unit == "scores" else "Fractions": fractions_table(result),
        "Diagnostics": diagnostics_table(result),
        "Quality control": quality,
        SHEET_TAB: result.sheet,
        "About": pd.DataFrame(about, columns=["item", "value"]),
    }
    return {name: table for name, table in sheets.items() if table.shape[1]}
