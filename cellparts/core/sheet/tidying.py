"""A sheet's cells, tidied so that a missing value is blank and each group and number has one spelling."""

import pandas as pd

from ..model.messages import listing
from ..model.number_text import BLANKS, FORMULA_GUARD, cell_text, is_gap, strings, to_numbers
from .columns import without_bound

_MISSING = (
    r"'?--+|\?+|\.|#?n[/.]?a\.?|nan|null|#(value!|ref!|div/0!|num!)|<na>|nat|missing|unk|no data"
    r"|un(known|specified|available|reported)( ?/ ?not \w+)?"
    r"|(data )?not[ _]+(available|applicable|reported|evaluated|recorded|known|collected|specified|done"
    r"|stated|assessed|allowed to collect|provided|performed)"
    r"|\[(not [a-z ]+|unknown|discrepancy|pending|completed|redacted)\]"
)
"""What clinics and the portals write for a missing value. "None", "ND" and "-" can be real answers."""
_MISSING_CODE = r"-9{2,}(\.0+)?"
"""What statistics programs write for a missing number."""
_NUMBER = "[-+−]?[0-9]([0-9,.]|[ '\xa0\u202f][0-9]{3})*"
_COULD_BE_THOUSANDS = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}"
_SURE_DECIMAL_MARK = (
    r"(?:^[-+−]?(?:0|\d{4,})([.,])\d+|\d([.,])(?:\d{1,2}|\d{4,})|\.\d{3}(,)\d+|,\d{3}(\.)\d+)$"
)
_OTHER_MARK = {".": ",", ",": "."}


def tidy_cells(sheet: pd.DataFrame, name: str) -> tuple[pd.DataFrame, list[str]]:
    """Blank what means "missing", write numbers with a point, and merge spellings that differ by case."""
    sheet = sheet.astype("str")
    spellings = {label: _spellings(cells) for label, cells in sheet.items()}
    bare = {label: _without_bounds(written) for label, written in spellings.items()}
    numeric = {label: _numbers_only(pd.Index(own.unique(), dtype="str")) for label, own in bare.items()}
    marks = {label: _decimal_marks(written) for label, written in numeric.items() if len(written)}
    sheet_marks = set().union(*marks.values())
    tidied, notes = {}, []
    for label, written in spellings.items():
        if label in marks:
            meant = _plain_numbers(numeric[label], marks[label] or sheet_marks)
            changed = meant[meant.index.str.fullmatch(_COULD_BE_THOUSANDS) & (meant != meant.index)][:1]
            coded = meant.str.fullmatch(_MISSING_CODE)
            if coded.any() and not meant[~coded].str.startswith("-").any():
                notes.append(f"In the column '{label}' of {name}, took {listing(meant[coded])} as missing.")
                meant = meant[~coded]
            own = bare[label][bare[label].isin(meant.index)]
            meant = pd.Series([it.replace(number, meant[number]) for it, number in own.items()], own.index)
        else:
            text = written.to_series().str.normalize("NFC").str.replace(FORMULA_GUARD, r"\1", regex=True)
            folded = text.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True).str.casefold()
            meant = text.groupby(folded.str.removesuffix(".")).transform("first")
            changed = meant[meant != text]
        if len(changed):
            examples = listing([f"'{spelling}' as '{usual}'" for spelling, usual in changed.items()], 3)
            notes.append(f"In the column '{label}' of {name}, took {examples}.")
        tidied[label] = sheet[label].map(meant).astype("str").array
    return pd.DataFrame(tidied, sheet.index), notes


def _spellings(cells: pd.Series) -> pd.Index:
    """What a column holds besides missing values, the commonest spelling first."""
    uses = cells.value_counts(sort=False)
    uses = uses[~uses.index.isin(BLANKS) & ~uses.index.str.fullmatch(_MISSING, case=False)]
    return (uses + 0.5 * uses.index.str.istitle()).sort_values(ascending=False, kind="stable").index


def _without_bounds(spellings: pd.Index) -> pd.Series:
    """By spelling, the number in a bound such as ">2,5"; any other spelling as it is."""
    cells = spellings.to_series()
    numbers = cells.map(without_bound).astype("str")
    return numbers.where(numbers.str.fullmatch(_NUMBER), cells)


def _numbers_only(spellings: pd.Index) -> pd.Index:
    """The numbers of a column that holds nothing else but gaps; empty for any other column."""
    is_number = spellings.str.fullmatch(_NUMBER)
    words = spellings[~is_number]
    # Beside one or two numbers, "None" or "-" is more likely a group than a gap.
    only_gaps = is_number.sum() > 2 and all(map(is_gap, words))
    return spellings[is_number] if words.empty or only_gaps else spellings[:0]


def _decimal_marks(numbers: pd.Index) -> set[str]:
    """The decimal marks that a column's numbers prove. "2.453" alone proves none."""
    found = numbers[numbers.str.contains("[.,]")].to_series().str.extract(_SURE_DECIMAL_MARK)
    # A mark that occurs twice in a number stands between thousands, so the other one is decimal.
    repeated = {_OTHER_MARK[mark] for mark in ".," if (numbers.str.count(f"[{mark}]") > 1).any()}
    return set(found.stack().dropna()) | repeated


def _plain_numbers(numbers: pd.Index, decimal_marks: set[str]) -> pd.Series:
    """Each spelling with a decimal point, and without marks between its thousands."""
    as_written = numbers.to_series()
    doubtful = numbers[numbers.str.fullmatch(_COULD_BE_THOUSANDS)]
    if len(decimal_marks) == 1:
        [mark] = decimal_marks
    elif len(doubtful):
        # With three decimals, 537 would be written 537.000: so beside it, 2.453 is in the thousands.
        mark = doubtful[0][-4]
        mark = _OTHER_MARK[mark] if numbers.str.fullmatch(r"[1-9]\d\d").any() else mark
    else:
        mark = "," if numbers.str.fullmatch(r"[^,]*,[^,]*").any() else "."
    if not numbers.str.contains("[,−' \xa0\u202f]" if mark == "." else "[.,−' \xa0\u202f]").any():
        return as_written
    read, unreadable = to_numbers(strings(numbers), decimal_comma=mark == ",")
    return as_written if unreadable is not None else pd.Series(map(cell_text, read), numbers)
