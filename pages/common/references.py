"""Choosing individual pure profiles: simulated, from the catalogue, or uploaded with their labels."""

import streamlit as st

from cellparts.core.builders.references import REFERENCES, load_reference
from cellparts.core.io.catalogue import entries
from cellparts.core.io.sheets import read_sheet
from cellparts.core.io.upload import Upload
from cellparts.core.model import Reference
from cellparts.core.model.messages import listing

from .catalogue import fetched
from .pickers import synced_select
from .widgets import compute_once, plain, upload

_OWN = "own"


def pick_reference() -> tuple[Reference, list[str]] | None:
    """The session's reference and its command-line words, or None while it waits for files."""
    name = synced_select("Reference", {**REFERENCES, _OWN: "Your own profiles"}, None, "reference")
    if name == _OWN:
        return _uploaded()
    if name in entries() and not fetched(name, key="reference"):
        return None
    reference = compute_once("named reference", name, lambda _: load_reference(name), "Loading the reference")
    return reference, ["--reference", name]


def _uploaded() -> tuple[Reference, list[str]] | None:
    held = [st.session_state.get(f"files reference {kind}", ()) for kind in ("profiles", "labels")]
    names = listing([file.name for files in held for file in files], 3)
    with st.expander(plain(f"Files: {names}") if all(held) else "Files", expanded=not all(held)):
        left, right = st.columns(2)
        with left:
            about = "One column for each purified sample. Of several files, the shared features are used."
            files = upload("Pure profiles", "reference profiles", many=True, help=about)
        with right:
            about = "Each profile's name and cell type. Columns donor, source and set are optional."
            sheet = next(iter(upload("Label sheet", "reference labels", help=about)), None)
        column = _label_column(sheet) if files else ""
    if not files or not (sheet or column):
        return None
    reference = compute_once(
        "uploaded reference",
        (files, sheet, column),
        lambda progress: load_reference(files, sheet, label_column=column or None, progress=progress),
        "Reading the profiles",
        keep=1,
    )
    words = [word for file in files for word in ("--reference", file.name)]
    words += ["--labels", sheet.name] if sheet else []
    return reference, words + (["--label-column", column] if column else [])


def _label_column(sheet: Upload | None) -> str:
    if sheet is None:
        st.info("Add the label sheet. GEO series matrices may do without: name their field of cell types.")
        return st.text_input("Field of cell types", key="reference field", persist_state="session").strip()
    columns = compute_once("label columns", sheet, lambda _: list(read_sheet(sheet).columns), keep=1)
    titles = {"": "Find it automatically", **{name: name for name in columns}}
    return synced_select("Column of cell types", titles, None, "label column")
