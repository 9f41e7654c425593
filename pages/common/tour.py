"""A five-minute guided tour over the real pages, on the simulated cohort. It needs no network.

Each step sets the screen that its text describes. The user's own work waits, and returns at the end.
"""

from dataclasses import dataclass

import streamlit as st

from cellparts.core.explore.display import Display

from .workspace import DEMO, DEMO_PROTOCOL, Study, workspace


@dataclass(frozen=True)
class Step:
    """One stop of the tour. What ``text`` has in bold is on that screen."""

    page: str
    title: str
    text: str
    group: str | None = None
    sample: str | None = None


STEPS = (
    Step(
        "samples",
        "Files go in as they are",
        "One box takes matrices, raw array files and sample sheets, and says what each is. "
        "This tour uses 72 simulated ovarian samples. **What was read** lists every conversion.",
    ),
    Step(
        "composition",
        "Composition by group",
        "Each bar is one sample. Tumour is near zero in benign tissue, and highest in HGSOC, high-grade "
        "serous cancer. Open **Do the groups differ?** under the bars, then try **Immune subtypes**.",
    ),
    Step(
        "patient",
        "One patient, with a verdict",
        "Every sample is checked against the panel. Pick another **Sample**, or get a **Report to print**.",
        sample="sim-20",
    ),
    Step(
        "cell_types",
        "Why it works",
        "Each point is a pure profile. Tumour and immune cells lie far from the rest. Switch to "
        "**Immune types** to see how close their subtypes are.",
    ),
    Step(
        "benchmark",
        "Where it stops working",
        "These mixtures have a known answer. Drag the **Immune cap** up to 80%, "
        "and rare types become measurable.",
    ),
    Step(
        "differences",
        "From fractions to findings",
        "The changes planted under *exposure* survive adjusting. Set **Group by** to *malignant*: "
        "most of its differences are only cell mix.",
        group="exposure",
    ),
)


def start_button() -> None:
    """The way into the tour."""
    if st.button("Take the five-minute tour", type="primary", icon=":material/play_arrow:"):
        work = workspace()
        if work.tour_step is None:
            work.before_tour = work.study, work.controls
        _go(0)


def show_step() -> None:
    """The current step's card, while the tour runs."""
    work = workspace()
    if (number := work.tour_step) is None:
        return
    step = STEPS[number]
    with st.sidebar.container(border=True, key="tour", gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall"):
            if st.button("Back", disabled=number == 0):
                _go(number - 1)
            if st.button("Next", type="primary", disabled=number + 1 == len(STEPS)):
                _go(number + 1)
        st.markdown(f"**{number + 1} of {len(STEPS)}: {step.title}.** {step.text}")
        if st.button("End tour", type="tertiary"):
            work.end_tour()
            st.switch_page("pages/home.py")


def _go(number: int) -> None:
    work, step = workspace(), STEPS[number]
    work.tour_step, work.controls = number, {"sample": step.sample} if step.sample else {}
    work.study = Study(DEMO, protocol=DEMO_PROTOCOL, display=Display(group=step.group))
    st.switch_page(f"pages/{step.page}.py")
