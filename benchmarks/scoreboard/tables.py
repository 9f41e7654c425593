"""The scores as Markdown. Each comparison is with whichever published entrant did best on that very line."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..harness import markdown
from .protocols import CENTROIDS, COVE

_LINE = ["group", "set", "reference", "case"]


def tables(scores: pd.DataFrame) -> Iterator[str]:
    """Headings and tables, in the order of docs/scoreboard.md."""
    rmse = against_best(scores, "rmse")
    plain = rmse.xs("plain", level="case", drop_level=False)
    yield from _section("RMSE on each set", plain)
    real = rmse.drop(index="simulated", level="group", errors="ignore")
    by_set = (
        np.log(real[["gain", "gain, centroids only", "gain over rpc"]])
        .groupby(["case", "group", "set"], sort=False)
        .mean()
    )
    means = by_set.groupby(["case", "group"], sort=False)
    yield from _section("Geometric mean gain, by case", np.exp(means.mean()).assign(sets=means.size()))
    tumour = against_best(scores[scores["case"].isin(["plain", "other laboratory"])], "tumour_rmse")
    yield from _section("Tumour share, RMSE", tumour)
    free = against_best(scores[scores["case"] == "tumour-free"], "tumour_mean")
    yield from _section("Tumour share in tumour-free mixtures", free.filter(regex="^(?!gain)"))
    capped = against_best(scores[scores["case"] == "immune cap"], "immune_medape")
    yield from _section("Immune subtypes under the 25% cap, MedAPE", capped)
    ours = scores[scores["entrant"] == COVE].set_index(_LINE)
    yield from _section("Intervals", _intervals(scores, ours))
    flagged = ours["flagged"].unstack("case", sort=False).filter(["absent type", "plain", "other laboratory"])
    yield from _section("Share of samples flagged", flagged.dropna(how="all"))
    yield from _section("On the usual markers: RMSE as a multiple of rpc's", _on_usual(scores))


def against_best(scores: pd.DataFrame, figure: str) -> pd.DataFrame:
    """Where the panel is a published one, COVE has only its centroids, and both columns say the same."""
    if figure not in scores or (scores := scores.dropna(subset=figure)).empty:
        return pd.DataFrame()
    table = scores.set_index([*_LINE, "entrant"])[figure].unstack(sort=False)
    rivals = table.drop(columns=[COVE, CENTROIDS], errors="ignore").dropna(how="all")
    centroids = table[CENTROIDS].reindex(rivals.index)
    full = table[COVE].reindex(rivals.index).fillna(centroids) if COVE in table else centroids
    best = rivals.min(axis=1)
    columns = {"best published": rivals.idxmin(axis=1), "its score": best, "COVE": full, "gain": best / full}
    gains = {"gain, centroids only": best / centroids, "gain over rpc": rivals.get("rpc on usual") / full}
    return pd.DataFrame(columns | gains)


def _intervals(scores: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    if "coverage" not in ours or ours.empty:
        return pd.DataFrame()
    coverage = ours["coverage"].unstack("case", sort=False)
    table = ours.xs("plain", level="case")[["coverage", "width", "excess_width"]].dropna()
    withheld = scores[(scores["entrant"] == CENTROIDS) & (scores["case"] == "plain")].set_index(_LINE[:3])
    return table.assign(
        **coverage.filter(["other laboratory", "gaps"]).add_prefix("coverage, "),
        **{"coverage, spread withheld": withheld["coverage"]},
        **{
            "false detection": ours.reindex(columns=["false_detection"])["false_detection"]
            .unstack("case")
            .get("tumour-free")
        },
    )


def _on_usual(scores: pd.DataFrame) -> pd.DataFrame:
    """What decides the default for panels that were not built for COVE. Geometric means over sets."""
    rows = scores[scores["entrant"].str.contains("on usual$|centroids") & (scores["group"] != "simulated")]
    table = np.log(rows.pivot(index=["modality", *_LINE], columns="entrant", values="rmse"))
    table = table.rename(columns=lambda name: name.removesuffix(" on usual")).query("case != 'absent type'")
    relative = table.sub(table["rpc"], axis=0).groupby(["modality", "group", "set"]).mean()
    means = np.exp(relative.groupby(["modality", "group"]).mean()).T.drop(index="rpc")
    return means.set_axis([", ".join(column) for column in means], axis=1)


def _section(title: str, table: pd.DataFrame) -> Iterator[str]:
    if table.empty:
        return
    table = table.reset_index()
    if "reference" in table:
        reference = table.pop("reference")
        table["set"] += reference.where(reference == "", " (" + reference + ")")
    if "case" in table and table["case"].nunique() == 1:
        del table["case"]
    yield f"### {title}"
    formats = dict.fromkeys(["its score", "COVE", "width"], ".3f")
    yield markdown(table.rename(columns=lambda name: name.replace("_", " ")), formats)
