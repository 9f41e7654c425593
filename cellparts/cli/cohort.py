"""The choices of every command that deconvolves a cohort, and what is said about its result."""

from typing import Annotated

import typer

from ..core.methods import method_names
from ..core.model import Result
from ..core.model.labels import type_labels
from ..core.model.messages import count, listing
from ..core.pipeline.tissues import TISSUES
from .common import SIMULATED, note, note_verdicts

Tissue = Annotated[
    str | None,
    typer.Option(
        "--tissue",
        help=f"Chooses the recommended panel and method: {', '.join(TISSUES)}. "
        "With neither this nor --panel, the data decide between blood and solid tissue.",
    ),
]
MethodName = Annotated[
    str | None,
    typer.Option("--method", help=f"One of {', '.join(method_names())}. By default the best for the panel."),
]


def note_result(result: Result) -> None:
    """Put the notes and every doubt about a result on standard error."""
    from ..core.explore.composition import view
    from ..core.report.provenance import UNITS

    if result.simulated:
        note(SIMULATED)
    note(*result.notes)
    for column, label in type_labels(result.fractions, result.panel).items():
        if label.endswith("including any tumour"):
            note(f"No column is named as tumour, so read {column} as epithelium, including any tumour.")
    shown = view(result, "all")
    if shown.unrecognised and result.unit != "scores":
        note(f"Not recognised as a known cell type: {listing(shown.unrecognised, 8)}.")
    if shown.not_measured:
        note(f"This panel gives no figure of its own for: {', '.join(shown.not_measured)}.")
    note_verdicts(result.diagnostics)
    verdicts = result.diagnostics["verdict"]
    note(
        f"{count(len(verdicts), 'sample')}, {(verdicts == 'ok').sum():,} ok, by {result.method} "
        f"on {result.panel.name}. The figures are {UNITS[result.unit]}."
    )
