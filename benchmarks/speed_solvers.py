"""The reference-based solvers beside their originals, on 1,000 simulated samples × 1,200 CpGs × 10 types.

ARIC runs in an environment of its own: the interpreter that CELLPARTS_ARIC_PYTHON names, or else one
that is made once in the user's cache folder. A slow original is timed on its first samples and scaled up.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from platformdirs import user_cache_path
from scipy.optimize import nnls
from sklearn.svm import NuSVR

import cellparts
from cellparts.core.methods import get_method
from cellparts.core.methods._svr import NUS, z_scores
from cellparts.core.model import Array, Panel, Problem, Samples

from .harness import CELLPARTS, ONE_THREAD, START, Row, clock, on_one_core, run_r, timed

SAMPLES, MARKERS, TYPES = 1000, 1200, 10
SVR_SAMPLES, ARIC_SAMPLES = 8, 30

RLM = """
files <- commandArgs(TRUE)
y <- as.matrix(read.csv(files[1], row.names = 1))
x <- as.matrix(read.csv(files[2], row.names = 1))
invisible(loadNamespace("MASS"))
cat(system.time(for (s in seq_len(ncol(y))) MASS::rlm(y[, s] ~ x, maxit = 50))[["elapsed"]])
"""

ARIC = """
import sys, time
from ARIC import ARIC
start = time.perf_counter()
ARIC(*sys.argv[1:])
print(time.perf_counter() - start)
"""


def measure() -> Iterator[Row]:
    x, y = mixtures()
    gappy = np.where(np.random.default_rng(1).random(y.shape) < 0.05, np.nan, y)
    for method, (against, theirs) in time_originals(x, y).items():
        row = partial(side_by_side, against=against, theirs=theirs)
        problem, solve = pose(method, x, y), get_method(method).solve
        yield row(f"`{method}`, {SAMPLES:,} × {MARKERS:,} × {TYPES}", partial(solve, problem))
        yield row(f"`{method}`, each sample with its own 5% of gaps", partial(solve, pose(method, x, gappy)))
        whole = partial(cellparts.deconvolve, problem.samples, problem.panel, method)
        yield row(f"`{method}` through `deconvolve`, with verdicts", whole)
    for method in ("nnls", "rpc", "cibersort", "aric"):
        job = f"`{method}`, first command ever (nothing compiled), {ARIC_SAMPLES} samples"
        yield Row(job=job, all_cores=first_run(method))


def mixtures() -> tuple[Array, Array]:
    """Bimodal profiles that share most of their CpGs, and mixtures with heavy-tailed noise."""
    random = np.random.default_rng(0)
    shape = (MARKERS, TYPES)
    common = np.clip(random.beta(0.4, 0.4, (MARKERS, 1)) + random.normal(0, 0.04, shape), 0.01, 0.99)
    x = np.where(random.random(shape) < 0.2, random.beta(0.4, 0.4, shape), common)
    truth = random.dirichlet(np.full(TYPES, 0.5), SAMPLES)
    return x, np.clip(truth @ x.T + 0.02 * random.standard_t(4, (SAMPLES, MARKERS)), 0, 1)


def labelled(values: Array, prefix: str) -> pd.DataFrame:
    return pd.DataFrame(values, [f"cg{row:08}" for row in range(len(values))]).add_prefix(prefix)


def pose(method: str, x: Array, y: Array) -> Problem:
    panel = Panel(name="simulated", centroids=labelled(x, "type"), modality="methylation")
    samples = Samples(values=labelled(y.T, "sample"), modality="methylation")
    return Problem(x=x, y=y, panel=panel, samples=samples, options=get_method(method).settings({}))


def side_by_side(job: str, work: Callable[[], object], *, against: str, theirs: float) -> Row:
    repeats = 5 if clock(work) < 0.5 else 1  # this first run also loads the compiled kernels
    return timed(job, work, repeats, against=against, theirs=theirs)


def time_originals(x: Array, y: Array) -> dict[str, tuple[str, float]]:
    """For each method, its original and that one's seconds for all the samples, without gaps."""
    labelled(x, "type").to_csv("panel.csv")
    labelled(y.T, "sample").to_csv("all.csv", float_format="%.5f")
    labelled(y[:ARIC_SAMPLES].T, "sample").to_csv("few.csv")
    loop = "a loop over `scipy.optimize.nnls`", on_one_core(lambda: [nnls(x, sample) for sample in y], 5)

    def libsvm(z: Array) -> tuple[str, float]:
        def fit() -> list[NuSVR]:
            return [NuSVR(kernel="linear", nu=nu).fit(z, z_scores(s)) for s in y[:SVR_SAMPLES] for nu in NUS]

        return f"`NuSVR`, three ν (on {SVR_SAMPLES} samples)", on_one_core(fit) * SAMPLES / SVR_SAMPLES

    command = [aric_python(), "-c", ARIC, "few.csv", "panel.csv", "aric.csv"]
    printed = subprocess.run(command, check=True, capture_output=True, env=ONE_THREAD).stdout
    return {
        "nnls": loop,
        "cp": loop,
        "rpc": ("R's `MASS::rlm`", float(run_r(RLM, "all.csv", "panel.csv"))),
        "cbs": libsvm((x - x.mean(axis=0)) / x.std(axis=0, ddof=1)),
        "cibersort": libsvm(z_scores(x)),
        "aric": (
            f"ARIC 1.0.1 (on {ARIC_SAMPLES} samples)",
            float(printed.split()[-1]) * SAMPLES / ARIC_SAMPLES,
        ),
    }


def aric_python() -> str:
    if given := os.environ.get("CELLPARTS_ARIC_PYTHON"):
        return str(START / given)
    environment = user_cache_path("cellparts-benchmarks") / "aric"
    python = str(environment / "bin" / "python")
    if not any(environment.glob("lib/*/site-packages/ARIC")):
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "ARIC==1.0.1"], check=True)
    return python


def first_run(method: str) -> float:
    """Wall seconds of the whole command with an empty cache of compiled code."""
    command = [CELLPARTS, "deconvolve", "few.csv", "--panel", "panel.csv", "--method", method]
    fresh = {**os.environ, "NUMBA_CACHE_DIR": str(Path(method).absolute())}
    return clock(lambda: subprocess.run(command, check=True, capture_output=True, env=fresh))
