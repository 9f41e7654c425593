from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from cellparts.core.model import Panel, Samples


@pytest.fixture(scope="session")
def cohort():
    """cohort(modality, ...) simulates a panel, mixtures and their truth; `.of(values)` gives Samples."""

    def make(modality, *, features=150, types=4, samples=6, noise=1.0, seed=0):
        random = np.random.default_rng(seed)
        shape = (features, types)
        truth = random.dirichlet(np.ones(types), samples)
        jitter = noise * random.normal(size=(features, samples))
        if modality == "methylation":
            x = 0.05 + 0.9 * random.beta(0.4, 0.4, shape)
            y = np.clip(x @ truth.T + 0.02 * jitter, 0, 1)
        else:
            x = np.exp(random.normal(3, 1, (features, 1)) + random.normal(0, 1.2, shape))
            x *= 1e6 / x.sum(axis=0)
            y = x @ truth.T * np.exp(0.03 * jitter)
        rows = [f"{'cg' if modality == 'methylation' else 'gene'}{row:08}" for row in range(features)]
        centroids = pd.DataFrame(x, rows, [f"type {column}" for column in range(types)])
        return SimpleNamespace(
            panel=Panel(name="made", centroids=centroids, spread=0.1 * centroids, modality=modality),
            values=pd.DataFrame(y, rows, [f"s{column}" for column in range(samples)]),
            truth=truth,
            of=lambda values: Samples(values=values, modality=modality),
        )

    return make
