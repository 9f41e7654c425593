"""A sheet's cells, tidied so that one group has one spelling."""

import pandas as pd

from ..model.messages import listing
from ..model.number_text import BLANKS, cell_text, has_decimal_commas, strings, to_numbers

_SPELLED_NUMBER = "[-+−]?[0-9]([0-9,.]|[ \xa0\u202f][0-9]{3})*"


def tidy_cells(sheet: pd.DataFrame, name: str) -> tuple[pd.DataFrame, list[str]]:
    """Blank what means "missing", write numbers with a point, and merge spellings that differ by case."""
    tidied, notes = {}, []
    for label, cells in sheet.items():
        cells = cells.mask(cells.isin(BLANKS)).str.normalize("NFC")
        uses = cells.value_counts(sort=False)
        spellings = (uses + 0.5 * uses.index.str.istitle()).sort_values(ascending=False, kind="stable").index
        if spellings.str.fullmatch(_SPELLED_NUMBER).all():
            meant = _with_points(spellings)
        else:
            folded = (
                spellings.str.normalize("NFKC")
                .str.replace(r"\s+", " ", regex=True)
                .str.casefold()
                .str.removesuffix(".")
            )
            meant = spellings.to_series().groupby(folded).transform("first")
            if len(merged := meant[meant != spellings]):
                examples = listing([f"'{spelling}' as '{usual}'" for spelling, usual in merged.items()], 3)
                notes.append(f"In the column '{label}' of {name}, took {examples}.")
        tidied[label] = cells.map(meant).astype("str").array
    return pd.DataFrame(tidied, sheet.index), notes


def _with_points(spellings: pd.Index) -> pd.Series:
    as_written = spellings.to_series()
    if not spellings.str.contains("[,− \xa0\u202f]").any():
        return as_written
    numbers, unreadable = to_numbers(strings(spellings), decimal_comma=has_decimal_commas(spellings))
    return as_written if unreadable is not None else pd.Series(map(cell_text, numbers), spellings)
