"""Stacked composition by group, per sample and as group means. Scores get a heat map instead."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from ..explore.composition import View, group_means, sample_groups
from ..model import Result
from .base import ALERT, DOUBT, GREY, Chart, Part, assemble, label, share_labels, wrapped

_MOST_BARS = 250  # beyond this, one filled outline per type draws far faster and looks the same
_MOST_NAMES = 40
_MOST_HEADINGS = 30
_LONGEST_NAME = 20
_DEEPEST_COLOUR = 2.5  # standard deviations
_LETTERS_ACROSS = 110  # about how many fit over the bars on a laptop

_NO_LINES = {"showgrid": False, "zeroline": False}
_HATCHING = {"color": "rgba(150,150,150,0.75)", "pattern": {"shape": "/", "fgcolor": "white", "size": 5}}
_FLAGS = {"check": ("To check", "triangle-down", DOUBT), "unreliable": ("Unreliable: do not use", "x", ALERT)}


def sample_chart(result: Result, shown: View, by: str | None = None, sort: str | None = None) -> Chart:
    """One bar per sample, in groups. ``sort`` is a label of the view; otherwise the file's order holds."""
    groups = sample_groups(result, by).cat.remove_unused_categories()
    size = -shown.shares[sort].to_numpy() if sort else np.zeros(len(groups))
    order = np.lexsort((size, result.unreliable.to_numpy(), groups.cat.codes.to_numpy()))
    intervals = [shown.lower.add_suffix(" lower"), shown.upper.add_suffix(" upper")]
    parts = [groups.rename(by or "group"), shown.shares, *intervals, result.diagnostics["verdict"]]
    table = pd.concat(parts, axis=1).iloc[order]
    groups, verdicts = groups.iloc[order], result.diagnostics["verdict"].to_numpy()[order]
    gap = max(1, round(len(order) / 80)) if len(groups.cat.categories) <= _MOST_HEADINGS else 0
    x = np.arange(len(order)) + gap * groups.cat.codes.to_numpy(int)
    marks = ["" if verdict == "ok" else f" ({verdict})" for verdict in verdicts]
    names = np.array([label(name) + mark for name, mark in zip(table.index.to_list(), marks, strict=True)])

    if result.unit == "scores":
        traces, layout = _heat_map(shown.shares.iloc[order], shown.shares[~result.unreliable], x, names)
    else:
        draw = _bars if len(x) <= _MOST_BARS else _areas
        traces, layout = draw(shown, order, x, names), _stacked(shown, shown.shares, headroom=1.045)
        layout |= {
            "bargap": 0.12 if len(x) <= 100 else 0,
            "hovermode": "closest" if draw is _bars else "x unified",
        }
        too_small = shown.too_small.to_numpy()[order]
        traces += _cover(x, names, too_small, "Too few immune cells", {"color": GREY, "opacity": 0.35})
        traces += _cover(x, names, verdicts == "unreliable", "Unreliable", _HATCHING)
    traces += _flags(x, names, verdicts)
    layout["yaxis2"] = {"overlaying": "y", "range": [0, 1.03], "visible": False, "fixedrange": True}
    layout["xaxis"] = sample_axis(table.index, x)
    if by and gap:
        layout["xaxis2"] = group_headings(groups, x)
        traces.append({"type": "scatter", "x": [], "y": [], "xaxis": "x2", "showlegend": False})
    return assemble(traces, layout, table, simulated=result.simulated, height=_height(result, shown))


def group_chart(result: Result, shown: View, by: str | None = None) -> Chart:
    """One bar per group: the mean of its reliable samples."""
    table = group_means(result, shown, by)
    means, x = table[shown.shares.columns], np.arange(len(table))
    names = [
        f"{wrapped(group, max(12, _LETTERS_ACROSS // len(table)))}<br>n = {used:,}"
        + (f"<br>{left:,} left out" if left else "")
        for group, used, left in zip(table.index, table["samples"], table["left out"], strict=True)
    ]
    if result.unit == "scores":
        traces, layout = _heat_map(means, shown.shares[~result.unreliable], x, np.array(names))
    else:
        traces = [
            _bar(name, colour, x, means[name].to_numpy()) | share_labels(means[name])
            for name, colour in shown.colours.items()
        ]
        layout = _stacked(shown, means) | {"bargap": 0.35 if len(x) > 2 else 0.55}
    layout["xaxis"] = {"tickvals": x, "ticktext": names, "tickangle": 0 if len(x) <= 8 else -45, **_NO_LINES}
    return assemble(traces, layout, table, simulated=result.simulated, height=_height(result, shown))


