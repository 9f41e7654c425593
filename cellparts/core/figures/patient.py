"""One sample's composition with its intervals, beside its group."""

import numpy as np
import plotly.graph_objects as go

from ..explore.composition import has_only_immune_total, view
from ..explore.patient import IMMUNE_TOTAL, Patient, undetected
from ..model import Result
from ..model.tree import TREE
from .base import GREY, Chart, finish, label


def patient_chart(result: Result, patient: Patient) -> Chart:
    """Bars for the sample and quartiles for its group, so that no other patient's figures are drawn."""
    shown = view(result.take([patient.sample]), "all")
    table = patient.table.drop(list(shown.ignored))
    if not has_only_immune_total(result):  # the subtypes are drawn instead
        table = table.drop(IMMUNE_TOTAL, errors="ignore")
    colours = shown.colours | {IMMUNE_TOTAL: TREE["immune"].colour}
    rows = np.arange(len(table))
    scores, unreliable = result.unit == "scores", patient.verdict == "unreliable"
    figure = go.Figure()
    figure.add_bar(
        y=rows,
        x=table["estimate"],
        orientation="h",
        width=0.5,
        marker={
            "color": [GREY if unreliable else colours[name] for name in table.index],
            "opacity": np.where(undetected(table), 0.35, 1),
        },
        showlegend=False,
        hovertext=patient.readable["Estimate"][table.index],
        hovertemplate="%{hovertext}<extra></extra>",
    )

    def add_range(
        middle: str, low: str, high: str, name: str, shift: float, colour: str, symbol: str
    ) -> None:
        reach = {"array": table[high] - table[middle], "arrayminus": table[middle] - table[low]}
        figure.add_scatter(
            y=rows + shift,
            x=table[middle].where(table[low].notna()),
            mode="markers",
            name=name,
            marker={"color": colour, "symbol": symbol, "size": 6, "line": {"color": colour, "width": 1.5}},
            error_x={**reach, "color": colour, "thickness": 1.5, "width": 0 if shift else 4},
            hovertemplate="%{x:.3g}" if scores else "%{x:.1%}",
        )

    if "lower" in table:
        add_range("estimate", "lower", "upper", "90% interval", 0, "#5B6B79", "line-ns")
    if "place" in table:
        name = f"Median and middle half of the {patient.peers:,} others in “{label(patient.group)}”"
        add_range("group median", "group low quartile", "group high quartile", name, 0.38, GREY, "diamond")
    figure.update_yaxes(
        tickvals=rows, ticktext=[label(name) for name in table.index], showgrid=False, ticklabelstandoff=6
    )
    figure.update_yaxes(range=[len(rows) - 0.3, -0.6], zeroline=False)
    figure.update_xaxes(
        title=shown.measure, tickformat="" if scores else ".0%", rangemode="tozero", showgrid=True
    )
    figure.update_layout(legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0}, margin_t=50)
    title = "Unreliable: do not use" if unreliable else ""
    return finish(
        figure, patient.table, simulated=result.simulated, height=max(230, 115 + 26 * len(rows)), title=title
    )
