"""The published data of xCell, ESTIMATE, ConsensusTME and TIMER, as panels.

Each is a model panel: it holds no profiles to mix, and only its own method can run it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..io.catalogue import Entry
from ..io.formats.r_data import read_r_objects
from ..io.gene_tables import gene_tables
from ..io.home import converted
from ..io.upload import Upload
from ..model import InputError, Panel
from ..prepare.genes import gene_symbols, standardise_genes
from .published import listed_panel
from .rna_tables import CancerGeneSets, TimerTables, XCellTables

_TIMER_TYPES = ["B_cell", "T_cell.CD4", "T_cell.CD8", "NK", "Neutrophil", "Macrophage", "DC"]


def xcell_panel(listed: Entry, files: Sequence[Upload]) -> Panel:
    """Its centroids say which genes mark which type."""
    data = read_r_objects(files[0])["xCell.data"]
    members = pd.Series({str(it.setName[0]): list(it.geneIds) for it in data["signatures"]}).explode()
    signatures = pd.DataFrame(
        {
            "signature": members.index,
            "cell_type": members.index.str.partition("%", expand=False).str[0],
            "gene": _current(members),
        }
    ).drop_duplicates(ignore_index=True)
    corrections = {}
    for platform, key in (("sequencing", "spill"), ("array", "spill.array")):
        calibration = data[key]["fv"].iloc[:, 1:].set_axis(["power", "calibration"], axis=1)
        corrections[f"{platform}_calibration"] = calibration.rename(index=str)
        corrections[f"{platform}_spillover"] = data[key]["K"].rename(index=str, columns=str)
    marks = _marks(signatures).reindex(_current(data["genes"]).unique().rename("gene"), fill_value=0.0)
    return listed_panel(listed, marks).with_tables(XCellTables(signatures=signatures, **corrections))


def estimate_signatures(file: Upload) -> pd.DataFrame:
    """ESTIMATE's two signatures, as the columns "Stromal" and "Immune" of current symbols."""
    sets = read_r_objects(file)["gene_sets"]
    return pd.DataFrame({name: _current(sets[f"{name.lower()}_signature"]) for name in ("Stromal", "Immune")})


def estimate_panel(listed: Entry, files: Sequence[Upload]) -> Panel:
    """Its rows are the genes that ESTIMATE ranks, and its columns say which are in each signature."""
    signatures, genes = estimate_signatures(files[0]), pd.Index(converted(files[1], _common_genes)["gene"])
    marks = pd.DataFrame({name: genes.isin(members) for name, members in signatures.items()}, genes)
    return listed_panel(listed, marks.astype(float))


def consensus_panel(listed: Entry, files: Sequence[Upload]) -> Panel:
    """Its centroids say which genes mark which type in any cancer."""
    sets = converted(files[0], _consensus_sets)
    return listed_panel(listed, _marks(sets)).with_tables(CancerGeneSets(cancer_sets=sets))


def timer_panel(listed: Entry, files: Sequence[Upload]) -> Panel:
    """The first file holds the immune profiles, and each other one the markers of a cancer."""
    profiles = converted(files[0], _timer_profiles)
    types = profiles.columns.to_series().str.rpartition(" ")[0]
    markers = pd.concat(
        pd.DataFrame(
            {
                "cancer": file.name.removeprefix("genes_").partition(".")[0].upper(),
                "gene": _current(read_r_objects(file)["gene.selected.marker"]).unique(),
            }
        )
        for file in files[1:]
    ).reset_index(drop=True)
    medians = profiles.T.groupby(types, sort=False).median().T.drop(columns="NK").rename_axis(columns=None)
    tables = TimerTables(profiles=profiles, profile_types=types.to_frame("cell_type"), markers=markers)
    return listed_panel(listed, medians).with_tables(tables)


def _current(symbols: Any) -> pd.Index:
    return gene_symbols(symbols, gene_tables())


def _marks(members: pd.DataFrame) -> pd.DataFrame:
    """Genes × cell types of 0 and 1, from a row for each gene of each type."""
    marked = members.groupby(["gene", "cell_type"]).size().unstack().notna()
    return marked.astype(float).rename_axis(columns=None)


def _common_genes(file: Upload) -> pd.DataFrame:
    symbols = read_r_objects(file)["common_genes"]["hgnc_symbol"].dropna().unique()
    return pd.DataFrame({"gene": _current(symbols).unique()})


def _consensus_sets(file: Upload) -> pd.DataFrame:
    rows = [
        (cancer, cell_type, str(gene))
        for cancer, sets in read_r_objects(file)["consensusGeneSets"].items()
        for cell_type, genes in sets.items()
        for gene in (() if genes is None else genes)
    ]
    table = pd.DataFrame(rows, columns=["cancer", "cell_type", "gene"])
    # The file has no immune score for the unfiltered sets, and the program makes it of all of them.
    unfiltered = table[table["cancer"] == "Unfiltered"].assign(cell_type="Immune_Score")
    table = pd.concat([table, unfiltered], ignore_index=True)
    return table.assign(gene=_current(table["gene"])).drop_duplicates(ignore_index=True)


def _timer_profiles(file: Upload) -> pd.DataFrame:
    """Genes × purified samples, each labelled by its type and a number. The layout is checked first."""
    found = next(iter(read_r_objects(file).values()), None)
    parts = found if isinstance(found, dict) else {}
    profiles, samples = parts.get("genes"), parts.get("celltypes")
    if not isinstance(profiles, pd.DataFrame) or not isinstance(samples, pd.Series):
        fault = "it should hold one list, with a table 'genes' and a named vector 'celltypes'"
    elif len(samples) != profiles.shape[1]:
        fault = f"it names {len(samples)} samples for {profiles.shape[1]} profiles"
    elif set(samples.index) != set(_TIMER_TYPES):
        fault = f"its cell types should be {', '.join(_TIMER_TYPES)}, not {', '.join(samples.index.unique())}"
    elif not all(map(pd.api.types.is_numeric_dtype, profiles.dtypes)) or not np.isfinite(profiles).all(
        axis=None
    ):
        fault = "its profiles hold text or gaps"
    else:
        labels = [f"{cell_type} {number}" for number, cell_type in enumerate(samples.index, 1)]
        return standardise_genes(
            profiles.set_axis(labels, axis=1).astype(float), gene_tables(), average=True
        )[0]
    raise InputError(f"{file.name} is not laid out as TIMER's profiles are expected to be: {fault}.")
