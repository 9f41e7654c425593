"""Running a protocol on patients, and the scoreboard's figures."""

import numpy as np
import pandas as pd

from cellparts.core.benchmark.engine import evaluate
from cellparts.core.model import Protocol
from cellparts.core.model.labels import tumour_types
from cellparts.core.stats.metrics import pearson, rmse

from ..harness import markdown
from .cohorts import Patients

FAR_OFF = 0.2

Rows = dict[tuple[str, ...], dict[str, float]]


def answers(protocol: Protocol, *cohorts: Patients) -> pd.DataFrame:
    """Each sample's tumour share, interval and verdict beside its truth. Each cohort is run by itself."""
    (outcome,) = evaluate([it.case for it in cohorts], [protocol], diagnose=True).outcomes.values()
    tables = []
    for cohort, result in zip(cohorts, outcome.results, strict=True):
        tumour = tumour_types(result.fractions, result.panel)[0]
        found = {"tumour": result.fractions, "lower": result.lower, "upper": result.upper}
        table = pd.DataFrame({key: np.nan if it is None else it[tumour] for key, it in found.items()})
        tables.append(table.join(result.diagnostics["verdict"]).join(cohort.truth))
    return pd.concat(tables)


def against(table: pd.DataFrame, truth: str) -> dict[str, float]:
    """The figures over the tumours. So that refusing earns nothing, no answer counts as no tumour."""
    known = table[table[truth] > 0]
    if known.empty:
        return {}
    error = known["tumour"].fillna(0) - known[truth]
    ok, far = known["verdict"] == "ok", error.abs() > FAR_OFF
    covered = known[truth].between(known["lower"], known["upper"])
    return {
        "tumours": len(known),
        "r": pearson(known["tumour"].fillna(0), known[truth]),
        "RMSE": rmse(known["tumour"].fillna(0), known[truth]),
        "bias": error.mean(),
        "covered": covered.mean() if known["lower"].notna().any() else np.nan,
        "ok": ok.mean(),
        "ok but far off": far[ok].mean(),
        "far off": far.sum(),
        "of those, flagged": (far & ~ok).sum(),
    }


def in_normals(table: pd.DataFrame) -> dict[str, float]:
    """What is read where there is no tumour."""
    normals = table[table["purity"] == 0]
    if normals.empty:
        return {}
    low = normals["tumour"] < 0.1
    return {
        "normals": len(normals),
        "median": normals["tumour"].median(),
        "under 0.10": low.mean(),
        "over, and ok": (~low & (normals["verdict"] == "ok")).mean(),
    }


def print_rows(rows: Rows, *headings: str) -> None:
    """Rows of figures as a table. Counts are whole, and rates are percentages."""
    counts = ("tumours", "normals", "far off", "of those, flagged")
    rates = ("covered", "ok", "ok but far off", "under 0.10", "over, and ok", "read as none", "none, and ok")
    formats = dict.fromkeys(counts, ".0f") | dict.fromkeys(rates, ".0%") | {"bias": "+.2f", "RMSE": ".3f"}
    table = pd.DataFrame([dict(zip(headings, key, strict=True)) | it for key, it in rows.items() if it])
    print(markdown(table, formats), end="\n\n")
