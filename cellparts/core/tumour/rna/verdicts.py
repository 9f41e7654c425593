"""How far to trust a tumour share from RNA: its interval, and the reasons to doubt it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...model import Array, Samples
from ...panels.pooled_tumours import EPITHELIUM, TUMOUR
from .share import RESTING

SHARE_ERROR = 0.10
"""The root mean squared error of the tumour share against DNA, over the patients of docs/tumour-rna.md."""

_MINOR_ERROR = 0.9  # that of another type's log odds, against immunofluorescence and flow cytometry
_SMALLEST_SHARE = 0.005
_Z = 1.645
_WHOLE_TABLE, _WIDER = 8000, 1.5  # with fewer genes, the way that they were chosen shifts the ranks
_LOOSE, _UNLIKE, _UNLIKE_IF_FEW = 0.35, 0.25, 0.1  # correlations
_VIEWS_APART = 0.35
_SOME, _MUCH = 0.1, 0.3

# Normal cells that no reference holds, and that are therefore counted with the tumour.
_UNLISTED_CELLS = {
    "fat": "ADIPOQ PLIN1 PLIN4 FABP4 GPD1 CIDEC",
    "liver": "ALB APOA1 APOA2 FGB TTR APOC3",
    "muscle": "ACTA1 CKM MB DES MYL2 TNNC1",
    "nerve": "SNAP25 SYT1 MBP PLP1 NEFL STMN2",
    "pancreatic": "PRSS1 CPA1 CPB1 CTRB1 PNLIP CELA3A",
}
_AMONG_THE_HIGHEST = 0.97


def intervals(measured: pd.DataFrame, types: list[str], error: float = SHARE_ERROR) -> tuple[Array, Array]:
    """The lower and upper ends of each share's 90% interval: samples × types."""
    shares = measured[types].to_numpy()
    reach = _Z * np.where(measured[["genes"]] < _WHOLE_TABLE, _WIDER, 1)
    factor, floored = np.exp(reach * _MINOR_ERROR), np.maximum(shares, _SMALLEST_SHARE)
    lower = shares / (shares + (1 - shares) * factor)
    upper = floored / (floored + (1 - floored) / factor)
    # These two are what the others leave, so their error does not shrink with the share.
    remainder = np.isin(types, [TUMOUR, EPITHELIUM])
    lower, upper = (
        np.where(remainder, shares - reach * error, lower),
        np.where(remainder, shares + reach * error, upper),
    )
    return lower.clip(0, 1), upper.clip(0, 1)


def may_be_normal(measured: pd.DataFrame) -> pd.Series:
    """Where, on a panel without normal epithelium, nothing tells the tumour from normal tissue."""
    return (measured[TUMOUR] > _SOME) & (measured["division"] < RESTING)


def failures(measured: pd.DataFrame) -> dict[int, str]:
    """By row, why a sample's figures should not be used."""
    unlike = measured["fit_r"] < np.where(measured["genes"] < _WHOLE_TABLE, _UNLIKE_IF_FEW, _UNLIKE)
    why = (
        "Its genes are not in the order of any human tissue. Values that were centred or scaled gene by "
        "gene, such as z-scores or ratios to a control, cannot be used."
    )
    blank = "Too few genes were measured, or they all have one value."
    return dict.fromkeys(_rows(unlike), why) | dict.fromkeys(_rows(measured[TUMOUR].isna()), blank)


def doubts(measured: pd.DataFrame, samples: Samples, *, knows_epithelium: bool) -> dict[int, str]:
    """By row, the reasons to check a sample."""
    reasons: dict[int, list[str]] = {}
    for where, reason in _findings(measured, samples, knows_epithelium):
        for row in _rows(where):
            reasons.setdefault(row, []).append(reason)
    return {row: " ".join(found) for row, found in reasons.items()}


def _findings(
    measured: pd.DataFrame, samples: Samples, knows_epithelium: bool
) -> Iterator[tuple[pd.Series, str]]:
    has_tumour = measured[TUMOUR] > _SOME
    yield (
        measured["genes"] < _WHOLE_TABLE,
        f"Fewer than {_WHOLE_TABLE:,} of the reference's genes were measured. If the table was filtered by "
        "level or variance, the share can be out by 0.15 or more.",
    )
    yield measured["fit_r"] < _LOOSE, "The reference describes this sample only loosely."
    yield (
        (measured["by_markers"] - measured["by_signature"]).abs() > _VIEWS_APART,
        "The marker genes and ESTIMATE's genes point to very different shares.",
    )
    yield measured["disputed"] & has_tumour, "The sheet calls it normal, but it shows signs of tumour."
    if knows_epithelium:
        yield (
            measured["malignant"].between(_SOME, 1 - _SOME),
            "Its epithelium is partly like the normal kind, and the split between the two is uncertain.",
        )
        yield (
            (measured[EPITHELIUM] > _MUCH) & ~measured["believed"],
            "Much of it reads as normal epithelium, as a slow tumour of an unusual kind also can.",
        )
    else:
        yield (
            may_be_normal(measured),
            "Few of its cells divide, so what is counted as tumour may be normal tissue. If it is, call it "
            "normal in the sample sheet.",
        )
    values = samples.values
    highest = values.quantile(_AMONG_THE_HIGHEST)
    for kind, markers in _UNLISTED_CELLS.items():
        if len(held := values.index.intersection(markers.split())) >= 3:
            yield (
                has_tumour & (values.loc[held].median() > highest),
                f"It is rich in genes of {kind} cells. Any normal {kind} cells are counted as tumour.",
            )


def _rows(where: pd.Series) -> list[int]:
    return np.flatnonzero(where).tolist()
