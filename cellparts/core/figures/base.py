"""What every chart shares: its table, safe text, colours and one finish."""

import html
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import pandas as pd
import plotly.graph_objects as go

Part = dict[str, Any]
"""A trace or a layout in Plotly's own JSON form."""

ACCENT = "#178A9E"
GREY = "#9AA0A6"
"""Mid grey, legible on light and dark pages. Leave text and backgrounds to the page's theme."""
ALERT = "#D92D20"
DOUBT = "#B7791F"

LEGEND_ABOVE = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"}
_GROUP_COLOURS = ("#4477AA", "#EE6677", "#228833", "#CCBB44", "#66CCEE", "#AA3377", "#EE7733", "#888888")


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure with the table behind it, which users can download.

    Attributes:
        drawing: the figure, ready to show. One that was assembled unchecked must not be changed.
    """

    drawing: go.Figure
    table: pd.DataFrame
    checked: bool = True

    @cached_property
    def figure(self) -> go.Figure:
        """The figure, to show or to change."""
        if self.checked:
            return self.drawing
        return go.Figure(
            [trace.to_plotly_json() for trace in self.drawing.data], self.drawing.layout.to_plotly_json()
        )


def label(text: object) -> str:
    """Users' text, made inert for any place in a figure: Plotly reads tags and ``%{…}`` templates."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def wrapped(text: object, letters: int = 22) -> str:
    """``label`` for a name that may be long: whole, on as many lines as it takes."""
    return "<br>".join(map(label, textwrap.wrap(str(text), letters, break_long_words=False))) or label(text)


def group_colours(groups: Iterable[str]) -> dict[str, str]:
    """Colour-blind-safe colours for things that are not cell types: groups, methods, sources."""
    return dict(zip(groups, cycle(_GROUP_COLOURS), strict=False))


def share_labels(shares: Iterable[float], least: float = 0.04) -> Part:
    """The settings of a trace that write each share inside its bar, if there is room."""
    text = [f"{share:.0%}" if share >= least else "" for share in shares]
    return {"text": text, "textposition": "inside", "textangle": 0, "insidetextanchor": "middle"}


def finish(
    figure: go.Figure, table: pd.DataFrame, *, simulated: bool = False, height: int = 420, title: str = ""
) -> Chart:
    """Give a figure the house layout. Simulated data says so inside the figure, and in its table."""
    figure.update_layout(_house_layout(title, simulated, height, figure.layout.margin.t))
    figure.update_xaxes(automargin=True).update_yaxes(automargin=True)
    return Chart(figure, table.assign(data="simulated") if simulated else table)


def assemble(traces: list[Part], layout: Part, table: pd.DataFrame, *, simulated: bool, height: int) -> Chart:
    """``finish`` for a figure that is given as plain parts.

    Plotly's checking of each property takes ten times as long as the rest, so the charts that are redrawn
    at every click go without it.
    """
    house = _house_layout("", simulated, height, 48)
    axes = {name: {"automargin": True, **axis} for name, axis in layout.items() if name[1:5] == "axis"}
    figure = go.Figure({"data": traces, "layout": house | layout | axes}, _validate=False)
    return Chart(figure, table.assign(data="simulated") if simulated else table, checked=False)


def _house_layout(title: str, simulated: bool, height: int, top: int | None) -> Part:
    heading = " · ".join(filter(None, [label(title), "Simulated data" if simulated else ""]))
    corner = {"x": 0, "y": 1, "pad": {"t": 4, "l": 4}, "yanchor": "top"}
    return {
        "height": height,
        "title": {"text": heading, "font": {"size": 12, "color": "#7A8794"}, **corner},
        "margin": {"l": 10, "r": 10, "t": top or (44 if heading else 24), "b": 10},
        "legend": {"title": {"font": {"size": 12}}},
        "hoverlabel": {"namelength": -1},
    }
