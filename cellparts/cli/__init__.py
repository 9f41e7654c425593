"""The ``cellparts`` command. Each command is a module with a function ``run``, or several ``SUBCOMMANDS``.

Only the module that is asked for is imported, which Typer has no setting for. With all of them imported,
``cellparts --help`` took 1.4 s of CPU time in place of 0.1 s, and a small ``deconvolve`` up to 0.3 s longer.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version

COMMANDS = {
    "app": "Open the dashboard in a browser.",
    "deconvolve": "Estimate each sample's cell composition.",
    "prepare": "Turn IDAT or sequencing files into betas, with quality control.",
    "report": "Write a printable HTML report for a cohort or one patient.",
    "groups": "Test whether composition differs between patient groups.",
    "differential": "Find the CpGs or genes that differ, and in which cell type.",
    "expression": "Estimate one cell type's own expression in each sample.",
    "panel": "List, show, fetch, import and build reference panels.",
    "pca": "Place pure profiles, and your samples, in principal components.",
    "benchmark": "Score methods on simulated mixtures under an immune cap.",
    "benchmark-cells": "Score RNA methods on pseudobulks of held-out donors.",
    "study": "Run the eight ovarian protocols on a reference.",
    "compare": "See whether several panels and methods agree on one cohort.",
    "score": "Score a table of estimates against a measured truth.",
    "rank": "Rank panels and methods on your own samples of known composition.",
    "train": "Train gene weights (DTD), or carry an RNA reference over to methylation.",
    "purity": "Estimate the share of tumour in each sample, from betas or expression.",
}


def main(arguments: list[str] | None = None) -> None:
    """Run one command. Bad input exits 2 with a message on standard error."""
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name == "--version":
        sys.stdout.write(f"cellparts {version('cellparts')}\n")
    elif name in ("--help", "-h"):
        sys.stdout.write(_usage())
    elif name in COMMANDS:
        _run(name, rest)
    else:
        sys.stderr.write(f"Error: there is no command called '{name}'.\n\n{_usage()}")
        sys.exit(2)


def _run(name: str, arguments: list[str]) -> None:
    from typer import Abort, Typer

    from ..core.model import CellpartsError, ChoiceError
    from .common import note
    from .output import protect_inputs
    from .reading import expand_wildcards

    arguments = expand_wildcards(arguments)
    module = import_module(f".{name.replace('-', '_')}", __name__)
    app = Typer(
        help=COMMANDS[name], no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    commands = getattr(module, "SUBCOMMANDS", None) or {name: module.run}
    for word, command in commands.items():
        app.command(word)(command)
    try:
        protect_inputs(arguments)
        _with_downloads(
            lambda: app(arguments, prog_name=f"cellparts {name}", help_option_names=["--help", "-h"])
        )
    except Abort:
        note("Nothing was downloaded.")
        sys.exit(1)
    except CellpartsError as error:
        note(f"Error: {error.message(error.flag) if isinstance(error, ChoiceError) else error}")
        sys.exit(2)
    except OSError as error:  # such as a full disk behind standard output
        note(f"Error: {error.strerror or error}.")
        sys.exit(2)


def _with_downloads(command: Callable[[], None]) -> None:
    """Run a command. In a terminal, offer each download that it turns out to need, and run it again."""
    from ..core.io.catalogue import NotFetchedError
    from .downloads import download

    offered = set()
    while True:
        try:
            return command()
        except NotFetchedError as error:
            if not sys.stdin.isatty() or error.name in offered:
                raise
            offered.add(error.name)
            download(error.name)


def _usage() -> str:
    rows = "".join(f"  {name:<17}{summary}\n" for name, summary in COMMANDS.items())
    return (
        "Usage: cellparts COMMAND [OPTIONS]\n\n"
        "What cells a tissue sample is made of, from bulk DNA methylation or RNA.\n\n"
        f"Commands:\n{rows}\nFor a command's options: cellparts COMMAND --help\n"
    )
