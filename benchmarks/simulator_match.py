"""The simulated ovarian reference beside real purified cells, on the measures that make deconvolution hard.

CELLPARTS_TEST_DATA=... python -m benchmarks.simulator_match
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import cellparts
from cellparts.core.simulate.methylome import IMMUNE, LEUKOCYTE_PROBES
from cellparts.core.simulate.ovarian import ovarian_reference

from .data import data_table

Classes = dict[str, pd.DataFrame]
Measures = Iterator[tuple[str, float | np.floating]]

_MAIN = {"cancer_ep": "Tumour", "normal_ep": "Epithelium", "stromal": "Fibroblast", "immune": "Immune"}
_LEUKOCYTES = {
    "B": "B cells",
    "CD4T": "CD4 T cells",
    "CD8T": "CD8 T cells",
    "NK": "NK cells",
    "Mono": "Monocytes",
    "Gran": "Neutrophils",
}
_LEUKOCYTE_PAIRS = [
    ("CD4 T cells", "CD8 T cells"),
    ("CD8 T cells", "NK cells"),
    ("B cells", "CD4 T cells"),
    ("Monocytes", "Neutrophils"),
    ("CD4 T cells", "Neutrophils"),
]


def _rms(values: pd.Series) -> float:
    return float(np.sqrt((values**2).mean()))


def _distance(a: pd.DataFrame, b: pd.DataFrame) -> float:
    """RMS difference between two groups' means, less what their few members add by chance."""
    chance = a.var(axis=1) / a.shape[1] + b.var(axis=1) / b.shape[1]
    return float(np.sqrt(max(0, ((a.mean(axis=1) - b.mean(axis=1)) ** 2 - chance).mean())))


def _apart(a: pd.DataFrame, b: pd.DataFrame, by: float) -> float:
    return float(((a.mean(axis=1) - b.mean(axis=1)).abs() > by).mean())


def _split(betas: pd.DataFrame, labels: pd.Series) -> Classes:
    return {name: betas[members.index] for name, members in labels.groupby(labels)}


def main_types(classes: Classes) -> Measures:
    """The shape of the betas, the distances between the four main types, and the scatter within them."""
    normal = pd.concat([classes[name].stack() for name in ("Epithelium", "Fibroblast", "Immune")], axis=1)
    yield "Normal betas under 0.2", (normal < 0.2).sum().div(normal.count()).mean()
    yield "Normal betas over 0.8", (normal > 0.8).sum().div(normal.count()).mean()
    yield "Tumour betas under 0.2", (classes["Tumour"] < 0.2).mean().mean()
    yield "Tumour betas over 0.8", (classes["Tumour"] > 0.8).mean().mean()
    for a, b in combinations(_MAIN.values(), 2):
        yield f"Distance, {a} to {b}", _distance(classes[a], classes[b])
    for a, b in (("Tumour", "Fibroblast"), ("Fibroblast", "Immune")):
        yield f"Probes over 0.5 apart, {a} and {b}", _apart(classes[a], classes[b], 0.5)
    for name in _MAIN.values():
        yield f"Scatter, {name}", _rms(classes[name].std(axis=1))
    yield "Scatter at the median probe, Tumour", classes["Tumour"].std(axis=1).median()
    lines = classes["Tumour"].iloc[:, :25]
    power = np.linalg.svd(lines.sub(lines.mean(axis=1), axis=0), compute_uv=False) ** 2
    yield "Variance of 25 cancer lines on three axes", power[:3].sum() / power.sum()


def leukocytes(classes: Classes) -> Measures:
    """How close the immune types are on the probes that part them best, within one laboratory."""
    for a, b in _LEUKOCYTE_PAIRS:
        yield f"Distance, {a} to {b}", _distance(classes[a], classes[b])
    yield "Probes over 0.2 apart, CD4 and CD8", _apart(classes["CD4 T cells"], classes["CD8 T cells"], 0.2)
    yield "Scatter between blood donors", np.mean([_rms(one.std(axis=1)) for one in classes.values()])


