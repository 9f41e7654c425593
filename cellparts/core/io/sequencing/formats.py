"""The per-CpG files of Bismark, MethylDackel, modkit and ENCODE: their layouts and read counts."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ...model import InputError
from ..files import File

Kind = Literal["coverage", "report", "bedgraph", "bedmethyl", "modkit", "modbam2bed"]

# A file can start with a scaffold, or with the DNA that was spiked in as a control.
_PLACE = r"(chr[\w.]+|\d\d?|[XY]|MT|[A-Z]{1,2}_?\d{5,}\.\d+|(phage_)?lambda|pUC19\w*|phiX\w*) \d+"
_NUMBER = r"([\d.e+-]+|nan?)"
_BED = rf"{_PLACE} \d+ \S+ \d+ [-+.] \d+ \d+ \d+(,\d+,\d+)? \d+ {_NUMBER}"
_ROWS: dict[Kind, str] = {
    "modkit": _BED + r"( \d+){7}",
    "modbam2bed": _BED + r"( \d+){3,5}",
    "bedmethyl": _BED + r"( \S+)*",
    "report": rf"{_PLACE} [-+] \d+ \d+ C[GHN]+( \w+)?",
    "coverage": rf"{_PLACE} \d+ {_NUMBER}( \d+(\.0)?){{2}}",
    "bedgraph": rf"{_PLACE} \d+ {_NUMBER}",
}
_COLUMNS_READ: dict[Kind, tuple[int, ...]] = {
    "modkit": (4, 10, 12),
    "modbam2bed": (12, 13),
    "bedmethyl": (10, 11),
    "report": (4, 5, 6),
    "coverage": (4, 5, 6),
    "bedgraph": (4,),
}
_MOST_HEADER_LINES = 50
_MODIFIED = {"m": "m", "5mC": "m", "C": "C", "h": "h", "5hmC": "h"}


@dataclass(frozen=True, kw_only=True)
class CallLayout:
    """How one file is laid out.

    Attributes:
        header: the lines before the first row.
        columns: how many cells a row has, with any empty ones at its end.
        packed: the tenth cell holds the later ones too, with spaces between, as modkit can write them.
        first_base: whether the program that writes this counts from 0 or 1; None where programs differ.
    """

    kind: Kind
    separator: str
    header: list[str]
    columns: int
    packed: bool
    first_base: int | None

    @property
    def columns_read(self) -> tuple[int, ...]:
        """The columns that ``read_counts`` needs, numbered from 1."""
        return (4, 10) if self.packed else _COLUMNS_READ[self.kind]


def is_sequencing(file: File) -> bool:
    """Whether a file holds methylation by position on the genome."""
    return call_layout(file) is not None


def call_layout(file: File) -> CallLayout | None:
    """The layout that a file's first rows have, if it is one of methylation calls."""
    lines = file.head.removeprefix(b"\xef\xbb\xbf").decode("latin-1").splitlines()[:200]
    start = next((at for at, line in enumerate(lines[:_MOST_HEADER_LINES]) if _is_row(line)), None)
    if start is None:
        return None
    separator = next(it for it in "\t; ," if it in lines[start])
    written = [line for line in lines[start : start + 20] if line.strip()]
    rows = [line.replace(separator, " ").replace('"', "").split() for line in written]
    kind = next((kind for kind, row in _ROWS.items() if re.fullmatch(row, " ".join(rows[0]), re.I)), None)
    if kind is None or (kind != "report" and not _are_cpgs(rows)):
        return None
    header, first_base = lines[:start], None
    is_bed = kind in ("bedmethyl", "modkit", "modbam2bed")
    if is_bed or any(it.startswith("track") for it in header):
        first_base = 0
    elif kind == "report" or rows[0][1] == rows[0][2]:
        first_base = 1
    columns = lines[start].count(separator) + 1
    packed = is_bed and lines[start].rstrip(separator).count(separator) + 1 == 10
    return CallLayout(
        kind=kind, separator=separator, header=header, columns=columns, packed=packed, first_base=first_base
    )


