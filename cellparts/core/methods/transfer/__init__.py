"""Running a model that ``train_transfer`` made."""

from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd

from ...kernels.least_squares import Design
from ...model import Array, Fit, Method, Problem
from ...model.messages import listing
from ...model.method import said_of
from ...parallel import by_blocks
from .._cohort import shares
from .tables import TransferModel

_WEAK_AGREEMENT, _GOOD_AGREEMENT = 0.5, 0.8
_UNLIKE, _ALIEN = 1.4, 2.5  # times the distance that the training samples stay under
_MUCH_MISSING = 0.25
_BEYOND_RANGE = 0.15


def project_on_components(components: Array, z: Array, sd: Array) -> tuple[Array, Array]:
    """The nearest blend of the training samples' components to each row of ``z``, and its distance.

    ``z`` is samples × standardised features, with NaN where missing. Features with a small ``sd``
    count less in the distance, since a harmless change of batch moves them by many times that.
    """
    gram, moment = Design(components).normal_equations(z)
    scores = np.linalg.solve(gram + 0.5 * np.eye(components.shape[1]), moment[:, :, None])[:, :, 0]
    nearest = scores @ components.T
    weight = np.minimum(sd, np.quantile(sd, 0.75)) ** 2
    present = np.maximum(~np.isnan(z) @ weight, weight.min())
    return nearest, np.sqrt(np.nan_to_num(z - nearest) ** 2 @ weight / present)


def unlearned_types(accuracy: pd.DataFrame) -> tuple[str, ...]:
    """The cell types whose out-of-sample estimates hardly follow their true shares."""
    return tuple(accuracy.index[~(accuracy["r"] >= _WEAK_AGREEMENT)])


def cautions(accuracy: pd.DataFrame, agreement: float) -> list[str]:
    """What anyone who uses a model with these out-of-sample figures should know."""
    notes = []
    if agreement < _GOOD_AGREEMENT:
        notes.append(
            f"The model is rough (agreement {agreement:.2f}), and pulls shares towards the training mean. "
            "Some of its pairs may be wrong, or too few."
        )
    if weak := unlearned_types(accuracy):
        notes.append(f"The model did not learn {listing(weak, 12)} (r under {_WEAK_AGREEMENT}): ignore them.")
    return notes


def solve(problem: Problem) -> Fit:
    """Each type is the weighted mean of the learners' clipped outputs.

    A linear model needs all its features, so a missing one is predicted from those that the sample
    has. The share of the model's weight that this concerns is reported.
    """
    model, settings = TransferModel.of(problem.panel), problem.panel.provenance.settings
    types = problem.panel.centroids.columns
    held = model.features.index.get_indexer(problem.panel.centroids.index)
    kernel = partial(_predict, model, held)
    fitted = by_blocks(kernel, problem.y, problem.progress)
    fractions, distance, missing = fitted[:, :-2], fitted[:, -2] / settings["distance"], fitted[:, -1]

    known = model.accuracy.loc[types]
    beyond = np.maximum(fractions - known["highest"].to_numpy(), known["lowest"].to_numpy() - fractions)
    doubts: defaultdict[int, list[str]] = defaultdict(list)
    for row in np.flatnonzero(distance > _UNLIKE):
        doubts[int(row)].append(
            f"It is unlike the model's training samples ({distance[row]:.1f} times their distance)."
        )
    for row in np.flatnonzero((beyond > _BEYOND_RANGE).any(axis=1)):
        far = listing(types[beyond[row] > _BEYOND_RANGE])
        doubts[int(row)].append(f"The model never saw such a share of {far}.")
    for row in np.flatnonzero(missing > _MUCH_MISSING):
        doubts[int(row)].append(
            f"{missing[row]:.0%} of the model's weight is on features that it lacks, and that were predicted."
        )
    notes = cautions(known, settings["agreement"])
    if missing.any():
        notes.append(
            f"Missing features, with up to {missing.max():.1%} of the model's weight in a sample, were "
            "predicted from that sample's other features."
        )
    alien = distance > _ALIEN
    return Fit(
        fractions=np.where(alien[:, None], np.nan, fractions),
        statistics={"distance": distance, "predicted_weight": missing},
        doubts={row: " ".join(reasons) for row, reasons in doubts.items()},
        failures=said_of(alien, "Nothing like it was among the model's training samples."),
        notes=tuple(notes),
        ignored_types=unlearned_types(known),
        unit=settings["unit"],
    )


def _predict(model: TransferModel, held: np.ndarray, y: Array) -> Array:
    """Columns: the shares, the distance from the training samples, and the weight that was missing."""
    mean, sd, importance = model.features[["mean", "sd", "importance"]].to_numpy(float).T
    components, coefficients, intercepts, weights = (
        table.to_numpy(float)
        for table in (model.components, model.coefficients, model.intercepts, model.weights)
    )
    z = np.full((len(y), len(mean)), np.nan)
    z[:, held] = (y - mean[held]) / sd[held]
    nearest, distance = project_on_components(components, z, sd)
    missing = np.isnan(z)
    outputs = (np.where(missing, nearest, z) @ coefficients).reshape(len(y), *intercepts.shape) + intercepts
    return np.column_stack([shares((outputs.clip(0) * weights).sum(axis=1)), distance, missing @ importance])


METHOD = Method(
    name="transfer",
    title="Transfer (epDeconv)",
    summary="An ensemble of lasso learners, trained on samples whose composition was known from RNA.",
    citation="Liu 2022",
    solve=solve,
    modalities=("methylation", "other"),
    needs=(TransferModel,),
    fits_whole_panel=True,
    panel_kind="model",
)
