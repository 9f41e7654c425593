"""What Cellparts is, with the demo cohort already on screen."""

import streamlit as st

import cellparts
from cellparts.core.explore.composition import headline, view
from cellparts.core.figures.composition import sample_chart
from pages.common import tour
from pages.common.cache import once
from pages.common.commands import file_word, show_command
from pages.common.shell import page
from pages.common.text import plain
from pages.common.widgets import show_chart
from pages.common.workspace import DEMO, DEMO_PROTOCOL

_WAYS_IN = (
    (
        "I have patient samples",
        "Drop in your files, name the tissue, and read the bars.",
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
    [betas], [sheet], panel = DEMO.sources("samples"), DEMO.sources("sheet"), DEMO_PROTOCOL.panel_name
    result = once(cellparts.deconvolve, "Estimating the demo cohort", slot="demo")(betas, panel, sheet=sheet)
    shown = view(result, "main")
    st.markdown(f":orange-badge[Simulated ovarian cohort] **{plain(headline(result, shown, 'group'))}**")
    show_chart(sample_chart(result, shown, "group", shown.shares.columns[0]), "demo")
    for column, (who, what, target, action) in zip(st.columns(3, border=True), _WAYS_IN, strict=True):
        column.markdown(f"**{who}**  \n{what}")
        column.page_link(f"pages/{target}.py", label=action, icon=":material/arrow_forward:")
    show_command(["deconvolve", file_word(betas), "--panel", panel])
