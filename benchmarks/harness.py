"""What the benchmarks share.

Each ``speed_<topic>.py`` has ``measure() -> Iterator[Row]``, which runs in an empty folder of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import csv
from threadpoolctl import threadpool_limits

import cellparts

CELLPARTS = str(Path(sys.executable).with_name("cellparts"))
START = Path.cwd()
# This lets a command in a scratch folder import a benchmark.
_PATH = {"PYTHONPATH": str(Path(__file__).parents[1])}
ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True, kw_only=True)
class Row:
    """One line of the speed table. Times are wall seconds for the whole of ``job``.

    ``theirs`` is the original on one core, scaled up if it ran on a subset; ``against`` says so.
    """

    job: str
    one_core: float | None = None
    all_cores: float | None = None
    against: str = ""
    theirs: float | None = None
    memory_mb: float | None = None


@contextmanager
def scratch_folder() -> Iterator[str]:
    """Work in an empty folder, which goes afterwards."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield folder


def clock(work: Callable[[], object], repeats: int = 1) -> float:
    """The best wall time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def on_one_core(work: Callable[[], object], repeats: int = 1) -> float:
    """``clock`` with our threads and those of BLAS held to one."""
    with cellparts.cores(1), threadpool_limits(1):
        return clock(work, repeats)


def timed(job: str, work: Callable[[], object], repeats: int = 1, **others: Any) -> Row:
    """The row of work done in this process, on one core and on all. ``others`` are its further fields."""
    return Row(job=job, one_core=on_one_core(work, repeats), all_cores=clock(work, repeats), **others)


def timed_command(job: str, command: Sequence[object]) -> Row:
    """The row of a whole command, with its peak memory."""
    seconds, megabytes = run_process(command)
    return Row(job=job, all_cores=seconds, memory_mb=megabytes)


def run_r(script: str, *arguments: object) -> str:
    """Run R code on one thread and return what it prints. It should time its own work."""
    Path("timed.R").write_text(script)
    command = ["Rscript", "timed.R", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=ONE_THREAD).stdout


def run_process(command: Sequence[object]) -> tuple[float, float]:
    """Wall seconds and peak resident megabytes of a command, measured by GNU time."""
    timed = ["/usr/bin/time", "-o", "time.txt", "-f", "%e %M", *map(str, command)]
    done = subprocess.run(
        timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=os.environ | _PATH
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, kilobytes = Path("time.txt").read_text().split()
    return float(seconds), float(kilobytes) / 1024


def write_tsv(
    table: pd.DataFrame, target: Path | BinaryIO, *, header: bool = False, separator: str = "\t"
) -> None:
    """A large table's columns as text, several times faster than pandas writes them."""
    options = csv.WriteOptions(include_header=header, delimiter=separator, quoting_style="none")
    csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), target, options)


def markdown(table: pd.DataFrame, formats: Mapping[str, str] | None = None) -> str:
    """A table's columns as Markdown. A figure takes its column's format, or two decimals; NaN is a dash."""

    def text(column: str, value: object) -> str:
        if pd.isna(value):
            return "–"
        return format(value, (formats or {}).get(column, ".2f")) if isinstance(value, float) else str(value)

    rows = ([text(*cell) for cell in row.items()] for row in table.to_dict("records"))
    return "\n".join(f"| {' | '.join(line)} |" for line in [list(table), ["---"] * table.shape[1], *rows])


def real_data() -> Path:
    """The folder that CELLPARTS_TEST_DATA names."""
    if folder := os.environ.get("CELLPARTS_TEST_DATA"):
        return START / folder
    sys.exit("Set CELLPARTS_TEST_DATA to the folder that holds the real data sets.")
