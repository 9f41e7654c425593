"""Matching a gene table to a reference, and naming the cause when they share too little."""

import pandas as pd

from ...model import OverlapError, Samples
from ...model.messages import count, listing
from ...model.samples import are_among


def shared_genes(samples: Samples, known: pd.Index, fewest: int, needed_by: str) -> pd.Index:
    """The samples' genes that are among ``known``, in the samples' order.

    Raises:
        OverlapError: there are fewer than ``fewest``.
    """
    genes = samples.values.index
    shared = genes[are_among(genes, known)]
    if len(shared) >= fewest:
        return shared
    if genes.str.fullmatch(r"ENS[A-Z]{3,}G\d+.*|[A-Z][a-z][^A-Z]*").mean() > 0.5:
        cause = (
            "They look like genes of another species, such as mouse or rat, and the reference is human. "
            "Build a panel from that species' own cells."
        )
    elif len(shared) < 0.05 * min(len(genes), len(known)):
        cause = "They are not the reference's gene names. Turn probe or transcript ids into gene symbols."
    else:
        cause = "The table has too few genes. Give it unfiltered."
    raise OverlapError(
        f"Too little overlap: {samples.name} holds {len(shared):,} of the {count(len(known), 'gene')} of "
        f"{needed_by}, and at least {fewest:,} are needed. It has {count(len(genes), 'row')}, such as "
        f"{listing(genes[:3])}. {cause}"
    )
