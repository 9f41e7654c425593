"""Signs in a sample's expression of what it is, which need no reference."""

import pandas as pd

from ...model import Samples

DIVISION_GENES = "MKI67 TOP2A CCNB1 CCNB2 CDK1 CDC20 BIRC5 UBE2C CENPF TYMS RRM2 NUSAP1 TPX2 PTTG1 TK1"
FEWEST_DIVISION_GENES = 3

# Genes of stroma, epithelium, brain, liver, muscle and melanocytes, which blood cells do not express.
_TISSUE_GENES = """COL1A1 COL1A2 COL3A1 DCN LUM CALD1 IGFBP5 MGP SPARCL1 KRT5 KRT14 KRT8 KRT19 EPCAM
GFAP PLP1 ALB APOA1 DES MLANA PMEL TYR"""
_LEUKOCYTE_GENES = "PTPRC CORO1A LAPTM5 CD52 ARHGDIB LCP1 CD37 RAC2"
_TRACE, _ARRAY_BACKGROUND = 0.02, 0.1  # as shares of the leukocyte genes' level


def expresses_only_blood(samples: Samples) -> pd.Series | None:
    """By sample, whether it expresses leukocyte genes and no tissue's. None if the genes are lacking."""
    leukocytes = samples.values.reindex(_LEUKOCYTE_GENES.split()).dropna(how="all")
    if len(leukocytes) < 3:
        return None
    # A gene that is not listed counts as silent, as in a table filtered by level. One gene may be a stray.
    tissue = samples.values.reindex(_TISSUE_GENES.split()).fillna(0)
    second_highest = tissue.apply(lambda levels: levels.nlargest(2).min())
    limit = _ARRAY_BACKGROUND if samples.rna_unit == "array" else _TRACE
    return second_highest < limit * leukocytes.median()
