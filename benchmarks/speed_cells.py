"""A panel from 100,000 simulated cells × 20,000 genes, with its peak memory."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from cellparts.core.io.gene_tables import gene_tables

from .harness import CELLPARTS, Row, timed_command, write_tsv

CELLS, GENES, DETECTED, TYPES = 100_000, 20_000, 2_000, 10
BLOCK = 1000


def write_cells() -> None:
    """One block of random cells, repeated: as an h5ad file, and as a 10x folder with its labels."""
    random = np.random.default_rng(0)
    kinds = np.arange(BLOCK) % TYPES
    chances = random.lognormal(0, 1, GENES) * np.where(random.random((TYPES, GENES)) < 0.01, 20, 1)
    keys = random.exponential(size=(BLOCK, GENES)) / chances[kinds]
    columns = np.sort(np.argpartition(keys, DETECTED)[:, :DETECTED]).astype(np.int32).ravel()
    counts = 1 + random.poisson(1, len(columns)).astype(np.int32)
    genes = list(gene_tables().lengths.nlargest(GENES).index)
    labels = pd.DataFrame({"cell_type": np.tile(kinds, CELLS // BLOCK), "donor": np.arange(CELLS) // 10_000})
    labels = labels.map("group {}".format).rename(index="cell{}".format).rename_axis("cell")

    with h5py.File("cells.h5ad", "w") as file:
        file["X/indptr"] = np.arange(CELLS + 1) * DETECTED
        for name, values in (("data", counts.astype(np.float32)), ("indices", columns)):
            stored = file.create_dataset(f"X/{name}", (CELLS * DETECTED,), values.dtype)
            for start in range(0, len(stored), len(values)):
                stored[start : start + len(values)] = values
        for axis, names in (("obs", list(labels.index)), ("var", genes)):
            file[f"{axis}/_index"] = names
            file[axis].attrs["_index"] = "_index"

    labels.to_csv("labels.csv")
    Path("barcodes.tsv").write_text("\n".join(labels.index))
    Path("features.tsv").write_text("\n".join(genes))
    with Path("matrix.mtx").open("wb") as file:
        file.write(
            f"%%MatrixMarket matrix coordinate integer general\n{GENES} {CELLS} {CELLS * DETECTED}\n".encode()
        )
        for start in range(1, CELLS, BLOCK):
            cells = np.repeat(np.arange(start, start + BLOCK), DETECTED)
            write_tsv(
                pd.DataFrame({"gene": columns + 1, "cell": cells, "count": counts}), file, separator=" "
            )


def measure() -> Iterator[Row]:
    """The command from file to panel."""
    write_cells()
    for form, source in (("h5ad", "cells.h5ad"), ("10x", "matrix.mtx")):
        files = [source, "--labels", "labels.csv", "-o", f"{form}.panel"]
        job = f"panel build, {form}: {CELLS:,} simulated cells × {GENES:,} genes, 10% non-zero"
        yield timed_command(job, [CELLPARTS, "panel", "build", *files])
