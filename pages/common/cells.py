"""Choosing annotated single cells: an embedded set, or the user's own files."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from cellparts.core.io.cells import read_cells
from cellparts.core.model import Cells
from cellparts.core.model.messages import count
from cellparts.core.panels.rna import EMBEDDED_CELLS, embedded_cells

from .cache import compute_once
from .commands import option_words
from .controls import remembered, select
from .problems import answered
from .text import show_notes
from .uploads import upload

_OWN = "own"


@dataclass(frozen=True)
class PickedCells:
    """Single cells, with the ``files`` (or the embedded set's name) and ``options`` that a command needs."""

    cells: Cells
    files: list[str]
    options: list[object]

    @property
    def words(self) -> list[object]:
        """The files, then their options."""
        return [*self.files, *self.options]


def choose_cells(key: str) -> PickedCells | None:
    """The chosen cells, or None while they wait for files. Every page shares the uploads."""
    name = select("Single cells", {**EMBEDDED_CELLS, _OWN: "Your own cells"}, f"cells {key}")
    return _uploaded() if name == _OWN else PickedCells(embedded_cells(name), [name], [])


def _uploaded() -> PickedCells | None:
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
    columns = {"label_column": label_column, "donor_column": donor_column}

    def read(**answers: str) -> Cells:
        options: dict[str, Any] = columns | answers
        return compute_once(
            "uploaded cells",
            (files, sheet, options),
            lambda progress: read_cells(files, sheet, progress=progress, **options),
            "Reading the cells",
            keep=1,
        )

    cells, answers = answered("cells", (files, sheet, columns), read)
    size = f"{count(len(cells.sheet), 'cell')} of {count(cells.labels.nunique(), 'type')}"
    with st.expander(f"Read {size}, on {count(len(cells.genes), 'gene')}", icon=":material/check_circle:"):
        show_notes(cells.notes)
    options = option_words({"labels": sheet and sheet.name, **columns, **answers})
    return PickedCells(cells, [file.name for file in files], options)


def _column_name(label: str) -> str | None:
    hint = "Found automatically"
    return remembered(st.text_input, label, f"cells {label}", "", placeholder=hint).strip() or None
