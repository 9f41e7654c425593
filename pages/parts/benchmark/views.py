"""The views of the Benchmark page. Each takes the result and the protocol that is shown."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from cellparts.core.benchmark import findings
from cellparts.core.benchmark.immune_cap import Benchmark
from cellparts.core.figures.benchmark import METRICS, limits_chart, metric_chart, sweep_chart, truth_chart
from cellparts.core.model.tree import TREE, classify

from ...common.controls import number, select
from ...common.stoppable import stoppable
from ...common.text import plain, show_notes
from ...common.widgets import download_csv, show_chart, show_table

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
    "tumour_rmse": "RMSE, tumour",
    "immune_medape": "MedAPE, immune types",
}


def show_accuracy(result: Benchmark, shown: str) -> None:
    """Estimates against the truth, and every metric by type."""
    title = f"{shown} on {result.mixer.reference.name}, {result.scenario.design}"
    show_chart(truth_chart(result.scores[shown], **_captioned(result, title)), "benchmark_estimates")
    show_figures(result.metrics.loc[shown].assign(data=result.data), "benchmark_metrics")


def show_ranking(result: Benchmark, shown: str) -> None:
    """The protocols in order, over all types and by type."""
    ranking = result.ranking
    show_figures(ranking.assign(data=result.data), "benchmark_ranking")
    metrics = result.metrics.loc[ranking.index]
    show_chart(
        metric_chart(metrics, pick_metric(), **_captioned(result, result.scenario.design)),
        "benchmark_by_protocol",
    )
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
        name = select("Cell type", likeliest, "swept type", width=170)
    if not result.mixer.can_cap(scenario):
        if (limits := _limits(result, shown)) is not None:
            answer.info(plain(findings.describe_limit(name, limits.loc[name])))
            _show_limits_chart(result, shown, limits)
            st.caption("The immune fraction cannot vary here, so these are each type's own shares.")
        return
    with row:
        metric = select("Metric", METRICS, "swept metric", width=130)
        about = (
            "A type counts as measurable once its Spearman correlation with the truth stays at this or more."
        )
        least = number(
            "Spearman needed", "least spearman", findings.MEASURABLE, 0.1, 0.99, 0.05, help=about, width=150
        )
    alone = result.only(shown)
    key = (result.mixer.reference, alone.protocols, replace(scenario, immune_cap=None))
    sweep = stoppable(
        "sweep", key, lambda progress: alone.sweep(progress=progress), "Sweeping the immune cap"
    )
    if sweep is None:
        return
    describe = partial(findings.describe_threshold, sweep, shown, exact=scenario.exact, least=least)
    answer.info(plain(describe(name)))
    style = {"highlight": name, "least": least, "exact": scenario.exact, **_captioned(result, shown)}
    show_chart(sweep_chart(sweep, shown, metric, **style), "benchmark_sweep")
    show_notes(describe(other) for other in immune if other != name)


def show_limits(result: Benchmark, shown: str) -> None:
    """How much of each type one sample needs before it can be told from none."""
    if (limits := _limits(result, shown)) is None:
        return
    st.info(plain(findings.summarise_limits(limits, result.truth)))
    _show_limits_chart(result, shown, limits)
    show_notes(findings.describe_limit(str(name), row) for name, row in limits.iterrows())
    st.caption(
        "The detection limit is the lowest true share at which 95% of estimates exceed the 95th percentile "
        "of the estimates for samples without that type. Twelve shares from 0.5% to 45% are tried."
    )


def show_downloads(result: Benchmark, shown: str) -> None:
    """The scenario's mixtures and truth, for use in other programs."""
    with st.container(horizontal=True):
        download_csv("True composition", lambda: result.truth, "simulated_truth")
        download_csv(
            "Metrics of all protocols",
            lambda: result.metrics.assign(data=result.data),
            "benchmark_all_metrics",
        )
        features = len(result.features)
        download_csv("Mixtures", lambda: result.mixtures().values.round(4), "simulated_mixtures")
    cut = "" if features == len(result.mixer.reference.values) else ", those that the panels use"
    st.caption(
        f"{len(result.truth):,} mixtures on {features:,} features{cut}. "
        "To judge another program's estimates of them, run `cellparts score`."
    )


def _captioned(result: Benchmark, title: str) -> dict[str, Any]:
    """A chart's title, with whether the mixed profiles are real or simulated."""
    simulated = result.mixer.reference.simulated
    return {"title": title if simulated else f"{title} · {result.caption}", "simulated": simulated}


def _limits(result: Benchmark, shown: str) -> pd.DataFrame | None:
    alone = result.only(shown)
    key = (result.mixer.reference, alone.protocols, result.scenario)
    return stoppable(
        "limits", key, lambda progress: alone.limits(progress=progress).loc[shown], "Finding detection limits"
    )


def _show_limits_chart(result: Benchmark, shown: str, limits: pd.DataFrame) -> None:
    chart = limits_chart(limits, result.truth.mean(), **_captioned(result, shown))
    show_chart(chart, "benchmark_detection_limits")


def pick_metric() -> str:
    """The figure that heat maps show."""
    return select("Metric", METRICS, "benchmark metric", buttons=True)


def show_figures(table: pd.DataFrame, name: str) -> None:
    """A table of figures under their readable names."""
    if "missing" in table and not table["missing"].any():
        table = table.drop(columns="missing")
    titled = (
        table.replace({"unit": {"mrna": "mRNA"}})
        .rename(columns=_TITLES)
        .rename_axis(table.index.name.replace("_", " ").capitalize())
    )
    show_table(titled, name, dict.fromkeys(titled.select_dtypes("float"), "%.3f"))
