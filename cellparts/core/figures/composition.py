"""Stacked composition by group, per sample and as group means. Scores get a heat map instead."""

import re
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..explore.composition import View, group_means, sample_groups
from ..model import Result
from .base import ALERT, DOUBT, GREY, Chart, finish, label, wrapped

_MOST_BARS = 250  # beyond this, one filled outline per type draws far faster and looks the same
_MOST_NAMES = 40
_MOST_HEADINGS = 30
_LONGEST_NAME = 20
_DEEPEST_COLOUR = 2.5  # standard deviations
_LETTERS_ACROSS = 110  # about how many fit over the bars on a laptop


def sample_chart(result: Result, shown: View, by: str | None = None, sort: str | None = None) -> Chart:
    """One bar per sample, in groups. ``sort`` is a label of the view; otherwise the file's order holds."""
    groups = sample_groups(result, by).cat.remove_unused_categories()
    keys = pd.DataFrame(
        {"group": groups, "bad": result.unreliable, "share": -shown.shares[sort] if sort else 0}
    )
    order = keys.sort_values(list(keys), kind="stable").index
    groups, shares, verdicts = groups[order], shown.shares.loc[order], result.diagnostics["verdict"][order]
    gap = max(1, round(len(order) / 80)) if len(groups.cat.categories) <= _MOST_HEADINGS else 0
    x = np.arange(len(order)) + gap * groups.cat.codes.to_numpy(int)
    names = np.array(
        [label(name) + ("" if it == "ok" else f" ({it})") for name, it in verdicts.items()], object
    )

    figure = go.Figure()
    if result.unit == "scores":
        _add_scores(figure, shares, shown.shares[~result.unreliable], x, names)
    else:
        _add_stack(figure, shown, shares, x, names)
        _add_cover(
            figure, x, names, shown.too_small[order], "Too few immune cells", {"color": GREY, "opacity": 0.35}
        )
        hatching = {
            "color": "rgba(150,150,150,0.75)",
            "pattern": {"shape": "/", "fgcolor": "white", "size": 5},
        }
        _add_cover(figure, x, names, verdicts == "unreliable", "Unreliable", hatching)
    _add_flags(figure, x, names, verdicts)
    _add_headings(figure, groups if by else groups[:0], x)
    few = len(order) <= _MOST_NAMES
    ticks = {"tickvals": x, "ticktext": list(map(label, _shortened(order)))} if few else {}
    figure.layout.xaxis.update(
        **ticks,
        showticklabels=few,
        title=None if few else f"{len(order):,} samples",
        range=[-0.8, x[-1] + 0.8],
        showgrid=False,
        zeroline=False,
        tickfont_size=10,
        tickangle=0 if len(order) * order.str.len().max() < _LETTERS_ACROSS else -45,
    )
    intervals = [shown.lower.add_suffix(" lower"), shown.upper.add_suffix(" upper")]
    table = pd.concat([groups.rename(by or "group"), shares, *intervals, verdicts], axis=1).loc[order]
    return finish(
        figure.update_layout(margin_t=48), table, simulated=result.simulated, height=_height(result, shown)
    )


def group_chart(result: Result, shown: View, by: str | None = None) -> Chart:
    """One bar per group: the mean of its reliable samples."""
    table = group_means(result, shown, by)
    means = table[shown.shares.columns]
    names = [
        f"{wrapped(group, max(12, _LETTERS_ACROSS // len(table)))}<br>n = {used:,}"
        + (f"<br>{left:,} left out" if left else "")
        for group, used, left in zip(table.index, table["samples"], table["left out"], strict=True)
    ]
    x = np.arange(len(table))
    figure = go.Figure()
    if result.unit == "scores":
        _add_scores(figure, means, shown.shares[~result.unreliable], x, np.array(names, object))
    else:
        for name, colour in shown.colours.items():
            figure.add_bar(
                x=x,
                y=means[name],
                name=label(name),
                marker_color=colour,
                text=[f"{share:.0%}" if share >= 0.04 else "" for share in means[name]],
                textposition="inside",
                textangle=0,
                insidetextanchor="middle",
                hovertemplate="%{y:.1%}",
            )
        _stacked(figure, shown, means)
        figure.update_layout(bargap=0.35 if len(x) > 2 else 0.55)
    figure.update_xaxes(tickvals=x, ticktext=names, tickangle=0 if len(x) <= 8 else None, zeroline=False)
    return finish(figure, table, simulated=result.simulated, height=_height(result, shown))


