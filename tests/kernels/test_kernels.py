"""The shared kernels, against general-purpose solvers and their own optimality conditions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from sklearn.svm import NuSVR

from cellparts.core.kernels.collinearity import prune
from cellparts.core.kernels.huber import huber
from cellparts.core.kernels.least_squares import Design, least_squares
from cellparts.core.methods._svr import NUS, svr_candidates

seeds = st.integers(0, 10_000)


def noisy_problem(seed, types, *, extra=20, alike=0.0, samples=8):
    random = np.random.default_rng(seed)
    features = 2 * types + extra
    x = alike * random.random((features, 1)) + (1 - alike) * random.random((features, types))
    y = random.normal(1 / types, 0.3, (samples, types)) @ x.T + random.normal(0, 0.05, (samples, features))
    y[random.random(y.shape) < 0.1] = np.nan
    return x, y, random.lognormal(size=y.shape)


@given(seeds, st.integers(1, 25), st.sampled_from([0, 0.9, 0.999]), st.sampled_from([1e-6, 1, 1e6]))
def test_weighted_nnls_with_gaps_equals_scipy(seed, types, alike, unit):
    x, y, weights = noisy_problem(seed, types, alike=alike)
    fitted = least_squares(x * unit, y * unit, weights=weights)
    for ours, sample, root in zip(fitted, y, np.sqrt(weights), strict=True):
        held = ~np.isnan(sample)
        assert_allclose(ours, nnls((x * root[:, None])[held], (sample * root)[held])[0], atol=1e-6)


@given(seeds, st.integers(2, 25), st.sampled_from([0, 0.99]), st.sampled_from(["equality", "inequality"]))
def test_constrained_fits_cannot_be_improved(seed, types, alike, constraint):
    x, y, _ = noisy_problem(seed, types, alike=alike)
    shares = least_squares(x, y, constraint=constraint)
    slope = np.nan_to_num(shares @ x.T - y) @ x
    assert shares.min() >= 0
    if constraint == "inequality":  # the remainder is one more share, which costs nothing
        assert shares.sum(axis=1).max() <= 1 + 1e-9
        shares, slope = np.c_[shares, 1 - shares.sum(axis=1)], np.c_[slope, np.zeros(len(y))]
    assert_allclose(shares.sum(axis=1), 1, atol=1e-9)
    assert_allclose((shares * slope).sum(axis=1), slope.min(axis=1), atol=1e-7)


@given(seeds, st.integers(1, 8))
def test_huber_residuals_balance_once_clipped(seed, types):
    x, y, _ = noisy_problem(seed, types, extra=80)
    y[:, :5] += 3
    coefficients, movement = huber(Design(x), y, tolerance=1e-10, rounds=2000)
    residual = y - coefficients @ x.T
    bend = 1.345 / 0.6745 * np.nanmedian(np.abs(residual), axis=1, keepdims=True)
    assert_allclose(np.nan_to_num(residual.clip(-bend, bend)) @ x, 0, atol=1e-6)
    assert not movement.any()


@given(seeds, st.integers(2, 8), st.sampled_from([0.02, 0.3, 1]))
def test_svr_equals_libsvm_run_to_convergence(seed, types, unit):
    random = np.random.default_rng(seed)
    x = unit * random.normal(size=(50, types))
    y = x @ (0.5 + random.random(types)) + 0.3 * unit * random.standard_t(3, 50)
    cost = random.uniform(0.2, 2, 50)
    for ours, nu in zip(svr_candidates(x, y, cost), NUS, strict=True):
        theirs = NuSVR(kernel="linear", nu=nu, tol=1e-7).fit(x, y, sample_weight=cost).coef_[0]
        assert_allclose(ours, theirs.clip(0), atol=2e-4)


@pytest.mark.parametrize("seed", range(5))
def test_pruning_by_updates_equals_pruning_by_pseudo_inverses(seed):
    x, (y,), _ = noisy_problem(seed, 4, extra=150, samples=1)
    pairs = np.column_stack(np.triu_indices(4, 1))
    first, second = x.T[pairs.T]
    telling = np.abs(first - second) / (first + second)
    rows, candidates = np.flatnonzero(~np.isnan(y)), []
    for _ in range(30):
        pair = np.linalg.norm((first - second)[:, rows], axis=1).argmin()
        rows = np.delete(rows, telling[pair, rows].argmin())
        inverse = np.linalg.pinv(x[rows])
        conditions = np.linalg.norm(y[rows]) * np.linalg.norm(inverse, axis=1) / np.abs(inverse @ y[rows])
        candidates.append((conditions.max(), rows.tolist()))
    pruned = prune(x, y, pairs, telling.argsort(axis=1).astype(np.int32), 30)
    assert np.flatnonzero(~np.isnan(pruned)).tolist() == min(candidates)[1]
