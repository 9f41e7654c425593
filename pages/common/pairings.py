"""Several protocols on one page, under the names that people read. Identifiers belong in the commands."""

from collections.abc import Sequence
from dataclasses import replace

from cellparts.core.benchmark.engine import pairings
from cellparts.core.methods import get_method, methods
from cellparts.core.model import Protocol
from cellparts.core.model.protocol import PanelRecipe

from . import state
from .commands import option_words, panel_word
from .controls import multiselect

_MARKERS = {
    "pairwise": "Pairwise markers",
    "one-vs-all": "One-against-all markers",
    "compact": "Compact assay",
    "cove": "All informative markers",
}


def protocol_title(protocol: Protocol) -> str:
    """Its panel and method, unless it has a name of its own, as a published protocol does."""
    if protocol.name not in ("", Protocol(protocol.panel, protocol.method).label):
        return protocol.name
    panel, title = protocol.panel, state.panel_title(protocol.panel_name)
    if isinstance(panel, PanelRecipe) and not panel.replaces:
        per_pair = panel.settings.get("per_pair")
        title = _MARKERS[panel.strategy] + (f", {per_pair:,} a pair" if per_pair else "")
    return f"{title} + {get_method(str(protocol.method)).title}"


def pick_pairings(key: str, further_methods: Sequence[str] = ()) -> tuple[list[Protocol], list[object]]:
    """Each chosen panel with each chosen method, starting from the protocol in use; and the same as flags."""
    samples, current = state.samples(), state.protocol()
    titles = {
        name: state.panel_title(name)
        for name, panel in state.panels(samples.modality).items()
        if samples.simulated or not panel.provenance.simulated
    }
    names = multiselect("Panels", titles, f"{key} panels", [current.panel_name])
    panels = [state.panel(name) for name in names]
    offered = {method.name: method.title for panel in panels for method in methods(panel)}
    first = dict.fromkeys([str(current.method), *further_methods])
    chosen = multiselect("Methods", offered, f"{key} methods", first, placeholder="All") or list(offered)
    # Protocols that share one panel go by their methods alone.
    protocols = [
        replace(it, name=protocol_title(it) if panels[1:] else get_method(str(it.method)).title)
        for it in pairings(panels, chosen)
    ]
    return protocols, option_words({"panel": list(map(panel_word, names)), "method": chosen})
