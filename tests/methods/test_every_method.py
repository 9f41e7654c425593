"""What holds for every reference-based method, on betas and on expression."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cellparts
from cellparts.core.parallel import in_parallel

ANY_DATA = ["nnls", "cp", "rpc", "cbs", "cibersort", "aric", "refdeconv"]
CASES = [("methylation", name) for name in ANY_DATA] + [
    ("rna", name) for name in [*ANY_DATA, "dwls", "epic", "music"]
]


@pytest.fixture(params=CASES, ids="-".join)
def case(request, cohort):
    modality, method = request.param

    def make(**shape):
        made = cohort(modality, **shape)

        def run(values, panel=made.panel):
            options = {"permutations": 0} if method == "cibersort" else {}
            return cellparts.deconvolve(made.of(values), panel, method, options=options)

        made.run, made.method, made.modality = run, method, modality
        made.shares = lambda *arguments: run(*arguments).fractions[made.panel.cell_types].to_numpy()
        return made

    return make


@pytest.mark.parametrize(("features", "types"), [(300, 2), (400, 6), (700, 25)])
def test_recovers_the_truth(case, features, types):
    made = case(features=features, types=types, samples=3)
    shares = made.shares(made.values)
    assert shares.min() >= 0
    assert_allclose(shares, made.truth, atol=0.04)


def test_one_sample_alone_gets_its_answer_in_the_cohort(case):
    made = case()
    made.values.iloc[::3, 1] = np.nan
    together = made.shares(made.values)
    for number, name in enumerate(made.values):
        assert_allclose(made.shares(made.values[[name]])[0], together[number], atol=1e-7)


def test_each_sample_is_fitted_on_its_own_markers(case):
    """Every row has a gap somewhere, and a gap is the same as a row that the file never had."""
    made = case(features=240)
    rows, columns = np.indices(made.values.shape)
    gappy = made.values.mask(rows % 6 == columns)
    together = made.shares(gappy)
    assert_allclose(together, made.truth, atol=0.05)
    for number, name in enumerate(gappy):
        assert_allclose(made.shares(gappy[[name]].dropna())[0], together[number], atol=1e-7)


def test_row_order_changes_nothing(case):
    made = case()
    centroids = made.panel.centroids.round(1)  # rounded profiles have ties
    panel = replace(made.panel, centroids=centroids)
    backwards = replace(panel, centroids=centroids[::-1], spread=panel.spread[::-1])
    shuffled = made.values.sample(frac=1, random_state=1)
    assert_allclose(made.shares(shuffled, backwards), made.shares(made.values, panel), atol=1e-7)


def test_a_pure_sample_has_exact_zeros(case):
    made = case()
    shares = made.shares(made.panel.centroids)
    assert_array_equal(shares != 0, np.eye(4))
    assert not np.signbit(shares).any()
    assert_allclose(shares, np.eye(4), atol=1e-9)


def test_totals_are_as_stated_for_a_sample_that_is_too_bright(case):
    made = case(noise=0)
    result = made.run(made.values * 1.05)
    free = made.method == "nnls" and made.modality == "methylation"
    assert_allclose(result.fractions.sum(axis=1), 1.05 if free else 1, atol=1e-9)
    assert not free or any("need not add up to 100%" in note for note in result.notes)


def test_samples_that_cannot_be_fitted_do_not_sink_the_rest(case):
    made = case()
    first = made.values["s0"]
    bad = pd.DataFrame({"level": 0.5, "zero": 0.0, "empty": np.nan, "sparse": first[:3]}, index=first.index)
    result = made.run(pd.concat([bad, made.values], axis=1))
    assert result.fractions.loc[list(bad)].isna().all(axis=None)
    assert result.unreliable[list(bad)].all()
    assert_allclose(result.fractions.drop(list(bad)), made.run(made.values).fractions, atol=1e-7)
    assert made.run(bad).fractions.isna().all(axis=None)


def test_a_sample_whose_markers_cannot_tell_two_types_apart_has_no_answer(case):
    made = case()
    centroids = made.panel.centroids.copy()
    centroids.iloc[:100, 1] = centroids.iloc[:100, 0]
    values = centroids @ pd.DataFrame(made.truth.T, centroids.columns, made.values.columns)
    values.iloc[100:, 0] = np.nan
    shares = made.shares(values, replace(made.panel, centroids=centroids))
    assert np.isnan(shares[0]).all()
    assert np.isfinite(shares[1:]).all()


def test_cores_change_nothing_and_kernels_can_travel(case, monkeypatch):
    monkeypatch.setattr("cellparts.core.methods._cohort._BLOCK_VALUES", 1)
    made = case(features=40, types=3, samples=70)
    with cellparts.cores(1):
        serial = made.shares(made.values)

    def by_post(work, *arguments):
        return in_parallel(pickle.loads(pickle.dumps(work)), *arguments)

    monkeypatch.setattr("cellparts.core.parallel.in_parallel", by_post)
    with cellparts.cores(3):
        assert_array_equal(made.shares(made.values), serial)


@pytest.mark.parametrize("method", [name for modality, name in CASES if modality == "rna"])
@pytest.mark.parametrize(("sample_unit", "panel_unit"), [(40, 1), (1e-3, 1), (1e-6, 1e-6)])
def test_the_units_of_expression_do_not_matter(cohort, method, sample_unit, panel_unit):
    made = cohort("rna")
    panel = replace(
        made.panel, centroids=made.panel.centroids * panel_unit, spread=made.panel.spread * panel_unit
    )
    result = cellparts.deconvolve(made.of(made.values * sample_unit), panel, method)
    assert_allclose(result.fractions[panel.cell_types], made.truth, atol=0.04)


@pytest.mark.parametrize(("method", "options"), [("dwls", {}), ("aric", {"unknown": True})])
def test_a_sample_with_hardly_enough_markers_gets_exactly_its_lone_answer(cohort, method, options):
    made = cohort("rna", features=30, types=8, samples=8, noise=30)
    values = made.values.mask(np.random.default_rng(1).random(made.values.shape) < 0.25)

    def shares(names):
        return cellparts.deconvolve(made.of(values[names]), made.panel, method, options=options).fractions

    together = shares(values.columns)
    assert together.notna().all(axis=None)
    np.testing.assert_allclose(together, np.vstack([shares([name]) for name in values]), rtol=0, atol=1e-12)
