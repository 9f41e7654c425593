"""A panel or a trained model on a page: its finding, its record, and the ways to keep it."""

from collections.abc import Callable, Collection
from typing import Any

import streamlit as st

from cellparts.core.builders.quality import describe_quality
from cellparts.core.builders.tables import Quality, SizeCurve, Thresholds
from cellparts.core.builders.trained import describe_model
from cellparts.core.figures.cell_types import markers_chart
from cellparts.core.figures.panel_quality import confusion_chart, size_curve_chart
from cellparts.core.model import Panel, PanelTables, Protocol
from cellparts.core.model.tree import TREE
from cellparts.core.panels.describe import facts, remarks
from cellparts.core.panels.store import EXTENSION, panel_bytes

from . import state
from .cache import content_key, progress_bar
from .controls import select
from .text import plain, show_notes
from .widgets import download, show_chart, show_table
from .workspace import workspace

_MOST_ASKED = 24


def make_on_request(action: str, make: Callable[..., Panel], *inputs: Any, **options: Any) -> Panel | None:
    """The panel that ``make`` gave for these arguments, or a button that makes and keeps it."""
    work, key = workspace(), content_key((make, inputs, options))
    if (name := work.made.get(key)) in work.panels:
        return work.panels[name]
    place = st.empty()
    if not place.button(action, type="primary", icon=":material/play_arrow:"):
        return None
    with progress_bar("Working") as progress:
        panel = state.add_panel(make(*inputs, progress=progress, **options))
    work.made[key] = panel.name
    place.empty()
    return panel


def show_panel(panel: Panel, *, benchmark: Callable[[], None] | None = None) -> None:
    """A panel's headline, buttons, charts and record. ``benchmark`` is the action of a further button."""
    st.subheader(plain(panel.title or panel.name), anchor=False)
    summary = f"{len(panel.features):,} markers for {len(panel.cell_types)} cell types."
    st.markdown(plain(" ".join([summary, *describe_quality(panel)])))
    if panel.name in workspace().panels and (said := remarks(panel)):
        st.caption(plain(" ".join(said)))
    _show_buttons(panel, benchmark)
    recorded: dict[str, type[PanelTables]] = {
        "Accuracy by size": SizeCurve,
        "Recognition": Quality,
        "Thresholds": Thresholds,
    }
    names = [title for title, tables in recorded.items() if tables.find(panel)]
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
            show_table(Quality.of(panel).recognition, "recognition", shares)
    if "Thresholds" in tabs:
        with tabs["Thresholds"]:
            show_table(Thresholds.of(panel).thresholds, "thresholds", {"min_difference": "%.3f"})
    if "Markers" in tabs:
        with tabs["Markers"]:
            for number, stage in enumerate(panel.stages, 1):
                show_chart(markers_chart(stage), f"markers-{number}")
    with tabs["About"]:
        if "accuracy" in panel.tables:
            show_table(panel.tables["accuracy"], "panel-accuracy")
        show_record(panel)


def show_model(model: Panel) -> None:
    """A trained model's headline, and buttons that use or download it."""
    badge = ":orange-badge[Simulated data] " if model.provenance.simulated else ""
    st.markdown(f"{badge}**{plain(describe_model(model))}**")
    _show_buttons(model)


def show_record(panel: Panel) -> None:
    """How it was made, and its notes."""
    st.markdown("  \n".join(f"**{heading}:** {plain(text)}" for heading, text in facts(panel).items()))
    show_notes(remarks(panel))


def _show_buttons(panel: Panel, benchmark: Callable[[], None] | None = None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Use on my cohort", type="primary", icon=":material/arrow_forward:"):
            _use(panel)
        if benchmark and st.button("Benchmark it", icon=":material/speed:"):
            benchmark()
        download("Panel file", lambda: panel_bytes(panel), f"{panel.name}{EXTENSION}")
        if panel.name in workspace().panels:
            st.caption(plain(f"Kept in this tab as {panel.name}. Download the file to keep it for good."))


def _use(panel: Panel) -> None:
    """Without a cohort of the user's, a panel waits for one; but a simulated panel can run on the demo."""
    if state.is_demo() and panel.provenance.simulated and panel.modality == "methylation":
        workspace().study.protocol = Protocol(panel.name)
    else:
        state.use_panel(panel.name)
    st.switch_page("pages/samples.py" if workspace().next_panel == panel.name else "pages/composition.py")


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
                answers[name] = select(plain(name), titles, f"meaning {key} {name}")
    return {name: meaning for name, meaning in answers.items() if meaning}
