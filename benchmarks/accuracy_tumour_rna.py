"""``python -m benchmarks.accuracy_tumour_rna`` prints the tables of docs/tumour-rna.md.

The references are downloaded from the catalogue on first use.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.model import OverlapError, Panel, Samples
from cellparts.core.panels.rna_tables import PooledTumours
from cellparts.core.pipeline.expression import to_panel_units
from cellparts.core.tumour.rna.share import TUMOUR_SIZE, measure_cells
from cellparts.core.tumour.rna.verdicts import SHARE_ERROR, intervals

from .data import cohort, data_table

SIZES = np.arange(1, 2.25, 0.1).round(1)


@dataclass(frozen=True)
class Cohort:
    """Samples in the units of their tissue's panel, and the tumour's true share of the cells."""

    samples: Samples
    panel: Panel
    truth: pd.Series

    def measured(self, size: float = TUMOUR_SIZE) -> pd.DataFrame:
        return measure_cells(self.samples, self.panel, tumour_size=size).loc[self.truth.index]


def load(folder: str, panel_name: str, truth: pd.Series) -> Cohort:
    panel = cellparts.load_panel(cellparts.fetch(panel_name).name)
    return Cohort(to_panel_units(cohort(folder), panel), panel, truth.dropna())


def scores(found: pd.Series, truth: pd.Series) -> str:
    error = found - truth
    return f"r {found.corr(truth):.2f}, RMSE {(error**2).mean() ** 0.5:.3f}, bias {error.mean():+.2f}"


def judged(measured: pd.DataFrame, truth: pd.Series, name: str = "Tumour", error: float = SHARE_ERROR) -> str:
    """One type's scores, and how often its interval holds the truth."""
    lower, upper = (end[:, 0] for end in intervals(measured.loc[truth.index], [name], error))
    return f"{scores(measured[name], truth)} {truth.between(lower, upper).sum()} of {len(truth)} covered"


def left_out(cohorts: dict[str, Cohort]) -> None:
    """Each cohort with the tumour cell's size and the interval's width fitted on the other two."""
    errors = {
        name: pd.DataFrame({size: it.measured(size)["Tumour"] - it.truth for size in SIZES})
        for name, it in cohorts.items()
    }
    for name, it in cohorts.items():
        others = (pd.concat([error for other, error in errors.items() if other != name]) ** 2).mean() ** 0.5
        size, error = others.idxmin(), others.min()
        print(
            f"{name}, left out (size {size}, error {error:.3f}):",
            judged(it.measured(size), it.truth, error=error),
        )
        print(f"{name}, as shipped:", judged(it.measured(), it.truth))


def fewer_genes(cohorts: dict[str, Cohort]) -> None:
    choices: dict[str, Callable[[pd.DataFrame], pd.Index]] = {
        "3,000 at random": lambda logs: logs.sample(3000, random_state=0).index,
        "3,000 most variable": lambda logs: logs.std(axis=1).nlargest(3000).index,
        "3,000 highest": lambda logs: logs.mean(axis=1).nlargest(3000).index,
        "1,500 most variable": lambda logs: logs.std(axis=1).nlargest(1500).index,
        "5,000 with the highest minimum": lambda logs: logs.min(axis=1).nlargest(5000).index,
        "9,000 highest": lambda logs: logs.mean(axis=1).nlargest(9000).index,
    }
    for how, choose in choices.items():
        for name, it in cohorts.items():
            values = it.samples.values
            values = values.loc[values.index.intersection(PooledTumours.of(it.panel).genes.index)]
            kept = values.loc[choose(np.log1p(values * (1e6 / values.sum())))]
            try:
                measured = replace(it, samples=replace(it.samples, values=kept)).measured()
            except OverlapError:
                print(f"{how}, {name}: refused")
                continue
            print(f"{how}, {name}:", judged(measured, it.truth))


