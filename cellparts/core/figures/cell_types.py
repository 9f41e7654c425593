"""Cell types in principal components, and a panel as a clustered heat map."""

from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..explore.pca import Components
from ..model import Array, InputError, Panel
from ..model.labels import type_colours, type_labels
from .base import GREY, Chart, finish, group_colours, label, wrapped

_SOLID_SHAPES = ("circle", "diamond", "square", "cross", "circle-open", "diamond-open", "square-open")
_FLAT_SHAPES = (
    *_SOLID_SHAPES,
    "triangle-up",
    "triangle-down",
    "star",
    "hourglass",
    "triangle-up-open",
    "star-open",
)
_WHOLE_CUBE = {
    "aspectmode": "cube",
    "camera": {"eye": {"x": 1.65, "y": 1.65, "z": 0.9}, "center": {"z": -0.2}},
}
_MOST_ROWS = 1500


def pca_chart(components: Components, *, three: bool = False) -> Chart:
    """Colour by type and shape by source."""
    points, panel = components.points, components.panel
    axes = list(components.explained.index[: 3 if three else 2])
    types = points["cell_type"]
    labels, colours = type_labels(types.unique(), panel), type_colours(types.unique(), panel)
    if components.of_cohort:
        labels, colours = {name: name for name in types}, group_colours(sorted(types.unique()))
    solid = len(axes) == 3
    symbols = _SOLID_SHAPES if solid else _FLAT_SHAPES
    sources = sorted(points["source"].unique(), key=lambda source: (len(source), source))
    shapes = dict(zip(sources, cycle(symbols), strict=False))
    figure = go.Figure()

    def add(table: pd.DataFrame, **style: object) -> None:
        where = {key: table[axis] for key, axis in zip("xyz", axes, strict=False)}
        trace = (go.Scatter3d if solid else go.Scatter)(**where, mode="markers", hoverinfo="text")
        figure.add_trace(trace.update(**style))

    size = (14 if components.centroids_only else 8) * (0.55 if solid else 1)
    for name, colour in colours.items():
        rows = points[types == name]
        about = zip(rows.index, rows.get("subtype", rows["cell_type"]), rows["source"], strict=True)
        add(
            rows,
            legendgroup=name,
            showlegend=False,
            marker={"color": colour, "symbol": rows["source"].map(shapes), "size": size, "opacity": 0.85},
            hovertext=["<br>".join(map(label, parts)) for parts in about],
        )
    if components.centroids_only:
        names, sides = [label(labels[name]) for name in types], _free_sides(points[axes[:2]].to_numpy())
        unseen = {"marker": {"size": size, "opacity": 0}, "showlegend": False, "hoverinfo": "skip"}
        add(points, mode="markers+text", text=names, textposition=sides, **unseen)
    if (projected := components.projected) is not None:
        marker = {"color": "#6B7785", "symbol": "x", "size": 2 if solid else 6}
        add(projected, name="Cohort samples", marker=marker, hovertext=list(map(label, projected.index)))
    nowhere = pd.DataFrame(np.nan, [0], axes)
    for name, colour in colours.items():
        add(nowhere, name=wrapped(labels[name], 30), legendgroup=name, marker={"color": colour, "size": 10})
    if 1 < len(sources) <= len(symbols):
        for source, shape in shapes.items():
            heading = {"legendgroup": "sources", "legendgrouptitle_text": "Source"}
            add(nowhere, name=label(source), marker={"color": GREY, "symbol": shape, "size": 8}, **heading)

    titles = {
        f"{key}axis_title": f"{axis} ({components.explained[axis]:.0%} of variance)"
        for key, axis in zip("xyz", axes, strict=False)
    }
    figure.update_layout(legend_tracegroupgap=0, **({"scene": titles | _WHOLE_CUBE} if solid else titles))
    return finish(figure, components.table, simulated=components.simulated, height=460)


def _free_sides(points: Array) -> list[str]:
    """Where to write each point's name: on the side away from its nearest neighbour."""
    apart = points[:, None] - points
    nearest = np.linalg.norm(apart, axis=2).argsort(axis=1)[:, 1]
    sides = np.array(["middle right", "top center", "middle left", "bottom center"])
    across, up = apart[np.arange(len(points)), nearest].T
    return list(sides[np.argmax([across, up, -across, -up], axis=0)])


def markers_chart(stage: Panel) -> Chart:
    """One stage's centroids, with markers and types ordered by average-linkage clustering."""
    if stage.kind == "model":
        raise InputError(f"{stage.name} is a model, not a set of profiles, so it has no heat map.")
    shown = stage.centroids
    if stage.modality != "methylation":
        shown = shown.div(shown.abs().max(axis=1).replace(0, 1), axis=0)
    title = ""
    if len(shown) > _MOST_ROWS:
        title = f"The {_MOST_ROWS:,} most variable of {len(shown):,} markers"
        shown = shown.loc[shown.var(axis=1).nlargest(_MOST_ROWS).index]
    shown = shown.iloc[leaf_order(shown.to_numpy()), leaf_order(shown.to_numpy().T)]
    labels = type_labels(shown, stage)
    figure = go.Figure(
        go.Heatmap(
            z=shown.T.to_numpy("float32"),
            x=[label(name) for name in shown.index],
            y=[label(labels[name]) for name in shown],
            colorscale="Cividis",
            zmin=0,
            zmax=1,
            colorbar={
                "title": "Beta" if stage.modality == "methylation" else "Share of<br>highest",
                "thickness": 12,
            },
            hovertemplate="%{x}<br>%{y}: %{z:.2f}<extra></extra>",
        )
    )
    figure.update_xaxes(type="category", showticklabels=len(shown) <= 40, title=f"{len(shown):,} markers")
    figure.update_yaxes(type="category")
    table = stage.centroids.loc[shown.index, shown.columns].rename_axis("marker")
    height = 130 + 28 * shown.shape[1]
    return finish(figure, table, simulated=stage.provenance.simulated, height=height, title=title)


def leaf_order(rows: Array) -> list[int]:
    """Row positions in the order of an average-linkage tree."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    return list(leaves_list(linkage(rows, "average"))) if len(rows) > 2 else list(range(len(rows)))