def _add_stack(
    figure: go.Figure, shown: View, shares: pd.DataFrame, x: np.ndarray, names: np.ndarray
) -> None:
    slots = np.arange(x[-1] + 1)
    for name, colour in shown.colours.items():
        values = shares[name].to_numpy("float32")
        if len(x) > _MOST_BARS:
            heights, text = np.zeros(len(slots), "float32"), np.full(len(slots), "", object)
            heights[x], text[x] = np.nan_to_num(values), names
            outline = {"shape": "hvh", "width": 0, "color": colour, "simplify": False}
            trace = go.Scatter(
                x=slots, y=heights, stackgroup="all", mode="lines", line=outline, fillcolor=colour
            )
        else:
            text, trace = names, go.Bar(x=x, y=values, marker={"color": colour, "line_width": 0})
        hover = "%{y:.1%}"
        if name in shown.lower and len(x) <= _MOST_BARS:
            trace.customdata = np.c_[shown.lower[name][shares.index], shown.upper[name][shares.index]]
            hover += " (90% interval %{customdata[0]:.1%} to %{customdata[1]:.1%})"
        figure.add_trace(
            trace.update(name=label(name), hovertext=text, hovertemplate=f"%{{hovertext}}<br>{hover}")
        )
    _stacked(figure, shown, shares)
    figure.update_layout(bargap=0.12 if len(x) <= 100 else 0, hovermode="closest")


def _stacked(figure: go.Figure, shown: View, shares: pd.DataFrame) -> None:
    top = max(1.0, float(shares.sum(axis=1).max()))
    figure.update_yaxes(title=shown.measure, tickformat=".0%", range=[0, top])
    figure.update_layout(barmode="stack", legend_traceorder="reversed", showlegend=True)


def _add_cover(
    figure: go.Figure,
    x: np.ndarray,
    names: np.ndarray,
    where: pd.Series,
    name: str,
    marker: dict[str, Any],
) -> None:
    """Lay a full-height bar over some samples."""
    if (rows := where.to_numpy()).any():
        figure.add_bar(
            x=x[rows],
            y=np.ones(rows.sum()),
            base=0,
            width=0.9 if len(x) <= 100 else 1,
            zorder=1,
            name=name,
            showlegend="pattern" not in marker,
            marker={**marker, "line_width": 0},
            hovertext=names[rows],
            hovertemplate="%{hovertext}",
        )


def _add_flags(figure: go.Figure, x: np.ndarray, names: np.ndarray, verdicts: pd.Series) -> None:
    """Mark doubtful samples along the top edge."""
    for verdict, name, symbol, colour in (
        ("check", "To check", "triangle-down", DOUBT),
        ("unreliable", "Unreliable: do not use", "x", ALERT),
    ):
        if (rows := (verdicts == verdict).to_numpy()).any():
            figure.add_scatter(
                x=x[rows],
                y=np.full(rows.sum(), 1.01),
                yaxis="y2",
                mode="markers",
                marker={"symbol": symbol, "color": colour, "size": 8 if len(x) <= _MOST_BARS else 5},
                cliponaxis=False,
                name=name,
                hovertext=names[rows],
                hovertemplate="%{hovertext}<extra></extra>",
            )
    figure.update_layout(yaxis2={"overlaying": "y", "range": [0, 1.03], "visible": False, "fixedrange": True})
    if figure.layout.yaxis.range:
        figure.layout.yaxis.range = [0, figure.layout.yaxis.range[1] * 1.045]


