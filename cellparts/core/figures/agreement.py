"""Protocols side by side: their means, and whether results cluster by patient or by protocol."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from ..model.labels import EPITHELIUM_OR_TUMOUR, type_colours
from ..model.tree import TREE
from ..scoring.agreement import Agreement
from .base import GREY, Chart, finish, group_colours, label

_MOST_LEAVES = 600


def means_chart(agreement: Agreement) -> Chart:
    """One stacked bar per protocol."""
    means = agreement.means
    figure = go.Figure()
    hatching = {"shape": "/", "fillmode": "overlay", "fgcolor": TREE["tumour"].colour, "fgopacity": 0.6}
    colours = type_colours(means)
    colours |= {name: TREE["epithelium"].colour for name in colours if name.startswith("Epithelium")}
    for name, colour in colours.items():
        figure.add_bar(
            y=[label(protocol) for protocol in means.index],
            x=means[name].fillna(0),
            orientation="h",
            name=label(name),
            marker={"color": colour, "pattern": hatching if name == EPITHELIUM_OR_TUMOUR else None},
            text=[f"{share:.0%}" if share >= 0.04 else "" for share in means[name]],
            textposition="inside",
            textangle=0,
            insidetextanchor="middle",
            hovertext=["not measured" if pd.isna(share) else f"{share:.1%}" for share in means[name]],
            hovertemplate="%{hovertext}",
        )
    figure.update_layout(barmode="stack", legend_traceorder="normal")
    figure.update_xaxes(title="Mean share", tickformat=".0%").update_yaxes(
        autorange="reversed", type="category"
    )
    return finish(figure, means, simulated=agreement.simulated, height=max(340, 110 + 36 * len(means)))


def cluster_chart(agreement: Agreement) -> Chart:
    """Ward clustering of every result, over strips for patient, panel and method.

    A large cohort is thinned to evenly spaced samples. A type that a protocol lacks clusters as 0.
    """
    from scipy.cluster.hierarchy import dendrogram, linkage

    samples = agreement.shares.index.unique("sample")
    kept = samples[:: -(-len(agreement.shares) // _MOST_LEAVES)]
    shown = agreement.shares.index.isin(kept, level="sample")
    tree = dendrogram(linkage(agreement.points[shown].to_numpy(), "ward"), no_plot=True)
    shares = agreement.shares[shown].iloc[tree["leaves"]]
    about = (
        shares.index.to_frame(index=False)
        .join(agreement.protocols, on="protocol")
        .rename(columns={"sample": "patient"})
    )

    figure = make_subplots(3, 1, shared_xaxes=True, row_heights=[0.24, 0.16, 0.6], vertical_spacing=0.015)
    x, y = (np.c_[tree[key], np.full(len(shares) - 1, np.nan)].ravel() for key in ("icoord", "dcoord"))
    branches = {
        "mode": "lines",
        "line": {"color": GREY, "width": 1},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    figure.add_scatter(x=(x - 5) / 10, y=y, **branches, row=1, col=1)
    strips = ("method", "panel", "patient")
    for level, strip in enumerate(strips):
        figure.add_trace(_strip(about[strip], level), row=2, col=1)
    for strip in strips[:2]:
        for name, colour in group_colours(sorted(about[strip].unique())).items():
            key = {"name": label(name), "legendgroup": strip, "legendgrouptitle_text": strip.capitalize()}
            marker = {"color": colour, "symbol": "square", "size": 10}
            figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, **key, row=1, col=1)
    figure.update_layout(legend={"itemclick": False, "itemdoubleclick": False, "tracegroupgap": 4})
    figure.update_yaxes(
        tickvals=[0, 1, 2], ticktext=[strip.capitalize() for strip in strips], zeroline=False, row=2
    )
    figure.add_heatmap(
        z=shares.T.to_numpy("float32"),
        y=[label(name) for name in shares],
        hovertext=[[f"{label(sample)}<br>{label(protocol)}" for protocol, sample in shares.index]]
        * shares.shape[1],
        hovertemplate="%{hovertext}<br>%{y}: %{z:.1%}<extra></extra>",
        hoverongaps=False,
        colorscale="Cividis",
        colorbar={"title": "Share", "tickformat": ".0%", "thickness": 12, "len": 0.35, "y": 0.17},
        row=3,
        col=1,
    )
    figure.update_xaxes(visible=False, range=[-0.5, len(shares) - 0.5]).update_yaxes(showgrid=False)
    figure.update_yaxes(visible=False, row=1).update_yaxes(autorange="reversed", type="category", row=3)
    title = f"{len(kept):,} of {len(samples):,} samples" if len(kept) < len(samples) else ""
    table = shares.join(agreement.protocols, on="protocol")
    return finish(figure, table, simulated=agreement.simulated, height=540, title=title)


def _strip(values: pd.Series, level: int) -> go.Heatmap:
    codes, names = pd.factorize(values, sort=True)
    colours = list(group_colours(names).values())
    return go.Heatmap(
        z=[codes],
        y=[level],
        zmin=0,
        zmax=max(len(colours) - 1, 1),
        colorscale=colours * (2 if len(colours) == 1 else 1),
        showscale=False,
        ygap=3,
        hovertext=[[label(value) for value in values]],
        hovertemplate="%{hovertext}<extra></extra>",
    )
