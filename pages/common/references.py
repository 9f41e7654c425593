"""Choosing individual pure profiles: simulated, from the catalogue, or uploaded with their labels."""

from dataclasses import replace
from typing import Any

import streamlit as st

from cellparts.core.builders.references import REFERENCES, load_reference
from cellparts.core.io.catalogue import entries
from cellparts.core.io.sheets import read_sheet
from cellparts.core.io.upload import Upload
from cellparts.core.model import Reference
from cellparts.core.model.messages import listing

from .cache import compute_once
from .commands import option_words
from .controls import remembered, select
from .problems import answered, fetched
from .text import plain
from .uploads import upload
from .workspace import workspace

_OWN = "own"


def pick_reference() -> tuple[Reference, list[str]] | None:
    """The chosen reference and its command-line words, or None while it waits for files."""
    name = select("Reference", {**REFERENCES, _OWN: "Your own profiles"}, "reference")
    if name == _OWN:
        return _uploaded()
    if name in entries() and not fetched(name, key="reference"):
        return None
    reference = compute_once("named reference", name, lambda _: load_reference(name), "Loading the reference")
    return reference, ["--reference", name]


def titled_reference(reference: Reference) -> Reference:
    """The reference under a name that can stand in a sentence. An upload keeps its file's name."""
    title = REFERENCES.get(reference.name, "").partition(":")[0]
    return replace(reference, name=f"the {title.lower()}") if title else reference


def _uploaded() -> tuple[Reference, list[str]] | None:
    held = [workspace().uploads.get(f"reference {kind}", ()) for kind in ("profiles", "labels")]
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

    def read(**answers: str) -> Reference:
        options: dict[str, Any] = {"label_column": column or None, **answers}
        return compute_once(
            "uploaded reference",
            (files, sheet, options),
            lambda progress: load_reference(files, sheet, progress=progress, **options),
            "Reading the profiles",
            keep=1,
        )

    reference, answers = answered("reference", (files, sheet, column), read)
    named = {"reference": [file.name for file in files], "labels": sheet and sheet.name}
    return reference, list(map(str, option_words({**named, "label_column": column or None, **answers})))


def _label_column(sheet: Upload | None) -> str:
    if sheet is None:
        st.info("Add the label sheet. GEO series matrices may do without: name their field of cell types.")
        return remembered(st.text_input, "Field of cell types", "reference field", "").strip()
    columns = compute_once("label columns", sheet, lambda _: list(read_sheet(sheet).columns), keep=1)
    titles = {"": "Find it automatically", **{name: name for name in columns}}
    return select("Column of cell types", titles, "label column")
