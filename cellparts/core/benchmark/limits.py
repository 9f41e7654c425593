"""Detection limits, from mixtures in which one cell type at a time is absent, scarce or alone."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..model import Array, Progress
from ..model.progress import steps
from ..scoring.accuracy import LIMIT_COLUMNS, Score
from ..simulate.compositions import SPIKES, spike_ins


def spike_shares(*, blanks: int, per_share: int, pure: int) -> Array:
    """The share of the spiked type in each mixture: none, then each of twelve shares, then all."""
    return np.repeat([0, *SPIKES, 1], [blanks, *[per_share] * len(SPIKES), pure])


def detection_limits(
    cell_types: Sequence[str],
    backgrounds: pd.DataFrame,
    shares: Array,
    mix_and_score: Callable[[pd.DataFrame, Progress], Mapping[str, Score]],
    progress: Progress,
) -> pd.DataFrame:
    """Background, detection limit and spillover, by protocol and cell type.

    Each type in turn is set to ``shares`` in the ``backgrounds``, and those compositions go to
    ``mix_and_score``. A type that a protocol does not report on its own has NaN.
    """
    by_protocol: dict[str, list[pd.DataFrame]] = {}
    for name, step in steps(cell_types, progress):
        for protocol, found in mix_and_score(spike_ins(backgrounds, name, shares), step).items():
            by_protocol.setdefault(protocol, []).append(found.by_type.reindex([name])[LIMIT_COLUMNS])
    tables = {protocol: pd.concat(rows) for protocol, rows in by_protocol.items()}
    return pd.concat(tables, names=["protocol", "cell_type"]).astype(float)
