"""Principal components of pure profiles, with other samples placed among them."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..model import Array, InputError, Modality, OverlapError, Panel, Reference, Samples
from ..model.labels import immune_types, type_labels
from ..model.messages import count, listing
from ..model.tree import TREE
from ..sheet.columns import column
from .composition import NO_GROUP

_COMPONENTS = 3
_FEWEST_SHARED = 100  # or half of the features behind the axes, if that is fewer


@dataclass(frozen=True, kw_only=True, eq=False)
class Components:
    """A PCA.

    Attributes:
        points: one row per profile, with ``PC1``…, ``cell_type`` and ``source``. Among solid
            tissues the immune types are pooled, and ``subtype`` keeps their own labels.
        explained: the share of variance on each component.
        projected: samples × components, if samples were given.
        centroids_only: the points are a panel's type averages, so they show no spread.
        of_cohort: the points are a cohort's samples, and ``cell_type`` holds their groups.
    """

    points: pd.DataFrame
    explained: pd.Series
    features: int
    projected: pd.DataFrame | None
    centroids_only: bool
    simulated: bool
    panel: Panel | None
    of_cohort: bool = False

    @property
    def table(self) -> pd.DataFrame:
        """The profiles, then any projected samples."""
        samples = [] if self.projected is None else [self.projected.assign(source="projected sample")]
        table = pd.concat([self.points, *samples])
        if self.of_cohort:
            return table.drop(columns="source").rename(columns={"cell_type": "group"}).rename_axis("sample")
        return table.rename_axis("profile")


def pca(
    source: Reference | Panel, *, immune: bool = False, samples: Samples | None = None, features: int = 2000
) -> Components:
    """The first three components of a reference's profiles, or of a panel's centroids.

    Args:
        immune: use the immune types alone, so that their smaller differences show.
        samples: placed on the same axes by least squares on the features that each has. They never
            move the axes, and one that has too few of their features gets no place.
        features: how many of the most variable features to use. Expression is taken as log₂(x + 1).
    """
    panel = source if isinstance(source, Panel) else None
    if isinstance(source, Panel):
        if source.kind == "model":
            raise InputError(f"{source.name} is a model, not a set of profiles, so it has no PCA.")
        values = (source.second.panel if immune and source.second else source).centroids
        sheet = pd.DataFrame({"cell_type": values.columns, "source": "centroid"}, index=values.columns)
    else:
        values, sheet = source.values, source.sheet[["cell_type", "source"]]
    if immune:
        sheet = sheet[sheet["cell_type"].isin(immune_types(sheet["cell_type"].unique(), panel))]
    elif panel is None:
        sheet = sheet.assign(subtype=sheet["cell_type"], cell_type=_main_classes(sheet["cell_type"]))
    if len(sheet) < 3:
        kind = "immune profile" if immune else "profile"
        raise InputError(f"A PCA needs at least 3 points, and {source.name} has {count(len(sheet), kind)}.")
    return _components(source, values, sheet, samples, features)


def _components(
    source: Samples | Panel, values: pd.DataFrame, sheet: pd.DataFrame, samples: Samples | None, features: int
) -> Components:
    panel = source if isinstance(source, Panel) else None
    chosen = _most_variable(values, sheet.index, source.modality, features)
    centre = chosen.mean(axis=1).to_numpy()
    centred = np.nan_to_num(chosen.to_numpy().T - centre)
    left, strengths, axes = np.linalg.svd(centred, full_matrices=False)
    kept = min(_COMPONENTS, len(sheet) - 1, len(chosen))
    # A component's sign is arbitrary: fix it, so that the picture is the same on every machine.
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(left.shape[1])])
    axes, names = (axes * signs[:, None])[:kept], [f"PC{number + 1}" for number in range(kept)]
    projected = None
    if samples is not None:
        from ..kernels.least_squares import least_squares

        placed = _placeable(samples, chosen.index, source)
        y = _additive(placed.to_numpy(float), source.modality).T - centre
        projected = pd.DataFrame(least_squares(axes.T, y, constraint="free"), placed.columns, names)
        projected = projected.reindex(samples.sheet.index)
    simulated = source.provenance.simulated if isinstance(source, Panel) else source.simulated
    return Components(
        points=pd.DataFrame(centred @ axes.T, sheet.index, names).join(sheet).rename_axis("profile"),
        explained=pd.Series(strengths[:kept] ** 2 / (strengths**2).sum(), names),
        features=len(chosen),
        projected=projected,
        centroids_only=panel is not None,
        simulated=simulated,
        panel=panel,
    )


def cohort_pca(samples: Samples, by: str | None = None, *, features: int = 2000) -> Components:
    """The first three components of a cohort's own samples, labelled by a column of their sheet."""
    groups = column(samples.sheet, by).astype(object).fillna(NO_GROUP) if by else "Sample"
    sheet = pd.DataFrame({"cell_type": groups, "source": samples.name}, index=samples.sheet.index)
    if len(sheet) < 3:
        raise InputError(f"A PCA needs at least 3 samples, and {samples.name} has {len(sheet)}.")
    return replace(_components(samples, samples.values, sheet, None, features), of_cohort=True)


