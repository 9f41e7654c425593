"""Charts of a differential analysis. However many features there are, a few thousand points are drawn."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots
from scipy import special

from ..differential.designs import ADJUSTED, PLAIN
from ..differential.result import APPEARS, COMPOSITION, FADES, NEITHER, REMAINS, REVERSES, Differences
from ..model.labels import type_colours, type_labels
from ..model.messages import choose
from ..stats.multiple import LEVEL
from .base import ACCENT, GREY, Chart, Part, finish, group_colours, label, wrapped
from .groups import add_values

_FATE_COLOURS = {
    NEITHER: GREY,
    COMPOSITION: "#E69F00",
    FADES: "#8C6D31",
    APPEARS: "#AA3377",
    REVERSES: "#4B3FB5",
    REMAINS: ACCENT,
}
_GRID = (110, 70)
_MOST_NAMED = 12
_LEGEND_BELOW = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0}


def before_and_after_chart(differences: Differences) -> Chart:
    """Volcano plots without and with adjustment for composition, coloured by what becomes of each feature."""
    fates = differences.fates
    titles = ["As measured", "Adjusted for cell composition"]
    figure = make_subplots(1, 2, shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.04)
    for place, tests in enumerate(differences.results.values(), 1):
        for trace in _volcano(tests, fates.array, _FATE_COLOURS):
            figure.add_trace(trace.update(showlegend=place == 1), 1, place)
    figure.update_xaxes(title=_estimate_title(differences), matches="x")
    figure.update_yaxes(title="−log₁₀ p", col=1).update_annotations(font_size=13)
    figure.update_layout(legend=_LEGEND_BELOW | {"traceorder": "reversed"}, margin_t=56)
    return finish(figure, differences.side_by_side, simulated=differences.simulated, height=400)


def volcano_chart(differences: Differences, cell_type: str | None = None) -> Chart:
    """One result's estimates against their p-values: a cell type's, or by default the first result's."""
    cell_type = choose(cell_type or next(iter(differences.results)), differences.results, "result")
    tests = differences.result(cell_type)
    kinds = pd.Categorical.from_codes((tests["q"] < LEVEL).astype(int), [NEITHER, "q < 0.05"])
    figure = go.Figure(_volcano(tests, kinds, {NEITHER: GREY, "q < 0.05": _colours(differences)[cell_type]}))
    figure.update_xaxes(title=_estimate_title(differences)).update_yaxes(title="−log₁₀ p")
    figure.update_layout(legend=_LEGEND_BELOW | {"traceorder": "reversed"}, annotations=_strongest(tests))
    title = "" if PLAIN in differences.results else _names(differences)[cell_type]
    return finish(figure, tests, simulated=differences.simulated, title=title, height=400)


def qq_chart(differences: Differences) -> Chart:
    """Observed p-values against those of chance, with the 95% band of independent tests and each λ."""
    figure = go.Figure()
    parts: list[pd.DataFrame] = []
    colours, names = _colours(differences), _names(differences)
    for name, tests in differences.results.items():
        ordered = np.sort(tests["p"].dropna().to_numpy())
        if not len(ordered):
            continue
        ranks = np.unique(np.geomspace(1, len(ordered), 300).round().astype(int))
        expected, observed = minus_log((ranks - 0.5) / len(ordered)), minus_log(ordered[ranks - 1])
        if not parts:
            low, high = (
                minus_log(special.betaincinv(ranks, len(ordered) + 1 - ranks, tail))
                for tail in (0.975, 0.025)
            )
            band = {
                "fill": "toself",
                "fillcolor": "rgba(154, 160, 166, 0.25)",
                "line_width": 0,
                "mode": "lines",
            }
            figure.add_scatter(
                x=[*expected, *expected[::-1]], y=[*low, *high[::-1]], name="Chance", hoverinfo="skip", **band
            )
        legend = f"{label(names[name])}, λ = {differences.inflation(name):.2f}"
        figure.add_scatter(
            x=expected, y=observed, mode="markers", marker={"color": colours[name], "size": 5}, name=legend
        )
        parts.append(
            pd.DataFrame({"cell_type": name, "rank": ranks, "expected": expected, "observed": observed})
        )
    figure.update_xaxes(title="Expected −log₁₀ p").update_yaxes(title="Observed −log₁₀ p")
    figure.update_layout(legend={"x": 0.01, "y": 1, "bgcolor": "rgba(0, 0, 0, 0)", "traceorder": "normal"})
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return finish(figure, table, simulated=differences.simulated, title="Q–Q plot", height=400)


