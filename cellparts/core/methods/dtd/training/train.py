"""DTD (Görtler et al. 2018): learn how much each gene or CpG should count, from known mixtures."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ....builders.references import ReferenceOptions, ReferenceSource
from ....builders.single_cells import load_profiles_or_cells
from ....io.sheets import SheetSource
from ....model import (
    Cells,
    InputError,
    LimitError,
    Option,
    Panel,
    Progress,
    Provenance,
    Samples,
    portion,
    silent,
)
from ....model.messages import count, listing
from ....pipeline import estimate
from ....stats.metrics import pearson, rmse
from ..tables import DtdWeights
from .fista import Objective, cross_validate, fista
from .mixtures import FromCells, FromProfiles, from_cells, from_profiles

FEATURES = Option("features", 500, "How many genes or CpGs are weighed.", bounds=(20, 20_000))
MIXTURES = Option("mixtures", 1000, "How many mixtures are made for training.", bounds=(50, 20_000))
START = Option(
    "start", "variance", "Start from inverse variances, or from equal weights.", choices=("variance", "equal")
)
SEED = Option("seed", 0, "The same seed gives the same model.")

MOST_VALUES = 20_000_000

_TEST_MIXTURES = 300
# Another protocol reads each gene higher or lower by a factor, with about this spread in natural logs.
# Weights that are learned without it lean on a few genes, and fail on real bulk samples.
_PLATFORM = 0.5
_AS_GOOD = 0.002  # in mean correlation


def train_dtd(
    reference: ReferenceSource,
    labels: SheetSource | None = None,
    *,
    single_cells: bool = False,
    features: int = 500,
    mixtures: int = 1000,
    sparse: bool = False,
    hidden: Collection[str] = (),
    leave_out: Collection[str] = (),
    start: str = "variance",
    name: str = "dtd",
    seed: int = 0,
    progress: Progress = silent,
    **reading: Unpack[ReferenceOptions],
) -> Panel:
    """Train a panel with a weight for each feature. It runs with the method "dtd", and gives fractions.

    It is first trained without a third of the donors and tested on mixtures of theirs, then trained
    on everyone. Its ``tables`` hold "accuracy" (from that test), "held_out" (the shares behind it),
    "weights", "convergence" and, if ``sparse``, "sparsity".

    Args:
        reference: single cells (``Cells``, "lung", "pbmc", h5ad or 10x files), or pure profiles of
            methylation or RNA (a ``Reference``, its name, files or a DataFrame).
        labels: a label sheet or Series, where the reference has no labels of its own.
        single_cells: a plain table holds single cells, even if it is not mostly zeros.
        sparse: choose an L1 penalty by cross-validation, and drop the features that it zeroes.
        hidden: types that are mixed in but not estimated. The shares are then among the others.
        leave_out: labels that are not to be used at all.
        start: "variance" starts each weight at one over the feature's unexplained variance.
        reading: further arguments of ``read_cells`` or ``read_reference``.

    Raises:
        CellpartsError: the input cannot give a model; the message says why.
    """
    given = {FEATURES: features, MIXTURES: mixtures, START: start, SEED: seed}
    settings: dict[str, Any] = {option.name: option.parse(value) for option, value in given.items()}
    if settings["features"] * settings["mixtures"] > MOST_VALUES:
        raise LimitError(f"Features × mixtures may be at most {MOST_VALUES:,}. Lower either.")
    hidden, leave_out = ([names] if isinstance(names, str) else names for names in (hidden, leave_out))
    data = load_profiles_or_cells(
        reference, labels, single_cells=single_cells, progress=portion(progress, 0, 0.2), **reading
    )
    source, notes = (
        from_cells(data, hidden, leave_out)
        if isinstance(data, Cells)
        else from_profiles(data, hidden, leave_out)
    )

    tested, held = None, None
    penalty = None if sparse else 0.0  # None is chosen once, by the first training
    reached = 0.9 if sparse else 0.6  # the progress when the trial is done
    try:
        training, testing, held = source.split(settings["seed"])
    except InputError:
        reached = 0.2
        notes.append("Some type has too few donors or cells to hold any out, so the accuracy is unknown.")
    else:
        trial, penalty = _train(training, penalty, progress=portion(progress, 0.2, reached), **settings)
        tested = _tested(trial, testing, settings["seed"])
    panel, penalty = _train(source, penalty, progress=portion(progress, reached, 1), **settings)
    if tested and tested.accuracy is not None:
        # The final model's weights replace the trial's; the record of the trial's test stays.
        panel = panel.with_tables(tested, DtdWeights.of(panel))
        if len(untested := panel.centroids.columns.difference(tested.accuracy.index)):
            notes.append(f"{listing(untested)} had too few cells or donors to be tested.")
    if source.hidden:
        notes.append(
            f"{listing(source.hidden)} were mixed in but are not estimated: shares are among the rest."
        )
    data = source.data
    kind = "single cell" if isinstance(data, Cells) else "profile"
    return replace(
        panel,
        name=name,
        title=f"{name}: DTD weights for {len(panel.cell_types)} types" + ", simulated" * data.simulated,
        provenance=Provenance(
            source=f"DTD on {count(len(data.sheet), kind)} of {data.name}",
            citation="Görtler et al. 2018",
            simulated=data.simulated,
            settings={
                "strategy": "dtd",
                **settings,
                "penalty": penalty,
                "tested_on": held,
                "reference": data.name,
                "profiles": [] if isinstance(data, Cells) else list(data.sheet.index),
            },
            notes=tuple(notes),
        ),
    )


def _train(
    source: FromCells | FromProfiles,
    penalty: float | None,
    *,
    features: int,
    mixtures: int,
    start: str,
    seed: int,
    progress: Progress,
) -> tuple[Panel, float]:
    """A weighted panel, and its penalty: the one given or, for None, the sparsest that does well."""
    progress(0, "Making training mixtures")
    panel = source.signature(features)
    centroids, sparsity = panel.centroids, None
    if centroids.shape[1] < 2 or np.linalg.matrix_rank(centroids) < centroids.shape[1]:
        raise InputError(
            f"{count(len(centroids), 'feature')} of {source.data.name} cannot tell "
            f"{listing(centroids.columns)} apart. Use more features, or merge the types that are alike."
        )
    mixed = source.mixtures(centroids.index, mixtures, "training", seed)
    x, y, truth = centroids.to_numpy(), mixed.values.to_numpy(), mixed.signal[centroids.columns].to_numpy().T
    if panel.modality == "rna":
        y = y * np.random.default_rng(seed).lognormal(-(_PLATFORM**2) / 2, _PLATFORM, y.shape)
    scale = np.ones((len(x), 1))
    if start == "variance":
        scale = np.sqrt(((y - x @ truth) ** 2).mean(axis=1, keepdims=True))
        scale += 0.1 * np.median(scale) + 1e-12
    x, y = x / scale, y / scale
    if penalty is None:
        penalties, losses, kept = cross_validate(x, y, truth, portion(progress, 0.05, 0.95))
        sparsity = pd.DataFrame({"penalty": penalties, "held_out_loss": losses, "features": kept})
        sparsest = np.where(losses <= losses.min() + _AS_GOOD, kept, np.inf).argmin()
        penalty, progress = float(penalties[sparsest]), portion(progress, 0.95, 1)
    with threadpool_limits(1):  # on products this small, BLAS threads mostly wait for one another
        learned, path = fista(Objective(x, y, truth), penalty, portion(progress, 0.2, 1))

    weights = pd.DataFrame({"weight": learned, "start": 1.0}, centroids.index) / scale**2
    pull = weights["weight"] * centroids.var(axis=1)
    weights = (weights / weights.mean()).assign(
        influence=pull / pull.sum(),
        marks=centroids.sub(centroids.median(axis=1), axis=0).abs().idxmax(axis=1),
    )
    convergence = pd.DataFrame({"iteration": range(len(path)), "loss": path})
    kept_centroids = centroids[learned > 0] if penalty else centroids
    tables = DtdWeights(weights=weights, convergence=convergence, sparsity=sparsity)
    return replace(panel, centroids=kept_centroids, method="dtd").with_tables(tables), penalty


def _tested(panel: Panel, testing: FromCells | FromProfiles, seed: int) -> DtdWeights:
    """The panel's tables, with how it does on held-out mixtures: before and after training."""
    weights = DtdWeights.of(panel).weights
    mixed = testing.mixtures(panel.centroids.index, _TEST_MIXTURES, "testing", seed)
    samples = Samples(values=mixed.values.rename(columns=str), modality=panel.modality)
    truth = mixed.cells[panel.centroids.columns].set_axis(samples.values.columns)
    shares = {"truth": truth.div(truth.sum(axis=1), axis=0)}
    for stage, weight in (("before", 1.0), ("start", weights["start"]), ("after", weights["weight"])):
        weighted = panel.with_tables(DtdWeights(weights=weights.assign(weight=weight)))
        shares[stage] = estimate(samples, weighted)[0]
    accuracy = {
        f"{figure}_{stage}": [metric(shares[stage][label], shares["truth"][label]) for label in truth]
        for figure, metric in (("r", pearson), ("rmse", rmse))
        for stage in ("before", "start", "after")
    }
    held_out = pd.DataFrame({stage: table.stack() for stage, table in shares.items()})
    return replace(
        DtdWeights.of(panel),
        accuracy=pd.DataFrame(accuracy, truth.columns.rename("cell_type")),
        held_out=held_out.rename_axis(["mixture", "cell_type"]).reset_index(),
    )
