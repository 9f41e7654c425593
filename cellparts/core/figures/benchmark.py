"""Charts of a benchmark: estimates against the truth, metrics, the cap sweep and detection limits."""

import math
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..benchmark.findings import percent
from ..model.labels import places, type_colours
from ..scoring.accuracy import Score
from .base import GREY, LEGEND_ABOVE, Chart, finish, label, wrapped

METRICS = {
    "spearman": "Spearman",
    "pearson": "Pearson",
    "rmse": "RMSE",
    "medape": "MedAPE",
    "bias": "Bias",
    "slope": "Slope",
}

_ACROSS, _ROW_HEIGHT, _MOST_POINTS = 5, 175, 600
_DASHED = {"color": GREY, "width": 1, "dash": "dot"}
# By metric: its best value, and the distance from that at which a cell has lost all its colour.
_SCALES = {
    "spearman": (1, 0.7),
    "pearson": (1, 0.7),
    "rmse": (0, 0.1),
    "medape": (0, 1),
    "bias": (0, 0.06),
    "slope": (1, 0.6),
}


def truth_chart(found: Score, *, title: str = "", simulated: bool = True) -> Chart:
    """One small chart per type, each on its own scale. Perfect shares lie on the dotted line."""
    colours = type_colours(found.truth.columns)
    down = math.ceil(len(colours) / _ACROSS)
    across = math.ceil(len(colours) / down)
    shares = not math.isnan(found.overall["rmse"])
    traces, titles = [], []
    layout: dict[str, dict[str, Any]] = {}
    for number, (name, colour) in enumerate(colours.items()):
        row, column = divmod(number, across)
        suffix, figures = str(number + 1 if number else ""), found.by_type.loc[name]
        x, y = found.truth[name].iloc[:_MOST_POINTS], found.estimate[name].iloc[:_MOST_POINTS]
        top = 1.05 * max(x.max(), y.max() if shares else 0, 0.01)
        scale = {
            "range": [-0.03 * top, top],
            "tickformat": ".0%" if top > 0.03 else ".1%",
            "nticks": 4,
            "tickangle": 0,
            "zeroline": False,
        }
        left, upper = column / across, 1 - row / down
        x_title = "True" if number + across >= len(colours) else ""
        y_title = "" if column else "Estimated" if shares else "Score"
        layout[f"xaxis{suffix}"] = scale | {
            "anchor": f"y{suffix}",
            "domain": [left + 0.16 / across, left + 0.95 / across],
            "title": {"text": x_title, "standoff": 4},
        }
        layout[f"yaxis{suffix}"] = (scale if shares else {"nticks": 4}) | {
            "anchor": f"x{suffix}",
            "domain": [upper - 0.88 / down, upper - 0.17 / down],
            "title": {"text": y_title, "standoff": 10},
        }
        axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        ideal = [0, top] if shares else [None, None]
        traces.append(go.Scatter(x=[0, top], y=ideal, mode="lines", line=_DASHED, hoverinfo="skip", **axes))
        if not figures["missing"]:
            marker = {"color": colour, "size": 4.5, "opacity": 0.75}
            hover = (
                "true %{x:.1%}, " + ("estimated %{y:.1%}" if shares else "score %{y:.3g}") + "<extra></extra>"
            )
            traces.append(go.Scatter(x=x, y=y, mode="markers", marker=marker, hovertemplate=hover, **axes))
        verdict = (
            "not in the panel" if figures["missing"] else f"ρ {figures['spearman']:.2f}".replace("ρ nan", "")
        )
        place = {
            "xref": f"x{suffix} domain",
            "yref": f"y{suffix} domain",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
        }
        titles.append(
            place | {"text": f"<b>{label(name)}</b> {verdict}", "showarrow": False, "xanchor": "left"}
        )
    figure = go.Figure(traces, {**layout, "annotations": titles, "showlegend": False, "margin": {"t": 28}})
    estimates = found.estimate.mask(np.broadcast_to(found.by_type["missing"], found.estimate.shape))
    table = pd.concat([found.truth.add_suffix(" true"), estimates.add_suffix(" estimated")], axis=1)
    return finish(
        figure, table.rename_axis("sample"), simulated=simulated, height=down * _ROW_HEIGHT + 50, title=title
    )


