"""Charts, tables and downloads, alike on every page."""

import html
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from cellparts.core.figures.base import Chart
from cellparts.core.report.tables import Tables, csv_bytes, xlsx_bytes

_CHART_TOOLS = {"displaylogo": False, "modeBarButtons": [["zoom2d", "pan2d", "resetViews"]]}


def download(label: str, content: Callable[[], bytes], file_name: str, *, quiet: bool = False) -> None:
    """A download button; ``content`` runs on the click, on another thread, without session state."""
    st.download_button(
        label,
        content,
        file_name,
        key=f"download {file_name}",
        on_click="ignore",
        icon=":material/download:",
        type="tertiary" if quiet else "secondary",
    )


def download_csv(label: str, table: Callable[[], Tables], name: str) -> None:
    """``download`` for a table that is not shown, and is made only when it is asked for."""
    download(label, lambda: csv_bytes(table()), f"{name}.csv")


def download_table(table: pd.DataFrame, name: str, *, pictures: bool = False) -> None:
    """CSV and Excel buttons for one table. ``name`` is the file's stem, and unique on the page."""
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if pictures:  # save_figure.js answers these
            buttons = [
                f'<button data-format="{kind}" data-name="{html.escape(name)}" '
                f'title="The figure at print size, 180 mm wide">{kind.upper()}</button>'
                for kind in ("svg", "png")
            ]
            st.html("".join(buttons), width="content")
        download("CSV", lambda: csv_bytes(table), f"{name}.csv", quiet=True)
        download("Excel", lambda: xlsx_bytes({"Table": table}), f"{name}.xlsx", quiet=True)


def show_chart(chart: Chart, name: str) -> None:
    """A chart, with its picture and its table to download."""
    with st.container(gap=None, key=f"figure {name}"):
        st.plotly_chart(chart.drawing, config=_CHART_TOOLS, key=f"chart {name}")
        download_table(chart.table, name, pictures=True)


def show_table(table: pd.DataFrame, name: str, formats: Mapping[str, str] | None = None) -> None:
    """A table, with downloads. ``formats`` maps columns to Streamlit number formats such as "percent"."""
    formats = formats or {}
    shares = [name for name, form in formats.items() if form == "percent" and name in table]
    config = {
        name: st.column_config.NumberColumn(
            _heading(name), format=formats[name], step=0.001 if name in shares else None
        )
        if name in formats
        else st.column_config.Column(_heading(name))
        for name in map(str, table)
    }
    if table.index.nlevels == 1 and table.index.name:
        config["_index"] = index_column(table.index)
    rounded = table.round(dict.fromkeys(shares, 3))  # Streamlit would cut the digits off
    with st.container(gap=None):
        st.dataframe(rounded, column_config=config, hide_index=table.index.names == [None], placeholder="–")
        download_table(table, name)


def index_column(names: pd.Index) -> Any:
    """A table's first column, wide enough for its longest name, which Streamlit would cut off."""
    longest = max(len(str(name)) for name in [names.name, *names])
    return st.column_config.Column(_heading(str(names.name)), width=min(24 + 7 * longest, 420))


def _heading(name: str) -> str:
    """``mean_share`` reads "Mean share". A name with capitals, or a symbol such as q, stays as it is."""
    return name.replace("_", " ").capitalize() if name.islower() and len(name) > 2 else name
