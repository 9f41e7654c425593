"""A panel in words, for the command line and the dashboard alike."""

from ..model import Panel
from ..model.labels import type_labels
from ..model.messages import listing
from .naming import unfamiliar

_RECORDS = ("reference", "digests", "profiles", "distance")


def facts(panel: Panel) -> dict[str, str]:
    """What is known about a panel, by heading."""
    provenance, labels = panel.provenance, type_labels(panel.cell_types, panel)
    markers = f"{len(panel.features):,}"
    if panel.second:
        first, second = (len(stage.centroids) for stage in panel.stages)
        markers += f" ({first:,} for the main types, {second:,} to split {panel.second.parent})"
    settings = {
        key: value for key, value in provenance.settings.items() if key not in _RECORDS and value is not None
    }
    known = {
        "For": ", ".join(filter(None, [panel.modality, panel.tissue, panel.platform])),
        "Data": "simulated; it cannot score real samples" if provenance.simulated else None,
        "Markers": markers,
        "Cell types": "; ".join(
            name if name == label else f"{name} ({label})" for name, label in labels.items()
        ),
        "Made for method": panel.method,
        "Source": provenance.source,
        "Citation": provenance.citation,
        "Licence": provenance.licence,
        "Settings": ", ".join(f"{key}={value}" for key, value in settings.items()),
    }
    return {heading: text for heading, text in known.items() if text}


def remarks(panel: Panel) -> list[str]:
    """The panel's notes, and what follows from any cell type that has no place in the tree."""
    notes = list(panel.provenance.notes)
    if names := unfamiliar(panel):
        notes.append(
            f"Unfamiliar, so shown by name and not counted as immune or tumour: {listing(names, 12)}."
        )
    return notes
