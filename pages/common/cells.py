"""Choosing annotated single cells: an embedded set, or the user's own files."""

import streamlit as st

from cellparts.core.io.cells import read_cells
from cellparts.core.model import Cells
from cellparts.core.model.messages import count
from cellparts.core.panels.rna import EMBEDDED_CELLS, embedded_cells

from .pickers import synced_select
from .widgets import compute_once, show_notes, upload

_OWN = "own"


def pick_cells(key: str) -> Cells | None:
    """The chosen cells, or None while they wait for files. Every page of the session shares the uploads."""
    name = synced_select("Single cells", {**EMBEDDED_CELLS, _OWN: "Your own cells"}, None, f"cells {key}")
    if name == _OWN:
        return _uploaded(key)
    st.session_state[f"cells words {key}"] = [name]
    return embedded_cells(name)


def cells_words(key: str) -> list[str]:
    """What ``pick_cells`` last gave, as command-line words: the name or files, then their options."""
    return st.session_state[f"cells words {key}"]


def _uploaded(key: str) -> Cells | None:
    left, right = st.columns(2)
    with left:
        about = "An h5ad file; the matrix, features and barcodes of a 10x run; or a table of genes × cells."
        files = upload("Counts", "single cells", many=True, help=about)
        label_column = _column_name("Column of cell types")
    with right:
        about = "Each cell's name, type and donor. An h5ad file usually holds its own."
        sheet = next(iter(upload("Labels", "single cell labels", help=about)), None)
        donor_column = _column_name("Column of donors")
    if not files:
        return None
    options = {
        "--labels": sheet and sheet.name,
        "--label-column": label_column,
        "--donor-column": donor_column,
    }
    words = [word for option, value in options.items() if value for word in (option, value)]
    st.session_state[f"cells words {key}"] = [*(file.name for file in files), *words]
    cells = compute_once(
        "uploaded cells",
        (files, sheet, label_column, donor_column),
        lambda progress: read_cells(
            files, sheet, label_column=label_column, donor_column=donor_column, progress=progress
        ),
        "Reading the cells",
        keep=1,
    )
    read = f"{count(len(cells.sheet), 'cell')} of {count(cells.labels.nunique(), 'type')}"
    with st.expander(f"Read {read}, on {count(len(cells.genes), 'gene')}", icon=":material/check_circle:"):
        show_notes(cells.notes)
    return cells


def _column_name(label: str) -> str | None:
    hint = "Found automatically"
    return (
        st.text_input(label, key=f"cells {label}", placeholder=hint, persist_state="session").strip() or None
    )
