"""Browse and download reference panels, import a signature, or build a panel from pure profiles."""

import pandas as pd
import streamlit as st

from cellparts.core.io.catalogue import entries
from pages.common import state
from pages.common.commands import panel_word, show_command
from pages.common.controls import select
from pages.common.panel_view import show_panel
from pages.common.problems import fetched
from pages.common.shell import page
from pages.common.text import plain
from pages.common.widgets import show_table
from pages.common.workspace import workspace
from pages.parts.panels.building import build_from_cells_part, build_part
from pages.parts.panels.importing import import_part

_WHERE = {"embedded": "Included", "catalogue": "Downloaded", "yours": "Saved by you"}


def catalogue_part() -> None:
    listed, own = state.listed_panels(), workspace().panels
    waiting = listed.index[~listed["ready"] & (listed["origin"] == "catalogue")]
    st.markdown(
        f"**{listed['ready'].sum() + len(own)} panels are ready**"
        + (f", and {len(waiting)} published ones are a download away." if len(waiting) else ".")
    )
    titles = {name: f"Yours: {name}" for name in own} | listed["title"].to_dict()
    name = select("Panel", titles, "shown panel")
    with st.expander("All panels, side by side"):
        where = listed["origin"].map(_WHERE).mask(listed.index.isin(waiting), "To download")
        columns = {
            "Panel": listed["title"],
            "Where": where,
            "Markers": listed["features"].replace({0: None, "": None}),
        }
        columns |= {heading.capitalize(): listed[heading] for heading in ("modality", "tissue", "licence")}
        show_table(pd.DataFrame(columns), "panels")
    if name in own or listed["ready"][name]:
        show_panel(state.panel(name))
    elif name in waiting:
        fetched(name, key="catalogue")
    else:
        st.error(plain(titles[name]), icon=":material/error:")
    fetching = [["panel", "fetch", name]] if name in entries() else []
    show_command(*fetching, ["panel", "show", panel_word(name)])


with page("Panels", "A panel holds the cell-type profiles that samples are compared with."):
    parts = {
        "Catalogue": catalogue_part,
        "Import": import_part,
        "Build": build_part,
        "Build from single cells": build_from_cells_part,
    }
    parts[select("Part", list(parts), "panels part", buttons=True)]()
