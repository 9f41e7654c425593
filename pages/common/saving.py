"""The workspace as a saved analysis, and back."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

import cellparts
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError
from cellparts.core.model.panel import features_of
from cellparts.core.panels.store import panel_bytes
from cellparts.core.report.analysis import EXTENSION, Analysis, analysis_bytes

from . import state
from .commands import file_words
from .widgets import download
from .workspace import Cohort, CohortFile, Study, workspace

_MOST_VALUES_SAVED = 20_000_000  # a larger matrix is cut to the panels' markers


def saver() -> Callable[[], bytes]:
    """What the Save button calls, later and on another thread, for the workspace as it then is."""
    if state.is_imported():
        raise InputError(
            "An analysis is saved with its measurements, and this cohort is a table of fractions."
        )
    work, result = workspace(), state.result()
    files = {kind: file_words(kind) for kind in ("samples", "sheet", "manifest", "transcripts")}
    markers = (
        state.panels().values() if result.samples and result.samples.values.size > _MOST_VALUES_SAVED else ()
    )

    def save() -> bytes:
        kept, samples = result, result.samples
        if samples and markers and samples.modality != "rna":
            wanted = features_of([result.panel, *(panel for panel in markers if panel.kind == "profiles")])
            cut = samples.values[samples.values.index.isin(wanted)]
            kept = replace(result, samples=replace(samples, values=cut))
        study, panels = work.study, tuple(work.panels.values())
        controls = {
            key: value for key, value in work.controls.items() if isinstance(value, str | int | float | list)
        }
        return analysis_bytes(
            Analysis(
                kept, study.display, study.tissue, files, study.cohort.reading, panels, work.pins, controls
            )
        )

    return save


def show_save_button(save: Callable[[], bytes]) -> None:
    """The download of what ``saver`` gave, and how to reopen it."""
    download("Save this analysis", save, f"analysis{EXTENSION}")
    st.caption(
        "It holds the samples' data, your settings, panels and pinned runs. "
        "To reopen it, drop it on the Samples page."
    )


def reopen(file: Upload) -> Study:
    """The study that a file holds. Its panels and pinned runs join those of the workspace."""
    saved, work = cellparts.open_analysis(file), workspace()
    for panel in saved.panels:
        state.add_panel(panel)
    used = saved.result.panel
    if used.name not in state.ready_names() or (panel_bytes(state.panel(used.name)) != panel_bytes(used)):
        used = state.add_panel(used)
    for title, tables in saved.pins.items():
        work.pins[f"{title} ({file.name})" if title in work.pins else title] = dict(tables)
    work.controls.update(saved.controls)
    protocol = state.protocol_of(saved.result, used.name)
    listed = CohortFile(file, "analysis", "A saved analysis")
    cohort = Cohort((listed,), dict(saved.reading), saved=saved, saved_protocol=protocol)
    return Study(cohort, saved.tissue, protocol, saved.display)
