"""Illumina probe identifiers."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..model.number_text import flags, matches, share, strings

PROBE = r"(?i)^(cg\d{6,8}|ch\.\w+\.\d+[fr]|rs\d+|nv-grch\S+|sim\d{6})(_[tb][co]\d+)?$"
"""CpG, non-CpG, SNP and variant probes, with or without EPICv2's design code, and the simulator's."""
DESIGN_CODE = r"(?i)_[tb][co]\d+$"

_PROBE = re.compile(PROBE)
_PLATFORMS = {
    "27K": range(22_000, 27_600),
    "450K": range(300_000, 487_000),
    "EPIC": range(600_000, 870_000),
    "EPICv2": range(870_000, 940_000),
}
_MSA_ROWS = range(260_000, 290_000)


def is_probe(cell: str) -> bool:
    """Whether one cell names a probe."""
    return _PROBE.match(cell.strip()) is not None


def share_of_probes(ids: Iterable[str]) -> float:
    """The share of the identifiers that name probes."""
    return share(ids, PROBE)


def bare_probes(ids: Iterable[str] | pd.Index | pa.Array) -> pa.Array:
    """Probes as panels name them: ``CG00004963_TC21`` is ``cg00004963``. Other identifiers stay."""
    text = strings(ids)
    usual = pc.and_(pc.starts_with(text, "cg"), pc.equal(pc.binary_length(text), 10))
    odd = ~flags(usual)
    if not odd.any():
        return text
    others = text.filter(odd)
    bare = pc.replace_substring_regex(others, DESIGN_CODE, "")
    bare = pc.if_else(pc.starts_with(bare, "cg", ignore_case=True), pc.utf8_lower(bare), bare)
    return pc.replace_with_mask(text, odd, pc.if_else(matches(others, PROBE), bare, others))


def cpg_numbers(ids: pa.Array) -> np.ndarray:
    """The number of each bare CpG probe, such as 4963 for ``cg00004963``, and −1 for any other identifier."""
    digits = pc.binary_slice(ids.view(pa.binary()), 2, 10).view(pa.string())
    named = pc.and_(pc.starts_with(ids, "cg"), pc.equal(pc.binary_length(ids), 10))
    numbers = pc.if_else(pc.and_(named, pc.ascii_is_decimal(digits)), digits, "-1").cast(pa.int64())
    return numbers.to_numpy().copy()


def _coded_platform(cpgs: pa.Array, rows: int) -> str:
    """Which of the arrays that add design codes it is. The mouse's CpGs are numbered from 28 million up."""
    numbers = pc.utf8_slice_codeunits(cpgs, 2, 10).cast(pa.int64()).to_numpy()
    if np.mean(numbers >= 28_000_000) > 0.95:
        return "mouse"
    return "MSA" if rows in _MSA_ROWS else "EPICv2"


def platform_of(some_ids: pa.Array, rows: int) -> str | None:
    """The array that a file of this many rows, with these among its identifiers, comes from."""
    cpgs = matches(some_ids, r"(?i)^cg\d{8}")
    if not cpgs.any():
        return None
    if np.mean(matches(some_ids, DESIGN_CODE)[cpgs]) > 0.5:
        return _coded_platform(some_ids.filter(cpgs), rows)
    return next((name for name, sizes in _PLATFORMS.items() if rows in sizes), None)
