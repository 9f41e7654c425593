"""The Import part of the Panels page."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.io.files import ChoiceError
from cellparts.core.io.samples import SCALES
from cellparts.core.io.upload import Upload
from cellparts.core.model import Panel
from cellparts.core.panels.guides import GUIDES
from cellparts.core.panels.importing import slug
from cellparts.core.panels.naming import unfamiliar

from ...common.command_options import option_words
from ...common.panel_view import ask_cell_types, show_panel
from ...common.pickers import synced_select
from ...common.widgets import compute_once, plain, show_command, upload

_ANY = "any"


def import_part() -> None:
    """Upload a signature, correct how it is read, and see the panel."""
    kinds = {_ANY: "Any signature table, or a panel file", **{name: it.title for name, it in GUIDES.items()}}
    kind = synced_select("What to import", kinds, None, "import kind")
    if guide := GUIDES.get(kind):
        st.markdown(
            "This signature is not ours to ship, but takes a minute to bring.\n\n"
            f"1. Open [{guide.address}]({guide.address}).\n2. {plain(guide.find)}\n"
            f"3. Drop `{guide.file}` below, as it is."
        )
    about = "Features × cell types or the other way round: CSV, TSV, Excel, Parquet, RDS, RData or .panel."
    files = upload("Signature", f"signature {kind}", help=about)
    if not files:
        return
    options, second = _settings(files[0], None if kind == _ANY else kind)
    try:
        panel = _imported(files[0], second, options)
    except ChoiceError as error:
        tables = {name: name for name in error.choices}
        options["table"] = synced_select("Which table is the signature?", tables, None, "signature table")
        panel = _imported(files[0], second, options)
    if meanings := ask_cell_types(unfamiliar(panel), "import"):
        panel = _imported(files[0], second, options := {**options, "cell_types": meanings})
    show_panel(panel, new=True)
    named = {**options, "name": panel.name, "second": second and second.name}
    show_command(["panel", "import", files[0].name, *option_words(named)])


def _settings(file: Upload, guided: str | None) -> tuple[dict[str, Any], Upload | None]:
    with st.expander("Name, scale and second stage"):
        with st.container(horizontal=True):
            name = guided or st.text_input("Name", key=f"import name {file.name}", persist_state="session")
            tissue = st.text_input("Tissue", key=f"import tissue {file.name}", persist_state="session")
            scales = {"": "Automatic", **{scale: scale for scale in SCALES}}
            about = "Percentages and M-values are recognised. 1 − β looks like β, so it must be chosen here."
            scale = synced_select("Scale", scales, None, f"import scale {file.digest}", help=about)
        about = "A further signature that splits one column, usually the immune one, into subtypes."
        second = next(iter(upload("Second stage (optional)", "second stage", help=about)), None)
        split = second and st.text_input("The column that it splits", placeholder="The immune one")
    options = {"name": name.strip() and slug(name), "tissue": tissue.strip(), "scale": scale, "split": split}
    return {option: value for option, value in options.items() if value}, second


def _imported(file: Upload, second: Upload | None, options: dict[str, Any]) -> Panel:
    return compute_once(
        "imported",
        (file, second, repr(options)),
        lambda _: cellparts.import_panel(file, second=second, **options),
        "Reading the signature",
    )
