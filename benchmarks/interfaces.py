"""``python -m benchmarks.interfaces``: how long each feature makes a user wait, on simulated data."""

import io
import os
import shlex
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cellparts
from cellparts.cli import main
from cellparts.core.io.bundle import BUNDLE

from .harness import CELLPARTS, clock, markdown, run_process, scratch_folder

SMALL, LARGE = 72, 5000
_COHORT = "betas.parquet --sheet sheet.csv"

FEATURES = [  # name, command, whether the cohort's size matters
    ("Deconvolve, COVE", f"deconvolve {_COHORT} --panel ovary-sim -o shares.csv", True),
    ("Deconvolve, RPC", f"deconvolve {_COHORT} --panel ovary-sim --method rpc -o rpc.csv", True),
    ("Report", f"report {_COHORT} --panel ovary-sim --method rpc -o report.html", True),
    ("Group tests", "groups shares.csv --sheet sheet.csv --by group", True),
    ("Differences", f"differential {_COHORT} --fractions shares.csv --phenotype group -o d.csv", True),
    ("Compare", "compare betas.parquet --panel ovary-sim --method rpc --method nnls", True),
    ("PCA", "pca --reference ovary-sim --samples betas.parquet", True),
    ("Build a panel", "panel build ovary-sim -o built.panel", False),
    ("Benchmark", "benchmark --method rpc", False),
    ("Train DTD", "train dtd pbmc -o dtd.panel", False),
    (
        "Purity",
        "purity sample_data/ovarian_simulated/expression.csv.gz "
        "--sheet sample_data/ovarian_simulated/samples.csv --normal-group group=Benign",
        False,
    ),
]


def write_cohort(size: int) -> None:
    betas = cellparts.ovarian_pairs(size, seed=size)[0].values
    betas.to_parquet("betas.parquet")
    groups = np.resize(["control", "case"], size)
    pd.DataFrame({"sample": betas.columns, "group": groups}).to_csv("sheet.csv", index=False)


def warm(words: list[str]) -> None:
    """The command's work in this process, where the libraries are loaded already."""
    with (
        redirect_stdout(io.TextIOWrapper(io.BytesIO())),
        redirect_stderr(io.StringIO()),
        suppress(SystemExit),
    ):
        main(words)


def measure() -> pd.DataFrame:
    times: dict[str, dict[str, float]] = {name: {} for name, *_ in FEATURES}
    for size in SMALL, LARGE:
        write_cohort(size)
        for name, command, grows in FEATURES:
            words = shlex.split(command)
            if size == SMALL:
                times[name]["CLI"] = run_process([CELLPARTS, *words])[0]
                times[name]["Library"] = clock(partial(warm, words), 2)
            elif grows:
                times[name][f"CLI, {LARGE:,} samples"] = run_process([CELLPARTS, *words])[0]
    return pd.DataFrame(times).T[["Library", "CLI", f"CLI, {LARGE:,} samples"]]


if __name__ == "__main__":
    with scratch_folder() as folder:
        os.environ["CELLPARTS_HOME"] = folder
        Path("sample_data").symlink_to(BUNDLE / "sample_data")
        table = measure()
    seconds = table.map("{:.2g} s".format, na_action="ignore")
    print(markdown(seconds.reset_index(names="Feature")))
