"""Browse and download reference panels, import a signature, or build a panel from pure profiles."""

import pandas as pd
import streamlit as st

from cellparts.core.io.catalogue import entries
from cellparts.core.panels.library import list_panels
from pages.common import state
from pages.common.catalogue import fetched
from pages.common.panel_view import show_panel
from pages.common.pickers import synced_select
from pages.common.shell import page
from pages.common.widgets import plain, show_command, show_table
from pages.parts.panels.building import build_from_cells_part, build_part
from pages.parts.panels.importing import import_part

_WHERE = {"embedded": "Included", "catalogue": "Downloaded", "yours": "Saved by you"}


def catalogue_part() -> None:
    listed, own = list_panels(), state.own_panels()
    waiting = listed.index[~listed["ready"] & (listed["origin"] == "catalogue")]
    st.markdown(
        f"**{listed['ready'].sum() + len(own)} panels are ready**"
        + (f", and {len(waiting)} published ones are a download away." if len(waiting) else ".")
        + " The real ovarian panels come in through Import."
    )
    titles = {name: panel.title or name for name, panel in own.items()} | listed["title"].to_dict()
    name = synced_select("Panel", titles, None, "shown panel")
    with st.expander("All panels, side by side"):
        where = listed["origin"].map(_WHERE).mask(listed.index.isin(waiting), "To download")
        columns = {"Panel": listed["title"], "Where": where, "Markers": listed["features"]}
        columns |= {heading.capitalize(): listed[heading] for heading in ("modality", "tissue", "licence")}
        show_table(pd.DataFrame(columns), "panels")
    if name in state.panels():
        show_panel(state.panels()[name])
    elif name in waiting:
        fetched(name, key="catalogue")
    else:
        st.error(plain(titles[name]), icon=":material/error:")
    fetching = [["panel", "fetch", name]] if name in entries() else []
    show_command(*fetching, ["panel", "show", state.panel_word(name)])


with page("Panels", "A panel holds the cell-type profiles that samples are compared with."):
    parts = {
        "Catalogue": catalogue_part,
        "Import": import_part,
        "Build": build_part,
        "Build from single cells": build_from_cells_part,
    }
    parts[synced_select("Part", {name: name for name in parts}, None, "panels part", buttons=True)]()
