"""The measured-truth part of the Benchmark page, and the view of several methods' scores."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from cellparts.core.figures.benchmark import METRICS, metric_chart, truth_chart
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.methods import default_method, get_method, methods
from cellparts.core.model import Result
from cellparts.core.scoring.accuracy import Score
from cellparts.core.scoring.imported import by_method, score_tables, summarise

from ...common import state
from ...common.pickers import synced_select
from ...common.widgets import compute_once, plain, show_chart, show_command, show_notes, show_table, upload

OUTSIDE_HELP = (
    "Tables from CIBERSORTx, TIMER, immunedeconv or Cellparts: samples × cell types, either way round."
)

_DEMO_TRUTH = SAMPLE_DATA / "ovarian_simulated" / "truth.csv"
_UNITS = {"cells": "shares of cells", "mrna": "shares of mRNA", "shares": "shares", "scores": "scores"}


def show_measured() -> None:
    """The cohort's results, and any outside tool's, against a composition that was measured."""
    left, right = st.columns(2)
    with left:
        about = "Samples × cell types, as shares or percentages: flow cytometry, or a laboratory mixture."
        truths = upload("Measured composition", "measured truth", help=about)
    with right:
        tables = upload("Outside tools' results (optional)", "measured tables", many=True, help=OUTSIDE_HELP)
    is_demo = state.cohort().files == state.DEMO.files
    if not truths and not is_demo:
        st.info("Add the measured composition of the samples in use.")
        return
    truth = truths[0] if truths else _DEMO_TRUTH
    if truths and is_demo and not tables:
        st.info("Now load the measured samples on the Samples page, or add an outside tool's results.")
        return
    results = [] if truths and is_demo else _pick_results()
    if not results and not tables:
        return
    scores = compute_once(
        "measured scores",
        (truth, *results, *tables),
        lambda _: score_tables([*results, *tables], truth),
        keep=1,
    )
    simulated = not truths or any(result.simulated for result in results)
    about = (
        f"Against {truths[0].name}."
        if truths
        else "Against the known composition of the simulated demo cohort."
    )
    show_scores(scores, summarise(scores), "measured", about, simulated=simulated)
    files = {f"{result.method}_on_{result.panel.name}.csv": result for result in results}
    runs = [
        [
            "deconvolve",
            *state.cohort_words(),
            "--panel",
            state.panel_word(result.panel.name),
            "--method",
            result.method,
            *_option_words(result),
            "-o",
            file,
        ]
        for file, result in files.items()
    ]
    show_command(
        *runs, ["score", *files, *(table.name for table in tables), "--truth", state.file_word(truth)]
    )


def _pick_results() -> list[Result]:
    """The current result, other methods on its panel, and other panels that fit with their own methods."""
    current, panels = state.choice(), state.panels()
    own = current.method or default_method(panels[current.panel])
    pairs = [(current.panel, method.name) for method in methods(panels[current.panel])]
    pairs += [
        (name, default_method(panels[name])) for name in state.suggestions().query("ready and fits").index
    ]
    choices = {f"{method} on {panel}": state.Choice(panel, method) for panel, method in pairs}
    first = f"{own} on {current.panel}"
    chosen = st.multiselect("Methods to run on the cohort in use", choices, first, key=f"measured {first}")
    return [state.result(current if name == first else choices[name]) for name in chosen]


def _option_words(result: Result) -> list[str]:
    usual = get_method(result.method).settings({})
    return [
        word
        for key, value in result.options.items()
        if value != usual[key]
        for word in ("--option", f"{key}={value}")
    ]


def show_scores(
    scores: Mapping[str, Score], ranking: pd.DataFrame, key: str, about: str, *, simulated: bool
) -> str:
    """The best method in words, all by cell type, and one against the truth. Returns that one's name."""
    best, (pearson, rmse, unit) = ranking.index[0], ranking.iloc[0][["pearson", "rmse", "unit"]]
    error = "" if pd.isna(rmse) else f" Its {_UNITS[unit]} are off by about {100 * rmse:.1f} points (RMSE)."
    rank = f" is the best of {len(ranking)}, and" if len(ranking) > 1 else ""
    st.markdown(f"**{plain(best)}{rank} has a mean correlation of {pearson:.2f} with the truth.**{error}")
    st.caption(plain(about))
    overview, closely, figures = st.tabs(["All methods", "One method against the truth", "Every figure"])
    metrics = by_method({name: scores[name] for name in ranking.index})
    with overview:
        titles = {name: METRICS[name] for name in ("pearson", "slope", "rmse")}
        metric = synced_select("Figure", titles, None, f"{key} metric", buttons=True)
        show_chart(
            metric_chart(metrics[metrics["mean_true"] > 0], metric, simulated=simulated), f"{key}_{metric}"
        )
    with closely:
        titles = {name: f"{name} ({_UNITS[unit]})" for name, unit in ranking["unit"].items()}
        shown = synced_select("Method", titles, None, f"{key} method")
        show_chart(truth_chart(scores[shown], title=shown, simulated=simulated), f"{key}_estimates")
        show_notes(scores[shown].notes)
    with figures:
        mark = {"data": "simulated"} if simulated else {}
        show_table(ranking.round(3).assign(**mark), f"{key}_ranking")
        show_table(metrics.dropna(axis=1, how="all").round(4).assign(**mark), f"{key}_metrics")
    return shown
