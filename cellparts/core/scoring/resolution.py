"""Bring an estimate and a truth that name their cell types differently to one set of columns."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..model import InputError
from ..model.messages import listing
from ..model.tree import CellType, classify

Place = Callable[[str], CellType | None]
Lineages = dict[str, tuple[str, ...]]
"""By column, the labels from its main type down to itself."""

OTHER = "Other"
_WHOLE = 0.02
"""How far from one the shares of a whole sample may sum."""


@dataclass(frozen=True)
class Resolved:
    """Two tables with the same columns.

    Attributes:
        missing: types of the truth that the estimate lacks; their estimate is 0.
        extra: columns that only the estimate has; their truth follows from the rest summing to one.
    """

    estimate: pd.DataFrame
    truth: pd.DataFrame
    missing: list[str]
    extra: list[str]
    notes: tuple[str, ...]


def resolve(estimate: pd.DataFrame, truth: pd.DataFrame, *, place: Place, shares: bool) -> Resolved:
    """Compare each type at the finest level that both sides have, summing subtypes up to it.

    Shares are parts of a whole, so a type beside its own subtype is the rest of that type. Scores,
    and a truth that sums to over one, are nested: there a type includes its subtypes already.
    """
    known, found = _lineages(list(truth), list(estimate), place)
    totals = truth.sum(axis=1)
    nested = bool(totals.median() > 1 + _WHOLE)
    levels = _levels(known, found) | _levels(found, known)
    if not levels:
        raise InputError(
            f"The estimates ({listing(estimate.columns)}) and the truth ({listing(truth.columns)}) have no "
            "cell type in common. Give the same types the same names."
        )
    inclusive = nested or not shares
    if not inclusive:
        bare = levels - set(_gather(found, levels))
        levels -= {
            level for path in known.values() for level in path if bare & set(path[: path.index(level)])
        }
    true_parts = _gather(known, levels, nested=nested, inclusive=inclusive)
    estimated_parts = _gather(found, levels, nested=not shares, inclusive=inclusive)

    whole = OTHER not in true_parts and bool(((totals - 1).abs() <= _WHOLE).all())
    missing = [level for level in true_parts if level not in estimated_parts]
    unmatched = [level for level in estimated_parts if level not in true_parts]
    extra = unmatched if whole else []
    if OTHER in extra:
        true_parts[OTHER] = [name for level in missing for name in true_parts[level]]
    columns = list(dict.fromkeys([*true_parts, *extra]))
    names = {
        level: _name(level, true_parts.get(level) or estimated_parts[level], known | found)
        for level in columns
    }

    def summed(table: pd.DataFrame, parts: dict[str, list[str]]) -> pd.DataFrame:
        values = dict(zip(table, table.to_numpy().T, strict=True))
        nothing = np.zeros(len(table))
        sums = {names[c]: sum((values[name] for name in parts.get(c, [])), nothing) for c in columns}
        return pd.DataFrame(sums, table.index)

    notes = [
        f"{names[level]} in the {side} is the sum of {listing(parts[level], 12)}."
        for side, parts in (("estimates", estimated_parts), ("truth", true_parts))
        for level in columns
        if len(parts.get(level, [])) > 1
    ]
    if unmatched and not whole:
        left_out = [name for level in unmatched for name in estimated_parts[level]]
        notes.append(f"The truth says nothing of {listing(left_out, 12)}, so they are not scored.")
    return Resolved(
        summed(estimate, estimated_parts),
        summed(truth, true_parts),
        [names[level] for level in missing],
        [names[level] for level in extra],
        tuple(notes),
    )


def _lineages(true: list[str], estimated: list[str], place: Place) -> tuple[Lineages, Lineages]:
    """Both sides' places. Columns of one name are one type, even if another shares their node."""
    spelt = {name.strip().casefold(): name for name in true}
    twins = {name: spelt[key] for name in estimated if (key := name.strip().casefold()) in spelt}
    known = {
        name: _lineage(name, classify(name) or (place(name) if name in twins else None)) for name in true
    }
    lone = {name: _lineage(name, place(name)) for name in estimated if name not in twins}
    sharing = Counter(known.values())
    apart = {known[name] for name in twins.values() if sharing[known[name]] > 1} - set(lone.values())
    known = {name: (*path, f"{name} alone") if path in apart else path for name, path in known.items()}
    return known, {name: lone.get(name) or known[twins[name]] for name in estimated}


def _lineage(name: str, node: CellType | None) -> tuple[str, ...]:
    """A name that the tree does not know stands alone. One that it places by its parent hangs below it."""
    if node is None:
        return (name,)
    labels = tuple(step.label for step in node.lineage)
    return labels if classify(name) else (*labels, name)


def _levels(side: Lineages, other: Lineages) -> set[str]:
    """The types of one side that the other has too, as such or as subtypes."""
    covered = {label for path in other.values() for label in path}
    return {path[-1] for path in side.values()} & covered


def _gather(
    side: Lineages, levels: set[str], *, nested: bool = False, inclusive: bool = False
) -> dict[str, list[str]]:
    """By level, the columns that add up to it. A column under no level is a level of its own.

    A column counts for its nearest level or, if ``inclusive``, for all above it. On a ``nested`` side
    it does not count where an ancestor's column holds it already.
    """
    parts: dict[str, list[str]] = {}
    own = {path[-1] for path in side.values()}
    for name, path in side.items():
        depths = [depth for depth, label in enumerate(path) if label in levels] or [len(path) - 1]
        for depth in depths if inclusive else depths[-1:]:
            if not (nested and own.intersection(path[depth:-1])):
                parts.setdefault(path[depth], []).append(name)
    return parts


def _name(level: str, columns: list[str], lineages: Lineages) -> str:
    """The user's own name for a level, where one column stands for it."""
    return columns[0] if len(columns) == 1 and lineages[columns[0]][-1] == level else level
