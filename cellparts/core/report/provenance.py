"""How a result was made: the facts that a reader needs to repeat or cite it."""

import hashlib
from importlib.metadata import version

from ..methods import get_method
from ..model import Result
from ..model.messages import count

UNITS = {
    "cells": "shares of cells",
    "mrna": "shares of mRNA, not of cells",
    "scores": "scores that compare samples, not shares",
}
_MOST_FILES = 6


def record(result: Result) -> dict[str, str]:
    """Versions, settings and input digests, by name."""
    panel = result.panel
    facts = {
        "Data": "Simulated, not patients" if result.simulated else "",
        "Figures are": UNITS[result.unit],
        "Panel": f"{panel.name}: {count(len(panel.features), 'marker')}",
        "Panel source": "; ".join(filter(None, [panel.provenance.source, panel.provenance.licence])),
        "Method": result.method,
        "Settings": ", ".join(f"{name}={value}" for name, value in result.options.items()),
        "Versions": ", ".join(
            f"{name} {version(name)}" for name in ("cellparts", "numpy", "scipy", "pandas")
        ),
    }
    digests = dict(result.digests)
    if len(digests) > _MOST_FILES:
        joined = hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest()
        digests = {f"the sorted digests of {len(digests):,} files": joined}
    facts |= {f"SHA-256 of {name}": digest for name, digest in digests.items()}
    return {name: value for name, value in facts.items() if value}


def methods_paragraph(result: Result) -> str:
    """A paragraph for a paper's methods section."""
    method, panel = get_method(result.method), result.panel
    cited = f" ({panel.provenance.citation})" if panel.provenance.citation else ""
    stages = f", with {panel.second.parent} split in a second stage" if panel.second else ""
    data = {"methylation": "DNA methylation", "rna": "gene expression"}.get(panel.modality, "feature data")
    return (
        f"Cell composition was estimated from {'simulated ' if result.simulated else ''}bulk {data} with "
        f"Cellparts {version('cellparts')}, by {method.title} ({method.citation}), on the panel "
        f"{panel.title or panel.name}{cited}: {count(len(panel.features), 'marker')} and "
        f"{count(len(panel.cell_types), 'cell type')}{stages}. Markers were matched by identifier, and each "
        f"sample was fitted on those that it had. The figures are {UNITS[result.unit]}. Samples that "
        "the panel did not describe were marked unreliable and left out of group summaries."
    )
