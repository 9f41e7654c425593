"""Whether a table holds methylation or expression."""

from collections.abc import Callable, Iterable

import numpy as np

from ..model import Array, Modality
from ..model.number_text import share
from .probes import share_of_probes
from .rna_evidence import HIGHEST_LOG

SIMULATED = r"^(sim\d{6}|SIMG\d{5})$"
GENE_CODE = r"(?i)^(ENS[A-Z]*G\d{11}|SIMG\d{5}$)"
_SHORT, _MANY_CELLS = 2000, 100
_LOCUS = r"(?i)^(chr[\dXYM]\w*[:_.-]|(\d\d?|[XY])[:_])\d{3,}"


def names_sites(ids: Iterable[str]) -> bool:
    """Whether these are probes or places on the genome, and so not genes."""
    return share_of_probes(ids) >= 0.2 or share(ids, _LOCUS) >= 0.5


def detect_modality(
    ids: Iterable[str], values: Array, features: int, are_genes: Callable[[], bool]
) -> Modality:
    """The modality of a table of this many features, from some of its rows.

    Probes mean methylation. So do values between 0 and 1, unless they are genes' small shares of a
    total. Places on the genome with other values are "other". So is a short table of small values that
    names no genes, since nothing says that they are logs. The rest, and any single cells, is expression.
    """
    if share_of_probes(ids) >= 0.2:
        return "methylation"
    finite = values[np.isfinite(values)]
    if not finite.size:
        return "rna"
    if np.mean((finite >= -0.1) & (finite <= 1.1)) > 0.99 and (finite.mean() > 0.1 or not are_genes()):
        return "methylation"
    low, high = finite.min(), finite.max()
    if share(ids, _LOCUS) >= 0.5:
        return "methylation" if low >= 0 and high <= 100 and np.mean(finite > 70) > 0.1 else "other"
    like_cells = values.shape[1] >= _MANY_CELLS and np.mean(finite == 0) >= 0.5
    small = features < _SHORT and low >= 0 and high <= HIGHEST_LOG
    return "other" if small and not like_cells and not are_genes() else "rna"
