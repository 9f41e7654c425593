"""What the RNA methods for tumours and gene sets need from a panel, beside its centroids."""

import pandas as pd

from ..model.panel_tables import PanelTables


class CellStates(PanelTables):
    """Finer profiles within the cell types, such as each patient's malignant cells.

    Attributes:
        states: genes × states; each state's shares of its reads.
        state_types: by state, its ``cell_type``.
    """

    described_as = "cell states"
    states: pd.DataFrame
    state_types: pd.DataFrame

    @property
    def types(self) -> pd.Series:
        """The cell type of each column of ``states``."""
        return self.state_types["cell_type"].loc[self.states.columns]


class PooledTumours(PanelTables):
    """What several cancers' single cells have in common. The centroids are their pooled cell types.

    Attributes:
        genes: for each gene that all of them measured: whether it is a ``marker`` of cells around the
            tumour, whether it is in ESTIMATE's ``signature``, and its level in the ``median_tumour``.
        tissue_states: genes × states of one tissue's own reference, if the panel is for a tissue.
        tissue_state_types: by state, its ``cell_type`` among the centroids.
    """

    described_as = "pooled tumour reference"
    prefix = "pooled_"
    genes: pd.DataFrame
    tissue_states: pd.DataFrame | None = None
    tissue_state_types: pd.DataFrame | None = None


class XCellTables(PanelTables):
    """xCell's gene sets, and its corrections for sequencing and for arrays.

    Attributes:
        signatures: a row for each ``gene`` of each ``signature``, with that signature's ``cell_type``.
        sequencing_calibration, array_calibration: by type, the ``power`` and ``calibration`` of its score.
        sequencing_spillover, array_spillover: types × types.
    """

    described_as = "xCell signatures"
    signatures: pd.DataFrame
    sequencing_calibration: pd.DataFrame
    sequencing_spillover: pd.DataFrame
    array_calibration: pd.DataFrame
    array_spillover: pd.DataFrame


class CancerGeneSets(PanelTables):
    """``cancer_sets`` has a row for each ``gene`` of each ``cell_type`` in each ``cancer``."""

    described_as = "gene sets by cancer"
    cancer_sets: pd.DataFrame


class TimerTables(PanelTables):
    """TIMER's purified immune profiles, and the markers that it fits in each cancer.

    Attributes:
        profiles: genes × purified samples.
        profile_types: by purified sample, its ``cell_type``.
        markers: a row for each ``gene`` of each ``cancer``.
    """

    described_as = "TIMER profiles"
    prefix = "timer_"
    profiles: pd.DataFrame
    profile_types: pd.DataFrame
    markers: pd.DataFrame
