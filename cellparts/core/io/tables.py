"""Any labelled table of numbers: choosing its reader, finding its identifiers, and reading it unconverted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..model import ChoiceError, InputError, LimitError, Progress, silent
from ..model.messages import choose
from ..model.number_text import is_gap, matches, share
from ..prepare.genes import share_of_genes
from ..prepare.header import ID_NAME
from ..prepare.layout import UNNAMED
from ..prepare.modality import GENE_CODE, names_sites
from ..prepare.probes import share_of_probes
from ..prepare.stack import Stack
from . import limits
from .files import File, named
from .folders import only_file
from .formats.known import Tables, format_of
from .gene_tables import gene_tables
from .raw_table import FrameTable, RawTable, Request
from .upload import Source

IN_MEMORY = "the table"
_KEYS_TRIED = 40
_CHROMOSOME = r"^chr(\d\d?|[XYM])$"


@dataclass(frozen=True, kw_only=True, eq=False)
class Matrix:
    """A table as the file holds it: its numbers, and beside them any columns of text. Labels may repeat."""

    values: pd.DataFrame
    text: pd.DataFrame
    name: str
    notes: tuple[str, ...]
    digests: dict[str, str]
    sheet: pd.DataFrame | None = None


def read_matrix(source: Source | File | pd.DataFrame, *, table: str | None = None) -> Matrix:
    """Read a table of numbers with labelled rows and columns. ``table`` names a sheet or an R object."""
    blocks = matrix_blocks(source, table=table)
    last = next(blocks)
    stack, text = Stack(last.values.shape[1]), [last.text]
    stack.add(last.values.to_numpy(copy=True))
    for last in blocks:
        limits.within_memory(last.name, stack.rows.size + last.values.size)
        stack.add(last.values.to_numpy())
        text.append(last.text)
    beside = pd.concat(text)
    values = pd.DataFrame(stack.rows, beside.index, last.values.columns, copy=False)
    if last.sheet is not None:  # the format describes its samples, as AnnData does, so they become the rows
        return replace(last, values=values.T, text=last.sheet.reindex(values.columns))
    return replace(last, values=values, text=beside)


def matrix_blocks(
    source: Source | File | pd.DataFrame, *, table: str | None = None, progress: Progress = silent
) -> Iterator[Matrix]:
    """The same table in consecutive blocks of rows, for one too large to hold. The last has every note."""
    file = None if isinstance(source, pd.DataFrame) else only_file(source)
    name = file.name if file else IN_MEMORY
    with named(name):
        raw = open_table(file, table) if file else FrameTable(source)
        key = key_column(raw)
        columns = number_columns(raw, key)
        text = [at for at in np.flatnonzero(raw.is_text).tolist() if at != key]
        names = pd.Index([raw.header[column] for column in columns])
        digests = {name: file.digest} if file else {}
        held = None
        for block in raw.blocks(Request(key=key, columns=columns, text=text), progress):
            if held:
                yield held
            ids = pd.Index(block.ids, dtype="str", name=raw.header[key] or None)
            words = {
                raw.header[at]: pd.array(cells, "str") for at, cells in zip(text, block.text, strict=True)
            }
            values, beside = pd.DataFrame(block.numbers, ids, names, copy=False), pd.DataFrame(words, ids)
            held = Matrix(values=values, text=beside.mask(beside == ""), name=name, notes=(), digests=digests)
        if held is None:
            raise InputError("It has no rows.")
        yield replace(held, notes=tuple(raw.notes), sheet=raw.sheet)


def open_table(file: File, table: str | None = None, scale: str | None = None) -> RawTable:
    """The table that a file holds, or the one that is meant among several. A scale can name one too."""
    found = format_of(file)
    tables = found.tables(file)
    table = table or (scale if found.in_order and scale in tables else None)
    if table is not None and "" not in tables:
        inner = {name.rpartition("$")[2]: name for name in tables if "$" in name}
        return tables[inner.get(table) or choose(table, tables, found.part)]()
    if len(tables) == 1 or found.in_order:
        return next(iter(tables.values()))()
    return _only_matrix(file, tables, found.part)


def key_column(raw: RawTable) -> int:
    """The column of identifiers: that of probes or gene codes, or else the first that is not a row count."""
    if len(raw.header) < 2 or not raw.preview(0):
        raise InputError(
            "It needs a column of identifiers and at least one of numbers, with rows below the header."
        )
    texts = [int(column) for column in np.flatnonzero(raw.is_text)[:_KEYS_TRIED]]
    for column in texts:
        if share_of_probes(raw.preview(column)) >= 0.2 or share(raw.preview(column), GENE_CODE) > 0.5:
            return column
    nameless, column = matches(raw.header, UNNAMED), 0
    while column < min(len(raw.header) - 2, 4) and _only_counts(raw, column, nameless[column]):
        column += 1
    cells = raw.preview(column)
    if not any(cells):
        raise InputError(f"Its column of identifiers, {raw.header[column] or 'the first'}, is empty.")
    if re.match(ID_NAME, raw.header[column]):
        return column
    if raw.is_text[column]:
        labelled = [other for other in texts if raw.header[other] and re.match(ID_NAME, raw.header[other])]
        if len(set(cells)) < len(cells) and labelled:
            return max(labelled, key=lambda other: len(set(raw.preview(other))))
        if len(cells) > 25 and share(cells, _CHROMOSOME) == 1:
            raise InputError(
                "Its rows are places on the genome, in columns such as chromosome, start and end. "
                "Add a column that names each row, such as its probe."
            )
        return column
    if distinct := [other for other in texts if len(set(raw.preview(other))) > 0.9 * len(cells)]:
        return distinct[0]
    if share(cells, r"[.,]\d") > 0.5 or len(set(cells)) < 0.9 * len(cells):
        raise InputError(
            f"Its first column holds values ({cells[0]}), so no row has an identifier. Add a column of names."
        )
    return column


def _only_counts(raw: RawTable, column: int, nameless: bool) -> bool:
    """Whether a column is empty, or numbers the rows ahead of their identifiers."""
    if raw.is_text[column] or not (nameless or raw.header[column].lower() in ("index", "#")):
        return False
    return bool(
        not any(raw.preview(column)) or raw.is_text[column + 1] or re.match(ID_NAME, raw.header[column + 1])
    )


def number_columns(raw: RawTable, key: int) -> list[int]:
    """The columns of numbers, without the nameless ones that are empty or only count the rows."""
    chosen = ~raw.is_text
    chosen[key] = False
    nameless = np.flatnonzero(chosen & matches(raw.header, UNNAMED)).tolist()
    for column in nameless:
        cells = raw.preview(column)
        chosen[column] = column > key and not all(map(is_gap, cells))
    if not chosen.any():
        raise InputError(
            f"None of its columns holds numbers. The header reads: {', '.join(raw.header[:5])[:200]}."
        )
    return np.flatnonzero(chosen).tolist()


def gene_share(ids: list[str]) -> float:
    """The share of the identifiers that name genes."""
    coded = share(ids, GENE_CODE)
    return coded if coded > 0.5 else share_of_genes(ids, gene_tables())


def _only_matrix(file: File, openers: Tables, kind: str) -> RawTable:
    """The one table of several that holds numbers for features. If several do, the user must say."""
    candidates = {}
    for name, opener in openers.items():
        try:
            raw = opener()
            number_columns(raw, key_column(raw))
            candidates[name] = raw
        except LimitError:
            raise
        except InputError:
            continue  # notes, a legend or the sample sheet
    candidates = {name: raw for name, raw in candidates.items() if _names_features(raw)} or candidates
    if not candidates:
        raise InputError(f"No {kind} in it is a table of numbers with labels: {', '.join(openers)[:200]}.")
    if len(candidates) > 1:
        raise ChoiceError(f"{file.name} holds several tables.", "table", candidates)
    [(name, raw)] = candidates.items()
    raw.notes.insert(0, f"Read the {kind} '{name}'.")
    return raw


def _names_features(raw: RawTable) -> bool:
    sides = raw.preview(key_column(raw)), raw.header[:200]
    return any(map(names_sites, sides)) or any(gene_share(ids) > 0.5 for ids in sides)
