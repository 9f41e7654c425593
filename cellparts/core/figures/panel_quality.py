"""How a built panel did on held-out donors."""

import plotly.graph_objects as go

from ..builders.tables import Quality, SizeCurve
from ..model import Panel
from ..model.labels import type_colours, type_labels
from .base import ACCENT, GREY, Chart, finish, label, share_labels


def confusion_chart(panel: Panel) -> Chart:
    """One bar for each true type, divided as the panel divides its pure profiles."""
    table = Quality.of(panel).confusion
    rows, columns = type_labels(table.index, panel), type_labels(table.columns, panel)
    figure = go.Figure()
    for name, colour in type_colours(table.columns, panel).items():
        shares = table.loc[list(rows), name]
        figure.add_bar(
            x=shares,
            y=[label(text) for text in rows.values()],
            name=label(columns[name]),
            orientation="h",
            marker_color=colour,
            hovertemplate="Pure %{y}: %{x:.1%} read as %{fullData.name}<extra></extra>",
            **share_labels(shares, least=0.08),
        )
    figure.update_layout(barmode="stack", legend={"title": "Read as", "traceorder": "normal"})
    figure.update_xaxes(tickformat=".0%", title="Estimated share")
    figure.update_yaxes(type="category", autorange="reversed", title="Pure profiles of")
    height = 130 + 28 * max(len(rows), len(columns))
    return finish(figure, table, simulated=panel.provenance.simulated, height=height)


def size_curve_chart(panel: Panel) -> Chart:
    """The error of a compact panel against its number of CpGs, over all types and for each."""
    table = SizeCurve.of(panel).size_curve
    types = table.columns[1:]
    labels = type_labels(types, panel)
    lines = {name: {"color": colour, "width": 1.2} for name, colour in type_colours(types, panel).items()}
    figure = go.Figure(
        [
            go.Scatter(
                x=table.index,
                y=100 * table[name],
                name=label(labels.get(name, "All types")),
                mode="lines" if name in lines else "lines+markers",
                line=lines.get(name, {"color": GREY, "width": 5}),
                hovertemplate="%{fullData.name}, %{x} CpGs: %{y:.1f} points<extra></extra>",
            )
            for name in [*lines, table.columns[0]]
        ]
    )
    figure.add_vline(len(panel.centroids), line={"dash": "dot", "color": ACCENT, "width": 1})
    figure.update_xaxes(type="log", tickvals=table.index, title="CpGs (dotted: this panel)")
    figure.update_yaxes(rangemode="tozero", title="Error (RMSE, percentage points)")
    return finish(figure, table, simulated=panel.provenance.simulated, height=380)