def describe(components: Components) -> str:
    """What the picture shows, in a sentence or two."""
    explained = f"The first two components hold {components.explained.iloc[:2].sum():.0%} of the variance."
    if components.centroids_only:
        return f"Each point is one type's average, so this shows distances, not spread. {explained}"
    if components.points["cell_type"].value_counts().gt(1).sum() < 2:
        return explained
    from scipy.spatial import KDTree

    where, types = components.points[components.explained.index].to_numpy(), components.points["cell_type"]
    alike = types == types.to_numpy()[KDTree(where).query(where, k=2)[1][:, 1]]
    by_type = alike.groupby(types).mean()[types.value_counts() > 1]
    kind = "group" if components.of_cohort else "type"
    labels = {name: name for name in types} if components.of_cohort else type_labels(types.unique())
    if mixed := [labels[name] for name in by_type.index[by_type < 0.8]]:
        return f"{explained} These {kind}s overlap with others on the first three: {listing(mixed, 8)}."
    return f"{explained} With the third, most points of each {kind} lie nearest to another of that {kind}."


def _main_classes(types: pd.Series) -> pd.Series:
    """Pool the immune types, unless there is nothing else."""
    immune = types.isin(immune_types(types.unique()))
    return types if types[~immune].nunique() < 2 else types.mask(immune, TREE["immune"].label)


def _placeable(samples: Samples, features: pd.Index, source: Samples | Panel) -> pd.DataFrame:
    """The values, on the features behind the axes, of the samples that have enough of them."""
    values = samples.values.reindex(features)
    held, needed = values.notna().sum(), min(_FEWEST_SHARED, math.ceil(len(features) / 2))
    if held.max() < needed or samples.modality != source.modality:
        raise OverlapError(
            f"{samples.name} cannot be placed here: it shares {count(held.max(), 'feature')} with the "
            f"{len(features):,} behind the axes of {source.name}, and {needed} are needed. Its features are "
            f"like {listing(samples.values.index[:3])}; those here are like {listing(features[:3])}."
        )
    return values.loc[:, held >= needed]


def _additive(values: Array, modality: Modality) -> Array:
    return np.log2(np.maximum(values, 0) + 1) if modality == "rna" else values


def _most_variable(values: pd.DataFrame, profiles: pd.Index, modality: Modality, number: int) -> pd.DataFrame:
    """Features measured in nine profiles of ten, scanned in blocks so that a whole array is never copied."""

    def block(rows: slice | Array) -> pd.DataFrame:
        part = values.iloc[rows][profiles]
        return pd.DataFrame(_additive(part.to_numpy(float), modality), part.index, profiles)

    def variances(part: pd.DataFrame) -> Array:
        return part.var(axis=1).where(part.notna().mean(axis=1) >= 0.9, 0).to_numpy()

    spread = np.concatenate(
        [variances(block(slice(row, row + 20_000))) for row in range(0, len(values), 20_000)]
    )
    top = np.argsort(-spread, kind="stable")[: max(number, 2)]
    if (spread[top] > 0).sum() < 2:
        raise InputError("These profiles do not differ from one another, so there is no PCA to show.")
    return block(np.sort(top[spread[top] > 0]))
