"""What a panel that was built for COVE holds beside its centroids and spread."""

import pandas as pd

from ...model import PanelTables


class LearntVariation(PanelTables):
    """How individuals differ from their type's mean. Each table has one row for each feature.

    Attributes:
        rank: the column "rank" orders the features, the most useful first.
        factors: the main directions of variation, in columns named by cell type and number.
        tumour: the chance of each beta level in a tumour, in columns named by the level.
    """

    described_as = "variation learnt from individuals"
    prefix = "cove_"
    rank: pd.DataFrame
    factors: pd.DataFrame | None = None
    tumour: pd.DataFrame | None = None


class Calibration(PanelTables):
    """How wrong COVE was on mixtures of donors that the panel had not seen.

    Attributes:
        calibration: by cell type, its usual error, how far its interval reaches, and the unknown
            signal that it is expected to cause.
        spill: cell types × cell types: how much one type's share widens another's interval.
        fit: the row "usual" has the number of features and the misfit of those mixtures.
    """

    described_as = "calibration"
    prefix = "cove_"
    calibration: pd.DataFrame
    spill: pd.DataFrame
    fit: pd.DataFrame
