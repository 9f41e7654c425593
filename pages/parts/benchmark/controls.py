"""The Benchmark page's settings."""

from dataclasses import replace
from typing import Any

import streamlit as st

from cellparts.core.benchmark.held_out_mixtures import Mixer
from cellparts.core.benchmark.protocols import gather_protocols
from cellparts.core.benchmark.scenario import MOST_MIXTURES, USUAL_CAP, Scenario
from cellparts.core.benchmark.study import named_protocols
from cellparts.core.model import Panel, Reference
from cellparts.core.model.messages import listing
from cellparts.core.model.protocol import Protocol
from cellparts.core.model.tree import TREE, classify

from ...common import state
from ...common.pickers import synced_select
from ...common.widgets import compute_once, plain

Menu = dict[str, tuple[Protocol, list[str]]]
"""By name, a protocol and its command-line words."""

_AT_FIRST = ["pairwise + rpc", "one-vs-all + rpc"]
"""Quick enough for the slider. A user's reference starts with the first alone, which asks least of it."""


def pick_protocols(reference: Reference) -> tuple[tuple[Protocol, ...], list[str]]:
    """The protocols to run, and the command-line words that name them."""
    panels = tuple(state.panels().values())
    menu = compute_once("protocols", (reference, panels), lambda _: _menu(reference, panels), keep=1)
    key, first = f"benchmark protocols {reference.name}", _AT_FIRST if reference.simulated else _AT_FIRST[:1]
    about = "Pick any to compare. Each is a panel, or a way to build one, and the method to run on it."
    with st.popover(f"Protocols ({len(st.session_state.get(key, first))})", key="protocol menu"):
        chosen = st.pills(
            about,
            list(menu),
            selection_mode="multi",
            default=first,
            format_func=plain,
            key=key,
            width=620,
            persist_state="session",
        )
    return tuple(menu[name][0] for name in chosen), [word for name in chosen for word in menu[name][1]]


def pick_scenario(mixer: Mixer) -> Scenario:
    """The immune cap in view, and every other setting one click away."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        slider, bound = st.container(), st.container(width="content")
        with st.popover("More settings", icon=":material/tune:"):
            scenario = _more_settings(mixer)
    notes = mixer.left_out(scenario)
    if mixer.can_cap(scenario):
        about = "The share of all cells that the immune types make up together."
        cap = slider.slider(
            "Immune cap",
            1,
            100,
            round(100 * USUAL_CAP),
            format="%d%%",
            key="immune cap",
            help=about,
            persist_state="session",
        )
        with bound:
            bounds = {"most": "At most", "exact": "Exactly"}
            exact = synced_select("Bound", bounds, None, "bound", buttons=True) == "exact"
        scenario = replace(scenario, immune_cap=cap / 100, exact=exact)
        mixed = mixer.mixed_types(scenario)
        if unknown := [name for name in mixed if not classify(name) and name not in scenario.immune]:
            notes.append(f"Not counted as immune: {listing(unknown)}. Change that under More settings.")
    elif mixer.immune_types(scenario):
        slider.caption(
            "Every cell type here is immune, so the immune fraction is always 100%. To vary it, add profiles "
            "of another type, such as tumour, to your files and label sheet."
        )
    else:
        slider.caption("No cell type here is known as immune. To cap some, name them under More settings.")
    if notes:
        st.caption(plain(" ".join(notes)))
    return scenario


def _menu(reference: Reference, panels: tuple[Panel, ...]) -> Menu:
    menu = {name: (protocol, ["--protocol", name]) for name, protocol in named_protocols(reference).items()}
    for panel in panels:
        if (
            panel.modality == reference.modality
            and (reference.values.index.get_indexer(panel.features) >= 0).mean() > 0.5
        ):
            (protocol,) = gather_protocols(reference, panels=panel)
            menu.setdefault(protocol.label, (protocol, ["--panel", state.panel_word(panel.name)]))
    return menu


def _more_settings(mixer: Mixer) -> Scenario:
    usual, types, reference = Scenario(), mixer.cell_types, mixer.reference
    tumour = tuple(name for name in types if classify(name) == TREE["tumour"])
    unfamiliar = [name for name in types if classify(name) is None]

    def number(label: str, name: str, low: float, high: float, step: float, about: str) -> dict[str, Any]:
        key = f"scenario {name}"
        return {
            name: st.number_input(
                label, low, high, getattr(usual, name), step, key=key, help=about, persist_state="session"
            )
        }

    settings: dict[str, Any] = {}
    left, right = st.container(width=520).columns(2)
    with left:
        settings |= number(
            "Mixtures", "mixtures", 10, MOST_MIXTURES, 100, "In all, shared among the repeats."
        )
        settings |= number(
            "Repeats", "repeats", 1, 20, 1, "Each holds out other donors and builds its own panel."
        )
        settings |= number(
            "Concentration",
            "concentration",
            0.05,
            50.0,
            0.25,
            "Of the Dirichlet. Under 1, a few types dominate each mixture.",
        )
        settings |= number(
            "Noise", "noise", 0.0, 0.5, 0.01, "Standard deviation added to betas, or to log expression."
        )
        settings |= number("Seed", "seed", 0, 2**32 - 1, 1, "The same seed gives the same mixtures.")
    with right:
        if tumour:
            rest = len(types) - len(tumour)
            titles = {"all": f"All {len(types)} types", "normal": f"{rest} types, no tumour"}
            settings["without"] = (
                tumour if synced_select("Mix", titles, None, "mixed types") == "normal" else ()
            )
        titles = {"": "Nothing", **{name: name for name in types}}
        settings["missing_type"] = (
            synced_select("Missing from the panel", titles, None, "missing type") or None
        )
        lost = st.slider(
            "Missing probes", 0, 95, 0, 5, format="%d%%", key="missing probes", persist_state="session"
        )
        titles = {"held out": "Donors held out", "overlap": "The paper's overlap (in-sample)"}
        about = "Biskup et al. 2024 mixed averages of the profiles that built the panel, which flatters it."
        settings["overlap"] = synced_select("Design", titles, None, "design", help=about) == "overlap"
        if unfamiliar:
            settings["immune"] = st.multiselect(
                "Also count as immune", unfamiliar, key=f"immune {reference.name}", persist_state="session"
            )
    return Scenario(**settings, missing_probes=lost / 100)
