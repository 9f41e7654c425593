"""Transfer (scDeconv's epDeconv, Liu 2022): learn to read from methylation what RNA says of a sample."""

import numpy as np
import pandas as pd

from ....builders.references import ReferenceSource
from ....io.fractions import FractionSource
from ....io.samples import Sources
from ....io.upload import Source
from ....model import Array, InputError, Modality, Option, Panel, Progress, Provenance, portion, silent
from ....model.messages import count, listing
from ....panels.library import PanelSource
from ....stats.metrics import pearson, rmse
from .. import cautions, project_on_components
from ..tables import TransferModel
from .ensemble import Ensemble, agreement, fit_ensemble
from .inputs import Pairs, pair_up, read_features, rna_side

LEARNERS = Option("learners", 10, "How many learners the ensemble has.", bounds=(3, 100))
LEAST_AGREEMENT = Option(
    "least_agreement", 0.6, "The out-of-sample correlation that the ensemble must reach.", bounds=(-1, 1)
)
SEED = Option("seed", 0, "The same seed gives the same model.")

_MOST_COMPONENTS = 40
_FOLDS = 5
_SUSPECT = 4  # times the median sample's error


def train_transfer(
    samples: Sources,
    expression: Sources | None = None,
    reference: PanelSource | ReferenceSource | None = None,
    *,
    fractions: FractionSource | None = None,
    method: str | None = None,
    genes: Source | pd.DataFrame | pd.Series | None = None,
    modality: Modality | None = None,
    learners: int = 10,
    least_agreement: float = 0.6,
    name: str = "transfer",
    seed: int = 0,
    progress: Progress = silent,
) -> Panel:
    """Train a model that gives an RNA reference's cell types from methylation alone. Use it as a panel.

    Its ``tables`` hold "accuracy" (each type's out-of-sample agreement with the RNA side), "targets"
    and "predictions" (the shares behind that), "weights" (learners × types) and "chosen" (each
    probe's or gene's effect on each type, per standard deviation).

    Args:
        samples: methylation, or any other table of features × samples, such as ATAC peaks.
        expression: the same samples' expression, under the same names.
        reference: an RNA panel (name, file or ``Panel``), single ``Cells``, or a ``Reference``.
        fractions: in place of those two, the samples' shares: a file, DataFrame or ``Result``.
        method: how to deconvolve the expression; by default the panel's own method, or else dwls.
        genes: average probes into genes by this table, or by the catalogue's "probe-genes".
        modality: "methylation" or "other", if it is not to be detected.
        least_agreement: the correlation to reach on samples that the learners did not see.

    Raises:
        CellpartsError: the input cannot be used, or the two sides do not agree; the message says why.
    """
    learners, seed = int(LEARNERS.parse(learners)), int(SEED.parse(seed))
    least_agreement = float(LEAST_AGREEMENT.parse(least_agreement))
    measured = read_features(samples, modality, portion(progress, 0, 0.2))
    shares = rna_side(expression, reference, fractions, method, portion(progress, 0.2, 0.4))
    pairs = pair_up(measured, shares, genes)
    offered = pairs.values
    if pairs.genes is not None:
        offered = offered.loc[pairs.genes.index].groupby(pairs.genes.to_numpy()).mean()
    ensemble = fit_ensemble(
        offered.to_numpy(),
        pairs.shares.to_numpy(),
        learners=learners,
        least_agreement=least_agreement,
        seed=seed,
        progress=portion(progress, 0.4, 1),
    )
    overall = agreement(ensemble.out_of_sample, pairs.shares.to_numpy())
    chose = any(len(learner.features) for learner in ensemble.learners)
    if len(ensemble.learners) < learners or overall < least_agreement or not chose:
        raise InputError(
            f"No model was made: {measured.name} does not predict the shares from the RNA side. On samples "
            f"that it had not seen, agreement was {overall:.2f}, where {least_agreement:g} is needed, and "
            f"{len(ensemble.learners)} of {ensemble.attempts} attempts passed. Check that each name "
            f"means the same sample on both sides. If so, {len(pairs.shares)} pairs are too few, or the RNA "
            "reference does not suit this tissue."
        )
    tables = _accuracy(ensemble, pairs.shares) | _coefficients(ensemble, offered, pairs)
    tables["components"], distance = _principal_components(pairs.values, tables["features"])
    effects = tables.pop("effects")
    model = TransferModel(**tables)
    simulated = measured.simulated or shares.simulated
    source = shares.result
    return Panel(
        name=name,
        title=f"{name}: transfer model of {effects.shape[1]} types{', simulated' if simulated else ''}",
        centroids=effects,
        modality=measured.modality,
        kind="model",
        method="transfer",
        tables=model.stored(),
        tree={} if source is None else dict(source.panel.tree),
        tissue=None if source is None else source.panel.tissue,
        platform=measured.platform,
        provenance=Provenance(
            source=f"Trained on {count(len(pairs.shares), 'paired sample')} of {measured.name}",
            citation="Liu 2022",
            simulated=simulated,
            settings={
                "strategy": "transfer",
                "rna_side": shares.name if source is None else f"{source.method} on {source.panel.name}",
                "unit": "cells" if source is None else source.unit,
                "learners": learners,
                "attempts": ensemble.attempts,
                "agreement": overall,
                "distance": distance,
                "seed": seed,
            },
            notes=(*pairs.notes, *cautions(model.accuracy, overall), *_suspects(model)),
        ),
    )


