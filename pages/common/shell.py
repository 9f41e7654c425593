"""The frame around every page: navigation, title, and errors as plain messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from . import browser_tab, tour
from .problems import errors_shown
from .workspace import workspace

_HERE = Path(__file__).parent

SECTIONS = {
    "": {"home": ("Home", "home")},
    "Your cohort": {
        "samples": ("Samples", "upload_file"),
        "composition": ("Composition", "stacked_bar_chart"),
        "patient": ("Patient", "person"),
        "purity": ("Purity", "water_drop"),
        "differences": ("Differences", "difference"),
    },
    "Research": {
        "cell_types": ("Cell types", "scatter_plot"),
        "panels": ("Panels", "view_list"),
        "benchmark": ("Benchmark", "speed"),
        "compare": ("Compare", "compare_arrows"),
        "train": ("Train", "model_training"),
    },
}

_STYLE = f"<style>{(_HERE / 'style.css').read_text('utf-8')}</style>"


def run_app() -> None:
    """Draw the frame and run the page that the address names."""
    current = _frame()
    with st.container(key="unseen"):
        connected = browser_tab.connect()
    if connected:
        current.run()


@contextmanager
def page(title: str, lead: str) -> Iterator[None]:
    """Wrap a page's body: ``with page("Title", "What it answers."):``."""
    # AppTest runs a file in pages/ without app.py, until navigation has been declared.
    if "framed" not in st.session_state:
        _frame()
        st.rerun()
    if st.session_state.get("visit") != title:
        workspace().cache.pop("panel list", None)  # another tab or the CLI may have added one
    st.session_state.update({"visit": title, "problems drawn": 0})
    tour.show_step()
    sidebar = st.sidebar.container(gap="xsmall")
    with st.container(gap="xsmall"):
        st.title(title, anchor=False)
        st.caption(lead)
    st.session_state["progress place"] = st.container(key="progress").empty()
    with sidebar:
        saving = st.button("Save the analysis", icon=":material/save:", type="tertiary")
        _show_workspace_buttons()
    if saving:
        with errors_shown():
            _offer_saving()
    with errors_shown():
        yield


def _show_workspace_buttons() -> None:
    work = workspace()
    if work.study.cohort.example and work.earlier and work.tour_step is None:
        st.button("Back to your data", icon=":material/undo:", type="primary", on_click=work.undo)
    if st.button("Clear everything", icon=":material/delete:", type="tertiary"):
        _confirm_clearing()


def _offer_saving() -> None:
    from .saving import saver, show_save_button  # slow to import, and Home needs neither

    # The cohort is fitted here, because a dialog cannot draw the page's progress bar.
    st.dialog("Save the analysis")(show_save_button)(saver())


@st.dialog("Clear everything?")
def _confirm_clearing() -> None:
    st.write("This forgets the files, panels, pinned runs and settings of this tab. It cannot be undone.")
    if st.button("Clear", type="primary"):
        browser_tab.clear()
        st.rerun()


def _frame() -> st.Page:
    st.session_state["framed"] = True
    st.set_page_config(page_icon=str(_HERE / "icon.svg"), layout="wide", initial_sidebar_state=220)
    st.logo(str(_HERE / "logo.svg"), icon_image=str(_HERE / "icon.svg"), size="large")
    st.html(_STYLE)
    menu = {
        section: [
            st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=name == "home")
            for name, (title, icon) in entries.items()
        ]
        for section, entries in SECTIONS.items()
    }
    return st.navigation(menu, expanded=True)
