"""DeMix's shares, and one sample's two profiles."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..model.tree import TREE
from ..tumour.demix.fit import Purity
from .base import GREY, Chart, finish, label

_MOST_NAMED, _MOST_GENES = 70, 4000


def shares_chart(found: Purity, truth: pd.Series | None = None) -> Chart:
    """Samples in order of tumour share. Those to check are hatched; a known truth is marked."""
    table = found.shares.sort_values("tumour", kind="stable")
    names, figure = [label(name) for name in table.index], go.Figure()
    for verdict, title, pattern in (("ok", "Estimated", ""), ("check", "Estimated, to check", "/")):
        if (rows := table["verdict"] == verdict).any():
            marker = {"color": TREE["tumour"].colour, "pattern_shape": pattern}
            figure.add_bar(x=names, y=table["tumour"].where(rows), name=title, marker=marker)
    if truth is not None:
        table = table.assign(true=truth)
        ring = {"color": "white", "line": {"color": "black", "width": 1}}
        figure.add_scatter(x=names, y=table["true"], name="True", mode="markers", marker=ring)
    legend = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1.02, "yanchor": "bottom"}
    figure.update_layout(barmode="overlay", legend=legend)
    figure.update_xaxes(type="category", showticklabels=len(table) <= _MOST_NAMED, tickfont_size=10)
    figure.update_yaxes(title="Tumour share of mRNA", tickformat=".0%", hoverformat=".1%", range=[0, 1])
    return finish(figure, table, simulated=found.simulated, height=340)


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
