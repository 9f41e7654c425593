"""Quality control of IDAT and sequencing files, and their betas to download."""

import streamlit as st

from cellparts.core.figures.array_quality import quality_charts
from cellparts.core.model import Samples
from cellparts.core.prepare.quality import quality_summary, quality_table
from cellparts.core.report.quality import betas_table

from ...common.text import plain, show_notes
from ...common.widgets import download_csv, show_chart, show_table

_MOST_FINDINGS = 20
_CAPTIONS = {
    "Signal": "An array below the line is too dim to trust.",
    "Distribution of betas": "A good sample has two peaks, near 0 and near 1.",
    "Control probes": "Left of the line, a step of the assay is below Illumina's limit.",
    "Sex": "Women lie below the line. A point among the other colour may be a mix-up.",
}


def show_quality(samples: Samples) -> None:
    """The outcome in words, then the charts and each sample's measurements."""
    table, (outcome, *details) = quality_table(samples), quality_summary(samples)
    flagged = table["findings"][table["status"] != "passed"]
    box, icon = (st.warning, "warning") if len(flagged) else (st.success, "check_circle")
    box(f"**{plain(outcome)}** {plain(' '.join(details))}", icon=f":material/{icon}:")
    if len(flagged):
        show_notes(f"{name}: {words}" for name, words in flagged.head(_MOST_FINDINGS).items())
    whole = len(samples.values) >= 0.9 * (samples.features_in_file or 0)
    held = "the betas" if whole else f"the betas of the {len(samples.values):,} probes in use"
    download_csv(f"Download {held}", lambda: betas_table(samples), "betas")

    charts = list(quality_charts(samples).items())
    for row in (charts[start : start + 2] for start in range(0, len(charts), 2)):
        for column, (title, chart) in zip(st.columns(len(row)), row, strict=True):
            with column:
                st.markdown(f"**{title}.** {_CAPTIONS[title]}")
                show_chart(chart, title.lower().replace(" ", "-"))
    figures = dict.fromkeys(table.select_dtypes("float"), "%.1f")
    show_table(table, "quality-control", figures | {"failed_probes": "percent"})
