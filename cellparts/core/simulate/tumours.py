"""Tumour samples drawn from DeMix's own model, with every hidden part known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class LogNormalCohort:
    """Simulated genes × samples tables. ``mixed`` is ``shares`` of ``tumour``, and the rest of ``normal``."""

    mixed: pd.DataFrame
    normals: pd.DataFrame
    shares: pd.Series
    tumour: pd.DataFrame
    normal: pd.DataFrame


def log_normal_cohort(
    genes: int,
    samples: int,
    normals: int,
    *,
    change: tuple[float, float] = (0, 2),
    seed: int = 0,
) -> LogNormalCohort:
    """A cohort whose tumours differ from normal tissue by a log2 ``change`` of this mean and spread."""
    random = np.random.default_rng(seed)
    names = pd.Index([f"simgene{number}" for number in range(genes)])
    level = random.normal(7, 1.5, (genes, 1))
    tumour_level = level + random.normal(*change, (genes, 1))
    normal_sd, tumour_sd = random.uniform(0.5, 1.5, (2, genes, 1)) * np.array([0.25, 0.6])[:, None, None]

    def draw(mean: np.ndarray, sd: np.ndarray, number: int, prefix: str) -> pd.DataFrame:
        columns = [f"{prefix}-{index + 1}" for index in range(number)]
        return pd.DataFrame(2 ** random.normal(mean, sd, (genes, number)), names, columns)

    tumour, normal = draw(tumour_level, tumour_sd, samples, "sim"), draw(level, normal_sd, samples, "sim")
    share = pd.Series(random.uniform(0.2, 0.9, samples), tumour.columns)
    others = draw(level, normal_sd, normals, "sim-normal")
    return LogNormalCohort(tumour * share + normal * (1 - share), others, share, tumour, normal)
