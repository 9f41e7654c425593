"""The three text files of a 10x matrix: Matrix Market counts, features and barcodes."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

from ...model import InputError, Progress
from ...prepare.cells import RawCells
from ..sparse import check_size

MATRIX_MARKET_START = b"%%MatrixMarket"


def read_tenx(matrix: IO[bytes], features: pd.DataFrame, barcodes: pd.Index, progress: Progress) -> RawCells:
    """Join the matrix to its names. ``features`` has ids, then optionally symbols and feature types."""
    if b"coordinate" not in matrix.readline().lower():
        raise InputError("It is a dense Matrix Market file. Save it as a sparse matrix.")
    sizes = next(line for line in matrix if line.strip() and not line.startswith(b"%"))
    rows, columns, stored = map(int, sizes.split())
    if (len(features), len(barcodes)) not in ((rows, columns), (columns, rows)):
        raise InputError(
            f"It is {rows:,} × {columns:,}, but there are {len(features):,} features and {len(barcodes):,} "
            "barcodes. Give the three files of one run; the last two have no header."
        )
    shape = (len(barcodes), len(features))
    check_size(*shape, stored)
    order = ("gene", "cell") if rows == len(features) else ("cell", "gene")
    genes = pd.Index(features.iloc[:, min(1, features.shape[1] - 1)])
    if features.shape[1] > 2:
        genes = genes.where(features.iloc[:, 2].to_numpy() == "Gene Expression")
    return RawCells(
        _assemble(_entries(matrix, order), shape, stored, progress), genes, pd.DataFrame(index=barcodes)
    )


def _entries(matrix: IO[bytes], order: tuple[str, str]) -> Iterator[tuple[np.ndarray, ...]]:
    """Cell, gene and value, block by block. SciPy's reader would take twice the memory."""
    from pyarrow import csv, float32, int32

    blocks = csv.open_csv(
        matrix,
        csv.ReadOptions(column_names=[*order, "value"], block_size=1 << 22, use_threads=False),
        csv.ParseOptions(delimiter=" "),
        csv.ConvertOptions(column_types={"cell": int32(), "gene": int32(), "value": float32()}),
    )
    for block in blocks:
        yield block["cell"].to_numpy() - 1, block["gene"].to_numpy() - 1, block["value"].to_numpy()


def _assemble(
    entries: Iterator[tuple[np.ndarray, ...]], shape: tuple[int, int], stored: int, progress: Progress
) -> csr_array:
    cells, genes, values = (np.empty(stored, kind) for kind in (np.int32, np.int32, np.float32))
    done, in_order = 0, True
    for block in entries:
        part = slice(done, done + len(block[0]))
        if part.stop > stored:
            raise InputError(f"It holds more than the {stored:,} values that its header states.")
        cells[part], genes[part], values[part] = block
        in_order = in_order and bool((np.diff(cells[max(0, done - 1) : part.stop]) >= 0).all())
        done = part.stop
        progress(done / stored, "Reading cells")
    if done < stored:
        raise InputError(f"It ends after {done:,} of its {stored:,} values. Copy it again.")
    checked = coo_array((values, (cells, genes)), shape)
    if not in_order:
        return checked.tocsr()
    starts = np.searchsorted(cells, np.arange(shape[0] + 1, dtype=np.int32)).astype(np.int32)
    return csr_array((values, genes, starts), shape)
