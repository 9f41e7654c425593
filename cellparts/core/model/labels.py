"""What each cell type is called and coloured, the same in every chart and sentence."""

from collections import Counter
from collections.abc import Iterable
from itertools import cycle

from .panel import Panel
from .tree import TREE, CellType, classify, is_detailed

EPITHELIUM_OR_TUMOUR = "Epithelium, including any tumour"

_SPARE_COLOURS = ("#882255", "#999933", "#AA4499", "#117733", "#CC6677", "#DDCC77", "#661100", "#777777")


def places(columns: Iterable[str], panel: Panel | None = None) -> dict[str, CellType | None]:
    """Each column's node in the tree, in stacking order, with unfamiliar names last."""
    found = {column: panel.place(column) if panel else classify(column) for column in columns}
    rank: dict[CellType | None, int] = {node: position for position, node in enumerate(TREE.values())}
    return dict(sorted(found.items(), key=lambda item: rank.get(item[1], len(rank))))


def immune_types(columns: Iterable[str], panel: Panel | None = None) -> list[str]:
    """The columns that the tree places among the immune cells, in the order given."""
    place = panel.place if panel else classify
    return [name for name in columns if (node := place(name)) and node.within("immune")]


def tumour_types(columns: Iterable[str], panel: Panel | None = None) -> list[str]:
    """The columns that stand for tumour, in the order given."""
    place = panel.place if panel else classify
    return [name for name in columns if place(name) == TREE["tumour"]]


def type_labels(columns: Iterable[str], panel: Panel | None = None) -> dict[str, str]:
    """A readable, distinct label for each column, in stacking order.

    A column keeps its own name where the tree's would lose something, or read as a total. A panel
    with no tumour column books tumour as epithelium, and the label says so.
    """
    nodes = places(columns, panel)
    shared = Counter(step for node in nodes.values() if node for step in node.lineage)
    hides_tumour = panel is not None and not tumour_types(panel.cell_types, panel)

    def label(column: str, node: CellType | None) -> str:
        exact = (
            node is not None and node == classify(column) and shared[node] == 1 and not is_detailed(column)
        )
        if hides_tumour and node == TREE["epithelium"]:
            return EPITHELIUM_OR_TUMOUR if exact else f"{column}, including any tumour"
        return node.label if node and exact else column

    return {column: label(column, node) for column, node in nodes.items()}


def type_colours(columns: Iterable[str], panel: Panel | None = None) -> dict[str, str]:
    """A colour for each column, in stacking order. Columns that share a node take tints of its colour."""
    spare = cycle(_SPARE_COLOURS)
    seen: Counter[CellType] = Counter()
    colours = {}
    for column, node in places(columns, panel).items():
        if node is None:
            colours[column] = next(spare)
        else:
            colours[column] = _tint(node.colour, 1 - 0.65 ** seen[node])
            seen[node] += 1
    return colours


def in_sentence(label: str) -> str:
    """A label as it reads inside a sentence: "tumour" and "immune cells", but "B cells"."""
    if label == TREE["immune"].label:
        return "immune cells"
    common_noun = label.startswith("Non-") or (classify(label) and label[1:2].islower())
    return label[0].lower() + label[1:] if common_noun else label


def _tint(colour: str, white: float) -> str:
    return "#" + bytes(round(part + (255 - part) * white) for part in bytes.fromhex(colour[1:])).hex().upper()
