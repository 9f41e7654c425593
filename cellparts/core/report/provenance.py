"""How a result was made: the facts that a reader needs to repeat or cite it."""

import hashlib
from dataclasses import replace
from importlib.metadata import version

from ..explore.composition import has_only_immune_total, is_of_dna
from ..methods import get_method
from ..model import Panel, Provenance, Result
from ..model.labels import in_sentence
from ..model.messages import count
from ..model.tree import classify
from ..panels.library import list_panels

UNITS = {
    "cells": "shares of cells",
    "mrna": "shares of mRNA, not of cells",
    "scores": "scores that compare samples, not shares",
}
_MOST_FILES = 6


def record(result: Result, *, anonymous: bool = False) -> dict[str, str]:
    """Versions, settings and input digests, by name.

    Args:
        anonymous: leave out all text that users wrote, as any of it could name a patient.
    """
    panel = _anonymous(result.panel) if anonymous else result.panel
    choices = {choice for option in get_method(result.method).options for choice in option.choices}
    settings = {
        name: value
        for name, value in result.options.items()
        if not anonymous or isinstance(value, int | float) or str(value) in choices
    }
    facts = {
        "Data": "Simulated, not patients" if result.simulated else "",
        "Figures are": _unit(result),
        "Input read as": result.samples.reading if result.samples else "",
        "Panel": f"{panel.title or panel.name}: {count(len(panel.features), 'marker')}",
        "Panel source": "; ".join(filter(None, [panel.provenance.source, panel.provenance.licence])),
        "Method": get_method(result.method).title,
        "Settings": "; ".join(
            f"{name.replace('_', ' ')}: {_in_words(value)}"
            for name, value in settings.items()
            if value not in ("", None)
        ),
        "Versions": ", ".join(
            f"{name} {version(name)}" for name in ("cellparts", "numpy", "scipy", "pandas")
        ),
    }
    digests = dict(result.digests)
    if len(digests) > _MOST_FILES:
        joined = hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest()
        digests = {f"the sorted digests of {len(digests):,} files": joined}
    elif anonymous:
        digests = {f"input {number}": digest for number, digest in enumerate(digests.values(), 1)}
    facts |= {f"SHA-256 of {name}": digest for name, digest in digests.items()}
    return {name: value for name, value in facts.items() if value}


def methods_paragraph(result: Result, *, anonymous: bool = False) -> str:
    """A paragraph for a paper's methods section. ``anonymous`` is as in ``record``."""
    method, panel = get_method(result.method), _anonymous(result.panel) if anonymous else result.panel
    cited = f" ({panel.provenance.citation})" if panel.provenance.citation else ""
    stages = ""
    if panel.second and not has_only_immune_total(result):
        split = classify(panel.second.parent)
        stages = (
            f", with {in_sentence(split.label) if split else panel.second.parent} split in a second stage"
        )
    data = {"methylation": "DNA methylation", "rna": "gene expression"}.get(panel.modality, "feature data")
    left_out = " Samples marked unreliable were left out of group summaries." * int(result.unreliable.any())
    return (
        f"Cell composition was estimated from {'simulated ' if result.simulated else ''}bulk {data} with "
        f"Cellparts {version('cellparts')}, by {method.title} ({method.citation}), on the panel "
        f"{panel.title or panel.name}{cited}. The panel has {count(len(panel.features), 'marker')} and "
        f"{count(len(panel.cell_types), 'cell type')}{stages}. "
        f"Markers were matched by identifier, and those that a sample lacks were left out. "
        f"The figures are {_unit(result)}.{left_out}"
    )


def _unit(result: Result) -> str:
    return "shares of DNA" if result.unit == "cells" and is_of_dna(result.panel) else UNITS[result.unit]


def _in_words(value: object) -> object:
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _anonymous(panel: Panel) -> Panel:
    """A published panel as it is. A user's own loses its name and source, which come from their files."""
    listed = list_panels().query("origin != 'yours'")
    published = listed[listed["citation"] == panel.provenance.citation]
    if panel.name in published.index and published.loc[panel.name, "source"] == panel.provenance.source:
        return replace(panel, title=published.loc[panel.name, "title"])
    return replace(panel, name="supplied by the user", title="", provenance=Provenance())
