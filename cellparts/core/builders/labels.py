"""Which labels of a reference stand for cell types to build on."""

import re
from collections.abc import Collection, Mapping

import pandas as pd

from ..model import InputError, LimitError
from ..model.messages import choose, listing
from ..model.tree import TREE, classify

MOST_TYPES = 60

_MIXED_BLOOD = re.compile(r"whole ?blood|\b(wbc?|pbmcs?|buffy)\b")
_MIXED = re.compile(r"\b(mix|mixed|mixtures?|bulk|unsorted)\b")
_MAIN_PARTS = {
    "immune": ("lymphocyte", "myeloid"),
    "lymphocyte": ("t", "b"),
    "myeloid": ("monocyte", "granulocyte"),
    "granulocyte": ("neutrophil", "eosinophil"),
    "t": ("cd4", "cd8"),
    "b": ("b-naive", "b-memory"),
    "cd4": ("cd4-naive", "cd4-memory"),
    "cd8": ("cd8-naive", "cd8-memory"),
}
"""The subtypes that make up nearly all of a type."""


def blends(types: Collection[str]) -> list[str]:
    """The labels that stand for a blend of the others: whole blood beside sorted blood, T beside CD4 and CD8.

    In a panel a blend takes its parts' shares, and in a mixture it makes their true shares wrong.
    """
    keys = {name: node.key for name in types if (node := classify(name))}
    sorted_blood = [name for name, key in keys.items() if key != "immune" and TREE[key].within("immune")]

    def has_parts(key: str) -> bool:
        return key in _MAIN_PARTS and all(
            part in keys.values() or has_parts(part) for part in _MAIN_PARTS[key]
        )

    def is_blend(name: str) -> bool:
        words = re.sub(r"[^a-z]+", " ", name.casefold())
        mixed_blood = _MIXED_BLOOD.search(words) and len(sorted_blood) > 1
        return bool(_MIXED.search(words) or mixed_blood or has_parts(keys.get(name, "")))

    found = list(filter(is_blend, types))
    return found if len(types) - len(found) > 1 else []


def blend_note(labels: Collection[str]) -> str:
    """Why these labels were left out."""
    return f"Left out {listing(labels)}: a blend of the other cell types is not a type of its own."


def usable_labels(
    labels: pd.Series, name: str, leave_out: Collection[str], tree: Mapping[str, str]
) -> tuple[pd.Series, list[str]]:
    """The labels of the profiles to build on, and notes. A blend stays if ``tree`` places it."""
    if labels.isna().any():
        unlabelled = listing(labels.index[labels.isna()])
        raise InputError(f"These profiles of {name} have no cell type: {unlabelled}. Label or remove them.")
    notes = []
    wanted_out = [leave_out] if isinstance(leave_out, str) else leave_out
    if unwanted := [choose(label, labels.unique(), "cell type") for label in wanted_out]:
        labels = labels[~labels.isin(unwanted)]
        notes.append(f"Left out the profiles of {listing(unwanted)}.")
    if blended := [label for label in blends(labels.unique()) if label not in tree]:
        labels = labels[~labels.isin(blended)]
        notes.append(blend_note(blended))
    sizes = labels.value_counts(sort=False)
    _check_sizes(sizes, name)
    if len(lone := sizes.index[sizes == 1]):
        notes.append(f"Only one profile stands for {listing(lone)}; its spread is borrowed.")
    return labels, notes


def _check_sizes(sizes: pd.Series, name: str) -> None:
    if len(sizes) < 2:
        raise InputError(
            f"A panel needs at least two cell types, and {name} has {listing(sizes.index) or 'none'}."
        )
    if sizes.max() < 2:
        raise InputError(
            f"{name} has one profile per cell type ({listing(sizes.index)}), so nothing shows how "
            "individuals vary. Give two or more of each type, or import the table as a finished signature."
        )
    if len(sizes) > MOST_TYPES:
        raise LimitError(
            f"The labels name {len(sizes)} cell types, such as {listing(sizes.index, 3)}, and the limit is "
            f"{MOST_TYPES}. Check that the label column holds cell types."
        )
