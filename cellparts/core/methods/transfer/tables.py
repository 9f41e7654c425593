"""What a transfer model holds."""

import pandas as pd

from ...model import PanelTables


class TransferModel(PanelTables):
    """An ensemble of linear learners, and how it did on samples that its learners had not seen.

    Attributes:
        features: each probe's training ``mean`` and ``sd``, and its ``importance``.
        components: probes × the training samples' main components, which predict missing probes.
        coefficients: standardised probes × each learner's cell types.
        intercepts, weights: learners × cell types.
        chosen: the effect on each type of the probes or genes that the lasso kept.
        accuracy: by cell type, ``r`` and ``rmse``, and the ``lowest`` and ``highest`` training share.
        predictions, targets: training samples × cell types, from the model and from RNA.
    """

    described_as = "trained learners"
    features: pd.DataFrame
    components: pd.DataFrame
    coefficients: pd.DataFrame
    intercepts: pd.DataFrame
    weights: pd.DataFrame
    chosen: pd.DataFrame
    accuracy: pd.DataFrame
    predictions: pd.DataFrame
    targets: pd.DataFrame
