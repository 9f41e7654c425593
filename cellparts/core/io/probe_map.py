"""A table that gives each probe's genes, such as an Illumina manifest."""

import re

import pandas as pd

from ..model import InputError
from ..model.messages import listing
from .sheets import read_sheet
from .upload import Source

_GENE_COLUMNS = ("symbol|refgene.name|gene.?names?$|^genes?$|genesuniq", "gene")
_ROWS_TRIED = 5000


def read_probe_map(source: Source | pd.DataFrame | pd.Series, probes: pd.Index) -> pd.Series:
    """Gene by probe, for these probes. A probe of several genes ("TP53;WRAP53") is repeated."""
    table = read_sheet(source)
    known = pd.Series(probes, index=probes.str.lower())
    known = known[~known.index.duplicated()]
    step = max(1, len(table) // _ROWS_TRIED) if len(probes) > _ROWS_TRIED else 1
    matches = table[::step].apply(lambda cells: cells.str.strip().str.lower().map(known).count())
    if table.empty or not matches.any():
        raise InputError(
            f"No column of the probe-to-gene table holds the tested probes ({listing(probes, 3)})."
        )
    others = table.columns.drop(matches.idxmax())
    named = [name for pattern in _GENE_COLUMNS for name in others if re.search(pattern, name, re.IGNORECASE)]
    if not named and len(others) != 1:
        raise InputError(
            f"The probe-to-gene table needs a column called 'gene'. It has: {listing(table.columns, 12)}."
        )
    genes = table[(named or others)[0]].set_axis(table[matches.idxmax()].str.strip().str.lower().map(known))
    genes = genes[genes.index.notna()].dropna().str.split(r"[;,|]|///", regex=True).explode().str.strip()
    return genes[genes != ""].rename("gene").rename_axis("probe")