def _bar(name: str, colour: str, x: np.ndarray, y: np.ndarray) -> Part:
    marker = {"color": colour, "line": {"width": 0}}
    return {"type": "bar", "name": label(name), "x": x, "y": y, "marker": marker, "hovertemplate": "%{y:.1%}"}


def _bars(shown: View, order: np.ndarray, x: np.ndarray, names: np.ndarray) -> list[Part]:
    traces = []
    for name, colour in shown.colours.items():
        trace = _bar(name, colour, x, shown.shares[name].to_numpy("float32")[order])
        trace |= {"hovertext": names, "hovertemplate": "%{hovertext}<br>%{y:.1%}"}
        if name in shown.lower and shown.lower[name].notna().any():
            trace["customdata"] = np.c_[shown.lower[name], shown.upper[name]][order]
            trace["hovertemplate"] += " (90% interval %{customdata[0]:.1%} to %{customdata[1]:.1%})"
        traces.append(trace)
    return traces


def _areas(shown: View, order: np.ndarray, x: np.ndarray, names: np.ndarray) -> list[Part]:
    """A filled outline for each type, and one unseen trace that names the samples on hovering."""
    slots, traces = np.arange(x[-1] + 1), []
    for name, colour in shown.colours.items():
        heights = np.zeros(len(slots), "float32")
        heights[x] = np.nan_to_num(shown.shares[name].to_numpy()[order])
        outline = {"shape": "hvh", "width": 0, "color": colour, "simplify": False}
        area = {"type": "scatter", "mode": "lines", "stackgroup": "all", "line": outline, "fillcolor": colour}
        traces.append(area | {"name": label(name), "x": slots, "y": heights, "hovertemplate": "%{y:.1%}"})
    unseen = {"type": "scatter", "mode": "none", "showlegend": False, "x": x, "y": np.ones(len(x), "int8")}
    return [*traces, unseen | _named_on_hover(names)]


def _stacked(shown: View, shares: pd.DataFrame, headroom: float = 1) -> Part:
    top = max(1.0, float(np.nansum(shares.to_numpy(), axis=1).max())) * headroom
    return {
        "yaxis": {"title": {"text": shown.measure}, "tickformat": ".0%", "range": [0, top]},
        "barmode": "stack",
        "legend": {"traceorder": "reversed"},
        "showlegend": True,
    }


def _cover(x: np.ndarray, names: np.ndarray, where: np.ndarray, name: str, marker: Part) -> list[Part]:
    """A full-height bar over some samples, if there are any."""
    over = {
        "base": 0,
        "width": 0.9 if len(x) <= 100 else 1,
        "zorder": 1,
        "showlegend": "pattern" not in marker,
    }
    bar = _bar(name, "", x[where], np.ones(where.sum())) | {"marker": marker | {"line": {"width": 0}}}
    return [bar | over | _named_on_hover(names[where])] if where.any() else []


def _flags(x: np.ndarray, names: np.ndarray, verdicts: np.ndarray) -> list[Part]:
    """Marks along the top edge for doubtful samples."""
    edge = {"type": "scatter", "mode": "markers", "yaxis": "y2", "cliponaxis": False}
    return [
        edge
        | {"name": name, "x": x[rows], "y": np.full(rows.sum(), 1.01)}
        | {"marker": {"symbol": symbol, "color": colour, "size": 8 if len(x) <= _MOST_BARS else 5}}
        | _named_on_hover(names[rows])
        for verdict, (name, symbol, colour) in _FLAGS.items()
        if (rows := verdicts == verdict).any()
    ]


def _named_on_hover(names: np.ndarray) -> Part:
    return {"hovertext": names, "hovertemplate": "%{hovertext}<extra></extra>"}


def sample_axis(samples: pd.Index, x: np.ndarray) -> Part:
    """The axis under bars at ``x``: the samples' names if they are few, and otherwise their number."""
    axis = {"range": [-0.8, x[-1] + 0.8], **_NO_LINES}
    if len(samples) > _MOST_NAMES:
        return axis | {"showticklabels": False, "title": {"text": f"{len(samples):,} samples"}}
    names = _shortened(samples)
    angle = 0 if (x[-1] + 1) * max(map(len, names)) < _LETTERS_ACROSS else -45
    return axis | {
        "tickvals": x,
        "ticktext": list(map(label, names)),
        "tickangle": angle,
        "tickfont": {"size": 10},
    }