def laboratories(fibroblasts: Classes, blood: Classes) -> Measures:
    """The shift between studies. Blood subtypes have no labels, so the nearest profile stands in."""
    pairs = combinations([study for study in fibroblasts.values() if study.shape[1] >= 4], 2)
    yield "Distance between studies of fibroblasts", np.median([_distance(a, b) for a, b in pairs])
    profiles = pd.concat(blood, axis=1).dropna()
    study = profiles.columns.get_level_values(0).to_numpy()
    apart = squareform(pdist(profiles.T)) / np.sqrt(len(profiles)) + np.eye(len(study))
    for where, among in (("its own", study == study[:, None]), ("another", study != study[:, None])):
        yield (
            f"Blood profile to the nearest in {where} study",
            np.median(apart.min(axis=1, where=among, initial=1)),
        )


def real() -> pd.Series:
    """Each measure on the real data, by data set."""

    def read(name: str) -> tuple[pd.DataFrame, pd.Series]:
        folder = f"methylation/{name}"
        return data_table(folder, "betas.csv.gz"), data_table(folder, "samples.csv")["group"]

    carcinoma, classes = read("cells_carcinoma")
    blood, sorted_as = read("cells_blood")
    tissues, kinds = read("cells_tissues")

    def studies(kind: str) -> Classes:
        accessions = kinds[kinds == kind].index.to_series().str[3:].astype(int).sort_values()
        return _split(tissues, (accessions.diff() > 500).cumsum())

    measures = {
        "cells_carcinoma": main_types(_split(carcinoma, classes.map(_MAIN))),
        "cells_blood": leukocytes(_split(blood, sorted_as.map(_LEUKOCYTES))),
        "cells_tissues": laboratories(studies("fibroblasts"), studies("blood_cells")),
    }
    return pd.concat({name: pd.Series(dict(found)) for name, found in measures.items()})


def simulated() -> pd.Series:
    """Each measure on the simulated reference."""
    reference = ovarian_reference()
    sheet, labels = reference.sheet, reference.labels
    ordinary, selected = reference.values.iloc[:-LEUKOCYTE_PROBES], reference.values.iloc[-LEUKOCYTE_PROBES:]
    one_study = sheet["source"] == sheet["source"][labels == "Eosinophils"].iloc[0]
    studies = [_split(ordinary, sheet["source"][labels.isin(kind)]) for kind in (["Fibroblast"], IMMUNE)]
    return pd.Series(
        {
            **dict(main_types(_split(ordinary, labels.mask(labels.isin(IMMUNE), "Immune")))),
            **dict(leukocytes(_split(selected, labels[one_study]))),
            **dict(laboratories(*studies)),
        }
    )


def side_by_side() -> pd.DataFrame:
    """By measure: the real data set, its figure, and the simulated one."""
    table = real().rename_axis(["data", "measure"]).rename("real").reset_index("data")
    return table.assign(simulated=simulated())


def simulated_errors() -> pd.DataFrame:
    """By method, each on its usual panel: the errors on the demo cohort, and on held-out donors' mixtures."""
    cohort, truth = cellparts.ovarian_cohort()
    panels = {"cove": "ovary-sim", "rpc": cellparts.build_panel("ovary-sim", assess=False)}
    capped = cellparts.benchmark(method=list(panels)).scores.values()
    figures = {}
    for (method, panel), mixtures in zip(panels.items(), capped, strict=True):
        found = cellparts.score(cellparts.deconvolve(cohort, panel, method), truth)
        figures[method] = {
            "Cohort: RMSE": found.overall["rmse"],
            "Cohort: RMSE of the tumour": found.by_type.loc["Tumour", "rmse"],
            "Cap of 25%: RMSE": mixtures.overall["rmse"],
            "Cap of 25%: Spearman of B cells": mixtures.by_type.loc["B cells", "spearman"],
        }
    return pd.DataFrame(figures)


if __name__ == "__main__":
    print(side_by_side().round(3).to_string(), simulated_errors().round(3), sep="\n\n")
