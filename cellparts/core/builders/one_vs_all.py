"""Markers of each class against all others, as in HEpiDISH (Zheng et al. 2018; Biskup et al. 2024)."""

from collections.abc import Collection, Mapping
from functools import cache

import numpy as np
import pandas as pd

from ..model import InputError, Progress, silent
from ..model.messages import count, listing
from ..model.tree import classify
from ..parallel import in_parallel
from .contrasts import Contrasts, top_positions
from .pairwise import RELAXED, Markers
from .profiles import Moments, Rows
from .recipe import BuildSettings
from .tables import Thresholds

FEWEST, WANTED = 150, 200
"""A tuned threshold is the one that passes ``WANTED`` markers; a class with under ``FEWEST`` gets a note."""
PER_SUBTYPE = 30


def classes(types: Collection[str], tree: Mapping[str, str]) -> dict[str, list[str]]:
    """The first stage's classes and their types. Beside other known tissue, the immune types form one."""
    nodes = {name: node for name in types if (node := classify(tree.get(name, name)))}
    immune = [name for name, node in nodes.items() if node.within("immune")]
    pooled = immune if 1 < len(immune) < len(nodes) else []
    groups: dict[str, list[str]] = {}
    for name in types:
        groups.setdefault("Immune" if name in pooled else name, []).append(name)
    return groups


def class_markers(
    moments: Moments, settings: BuildSettings, thresholds: Mapping[str, float], progress: Progress = silent
) -> tuple[Markers, Thresholds]:
    """Each class's significant features whose mean differs from the rest by its threshold or more.

    Classes without a threshold get a tuned one. Also returns each class's threshold and marker count.

    The test has two groups, so differences within the rest count as noise. Where that leaves a tuned
    class short of markers, as it does beside close relatives, the variance within types is used instead.
    """
    trend = settings.modality == "rna"
    within_types = cache(lambda: Contrasts(moments, trend=trend))

    def select(name: str) -> tuple[Rows, float]:
        two = _against_rest(moments, name)
        found = Contrasts(two, trend=trend).significant(0, 1, settings.fdr)
        if name not in thresholds and len(found.where) < FEWEST:
            found = within_types().significant(0, 1, settings.fdr, two)
        size = np.abs(found.difference)
        if name in thresholds:
            top = np.flatnonzero(size >= thresholds[name])
        else:
            top = top_positions(size, WANTED)
            top = top[size[top] > RELAXED * settings.usual_difference]
        if not len(top):
            refusal = f"No {settings.feature} passes the threshold for {name} against the other types."
            if len(size) and name in thresholds:
                raise InputError(
                    f"{refusal} The largest significant difference is {size.max():.2f}: lower the minimum "
                    "difference, or leave it to be tuned."
                )
            raise InputError(
                f"{refusal} None differs at a false discovery rate of {settings.fdr:g}: add profiles of it, "
                "or use the pairwise strategy."
            )
        return moments.rows[found.where[top]], thresholds.get(name, float(size[top].min()))

    chosen = in_parallel(select, moments.types, progress, "Comparing each class with the rest", local=True)
    rows, least = zip(*chosen, strict=True)
    table = pd.DataFrame({"min_difference": least, "markers": [len(own) for own in rows]}, moments.types)
    short = [f"{name} ({number})" for name, number in table["markers"].items() if number < FEWEST]
    note = f"Fewer than {count(FEWEST, settings.feature)} pass for {listing(short, 12)}."
    markers = Markers(np.unique(np.concatenate(rows)), (note,) if short else ())
    return markers, Thresholds(thresholds=table.rename_axis("class"))


def subtype_markers(moments: Moments, subtypes: Collection[str], settings: BuildSettings) -> Markers:
    """Markers of each immune subtype at which the non-immune types look like the other immune cells.

    The second stage is fitted to the whole sample, so the rest of the tissue has to be a flat
    background there. Markers that are switched on in the subtype (unmethylated, or expressed) come
    first, because they share one background level.
    """
    immune = moments.only(subtypes)
    contrasts = Contrasts(immune, trend=settings.modality == "rna")
    others = np.flatnonzero([name not in subtypes for name in moments.types])
    on = -1 if settings.modality == "methylation" else 1
    chosen = []
    for number, name in enumerate(immune.types):
        found = contrasts.significant(0, 1, settings.fdr, _against_rest(immune, name))
        size, cells = np.abs(found.difference), np.ix_(others, found.where)
        background = immune.mean[number, found.where] - found.difference
        scatter = (moments.mean[cells] - background) ** 2 + moments.squares[cells] / moments.size[cells]
        score = size * np.where(on * found.difference > 0, 1, 0.5) - 2 * np.sqrt(scatter.mean(axis=0))
        large = np.flatnonzero(size > RELAXED * settings.usual_difference)
        if not len(large):
            raise InputError(
                f"No {settings.feature} tells {name} from the other immune types. Merge it with its nearest "
                "type, or use the pairwise strategy."
            )
        chosen.append(moments.rows[found.where[large[top_positions(score[large], PER_SUBTYPE)]]])
    return Markers(np.unique(np.concatenate(chosen)))


def _against_rest(moments: Moments, name: str) -> Moments:
    """Two groups, of which the rest pools profiles and not class means."""
    return moments.pooled({"own": [name], "rest": [other for other in moments.types if other != name]})
