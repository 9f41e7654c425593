"""What a DTD model holds beside its centroids."""

import pandas as pd

from ...model import PanelTables


class DtdWeights(PanelTables):
    """The learned weights, and the record of their training.

    Attributes:
        weights: by feature, its ``weight``, the weight at the ``start``, its ``influence`` on the fit,
            and the cell type that it ``marks``.
        convergence: the ``loss`` at each ``iteration``.
        sparsity: each ``penalty`` that was tried, if a sparse model was asked for.
        accuracy: by cell type, r and RMSE on held-out mixtures, before and after training.
        held_out: the true and estimated shares behind ``accuracy``.
    """

    described_as = "weights"
    weights: pd.DataFrame
    convergence: pd.DataFrame | None = None
    sparsity: pd.DataFrame | None = None
    accuracy: pd.DataFrame | None = None
    held_out: pd.DataFrame | None = None
