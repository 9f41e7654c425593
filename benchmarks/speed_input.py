"""Reading: a whole array as text against pandas, and TCGA-sized cohorts at 1× and 10×, all simulated."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cellparts

from .harness import CELLPARTS, Row, clock, run_process, timed, timed_command, write_tsv

PANEL = "blood-450k"
EPIC_PROBES = 865_000
COHORT_PROBES = 5000
"""Each sample of the large cohorts is a cut of the array, so that 11,000 of them fit a short run."""


def measure() -> Iterator[Row]:
    yield from _text(Path("betas.csv"))
    for samples in 1100, 11_000:
        yield from _cohort(samples)


def _text(path: Path) -> Iterator[Row]:
    write_tsv(bloods(EPIC_PROBES, 100).reset_index(), path, header=True, separator=",")
    job = f"Read {EPIC_PROBES:,} CpGs × 100 samples as CSV ({path.stat().st_size / 1e9:.1f} GB)"
    theirs = clock(partial(pd.read_csv, path, index_col=0))
    whole = [sys.executable, "-c", "import cellparts, sys; cellparts.read_samples(sys.argv[1])", path]
    for what, keep, command in (
        ("for a panel", cellparts.load_panel(PANEL).features, _deconvolve(path)),
        ("every row", None, whole),
    ):
        read = partial(cellparts.read_samples, path, keep=keep)
        _, memory = run_process(command)
        yield timed(f"{job}, {what}", read, against="pandas.read_csv", theirs=theirs, memory_mb=memory)


def _cohort(samples: int) -> Iterator[Row]:
    betas, matrix, folder = bloods(COHORT_PROBES, samples), Path("betas.parquet"), Path(f"gdc-{samples}")
    betas.to_parquet(matrix)
    folder.mkdir()
    for name, values in betas.items():  # a file for each sample, as the GDC serves them
        write_tsv(values.reset_index(), folder / f"{name}.methylation_array.sesame.level3betas.txt")
    for form, path in ("per-sample files", folder), ("one Parquet matrix", matrix):
        job = f"CLI, {samples:,} samples × {COHORT_PROBES:,} CpGs as {form}"
        yield timed_command(job, _deconvolve(path))


def _deconvolve(path: Path) -> list[object]:
    return [CELLPARTS, "deconvolve", path, "--panel", PANEL, "--method", "rpc"]


def bloods(probes: int, samples: int) -> pd.DataFrame:
    """Noisy mixtures on the panel's markers, among probes of random betas; to GEO's nine decimals."""
    random = np.random.default_rng(0)
    centroids = cellparts.load_panel(PANEL).centroids
    values = random.random((probes, samples))
    ids = np.array([f"cg9{number:07d}" for number in range(probes)], object)
    rows = random.choice(probes, len(centroids), replace=False)
    mixed = centroids.to_numpy() @ random.dirichlet(np.ones(centroids.shape[1]), samples).T
    ids[rows], values[rows] = centroids.index, (mixed + random.normal(0, 0.02, mixed.shape)).clip(0, 1)
    names = [f"sample{number}" for number in range(samples)]
    return pd.DataFrame(values.round(9, out=values), pd.Index(ids, name="probe"), names, copy=False)
