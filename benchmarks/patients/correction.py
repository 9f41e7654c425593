"""Corrected betas, on mixtures of real profiles in which the tumour's own betas are known."""

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.stats.metrics import rmse

from ..data import data_table
from .scores import Rows

_NOISE = 0.015
_DRAWS = 3
_DESIGNS = {
    "25 tumours and 6 normals": (25, 6, {"immune": 2, "stromal": 2, "normal_ep": 1}),
    "25 tumours": (25, 0, {"immune": 2, "stromal": 2, "normal_ep": 1}),
    "25 tumours, in immune cells only": (25, 0, {"immune": 1}),
    "5 tumours": (5, 0, {"immune": 2, "stromal": 2, "normal_ep": 1}),
}


def correction_rows() -> Rows:
    """Each cancer line makes up 30–90% of one sample. The rest is one profile of each kind, drawn anew."""
    profiles = data_table("methylation/cells_carcinoma", "betas.csv.gz")
    kinds = data_table("methylation/cells_carcinoma", "samples.csv")["group"]
    random = np.random.default_rng(11)
    rows: Rows = {}

    def draw(kind: str, size: int, replace: bool = True) -> np.ndarray:
        return profiles[random.choice(kinds.index[kinds == kind], size, replace)].to_numpy()

    for title, (tumours, normals, others) in _DESIGNS.items():
        figures, size = [], tumours + normals
        for _ in range(_DRAWS):
            weights = random.dirichlet(list(others.values()), size).T
            mixed = np.sum([part * draw(kind, size) for kind, part in zip(others, weights, strict=True)], 0)
            own, shares = draw("cancer_ep", tumours, replace=False), random.uniform(0.3, 0.9, tumours)
            mixed[:, :tumours] += shares * (own - mixed[:, :tumours])
            names = [f"S{number}" for number in range(size)]
            noisy = mixed + random.normal(0, _NOISE, mixed.shape)
            betas = pd.DataFrame(noisy.clip(0, 1), profiles.index, names)
            found = cellparts.purity(betas, tumour_betas=True)
            assert found.tumour_betas is not None
            # A tumour that was missed keeps its raw betas.
            corrected = found.tumour_betas.values.reindex(columns=names[:tumours]).fillna(betas)
            raw, left = (
                rmse(it[names[:tumours]].to_numpy().ravel(), own.ravel()) for it in (betas, corrected)
            )
            share_error = rmse(found.shares["tumour"].to_numpy()[:tumours], shares)
            figures.append(
                {"raw": raw, "corrected": left, "ratio": left / raw, "RMSE of shares": share_error}
            )
        rows[title,] = pd.DataFrame(figures).mean().to_dict()
    return rows