def metric_chart(metrics: pd.DataFrame, metric: str, *, title: str = "", simulated: bool = True) -> Chart:
    """One metric for each row of the first index level and each type. Deeper colour is better."""
    rows, types = metrics.index.unique(0), list(places(metrics.index.unique("cell_type")))
    table = metrics[metric].unstack("cell_type").loc[rows, types]
    missing = metrics["missing"].unstack("cell_type", fill_value=False).loc[rows, types]
    best, worst = _SCALES[metric]
    digits = 3 if metric in ("rmse", "bias") else 2
    text = table.map(lambda value: "–" if math.isnan(value) else f"{value:.{digits}f}").mask(
        missing, "missing"
    )
    row_names = [wrapped(name, 42) for name in rows]
    row_height = max(40, 18 + 14 * max(name.count("<br>") + 1 for name in row_names))
    cells = go.Heatmap(
        z=(1 - (table - best).abs() / worst).clip(0, 1).fillna(0),
        x=[wrapped(name, 12) for name in types],
        y=row_names,
        text=text,
        texttemplate="%{text}",
        hovertemplate="%{y}<br>%{x}: %{text}<extra></extra>",
        colorscale=[(0, "#F7F8F9"), (0.6, "#CFE8EC"), (1, "#58B4C3")],
        textfont={"color": "#14282D"},
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    axes = {
        "xaxis": {"type": "category", "side": "top"},
        "margin": {"t": 76},
        "yaxis": {"type": "category", "autorange": "reversed", "showgrid": False},
    }
    heading = " · ".join(filter(None, [METRICS[metric], title]))
    return finish(
        go.Figure(cells, axes), table, simulated=simulated, height=112 + row_height * len(rows), title=heading
    )


def sweep_chart(
    sweep: pd.DataFrame,
    protocol: str,
    metric: str,
    *,
    highlight: str,
    least: float,
    exact: bool,
    title: str = "",
    simulated: bool = True,
) -> Chart:
    """One protocol's metric for every type as the immune cap rises, with one type picked out."""
    table = sweep.xs(protocol, level="protocol")
    lines = table[metric].unstack("cell_type").dropna(axis=1, how="all")
    figure = go.Figure(
        [
            go.Scatter(
                x=lines.index,
                y=lines[name],
                name=label(name),
                mode="lines+markers" if name == highlight else "lines",
                line={"color": colour, "width": 4 if name == highlight else 1.5},
                marker={"size": 8},
                opacity=1 if name == highlight else 0.6,
                hovertemplate="%{y:.3f} at %{x:.0%}",
            )
            for name, colour in type_colours(lines.columns).items()
        ]
    )
    if metric == "spearman":
        caption = {"text": "measurable", "font": {"color": GREY}}
        figure.add_hline(least, line=_DASHED, annotation=caption, annotation_position="top left")
    figure.update_xaxes(title="Immune fraction" if exact else "Immune cap", tickformat=".0%", dtick=0.05)
    figure.update_yaxes(title=METRICS[metric])
    return finish(figure, table, simulated=simulated, height=350, title=title or protocol)


def limits_chart(limits: pd.DataFrame, usual: pd.Series, *, title: str = "", simulated: bool = True) -> Chart:
    """Each type's detection limit, beside its mean share in the scenario's mixtures."""
    colours = type_colours(limits.index)
    table = limits.assign(mean_true=usual).loc[list(colours)]
    names, limit = [label(name) for name in colours], table["detection_limit"]
    words = [
        "no estimate" if math.isnan(one) else "not detected" if math.isinf(one) else percent(one)
        for one in limit
    ]
    names = [f"{name}  <b>{word}</b>" for name, word in zip(names, words, strict=True)]
    bars = go.Bar(
        x=limit.where(np.isfinite(limit), 0),
        y=names,
        orientation="h",
        marker_color=list(colours.values()),
        showlegend=False,
        hoverinfo="skip",
    )
    means = go.Scatter(
        x=table["mean_true"],
        y=names,
        mode="markers",
        name="Mean share in this scenario",
        marker={"symbol": "diamond", "size": 10, "color": GREY, "line": {"color": "white", "width": 1}},
        hovertemplate="%{x:.1%}",
    )
    layout = {
        "xaxis": {"title": "Detection limit, as a share of all cells", "tickformat": ".0%"},
        "yaxis": {"type": "category", "autorange": "reversed"},
        "legend": LEGEND_ABOVE,
    }
    return finish(
        go.Figure([bars, means], layout),
        table,
        simulated=simulated,
        height=120 + 26 * len(names),
        title=title,
    )
