"""Differential analysis of a whole array, against one ``lm`` per CpG in R."""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import cellparts

from .harness import CELLPARTS, Row, run_process, run_r, timed, timed_command

CPGS, SAMPLES, TYPES = 450_000, 200, 6
CPGS_IN_R = 2000

_R = """
files <- commandArgs(TRUE)
betas <- as.matrix(read.csv(files[1], row.names = 1))
fractions <- as.matrix(read.csv(files[2], row.names = 1))
case <- as.numeric(read.csv(files[3])$group == "case")
changes <- fractions * case
each <- function(model) system.time({
  p <- apply(betas, 1, function(beta) summary(model(beta))$coefficients[, 4])
  apply(p, 1, p.adjust, "BH")
})[["elapsed"]]
cat(each(function(beta) lm(beta ~ 0 + fractions + changes)),
    each(function(beta) lm(beta ~ case)) + each(function(beta) lm(beta ~ case + fractions[, -1])))
"""


def cohort() -> tuple[cellparts.Samples, pd.DataFrame]:
    """Random mixtures, made in blocks so that the matrix is the only large thing in memory."""
    rng, names = np.random.default_rng(0), [f"s{number}" for number in range(SAMPLES)]
    shares = rng.dirichlet(np.full(TYPES, 3.0), SAMPLES)
    betas = np.empty((CPGS, SAMPLES))
    for block in np.array_split(betas, 100):
        block[:] = (
            rng.uniform(0.1, 0.9, (len(block), TYPES)) @ shares.T + 0.05 * rng.random(block.shape)
        ).round(4)
    values = pd.DataFrame(betas, [f"cg{number:08}" for number in range(CPGS)], names, copy=False)
    sheet = pd.DataFrame({"group": ["control", "case"] * (SAMPLES // 2)}, names)
    fractions = pd.DataFrame(shares, names, [f"type {number}" for number in range(TYPES)])
    return cellparts.Samples(values=values, modality="methylation", sheet=sheet), fractions


def measure() -> Iterator[Row]:
    size = f"{CPGS:,} CpGs × {SAMPLES} samples, {TYPES} types"
    samples, fractions = cohort()
    samples.values[:CPGS_IN_R].to_csv("part.csv")
    fractions.to_csv("fractions.csv", index_label="sample")
    samples.sheet.to_csv("sheet.csv")
    in_r = run_r(_R, "part.csv", "fractions.csv", "sheet.csv").split()
    against = f"R, lm per CpG (timed on {CPGS_IN_R:,})"
    for method, seconds in zip(("celldmc", "adjusted"), in_r, strict=True):
        job, theirs = f"differential, {method}: {size}", float(seconds) * CPGS / CPGS_IN_R
        work = partial(cellparts.differential, samples, fractions, "group", method=method)
        _, memory = run_process([sys.executable, "-m", __name__, method])
        yield timed(job, work, 2, against=against, theirs=theirs, memory_mb=memory)

    samples.values.rename_axis("cpg").to_parquet("betas.parquet")
    words = ["--fractions", "fractions.csv", "--sheet", "sheet.csv", "--phenotype", "group", "-o", "out.csv"]
    job = f"cellparts differential, Parquet in and CSV out: {size}"
    yield timed_command(job, [CELLPARTS, "differential", "betas.parquet", *words])


if __name__ == "__main__":
    cellparts.differential(*cohort(), "group", method=sys.argv[1])
