"""Several methods' scores side by side, and the upload of outside tools' results."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from cellparts.core.figures.benchmark import METRICS, metric_chart, truth_chart
from cellparts.core.io.upload import Upload
from cellparts.core.scoring.accuracy import Score
from cellparts.core.scoring.imported import by_method

from ...common.controls import select
from ...common.text import plain, show_notes
from ...common.uploads import upload
from ...common.widgets import show_chart, show_table
from .views import show_figures

_UNITS = {"cells": "shares of cells", "mrna": "shares of mRNA", "shares": "shares", "scores": "scores"}


def pick_outside_tables(key: str) -> tuple[tuple[Upload, ...], bool | None, list[str]]:
    """Outside tools' tables; whether the user says that they hold scores; and the flag that says so."""
    about = (
        "Tables from CIBERSORTx, TIMER, immunedeconv or Cellparts: samples × cell types, either way round."
    )
    tables = upload("Outside tools' results (optional)", key, help=about)
    held = tables and select("They hold", ["shares", "scores"], f"{key} unit", none="What their totals show")
    return tables, held == "scores" if held else None, [f"--{held}"] if held else []


def show_scores(
    scores: Mapping[str, Score],
    ranking: pd.DataFrame,
    key: str,
    about: str,
    *,
    caption: str = "",
    simulated: bool,
    titles: Mapping[str, str] | None = None,
) -> str:
    """The best method in words, all by cell type, and one against the truth. Returns that one's name."""
    names = {(titles or {}).get(name, name): name for name in ranking.index}
    scores, ranking = (
        {title: scores[name] for title, name in names.items()},
        ranking.set_axis(pd.Index(names, name=ranking.index.name)),
    )
    best, (pearson, rmse, unit) = ranking.index[0], ranking.iloc[0][["pearson", "rmse", "unit"]]
    error = "" if pd.isna(rmse) else f" Its {_UNITS[unit]} are off by about {100 * rmse:.1f} points (RMSE)."
    rank = f" is the best of {len(ranking)}, and" if len(ranking) > 1 else ""
    st.markdown(f"**{plain(best)}{rank} has a mean correlation of {pearson:.2f} with the truth.**{error}")
    st.caption(plain(about))
    overview, closely, figures = st.tabs(["All methods", "One method against the truth", "Every figure"])
    metrics = by_method({name: scores[name] for name in ranking.index})
    mark = {"data": "simulated"} if simulated else {"data": caption.lower()} if caption else {}
    with overview:
        offered = {name: METRICS[name] for name in ("pearson", "slope", "rmse")}
        metric = select("Figure", offered, f"{key} metric", buttons=True)
        present = metrics[metrics["missing"] | (metrics["mean_true"] > 0)]
        show_chart(metric_chart(present, metric, title=caption, simulated=simulated), f"{key}_{metric}")
        show_figures(ranking.assign(**mark), f"{key}_ranking")
    with closely:
        offered = {name: f"{name} ({_UNITS[unit]})" for name, unit in ranking["unit"].items()}
        shown = select("Method", offered, f"{key} method")
        title = " · ".join(filter(None, [shown, caption]))
        show_chart(truth_chart(scores[shown], title=title, simulated=simulated), f"{key}_estimates")
        show_notes(scores[shown].notes)
    with figures:
        show_table(metrics.dropna(axis=1, how="all").round(4).assign(**mark), f"{key}_metrics")
    return names[shown]
