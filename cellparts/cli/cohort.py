"""The arguments of every command that deconvolves a cohort, and what is said about its result."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..core.methods import method_names
from ..core.model import Result
from ..core.model.labels import type_labels
from ..core.model.messages import count, listing
from ..core.pipeline.tissues import TISSUES
from .common import note

SampleFiles = Annotated[
    list[Path],
    typer.Argument(metavar="SAMPLES...", help="A matrix, or per-sample files, or a folder of them."),
]
PANEL_HELP = "A name from 'cellparts panel list', a .panel file, or a signature table."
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
ModalityName = Annotated[
    Literal["methylation", "rna", "other"] | None,
    typer.Option("--modality", case_sensitive=False, help="Overrides what the identifiers suggest."),
]
Scale = Annotated[
    str | None, typer.Option("--scale", help="Overrides the detected scale, such as beta or log2.")
]
Table = Annotated[str | None, typer.Option("--table", help="Which Excel sheet or R object holds the matrix.")]


def tell(result: Result) -> None:
    """Put the notes and every doubt about a result on standard error."""
    from ..core.explore.composition import view
    from ..core.report.provenance import UNITS

    if result.simulated:
        note("Simulated data: these are not patients.")
    note(*result.notes)
    for column, label in type_labels(result.fractions, result.panel).items():
        if label.endswith("including any tumour"):
            note(f"No column is named as tumour, so read {column} as epithelium, including any tumour.")
    shown = view(result, "all")
    if shown.unrecognised and result.unit != "scores":
        note(f"Not recognised as a known cell type: {listing(shown.unrecognised, 8)}.")
    if shown.not_measured:
        note(f"This panel gives no figure of its own for: {', '.join(shown.not_measured)}.")
    verdicts = result.diagnostics["verdict"]
    for verdict, heading in (("check", "Check"), ("unreliable", "UNRELIABLE")):
        if len(reasons := result.diagnostics["reason"][verdicts == verdict]):
            note(f"{heading}: {listing(reasons.index)}. For {reasons.index[0]}: {reasons.iloc[0]}")
    note(
        f"{count(len(verdicts), 'sample')}, {(verdicts == 'ok').sum():,} ok, by {result.method} "
        f"on {result.panel.name}. The figures are {UNITS[result.unit]}."
    )
