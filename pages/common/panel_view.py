"""A panel or a trained model on a page: its finding, its record, and the ways to keep it."""

from collections.abc import Collection

import streamlit as st

from cellparts.core.builders.quality import describe_quality
from cellparts.core.builders.trained import describe_model
from cellparts.core.figures.cell_types import panel_heat_map
from cellparts.core.figures.panel_quality import confusion_chart, size_curve_chart
from cellparts.core.model import Panel
from cellparts.core.model.tree import TREE
from cellparts.core.panels.describe import facts, remarks
from cellparts.core.panels.store import EXTENSION, panel_bytes

from . import state
from .pickers import synced_select
from .widgets import download, plain, show_chart, show_notes, show_table

_MOST_ASKED = 24


def show_panel(panel: Panel, *, new: bool = False) -> None:
    """A panel's headline, buttons, charts and record. A ``new`` one is not yet among the session's."""
    st.subheader(plain(panel.title or panel.name), anchor=False)
    summary = f"{len(panel.features):,} markers for {len(panel.cell_types)} cell types."
    st.markdown(plain(" ".join([summary, *describe_quality(panel)])))
    if new and (said := remarks(panel)):
        st.caption(plain(" ".join(said)))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Use on my cohort", type="primary", icon=":material/arrow_forward:"):
            _use(state.add_panel(panel, use=False) if new else panel)
        _offer_file(panel, "Panel file", unsaved=new or panel.name in state.own_panels())
    measured = [
        ("Accuracy by size", "size_curve"),
        ("Recognition", "recognition"),
        ("Thresholds", "thresholds"),
    ]
    names = [title for title, table in measured if table in panel.tables]
    names += ["Markers", "About"] if panel.kind == "profiles" else ["About"]
    tabs = dict(zip(names, st.tabs(names, key=f"panel tabs {names}"), strict=True))
    if "Accuracy by size" in tabs:
        with tabs["Accuracy by size"]:
            st.caption("Noisy mixtures of held-out donors. The panel lists its CpGs most useful first.")
            show_chart(size_curve_chart(panel), "size-curve")
    if "Recognition" in tabs:
        with tabs["Recognition"]:
            st.caption(
                "Each donor is scored on a panel rebuilt without them, where their type has other donors."
            )
            show_chart(confusion_chart(panel), "confusion")
            shares = dict.fromkeys(["recognise_self", "recognise_other", "confused_share"], "percent")
            show_table(panel.tables["recognition"], "recognition", shares)
    if "Thresholds" in tabs:
        with tabs["Thresholds"]:
            show_table(panel.tables["thresholds"], "thresholds", {"min_difference": "%.3f"})
    if "Markers" in tabs:
        with tabs["Markers"]:
            for number, stage in enumerate(panel.stages, 1):
                show_chart(panel_heat_map(stage), f"markers-{number}")
    with tabs["About"]:
        if "accuracy" in panel.tables:
            show_table(panel.tables["accuracy"], "panel-accuracy")
        show_record(panel)


def show_model(model: Panel) -> None:
    """A trained model's headline, and buttons that add it to the session's panels or download it."""
    badge = ":orange-badge[Simulated data] " if model.provenance.simulated else ""
    st.markdown(f"{badge}**{plain(describe_model(model))}**")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Add to my panels", type="primary", icon=":material/add:"):
            name = state.add_panel(model, use=False).name
            st.toast(f"{plain(name)} is now offered wherever it fits a cohort.")
        _offer_file(model, "Model file", unsaved=True)


def show_record(panel: Panel) -> None:
    """How it was made, and its notes."""
    st.markdown("  \n".join(f"**{heading}:** {plain(text)}" for heading, text in facts(panel).items()))
    show_notes(remarks(panel))


def _use(panel: Panel) -> None:
    """A panel that cannot run on the demo leads to the page where a cohort is uploaded."""
    if state.cohort() == state.DEMO and not (panel.provenance.simulated and panel.modality == "methylation"):
        st.switch_page("pages/samples.py")
    state.choose(state.Choice(panel.name))
    st.switch_page("pages/composition.py")


def _offer_file(panel: Panel, label: str, *, unsaved: bool) -> None:
    download(label, lambda: panel_bytes(panel), f"{panel.name}{EXTENSION}")
    if unsaved:
        st.caption("It lasts as long as this browser session. Download the file to keep it.")


def ask_cell_types(names: Collection[str], key: str) -> dict[str, str]:
    """A menu for each unfamiliar name. Returns the answers, as ``cell_types`` takes them."""
    if not names:
        return {}
    titles = {"": "Something else", **{node.key: node.label for node in TREE.values()}}
    with st.expander("What do these names stand for? It sets colours and immune totals.", expanded=True):
        columns = st.columns(4)
        answers = {}
        for number, name in enumerate(list(names)[:_MOST_ASKED]):
            with columns[number % 4]:
                answers[name] = synced_select(plain(name), titles, None, f"meaning {key} {name}")
    return {name: meaning for name, meaning in answers.items() if meaning}
