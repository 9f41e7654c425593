"""Choosing annotated single cells: an embedded set, or the user's own files."""

import streamlit as st

from cellparts.core.io.cells import read_cells
from cellparts.core.model import Cells
from cellparts.core.model.messages import count
from cellparts.core.panels.rna import EMBEDDED_CELLS, embedded_cells

from .cache import once
from .commands import Picked
from .controls import remembered, select
from .problems import answered
from .text import show_notes
from .uploads import upload, upload_one

_OWN = "own"


def choose_cells(key: str) -> Picked[Cells] | None:
    """The chosen cells, or None while they wait for files. Every page shares the uploads."""
    name = select("Single cells", {**EMBEDDED_CELLS, _OWN: "Your own cells"}, f"cells {key}")
    return _uploaded() if name == _OWN else Picked(embedded_cells(name), [name], {})


def _uploaded() -> Picked[Cells] | None:
    left, right = st.columns(2)
    with left:
        about = "An h5ad file; the matrix, features and barcodes of a 10x run; or a table of genes × cells."
        files = upload("Counts", "single cells", help=about)
        label_column = _column_name("Column of cell types")
    with right:
        about = "Each cell's name, type and donor. An h5ad file usually holds its own."
        sheet = upload_one("Labels", "single cell labels", help=about)
        donor_column = _column_name("Column of donors")
    if not files:
        return None
    columns = {"label_column": label_column, "donor_column": donor_column}

    read = once(read_cells, "Reading the cells", keep=1)
    cells, answers = answered(f"cells {columns}", read, files, sheet, **columns)
    size = f"{count(len(cells.sheet), 'cell')} of {count(cells.labels.nunique(), 'type')}"
    with st.expander(f"Read {size}, on {count(len(cells.genes), 'gene')}", icon=":material/check_circle:"):
        show_notes(cells.notes)
    return Picked(
        cells, [file.name for file in files], {"labels": sheet and sheet.name, **columns, **answers}
    )


def _column_name(label: str) -> str | None:
    hint = "Found automatically"
    return remembered(st.text_input, label, f"cells {label}", "", placeholder=hint).strip() or None
