"""From whatever the user gives as a panel to a ``Panel``."""

from typing import get_args

from ..model import InputError, Modality, Panel
from ..model.messages import choose
from ..model.protocol import PanelRecipe, Protocol
from .library import PanelSource, find_panel


def load_panel(panel: PanelSource, *, modality: Modality | None = None) -> Panel:
    """A panel from its name, a panel file, or a signature table (a file, or features × cell types).

    A catalogue panel must have been fetched first: loading never downloads. A table is read as
    ``import_panel`` reads it by default.
    """
    if (found := find_panel(panel)) is None:
        from .importing import import_panel, imported_apart  # Only a table needs the readers.

        assert not isinstance(panel, Panel)
        with imported_apart():
            found = import_panel(panel, modality=modality)
    if modality and choose(modality, get_args(Modality), "modality") != found.modality:
        raise InputError(f"Panel {found.name} is for {found.modality}, not {modality}. Choose another panel.")
    return found


def finished_panel(protocol: Protocol) -> Panel:
    """The panel of a protocol that needs no building."""
    if isinstance(protocol.panel, PanelRecipe):
        raise InputError(f"{protocol.label} builds its panel, so it needs a reference of pure profiles.")
    return load_panel(protocol.panel)
