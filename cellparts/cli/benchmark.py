"""``cellparts benchmark``: score panels and methods on simulated mixtures."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from ..core.benchmark import findings
from ..core.benchmark.immune_cap import CAPS, Benchmark, benchmark
from ..core.benchmark.scenario import Scenario
from ..core.benchmark.study import named_protocols
from ..core.builders.references import holds_cells, load_reference
from ..core.builders.single_cells import are_cells
from ..core.model import InputError, Progress, portion
from ..core.model.messages import choose
from ..core.parallel import cluster
from . import benchmark_cells, flags
from .common import note, progress_bar
from .output import emit, write_tables

_FOR_CELLS_TOO = ("immune_cap", "mixtures", "seed")
_ONLY_FOR_PROFILES = ("strategy", "protocol", "option", "sweep", "save")


def _tried(text: str, metavar: str = "NAME") -> Any:
    return typer.Option(help=f"{text}; repeatable.", metavar=metavar, rich_help_panel="What to try")


def _mixing(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Mixtures")


def run(
    context: typer.Context,
    reference: flags.ReferenceFiles = None,
    labels: flags.Labels = None,
    label_column: flags.LabelColumn = None,
    panel: Annotated[list[str] | None, _tried("A finished panel", "NAME|FILE")] = None,
    strategy: Annotated[
        list[str] | None, _tried("Build a panel: pairwise, one-vs-all, compact or cove")
    ] = None,
    method: Annotated[list[str] | None, _tried("A method to run on each panel")] = None,
    protocol: Annotated[list[str] | None, _tried("A preset, such as HEpiDISH-OC or 'pairwise + rpc'")] = None,
    option: flags.Options = None,
    immune_cap: Annotated[
        float | None, _mixing("The largest immune share, from 0 to 1; usually 0.25.")
    ] = None,
    exact: Annotated[bool, _mixing("The immune share is exactly the cap.", "--exact")] = False,
    mixtures: Annotated[int | None, _mixing("How many, over all repeats; usually 300.")] = None,
    concentration: Annotated[float, _mixing("Of the Dirichlet; under 1, a few types dominate.")] = 1.0,
    noise: Annotated[float, _mixing("Standard deviation added to betas, or to log expression.")] = 0.02,
    missing_probes: Annotated[float, _mixing("The share of features that the mixtures lack.")] = 0.0,
    missing_type: Annotated[str | None, _mixing("A type to take out of the panel.")] = None,
    without: Annotated[
        list[str] | None, _mixing("A type to leave out of the mixtures, such as tumour.")
    ] = None,
    immune: Annotated[
        list[str] | None, _mixing("A type that is immune though its name does not say so.")
    ] = None,
    overlap: Annotated[
        bool, _mixing("The paper's in-sample design: hold out no donors.", "--overlap")
    ] = False,
    repeats: flags.Repeats = 3,
    seed: flags.Seed = 0,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Write the metrics under each cap from 5% to 80%.")
    ] = False,
    limits: flags.Limits = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write the mixtures and their truth here.")
    ] = None,
    scheduler: flags.Scheduler = None,
    out: flags.Out = None,
) -> None:
    """Score panels and methods on simulated mixtures of donors that the panels have not seen.

    Writes one row per protocol and cell type. The ranking and the findings go to standard error.
    A reference of single cells (lung, pbmc, h5ad, 10x or a table) is mixed into pseudobulks.
    """
    stated = {name: value for name, value in context.params.items() if value not in (None, ())}
    scenario = Scenario(**{one.name: stated[one.name] for one in fields(Scenario) if one.name in stated})
    profiles, cells = None, bool(reference and holds_cells(reference))
    if not cells and (reference or labels or protocol):
        with progress_bar() as progress:
            named = reference or "ovary-sim"
            profiles = load_reference(named, labels, label_column=label_column, progress=progress)
        cells = are_cells(profiles)
    if reference and cells:
        changed = [*scenario.changes, *(name for name in _ONLY_FOR_PROFILES if stated.get(name))]
        if unused := [f"--{name.replace('_', '-')}" for name in changed if name not in _FOR_CELLS_TOO]:
            raise InputError(
                f"Single cells do not take {', '.join(unused)}. See cellparts benchmark-cells --help."
            )
        shared = {name: stated[name] for name in _FOR_CELLS_TOO if name in stated}
        with cluster(scheduler):
            benchmark_cells.run(
                reference, labels, label_column, method=method, panel=panel, limits=limits, out=out, **shared
            )
        return
    with cluster(scheduler), progress_bar() as progress:
        known = named_protocols(profiles) if profiles and protocol else {}
        result = benchmark(
            profiles,
            panel=panel,
            strategy=strategy,
            method=method,
            options=flags.parse_options(option),
            protocols=[known[choose(name, known, "protocol")] for name in protocol or ()],
            progress=portion(progress, 0, 0.2 if sweep or limits else 1),
            **scenario.changes,
        )
        table, lines = _report(result, portion(progress, 0.2, 1), sweep=sweep, limits=limits)
    if save:
        write_tables(
            save, {"simulated_mixtures": result.mixtures().values.round(4), "simulated_truth": result.truth}
        )
    note(*result.notes, "", result.ranking.round(3).to_string(), "", *lines)
    emit(table, out, {"Metrics": table, "Ranking": result.ranking.assign(data=result.data)})


def _report(
    result: Benchmark, progress: Progress, *, sweep: bool, limits: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The table to write, and what it says of the best protocol."""
    best, scenario = result.ranking.index[0], result.scenario
    table, lines = result.metrics, [findings.headline(result, best)]
    if sweep:
        table = result.sweep(
            sorted({*CAPS, scenario.immune_cap or CAPS[0]}),
            progress=portion(progress, 0, 0.5 if limits else 1),
        )
        immune = result.mixer.immune_types(scenario)
        lines += [findings.describe_threshold(table, best, name, exact=scenario.exact) for name in immune]
    if limits:
        found = result.limits(progress=portion(progress, 0.5 if sweep else 0, 1))
        lines += [findings.describe_limit(str(name), row) for name, row in found.loc[best].iterrows()]
        table = table.join(pd.concat({scenario.immune_cap: found}, names=["immune_cap"]) if sweep else found)
    return table.round(6).assign(design=scenario.design, data=result.data), lines
