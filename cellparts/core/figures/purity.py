"""Tumour shares, and one sample's two profiles by DeMix."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..model.tree import TREE
from ..sheet.columns import column
from ..tumour.result import Purity
from .base import ACCENT, DOUBT, GREY, Chart, finish, label
from .composition import group_headings, sample_axis

_MOST_NAMED, _MOST_GENES = 70, 4000
_INTERVAL = "#667085"
_VERDICTS = {
    "ok": ("Estimated", TREE["tumour"].colour, ""),
    "check": ("To check", TREE["tumour"].colour, "/"),
    "unreliable": ("Unreliable", GREY, "x"),
}


def shares_chart(found: Purity, truth: pd.Series | None = None, by: str | None = None) -> Chart:
    """Samples in order of tumour share, with their intervals. Those to check are hatched.

    Args:
        truth: known shares, which are marked.
        by: a column of the sample sheet. Each of its groups then stands together.
    """
    table = found.shares.sort_values("tumour", ascending=False, kind="stable")
    if by:
        table = table.assign(group=column(found.sheet, by).fillna("not given"))
        table = table.sort_values("group", kind="stable")
    names, figure = [label(name) for name in table.index], go.Figure()
    places = np.arange(len(table)) + (pd.factorize(table["group"])[0] * (1 + len(table) // 40) if by else 0)

    def add_points(values: pd.Series, name: str, marker: dict[str, object]) -> None:
        figure.add_scatter(x=places, y=values, name=name, mode="markers", marker=marker, hovertext=names)

    for verdict, (title, colour, pattern) in _VERDICTS.items():
        if (rows := (table["verdict"] == verdict) & (table["tumour"] > 0)).any():
            marker = {"color": colour, "pattern_shape": pattern, "line_width": 0}
            shares = table["tumour"].where(rows)
            figure.add_bar(x=places, y=shares, name=title, marker=marker, hovertext=names)
    if table["upper"].notna().any():
        ends = table[["lower", "upper"]].assign(gap=np.nan).to_numpy().ravel()
        line = {"color": _INTERVAL, "width": 1.2 if len(table) <= _MOST_NAMED else 0.5}
        figure.add_scatter(
            x=places.repeat(3), y=ends, name="90% interval", mode="lines", line=line, hoverinfo="skip"
        )
    if (unseen := (table["verdict"] == "check") & (table["tumour"] < 0.02)).any():
        mark = {"color": DOUBT, "symbol": "triangle-up", "size": 9}
        add_points(pd.Series(0.02, table.index).where(unseen), "None found, to check", mark)
    if "cells" in table:
        add_points(table["cells"], "Share of the cells", {"color": ACCENT, "symbol": "diamond"})
    if truth is not None:
        table = table.assign(true=truth)
        add_points(table["true"], "True", {"color": "white", "line": {"color": "black", "width": 1}})
    figure.update_layout(barmode="overlay", xaxis=sample_axis(table.index, places), margin_t=48)
    if by:
        groups = table["group"].astype(pd.CategoricalDtype(table["group"].unique()))
        figure.add_scatter(x=[], y=[], xaxis="x2", showlegend=False)
        figure.update_layout(xaxis2=group_headings(groups, places))
    title = f"Tumour share of {found.whole}"
    figure.update_yaxes(title=title, tickformat=".0%", hoverformat=".1%", range=[0, 1])
    return finish(figure, table, simulated=found.simulated, height=440)


def profile_chart(found: Purity, sample: str) -> Chart:
    """One sample's tumour expression against its normal expression, for the most expressed genes."""
    assert found.tumour_expression is not None and found.normal_expression is not None
    table = pd.DataFrame(
        {"tumour": found.tumour_expression[sample], "normal": found.normal_expression[sample]}
    )
    logs = np.log2(table.loc[table.max(axis=1).nlargest(_MOST_GENES).index] + 1)
    raised = logs["tumour"] - logs["normal"]
    figure = go.Figure()
    for name, rows, colour in (
        ("Within fourfold", raised.abs() < 2, GREY),
        ("Higher in the tumour", raised >= 2, TREE["tumour"].colour),
        ("Higher in the normal part", raised <= -2, TREE["immune"].colour),
    ):
        part = logs[rows]
        figure.add_scatter(
            x=part["normal"],
            y=part["tumour"],
            text=[label(gene) for gene in part.index],
            name=name,
            mode="markers",
            marker={"color": colour, "size": 4, "opacity": 0.6},
            hovertemplate="%{text}<extra></extra>",
        )
    figure.update_xaxes(title="Normal part, log2(x + 1)").update_yaxes(title="Tumour part, log2(x + 1)")
    figure.update_layout(legend_itemsizing="constant")
    return finish(figure, table, simulated=found.simulated, title=sample)
