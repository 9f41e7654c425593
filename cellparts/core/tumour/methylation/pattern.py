"""A little tumour in much normal tissue, seen by the changes that the cohort's clear tumours share.

Under about 30% a tumour moves no CpG further than normal tissues differ among themselves. But it moves
hundreds of them the same way as other tumours of its kind do, and their weighted mean shows it.
"""

from dataclasses import dataclass

import numpy as np

from ...model import Array
from .edge import edge_beyond

FAINT = 0.15  # the least share that stands out: normal samples read up to about 0.1
FEWEST_SHARED = 30  # CpGs

_FEWEST_NORMALS, _FEWEST_TUMOURS = 2, 3
_AGREE, _CHANGE, _NOISE = 0.15, 0.1, 0.03  # in beta


@dataclass(frozen=True, eq=False)
class Pattern:
    """The CpGs that the tumours change, with the normal tissue's level and each one's weight in the share.

    Attributes:
        named: the normals were named as such. Otherwise they may all hold some tumour, which is then missed.
    """

    columns: np.ndarray
    normal: Array
    weights: Array
    named: bool

    def share(self, betas: Array) -> Array:
        """Each sample's share of a typical tumour. Its own may have half as many changes, or twice."""
        change = betas.take(self.columns, axis=1) - self.normal
        seen = ~np.isnan(change) @ np.abs(self.weights) / np.abs(self.weights).sum()
        return np.nan_to_num(change) @ self.weights / seen.clip(0.1)


def find_pattern(normals: Array, named: np.ndarray, tumours: Array, blood: Array) -> Pattern | None:
    """From samples × CpGs without gaps. None if there are too few, or the tumours share too little.

    Only CpGs at which the normal tissue reads as blood are used, so that inflammation does not count.
    """
    if len(normals) < _FEWEST_NORMALS or len(tumours) < _FEWEST_TUMOURS:
        return None
    are_named = bool(named.sum() >= _FEWEST_NORMALS)
    pattern, cleanest = None, normals[named] if are_named else normals
    shares = edge_beyond(tumours, blood, cleanest.mean(axis=0))
    for is_clean in (are_named, True):
        normal = cleanest.mean(axis=0)
        change = (tumours - normal).sum(axis=0) / shares.sum()
        columns = np.flatnonzero((np.abs(normal - blood) < _AGREE) & (np.abs(change) > _CHANGE))
        if len(columns) < FEWEST_SHARED:
            return None
        weights = change[columns] / (_NOISE**2 + is_clean * cleanest[:, columns].var(axis=0))
        pattern = Pattern(columns, normal[columns], weights / (weights @ change[columns]), are_named)
        if is_clean:
            break
        # Samples that only look normal may hold a little tumour, so the cleaner half is used.
        cleanest = normals[
            np.argsort(pattern.share(normals))[: max(_FEWEST_NORMALS, (len(normals) + 1) // 2)]
        ]
    return pattern
