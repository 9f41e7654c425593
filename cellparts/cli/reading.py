"""The flags that say how to read a cohort's files, declared once for every command that reads one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

import typer

Reading = dict[str, Any]
"""Keyword arguments of ``read_samples``: those that the user stated."""


def _flag(name: str, summary: str, **settings: Any) -> Any:
    return typer.Option(name, help=summary, rich_help_panel="Reading the samples", **settings)


_FLAGS = {
    "modality": Annotated[
        Literal["methylation", "rna", "other"] | None,
        _flag("--modality", "Overrides what the identifiers suggest.", case_sensitive=False),
    ],
    "scale": Annotated[str | None, _flag("--scale", "What the values are, such as beta, counts or tpm.")],
    "table": Annotated[str | None, _flag("--table", "Which Excel sheet or R object holds the matrix.")],
}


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
