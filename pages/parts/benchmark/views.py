"""The tabs of the Benchmark page. Each takes the result and the protocol that is shown."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from cellparts.core.benchmark import findings
from cellparts.core.benchmark.immune_cap import Benchmark
from cellparts.core.figures.benchmark import METRICS, limits_chart, metric_chart, sweep_chart, truth_chart
from cellparts.core.model.tree import TREE, classify
from cellparts.core.report.tables import csv_bytes

from ...common.pickers import synced_select
from ...common.stoppable import stoppable
from ...common.widgets import download, plain, show_chart, show_notes, show_table

_MOST_PINS = 12
_TITLES = {
    **METRICS,
    "rank": "Rank",
    "rmse_least": "RMSE, best repeat",
    "rmse_most": "RMSE, worst repeat",
    "mean_true": "Mean true",
    "mean_estimate": "Mean estimate",
    "slope_low": "Slope, from",
    "slope_high": "Slope, to",
    "missing": "Missing from the panel",
    "samples": "Mixtures",
}


def show_accuracy(result: Benchmark, shown: str) -> None:
    """Estimates against the truth, and every metric by type."""
    title = f"{shown} on {result.mixer.reference.name}, {result.scenario.design}"
    show_chart(truth_chart(result.scores[shown], title=title), "simulated_estimates")
    _show_figures(result.metrics.loc[shown], "simulated_metrics")


def show_ranking(result: Benchmark, shown: str) -> None:
    """The protocols in order, over all types and by type."""
    ranking = result.ranking
    _show_figures(ranking, "simulated_ranking")
    metrics = result.metrics.loc[ranking.index]
    show_chart(metric_chart(metrics, _pick_metric(), title=result.scenario.design), "simulated_by_protocol")
    st.caption(
        "Ranked by the mean of the ranks on Spearman, RMSE and MedAPE. A type that a panel lacks counts as "
        "an estimate of 0 and a correlation of 0. Add protocols at the top to compare more."
    )


def show_sweep(result: Benchmark, shown: str) -> None:
    """The immune fraction from which a type can be measured."""
    scenario, immune = result.scenario, result.mixer.immune_types(result.scenario)
    likeliest = sorted(result.truth, key=lambda name: (classify(name) != TREE["cd8"], name not in immune))
    with (row := st.container(horizontal=True, vertical_alignment="center")):
        answer = st.container()
        name = synced_select("Cell type", {name: name for name in likeliest}, None, "swept type", width=170)
    if not result.mixer.can_cap(scenario):
        if (limits := _limits(result, shown)) is not None:
            answer.info(plain(findings.describe_limit(name, limits.loc[name])))
            show_chart(limits_chart(limits, result.truth.mean(), title=shown), "simulated_detection_limits")
            st.caption("The immune fraction cannot vary here, so these are each type's own shares.")
        return
    with row:
        metric = synced_select("Metric", METRICS, None, "swept metric", width=130)
        about = (
            "A type counts as measurable once its Spearman correlation with the truth stays at this or more."
        )
        least = st.number_input(
            "Spearman needed",
            0.1,
            0.99,
            findings.MEASURABLE,
            0.05,
            help=about,
            width=150,
            key="least spearman",
            persist_state="session",
        )
    alone = result.only(shown)
    key = (result.mixer.reference, alone.protocols, replace(scenario, immune_cap=None))
    sweep = stoppable(
        "sweep", key, lambda progress: alone.sweep(progress=progress), "Sweeping the immune cap"
    )
    if sweep is None:
        return
    answer.info(plain(findings.describe_threshold(sweep, shown, name, exact=scenario.exact, least=least)))
    show_chart(
        sweep_chart(sweep, shown, metric, highlight=name, least=least, exact=scenario.exact),
        "simulated_sweep",
    )
    others = [other for other in immune if other != name]
    show_notes(
        findings.describe_threshold(sweep, shown, other, exact=scenario.exact, least=least)
        for other in others
    )


def show_limits(result: Benchmark, shown: str) -> None:
    """How much of each type one sample needs before it can be told from none."""
    if (limits := _limits(result, shown)) is None:
        return
    st.info(plain(findings.summarise_limits(limits, result.truth)))
    show_chart(limits_chart(limits, result.truth.mean(), title=shown), "simulated_detection_limits")
    show_notes(findings.describe_limit(str(name), row) for name, row in limits.iterrows())
    st.caption(
        "The detection limit is the lowest true share at which 95% of estimates exceed the 95th percentile "
        "of the estimates for samples without that type. Twelve shares from 0.5% to 45% are tried."
    )


def pin_button(result: Benchmark, shown: str) -> None:
    """Keep the shown protocol's figures, to set them beside those of other scenarios."""
    pins, name = _pins(), _pin_name(result, shown)
    st.button(
        "Pinned" if name in pins else "Pin",
        key="pin",
        icon=":material/keep:",
        disabled=name in pins or len(pins) >= _MOST_PINS,
        help=f"Keep this scenario, to compare it with others. Up to {_MOST_PINS} can be kept.",
        on_click=pins.update,
        args=({name: _pinned(result, shown)},),
    )


