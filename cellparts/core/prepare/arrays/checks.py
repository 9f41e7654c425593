"""The measurements that an array's quality is judged by, and which arrays come from one person."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from ..quality import MOST_FAILED_PROBES
from .controls import control_ratios
from .funnorm import median_log2
from .histogram import Histogram
from .signals import Signals

UNDETECTED_ABOVE = 0.01
"""The detection p-value by which an array's failed probes are counted, whatever is masked."""

FEMALE_BELOW = -2
_SAME_PERSON_BELOW = 0.15
"""Mean difference in SNP betas. It is 0.04–0.07 within a person, tumour included, and 0.22–0.38 between."""
_FEWEST_SNPS = 20
_LEAST_GENOTYPE_SPREAD = 0.2


def measure_array(signals: Signals) -> dict[str, float | str | None]:
    """One row of ``Samples.quality``, from the raw signals of the whole array."""
    probes = signals.probes
    medians = [Histogram.of(counts).median for counts in signals.tallies.sum(axis=1)]
    methylated, unmethylated = np.log2(np.maximum(medians, 1))
    # A woman's Y probes fail for a good reason, so they are not counted.
    failed = signals.undetected(UNDETECTED_ABOVE)
    failures = np.count_nonzero(failed) - np.count_nonzero(failed[probes.on_y])
    x_signal, y_signal = median_log2(signals.total[probes.on_x]), median_log2(signals.total[probes.on_y])
    failed_share = failures / max(len(failed) - len(probes.on_y), 1)
    # On a failed array X sinks to the background too, which would read as male.
    gap = y_signal - x_signal if failed_share <= MOST_FAILED_PROBES else np.nan
    return {
        "methylated_signal": methylated,
        "unmethylated_signal": unmethylated,
        "failed_probes": failed_share,
        "x_signal": x_signal,
        "y_signal": y_signal,
        "predicted_sex": None if np.isnan(gap) else "female" if gap < FEMALE_BELOW else "male",
        **control_ratios(signals),
    }


def people(snp_betas: pd.DataFrame) -> pd.Series:
    """Number the people behind samples × SNP betas, from 1. A sample without clear genotypes has none.

    Failed arrays all read about 0.5, and would otherwise look like one person.
    """
    clear = (snp_betas.count(axis=1) >= _FEWEST_SNPS) & (snp_betas.std(axis=1) > _LEAST_GENOTYPE_SPREAD)
    betas = snp_betas[clear].to_numpy(float)
    alike = np.zeros((len(betas), len(betas)), bool)
    for row, own in enumerate(betas):
        differences = np.abs(betas[:row] - own)
        shared = (~np.isnan(differences)).sum(axis=1)
        close = np.nansum(differences, axis=1) < _SAME_PERSON_BELOW * shared
        alike[row, :row] = close & (shared >= _FEWEST_SNPS)
    numbers = connected_components(alike, directed=False)[1] + 1.0
    return pd.Series(numbers, snp_betas.index[clear]).reindex(snp_betas.index)
