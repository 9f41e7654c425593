"""The Differences page's charts and lists of CpGs or genes."""

import pandas as pd
import streamlit as st

from cellparts.core.differential.designs import ADJUSTED, PLAIN
from cellparts.core.differential.result import Differences
from cellparts.core.figures import differences as charts
from cellparts.core.model.labels import type_labels

from ...common.controls import remembered, select
from ...common.problems import errors_shown
from ...common.widgets import download_csv, show_chart

ROWS_LISTED = 500
_HEADINGS = {"estimate": "Difference", "change": "Difference", "se": "Standard error"}


def show_features(found: Differences, ranked: pd.DataFrame, cell_type: str) -> None:
    """The strongest features, beside a plot of the one that is picked or typed."""
    listed, plotted = st.columns([5, 4])
    top, key = ranked.head(ROWS_LISTED), f"{found.method} {cell_type}"
    with listed:
        typed = remembered(
            st.text_input,
            f"The strongest {found.noun}s. Pick a row, or type any name, to plot it.",
            f"feature {key}",
            "",
            placeholder=str(top.index[0]),
        )
        formats = {
            name: st.column_config.NumberColumn(_HEADINGS.get(name), format="%.3g")
            for name in top.select_dtypes("number")
        }
        headings = {"fate": "After adjusting", "_index": found.noun[0].upper() + found.noun[1:]}
        rows = st.dataframe(
            top,
            column_config={**formats, **headings},
            height=350,
            on_select="rerun",
            selection_mode="single-row",
            key=f"rows {key} {id(found)}",
        ).selection.rows
    with plotted, errors_shown():
        name = typed.strip() or top.index[rows[0] if rows else 0]
        show_chart(charts.feature_chart(found, name, cell_type), "feature")


def show_adjusted(found: Differences) -> None:
    """What adjusting for composition did to each finding."""
    show_chart(charts.before_and_after_chart(found), "before-and-after")
    short = found.side_by_side.head(ROWS_LISTED)[["fate", "adjusted estimate", "adjusted q", "unadjusted q"]]
    show_features(found, short.set_axis(["fate", "change", "q", "q before"], axis=1), ADJUSTED)
    with st.expander("Are the p-values sound?", icon=":material/verified:"):
        st.caption(
            "Points on the grey band are chance. A λ far above 1 means that something moves "
            "most features at once, such as composition or batch."
        )
        show_chart(charts.qq_chart(found), "qq")


def show_plain(found: Differences) -> None:
    """The findings of one test of the values as they are."""
    show_chart(charts.volcano_chart(found, PLAIN), "volcano")
    show_features(found, found.result(PLAIN).nsmallest(ROWS_LISTED, "p")[["estimate", "p", "q"]], PLAIN)


def show_by_type(found: Differences) -> None:
    """The findings of one cell type, at first the one that has most."""
    hits, names = (
        (found.calls != 0).sum().sort_values(ascending=False, kind="stable"),
        type_labels(found.results),
    )
    titles = {name: f"{names[name]}: {number:,}" for name, number in hits.items()}
    cell_type = select("Cell type", titles, "differing type", buttons=len(titles) <= 7)
    volcano, qq = st.columns(2)
    with volcano:
        show_chart(charts.volcano_chart(found, cell_type), "volcano")
    with qq:
        show_chart(charts.qq_chart(found), "qq")
    show_features(found, found.result(cell_type).nsmallest(ROWS_LISTED, "p"), cell_type)


def show_downloads(found: Differences) -> None:
    """The whole tables, which are too long to show."""
    mark = "simulated-" * found.simulated
    with st.container(horizontal=True):
        download_csv("Every test (CSV)", found.tables, f"{mark}differences")
        download_csv("Findings only (CSV)", lambda: found.tables(hits_only=True), f"{mark}findings")
        if PLAIN not in found.results:
            download_csv(
                "Matrix adjusted for composition (CSV)", found.adjusted_blocks, f"{mark}adjusted-matrix"
            )