def immune_cells(cohorts: dict[str, Cohort]) -> None:
    stained = data_table("rna/tumours_ovarian", "purity.csv")
    sorted_cells = data_table("rna/bulk_melanoma", "truth.csv")
    for name, truth, columns in (
        ("ovary", stained, {"CD8 T cells": "CD8T", "CD4 T cells": "CD4T"}),
        (
            "melanoma",
            sorted_cells,
            {"CD8 T cells": "T cell CD8+", "CD4 T cells": "T cell CD4+", "B cells": "B cell"},
        ),
    ):
        measured = measure_cells(cohorts[name].samples, cohorts[name].panel)
        for ours, theirs in columns.items():
            print(f"{ours}, {name}:", judged(measured, truth[theirs].dropna(), ours))


def tumour_free() -> None:
    """Blood, and the lung cohort with its sheet, on the panel for any tissue."""
    for name in ("bulk_pbmc_hoek", "bulk_pbmc_finotello", "bulk_blood_array"):
        print(f"{name}:", cellparts.purity(cohort(f"rna/{name}")).finding)
    lung = cellparts.purity(cohort("rna/tumours_lung", with_sheet=True))
    print("lung with its sheet:", lung.finding)


def own_expression() -> None:
    """Specimens summed from their single cells, whose malignant cells' own expression is therefore known."""
    counts = data_table("rna/sc_lung_tumour", "expression.csv.gz").T
    cells = data_table("rna/sc_lung_tumour", "samples.csv")
    malignant, specimen = cells["cell_type"] == "Malignant_cells", cells["donor_sample"]
    kept = specimen.map(malignant.groupby(specimen).sum() >= 20)
    bulk, own = (
        cellparts.read_samples(counts[rows].groupby(specimen).sum().T, scale="umi")
        for rows in (kept, kept & malignant)
    )
    result = cellparts.deconvolve(bulk, "tumour-rna-lung")
    share = malignant[kept].groupby(specimen).mean()
    print(f"{len(share)} summed specimens, tumour share:", scores(result.fractions["Tumour"], share))
    found = cellparts.cell_expression(result, least_share=0).values
    usual = cellparts.cell_expression(result).values.index
    truth, *estimates = (
        np.log2(10 + 1e6 * it.loc[found.index, found.columns] / it.loc[found.index, found.columns].sum())
        for it in (own.values, bulk.values, found)
    )
    for name, logs in zip(("bulk", "cell_expression"), estimates, strict=True):
        for genes, which in ((usual, "default genes"), (found.index, "all genes")):
            error = (logs - truth).loc[genes].std(axis=1).mean()
            print(f"{name}, {which}: error between samples {error:.2f} log2")


def main() -> None:
    lung, ovary = (data_table(f"rna/tumours_{name}", "purity.csv")["purity"] for name in ("lung", "ovarian"))
    melanoma = data_table("rna/bulk_melanoma", "truth.csv")["cancer cell"]
    cohorts = {
        "ovary": load("rna/tumours_ovarian", "tumour-rna", ovary),
        "lung": load("rna/tumours_lung", "tumour-rna-lung", lung[lung > 0]),
        "melanoma": load("rna/bulk_melanoma", "tumour-rna-skin", melanoma),
    }
    left_out(cohorts)
    for panel in (cohorts["lung"].panel, cohorts["ovary"].panel):
        result = cellparts.deconvolve(cohort("rna/tumours_lung"), panel, options={"normal_group": "none"})
        normal = result.fractions["Tumour"][lung == 0]
        print(f"normal lung, {panel.name}: mean {normal.mean():.3f}, highest {normal.max():.3f}")
    for name in ("lung", "melanoma"):
        general = replace(cohorts[name], panel=cohorts["ovary"].panel)
        print(f"{name}, with no reference of its own:", scores(general.measured()["Tumour"], general.truth))
    tumour_free()
    immune_cells(cohorts)
    normals = replace(cohorts["lung"], truth=lung[lung == 0])
    fewer_genes({**cohorts, "normal lung": normals})
    own_expression()


if __name__ == "__main__":
    main()
