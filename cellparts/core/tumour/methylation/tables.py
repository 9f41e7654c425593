"""What a panel for the tumour share holds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...model import Array
from ...model.panel_tables import PanelTables

MOST_CPGS = 30_000  # more add time and memory, and no accuracy
FEWEST_CPGS = 200


class Atlas(PanelTables):
    """What is known of each CpG beforehand. A sample is scored on the first ``MOST_CPGS`` that it has.

    ``cpgs`` has the columns ``blood``, the usual beta in blood, and ``tissue_spread``, the interquartile
    range over normal tissues of many kinds (NaN where it is not known). Both are in percentage points.
    """

    described_as = "blood level for each CpG"
    cpgs: pd.DataFrame

    def known(self, features: pd.Index) -> "Cpgs":
        """The CpGs to use, of those that a cohort has."""
        # Arrow compares a few hundred thousand identifiers ten times faster than pandas does.
        present = pc.is_in(
            pa.array(self.cpgs.index, pa.large_string()), pa.array(features, pa.large_string())
        )
        held = self.cpgs.iloc[np.flatnonzero(present)[:MOST_CPGS]]
        blood, spread = held[["blood", "tissue_spread"]].to_numpy(np.float32).T / 100
        return Cpgs(held.index, blood, spread)


@dataclass(frozen=True, eq=False)
class Cpgs:
    """The rows of the atlas that are in use, on the scale of betas."""

    names: pd.Index
    blood: Array
    tissue_spread: Array


class Learned(PanelTables):
    """A cohort to compare later samples with: CpGs × means of a few alike samples, never one person's.

    The names of the columns of ``profiles`` begin with "normal" or "tumour". ``pattern`` has the columns
    ``normal`` and ``weight`` of a ``Pattern``, if the cohort had one.
    """

    described_as = "profiles learned from a cohort"
    prefix = "learned_"
    profiles: pd.DataFrame
    pattern: pd.DataFrame | None = None


class NormalCells(PanelTables):
    """HEpiDISH's first stage: CpGs × normal epithelium, fibroblasts and immune cells."""

    described_as = "profiles of normal cells"
    normal_cells: pd.DataFrame
