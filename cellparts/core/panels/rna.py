"""Embedded single cells and gene sets."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..io.bundle import SAMPLE_DATA
from ..io.gene_tables import GENE_DATA, gene_tables
from ..model import Cells, silent
from ..model.messages import choose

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
        if labels is None and not any(value for name, value in reading.items() if name != "progress"):
            return embedded_cells(str(first))
        cells = _embedded_file(str(first).casefold())
    return read_cells(cells, labels, **reading)


def hallmark_sets() -> dict[str, list[str]]:
    """The 50 MSigDB Hallmark gene sets (Liberzon et al. 2015, CC BY 4.0), under current symbols."""
    from ..io.formats.gmt import read_gmt

    return read_gmt(GENE_DATA / "hallmark.gmt.gz")


def _embedded_file(name: str) -> Path:
    return SAMPLE_DATA / "single_cells" / f"{name}.h5ad"


@cache
def _read_embedded(name: str) -> Cells:
    from ..io.formats.h5ad import read_hdf5_cells
    from ..prepare.cells import labelled

    with _embedded_file(name).open("rb") as stream:
        return replace(labelled(read_hdf5_cells(stream, silent), gene_tables()), name=name)
