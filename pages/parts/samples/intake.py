"""The drop box: what a dropped file does to the workspace."""

from dataclasses import replace

import cellparts
from cellparts.core.io.recognise import recognise
from cellparts.core.io.upload import Upload
from cellparts.core.model import CellpartsError, Protocol
from cellparts.core.model.messages import listing
from cellparts.core.panels.store import is_panel_file

from ...common import state
from ...common.cache import content_key
from ...common.saving import reopen
from ...common.uploads import distinct, file_picker
from ...common.workspace import Cohort, CohortFile, Study, workspace

_USE_OF_KIND = dict.fromkeys(["matrix", "arrays", "sequencing"], "samples") | {
    "cells": "unused",
    "unknown": "unused",
}


def drop_box() -> None:
    """One picker for every kind of file."""
    about = (
        "Methylation or RNA as CSV, Excel, Parquet, RDS, h5ad or GEO; IDAT or sequencing files, or a zip of "
        "them; sample sheets; cell fractions; .panel and .cellparts files."
    )
    label = "Drop your files here: measurements, a sample sheet, a panel or a saved analysis"
    file_picker(label, "drop box", _take, many=True, help=about)


def _take(uploads: list[Upload]) -> None:
    work = workspace()
    work.end_tour()
    study = Study(Cohort()) if work.study.cohort.example else work.study.copy()
    held = {content_key(file.source) for file in study.cohort.files}
    files, changes = [], []
    for upload in distinct(uploads):
        found = recognise(upload)
        try:
            if found.kind == "analysis":
                study = reopen(upload)
                changes.append(f"{upload.name} replaced your earlier work.")
            elif found.kind == "panel":
                work.next_panel = state.add_panel(cellparts.import_panel(upload)).name
                if not is_panel_file(
                    upload.name, upload.data[:64]
                ):  # a table, which may be samples after all
                    work.uploads[f"table of {work.next_panel}"] = (upload,)
            else:
                files.append(CohortFile(upload, _USE_OF_KIND.get(found.kind, found.kind), found.description))
        except CellpartsError as error:
            files.append(CohortFile(upload, "unused", str(error)))
    if all(content_key(file.source) in held for file in files) and not changes:
        files = []
    study, replaced = _with_files(study, files)
    if not study.cohort.files:  # only a panel, which waits for a cohort
        return
    if work.next_panel and (study.cohort.sources("samples") or study.cohort.saved):
        study.protocol, work.next_panel = Protocol(work.next_panel), None
        replaced.append(state.panel_change(study.protocol.panel_name))
    is_first = bool(work.study.cohort.example)
    work.begin(study, "" if is_first else " ".join([*changes, *replaced]))


def take_as_samples(panel: str) -> None:
    """Correct the reading of a table as a signature: its columns are samples."""
    work = workspace()
    [upload] = work.uploads.pop(f"table of {panel}")
    work.remove_panel(panel)
    study = Study(Cohort()) if work.study.cohort.example else work.study.copy()
    study, replaced = _with_files(study, [CohortFile(upload, "samples", "Measurements of samples")])
    work.begin(study, " ".join(replaced))


def _with_files(study: Study, new: list[CohortFile]) -> tuple[Study, list[str]]:
    """The study with new files in place of those of their kinds, and what was replaced, as sentences."""
    kinds = {file.kind for file in new}
    old = study.cohort.files
    other_samples = "samples" in kinds and any(file.kind in ("samples", "analysis") for file in old)
    leaving = (kinds - {"unused"}) | ({"analysis", "fractions"} if other_samples else set())
    gone, kept = (
        [file for file in old if file.kind in leaving],
        [file for file in old if file.kind not in leaving],
    )
    sentences = [f"{file_names(new)} replaced {file_names(gone)}."] if gone else []
    if not other_samples:
        return replace(study, cohort=replace(study.cohort, files=(*kept, *new))), sentences
    if sheets := [file for file in kept if file.kind == "sheet"]:
        sentences.append(f"The sample sheet is still {file_names(sheets)}.")
    own_panel = study.protocol and study.protocol.panel_name in workspace().panels
    return Study(Cohort((*kept, *new)), protocol=study.protocol if own_panel else None), sentences


def file_names(files: list[CohortFile]) -> str:
    """The first few files' names, for a sentence."""
    return listing([file.name for file in files], 3)
