"""One cell type's own expression in each sample."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..methods import get_method, method_names, methods
from ..model import InputError, Progress, Result, Samples, silent
from ..model.messages import choose, count, listing
from ..model.method import GenePortions
from ..model.tree import TREE, classify
from ..tumour.rna.portions import foreign_genes, mrna_shares

_TOO_LITTLE = 0.02  # of a sample's mRNA: below this, a type's profile is the reference's and not the sample's
_NO_TUMOUR = 0.1


def cell_expression(
    result: Result, cell_type: str = "tumour", *, least_share: float = 0.5, progress: Progress = silent
) -> Samples:
    """The expression of one cell type in each sample, per million, as samples in their own right.

    Each gene's reads are shared out among the types by how much of it each would give. This takes out
    what composition explains. A change that remains cannot be traced to one of several types that
    express the gene, so by default only the genes that this type mostly gives are kept. The known
    genes of cells that references lack, such as red cells and fat, are given to no other type.

    A sample with next to none of the type is left out. Where a sample has no tumour but has normal
    epithelium, that stands in for it, so that tumours can be compared with normal tissue.

    Args:
        result: of ``deconvolve`` on RNA, by the method ``tumour-rna`` or ``prism``.
        cell_type: a column of the result, or a usual name for it.
        least_share: keep the genes of which the type gives at least this share, on average over the
            samples that have it, or over those where epithelium stands in. 0 keeps every gene of the
            reference.

    >>> tumour_cells = cellparts.cell_expression(result, "Tumour")  # doctest: +SKIP
    """
    if (gene_portions := _gene_portions(result)) is None or result.samples is None:
        able = " or ".join(method.name for method in methods() if method.gene_portions)
        raise InputError(
            f"Each cell type's expression needs RNA of a solid tissue, and the method {able}. "
            f"This result is of {result.method} on {result.panel.name}. Name the tissue instead."
        )
    if not 0 <= least_share <= 1:
        raise InputError(f"The least share must be from 0 to 1, not {least_share}.")
    samples, name = result.samples, _column(result, cell_type)
    node, mrna = result.panel.place(name), mrna_shares(result)
    counted = pd.DataFrame(False, mrna.index, mrna.columns)
    counted[name] = True
    normal = [column for column in mrna if result.panel.place(column) == TREE["epithelium"]]
    stands_in = (mrna[name] < np.maximum(_NO_TUMOUR, mrna[normal].sum(axis=1))) & bool(normal)
    stands_in &= node == TREE["tumour"]
    counted.loc[stands_in, normal] = True
    enough = ((mrna * counted).sum(axis=1) >= _TOO_LITTLE) & ~result.unreliable
    if not enough.any():
        raise InputError(
            f"No reliable sample has {_TOO_LITTLE:.0%} of its mRNA from {name}, which is too little."
        )

    portions = gene_portions(result, counted, progress).loc[:, enough]
    portions.loc[portions.index.isin(foreign_genes(node))] = 0.0
    reads = samples.values.loc[portions.index, portions.columns] * portions
    # Tumours and normals are averaged apart, or a gene that only one of them expresses would be lost.
    usual_portion = portions.T.groupby(stands_in[enough]).mean().max()
    values = (reads * (1e6 / reads.sum())).loc[usual_portion >= least_share]
    if values.empty:
        raise InputError(f"{name} gives {least_share:.0%} of no gene's reads. Lower the least share.")

    notes = [f"These values are estimates of the expression in {name} alone, by {result.method}."]
    if len(values) < len(portions):
        notes.append(
            f"Kept the {count(len(values), 'gene')} of which {name} gives {least_share:.0%} or more."
        )
    if len(normals := mrna.index[stands_in & enough]):
        notes.append(
            f"In {listing(normals)}, with little or no tumour, the values are of all the epithelium."
        )
    if len(left_out := mrna.index[~enough]):
        notes.append(
            f"Left out {listing(left_out)}: unreliable, or under {_TOO_LITTLE:.0%} of the mRNA is of {name}."
        )
    return replace(
        samples.take(values.columns),
        values=values.rename_axis(index="gene", columns=None),
        sheet=result.sheet,
        name=f"{name} in {samples.name}",
        notes=tuple(notes),
        simulated=result.simulated,
        other_scales=(),
    )


def has_cell_expression(result: Result) -> bool:
    """Whether ``cell_expression`` can split this result's samples."""
    return result.samples is not None and _gene_portions(result) is not None


def _gene_portions(result: Result) -> GenePortions | None:
    return get_method(result.method).gene_portions if result.method in method_names() else None


def _column(result: Result, wanted: str) -> str:
    """The column of that name or, failing that, the only one of that type."""
    columns, node = list(result.fractions), classify(wanted)
    alike = [column for column in columns if node and result.panel.place(column) == node]
    return alike[0] if len(alike) == 1 and wanted not in columns else choose(wanted, columns, "cell type")
