"""What Cellparts is, with the demo cohort already on screen."""

import streamlit as st

import cellparts
from cellparts.core.explore.composition import headline, view
from cellparts.core.figures.composition import sample_chart
from pages.common import state, tour
from pages.common.shell import page
from pages.common.widgets import compute_once, plain, show_chart, show_command

_WAYS_IN = (
    (
        "I have patient samples",
        "Upload a matrix and a sample sheet, and compare groups.",
        "samples",
        "Upload samples",
    ),
    (
        "I have sorted cells",
        "Build a panel, and see how rare a type can be measured.",
        "benchmark",
        "Run a benchmark",
    ),
    (
        "I have a signature",
        "Import it, or fetch a published panel such as HEpiDISH.",
        "panels",
        "Browse panels",
    ),
)

with page(
    "What is this tissue made of?",
    "Cell composition from bulk DNA methylation or RNA, and how far to trust it.",
):
    with st.container(horizontal=True, vertical_alignment="center"):
        tour.start_button()
        st.caption("Your data stays on this computer. For research, not diagnosis.")
    demo = state.DEMO
    result = compute_once(
        "demo",
        demo,
        lambda progress: cellparts.deconvolve(
            list(demo.files), demo.example_panel, sheet=demo.sheet, progress=progress
        ),
        "Estimating the demo cohort",
    )
    shown = view(result, "main")
    st.markdown(f":orange-badge[Simulated ovarian cohort] **{plain(headline(result, shown, 'group'))}**")
    chart = sample_chart(result, shown, "group", shown.shares.columns[0])
    chart.figure.update_layout(height=330)
    show_chart(chart, "demo")
    for column, (who, what, target, action) in zip(st.columns(3, border=True), _WAYS_IN, strict=True):
        column.markdown(f"**{who}**  \n{what}")
        column.page_link(f"pages/{target}.py", label=action, icon=":material/arrow_forward:")
    show_command(["deconvolve", state.file_word(demo.files[0]), "--panel", demo.example_panel])
