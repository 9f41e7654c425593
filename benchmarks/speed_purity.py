"""DeMix against DeMixT, on one small simulated cohort."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import cellparts
from cellparts.core.simulate.tumours import log_normal_cohort
from cellparts.core.stats.metrics import rmse

from .harness import Row, run_r, timed

_DEMIXT = """
suppressMessages({library(DeMixT); library(SummarizedExperiment)})
read <- function(path) SummarizedExperiment(list(counts = as.matrix(read.csv(path, row.names = 1))))
files <- commandArgs(TRUE)
mixed <- read(files[1]); normals <- read(files[2]); set.seed(1)
invisible(capture.output(seconds <- system.time({
  fit <- DeMixT_DE(mixed, normals, if.filter = FALSE, nspikein = 0, nthread = 1)
  DeMixT_S2(mixed, normals, givenpi = fit$pi[1, ], nthread = 1)
})[["elapsed"]]))
cat(seconds, fit$pi[2, ])
"""


def measure() -> Iterator[Row]:
    small = log_normal_cohort(150, 20, 20, seed=100)
    small.mixed.to_csv("mixed.csv")
    small.normals.to_csv("normals.csv")
    seconds, *theirs = map(float, run_r(_DEMIXT, "mixed.csv", "normals.csv").split())
    work = partial(cellparts.purity, small.mixed, small.normals)
    ours = rmse(work().shares["tumour"], small.shares)
    job = f"DeMix, shares and expression: 150 genes × 20 samples, simulated (RMSE {ours:.3f})"
    against = f"DeMixT_DE and DeMixT_S2 (RMSE {rmse(np.array(theirs), small.shares):.3f})"
    yield timed(job, work, 3, against=against, theirs=seconds)
