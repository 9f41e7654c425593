"""One RNA sample as a quantifier leaves it: Salmon, kallisto, RSEM, STAR, and the GDC's STAR counts."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from ...model import ChoiceError, InputError, silent
from ...model.messages import choose
from ..files import File
from ..raw_table import FrameTable, RawTable, Request
from .text import TextTable

_LAYOUTS = {
    "Salmon": ("Name", "TPM", "NumReads"),
    "kallisto": ("target_id", "tpm", "est_counts"),
    "RSEM": ("gene_id", "TPM", "expected_count"),
    "the GDC": ("gene_id", "tpm_unstranded", "unstranded"),
}
"""Each tool's columns of identifiers, TPM and counts. RSEM names the gene beside each transcript."""
_STAR_START = re.compile(rb'(\xef\xbb\xbf)?"?N_unmapped"?([\t,;]"?\d+"?){3}[\t,;]?[\r\n]')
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
        tables = {unit: partial(_measured, file, tool, unit) for unit in ("tpm", "counts")}
        return {**tables, tool: tables["tpm"]}
    return {strand: partial(_star_counts, file, strand) for strand in ("STAR", *_STRANDS)}


def _tool(file: File) -> str | None:
    """The tool whose header the file has."""
    headers = [set(line.split(b"\t")) for line in file.head[:2000].splitlines()[:3]]
    for tool, columns in _LAYOUTS.items():
        if any({name.encode() for name in columns} <= header for header in headers):
            return tool
    return None


def _measured(file: File, tool: str, unit: str) -> RawTable:
    text, (ids, tpm, counts) = TextTable(file), _LAYOUTS[tool]
    column = tpm if unit == "tpm" else counts
    if not {ids, column} <= set(text.header):
        raise InputError(f"It starts like the results of {tool}, but is damaged. Copy it again.")
    values = _read(text, text.header.index(ids), [text.header.index(column)])[0]
    return _one_sample(file, values, unit, f"Took the column {column} of the results of {tool}.")


def _star_counts(file: File, strand: str) -> RawTable:
    """The counts of the strand that the library was made for: nearly all reads are on it."""
    counts = _read(TextTable(file), 0, [1, 2, 3]).set_axis(list(_STRANDS), axis=1)
    if strand not in _STRANDS:
        reads = counts[["forward", "reverse"]].sum()
        share = reads.max() / max(reads.sum(), 1)
        if _UNSTRANDED < share < _STRANDED:
            question = f"{share:.0%} of the reads in {file.name} are on one strand, which fits no library."
            raise ChoiceError(question, "table", _STRANDS)
        strand = str(reads.idxmax()) if share >= _STRANDED else "unstranded"
    return _one_sample(file, counts[strand], None, f"Took STAR's {strand} counts.")


def _read(text: TextTable, key: int, columns: list[int]) -> pd.DataFrame:
    blocks = text.blocks(Request(key=key, columns=columns), silent)
    frame = pd.concat(pd.DataFrame(block.numbers, pd.Index(block.ids, dtype="str")) for block in blocks)
    return frame[~frame.index.str.startswith("N_")]  # the rows that count unassigned reads


def _one_sample(file: File, values: pd.Series, scale: str | None, note: str) -> RawTable:
    table = FrameTable(values.rename_axis("id").to_frame(file.sample))
    table.modality, table.scale, table.notes = "rna", scale, [note]
    return table
