"""A trained model's finding, in one or two sentences."""

from ..methods.dtd.tables import DtdWeights
from ..methods.transfer.tables import TransferModel
from ..model import Panel
from ..model.messages import count


def describe_model(model: Panel) -> str:
    """How well a model from ``train_dtd`` or ``train_transfer`` did on what it had not seen."""
    settings, tables = model.provenance.settings, TransferModel.find(model) or DtdWeights.of(model)
    if tables.accuracy is None:
        return "The weights were learned, but there were too few donors to test them on any."
    mean = tables.accuracy.mean()
    if isinstance(tables, TransferModel):
        return (
            f"On samples that its learners had not seen, the model agrees with the RNA side at r = "
            f"{settings['agreement']:.2f} overall, and {mean['r']:.2f} for the average cell type. It uses "
            f"{count(len(model.centroids), 'probe' if model.modality == 'methylation' else 'feature')}."
        )
    ratio = mean["rmse_after"] / mean["rmse_before"]
    verdict = "" if ratio < 0.95 else " That is no real gain over equal weights."
    if ratio > 1.05:
        verdict = " That is worse: this reference is too small to learn from, so build a plain panel instead."
    return (
        f"On mixtures of {settings['tested_on']}, learned weights take the mean correlation with the truth "
        f"from {mean['r_before']:.3f} to {mean['r_after']:.3f}, and the typical error from "
        f"{100 * mean['rmse_before']:.1f} to {100 * mean['rmse_after']:.1f} percentage points.{verdict}"
    )
