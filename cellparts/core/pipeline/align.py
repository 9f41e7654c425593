"""Matching samples to a panel by identifier, and refusing a match that cannot give an answer."""

import numpy as np
import pandas as pd

from ..model import InputError, OverlapError, Panel, Samples
from ..model.messages import count, listing

_SAME, _ALIKE = 0.01, 0.08  # a pair's distance, as a share of the panel's widest


def fewest_markers(panel: Panel) -> int:
    """How many markers a sample needs: five for each type and at least 30, or half of a small panel."""
    features, types = panel.centroids.shape
    if panel.kind == "model":
        return max(1, features // 4)
    return min(features, max(types + 2, min(features // 2, max(30, 5 * types))))


def shared_markers(samples: Samples, panel: Panel) -> pd.Index:
    """The stage's markers that the samples hold, in panel order."""
    markers = panel.centroids.index
    shared = markers[samples.values.index.get_indexer(markers) >= 0]
    if len(shared) >= fewest_markers(panel):
        return shared
    held = samples.features_in_file or len(samples.values)
    examples = samples.example_features or tuple(samples.values.index[:3])
    if panel.provenance.simulated and not samples.simulated:
        remedy = "This panel is simulated and cannot score real samples."
    elif panel.modality != samples.modality:
        remedy = f"The samples read as {samples.modality}, and the panel is for {panel.modality}."
    else:
        remedy = "Use the unfiltered matrix, or a panel that was built on these features."
    raise OverlapError(
        f"Too little overlap: {samples.name} holds {len(shared):,} of the {count(len(markers), 'marker')} of "
        f"panel {panel.name}, and at least {fewest_markers(panel)} are needed. "
        f"It has {count(held, 'feature')}, such as {listing(examples[:3])}; "
        f"the panel's are like {listing(markers[:3])}. {remedy}"
    )


def type_coverage(panel: Panel, features: pd.Index) -> pd.DataFrame:
    """For each type, how many markers tell it apart, and how many of those are among ``features``.

    A marker counts for the type that lies furthest from the median type.
    """
    x = panel.centroids
    owner = x.columns[np.abs(x.to_numpy() - np.median(x, axis=1, keepdims=True)).argmax(axis=1)]
    present = pd.Series(features.get_indexer(x.index) >= 0).groupby(owner.to_numpy())
    table = pd.DataFrame({"markers": present.size(), "present": present.sum()}).reindex(
        x.columns, fill_value=0
    )
    return table if panel.second is None else pd.concat([table, type_coverage(panel.second.panel, features)])


def coverage_notes(samples: Samples, panel: Panel) -> list[str]:
    """What the samples lack of the panel, overall and for the worst-hit types."""
    features = samples.values.index
    absent = int((features.get_indexer(panel.features) < 0).sum())
    if not absent:
        return []
    notes = [
        f"The samples lack {absent:,} of the panel's {len(panel.features):,} markers; the fit uses the rest."
    ]
    if panel.kind == "profiles":
        table = type_coverage(panel, features)
        thin = table[table["present"] < np.minimum(table["markers"] / 2, 15)]
        if len(thin):
            types = [f"{name} ({present} of {markers})" for name, markers, present in thin.itertuples()]
            notes.append(f"Few markers remain for {listing(types)}: expect larger errors there.")
    return notes


def lookalike_notes(stage: Panel) -> list[str]:
    """Name the types that barely differ on the shared markers; refuse those that do not differ at all."""
    if stage.kind == "model":
        return []
    names, x = stage.centroids.columns, stage.centroids.to_numpy()
    x = np.log1p(np.abs(x)) if stage.modality == "rna" else x
    gram = x.T @ x
    first, second = np.triu_indices(len(names), 1)
    distance = np.sqrt(np.maximum(gram[first, first] + gram[second, second] - 2 * gram[first, second], 0))
    widest = distance.max(initial=0)

    def pairs(limit: float) -> list[str]:
        close = distance <= limit * widest
        return [f"{a} and {b}" for a, b in zip(names[first[close]], names[second[close]], strict=True)]

    if same := pairs(_SAME):
        raise InputError(
            f"In panel {stage.name}, {listing(same)} are the same on the {count(len(x), 'shared marker')}, "
            "so no method can tell them apart. Merge them, or remove one."
        )
    _, strengths, directions = np.linalg.svd(stage.centroids.to_numpy(), full_matrices=False)
    if strengths[-1] < 1e-9 * strengths[0]:
        raise InputError(
            f"In panel {stage.name}, the columns {listing(names[np.abs(directions[-1]) > 1e-6], 8)} are "
            "empty or a blend of one another, as when a class stands beside its own subtypes. Remove one."
        )
    alike = pairs(_ALIKE)
    return (
        [f"{listing(alike)} are nearly alike in this panel: trust their sum more than their split."]
        if alike
        else []
    )
