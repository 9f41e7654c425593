import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.tumour.methylation.tables import Atlas


@pytest.fixture(scope="session")
def tumour_panel():
    return cellparts.load_panel("tumour")


@pytest.fixture(scope="session")
def invented(tumour_panel):
    """Simulated betas of ten tumours and six normals, with the true shares and the tumours' own betas."""
    random = np.random.default_rng(0)
    blood = Atlas.of(tumour_panel).cpgs["blood"].iloc[20_000:23_000].astype(float) / 100
    level, size = blood.to_numpy(), len(blood)
    far_end = np.where(level < 0.5, 0.93, 0.05)
    tissue = level + (far_end - level) * (random.random(size) < 0.2) * random.exponential(0.2, size).clip(
        0, 0.8
    )
    shares = pd.Series([*np.linspace(0.45, 0.9, 10), *[0] * 6], [f"S{number:02}" for number in range(16)])
    switched = random.random((size, 16)) < 0.2
    own = pd.DataFrame(np.where(switched, far_end[:, None], tissue[:, None]), blood.index, shares.index)
    others = level[:, None] + np.outer(tissue - level, random.uniform(0.7, 1, 16))
    betas = own * shares + others * (1 - shares.to_numpy()) + random.normal(0, 0.03, own.shape)
    return betas.clip(0.001, 0.999), shares, own


@pytest.fixture(scope="session")
def kidney_folder(shared):
    return shared / "data" / "methylation" / "tumours_kidney"
