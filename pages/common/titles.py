"""Protocols under the names that people read. Identifiers belong in the commands."""

from collections.abc import Sequence
from dataclasses import replace

from cellparts.core.methods import get_method
from cellparts.core.model import Protocol
from cellparts.core.model.protocol import PanelRecipe

from . import state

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


def titled(protocols: Sequence[Protocol]) -> list[Protocol]:
    """The protocols, named for one chart: by their methods alone if they share a panel."""
    one_panel = len({protocol.panel_name for protocol in protocols}) == 1
    return [
        replace(it, name=get_method(str(it.method)).title if one_panel else protocol_title(it))
        for it in protocols
    ]
