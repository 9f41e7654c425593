"""From prepared profiles to a panel, by each strategy."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..model import Array, Cells, InputError, Panel, Progress, Provenance, Stage, portion
from ..model.messages import choose, count
from ..model.tree import classify
from .compact import compact_markers
from .one_vs_all import class_markers, classes, subtype_markers
from .pairwise import Markers, median, pairwise_markers, require_distinct
from .profiles import Moments, Profiles
from .recipe import BuildSettings


def make_panel(
    profiles: Profiles, settings: BuildSettings, progress: Progress, cells: Cells | None = None
) -> Panel:
    """The panel's numbers and notes. ``cells`` are those behind pooled profiles, which COVE learns from."""
    moments, progress = profiles.moments(portion(progress, 0, 0.4)), portion(progress, 0.4, 1)
    groups = {name: [name] for name in profiles.types}
    if settings.strategy == "pairwise":
        markers = pairwise_markers(profiles, moments, settings, progress)
        return _panel(profiles, groups, markers, median if settings.modality == "methylation" else _mean)
    if settings.strategy == "compact":
        markers = compact_markers(profiles, moments, settings, progress)
        return replace(_panel(profiles, groups, markers, _mean), method="cp")
    if cells is None:
        require_distinct(moments, settings)
    if settings.strategy == "one-vs-all":
        return _one_vs_all(profiles, moments, settings, progress)
    from ..methods.cove.training.panel import candidates, fit_cove

    tumour = next((name for name in profiles.types if settings.is_within(name, "tumour")), None)
    worth = candidates(moments.mean, moments.squares / moments.size, betas=settings.modality == "methylation")
    source = cells or profiles.as_reference(moments.rows[worth])
    return fit_cove(source, tumour=tumour, calibrated=settings.calibrated, progress=progress)


def _one_vs_all(profiles: Profiles, moments: Moments, settings: BuildSettings, progress: Progress) -> Panel:
    groups = classes(profiles.types, settings.tree)
    subtypes = max(groups.values(), key=len)
    markers, record = class_markers(moments.pooled(groups), settings, _thresholds(groups, settings), progress)
    panel = _panel(profiles, groups, markers, _mean).with_tables(record)
    second = settings.immune_stage
    if second is None and len(subtypes) > 1:
        markers = subtype_markers(moments, subtypes, settings)
        second = _panel(profiles, {name: [name] for name in subtypes}, markers, _mean)
    if not isinstance(second, Panel):
        return panel
    parent = next((name for name in groups if settings.is_within(name, "immune")), None)
    if parent is None or all(settings.is_within(name, "immune") for name in groups):
        raise InputError("An immune stage needs profiles of immune cells and of at least one other type.")
    return replace(panel, second=Stage(parent, second))


def _thresholds(names: Collection[str], settings: BuildSettings) -> dict[str, float]:
    """Thresholds by class. A class may be named by any of its spellings, such as IC for Immune."""
    stated = settings.min_difference
    if not isinstance(stated, Mapping):
        return {} if stated is None else dict.fromkeys(names, stated)
    by_node = {node: name for name in names if (node := settings.place(name))}
    thresholds = {}
    for key, least in stated.items():
        node = None if key in names else classify(key)
        thresholds[by_node[node] if node in by_node else choose(key, names, "class")] = least
    return thresholds


def _panel(
    profiles: Profiles, groups: Mapping[str, list[str]], markers: Markers, centre: Callable[[Array], Array]
) -> Panel:
    """Centroids and spread on the markers. A type with a single value takes the pooled spread."""
    if len(markers.rows) < len(groups):
        raise InputError(
            f"Only {count(len(markers.rows), 'marker')} passed, too few for {len(groups)} cell types. "
            "Lower the thresholds."
        )
    blocks = [profiles.read(profiles.of(*types), markers.rows) for types in groups.values()]
    squares = np.array([np.nansum((block - _mean(block)) ** 2, axis=0) for block in blocks])
    freedom = np.array([(~np.isnan(block)).sum(axis=0) - 1 for block in blocks])
    pooled = squares.sum(axis=0) / np.maximum(freedom.sum(axis=0), 1)
    variance = np.where(freedom > 0, squares / np.maximum(freedom, 1), pooled)
    features = profiles.reference.values.index[markers.rows]
    return Panel(
        name="built",
        centroids=pd.DataFrame(np.transpose([centre(block) for block in blocks]), features, list(groups)),
        spread=pd.DataFrame(np.sqrt(variance).T, features, list(groups)),
        modality=profiles.reference.modality,
        provenance=Provenance(notes=markers.notes),
    )


def _mean(block: Array) -> Array:
    return np.nanmean(block, axis=0)