def group_headings(groups: pd.Series, x: np.ndarray) -> Part:
    """Each group's name over its bars, wrapped to keep clear of the next. If it cannot, all of them slant."""
    codes, names = groups.cat.codes.to_numpy(), groups.cat.categories.to_list()
    middles = np.bincount(codes, x) / np.bincount(codes)
    apart = np.diff([-middles[0] - 1, *middles, 2 * x[-1] + 1 - middles[-1]]) * _LETTERS_ACROSS / (x[-1] + 1)
    room = dict(zip(names, np.minimum(apart[1:], apart[:-1]).astype(int), strict=True))
    crowded = any(len(word) > room[name] + 3 for name in names for word in name.split())
    return {
        "overlaying": "x",
        "matches": "x",
        "side": "top",
        "tickvals": middles,
        "ticktext": [f"<b>{wrapped(name, 30 if crowded else max(room[name], 1))}</b>" for name in names],
        "tickangle": -25 if crowded else 0,
        **_NO_LINES,
    }


def _heat_map(
    scores: pd.DataFrame, samples: pd.DataFrame, x: np.ndarray, names: np.ndarray
) -> tuple[list[Part], Part]:
    """Scores compare within a type only, so each row is coloured against that type's spread over samples.

    Group means take the same scale, on which groups that hardly differ stay pale.
    """
    slots = np.arange(x[-1] + 1)
    scores = scores.set_axis(x).reindex(slots)
    standard = (scores - samples.mean()) / samples.std(ddof=0).replace(0, 1)
    colours: Part = {"colorscale": [[0, "#2166AC"], [0.5, "#F7F7F7"], [1, "#B2182B"]]}
    colours |= {"zmin": -_DEEPEST_COLOUR, "zmax": _DEEPEST_COLOUR}
    key = {"title": {"text": "SD from the<br>type's mean"}, "thickness": 12, "lenmode": "pixels", "len": 200}
    trace = {
        "type": "heatmap",
        "x": slots,
        "y": list(map(label, scores)),
        "z": standard.T.to_numpy("float32"),
        "customdata": scores.T.to_numpy("float32"),
        "hovertext": [pd.Series(names, x).reindex(slots, fill_value="").to_list()] * scores.shape[1],
        "hovertemplate": "%{hovertext}<br>%{y}: score %{customdata:.3g}<extra></extra>",
        "hoverongaps": False,
        "colorbar": key | {"y": 0, "yanchor": "bottom"},
        **colours,
    }
    rows = {"autorange": "reversed", "type": "category", "dtick": 1, "tickfont": {"size": 11}}
    return [trace], {"yaxis": rows | _NO_LINES}


def _height(result: Result, shown: View) -> int:
    """Tall enough to name every row of a heat map, or every entry of a legend."""
    return max(430, 130 + (16 if result.unit == "scores" else 20) * shown.shares.shape[1])


def _shortened(names: pd.Index) -> list[str]:
    """Long names in the first short form that tells them all apart.

    That is their beginning, as for TCGA barcodes; or else what is left without the beginning and end that
    they all share, cut likewise if it can be.
    """
    start = _shared_words(list(names))
    end = _shared_words([name[len(start) :][::-1] for name in names])
    cores = [
        f"{'…' * bool(start)}{name[len(start) : len(name) - len(end)]}{'…' * bool(end)}" for name in names
    ]
    forms = list(map(_beginning, names)), list(map(_beginning, cores)), cores
    return next((form for form in forms if len(set(form)) == len(names)), list(names))


def _beginning(name: str) -> str:
    if len(name) <= _LONGEST_NAME:
        return name
    words = re.match(r".{8,}(?=[\W_])", name[:_LONGEST_NAME])
    return f"{words[0] if words else name[: _LONGEST_NAME - 1]}…"


def _shared_words(names: list[str]) -> str:
    """The beginning that all names share, up to the last separator in it."""
    letters = takewhile(lambda column: len(set(column)) == 1, zip(*names, strict=False))
    return re.sub(r"[^\W_]*$", "", "".join(column[0] for column in letters))
