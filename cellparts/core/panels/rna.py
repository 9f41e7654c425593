"""Embedded single cells and gene sets, and xCell's published data as a panel."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from ..io.bundle import SAMPLE_DATA
from ..io.catalogue import Entry
from ..io.gene_tables import GENE_DATA, gene_tables
from ..io.upload import Upload
from ..model import Cells, Panel, silent
from ..model.messages import choose
from ..prepare.genes import gene_symbols

EMBEDDED_CELLS = {
    "lung": "Lung tumours: real cells of 9 types (Kim et al. 2020)",
    "pbmc": "Blood: real cells of 11 types (Hao et al. 2021)",
}


def embedded_cells(name: str) -> Cells:
    """Real annotated cells, by a name in ``EMBEDDED_CELLS``. They are shared: treat them as read-only."""
    return _read_embedded(choose(name, EMBEDDED_CELLS, "embedded set of single cells"))


def load_cells(cells: Any, labels: Any = None, **reading: Any) -> Cells:
    """Embedded cells by name, or anything that ``read_cells`` reads."""
    from ..io.cells import read_cells

    first = cells[0] if isinstance(cells, list | tuple) and len(cells) == 1 else cells
    if isinstance(first, str | Path) and str(first).casefold() in EMBEDDED_CELLS and not Path(first).exists():
        return embedded_cells(str(first))
    return read_cells(cells, labels, **reading)


def hallmark_sets() -> dict[str, list[str]]:
    """The 50 MSigDB Hallmark gene sets (Liberzon et al. 2015, CC BY 4.0), under current symbols."""
    from ..io.formats.gmt import read_gmt

    return read_gmt(GENE_DATA / "hallmark.gmt.gz")


def xcell_panel(listed: Entry, files: Sequence[Upload]) -> Panel:
    """The objects of ``xCell.data.rda`` as a model panel: its centroids say which genes mark which type."""
    from ..io.formats.r_data import read_r_objects

    data = read_r_objects(files[0])["xCell.data"]
    members = {str(gene_set.setName[0]): list(gene_set.geneIds) for gene_set in data["signatures"]}
    marking = pd.Series(members).explode()
    signatures = pd.DataFrame(
        {
            "signature": marking.index,
            "cell_type": marking.index.str.partition("%", expand=False).str[0],
            "gene": gene_symbols(marking, gene_tables()),
        }
    ).drop_duplicates(ignore_index=True)
    tables = {"signatures": signatures}
    for platform, key in (("sequencing", "spill"), ("array", "spill.array")):
        calibration = data[key]["fv"].iloc[:, 1:].set_axis(["power", "calibration"], axis=1)
        tables[f"{platform}_calibration"] = calibration.rename(index=str)
        tables[f"{platform}_spillover"] = data[key]["K"].rename(index=str, columns=str)
    genes = gene_symbols(data["genes"], gene_tables()).unique().rename("gene")
    marks = signatures.groupby(["gene", "cell_type"]).size().unstack().reindex(genes).notna()
    return Panel(
        name=listed.name,
        centroids=marks.astype(float).rename_axis(columns=None),
        modality="rna",
        kind="model",
        method="xcell",
        platform="tpm",
        tree={"NKT": "", "Tgd cells": ""},  # unplaced, or their scores would swamp a sum for T cells
        tables=tables,
    )


@cache
def _read_embedded(name: str) -> Cells:
    from ..io.formats.h5ad import read_hdf5_cells
    from ..prepare.cells import labelled

    with (SAMPLE_DATA / "single_cells" / f"{name}.h5ad").open("rb") as stream:
        return replace(labelled(read_hdf5_cells(stream, silent), gene_tables()), name=name)