def read_counts(cells: pd.DataFrame, layout: CallLayout, name: str) -> pd.DataFrame:
    """The ``methylated`` and all ``reads`` of rows of text, which are indexed by their place on the genome.

    Columns are numbered from 1, as the formats' manuals do. A bedGraph has no counts, so each of its
    rows counts as one read that is partly methylated.
    """
    if layout.packed:
        cells = pd.concat([cells.loc[:, :9], _split(cells[10], first=10)], axis=1)

    def number(column: int) -> pd.Series:
        return _numbers(cells[column], name)

    if layout.kind == "report":
        cells = cells[cells[6].str.upper() == "CG"]
        methylated, reads = number(4), number(4) + number(5)
    elif layout.kind == "coverage":
        methylated, reads = number(5), number(5) + number(6)
        _require_agreement(number(4), methylated, reads, name)
    elif layout.kind == "bedgraph":
        methylated = _shares(number(4), layout, name)
        reads = pd.Series(1.0, cells.index)
    elif layout.kind == "modbam2bed":
        methylated, reads = number(13), number(12) + number(13)
    elif layout.kind == "bedmethyl":
        cells = cells[number(10) > 0]
        methylated, reads = number(10) * number(11) / 100, number(10)
    else:
        methylated, reads = _as_bisulphite(cells[4], number(12), number(10), name)
    if (methylated > reads).any():
        raise InputError(f"{name} has more methylated reads than reads. Are its columns in the usual order?")
    return pd.DataFrame({"methylated": methylated.to_numpy(), "reads": reads.to_numpy()}, reads.index)


def _is_row(line: str) -> bool:
    cells = re.sub(r" *[\t;,] *", " ", line.replace('"', "").lstrip(" "))
    return bool(re.match(_PLACE + " ", cells, re.IGNORECASE))


def _are_cpgs(rows: list[list[str]]) -> bool:
    """Whether the second and third cells are one CpG's place, unlike counts beside a gene's number."""
    places = [row for row in rows if len(row) > 3 and row[1].isdecimal() and row[2].isdecimal()]
    return all(
        0 <= int(end) - int(start) <= 2 and (not chromosome.isdecimal() or int(start) > 2000)
        for chromosome, start, end, *_ in places
    )


def _split(cells: pd.Series, first: int) -> pd.DataFrame:
    parts = cells.str.split(expand=True).reindex(columns=range(9)).astype("str")
    return parts.rename(columns=lambda column: column + first)


def _numbers(cells: pd.Series, name: str) -> pd.Series:
    try:
        numbers = cells.astype("float64[pyarrow]").astype(float)
    except ValueError as error:
        raise InputError(f"{name} holds text where a number belongs: {error}.") from error
    if (numbers < 0).any() or np.isinf(numbers).any() or cells.isna().any():
        raise InputError(f"{name} holds counts or percentages that are negative, infinite or blank.")
    return numbers


def _require_agreement(level: pd.Series, methylated: pd.Series, reads: pd.Series, name: str) -> None:
    """Other programs write six columns too, with the coverage in place of a count."""
    share = methylated / reads
    if min(((level / whole - share).abs() > 0.011).mean() for whole in (100, 1)) > 0.01:
        raise InputError(
            f"In {name}, column 4 is not the percentage that columns 5 and 6 give. They must count the "
            "methylated and the unmethylated reads, as in Bismark's coverage files."
        )


def _shares(levels: pd.Series, layout: CallLayout, name: str) -> pd.Series:
    track = " ".join(layout.header).lower()
    if re.search(r"logit|methylation counts", track) or levels.max() > 100:
        raise InputError(
            f"{name} holds depths or logits, not methylation levels. Write it again with read counts, "
            "which is MethylDackel's default."
        )
    return levels / (100 if levels.max() > 1 else 1)


def _as_bisulphite(
    codes: pd.Series, modified: pd.Series, reads: pd.Series, name: str
) -> tuple[pd.Series, pd.Series]:
    """Bisulphite, and so an array, reads 5hmC as methylated. Each of a site's rows repeats its coverage."""
    code = codes.str.replace(",.*", "", regex=True).map(_MODIFIED)
    rows = pd.DataFrame({"place": codes.index, "code": code.array, "modified": modified.array})
    rows = rows.assign(reads=reads.array).dropna().drop_duplicates(["place", "code"])  # overlapping motifs
    if len(codes) and not rows["code"].isin(["m", "C"]).any():
        raise InputError(f"{name} has no calls of 5mC, whose code in column 4 is m.")
    sites = rows.groupby("place")
    return sites["modified"].sum(), sites["reads"].max()
