"""The real data sets. Each is a folder, named by its modality and itself: "methylation/cells_blood"."""

from functools import cache
from pathlib import Path

import pandas as pd

import cellparts
from cellparts import Reference, Samples

from .harness import real_data

NOT_SORTED = ("PanT", "whole_blood_control")
"""The profiles of cells_blood that are no single cell type."""
ARRAY_TYPES = ["B-cells", "CD4+ T-cells", "CD8+ T-cells", "NK cells", "Monocytes"]
"""The truth of bulk_blood_array nests 24 types; these five do not overlap."""


def data_file(folder: str, name: str) -> Path:
    """One file of a data set."""
    return real_data() / "data" / folder / name


@cache
def data_table(folder: str, name: str) -> pd.DataFrame:
    """One table of a data set. It is read once, so treat it as read-only."""
    return pd.read_csv(data_file(folder, name), index_col=0)


def values_file(folder: str) -> Path:
    """A data set's betas or expression."""
    return data_file(folder, "betas.csv.gz" if folder.startswith("methylation") else "expression.csv.gz")


def cohort(folder: str, *, with_sheet: bool = False) -> Samples:
    """A data set, read as a user's samples are."""
    sheet = data_file(folder, "samples.csv") if with_sheet else None
    return cellparts.read_samples(values_file(folder), sheet=sheet)


def reference(folder: str) -> Reference:
    """A data set of pure profiles, with their labels."""
    return cellparts.read_reference(values_file(folder), data_file(folder, "samples.csv"))


def sorted_blood() -> Reference:
    """Purified leukocytes of the six usual types."""
    cells = reference("methylation/cells_blood")
    return cells.take(cells.labels.index[cells.labels.isin(["B", "CD4T", "CD8T", "NK", "Mono", "Gran"])])


def cell_labels(folder: str) -> pd.DataFrame:
    """Each single cell's type and donor. A patient's normal and tumour lung count as one donor."""
    sheet = data_table(folder, "samples.csv")
    if "donor_sample" not in sheet:
        return sheet
    donors = sheet["donor_sample"].str.replace(r"LUNG_[NT]", "LUNG_", regex=True)
    return sheet.drop(columns="donor_sample").assign(donor=donors)