def feature_chart(differences: Differences, feature: str, cell_type: str = ADJUSTED) -> Chart:
    """One feature before and after adjusting or, for a cell type, against that type's share."""
    values, comparison = differences.feature(feature), differences.comparison
    table = pd.concat([comparison.values, values], axis=1).rename_axis("sample")
    if ADJUSTED in differences.results:
        table["adjusted"] = differences.adjusted_feature(feature)
        figure = make_subplots(1, 2, shared_yaxes=True, subplot_titles=["As measured", "Adjusted"])
        add_values(figure, values, comparison, _FATE_COLOURS[COMPOSITION])
        add_values(figure, table["adjusted"], comparison, ACCENT, col=2)
        figure.update_annotations(font_size=13).update_layout(margin_t=64)
    elif PLAIN in differences.results:
        figure = make_subplots(1, 1)
        add_values(figure, values, comparison, ACCENT)
    else:
        table["share"] = differences.fractions[cell_type]
        figure = _along_share(differences, values, differences.fractions[cell_type])
        figure.update_xaxes(title=f"Share of {label(_names(differences)[cell_type])}", tickformat=".3~p")
    scale = {"methylation": "Beta", "rna": "log₂ expression", "other": "Value"}[differences.modality]
    figure.update_layout(yaxis_title=scale)
    return finish(figure, table, simulated=differences.simulated, title=str(values.name), height=400)


def _volcano(tests: pd.DataFrame, kinds: pd.Categorical, colours: dict[str, str]) -> list[go.Scatter]:
    """A trace for each kind. Of the points that would cover one another, one is kept."""
    x, y = tests["estimate"].to_numpy(), minus_log(tests["p"].to_numpy())
    drawable = np.flatnonzero(np.isfinite(x + y))
    cells = np.zeros(len(drawable), dtype=int)
    for axis, steps in zip((x[drawable], y[drawable]), _GRID, strict=True):
        low, high = axis.min(initial=0), axis.max(initial=0)
        cells = cells * (steps + 1) + (steps * (axis - low) / (high - low or 1)).astype(int)
    traces = []
    for kind, colour in colours.items():
        member = np.asarray(kinds == kind)
        own = member[drawable]
        kept = (
            drawable[own][np.unique(cells[own], return_index=True)[1]] if own.sum() > 1000 else drawable[own]
        )
        traces.append(
            go.Scatter(
                x=x[kept],
                y=y[kept],
                text=tests.index[kept].map(label),
                mode="markers",
                marker={"color": colour, "size": 5, "opacity": 0.45 if kind == NEITHER else 0.85},
                name=f"{label(kind[0].upper() + kind[1:] if ' < ' not in kind else kind)} ({member.sum():,})",
                legendgroup=kind,
                hovertemplate="%{text}<br>estimate %{x:.3g}<br>−log₁₀ p %{y:.1f}<extra></extra>",
            )
        )
    return traces


def _strongest(tests: pd.DataFrame) -> list[Part]:
    """Names over the strongest findings, but for those that would cover a stronger one's."""
    points = pd.DataFrame({"x": tests["estimate"], "y": minus_log(tests["p"].to_numpy())})
    room = (points.max() - points.min()) * [0.14, 0.07]
    left, names = points[tests["q"] < LEVEL].nlargest(_MOST_NAMED, "y"), []
    while len(left):
        point = left.iloc[0]
        names.append({**point, "text": label(point.name), "showarrow": False, "yshift": 10, "font_size": 11})
        left = left[((left - point).abs() > room).any(axis=1)]
    return names


def _along_share(differences: Differences, values: pd.Series, share: pd.Series) -> go.Figure:
    """A line for each group: they fan out when the difference lies in this cell type."""
    comparison, figure = differences.comparison, go.Figure()
    groups, order = comparison.values, list(comparison.groups)
    if not order:
        order = [f"{half} {comparison.column}" for half in ("Lower", "Higher")]
        groups = (groups > groups.median()).map(dict(zip((False, True), order, strict=True)))
    for group, colour in group_colours(order).items():
        own = (groups == group) & values.notna()
        x = share[own]
        y = values[own]
        shared = {"legendgroup": group, "marker_color": colour, "line_color": colour}
        figure.add_scatter(
            x=x, y=y, text=x.index.map(label), mode="markers", name=label(comparison.named(group)), **shared
        )
        if x.std() > 1e-9:
            ends = np.array([x.min(), x.max()])
            line = np.polynomial.Polynomial.fit(x, y, 1)(ends)
            figure.add_scatter(x=ends, y=line, mode="lines", showlegend=False, hoverinfo="skip", **shared)
    return figure.update_layout(legend=_LEGEND_BELOW)


def minus_log(p: np.ndarray) -> np.ndarray:
    """−log₁₀ p, which stays finite where p has underflowed."""
    return -np.log10(np.maximum(p, 1e-300))


def _estimate_title(differences: Differences) -> str:
    comparison = differences.comparison
    if not comparison.groups:
        return label(f"Change in {differences.unit} per unit of {comparison.column}")
    return wrapped(
        f"{' minus '.join(map(comparison.named, comparison.groups[::-1]))} ({differences.unit})", 55
    )


def _colours(differences: Differences) -> dict[str, str]:
    if ADJUSTED in differences.results:
        return dict(zip(differences.results, (_FATE_COLOURS[COMPOSITION], ACCENT), strict=True))
    return {PLAIN: ACCENT} if PLAIN in differences.results else type_colours(differences.results)


def _names(differences: Differences) -> dict[str, str]:
    return {PLAIN: "All features"} if PLAIN in differences.results else type_labels(differences.results)
