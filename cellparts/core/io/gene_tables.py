"""The embedded tables of human gene names and lengths."""

from functools import cache

import pandas as pd

from ..prepare.genes import GeneTables
from .bundle import SAMPLE_DATA

GENE_DATA = SAMPLE_DATA / "genes"


@cache
def gene_tables() -> GeneTables:
    """Read once, and shared: treat them as read-only."""
    facts = _table("lengths")
    coding = facts.index[facts["coding"]]
    return GeneTables(_table("names")["symbol"], facts["length"], coding, _table("tpm_profiles"))


def _table(name: str) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(GENE_DATA / f"{name}.parquet").read(use_threads=False).to_pandas()
