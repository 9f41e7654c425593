"""How well a panel recognises pure profiles, and which types it confuses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..io.samples import Sources
from ..io.sheets import SheetSource
from ..model import InputError, Panel, Progress, Reference, silent
from ..model.messages import listing
from ..panels.library import PanelSource
from ..panels.loading import load_panel
from ..pipeline import deconvolve
from .references import load_reference
from .tables import Quality

CONFUSED = 0.1
"""A type is confused with another that takes this share of its pure profiles."""


@dataclass(frozen=True, eq=False)
class Recognition:
    """What a panel makes of pure profiles.

    Attributes:
        by_type: for each true type, the number of ``profiles``; ``recognised``, their mean share
            given to that type (NaN if the panel lacks it); and the other type that takes most of
            them, ``confused_with``, with its ``confused_share``.
        confusion: the mean shares, true types × the panel's types.
    """

    by_type: pd.DataFrame
    confusion: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Recognition>\n{self.by_type.round(3)}"


def assess_panel(
    panel: PanelSource,
    profiles: Sources,
    labels: SheetSource | None = None,
    *,
    method: str | None = None,
    progress: Progress = silent,
) -> Recognition:
    """Deconvolve labelled pure profiles, and see how much of each goes to its own type.

    On the profiles that built the panel this is recognise-self; on independent ones, recognise-other.
    ``profiles`` and ``labels`` are as for ``build_panel``.
    """
    panel, reference = load_panel(panel), load_reference(profiles, labels)
    fractions = deconvolve(reference, panel, method, progress=progress).fractions
    return recognition(panel, fractions, reference.labels)


def recognition(panel: Panel, fractions: pd.DataFrame, labels: pd.Series) -> Recognition:
    """Summarise the estimated shares of pure profiles by their true type."""
    grouped = fractions.dropna(how="all").groupby(labels, sort=False)
    confusion = grouped.mean().rename_axis("cell_type")
    if confusion.empty:
        raise InputError(f"None of the profiles has enough of the markers of {panel.name} to be fitted.")
    rows = []
    for name, shares in confusion.iterrows():
        own = _own_columns(panel, str(name))
        others = shares.drop(own)
        rival = (others.idxmax(), others.max()) if others.max() > 0 else ("", 0.0)
        rows.append((grouped.size()[name], shares[own].sum() if own else np.nan, *rival))
    columns = ["profiles", "recognised", "confused_with", "confused_share"]
    return Recognition(pd.DataFrame(rows, confusion.index, columns), confusion)


def measure_quality(
    panel: Panel, built_on: Reference, held_out: Sequence[tuple[Panel, Reference]]
) -> Quality:
    """How well a built panel recognises the profiles that built it, and those of held-out donors.

    ``held_out`` pairs each rebuilt panel with the profiles that it has not seen. Confusion is that
    of held-out profiles, for the types that have any.
    """
    own = recognition(panel, deconvolve(built_on, panel).fractions, built_on.labels)
    other = Recognition(own.by_type.iloc[:0], own.confusion.iloc[:0])
    if held_out:
        fractions = pd.concat(deconvolve(unseen, rebuilt).fractions for rebuilt, unseen in held_out)
        other = recognition(panel, fractions, built_on.labels)
    types = own.by_type.index
    unseen = types.difference(other.by_type.index)
    rivals = pd.concat([other.by_type, own.by_type.loc[unseen]]).loc[types]
    table = pd.DataFrame(
        {
            "profiles": own.by_type["profiles"],
            "recognise_self": own.by_type["recognised"],
            "recognise_other": other.by_type["recognised"].reindex(types),
            "confused_with": rivals["confused_with"],
            "confused_share": rivals["confused_share"],
        }
    )
    confusion = pd.concat([other.confusion, own.confusion.loc[unseen]]).loc[types]
    return Quality(recognition=table, confusion=confusion)


def describe_quality(panel: Panel) -> list[str]:
    """A built panel's recognition in plain words; nothing for a panel that has none on record."""
    if (quality := Quality.find(panel)) is None:
        return []
    table = quality.recognition
    own, other = table["recognise_self"], table["recognise_other"]
    lines = [f"It recognises {own.mean():.0%} of a pure profile that it was built from (recognise-self)."]
    if other.notna().any():
        lines.append(f"For held-out donors it is {other.mean():.0%} (recognise-other).")
    if other.isna().any():
        lines.append(f"No donor could be held out for {listing(table.index[other.isna()])}.")
    confused = table[table["confused_share"] >= CONFUSED].sort_values("confused_share", ascending=False)
    pairs = [
        f"{row.confused_share:.0%} of {row.Index} as {row.confused_with}" for row in confused.itertuples()
    ]
    return [
        *lines,
        f"It reads {listing(pairs)}." if pairs else f"No type is over {CONFUSED:.0%} confused with another.",
    ]


def _own_columns(panel: Panel, label: str) -> list[str]:
    """The columns that count as this type: itself, or else its subtypes, or else its nearest parent."""
    if label in panel.cell_types:
        return [label]
    node = panel.place(label)
    if node is None:
        return []
    places = {name: place for name in panel.cell_types if (place := panel.place(name))}
    if subtypes := [name for name, place in places.items() if place.within(node.key)]:
        return subtypes
    parents = [name for name, place in places.items() if node.within(place.key)]
    return sorted(parents, key=lambda name: len(places[name].lineage))[-1:]
