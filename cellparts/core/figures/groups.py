"""Charts of group comparisons and of survival."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from ..groups.comparison import Comparison
from ..groups.differences import GroupTests
from ..groups.sentences import SPEARMAN, q_words
from ..groups.survival import Survival
from ..stats.multiple import LEVEL
from .base import ACCENT, GREY, LEGEND_ABOVE, Chart, finish, group_colours, label, wrapped

_ACROSS, _MOST_PANELS = 4, 16
_MOST_POINTS = 1500


def add_values(
    figure: go.Figure,
    values: pd.Series,
    comparison: Comparison,
    colour: str,
    *,
    row: int = 1,
    col: int = 1,
    letters: int = 16,
) -> None:
    """One outcome against the comparison: boxes with their points, or a scatter along a quantity."""
    names, axis = values.index.map(label), comparison.values[values.index]
    shared = {"text": names, "showlegend": False, "hovertemplate": "%{text}: %{y}<extra></extra>"}
    marker = {"color": colour, "size": 5, "opacity": 0.75}
    if not comparison.groups:
        figure.add_trace(go.Scatter(x=axis, y=values, mode="markers", marker=marker, **shared), row, col)
        figure.update_xaxes(title=label(comparison.column), row=row, col=col)
        return
    groups, points = axis.map(label), "all" if len(values) <= _MOST_POINTS else "outliers"
    box = go.Box(
        x=groups, y=values, boxpoints=points, jitter=0.6, pointpos=0, marker=marker, line_width=1.3, **shared
    )
    figure.add_trace(box, row, col)
    if comparison.paired and len(values) <= _MOST_POINTS:
        paths = values.groupby([comparison.patients, axis]).mean().unstack()[list(comparison.groups)]
        x = [*map(label, comparison.groups), None] * len(paths)
        y = np.column_stack([paths, np.full(len(paths), np.nan)]).ravel()
        line = {"color": GREY, "width": 0.6}
        figure.add_trace(
            go.Scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False), row, col
        )
    order = list(map(label, comparison.groups))
    ticks = {"tickvals": order, "ticktext": [wrapped(name, letters) for name in comparison.groups]}
    figure.update_xaxes(
        type="category", categoryorder="array", categoryarray=order, **ticks, row=row, col=col
    )


def box_chart(tests: GroupTests) -> Chart:
    """A panel for each cell type, with a point for each patient. Of very many types, the strongest show."""
    shares, comparison = tests.outcomes, tests.comparison
    units = comparison.collapse(shares.values)
    q = (tests.table if tests.overall is None else tests.overall).set_index("cell_type")["q"]
    q = q[q.index.isin(q.sort_values().index[:_MOST_PANELS])]
    longest = max(map(len, comparison.groups), default=0)
    rows = math.ceil(len(q) / (_ACROSS if longest * len(comparison.groups) < 80 else 2))
    across = math.ceil(len(q) / rows)
    row_height = (230 if len(comparison.groups) == 2 else 270) + (50 if longest > 16 else 0)
    letters = max(16, 110 // (across * max(1, len(comparison.groups))))
    titles = [
        f"<b>{label(name)}</b><br>{'not tested' if np.isnan(own) else label(q_words(own))}"
        for name, own in q.items()
    ]
    gap = (row_height - 145) / (rows * row_height)
    figure = make_subplots(rows, across, subplot_titles=titles, vertical_spacing=gap, horizontal_spacing=0.06)
    for place, name in enumerate(q.index):
        row, col = divmod(place, across)
        add_values(
            figure, units[name], comparison, shares.colours[name], row=row + 1, col=col + 1, letters=letters
        )
    figure.update_annotations(font_size=12).update_layout(margin_t=70)
    figure.update_yaxes(tickformat=".3~p" if shares.scale == "share" else ".3~g")
    figure.update_yaxes(title={"text": shares.measure, "font": {"size": 12}}, col=1)
    table = pd.concat([comparison.values[units.index], units], axis=1).rename_axis("sample")
    return finish(figure, table, simulated=shares.simulated, height=rows * row_height + 70)


def effect_chart(tests: GroupTests) -> Chart:
    """Each effect with its 95% interval; a filled point is a finding."""
    table, shares, comparison = tests.table, tests.outcomes, tests.comparison
    in_points = shares.scale == "share" and not (table["test"] == SPEARMAN).any()
    unit = {"share": "percentage points", "log-ratio": "log-ratio", "score": "score"}[shares.scale]
    figure, colours = go.Figure(), group_colours(comparison.groups[1:])
    for group, rows in table.groupby("group", sort=False) if comparison.groups else [("", table)]:
        scaled = rows[["effect", "low", "high"]] * (100 if in_points else 1)
        colour = colours[group] if len(colours) > 1 else ACCENT
        figure.add_trace(_intervals(rows, scaled, colour).update(name=wrapped(group, 30), offsetgroup=group))
    if comparison.groups:
        title = f"Difference from {comparison.named(comparison.groups[0])}, in {unit}"
    elif (table["test"] == SPEARMAN).any():
        title = f"Rank correlation with {comparison.column}"
    else:
        title = f"Change per unit of {comparison.column}, in {unit}"
    figure.update_layout(scattermode="group", scattergap=0.3, showlegend=len(colours) > 1)
    return _finish_intervals(figure, table, title, 0, shares.simulated)


def hazard_chart(found: Survival) -> Chart:
    """Each cell type's hazard ratio with its 95% interval."""
    table = found.table
    figure = go.Figure(_intervals(table, table[["hazard_ratio", "low", "high"]], ACCENT))
    narrow = table["low"].min() > 0.5 and table["high"].max() < 2
    ticks = [0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 1.75] if narrow else [0.1, 0.25, 0.5, 1, 2, 4, 10]
    figure.update_xaxes(type="log", tickvals=ticks)
    return _finish_intervals(
        figure, table, "Hazard ratio per standard deviation", 1, found.outcomes.simulated
    )


