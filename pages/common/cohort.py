"""What the cohort pages share: which cohort is on screen, its grouping and its filter."""

from contextlib import suppress

import streamlit as st

from cellparts.core.explore.composition import group_names, passing
from cellparts.core.model import CellpartsError
from cellparts.core.model.messages import count

from . import state
from .controls import menu, menu_of_several, multiselect, popover
from .text import plain
from .workspace import workspace


def show_cohort_line() -> None:
    """Name the cohort in use, say so if it is simulated, and offer to undo its last change."""
    show_undo()
    with st.container(horizontal=True, vertical_alignment="center"):
        line = st.container(width="content")
        st.page_link("pages/samples.py", label="Use your own" if state.cohort().example else "Change files")
    held = state.result() if state.is_imported() else state.samples()
    state.display().forget_missing(held.sheet.columns)
    named = f"**{plain(state.cohort().example or held.name)}**: {count(len(held.sheet), 'sample')}"
    line.markdown(
        f":orange-badge[Simulated data] {named}, not patients." if held.simulated else f"{named}.",
        width="content",
    )


def show_undo() -> None:
    """What last replaced the user's files or panel, with a way back."""
    work = workspace()
    if work.change:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(f":material/info: {plain(work.change)}", width="stretch")
            st.button("Undo", icon=":material/undo:", on_click=work.undo)
            st.button("OK", on_click=setattr, args=(work.study, "change", ""))


def pick_group(label: str = "Group by") -> str | None:
    """The sheet column that groups the samples, on every page."""
    display, current = state.display(), state.group()
    columns = dict.fromkeys([*state.likely_groupings(), *state.sheet()])
    picked = menu(label, list(columns), "group", current, none="No groups")
    if picked != current:
        display.group = picked or ""
        display.compare = display.reference = display.among = None
    return picked


def pick_filter() -> None:
    """Values of any sheet columns to keep, on every page. A column with no value picked keeps everything."""
    display, sheet = state.display(), state.sheet()
    if not sheet.shape[1] or not (box := popover("Filter", "filter menu", "filter_alt")):
        return
    with box:
        controls = workspace().controls
        controls["filter columns"] = list(
            dict.fromkeys([*controls.get("filter columns", ()), *display.filters])
        )
        picked = {
            name: menu_of_several(
                plain(name),
                group_names(sheet, name),
                f"keep {name}",
                display.filters.get(name, ()),
                placeholder="All",
            )
            for name in multiselect("Keep samples by", list(sheet), "filter columns")
        }
    display.filters = {name: kept for name, kept in picked.items() if kept}


def show_filter_line() -> None:
    """Say which samples the filter keeps, if there is one."""
    if filters := state.display().filters:
        rule = " and ".join(f"{name} is {' or '.join(values)}" for name, values in filters.items())
        with suppress(CellpartsError):  # the page says why
            rule += f": {len(passing(state.sheet(), filters)):,} of {len(state.sheet()):,}"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f":blue-badge[:material/filter_alt: Filtered] {plain(f'Samples where {rule}.')}",
                width="content",
            )
            st.button("Show all", type="tertiary", on_click=filters.clear)