def _add_headings(figure: go.Figure, groups: pd.Series, x: np.ndarray) -> None:
    if 0 < groups.nunique() <= _MOST_HEADINGS:
        spans = pd.Series(x).groupby(groups.to_numpy(), observed=True).agg(["mean", "size"])
        spans = spans.sort_values("mean")
        # A heading wraps to the width of its bars. If a single word is wider, all of them slant.
        room = (spans["size"] + 1) * _LETTERS_ACROSS // (x[-1] + 1)
        crowded = any(len(word) > room[name] for name in spans.index for word in name.split())
        headings = [wrapped(name, 30 if crowded else room[name]) for name in spans.index]
        figure.update_layout(
            xaxis2={
                "overlaying": "x",
                "matches": "x",
                "side": "top",
                "tickvals": spans["mean"].to_numpy(),
                "ticktext": [f"<b>{heading}</b>" for heading in headings],
                "tickangle": -25 if crowded else 0,
                "automargin": True,
                "showgrid": False,
                "zeroline": False,
            }
        )
        figure.add_scatter(x=[], y=[], xaxis="x2", showlegend=False)


def _add_scores(
    figure: go.Figure, scores: pd.DataFrame, samples: pd.DataFrame, x: np.ndarray, names: np.ndarray
) -> None:
    """Scores compare within a type only, so each row is coloured against that type's spread over samples.

    Group means take the same scale, on which groups that hardly differ stay pale.
    """
    slots = np.arange(x[-1] + 1)
    scores = scores.set_axis(x).reindex(slots)
    names = pd.Series(names, x).reindex(slots, fill_value="").to_numpy()
    standard = (scores - samples.mean()) / samples.std(ddof=0).replace(0, 1)
    figure.add_heatmap(
        x=slots,
        y=[label(name) for name in scores],
        z=standard.T.to_numpy("float32"),
        customdata=scores.T.to_numpy("float32"),
        hovertext=np.tile(names, (scores.shape[1], 1)),
        hovertemplate="%{hovertext}<br>%{y}: score %{customdata:.3g}<extra></extra>",
        colorscale="RdBu_r",
        zmin=-_DEEPEST_COLOUR,
        zmax=_DEEPEST_COLOUR,
        hoverongaps=False,
        colorbar={"title": "SD from the<br>type's mean", "thickness": 12, "lenmode": "pixels", "len": 220},
    )
    figure.update_yaxes(autorange="reversed", type="category", showgrid=False, dtick=1, tickfont_size=11)


def _height(result: Result, shown: View) -> int:
    """Tall enough to name every row of a heat map, or every entry of a legend."""
    return max(430, 130 + (16 if result.unit == "scores" else 20) * shown.shares.shape[1])


def _shortened(names: pd.Index) -> list[str]:
    """Long names without the beginning and end that they all share, which tell no sample from another."""
    if names.str.len().max() <= _LONGEST_NAME or len(names) < 2:
        return list(names)
    start = _shared_words(list(names))
    end = _shared_words([name[len(start) :][::-1] for name in names])
    cores = [name[len(start) : len(name) - len(end)] for name in names]
    half = _LONGEST_NAME // 2
    cores = [core if len(core) <= _LONGEST_NAME else f"{core[:half]}…{core[-half:]}" for core in cores]
    return [f"{'…' * bool(start)}{core}{'…' * bool(end)}" for core in cores]


def _shared_words(names: list[str]) -> str:
    """The beginning that all names share, up to the last separator in it."""
    letters = takewhile(lambda column: len(set(column)) == 1, zip(*names, strict=False))
    return re.sub(r"[^\W_]*$", "", "".join(column[0] for column in letters))
