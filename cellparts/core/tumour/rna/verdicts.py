"""How far to trust a tumour share from RNA: its interval, and the reasons to doubt it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...model import Array, Samples
from ...model.method import said_of, said_together
from ...panels.pooled_tumours import EPITHELIUM, TUMOUR
from .share import RESTING
from .signs import MATURE_EPITHELIUM, OTHER_TISSUES, rich_in

SHARE_ERROR = 0.10
"""The root mean squared error of the tumour share against DNA, over the patients of docs/tumour-rna.md."""

_MINOR_ERROR = 0.9  # that of another type's log odds, against immunofluorescence and flow cytometry
_SMALLEST_SHARE = 0.005
_Z = 1.645
_WHOLE_TABLE, _WIDER = 8000, 1.5  # with fewer genes, the way that they were chosen shifts the ranks
_LOOSE, _UNLIKE, _UNLIKE_IF_FEW = 0.35, 0.25, 0.1  # correlations
_VIEWS_APART = 0.35
_SOME, _MUCH = 0.1, 0.3


def intervals(measured: pd.DataFrame, types: list[str], error: float = SHARE_ERROR) -> tuple[Array, Array]:
    """The lower and upper ends of each share's 90% interval: samples × types."""
    shares = measured[types].to_numpy()
    reach = _Z * np.where(measured[["genes"]] < _WHOLE_TABLE, _WIDER, 1)
    factor, floored = np.exp(reach * _MINOR_ERROR), np.maximum(shares, _SMALLEST_SHARE)
    lower = shares / (shares + (1 - shares) * factor)
    upper = floored / (floored + (1 - floored) / factor)
    # These two are what the others leave, so their error does not shrink with the share.
    remainder = np.isin(types, [TUMOUR, EPITHELIUM])
    lower = np.where(remainder, shares - reach * error, lower)
    upper = np.where(remainder, shares + reach * error, upper)
    return lower.clip(0, 1), upper.clip(0, 1)


def failures(measured: pd.DataFrame) -> dict[int, str]:
    """By row, why a sample's figures should not be used."""
    unlike = measured["fit_r"] < np.where(measured["genes"] < _WHOLE_TABLE, _UNLIKE_IF_FEW, _UNLIKE)
    why = (
        "Its genes are not in the order of any human tissue. Values that were centred or scaled gene by "
        "gene, such as z-scores or ratios to a control, cannot be used."
    )
    blank = "Too few genes were measured, or they all have one value."
    return said_of(unlike, why) | said_of(measured[TUMOUR].isna(), blank)


class Doubt(NamedTuple):
    """A reason to check some samples, and whether their tumour may be normal, or their epithelium tumour."""

    where: pd.Series
    reason: str
    may_be_normal: bool = False
    may_be_tumour: bool = False


def reasons(found: list[Doubt]) -> dict[int, str]:
    """By row, the reasons to check a sample."""
    return said_together(said_of(doubt.where, doubt.reason) for doubt in found)


def doubts(measured: pd.DataFrame, samples: Samples, *, knows_epithelium: bool) -> Iterator[Doubt]:
    """Each reason to doubt a share, with the samples that it applies to."""
    has_tumour = measured[TUMOUR] > _SOME
    yield Doubt(
        measured["genes"] < _WHOLE_TABLE,
        f"Fewer than {_WHOLE_TABLE:,} of the reference's genes were measured. If the table was filtered by "
        "level or variance, the share can be out by 0.15 or more.",
    )
    yield Doubt(measured["fit_r"] < _LOOSE, "The reference describes this sample only loosely.")
    yield Doubt(
        (measured["by_markers"] - measured["by_signature"]).abs() > _VIEWS_APART,
        "The marker genes and ESTIMATE's genes point to very different shares.",
    )
    yield Doubt(
        measured["disputed"] & has_tumour,
        "The sheet calls it normal, but it shows signs of tumour.",
        may_be_normal=True,
    )
    yield Doubt(
        measured["malignant"].between(_SOME, 1 - _SOME),
        "Its epithelium is partly like the normal kind, and the split between the two is uncertain.",
        may_be_normal=True,
        may_be_tumour=True,
    )
    yield Doubt(
        (measured[EPITHELIUM] > (_MUCH if knows_epithelium else _SOME)) & ~measured["believed"],
        "Its epithelium reads as normal, as a slow tumour of an unusual kind, or a little of any, also can.",
        may_be_tumour=True,
    )
    unlisted = OTHER_TISSUES
    if not knows_epithelium:
        unlisted = unlisted | MATURE_EPITHELIUM
        yield Doubt(
            has_tumour & (measured["division"] < RESTING),
            "Few of its cells divide, so what is counted as tumour may be normal tissue. If it is, call it "
            "normal in the sample sheet.",
            may_be_normal=True,
        )
    for kind, is_rich in rich_in(samples, unlisted).items():
        yield Doubt(
            has_tumour & is_rich,
            f"It is rich in genes of {kind} cells. Any normal {kind} cells are counted as tumour.",
            may_be_normal=True,
        )