def _accuracy(ensemble: Ensemble, shares: pd.DataFrame) -> dict[str, pd.DataFrame]:
    predictions = pd.DataFrame(ensemble.out_of_sample, shares.index, shares.columns)
    predictions = predictions.div(predictions.sum(axis=1), axis=0)
    figures = {
        "r": predictions.apply(lambda column: pearson(column, shares[column.name])),
        "rmse": predictions.apply(lambda column: rmse(column, shares[column.name])),
        "lowest": shares.min(),
        "highest": shares.max(),
    }
    accuracy = pd.DataFrame(figures).rename_axis("cell_type")
    return {"accuracy": accuracy, "predictions": predictions, "targets": shares}


def _coefficients(ensemble: Ensemble, offered: pd.DataFrame, pairs: Pairs) -> dict[str, pd.DataFrame]:
    """The learners on standardised probes. A gene's coefficient is shared among its probes."""
    types, number = pairs.shares.columns, len(ensemble.learners)
    used = np.unique(np.concatenate([learner.features for learner in ensemble.learners]))
    raw = np.zeros((len(used), number, len(types)))
    for position, learner in enumerate(ensemble.learners):
        raw[np.searchsorted(used, learner.features), position] = learner.coefficients
    weights = np.array([learner.weights for learner in ensemble.learners])
    weights /= weights.sum(axis=0)

    def effects(coefficients: pd.DataFrame) -> pd.DataFrame:
        by_learner = coefficients.to_numpy().reshape(len(coefficients), *weights.shape)
        return pd.DataFrame((by_learner * weights).sum(axis=1), coefficients.index, types)

    names = pd.Index([f"learner {position + 1}" for position in range(number)], name="learner")
    columns = [f"{learner}: {label}" for learner in names for label in types]
    table = pd.DataFrame(raw.reshape(len(used), -1), offered.index[used], columns)
    chosen = effects(table.mul(offered.iloc[used].std(axis=1), axis=0))
    if pairs.genes is not None:
        genes = pairs.genes[pairs.genes.isin(table.index)]
        table = table.div(genes.value_counts(), axis=0).loc[genes].groupby(genes.index).sum()
    values = pairs.values.loc[table.index]
    features = pd.DataFrame({"mean": values.mean(axis=1), "sd": values.std(axis=1)})
    shift = (features["mean"] @ table).to_numpy().reshape(weights.shape)
    table = table.mul(features["sd"], axis=0)
    importance = np.linalg.norm(effects(table), axis=1)
    return {
        "features": features.assign(importance=importance / importance.sum()),
        "coefficients": table,
        "intercepts": pd.DataFrame(
            shift + [learner.intercept for learner in ensemble.learners], names, types
        ),
        "weights": pd.DataFrame(weights, names, types),
        "effects": effects(table),
        "chosen": chosen.rename_axis("feature" if pairs.genes is None else "gene"),
    }


def _principal_components(values: pd.DataFrame, features: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """The training samples' main components, and the distance that 95% of unseen ones stay under."""
    sd = features["sd"].to_numpy()
    z = (values.loc[features.index].T - features["mean"]).to_numpy() / sd
    number = max(1, min(_MOST_COMPONENTS, len(z) // 4, z.shape[1] // 4))

    def components(rows: Array) -> Array:
        _, directions = np.linalg.eigh(rows @ rows.T)
        return rows.T @ directions[:, ::-1][:, :number] / np.sqrt(len(rows))

    fold_of = np.arange(len(z)) % _FOLDS
    distances = [
        project_on_components(components(z[fold_of != fold]), z[fold_of == fold], sd)[1]
        for fold in range(_FOLDS)
    ]
    table = pd.DataFrame(components(z), features.index, [f"PC{index + 1}" for index in range(number)])
    return table, max(float(np.quantile(np.concatenate(distances), 0.95)), 1e-3)


def _suspects(model: TransferModel) -> list[str]:
    error = (model.predictions.dropna() - model.targets).dropna().abs().sum(axis=1)
    far = error[error > max(_SUSPECT * error.median(), 0.2)].sort_values(ascending=False).index
    return [f"The two sides of {listing(far, 10)} disagree: check their pairing."] if len(far) else []