def survival_chart(found: Survival, cell_type: str) -> Chart:
    """Kaplan–Meier curves above and below the median, with censored times ticked and numbers at risk."""
    curves, row = found.curves(cell_type), found.table.set_index("cell_type").loc[cell_type]
    figure, colours = go.Figure(), {"High": found.outcomes.colours[cell_type], "Low": GREY}
    ticks = _round_times(found.patients["time"].max())
    at_risk = []
    for half, curve in curves.groupby("half"):
        time = [0, *curve["time"]]
        steps = {"x": time, "mode": "lines", "line_shape": "hv", "legendgroup": half}
        band = {"line_width": 0, "showlegend": False, "hoverinfo": "skip", **steps}
        figure.add_scatter(y=[1, *curve["high"].ffill()], **band)
        figure.add_scatter(
            y=[1, *curve["low"].ffill()], fill="tonexty", fillcolor=_faint(colours[half]), **band
        )
        name = f"{half} ({curve['at_risk'].iloc[0]:,})"
        figure.add_scatter(y=[1, *curve["survival"]], name=name, line_color=colours[half], **steps)
        lost = curve[curve["censored"] > 0]
        tick = {"symbol": "line-ns-open", "color": colours[half], "size": 8}
        figure.add_scatter(
            x=lost["time"],
            y=lost["survival"],
            mode="markers",
            marker=tick,
            name="Censored",
            showlegend=False,
            legendgroup=half,
        )
        at_risk.append(np.append(curve["at_risk"], 0)[np.searchsorted(curve["time"], ticks)])
    texts = [
        f"{time:g}<br>{' / '.join(map(str, numbers))}" for time, *numbers in zip(ticks, *at_risk, strict=True)
    ]
    figure.update_xaxes(
        title=f"{label(found.time_column)}; at risk, high / low",
        tickvals=ticks,
        ticktext=texts,
        tickangle=0,
    )
    figure.update_yaxes(title="Free of the event", tickformat=".0%", range=[0, 1.03])
    figure.update_layout(legend=LEGEND_ABOVE)
    test = "" if np.isnan(row["log_rank_p"]) else f"; log-rank {q_words(row['log_rank_p'], 'p')}"
    title = f"{cell_type}, split at {found.outcomes.amount(row['median'])}{test}"
    return finish(figure, curves, simulated=found.outcomes.simulated, title=title, height=380)


def _intervals(rows: pd.DataFrame, figures: pd.DataFrame, colour: str) -> go.Scatter:
    middle, low, high = figures.to_numpy(float).T
    return go.Scatter(
        x=middle,
        y=rows["cell_type"].map(label),
        orientation="h",
        mode="markers",
        marker={"color": colour, "size": 9, "symbol": np.where(rows["q"] < LEVEL, "circle", "circle-open")},
        error_x={"array": high - middle, "arrayminus": middle - low, "width": 0, "thickness": 1.4},
        customdata=np.column_stack([low, high]),
        hovertemplate="%{y}: %{x:.3g} (%{customdata[0]:.3g} to %{customdata[1]:.3g})",
        name="",
    )


def _finish_intervals(
    figure: go.Figure, table: pd.DataFrame, axis: str, null: float, simulated: bool
) -> Chart:
    figure.add_shape(
        type="line", x0=null, x1=null, y0=0, y1=1, yref="paper", line={"color": GREY, "width": 1}
    )
    figure.update_xaxes(title=wrapped(axis, 90)).update_yaxes(type="category", autorange="reversed")
    height = int(np.clip(130 + 20 * len(table), 300, 1400))
    return finish(
        figure, table, simulated=simulated, height=height, title="95% intervals; filled where q < 0.05"
    )


def _round_times(longest: float) -> np.ndarray:
    power = 10 ** np.floor(np.log10(max(longest, 1e-9) / 6))
    step = next(power * size for size in (1, 2, 5, 10) if longest / (power * size) <= 6)
    return step * np.arange(longest // step + 1)


def _faint(colour: str) -> str:
    return "rgba({}, {}, {}, 0.14)".format(*bytes.fromhex(colour[1:]))
