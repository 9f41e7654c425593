"""DTD against the same steps on full matrices, and transfer against a loop over scikit-learn."""

import time
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import MultiTaskLassoCV
from threadpoolctl import threadpool_limits

from cellparts.core.methods.dtd.training.fista import Objective, Point, fista
from cellparts.core.methods.dtd.training.mixtures import from_cells
from cellparts.core.methods.transfer.training.ensemble import draw, fit_ensemble
from cellparts.core.model import Array
from cellparts.core.panels.rna import embedded_cells
from cellparts.core.simulate.ovarian import ovarian_pairs
from cellparts.core.stats.metrics import rmse

from .harness import Row, on_one_core, timed

_RECORDED_SECONDS, _RECORDED_ITERATIONS = 75.0, 476
_TIMED_ITERATIONS = 10
_PAIRS, _PROBES, _LEARNERS, _TIMED_LEARNERS = 100, 1500, 10, 2


class FullMatrices(Objective):
    """The formulas as they are printed: Γ is a genes × genes matrix, and every trial step is a fresh fit."""

    def at(self, weights: Array) -> Point:
        moment = self.x.T @ np.diag(weights) @ self.y
        return Point(weights, moment, float(self._losses(weights[None], moment[None])[0]))

    def gradient(self, point: Point) -> Array:
        projection = np.linalg.inv(self.x.T @ np.diag(point.weights) @ self.x) @ self.x.T
        estimate = projection @ np.diag(point.weights) @ self.y
        centred = estimate - estimate.mean(axis=1, keepdims=True)
        length = np.linalg.norm(centred, axis=1, keepdims=True)
        pull = (np.vecdot(centred, self.truth)[:, None] * centred / length**2 - self.truth) / length
        whole = (self.y - self.x @ estimate) @ pull.T @ projection
        return np.minimum(whole.diagonal(), 0) * (1 - 1 / self.y.shape[1])

    def search(self, start: Point, move: Array) -> tuple[int, Point]:
        trials = [self.at(np.maximum(start.weights + step * move, 0)) for step in np.linspace(0, 1, 5)]
        return min(enumerate(trials), key=lambda trial: trial[1].loss)


def measure() -> Iterator[Row]:
    yield from _dtd()
    yield from _transfer()


def _dtd() -> Iterator[Row]:
    cells = embedded_cells("pbmc")
    others = set(cells.labels) - {"T cells CD4 conv", "T cells CD8", "mDC", "NK cells"}
    source, _ = from_cells(cells, (), others)
    centroids = source.signature(1000).centroids
    mixed = source.mixtures(centroids.index, 1000, "training", 0)
    arrays = centroids.to_numpy(), mixed.values.to_numpy(), mixed.signal.to_numpy().T
    work = partial(fista, Objective(*arrays))
    path, ours = work()[1], on_one_core(work, 2)
    job = f"DTD training: 1,000 genes × 1,000 mixtures of 4 types, {len(path) - 1} iterations"
    start = time.perf_counter()
    with threadpool_limits(1):
        full_path = fista(FullMatrices(*arrays))[1]
    full = (time.perf_counter() - start) * (len(path) - 1) / (len(full_path) - 1)
    assert np.allclose(full_path[:_TIMED_ITERATIONS], path[:_TIMED_ITERATIONS])
    yield Row(
        job=job, one_core=ours, against="our NumPy version of the same steps on full matrices", theirs=full
    )
    yield Row(
        job=job,
        one_core=ours,
        against="the DTD package, NOT run here: a recorded 75 s for 476 iterations at this size, pro rata",
        theirs=_RECORDED_SECONDS * (len(path) - 1) / _RECORDED_ITERATIONS,
    )


def _transfer() -> Iterator[Row]:
    betas, _, shares = ovarian_pairs(_PAIRS, seed=100)
    unseen, _, truth = ovarian_pairs(200, seed=101)
    x, new, target = betas.values.to_numpy()[:_PROBES], unseen.values.to_numpy()[:_PROBES], shares.to_numpy()
    work = partial(fit_ensemble, x, target, learners=_LEARNERS, least_agreement=0.6, seed=0)
    ours = [
        one.intercept + new[one.features].T @ one.coefficients for one in work().learners[:_TIMED_LEARNERS]
    ]
    start = time.perf_counter()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        theirs = [_plain_learner(x, target, new, attempt) for attempt in range(_TIMED_LEARNERS)]
    seconds = (time.perf_counter() - start) * _LEARNERS / _TIMED_LEARNERS
    yield timed(
        f"Transfer: {_LEARNERS} learners, {_PAIRS} pairs × {_PROBES:,} probes "
        f"(RMSE {_error(ours, truth):.4f})",
        work,
        repeats=3,
        against=f"MultiTaskLassoCV, 10 folds (RMSE {_error(theirs, truth):.4f}); its time "
        f"is scaled from, and both errors are those of, the first {_TIMED_LEARNERS} learners",
        theirs=seconds,
    )


def _plain_learner(x: Array, shares: Array, new: Array, attempt: int) -> Array:
    """Predictions for ``new``, from the same bootstrap and probes as our learner."""
    probes, times = draw(len(x), len(shares), 0, attempt)
    rows = np.repeat(np.arange(len(shares)), times)
    design = x[probes].T[rows]
    mean, sd = design.mean(axis=0), design.std(axis=0)
    fitted = MultiTaskLassoCV(cv=10, eps=0.01).fit((design - mean) / sd, shares[rows])
    return fitted.predict((new[probes].T - mean) / sd)


def _error(predictions: list[Array], truth: pd.DataFrame) -> float:
    mean = np.clip(predictions, 0, None).mean(axis=0)
    return rmse(mean / mean.sum(axis=1, keepdims=True), truth)
