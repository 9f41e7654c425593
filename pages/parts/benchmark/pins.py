"""Runs that the user keeps, to set them beside later ones."""

from itertools import count

import pandas as pd
import streamlit as st

from cellparts.core.benchmark.findings import describe_scenario
from cellparts.core.benchmark.immune_cap import Benchmark
from cellparts.core.figures.benchmark import metric_chart
from cellparts.core.model.labels import type_labels

from ...common.widgets import show_chart
from ...common.workspace import workspace
from .views import pick_metric, show_figures

_MOST_PINS = 12


def pin_button(result: Benchmark, shown: str) -> None:
    """Keep the shown protocol's figures."""
    pins, (title, tables) = workspace().pins, _as_pin(result, shown)
    st.button(
        "Pinned" if title in pins else "Pin",
        key="pin",
        icon=":material/keep:",
        disabled=title in pins or len(pins) >= _MOST_PINS,
        help=f"Keep this run, to compare it with others. Up to {_MOST_PINS} can be kept.",
        on_click=pins.update,
        args=({title: tables},),
    )


def show_pins(result: Benchmark, shown: str) -> None:
    """The pinned runs beside the current one."""
    pins, (title, tables) = workspace().pins, _as_pin(result, shown)
    if not pins:
        st.info("Press Pin, then move the slider or change a setting, to see both runs here.")
        return
    every = pins if title in pins else {**pins, f"Now: {title}": tables}
    by_type = pd.concat(
        {name: _in_common_names(pin["by_type"]) for name, pin in every.items()}, names=["run"]
    )
    overall = pd.concat(pin["overall"] for pin in every.values()).set_axis(pd.Index(every, name="run"))
    chart = metric_chart(by_type, pick_metric(), title=", ".join(overall["data"].unique()), simulated=False)
    show_chart(chart, "pinned_runs_by_type")
    show_figures(overall, "pinned_runs")
    st.button("Clear the pins", icon=":material/keep_off:", on_click=pins.clear)


def _in_common_names(by_type: pd.DataFrame) -> pd.DataFrame:
    """One reference's "B" and another's "B cells" belong in one column."""
    return by_type.rename(index=type_labels(by_type.index))


def _as_pin(result: Benchmark, shown: str) -> tuple[str, dict[str, pd.DataFrame]]:
    """A run's title and tables. Its figures tell it from an earlier run on other files of the same names."""
    pins, overall = workspace().pins, result.scores[shown].overall.to_frame().T.assign(data=result.caption)
    name = f"{shown} on {result.mixer.reference.name}: {describe_scenario(result.scenario)}"
    titles = (name if number == 1 else f"{name} (run {number})" for number in count(1))
    title = next(it for it in titles if it not in pins or pins[it]["overall"].equals(overall))
    return title, {"by_type": result.metrics.loc[shown], "overall": overall}
