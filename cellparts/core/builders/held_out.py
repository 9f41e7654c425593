"""Testing a new panel on donors that it has not seen."""

from dataclasses import replace

import numpy as np

from ..model import InputError, Panel, Progress, Reference, portion
from .compact import CURVE_SIZES, curve_errors, size_curve
from .profiles import Profiles
from .quality import quality_tables
from .recipe import Recipe
from .strategies import make_panel


def with_quality(panel: Panel, profiles: Profiles, recipe: Recipe, progress: Progress) -> Panel:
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

    compact, size = recipe.strategy == "compact", len(panel.centroids)
    sizes = sorted({size, *(number for number in CURVE_SIZES if number >= len(panel.cell_types))})
    recipe = replace(recipe, size=sizes[-1] if compact else recipe.size, calibrated=False)
    folds, notes = list(profiles.folds()), list(panel.provenance.notes)
    held_out, errors = [], []
    for number, (seen, unseen) in enumerate(folds):
        try:
            rebuilt = make_panel(
                seen, recipe, portion(testing, number / len(folds), (number + 1) / len(folds))
            )
        except InputError as error:
            notes.append(f"One of {len(folds)} held-out tests could not be run. With fewer profiles: {error}")
            continue
        rebuilt = replace(testable(rebuilt), platform=panel.platform, tree=panel.tree)
        if compact:
            errors.append(curve_errors(rebuilt.centroids[panel.cell_types], unseen, sizes, seed=number))
            sizes = [length for length in sizes if length <= max(size, len(rebuilt.centroids))]
            rebuilt = rebuilt.restrict(rebuilt.features[:size])
        held_out.append((rebuilt, _on_markers(unseen, rebuilt)))
    tables = {"size_curve": size_curve(errors).loc[sizes]} if errors else {}
    try:
        tables |= quality_tables(testable(panel), _on_markers(profiles, panel), held_out)
    except InputError as error:
        notes.append(f"Recognition could not be measured. {error}")
    provenance = replace(panel.provenance, notes=tuple(dict.fromkeys(notes)))
    return replace(panel, tables={**panel.tables, **tables}, provenance=provenance)


def _on_markers(profiles: Profiles, panel: Panel) -> Reference:
    """Expression keeps every gene, because its units depend on them all."""
    features = profiles.reference.values.index
    rows = np.arange(len(features)) if panel.modality == "rna" else features.get_indexer(panel.features)
    return profiles.as_reference(rows[rows >= 0])
