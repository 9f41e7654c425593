"""The flags that say how to read a cohort's files, declared once for every command that reads one."""

import glob
import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..core.model import Modality
from .flags import Sheet

Reading = dict[str, Any]
"""Keyword arguments of ``read_samples``: those that the user stated."""


def _flag(name: str, summary: str, **settings: Any) -> Any:
    return typer.Option(name, help=summary, rich_help_panel="Reading the samples", **settings)


_MODALITY_HELP = "Overrides what the identifiers suggest."
_TABLE_HELP = "Which Excel sheet or R object holds the matrix."
_LAYER_HELP = "Which matrix of an h5ad file: X, raw or a layer."

_SCALE_HELP = (
    "What the values are: beta, percent, m or 1-beta; counts, cpm, umi, tpm, fpkm, array or vst; "
    "or a log of a unit, such as log2-tpm."
)
_FLAGS = {
    "sheet": Sheet,
    "modality": Annotated[Modality | None, _flag("--modality", _MODALITY_HELP, case_sensitive=False)],
    "scale": Annotated[str | None, _flag("--scale", _SCALE_HELP)],
    "table": Annotated[str | None, _flag("--table", _TABLE_HELP)],
    "layer": Annotated[str | None, _flag("--layer", _LAYER_HELP)],
    "transcripts": Annotated[
        Path | None, _flag("--transcripts", "A table of transcripts and their genes, for Salmon or kallisto.")
    ],
    "normalise": Annotated[
        Literal["noob", "funnorm", "raw"] | None,
        _flag("--normalise", "How IDAT files become betas. By default noob.", case_sensitive=False),
    ],
    "manifest": Annotated[
        list[str] | None,
        _flag("--manifest", "An array manifest, in place of the catalogue's; repeatable.", metavar="FILE"),
    ],
    "detection_p": Annotated[
        float | None, _flag("--detection-p", "A beta with a higher p-value is missing. By default 0.01.")
    ],
    "genome": Annotated[
        str | None, _flag("--genome", "The build of sequencing files, if unclear.", metavar="hg19|hg38")
    ],
    "min_reads": Annotated[
        int | None, _flag("--min-reads", "A sequenced CpG with fewer reads is missing. By default 5.")
    ],
}


# The commands that read a signature or a reference take some of these singly.
ModalityName = Annotated[Modality | None, typer.Option(help=_MODALITY_HELP, case_sensitive=False)]
Scale = Annotated[str | None, typer.Option(help="Overrides the detected scale, such as beta or log2.")]
Table = Annotated[str | None, typer.Option(help=_TABLE_HELP)]
Layer = Annotated[str | None, typer.Option(help=_LAYER_HELP)]


def expand_wildcards(arguments: list[str]) -> list[str]:
    """Replace each pattern such as ``*.csv`` by its files, which the shells of Windows leave to us."""
    expanded = []
    for word in arguments:
        is_pattern = any(mark in word for mark in "*?") and not word.startswith("-")
        pattern = word.replace("[", "[[]")  # brackets are ordinary letters on Windows
        found = glob.glob(pattern) if is_pattern and not os.path.lexists(word) else []  # noqa: PTH207
        expanded += sorted(found) or [word]
    return expanded


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading flags, which it receives together as its last parameter, ``reading``."""
    own = [it for it in inspect.signature(command).parameters.values() if it.name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _FLAGS.items()
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        stated = {name: value for name in _FLAGS if (value := given.pop(name)) is not None}
        command(**given, reading=stated)

    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {it.name: it.annotation for it in (*own, *added)}
    return run