def show_pins(result: Benchmark, shown: str) -> None:
    """The pinned scenarios beside the current one."""
    pins, current = _pins(), _pin_name(result, shown)
    if not pins:
        st.info("Press Pin, then move the slider or change a setting, to see both scenarios here.")
        return
    every = pins if current in pins else {**pins, f"Now: {current}": _pinned(result, shown)}
    metrics = pd.concat({name: by_type for name, (by_type, _) in every.items()}, names=["scenario"])
    show_chart(metric_chart(metrics, _pick_metric()), "simulated_scenarios_by_type")
    overall = pd.DataFrame({name: figures for name, (_, figures) in every.items()}).T.rename_axis("scenario")
    _show_figures(overall, "simulated_scenarios")
    st.button("Clear the pins", icon=":material/keep_off:", on_click=pins.clear)


def show_downloads(result: Benchmark, shown: str) -> None:
    """The scenario's mixtures and truth, for use in other programs."""
    with st.container(horizontal=True):
        download("True composition", lambda: csv_bytes(result.truth), "simulated_truth.csv")
        download(
            "Metrics of all protocols",
            lambda: csv_bytes(result.metrics.assign(data="simulated")),
            "simulated_all_metrics.csv",
        )
        features = len(result.features)
        download("Mixtures", lambda: csv_bytes(result.mixtures().values.round(4)), "simulated_mixtures.csv")
    cut = "" if features == len(result.mixer.reference.values) else ", those that the panels use"
    st.caption(
        f"{len(result.truth):,} simulated mixtures on {features:,} features{cut}. "
        "To judge another program's estimates of them, run `cellparts score`."
    )


def _limits(result: Benchmark, shown: str) -> pd.DataFrame | None:
    alone = result.only(shown)
    key = (result.mixer.reference, alone.protocols, result.scenario)
    return stoppable(
        "limits", key, lambda progress: alone.limits(progress=progress).loc[shown], "Finding detection limits"
    )


def _pins() -> dict[str, tuple[pd.DataFrame, pd.Series]]:
    return st.session_state.setdefault("pinned scenarios", {})


def _pinned(result: Benchmark, shown: str) -> tuple[pd.DataFrame, pd.Series]:
    return result.metrics.loc[shown], result.scores[shown].overall


def _pin_name(result: Benchmark, shown: str) -> str:
    return f"{result.mixer.reference.name}, {shown}: {findings.describe_scenario(result.scenario)}"


def _pick_metric() -> str:
    return synced_select("Metric", METRICS, None, "benchmark metric", buttons=True)


def _show_figures(table: pd.DataFrame, name: str) -> None:
    titled = table.rename(columns=_TITLES).rename_axis(table.index.name.replace("_", " ").capitalize())
    show_table(titled, name, dict.fromkeys(titled.select_dtypes("float"), "%.3f"))
