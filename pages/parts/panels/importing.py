"""The Import part of the Panels page."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.io.samples import SCALES
from cellparts.core.io.upload import Upload
from cellparts.core.model import Panel
from cellparts.core.panels.guides import GUIDES
from cellparts.core.panels.importing import slug
from cellparts.core.panels.naming import unfamiliar

from ...common import state
from ...common.cache import content_key, once
from ...common.commands import option_words, show_command
from ...common.controls import remembered, select
from ...common.panel_view import ask_cell_types, show_panel
from ...common.problems import answered
from ...common.text import plain
from ...common.uploads import upload_one
from ...common.workspace import workspace

_ANY = "any"


def import_part() -> None:
    """Upload a signature, correct how it is read, and see the panel."""
    kinds = {_ANY: "Any signature table, or a panel file", **{name: it.title for name, it in GUIDES.items()}}
    kind = select("What to import", kinds, "import kind")
    if guide := GUIDES.get(kind):
        st.markdown(
            "This signature is not ours to ship, but takes a minute to bring.\n\n"
            f"1. Open [{guide.address}]({guide.address}).\n2. {plain(guide.find)}\n"
            f"3. Drop `{guide.file}` below, as it is."
        )
    about = "Features × cell types or the other way round: CSV, TSV, Excel, Parquet, RDS, RData or .panel."
    if not (file := upload_one("Signature", f"signature {kind}", help=about)):
        return
    options, second = _settings(file)
    if guide and file.name.split(".")[0].casefold() != guide.file.split(".")[0].casefold():
        st.info(plain(f"This file is not {guide.file}, so it is imported under its own name."))
    elif guide and "name" not in options:
        options["name"] = kind
    read = once(cellparts.import_panel, "Reading the signature")
    panel, answers = answered("signature", read, file, second=second, **options)
    options |= answers
    if meanings := ask_cell_types(unfamiliar(panel), "import"):
        options["cell_types"] = meanings
    panel = _kept(file, read(file, second=second, **options))
    show_panel(panel)
    named = {**options, "name": panel.name, "second": second and second.name}
    show_command(["panel", "import", file.name, *option_words(named)])


def _kept(file: Upload, imported: Panel) -> Panel:
    """Keep the panel. It replaces an earlier reading of the same file, unless that has been used."""
    work = workspace()
    if (name := work.made.get(imported)) not in work.panels:
        draft = work.made.get(content_key(file))
        if draft in work.panels and not work.uses(draft):
            work.remove_panel(draft)
        name = work.made[imported] = work.made[content_key(file)] = state.add_panel(imported).name
    return work.panels[name]


def _settings(file: Upload) -> tuple[dict[str, Any], Upload | None]:
    with st.expander("Name, scale and second stage"):
        with st.container(horizontal=True):
            name = remembered(st.text_input, "Name", f"import name {file.name}", "")
            tissue = remembered(st.text_input, "Tissue", f"import tissue {file.name}", "")
            scales = {"": "Automatic", **{scale: scale for scale in SCALES}}
            about = "Percentages and M-values are recognised. 1 − β looks like β, so it must be chosen here."
            scale = select("Scale", scales, f"import scale {file.digest}", help=about)
        about = "A further signature that splits one column, usually the immune one, into subtypes."
        second = upload_one("Second stage (optional)", "second stage", help=about)
        split = second and st.text_input("The column that it splits", placeholder="The immune one")
    options = {"name": name.strip() and slug(name), "tissue": tissue.strip(), "scale": scale, "split": split}
    return {option: value for option, value in options.items() if value}, second
