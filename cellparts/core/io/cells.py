"""Annotated single cells from h5ad, 10x files or a table, kept sparse."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..model import CellpartsError, Cells, InputError, Progress, silent
from ..prepare.annotated import from_memory, raw_cells
from ..prepare.cells import RawCells, labelled
from ..prepare.joining import types_in_headings
from .files import File, named
from .folders import gather
from .formats.h5ad import read_hdf5_cells
from .formats.known import HDF5_START
from .formats.tenx import MATRIX_MARKET_START, read_tenx
from .gene_tables import gene_tables
from .sheets import SheetSource, read_sheet
from .sparse import check_size, stack_rows
from .tables import Matrix, matrix_blocks
from .upload import AnnDataLike, Source


def read_cells(
    sources: Source | Sequence[Source] | pd.DataFrame | AnnDataLike | Cells,
    labels: SheetSource | None = None,
    *,
    label_column: str | None = None,
    donor_column: str | None = None,
    layer: str | None = None,
    scale: str | None = None,
    progress: Progress = silent,
) -> Cells:
    """Read single cells with their types. Genes get their current symbols, and logs are undone.

    Args:
        sources: AnnData, h5ad or Cell Ranger's ``.h5``; a 10x folder or archive, or its three files; or a
            table or DataFrame of genes × cells, either way round.
        labels: a table with a row for each cell, or a Series of types by cell. An h5ad file has its own.
        label_column, donor_column: which columns to use, if their names do not say.
        layer: which matrix of an h5ad file: "X", "raw" or a layer's name. By default, the one with counts.
        scale: "linear", "ln", "log2" or "log10"; by default it is told from the values.
    """
    if isinstance(sources, Cells):
        return sources
    sheet = None if labels is None else read_sheet(labels)
    files = [] if isinstance(sources, pd.DataFrame | AnnDataLike) else _files(sources, labels)
    name = files[0].name if files else "the table of cells"
    with named(name):
        try:
            if isinstance(sources, AnnDataLike):
                raw = raw_cells(from_memory(sources), layer)
            else:
                raw = _matrix(files, sheet, layer, progress) if files else _table(sources, sheet, progress)
        except CellpartsError:
            raise
        except (ValueError, KeyError, TypeError, IndexError, StopIteration) as error:
            raise InputError(
                f"{name} is damaged, or does not hold single cells ({error}). Export it again."
            ) from error
        cells = labelled(
            raw, gene_tables(), sheet, label_column=label_column, donor_column=donor_column, scale=scale
        )
    return replace(cells, name=name, digests={file.name: file.digest for file in files})


def _files(sources: Any, labels: Any) -> list[File]:
    """The files, with any Matrix Market one first. Given alone, that brings the two beside it."""
    given = list(sources) if isinstance(sources, list | tuple) else [sources]
    if (
        len(given) == 1
        and isinstance(given[0], str | os.PathLike)
        and ".mtx" in (path := Path(given[0])).name
    ):
        beside = re.compile(f"{re.escape(path.name.partition('matrix')[0])}(barcodes|features|genes)")
        given += [file for file in path.parent.glob("*") if beside.match(file.name)]
    files = [file for file, _, _ in gather(given, besides=labels)]
    if not files:
        raise InputError("No file of single cells was given.")
    return sorted(files, key=lambda file: not file.head.startswith(MATRIX_MARKET_START))


def _matrix(
    files: list[File], labels: pd.DataFrame | None, layer: str | None, progress: Progress
) -> RawCells:
    first, *others = files
    if first.head.startswith(MATRIX_MARKET_START):
        features, barcodes = _names(others, "features|genes"), pd.Index(_names(others, "barcodes")[0])
        with first.open() as stream:
            return read_tenx(stream, features, barcodes, progress)
    if others:
        raise InputError("Give one file of cells, or the three files of a 10x matrix, and the labels apart.")
    if first.head.startswith(HDF5_START):
        with first.seekable() as stream:
            return read_hdf5_cells(stream, progress, layer)
    return _table(first, labels, progress)


def _names(files: list[File], pattern: str) -> pd.DataFrame:
    found = [file for file in files if re.search(pattern, file.name, re.IGNORECASE)]
    if len(found) != 1:
        raise InputError(f"It needs one {pattern.replace('|', ' or ')} file with it, and has {len(found)}.")
    return pd.DataFrame([line.split("\t") for line in found[0].text().splitlines() if line.strip()])


def _table(source: File | pd.DataFrame, labels: pd.DataFrame | None, progress: Progress) -> RawCells:
    blocks: list[Matrix] = []

    def numbers() -> Iterator[np.ndarray]:
        for block in matrix_blocks(source, progress=progress):
            yield block.values.to_numpy()
            blocks.append(replace(block, values=block.values.iloc[:0].copy()))

    counts = stack_rows(numbers())
    text, columns = pd.concat(block.text for block in blocks), blocks[0].values.columns
    types = types_in_headings(columns.tolist()) if labels is None else None
    if types is None and _cells_in_rows(text, columns, labels):
        raw = RawCells(counts, columns, text, blocks[-1].notes)
    else:
        sheet = pd.DataFrame(index=columns) if types is None else types.to_frame()
        raw = RawCells(counts.T.tocsr(), text.index, sheet, blocks[-1].notes)
    check_size(*raw.counts.shape)
    return raw


def _cells_in_rows(text: pd.DataFrame, columns: pd.Index, labels: pd.DataFrame | None) -> bool:
    """The side that the labels name holds the cells. Without labels, a column of text must hold them."""
    if labels is None:
        return bool(text.size)
    names = labels.stack().unique()
    return text.index.isin(names).mean() > columns.isin(names).mean()
