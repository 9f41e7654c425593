"""Choosing individual pure profiles: simulated, from the catalogue, or uploaded with their labels."""

from dataclasses import replace

import streamlit as st

from cellparts.core.builders.references import REFERENCES, load_reference
from cellparts.core.io.catalogue import entries
from cellparts.core.io.sheets import read_sheet
from cellparts.core.io.upload import Upload
from cellparts.core.model import Reference
from cellparts.core.model.messages import listing

from .cache import once
from .commands import Picked
from .controls import remembered, select
from .problems import answered, fetched
from .text import plain
from .uploads import upload, upload_one
from .workspace import workspace

_OWN = "own"


def pick_reference() -> Picked[Reference] | None:
    """The chosen reference, or None while it waits for files."""
    name = select("Reference", {**REFERENCES, _OWN: "Your own profiles"}, "reference")
    if name == _OWN:
        return _uploaded()
    if name in entries() and not fetched(name, key="reference"):
        return None
    return Picked(once(load_reference, "Loading the reference")(name), [name], {})


def titled_reference(reference: Reference) -> Reference:
    """The reference under a name that can stand in a sentence. An upload keeps its file's name."""
    title = REFERENCES.get(reference.name, "").partition(":")[0]
    return replace(reference, name=f"the {title.lower()}") if title else reference


def _uploaded() -> Picked[Reference] | None:
    held = [workspace().uploads.get(f"reference {kind}", ()) for kind in ("profiles", "labels")]
    names = listing([file.name for files in held for file in files], 3)
    with st.expander(plain(f"Files: {names}") if all(held) else "Files", expanded=not all(held)):
        left, right = st.columns(2)
        with left:
            about = "One column for each purified sample. Of several files, the shared features are used."
            files = upload("Pure profiles", "reference profiles", help=about)
        with right:
            about = "Each profile's name and cell type. Columns donor, source and set are optional."
            sheet = upload_one("Label sheet", "reference labels", help=about)
        column = _label_column(sheet) if files else ""
    if not files or not (sheet or column):
        return None

    read = once(load_reference, "Reading the profiles", slot="uploaded reference", keep=1)
    reference, answers = answered(f"reference {column}", read, files, sheet, label_column=column or None)
    options = {"labels": sheet and sheet.name, "label_column": column or None, **answers}
    return Picked(reference, [file.name for file in files], options)


def _label_column(sheet: Upload | None) -> str:
    if sheet is None:
        st.info("Add the label sheet. GEO series matrices may do without: name their field of cell types.")
        return remembered(st.text_input, "Field of cell types", "reference field", "").strip()
    columns = once(read_sheet, keep=1)(sheet).columns
    return select("Column of cell types", columns, "label column", none="Find it automatically") or ""
