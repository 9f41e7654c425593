"""Reading: a whole array as text against pandas, and TCGA-sized cohorts at 1× and 10×, all simulated."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import cellparts

from .harness import CELLPARTS, Row, clock, run_process, timed, timed_command

PANEL = "blood-450k"
EPIC_PROBES = 865_000
COHORT_PROBES = 5000
"""Each sample of the large cohorts is a cut of the array, so that 11,000 of them fit a short run."""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _text(Path(folder) / "betas.csv")
    for samples in 1100, 11_000:
        with tempfile.TemporaryDirectory() as folder:
            yield from _cohort(Path(folder), samples)


def _text(path: Path) -> Iterator[Row]:
    write_text(path, EPIC_PROBES, 100)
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


def _cohort(folder: Path, samples: int) -> Iterator[Row]:
    betas = bloods(COHORT_PROBES, samples)
    betas.to_parquet(folder / "betas.parquet")
    write_files(folder / "gdc", betas)
    for form, path in ("per-sample files", folder / "gdc"), ("one Parquet matrix", folder / "betas.parquet"):
        job = f"CLI, {samples:,} samples × {COHORT_PROBES:,} CpGs as {form}"
        yield timed_command(job, _deconvolve(path))


def _deconvolve(path: Path) -> list[object]:
    return [CELLPARTS, "deconvolve", path, "--panel", PANEL, "--method", "rpc"]


def bloods(probes: int, samples: int) -> pd.DataFrame:
    """Noisy mixtures on the panel's markers, scattered among probes of random betas."""
    random = np.random.default_rng(0)
    centroids = cellparts.load_panel(PANEL).centroids
    values = random.random((probes, samples))
    ids = np.array([f"cg9{number:07d}" for number in range(probes)], object)
    rows = random.choice(probes, len(centroids), replace=False)
    mixed = centroids.to_numpy() @ random.dirichlet(np.ones(centroids.shape[1]), samples).T
    ids[rows], values[rows] = centroids.index, (mixed + random.normal(0, 0.02, mixed.shape)).clip(0, 1)
    names = [f"sample{number}" for number in range(samples)]
    return pd.DataFrame(values.round(9, out=values), pd.Index(ids, name="probe"), names, copy=False)


def write_text(path: Path, probes: int, samples: int) -> None:
    """A matrix with nine decimals, as GEO's are."""
    csv.write_csv(pa.Table.from_pandas(bloods(probes, samples).reset_index()), path)


def write_files(folder: Path, betas: pd.DataFrame) -> None:
    """A file for each sample, as the GDC serves them."""
    folder.mkdir()
    ids = pa.array(betas.index)
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    for name, values in betas.items():
        path = folder / f"{name}.methylation_array.sesame.level3betas.txt"
        csv.write_csv(pa.table({"probe": ids, "beta": values.to_numpy()}), path, options)
