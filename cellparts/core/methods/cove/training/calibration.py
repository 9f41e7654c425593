"""How wrong COVE is on donors that it has not seen, measured while its panel is built."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from ....model import Array, Panel, Progress
from ....parallel import in_parallel
from ....simulate.donors import by_likeness
from ..fit import RawFit, fit_block
from ..model import Rows, read_model
from ..tables import Calibration

Individuals = Mapping[str, Array]
"""By cell type, individuals × features."""

_FOLDS, _EVEN, _UNEVEN = 5, 32, 16  # mixtures in each fold
_UNEVEN_CONCENTRATION = 0.3  # of the Dirichlet distribution; in a real sample a type or two dominate
_SPILL_RIDGE, _SIGNAL_RIDGE = 8, 1
_ABSENT = 0.15  # the chance that a mixture lacks a given type
_NOISE = 0.01
_COVERED = 0.915  # for 90% of new samples, since the slopes were fitted to these mixtures
_OWN_WEIGHT = 0.6  # of a type's own errors against all types', when every fold has tested it


def calibrate(
    individuals: Individuals,
    donors: Mapping[str, np.ndarray],
    features: pd.Index,
    learn: Callable[[Individuals], Panel],
    tumour: str | None,
    progress: Progress,
) -> Calibration:
    """The panel's calibration tables, from mixtures of donors that ``learn`` is not shown."""
    folds = {name: by_likeness(donors[name], block, _FOLDS) for name, block in individuals.items()}
    trial = partial(_mix_and_fit, individuals, folds, features, learn)
    trials = in_parallel(trial, range(_FOLDS), progress, "Calibrating on held-out donors", local=True)
    truth, rows = (np.vstack(parts) for parts in zip(*trials, strict=True))
    truth, raw = truth[~np.isnan(rows[:, 0])], RawFit.of(rows[~np.isnan(rows[:, 0])])

    usual_errors, usual_outward = np.median(raw.errors, axis=0), float(np.median(raw.outward))
    error, roots, types = raw.shares - truth, np.sqrt(raw.shares), list(individuals)
    sizes = np.log(np.abs(error) / raw.uncertainty(usual_errors, np.zeros((len(types),) * 2)) + 1e-6)
    spill = _ridge_slopes(roots, (sizes - np.median(sizes, axis=0)).clip(-1.5, 3), _SPILL_RIDGE)
    centre = np.exp(-roots.mean(axis=0) @ spill)  # so that the types' ratios can be pooled
    uncertainty = centre * raw.uncertainty(usual_errors, spill)
    ratios = np.where(truth > 0, np.abs(error) / uncertainty, np.nan)
    tested = np.array([len(set(fold)) for fold in folds.values()])
    pooled = np.nanquantile(ratios[:, tested > 1], _COVERED)
    weight = _OWN_WEIGHT * (tested - 1) / (_FOLDS - 1)
    reach = np.sqrt(weight * np.nanquantile(ratios, _COVERED, axis=0) ** 2 + (1 - weight) * pooled**2)

    # A missing tumour lands on a variable type, which would excuse it; so one rule heeds the tumour alone.
    signal = np.log(raw.unknown_signal(usual_outward, np.zeros((len(types), 1)))[:, 0] + 1e-9)
    is_tumour = np.array([name == tumour for name in types])
    expected = np.column_stack(
        [_ridge_slopes(raw.shares * heeded, signal, _SIGNAL_RIDGE) for heeded in (True, is_tumour)]
    )
    expected += np.quantile(signal[:, None] - raw.shares @ expected, 0.95, axis=0)
    fit = {
        "features": np.median(raw.features),
        "outward": usual_outward,
        "foreign": np.quantile(raw.unknown_signal(usual_outward, expected), 0.95),
    }
    by_type = {
        "errors": usual_errors,
        "reach": centre * reach,
        "by_types": expected[:, 0],
        "by_tumour": expected[:, 1],
    }
    return Calibration(
        calibration=pd.DataFrame(by_type, types),
        spill=pd.DataFrame(spill, types, types),
        fit=pd.DataFrame(fit, ["usual"]),
    )


def _ridge_slopes(x: Array, y: Array, ridge: float) -> Array:
    x = x - x.mean(axis=0)
    return np.linalg.solve(x.T @ x + ridge * np.eye(x.shape[1]), x.T @ y)


def _mix_and_fit(
    individuals: Individuals,
    folds: Mapping[str, Rows],
    features: pd.Index,
    learn: Callable[[Individuals], Panel],
    number: int,
) -> tuple[Array, Array]:
    """True shares and raw figures of one fold's mixtures. A type's only profile has to play both parts."""
    random, types = np.random.default_rng(number), len(individuals)
    held = {name: fold == number % (fold.max() + 1) for name, fold in folds.items()}
    panel = learn(
        {name: block if held[name].all() else block[~held[name]] for name, block in individuals.items()}
    )
    model, order = read_model(panel)
    rows = features.get_indexer(panel.centroids.index[order[: model.budget]])
    truth = np.vstack(
        [
            random.dirichlet(np.ones(types), _EVEN),
            random.dirichlet(np.full(types, _UNEVEN_CONCENTRATION), _UNEVEN),
        ]
    )
    absent = random.random(truth.shape) < _ABSENT
    truth[absent & ~absent.all(axis=1, keepdims=True)] = 0
    truth /= truth.sum(axis=1, keepdims=True)
    y = random.normal(0, _NOISE * model.betas, (len(truth), len(rows)))
    for share, (name, block) in zip(truth.T, individuals.items(), strict=True):
        y += share[:, None] * block[np.ix_(random.choice(np.flatnonzero(held[name]), len(truth)), rows)]
    return truth, fit_block(model.cut(len(rows)), y)
