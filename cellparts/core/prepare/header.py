"""Finding the header among the first rows of a table, below any titles."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median

from ..model import InputError
from ..model.number_text import is_gap, is_number
from .modality import GENE_CODE
from .probes import is_probe

ID_NAME = (
    r"(?i)^\W*(|id|name|sample|mixture|row|rn|feature|symbol|cpg|probe|target|ilmn|composite element"
    r"|(hugo|hgnc|gene).?symbol|(entrez|ensembl)(.?gene)?|gene|patient|site)[\W_]*(id|ref|name)?s?$"
)
"""What a column of identifiers is usually called."""

_CELLS_JUDGED = 40


@dataclass(frozen=True)
class Header:
    """Column names, one for each cell of a data row; where the data start; and what lay between.

    ``names`` is None where the file has no header.
    """

    names: list[str] | None
    first_row: int
    skipped: tuple[str, ...] = ()


def extent(row: list[str]) -> int:
    """A row's length without its trailing blanks."""
    length = len(row)
    while length and not row[length - 1].strip():
        length -= 1
    return length


def matrix_header(rows: list[list[str]]) -> Header:
    """The header of a table of numbers."""
    filled = [number for number, row in enumerate(rows) if extent(row)]
    numeric = [number for number in filled if _holds_data(rows[number])]
    if not numeric:
        raise InputError(
            "It holds no rows of numbers. Give a table with features in rows and samples in columns."
        )
    if not any(_mostly_words(rows[number]) for number in numeric[-2:]):
        numeric = [number for number in numeric if not _mostly_words(rows[number])]
    width = Counter(max(2, extent(rows[number])) for number in reversed(numeric)).most_common(1)[0][0]
    above: list[list[str]] = []
    for number in filled:
        row = rows[number]
        if number in numeric and (above or _surely_data(row, width)):
            break
        named = sum(bool(cell.strip()) for cell in row)
        title = extent(row) == 1 and number + 1 not in filled and " " in row[0]
        if named >= width // 2 and extent(row) >= width - 1 and not title and not _is_comment(row, width):
            above.append([cell.strip() for cell in row])
    else:
        if not above:
            raise InputError(f"No row names its {width:,} columns. Add a header that names each sample.")
        raise InputError("It has a header but no rows of numbers below it.")
    if not above:
        return Header(None, number)
    if len(above) > 1 and above[-2][0].lower() == "hybridization ref":
        samples, kinds = above[-2:]
        names = samples[1:] if len(set(kinds[1:])) == 1 else map("{}.{}".format, samples[1:], kinds[1:])
        return Header([kinds[0], *names], number)
    chosen = max(reversed(above), key=lambda names: (len(set(names[1:]) - {""}), _names_ids(names[0])))
    skipped = tuple(names[0] for names in above[above.index(chosen) + 1 :])
    data = [rows[later] for later in numeric if later >= number]
    return Header(_aligned(chosen, data), number, skipped)


def sheet_header(rows: list[list[str]]) -> Header:
    """The header of a sample sheet: the first row that is as full as those below it."""
    filled = {number: sum(bool(cell.strip()) for cell in row) for number, row in enumerate(rows[:200])}
    filled = {number: cells for number, cells in filled.items() if cells}
    if not filled:
        raise InputError("It is empty.")
    usual = median(list(filled.values())[len(filled) // 3 :])
    for number, cells in filled.items():
        row = rows[number]
        below = [rows[later] for later in filled if later > number]
        unnamed_ids = cells >= usual - 1 and (not row[0].strip() or _is_short(row, below))
        apart = number + 1 not in filled and _is_title_block(number, filled)
        if (cells >= usual or unnamed_ids or cells >= max(3, 0.8 * usual)) and not apart:
            return Header(_aligned([cell.strip() for cell in row], below), number + 1)
    raise InputError("It has no row that names its columns.")


def _is_title_block(number: int, filled: dict[int, int]) -> bool:
    """Whether a row with a gap below it is followed by a fuller one."""
    return next((cells for later, cells in filled.items() if later > number), 0) > filled[number]


def _names_ids(cell: str) -> bool:
    return re.match(ID_NAME, cell.strip()) is not None


def _mostly_words(row: list[str]) -> bool:
    """True of a header in which a few samples are numbered."""
    cells = [cell for cell in row[1:_CELLS_JUDGED] if not is_gap(cell)]
    return not any(map(is_probe, row[:3])) and 2 * sum(map(is_number, cells)) < len(cells)


def _holds_data(row: list[str]) -> bool:
    cells = row[:_CELLS_JUDGED]
    if len(row) < 2 or (cells[0].startswith("#") and not any(map(is_number, cells[1:]))):
        return False
    if is_probe(cells[0]) and not is_probe(cells[1]):
        return True
    rest = cells[1:] + row[_CELLS_JUDGED:][-_CELLS_JUDGED:]
    return any(map(is_number, rest)) or (extent(row) > 1 and all(map(is_gap, rest)))


def _surely_data(row: list[str], width: int) -> bool:
    """Whether a row of numbers with nothing above it is data, rather than numbered samples."""
    if any(is_probe(cell) or re.match(GENE_CODE, cell) for cell in row[:3]) or row[0] == "N_unmapped":
        return True
    if _names_ids(row[0]) or extent(row) != width or is_number(row[0]):
        return False
    cells = row[1 : min(width, _CELLS_JUDGED)]
    return all(map(is_number, cells)) and (width == 2 or any(re.match(r"-?0[.,]", cell) for cell in cells))


def _is_comment(row: list[str], width: int) -> bool:
    return row[0].startswith(("#", "sep=")) and extent(row) != width


def _is_short(names: list[str], data: list[list[str]]) -> bool:
    """R's ``write.table`` leaves the header one cell short."""
    longer = sum(extent(row) == len(names) + 1 for row in data)
    return longer > sum(len(row) <= len(names) for row in data)


def _aligned(names: list[str], data: list[list[str]]) -> list[str]:
    if _is_short(names, data):
        return ["", *names]
    trimmed = names[: extent(names)]
    shifted = data and not _names_ids(names[0]) and not is_number(data[0][0])
    if shifted and _is_short(trimmed, [row[: extent(row)] for row in data]):
        return ["", *trimmed]  # the same, once a spreadsheet has padded it
    return trimmed + [""] * (max(map(extent, data), default=0) - len(trimmed))
