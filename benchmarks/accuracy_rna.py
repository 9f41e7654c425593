"""Every RNA method that applies, on real flow cytometry and on held-out donors' single cells.

CELLPARTS_TEST_DATA=<folder> python -m benchmarks.accuracy_rna

xCell is downloaded from the catalogue on first use.
"""

from collections.abc import Iterator

import pandas as pd

import cellparts
from cellparts.core.benchmark.engine import Case, evaluate
from cellparts.core.model import Protocol
from cellparts.core.scoring.accuracy import Score
from cellparts.core.stats.metrics import pearson, rmse
from scripts.embed_rna import lung_donor

from .data import ARRAY_TYPES, data_file, data_table, values_file

PEERS = {
    "quantiseq": "quanTIseq",
    "mcp-counter, linear": "MCP-counter",
    "xcell": "xCell",
}
PEER_SETS = {"bulk_pbmc_hoek": "bulk_hoek_pbmc", "bulk_melanoma": "bulk_racle_melanoma"}
PEER_TYPES = {"Monocytes and macrophages": "Monocyte"}
BULK_SETS = (
    ("bulk_pbmc_hoek", "expression"),
    ("bulk_melanoma", "expression"),
    ("bulk_pbmc_finotello", "expression"),
    ("bulk_pbmc_finotello", "counts"),
    ("bulk_blood_array", "expression"),
)


def protocols(samples: cellparts.Samples, *, is_tumour: bool) -> Iterator[Protocol]:
    """Each method on its own signature, or on TIL10 and on a panel from single cells."""
    yield Protocol("til10", "quantiseq", {"tumour": is_tumour}, "quantiseq")
    yield Protocol("mcp-counter")
    yield Protocol("mcp-counter", options={"log": False}, name="mcp-counter, linear")
    yield Protocol("xcell")
    cells = "lung" if is_tumour else "pbmc"
    for label, panel in (
        ("til10", cellparts.load_panel("til10")),
        ("cells", cellparts.build_cell_panel(cells)),
    ):
        for method in cellparts.methods(panel):
            if not isinstance(method.usual_panel, str):
                yield Protocol(panel, method.name, name=f"{method.name} on {label}")
    adjusted = cellparts.build_cell_panel(cells, target=samples)
    for name in ("music", "refdeconv"):
        yield Protocol(adjusted, name, name=f"{name} on cells, adjusted")


def figures(found: Score) -> pd.Series:
    """Pearson r by immune type, their mean, and r and RMSE over all of them pooled."""
    types = found.by_type.query("not missing and mean_true > 0").index
    types = types[~types.str.contains("other|cancer", case=False)]
    estimate, truth = found.estimate[types], found.truth[types]
    by_type = found.by_type.loc[types, "pearson"].rename(PEER_TYPES)
    pooled = {"mean": by_type.fillna(0).mean(), "all pooled": pearson(estimate, truth)}
    return pd.Series(
        {**by_type, **pooled, "rmse": float("nan") if found.unit == "scores" else rmse(estimate, truth)}
    )


def flow_cytometry(name: str, file: str) -> pd.DataFrame:
    """A row for each method, followed by the published row where there is one."""
    samples = cellparts.read_samples(data_file(f"rna/{name}", f"{file}.csv.gz"))
    truth = data_table(f"rna/{name}", "truth.csv")
    truth = truth[ARRAY_TYPES] if name == "bulk_blood_array" else truth
    peers = pd.read_csv(data_file("rna", "peer_scores.csv"), index_col=[0, 1, 2])["pearson_r"].sort_index()
    rows = {}
    tried = list(protocols(samples, is_tumour=name == "bulk_melanoma"))
    for label, found in evaluate([Case(samples=samples, truth=truth)], tried).scores.items():
        rows[label] = figures(found)
        if label in PEERS and name in PEER_SETS:
            rows[f"  published {PEERS[label]}"] = peers[PEER_SETS[name], PEERS[label]]
    table = pd.DataFrame(rows).T
    last = ["mean", "all pooled", "rmse"]
    return table[[*table.columns.drop(last), *last]]


def published_choices() -> dict[str, float]:
    """The two figures that differ from the published ones, when other columns are compared."""
    melanoma, hoek = "rna/bulk_melanoma", "rna/bulk_pbmc_hoek"
    mcp = cellparts.deconvolve(values_file(melanoma), "mcp-counter", options={"log": False})
    found = cellparts.score(mcp, data_file(melanoma, "truth.csv"))
    named = ["B cell", "T cell CD8+", "NK cell"]
    xcell = cellparts.deconvolve(values_file(hoek), "xcell").fractions
    dendritic = data_table(hoek, "truth.csv").loc[xcell.index, "Dendritic cell"]
    return {
        "mcp-counter, linear, on melanoma without all T cells": pearson(
            found.estimate[named], found.truth[named]
        ),
        **{
            f"xcell on Hoek, {name} alone": pearson(xcell[name], dendritic)
            for name in ("DC", "aDC", "cDC", "iDC", "pDC")
        },
    }


def held_out_donors(name: str) -> pd.DataFrame:
    """Each method's figures on pseudobulks, averaged over three splits of the donors."""
    labels = pd.read_csv(data_file(f"rna/{name}", "samples.csv"))
    if "donor" not in labels:
        labels["donor"] = labels["cell"].map(lung_donor)
    cells = cellparts.read_cells(values_file(f"rna/{name}"), labels)
    names = [method.name for method in cellparts.methods(cellparts.build_cell_panel(cells))]
    done = [
        cellparts.benchmark_cells(cells, method=[*names, "quantiseq", "mcp-counter", "xcell"], seed=seed)
        for seed in range(3)
    ]
    print(*done[0].notes, sep="\n")
    every = pd.concat(one.ranking for one in done).groupby("method")
    table = every.agg(
        unit=("unit", "first"),
        coverage=("coverage", "mean"),
        pearson=("pearson", "mean"),
        lowest=("pearson", "min"),
        rmse=("rmse", "mean"),
    )
    return table.sort_values("pearson", ascending=False)


def main() -> None:
    """Print each table."""
    cellparts.fetch("xcell")
    for name, file in BULK_SETS:
        print(f"\n{name}, {file}: Pearson r\n{flow_cytometry(name, file).round(3).to_string(na_rep='–')}")
    print("", pd.Series(published_choices()).round(3).to_string(), sep="\n")
    for name in ("sc_lung_tumour", "sc_pbmc_donors"):
        print(f"\n{name}")
        print(held_out_donors(name).round(3).to_string(na_rep="–"))


if __name__ == "__main__":
    main()
