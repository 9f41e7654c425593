"""Saying which cell type an unfamiliar column stands for."""

from collections.abc import Collection, Mapping

from ..model import InputError, Panel
from ..model.messages import choose
from ..model.tree import TREE, classify


def place_columns(columns: Collection[str], cell_types: Mapping[str, str] | None) -> dict[str, str]:
    """The user's statements, such as ``{"OC lines": "tumour"}``, as a panel's ``tree``."""
    tree = {}
    for column, meaning in (cell_types or {}).items():
        node = classify(str(meaning))
        if node is None:
            raise InputError(f"'{meaning}' is not a known cell type. Choose from: {', '.join(TREE)}.")
        tree[choose(str(column), columns, "cell type")] = node.key
    return tree


def unfamiliar(panel: Panel) -> list[str]:
    """The panel's cell types that have no place in the tree."""
    return [name for name in panel.cell_types if panel.place(name) is None]
