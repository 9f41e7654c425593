"""What a benchmark costs beyond its solver, and how long the whole study takes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import cellparts
from cellparts.core.benchmark.immune_cap import Benchmark, run_benchmark
from cellparts.core.methods import get_method
from cellparts.core.model import Fit, Problem

from .harness import CELLPARTS, Row, on_one_core, timed, timed_command

MIXTURES = 10_000
_SLOW_SOLVERS_GET = 2_000


def solver_alone(result: Benchmark) -> list[partial[Fit]]:
    """One call of the bare solver for each repeat, on mixtures that are already made and aligned."""
    (protocol,) = result.protocols
    solver, calls = get_method(str(protocol.method)), []
    options = solver.settings(solver.quick_options)
    for repeat, mixtures in enumerate(result.repeats):
        panel = result.mixer.panel(protocol, result.scenario, repeat)
        samples = mixtures.samples(panel.features)
        x, y = np.ascontiguousarray(panel.centroids), np.ascontiguousarray(samples.values.T)
        calls.append(partial(solver.solve, Problem(x=x, y=y, panel=panel, samples=samples, options=options)))
    return calls


def _overhead(method: str, mixtures: int, repeats: int) -> Row:
    result = cellparts.benchmark(method=method, mixtures=mixtures)
    whole = partial(run_benchmark, result.mixer, result.protocols, result.scenario)
    calls = solver_alone(result)
    job = f"Draw, mix, estimate and score {mixtures:,} mixtures with {method}, panels ready"
    alone = on_one_core(lambda: [call() for call in calls], repeats)
    return timed(job, whole, repeats, against="our solver alone", theirs=alone)


def measure() -> Iterator[Row]:
    yield _overhead("rpc", MIXTURES, 3)
    yield _overhead("cibersort", _SLOW_SOLVERS_GET, 1)
    yield _overhead("nnls", MIXTURES, 3)
    for mixtures in (MIXTURES, 10 * MIXTURES):
        command = [CELLPARTS, "benchmark", "--mixtures", mixtures]
        yield timed_command(f"cellparts benchmark --mixtures {mixtures}", command)
    yield timed_command("cellparts study", [CELLPARTS, "study"])
