"""The Benchmark page's settings."""

from dataclasses import replace
from typing import Any

import streamlit as st

from cellparts.core.benchmark.held_out_mixtures import Mixer
from cellparts.core.benchmark.protocols import gather_protocols
from cellparts.core.benchmark.scenario import MOST_MIXTURES, USUAL_CAP, Scenario
from cellparts.core.benchmark.study import named_protocols
from cellparts.core.model import Panel, Protocol, Reference
from cellparts.core.model.labels import tumour_types
from cellparts.core.model.messages import listing
from cellparts.core.model.samples import are_among
from cellparts.core.model.tree import classify

from ...common import state
from ...common.cache import once
from ...common.commands import panel_word
from ...common.controls import multiselect, number, remembered, select
from ...common.pairings import protocol_title
from ...common.text import plain
from ...common.workspace import workspace

_AT_FIRST = ["pairwise + rpc", "one-vs-all + rpc"]
"""Quick enough for the slider. A user's reference starts with the first alone, which asks least of it."""

# By field of the scenario: its least and largest value, its step, and what it means.
_NUMBERS: dict[str, tuple[Any, ...]] = {
    "mixtures": (10, MOST_MIXTURES, 100, "In all, shared among the repeats."),
    "repeats": (1, 20, 1, "Each holds out other donors and builds its own panel."),
    "concentration": (0.05, 50.0, 0.25, "Of the Dirichlet. Under 1, a few types dominate each mixture."),
    "noise": (0.0, 0.5, 0.01, "Standard deviation added to betas, or to log expression."),
    "seed": (0, 2**32 - 1, 1, "The same seed gives the same mixtures."),
}


def pick_protocols(reference: Reference) -> tuple[list[Protocol], list[str]]:
    """The protocols to run, and the command-line words that name them."""
    menu = once(_menu, slot="protocols", keep=1)(reference, list(state.panels().values()))
    chosen = multiselect(
        "Protocols to compare (panel + method)",
        {name: protocol.label for name, (protocol, _) in menu.items()},
        *_remembered_protocols(reference),
        placeholder="A panel, or a way to build one, and a method",
    )
    return [menu[name][0] for name in chosen], [word for name in chosen for word in menu[name][1]]


def benchmark_panel(reference: Reference, panel: Panel) -> None:
    """Add a panel to the protocols that are run on its reference, and go to its results."""
    controls, (key, first) = workspace().controls, _remembered_protocols(reference)
    added = {
        name: it.label for name, (it, words) in _menu(reference, [panel]).items() if words[0] == "--panel"
    }
    controls[key] = list(dict.fromkeys([*controls.get(key, first), *added]))
    controls.update({"benchmark mode": "profiles", "shown protocol": next(iter(added.values()), "")})
    st.switch_page("pages/benchmark.py")


def pick_scenario(mixer: Mixer) -> Scenario:
    """The immune cap in view, and every other setting one click away."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        slider, bound = st.container(), st.container(width="content")
        with st.popover("More settings", icon=":material/tune:"):
            scenario = _more_settings(mixer)
    notes = mixer.left_out(scenario)
    if mixer.can_cap(scenario):
        with slider:
            about = "The share of all cells that the immune types make up together."
            cap = percent_slider(
                "Immune cap", "immune cap", USUAL_CAP, min_value=1, max_value=100, help=about
            )
        with bound:
            exact = select("Bound", ["At most", "Exactly"], "bound", buttons=True) == "Exactly"
        scenario = replace(scenario, immune_cap=cap, exact=exact)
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


def percent_slider(label: str, key: str, share: float, **style: Any) -> float:
    """A share from 0 to 1, shown in percent."""
    return remembered(st.slider, label, key, round(100 * share), format="%d%%", **style) / 100


def _remembered_protocols(reference: Reference) -> tuple[str, list[str]]:
    """The key under which the choice is kept, and the choice at first."""
    return f"benchmark protocols {reference.name}", _AT_FIRST if reference.simulated else _AT_FIRST[:1]


def _menu(reference: Reference, panels: list[Panel]) -> dict[str, tuple[Protocol, list[str]]]:
    """By name, each protocol that suits the reference, and its command-line words."""
    menu = {
        name: (replace(protocol, name=protocol_title(protocol)), ["--protocol", name])
        for name, protocol in named_protocols(reference).items()
    }
    for panel in panels:
        held = are_among(panel.features, reference.values.index)
        if panel.modality == reference.modality and held.mean() > 0.5:
            (protocol,) = gather_protocols(reference, panels=panel)
            name = f"{protocol.label} (your panel)" if protocol.label in menu else protocol.label
            menu[name] = replace(protocol, name=protocol_title(protocol)), ["--panel", panel_word(panel.name)]
    return menu


def _more_settings(mixer: Mixer) -> Scenario:
    types = mixer.cell_types
    left, right = st.container(width=520).columns(2)
    with left:
        settings = {
            name: number(name.capitalize(), f"scenario {name}", getattr(Scenario, name), *limits, help=about)
            for name, (*limits, about) in _NUMBERS.items()
        }
    with right:
        if tumour := tumour_types(types):
            titles = {
                "all": f"All {len(types)} types",
                "normal": f"{len(types) - len(tumour)} types, no tumour",
            }
            settings["without"] = tumour if select("Mix", titles, "mixed types") == "normal" else ()
        settings["missing_type"] = select("Missing from the panel", types, "missing type", none="Nothing")
        settings["missing_probes"] = percent_slider(
            "Missing probes", "missing probes", 0, max_value=95, step=5
        )
        titles = {"held out": "Donors held out", "overlap": "The paper's overlap (in-sample)"}
        about = "Biskup et al. 2024 mixed averages of the profiles that built the panel, which flatters it."
        settings["overlap"] = select("Design", titles, "design", help=about) == "overlap"
        if unfamiliar := [name for name in types if classify(name) is None]:
            settings["immune"] = multiselect("Also count as immune", unfamiliar, "also immune")
    return Scenario(**settings)
