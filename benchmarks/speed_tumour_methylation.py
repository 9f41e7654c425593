"""The tumour share from betas: its time beside our own ``cbs``, and its memory on a whole array."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.tumour.methylation.tables import MOST_CPGS, Atlas

from .data import data_table
from .harness import CELLPARTS, Row, on_one_core, timed_command

_SAMPLES, _ARRAY = 500, 865_000


def _cohort(atlas: pd.DataFrame) -> pd.DataFrame:
    """Noisy copies of the kidney samples, filled out to a full set of CpGs, with blood's markers for cbs."""
    random, blood = np.random.default_rng(0), cellparts.load_panel("blood-450k").centroids
    kidney = data_table("methylation/tumours_kidney", "betas.csv.gz").dropna()
    names = atlas.index[:MOST_CPGS].union(blood.index)
    filled = kidney.reindex(names).apply(lambda sample: sample.fillna(atlas["blood"] / 100))
    betas = filled.sample(_SAMPLES, axis=1, replace=True, random_state=random)
    betas.columns = pd.Index([f"S{number}" for number in range(_SAMPLES)])
    betas.loc[blood.index] = blood.to_numpy() @ random.dirichlet(np.ones(blood.shape[1]), _SAMPLES).T
    return (betas + random.normal(0, 0.02, betas.shape)).clip(0, 1)


def _write_array(path: Path, betas: pd.DataFrame, atlas: pd.DataFrame) -> None:
    """The cohort as text, with its rows repeated under other names up to the size of an EPIC array."""
    lines = betas.to_csv(header=False, index=False, float_format="%.3f").splitlines()
    others = atlas.index.difference(betas.index)
    invented = [f"cg9{number:07}" for number in range(_ARRAY - len(betas) - len(others))]
    names = [*betas.index, *others, *invented]
    with path.open("w") as file:
        file.write(",".join(["cpg", *betas.columns]) + "\n")
        for row in np.random.default_rng(0).permutation(_ARRAY):
            file.write(f"{names[row]},{lines[row % len(lines)]}\n")


def measure() -> Iterator[Row]:
    panel = cellparts.load_panel("tumour")
    atlas = Atlas.of(panel).cpgs
    betas = _cohort(atlas)
    samples, blood = cellparts.read_samples(betas), cellparts.load_panel("blood-450k")
    yield Row(
        job=f"Tumour share, {_SAMPLES} samples × {MOST_CPGS:,} CpGs, after reading",
        against="our `cbs` on `blood-450k`",
        theirs=on_one_core(lambda: cellparts.deconvolve(samples, blood, "cbs"), 2),
        one_core=on_one_core(lambda: cellparts.deconvolve(samples, panel), 2),
    )
    _write_array(Path("betas.csv"), betas, atlas)
    job = f"`cellparts purity`, {_SAMPLES} samples × {_ARRAY:,} CpGs from text"
    yield timed_command(job, [CELLPARTS, "purity", "betas.csv"])
