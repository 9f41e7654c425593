"""Building a panel from 247 profiles × 450,000 CpGs, against limma fitting the same 45 contrasts."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.model import Reference

from .harness import CELLPARTS, Row, run_process, run_r, timed, timed_command

CPGS, LIMMA_SHARE = 450_000, 5

_LIMMA = """
suppressMessages(library(limma))
arguments <- commandArgs(TRUE)
group <- factor(make.names(readLines(arguments[2])))
betas <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), ncol = length(group))
design <- model.matrix(~ 0 + group)
contrasts <- makeContrasts(contrasts = combn(colnames(design), 2, paste, collapse = "-"), levels = design)
cat(system.time(eBayes(contrasts.fit(lmFit(betas, design), contrasts)))[["elapsed"]])
"""


def large_reference() -> Reference:
    """The simulated ovarian profiles, with their probes repeated under fresh noise to fill an array."""
    small, rng = cellparts.load_reference("ovary-sim"), np.random.default_rng(0)
    values = np.empty((small.values.shape[1], CPGS))
    for row, profile in zip(values, small.values.to_numpy().T, strict=True):
        row[:] = (np.resize(profile, CPGS) + rng.normal(0, 0.02, CPGS)).clip(0, 1)
    probes = [f"cg{number:08}" for number in range(0, 60 * CPGS, 60)]
    frame = pd.DataFrame(values.T, probes, small.values.columns, copy=False)
    return Reference(values=frame, modality="methylation", sheet=small.sheet, simulated=True)


def measure() -> Iterator[Row]:
    """Ours also chooses the markers and takes their medians; limma's time is for its tests alone."""
    size = f"247 profiles × {CPGS:,} CpGs"
    _, memory = run_process([sys.executable, "-m", __spec__.name])
    reference = large_reference()
    reference.values.to_numpy()[: CPGS // LIMMA_SHARE].T.tofile("subset")
    Path("groups").write_text("\n".join([*reference.labels, ""]))
    limma = LIMMA_SHARE * float(run_r(_LIMMA, "subset", "groups"))
    against = f"limma, 45 contrasts (timed on 1/{LIMMA_SHARE} of the CpGs)"
    build = partial(cellparts.build_panel, reference)
    beside_limma = partial(timed, repeats=2, against=against, theirs=limma)
    yield beside_limma(f"Pairwise panel: {size}", partial(build, assess=False))
    yield beside_limma(f"The same, rebuilt in 3 held-out folds too: {size}", build, memory_mb=memory)

    reference.values.to_parquet("betas.parquet", compression=None, use_dictionary=False)
    reference.sheet.to_csv("labels.csv")
    command = [CELLPARTS, "panel", "build", "betas.parquet", "--labels", "labels.csv", "-o", "out.panel"]
    yield timed_command(f"`panel build` from Parquet: {size}", command)


if __name__ == "__main__":
    cellparts.build_panel(large_reference())
