"""Bring a cohort: drop its files, see what was read, and name the tissue."""

import streamlit as st

from pages.common import state
from pages.common.cohort import show_undo
from pages.common.commands import fractions_command, show_command
from pages.common.controls import select
from pages.common.problems import errors_shown
from pages.common.protocol import describe_protocol, offer_fuller_answer, pick_tissue
from pages.common.shell import page
from pages.common.text import plain
from pages.common.workspace import workspace
from pages.parts.samples import reading
from pages.parts.samples.examples import offer_examples
from pages.parts.samples.files import offer_to_keep_both, show_files
from pages.parts.samples.intake import drop_box
from pages.parts.samples.quality import show_quality


def onward_button() -> None:
    if st.button("See the composition", type="primary", icon=":material/arrow_forward:"):
        st.switch_page("pages/composition.py")


def show_samples() -> None:
    samples = state.samples()
    badge = " :orange-badge[Simulated data]" if samples.simulated else ""
    st.subheader(plain(state.cohort().example or samples.name) + badge, anchor=False)
    reading.show_summary(samples)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=260):
            pick_tissue()
        onward_button()
    command = None
    with errors_shown():
        st.caption(plain(describe_protocol()))
        offer_fuller_answer()
        command = fractions_command()[0]
    details = {
        "What was read": reading.show_conversions,
        "Sample sheet": reading.show_sheet,
        "Which panels fit": reading.show_panels_tried,
    }
    if samples.quality.shape[1]:
        details = {"Quality control": show_quality, **details}
    with errors_shown():
        details[select("Details", details.keys(), "sample details", buttons=True)](samples)
    if command:
        show_command(command)


with page("Samples", "Bring your cohort. It stays on this computer."):
    with st.container(gap="xsmall"):
        drop_box()
        show_undo()
        offer_to_keep_both()
        show_files()
        with st.container(horizontal=True):
            offer_examples()
            reading.pick_reading()
    if waiting := workspace().next_panel:
        title = state.panel_title(waiting)
        st.info(plain(f"“{title}” will be used on the samples that you add."), icon=":material/view_list:")
    cohort = state.cohort()
    if cohort.sources("samples") or cohort.saved:
        show_samples()
    elif cohort.sources("fractions"):
        st.markdown(plain(f"Fractions of {len(state.result().fractions):,} samples, from another program."))
        onward_button()
    else:
        st.info("Now add the samples' methylation or RNA.", icon=":material/upload_file:")
