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

# Genes of mature epithelium that its cancers lose.
MATURE_EPITHELIUM = {
    "lung": "SFTPC AGER CLDN18 SFTPA1 SFTPD CAV1",
    "kidney": "UMOD KNG1 ALDOB SLC12A1 AQP2 MT1G",
    "bowel": "CA1 CA2 GUCA2A AQP8 ZG16 SLC26A3",
    "stomach": "GKN1 GKN2 LIPF PGC TFF2",
    "squamous": "KRT4 CRNN MAL TGM3 SPRR3",
    "skin": "KRT1 KRT10 KRT2 KRTDAP DMKN",
}
# Genes of other normal cells that no reference holds. Some tumours express them too.
OTHER_TISSUES = {
    "fat": "ADIPOQ PLIN1 PLIN4 FABP4 GPD1 CIDEC",
    "liver": "ALB APOA1 APOA2 FGB TTR APOC3",
    "muscle": "ACTA1 CKM MB DES MYL2 TNNC1",
    "nerve": "SNAP25 SYT1 MBP PLP1 NEFL STMN2",
    "pancreatic": "PRSS1 CPA1 CPB1 CTRB1 PNLIP CELA3A",
}
_HIGHEST = 500


def rich_in(samples: Samples, kinds: dict[str, str]) -> pd.DataFrame:
    """Samples × kinds: whether the kind's genes are among the sample's highest."""
    values = samples.values
    highest = values.quantile(max(1 - _HIGHEST / len(values), 0.5))
    held = {kind: values.index.intersection(genes.split()) for kind, genes in kinds.items()}
    return pd.DataFrame(
        {kind: (values.loc[it].median() > highest) & (len(it) >= 3) for kind, it in held.items()}
    )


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
