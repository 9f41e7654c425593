"""Charts of the quality of IDAT and sequencing input."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..model import InputError, Samples
from ..prepare.arrays.checks import FEMALE_BELOW
from ..prepare.betas import LOWEST_INTENSITY
from ..prepare.quality import CONTROL_STEPS, DENSITY_COLUMNS, quality_status, stated_sex
from .base import ACCENT, ALERT, GREY, Chart, finish, group_colours, label

_LOOKS = {"passed": (ACCENT, "circle"), "check": ("#E69F00", "diamond"), "failed": (ALERT, "x")}
_LIMIT = {"color": GREY, "dash": "dash", "width": 1}
_HEIGHT = 340


def signal_chart(samples: Samples) -> Chart:
    """Each array's median methylated and unmethylated signal. Arrays below the line are too dim."""
    table = _measures(samples, ["methylated_signal", "unmethylated_signal"])
    figure = go.Figure(_points(table, "methylated_signal", "unmethylated_signal"))
    signals = table.iloc[:, :2].to_numpy()
    ends = np.array([min(signals.min(), LOWEST_INTENSITY) - 1, max(signals.max(), LOWEST_INTENSITY) + 1])
    figure.add_trace(_limit(ends, 2 * LOWEST_INTENSITY - ends))
    figure.update_xaxes(title="Methylated (log₂ median)", range=ends)
    figure.update_yaxes(title="Unmethylated (log₂ median)", range=ends)
    return finish(figure, table, simulated=samples.simulated, height=_HEIGHT)


def density_chart(samples: Samples) -> Chart:
    """Each sample's distribution of betas. A good one has a peak near 0 and another near 1."""
    table = _measures(samples, list(DENSITY_COLUMNS))
    figure = go.Figure()
    for status, (colour, _) in _LOOKS.items():
        rows = table[table["status"] == status]
        if len(rows):
            # One trace for all samples of a status, with a gap after each, stays quick for thousands.
            heights = rows[list(DENSITY_COLUMNS)].assign(gap=np.nan)
            figure.add_scatter(
                x=np.tile([*DENSITY_COLUMNS.values(), np.nan], len(rows)),
                y=heights.to_numpy(float).ravel(),
                text=np.repeat([label(name) for name in rows.index], heights.shape[1]),
                hoverinfo="text",
                name=status,
                mode="lines",
                line={"color": colour, "width": 1.3},
                opacity=0.7,
                showlegend=True,
            )
    figure.update_xaxes(title="Beta", range=[0, 1]).update_yaxes(title="Density", rangemode="tozero")
    return finish(figure, table, simulated=samples.simulated, height=_HEIGHT)


def controls_chart(samples: Samples) -> Chart:
    """How each step of the assay went, by its control probes. Left of the line is below Illumina's limit."""
    table = _measures(samples, list(CONTROL_STEPS)).dropna(axis=1, how="all")
    steps = [
        pd.DataFrame({"step": title, "margin": table[step] / least, "status": table["status"]})
        for step, (title, least) in CONTROL_STEPS.items()
        if step in table
    ]
    figure = go.Figure(_points(pd.concat(steps), "margin", "step") if steps else [])
    figure.add_vline(1, line=_LIMIT)
    figure.update_xaxes(
        title="Control ratio ÷ its limit", type="log", tickvals=[0.01, 0.1, 0.3, 1, 3, 10, 30, 100]
    )
    figure.update_yaxes(autorange="reversed")
    return finish(figure, table, simulated=samples.simulated, height=_HEIGHT)


def sex_chart(samples: Samples) -> Chart:
    """The signal of chromosome Y against that of X, coloured by the sheet's sex. Women lie below the line."""
    table = _measures(samples, ["x_signal", "y_signal", "predicted_sex"])
    table = table.assign(stated_sex=stated_sex(samples).fillna("not stated"))
    colours = group_colours(["male", "female"]) | {"not stated": GREY}
    figure = go.Figure()
    for sex, rows in table.groupby("stated_sex"):
        marks = _marks(rows, "x_signal", "y_signal")
        figure.add_trace(marks.update(name=sex, marker={"color": colours[sex]}))
    ends = np.array([table["x_signal"].min() - 0.5, table["x_signal"].max() + 0.5])
    figure.add_trace(_limit(ends, ends + FEMALE_BELOW))
    figure.update_layout(legend_title="In the sheet")
    figure.update_xaxes(title="Chromosome X (log₂ median)").update_yaxes(title="Chromosome Y (log₂ median)")
    return finish(figure, table, simulated=samples.simulated, height=_HEIGHT)


def quality_charts(samples: Samples) -> dict[str, Chart]:
    """Every chart that a cohort's measurements allow, by title."""
    charts = {
        "Signal": (signal_chart, "methylated_signal"),
        "Distribution of betas": (density_chart, next(iter(DENSITY_COLUMNS))),
        "Control probes": (controls_chart, "conversion_1"),
        "Sex": (sex_chart, "predicted_sex"),
    }
    measured = samples.quality.dropna(axis=1, how="all")
    return {title: draw(samples) for title, (draw, needed) in charts.items() if needed in measured}


def _measures(samples: Samples, columns: list[str]) -> pd.DataFrame:
    if not set(columns) <= set(samples.quality):
        raise InputError(f"{samples.name} was not read from the raw files that this chart is drawn from.")
    return samples.quality[columns].dropna(how="all").join(quality_status(samples)["status"])


def _points(table: pd.DataFrame, x: str, y: str) -> list[go.Scatter]:
    return [
        _marks(rows, x, y).update(name=status, marker={"color": colour, "symbol": symbol})
        for status, (colour, symbol) in _LOOKS.items()
        if len(rows := table[table["status"] == status])
    ]


def _marks(rows: pd.DataFrame, x: str, y: str) -> go.Scatter:
    names = [label(name) for name in rows.index]
    return go.Scatter(
        x=rows[x], y=rows[y], text=names, hoverinfo="text+x+y", mode="markers", marker_size=8, showlegend=True
    )


def _limit(x: np.ndarray, y: np.ndarray) -> go.Scatter:
    return go.Scatter(x=x, y=y, mode="lines", line=_LIMIT, hoverinfo="skip", showlegend=False)
