"""One RNA sample as a quantifier leaves it: Salmon, kallisto, RSEM, STAR, and the GDC's STAR counts."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ...model import ChoiceError, InputError
from ...model.messages import choose
from ..files import File
from ..raw_table import FrameTable, RawTable

_LAYOUTS = {
    "Salmon": ("Name", "TPM", "NumReads"),
    "kallisto": ("target_id", "tpm", "est_counts"),
    "RSEM": ("gene_id", "TPM", "expected_count"),
    "the GDC": ("gene_id", "tpm_unstranded", "unstranded"),
}
"""Each tool's columns of identifiers, TPM and counts. RSEM names the gene beside each transcript."""
_STAR_START = re.compile(rb"N_unmapped(\t\d+){3}\r?\n")
_STRANDS = ("unstranded", "forward", "reverse")
_STRANDED, _UNSTRANDED = 0.8, 0.65  # the larger strand's share of the reads

_RESULTS = {
    "Salmon": (r"quant\.genes\.sf", r"quant\.sf"),
    "kallisto": (r"abundance\.gene\.tsv", r"abundance\.tsv"),
    "RSEM": (r"genes\.results", r"isoforms\.results"),
    "STAR": (r"ReadsPerGene\.out\.tab",),
}
"""How each tool's result files end, those of genes before those of transcripts."""
_RESULT_NAME = re.compile(
    rf"(?i)(.*?)[._-]?({'|'.join(end for ends in _RESULTS.values() for end in ends)})(\.gz|\.bz2|\.xz|\.zst)?"
)


def result_prefix(name: str) -> str | None:
    """What stands before a quantifier's own file name, which may be nothing. None for any other file."""
    match = _RESULT_NAME.fullmatch(name)
    return match and ("" if match[1].lower() in ("rsem", "star") else match[1])


def among_results(paths: Sequence[str], tool: str | None) -> list[bool] | None:
    """Which of a folder's files to read, if it is a quantifier's output: one for each sample."""
    matches = {path: match for path in paths if (match := _RESULT_NAME.fullmatch(path))}
    by_tool: dict[str, dict[str, str]] = {}
    for name, ends in _RESULTS.items():
        for end in ends:
            for path, match in matches.items():
                if re.fullmatch(end, match[2], re.IGNORECASE):
                    by_tool.setdefault(name, {}).setdefault(match[1], path)
    if not by_tool:
        return None
    if len(by_tool) > 1 and tool is None:
        raise ChoiceError("The folder holds the results of several quantifiers.", "table", by_tool)
    chosen = choose(tool, by_tool, "quantifier") if tool and len(by_tool) > 1 else next(iter(by_tool))
    wanted = set(by_tool[chosen].values())
    return [path in wanted for path in paths]


def is_quantified(file: File) -> bool:
    """Whether the content is one of these."""
    return bool(_STAR_START.match(file.head) or _tool(file))


def quantified_tables(file: File) -> dict[str, Callable[[], RawTable]]:
    """The columns that can be read, the best first. A quantifier's own TPM know each transcript's length."""
    if tool := _tool(file):
        tables = {unit: partial(_measured, file, *tool, unit) for unit in ("tpm", "counts")}
        return {**tables, tool[0]: tables["tpm"]}
    return {strand: partial(_star_counts, file, strand) for strand in ("STAR", *_STRANDS)}


def _tool(file: File) -> tuple[str, int] | None:
    """The tool whose header the file has, and how many lines stand above that."""
    for above, line in enumerate(file.head[:2000].splitlines()[:3]):
        for tool, columns in _LAYOUTS.items():
            if {name.encode() for name in columns} <= set(line.split(b"\t")):
                return tool, above
    return None


def _measured(file: File, tool: str, above: int, unit: str) -> RawTable:
    ids, column = _LAYOUTS[tool][0], _LAYOUTS[tool][1 if unit == "tpm" else 2]
    values = _read(file, csv.ReadOptions(skip_rows=above, use_threads=False), ids, [column])[column]
    return _one_sample(file, values, unit, f"Took the column {column} of the results of {tool}.")


def _star_counts(file: File, strand: str) -> RawTable:
    """The counts of the strand that the library was made for: nearly all reads are on it."""
    names = csv.ReadOptions(column_names=["gene", *_STRANDS], use_threads=False)
    counts = _read(file, names, "gene", _STRANDS)
    if strand not in _STRANDS:
        reads = counts[["forward", "reverse"]].sum()
        share = reads.max() / max(reads.sum(), 1)
        if _UNSTRANDED < share < _STRANDED:
            question = f"{share:.0%} of the reads in {file.name} are on one strand, which fits no library."
            raise ChoiceError(question, "table", _STRANDS)
        strand = str(reads.idxmax()) if share >= _STRANDED else "unstranded"
    return _one_sample(file, counts[strand], None, f"Took STAR's {strand} counts.")


def _read(file: File, options: csv.ReadOptions, ids: str, columns: Sequence[str]) -> pd.DataFrame:
    types = {ids: pa.string()} | dict.fromkeys(columns, pa.float64())
    wanted = csv.ConvertOptions(column_types=types, include_columns=list(types))
    try:
        with file.open() as stream:
            table = csv.read_csv(stream, options, csv.ParseOptions(delimiter="\t"), wanted)
    except pa.ArrowInvalid as error:
        raise InputError(f"It is damaged or cut short ({error}). Copy or download it again.") from error
    frame = table.to_pandas(use_threads=False).set_index(ids)
    return frame[~frame.index.str.startswith("N_")]  # the rows that count unassigned reads


def _one_sample(file: File, values: pd.Series, scale: str | None, note: str) -> RawTable:
    table = FrameTable(values.rename_axis("id").to_frame(file.sample))
    table.modality, table.scale, table.notes = "rna", scale, [note]
    return table
