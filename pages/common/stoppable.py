"""Long work that the user can stop."""

import time
from collections.abc import Callable

import streamlit as st

from cellparts.core.model import Progress

from .cache import Value, compute_once, content_key
from .workspace import workspace


def stoppable(slot: str, key: object, compute: Callable[[Progress], Value], doing: str) -> Value | None:
    """``compute_once``, with a Stop button once the work has taken a second. None while it stands stopped."""
    stopped, key = workspace().stopped, content_key(key)
    if stopped.get(slot) == key:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info("Stopped. Change a setting, or run it again.")
            st.button("Run again", key=f"resume {slot}", on_click=stopped.__delitem__, args=(slot,))
        return None
    stopped.pop(slot, None)
    button, due = st.empty(), time.monotonic() + 1

    def watched(progress: Progress) -> Value:
        def report(done: float, step: str) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = float("inf")
                button.button(
                    "Stop",
                    key=f"stop {slot}",
                    icon=":material/stop:",
                    on_click=stopped.update,
                    args=({slot: key},),
                )
            progress(done, step)

        return compute(report)

    try:
        return compute_once(slot, key, watched, doing, keep=8)
    finally:
        button.empty()
