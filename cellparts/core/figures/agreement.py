"""Protocols side by side: their means, and whether results cluster by patient or by protocol."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from ..model.labels import EPITHELIUM_OR_TUMOUR, type_colours
from ..model.tree import TREE
from ..scoring.agreement import Agreement
from .base import DOUBT, GREY, Chart, finish, label, share_labels, wrapped

_MOST_LEAVES = 300  # beyond this, a column is too thin to follow


def means_chart(agreement: Agreement) -> Chart:
    """One stacked bar per protocol."""
    means, doubtful = agreement.means, agreement.verdicts.eq("check").sum()
    totals = agreement.free_totals
    names = [
        wrapped(protocol, 40)
        + (f"<br><i>total left free: {totals[protocol]:.0%}</i>" if protocol in totals else "")
        + (f'<br><span style="color:{DOUBT}">▼ {number:,} to check</span>' if number else "")
        for protocol, number in doubtful[means.index].items()
    ]
    figure = go.Figure()
    hatching = {"shape": "/", "fillmode": "overlay", "fgcolor": TREE["tumour"].colour, "fgopacity": 0.6}
    for name, colour in _colours(means).items():
        figure.add_bar(
            y=names,
            x=means[name].fillna(0),
            orientation="h",
            name=label(name),
            marker={"color": colour, "pattern": hatching if name == EPITHELIUM_OR_TUMOUR else None},
            **share_labels(means[name]),
            hovertext=["not measured" if pd.isna(share) else f"{share:.1%}" for share in means[name]],
            hovertemplate="%{hovertext}",
        )
    figure.update_layout(barmode="stack", legend_traceorder="normal")
    figure.update_xaxes(title="Mean share", tickformat=".0%").update_yaxes(
        autorange="reversed", type="category"
    )
    return finish(
        figure,
        agreement.tables["Means"],
        simulated=agreement.simulated,
        height=max(340, 110 + (18 + 15 * max(name.count("<br>") + 1 for name in names)) * len(means)),
    )


def cluster_chart(agreement: Agreement) -> Chart:
    """Ward clustering of every result. Under the tree, each protocol's row marks which results are its own.

    A large cohort is thinned to evenly spaced samples. A type that a protocol lacks clusters as 0.
    """
    from scipy.cluster.hierarchy import dendrogram, linkage

    samples = agreement.shares.index.unique("sample")
    kept = samples[:: -(-len(agreement.shares) // _MOST_LEAVES)]
    shown = agreement.shares.index.isin(kept, level="sample")
    tree = dendrogram(linkage(agreement.points[shown].to_numpy(), "ward"), no_plot=True)
    table = agreement.tables["All"][shown].iloc[tree["leaves"]]
    shares, protocols = table[agreement.shares.columns], agreement.protocols.index
    names = np.array([f"{label(sample)}<br>{label(protocol)}" for protocol, sample in table.index])
    x = np.arange(len(table))

    titles = [wrapped(protocol, 42) for protocol in protocols]
    lines = max(title.count("<br>") + 1 for title in titles)
    heights = [110, (8 + 15 * lines) * len(protocols), 260]
    figure = make_subplots(3, 1, shared_xaxes=True, row_heights=heights, vertical_spacing=0.02)
    across, up = (np.c_[tree[key], np.full(len(x) - 1, np.nan)].ravel() for key in ("icoord", "dcoord"))
    unlisted = {"showlegend": False, "hoverinfo": "skip", "row": 1, "col": 1}
    figure.add_scatter(x=(across - 5) / 10, y=up, mode="lines", line={"color": GREY, "width": 1}, **unlisted)

    rows = protocols.get_indexer(table.index.get_level_values("protocol"))
    doubtful = (table["verdict"] == "check").to_numpy()
    for name, marked, colour in (("Passed", ~doubtful, "#5B6B79"), ("To check", doubtful, DOUBT)):
        figure.add_bar(
            x=x[marked],
            y=np.full(marked.sum(), 0.8),
            base=rows[marked] - 0.4,
            name=name,
            marker={"color": colour, "line_width": 0},
            hovertext=names[marked],
            hovertemplate="%{hovertext}",
            showlegend=bool(doubtful.any()),
            row=2,
            col=1,
        )
    for name, colour in _colours(shares).items():
        figure.add_bar(
            x=x,
            y=shares[name].fillna(0),
            name=label(name),
            marker={"color": colour, "line_width": 0},
            hovertext=names,
            hovertemplate="%{hovertext}<br>%{y:.1%}",
            row=3,
            col=1,
        )
    figure.update_layout(barmode="stack", bargap=0, legend_traceorder="normal")
    figure.update_xaxes(visible=False, range=[-0.5, len(x) - 0.5]).update_yaxes(visible=False, row=1)
    ticks = {"tickvals": np.arange(len(protocols)), "ticktext": titles}
    figure.update_yaxes(**ticks, range=[len(protocols) - 0.5, -0.5], showgrid=False, zeroline=False, row=2)
    figure.update_yaxes(title="Share", tickformat=".0%", row=3)
    title = f"{len(kept):,} of {len(samples):,} samples" if len(kept) < len(samples) else ""
    return finish(figure, table, simulated=agreement.simulated, height=sum(heights) + 80, title=title)


def _colours(shares: pd.DataFrame) -> dict[str, str]:
    colours = type_colours(shares)
    return colours | {name: TREE["epithelium"].colour for name in colours if name.startswith("Epithelium")}
