"""Any labelled table of numbers: choosing its reader, finding its identifiers, and reading it unconverted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..model import ChoiceError, InputError, LimitError, Progress, silent
from ..model.messages import choose
from ..model.number_text import is_gap, share
from ..prepare.header import ID_NAME
from ..prepare.modality import GENE_CODE, names_sites
from ..prepare.probes import share_of_probes
from ..prepare.stack import Stack
from . import limits
from .files import File, named
from .folders import only_file
from .formats.excel import is_workbook, workbook_sheets
from .formats.parquet import ParquetGrid, is_parquet
from .formats.r_data import is_r_data, r_tables
from .formats.text import TextGrid
from .raw_table import FrameGrid, RawTable, Request, unnamed
from .unsupported import refuse_other_formats
from .upload import Source

IN_MEMORY = "the table"
_KEYS_TRIED = 40


@dataclass(frozen=True, kw_only=True, eq=False)
class Matrix:
    """A table as the file holds it: its numbers, and beside them any columns of text. Labels may repeat."""

    values: pd.DataFrame
    text: pd.DataFrame
    name: str
    notes: tuple[str, ...]
    digests: dict[str, str]


def read_matrix(
    source: Source | File | pd.DataFrame, *, table: str | None = None, progress: Progress = silent
) -> Matrix:
    """Read a table of numbers with labelled rows and columns. ``table`` names a sheet or an R object."""
    blocks = matrix_blocks(source, table=table, progress=progress)
    last = next(blocks)
    stack, text = Stack(last.values.shape[1]), [last.text]
    stack.add(last.values.to_numpy(copy=True))
    for last in blocks:
        limits.within_memory(last.name, stack.rows.size + last.values.size)
        stack.add(last.values.to_numpy())
        text.append(last.text)
    beside = pd.concat(text)
    return replace(
        last, values=pd.DataFrame(stack.rows, beside.index, last.values.columns, copy=False), text=beside
    )


def matrix_blocks(
    source: Source | File | pd.DataFrame, *, table: str | None = None, progress: Progress = silent
) -> Iterator[Matrix]:
    """The same table in consecutive blocks of rows, for one too large to hold. The last has every note."""
    file = None if isinstance(source, pd.DataFrame) else only_file(source)
    name = file.name if file else IN_MEMORY
    with named(name):
        grid = open_grid(file, table) if file else FrameGrid(source)
        key = key_column(grid)
        columns, text = (
            number_columns(grid, key),
            [at for at in np.flatnonzero(grid.wordy).tolist() if at != key],
        )
        names, digests = (
            pd.Index([grid.header[column] for column in columns]),
            {name: file.digest} if file else {},
        )
        held = None
        for block in grid.blocks(Request(key=key, columns=columns, text=text), progress):
            if held:
                yield held
            ids = pd.Index(block.ids, dtype="str", name=grid.header[key] or None)
            words = {
                grid.header[at]: pd.array(cells, "str") for at, cells in zip(text, block.text, strict=True)
            }
            values, beside = pd.DataFrame(block.numbers, ids, names, copy=False), pd.DataFrame(words, ids)
            held = Matrix(values=values, text=beside.mask(beside == ""), name=name, notes=(), digests=digests)
        if held is None:
            raise InputError("It has no rows.")
        yield replace(held, notes=tuple(grid.notes))


def open_grid(file: File, table: str | None = None) -> RawTable:
    """The table that a file holds, or the one that is meant among several."""
    refuse_other_formats(file.head)
    if is_workbook(file):
        sheets = workbook_sheets(file)
        return _chosen(
            file, {name: partial(_sheet_grid, sheet) for name, sheet in sheets.items()}, table, "sheet"
        )
    if is_r_data(file):
        return _chosen(
            file, {name: partial(FrameGrid, frame) for name, frame in r_tables(file).items()}, table, "object"
        )
    return ParquetGrid(file) if is_parquet(file) else TextGrid(file)


def key_column(grid: RawTable) -> int:
    """The column of identifiers: that of probes or gene codes, or else the first that is not a row count."""
    if grid.rows == 0 or len(grid.header) < 2:
        raise InputError(
            "It needs a column of identifiers and at least one of numbers, with rows below the header."
        )
    wordy = [int(column) for column in np.flatnonzero(grid.wordy)[:_KEYS_TRIED]]
    for column in wordy:
        if share_of_probes(grid.preview(column)) >= 0.2 or share(grid.preview(column), GENE_CODE) > 0.5:
            return column
    nameless, column = unnamed(grid), 0
    while column < min(len(grid.header) - 2, 4) and _only_counts(grid, column, nameless[column]):
        column += 1
    cells = grid.preview(column)
    if not any(cells):
        raise InputError(f"Its column of identifiers, {grid.header[column] or 'the first'}, is empty.")
    if re.match(ID_NAME, grid.header[column]):
        return column
    if grid.wordy[column]:
        labelled = (other for other in wordy if grid.header[other] and re.match(ID_NAME, grid.header[other]))
        return column if len(set(cells)) == len(cells) else next(labelled, column)
    if distinct := [other for other in wordy if len(set(grid.preview(other))) > 0.9 * len(cells)]:
        return distinct[0]
    if share(cells, r"[.,]\d") > 0.5 or len(set(cells)) < 0.9 * len(cells):
        raise InputError(
            f"Its first column holds values ({cells[0]}), so no row has an identifier. Add a column of names."
        )
    return column


def _only_counts(grid: RawTable, column: int, nameless: bool) -> bool:
    """Whether a column is empty, or numbers the rows ahead of their identifiers."""
    if grid.wordy[column] or not (nameless or grid.header[column].lower() in ("index", "#")):
        return False
    return bool(
        not any(grid.preview(column)) or grid.wordy[column + 1] or re.match(ID_NAME, grid.header[column + 1])
    )


def number_columns(grid: RawTable, key: int) -> list[int]:
    """The columns of numbers, without the nameless ones that are empty or only count the rows."""
    chosen = ~grid.wordy
    chosen[key] = False
    nameless = np.flatnonzero(chosen & unnamed(grid)).tolist()
    for column in nameless:
        cells = grid.preview(column)
        chosen[column] = column > key and not all(map(is_gap, cells))
    if not chosen.any():
        raise InputError(
            f"None of its columns holds numbers. The header reads: {', '.join(grid.header[:5])[:200]}."
        )
    return np.flatnonzero(chosen).tolist()


def are_genes(ids: list[str]) -> float:
    """The share of the identifiers that name genes."""
    from ..prepare.genes import share_of_genes
    from .gene_tables import gene_tables

    coded = share(ids, GENE_CODE)
    return coded if coded > 0.5 else share_of_genes(ids, gene_tables())


def _sheet_grid(sheet: Callable[[], File]) -> RawTable:
    return TextGrid(sheet())


def _chosen(file: File, openers: dict[str, Callable[[], RawTable]], table: str | None, kind: str) -> RawTable:
    if table is not None:
        inner = {name.partition("$")[2]: name for name in openers if "$" in name}
        return openers[inner.get(table) or choose(table, openers, kind)]()
    if len(openers) == 1:
        return next(iter(openers.values()))()
    grids = {}
    for name, opener in openers.items():
        try:
            grid = opener()
            number_columns(grid, key_column(grid))
            grids[name] = grid
        except LimitError:
            raise
        except InputError:
            continue  # notes, a legend or the sample sheet
    grids = {name: grid for name, grid in grids.items() if _names_features(grid)} or grids
    if not grids:
        raise InputError(f"No {kind} in it is a table of numbers with labels: {', '.join(openers)[:200]}.")
    if len(grids) > 1:
        raise ChoiceError(f"{file.name} holds several tables.", "table", grids)
    [(name, grid)] = grids.items()
    grid.notes.insert(0, f"Read the {kind} '{name}'.")
    return grid


def _names_features(grid: RawTable) -> bool:
    sides = grid.preview(key_column(grid)), grid.header[:200]
    return any(map(names_sites, sides)) or any(are_genes(ids) > 0.5 for ids in sides)
