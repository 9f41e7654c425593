"""The main job: a user's files in, a judged composition out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

from ..io.samples import ReadingOptions, Sources, read_samples
from ..io.sheets import SheetSource
from ..model import Modality, Panel, Progress, Result, Samples, portion, silent
from ..panels.library import PanelSource, find_panel
from ..panels.loading import load_panel
from .recommend import ready_candidates, recommend
from .run import features_to_read, run_panel, suitable


def deconvolve(
    samples: Sources,
    panel: PanelSource | None = None,
    method: str | None = None,
    *,
    tissue: str | None = None,
    options: Mapping[str, object] | None = None,
    sheet: SheetSource | None = None,
    modality: Modality | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadingOptions],
) -> Result:
    """Estimate the cell composition of each sample.

    Features are matched by identifier, and each sample is fitted on the markers that it has.

    Args:
        samples: a file, several files or a folder; a DataFrame of features × samples; or ``Samples``.
        panel: a name from ``list_panels``, a file, a DataFrame of features × cell types, or a ``Panel``.
            By default, the one that is recommended for the tissue.
        method: a name from ``methods``; by default the best one for the panel.
        tissue: a plain word such as "blood", "lung" or "solid", which chooses the panel if none is named.
            With neither, the data decide between blood and solid tissue, and the notes say which.
        options: the method's settings, such as ``{"constraint": "equality"}``.
        sheet: a sample sheet, as a file or DataFrame.
        modality: overrides what the identifiers and values suggest.
        reading: further arguments of ``read_samples``, such as ``scale``.

    Raises:
        CellpartsError: the input cannot be used; the message says why.
    """
    notes: tuple[str, ...] = ()
    named = None if panel is None else load_panel(panel, modality=modality)
    if named and panel is not None:
        suitable(method, named).settings(options or {})  # so that a mistake is refused before the reading
        if tissue:
            notes = (f"Panel {named.name} was named, so the tissue '{tissue}' played no part.",)
        if not isinstance(panel, Panel) and find_panel(panel) is None:  # a table, read just now
            notes += tuple(f"Panel {named.name}: {note}" for note in named.provenance.notes)
    if not isinstance(samples, Samples) or sheet is not None or reading:
        samples = read_samples(
            samples,
            sheet=sheet,
            modality=modality or ("other" if named and named.modality == "other" else None),
            progress=portion(progress, 0, 0.6),
            **features_to_read([named] if named else ready_candidates(tissue, method)),
            **reading,
        )
        progress = portion(progress, 0.6, 1)
    if named is None:
        advice = recommend(samples, tissue, method=method)
        named, method, notes = load_panel(advice.protocol.panel_name), advice.protocol.method, advice.notes
    result = run_panel(samples, named, method, options=options, progress=progress)
    return replace(result, notes=(*notes, *result.notes))
