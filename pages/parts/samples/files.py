"""The list of the workspace's files under the drop box."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cellparts.core.io.recognise import recognise
from cellparts.core.io.upload import Upload
from cellparts.core.model.messages import count

from ...common import state
from ...common.controls import menu
from ...common.text import plain
from ...common.uploads import distinct
from ...common.workspace import Cohort, CohortFile, Study, workspace
from .intake import file_names, take_as_samples

_USES = {
    "samples": "Measurements",
    "sheet": "Sample sheet",
    "fractions": "Cell fractions",
    "manifest": "Array manifest",
    "transcripts": "Transcript-to-gene table",
    "unused": "Not used",
}
_MOST_ROWS = 6


def show_files() -> None:
    """Each file with what it was taken for, a way to correct that, and a way to remove it."""
    cohort, work = state.cohort(), workspace()
    files = () if cohort.example else cohort.files
    if not files and not work.panels:
        return
    with st.container(border=True, gap="xsmall"):
        measured = [file for file in files if file.kind == "samples"]
        many = measured if len(measured) > _MOST_ROWS else []
        if many:
            _row_of_many(many)
        for file in files:
            if file not in many:
                _row(file)
        for name, panel in work.panels.items():
            with _line(name, f"Your panel of {count(len(panel.cell_types), 'cell type')}"):
                if f"table of {name}" in work.uploads:
                    st.button(
                        "These are samples",
                        f"not a panel {name}",
                        on_click=take_as_samples,
                        args=(name,),
                        type="tertiary",
                    )
                if st.button("Remove", f"remove panel {name}", type="tertiary"):
                    _remove_panel(name)


def offer_to_keep_both() -> None:
    """After new measurements have replaced others, the way to have both."""
    work = workspace()
    if work.change:
        before = [file for file in work.earlier[-1].cohort.files if file.kind == "samples"]
        now = [file for file in work.study.cohort.files if file.kind == "samples"]
        if before and now and not _contents(before) & _contents(now):
            st.button("Keep both, as one cohort", icon=":material/add:", on_click=_join, args=(before, now))


def _contents(files: list[CohortFile]) -> set[object]:
    """What tells files apart whatever their names, which joining may change."""
    return {file.source.digest if isinstance(file.source, Upload) else file.source for file in files}


def _join(before: list[CohortFile], now: list[CohortFile]) -> None:
    cohort = state.cohort()
    uploads = [[file.source for file in files if isinstance(file.source, Upload)] for files in (now, before)]
    added = [CohortFile(upload, "samples", recognise(upload).description) for upload in distinct(*uploads)]
    earlier_sheets = [file for file in workspace().earlier[-1].cohort.files if file.kind == "sheet"]
    others = dict.fromkeys([*earlier_sheets, *(file for file in cohort.files if file not in now)])
    _set_files([*before, *added, *others], "The files were joined as one cohort.")


def _row(file: CohortFile) -> None:
    place = state.cohort().files.index(file)
    with _line(file.name, file.description, warn=file.kind == "unused"):
        if file.kind in _USES:
            key = f"use of {place} {file.name}"
            use = menu("Use as", _USES, key, file.kind, label_visibility="collapsed", width=210)
            if use != file.kind:
                _set_files([replace(it, kind=use) if it is file else it for it in state.cohort().files], "")
                st.rerun()
        st.button("Remove", f"remove {place}", type="tertiary", on_click=_remove, args=([file],))


def _row_of_many(files: list[CohortFile]) -> None:
    with _line(f"{files[0].name} and {len(files) - 1:,} more", files[0].description):
        by_name = {file.name: file for file in files}
        st.selectbox(
            "Remove one",
            by_name,
            None,
            key="remove one",
            placeholder="Remove one…",
            label_visibility="collapsed",
            width=210,
            on_change=lambda: _remove([by_name[st.session_state.pop("remove one")]]),
        )
        st.button("Remove all", type="tertiary", on_click=_remove, args=(files,))


def _line(name: str, description: str, *, warn: bool = False) -> DeltaGenerator:
    line = st.container(horizontal=True, vertical_alignment="center")
    icon = ":orange[:material/warning:]" if warn else ":material/description:"
    line.markdown(f"{icon} **{plain(name)}** &nbsp; :gray[{plain(description)}]", width="stretch")
    return line


def _remove(files: list[CohortFile]) -> None:
    _set_files(
        [file for file in state.cohort().files if file not in files], f"{file_names(files)} was removed."
    )


def _set_files(files: list[CohortFile], change: str) -> None:
    work = workspace()
    cohort = replace(work.study.cohort, files=tuple(files))
    if not cohort.sources("analysis"):
        cohort = replace(cohort, saved=None, saved_protocol=None)
    work.begin(replace(work.study.copy(), cohort=cohort) if files else Study(Cohort()), change)


@st.dialog("Remove this panel?")
def _remove_panel(name: str) -> None:
    st.write(plain(f"{name} is gone for good, unless you have downloaded it from the Panels page."))
    if st.button("Remove the panel", type="primary"):
        workspace().remove_panel(name)
        st.rerun()
