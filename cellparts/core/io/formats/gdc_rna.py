"""The GDC's STAR gene counts: one sample to a file."""

from typing import IO

import pandas as pd

from ...model import InputError

_GENE, _TPM = "gene_id", "tpm_unstranded"


def is_gdc_rna(head: bytes) -> bool:
    """Whether a file that starts like this is one."""
    return any({_GENE.encode(), _TPM.encode()} <= set(line.split(b"\t")) for line in head.splitlines()[:3])


def read_gdc_rna(stream: IO[bytes]) -> pd.Series:
    """TPM by versioned Ensembl id, without the four rows that count unassigned reads."""
    try:
        table = pd.read_csv(
            stream, sep="\t", comment="#", usecols=[_GENE, _TPM], dtype={_GENE: str, _TPM: float}
        )
    except ValueError as error:
        raise InputError(
            f"It starts like a GDC gene counts file but is damaged ({error}). Download it again."
        ) from error
    return table[~table[_GENE].str.startswith("N_")].set_index(_GENE)[_TPM]
