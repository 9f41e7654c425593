"""How far to trust DeMix. Any difference from the normals gives a share, so each needs a sign of tumour."""

import numpy as np
import pandas as pd

from ...model import Array
from ..rna.signs import DIVISION_GENES, FEWEST_DIVISION_GENES, expresses_only_blood
from .inputs import Cohort

_ODD = 2.5  # times the typical sample's misfit
_TRACE = 0.05
_MORE_DIVISION = 2  # times the normals' level


def judged(shares: Array, misfit: Array, doubt: str, cohort: Cohort) -> pd.DataFrame:
    """The table of shares. ``doubt`` applies to every sample. DeMix gives no intervals."""
    names = cohort.mixed.columns.rename("sample")
    misfit = misfit / max(float(np.median(misfit)), 1e-9)
    differs, resting = shares >= _TRACE, _rests(cohort)
    blood = expresses_only_blood(cohort.tumours)
    is_blood = np.zeros(len(names), bool) if blood is None else blood.to_numpy()
    is_blood, resting = differs & is_blood, differs & resting
    findings = {
        "It shows no tumour: it can hardly be told from the normal samples.": ~differs,
        "It looks like blood. Unless it holds a blood cancer, what differs is not tumour.": is_blood,
        "Its cells divide little more than the normals', so what differs may not be tumour.": resting,
        "This sample lies far from every mixture of the cohort's tumour and normal.": misfit > _ODD,
        doubt: np.full(len(names), bool(doubt)),
    }
    reasons = [" ".join(text for text, where in findings.items() if where[row]) for row in range(len(names))]
    fine = "A mixture of the cohort's tumour and normal describes it."
    columns = {
        "tumour": shares,
        "normal": 1 - shares,
        "lower": np.nan,
        "upper": np.nan,
        "misfit": misfit,
        "verdict": np.select([is_blood & resting, np.array(reasons) != ""], ["unreliable", "check"], "ok"),
        "reason": [reason or fine for reason in reasons],
    }
    return pd.DataFrame(columns, names)


def _rests(cohort: Cohort) -> np.ndarray:
    """By sample, whether the genes of cell division are near their level in the normals."""
    usual = cohort.normals.reindex(DIVISION_GENES.split()).mean(axis=1)
    usual = usual[usual > 0]
    if len(usual) < FEWEST_DIVISION_GENES:
        return np.zeros(cohort.mixed.shape[1], bool)
    return (cohort.mixed.loc[usual.index].div(usual, axis=0).median() < _MORE_DIVISION).to_numpy()
