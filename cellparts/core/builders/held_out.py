"""Testing a new panel on donors that it has not seen."""

from dataclasses import replace

import numpy as np

from ..model import InputError, Panel, Progress, Reference
from ..model.progress import steps
from .compact import CURVE_SIZES, curve_errors, size_curve
from .profiles import Profiles
from .quality import measure_quality
from .recipe import BuildSettings
from .strategies import make_panel
from .tables import SizeCurve


def with_quality(panel: Panel, profiles: Profiles, settings: BuildSettings, progress: Progress) -> Panel:
    """The panel with its recognition, confusion and, if it is compact, size curve.

    Markers are chosen afresh in each fold, so that held-out profiles play no part in their own score.
    """

    def testing(done: float, _: str) -> None:
        progress(done, "Testing on held-out donors")

    def testable(whole: Panel) -> Panel:
        """A borrowed second stage is left out where the reference has no subtypes to test it on."""
        return (
            replace(whole, second=None) if whole.second and whole.second.parent in profiles.types else whole
        )

    compact, size = settings.strategy == "compact", len(panel.centroids)
    sizes = sorted({size, *(number for number in CURVE_SIZES if number >= len(panel.cell_types))})
    settings = replace(settings, size=sizes[-1] if compact else settings.size, calibrated=False)
    folds, notes = list(profiles.folds()), list(panel.provenance.notes)
    held_out, errors = [], []
    for number, ((seen, unseen), step) in enumerate(steps(folds, testing)):
        try:
            rebuilt = make_panel(seen, settings, step)
        except InputError as error:
            notes.append(f"One of {len(folds)} held-out tests could not be run. With fewer profiles: {error}")
            continue
        rebuilt = replace(testable(rebuilt), platform=panel.platform, tree=panel.tree)
        if compact:
            errors.append(curve_errors(rebuilt.centroids[panel.cell_types], unseen, sizes, seed=number))
            sizes = [length for length in sizes if length <= max(size, len(rebuilt.centroids))]
            rebuilt = rebuilt.restrict(rebuilt.features[:size])
        held_out.append((rebuilt, _on_markers(unseen, rebuilt)))
    if errors:
        panel = panel.with_tables(SizeCurve(size_curve=size_curve(errors).loc[sizes]))
    try:
        panel = panel.with_tables(measure_quality(testable(panel), _on_markers(profiles, panel), held_out))
    except InputError as error:
        notes.append(f"Recognition could not be measured. {error}")
    return replace(panel, provenance=replace(panel.provenance, notes=tuple(dict.fromkeys(notes))))


def _on_markers(profiles: Profiles, panel: Panel) -> Reference:
    """Expression keeps every gene, because its units depend on them all."""
    features = profiles.reference.values.index
    rows = np.arange(len(features)) if panel.modality == "rna" else features.get_indexer(panel.features)
    return profiles.as_reference(rows[rows >= 0])
