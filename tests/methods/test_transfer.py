from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import MultiTaskLasso

import cellparts
from cellparts.cli import main
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.methods.transfer.training.lasso import lasso_path
from cellparts.core.model import InputError
from cellparts.core.simulate.genes import probe_genes
from cellparts.core.simulate.ovarian import ovarian_cohort, ovarian_pairs
from cellparts.core.stats.metrics import pearson, rmse

BETAS, _, SHARES = ovarian_pairs(100)
COHORT, TRUTH = ovarian_cohort()


@pytest.fixture(scope="module")
def model():
    return cellparts.train_transfer(BETAS, fractions=SHARES)


def run(values, model):
    return cellparts.deconvolve(replace(COHORT, values=values), model)


@given(st.integers(0, 999))
def test_the_path_solves_the_multi_response_lasso(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(80, 30)) + random.normal(size=30)
    x -= x.mean(axis=1, keepdims=True)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    y = random.normal(size=(3, 5)) @ x[:5]
    *_, (chosen, coefficients) = lasso_path(x, y, np.array([1, 0.5, 0.1]), tolerance=1e-8)
    alpha = 0.1 * np.linalg.norm(y @ x.T, axis=0).max() / 30
    expected = MultiTaskLasso(alpha, tol=1e-12, max_iter=100_000).fit(x.T, y.T).coef_.T
    ours = np.zeros((80, 3))
    ours[chosen] = coefficients
    np.testing.assert_allclose(ours, expected, atol=1e-5)


def test_the_reported_error_is_that_of_new_samples(model):
    unseen, _, truth = ovarian_pairs(100, seed=1)
    result = cellparts.deconvolve(unseen, model)
    np.testing.assert_allclose(result.fractions.sum(axis=1), 1)
    reported = np.sqrt((model.tables["accuracy"]["rmse"] ** 2).mean())
    assert 0.7 * reported < rmse(result.fractions, truth) < min(1.2 * reported, 0.045)
    assert (result.diagnostics["verdict"] == "ok").mean() > 0.9


def test_order_and_cores_change_nothing(model):
    shuffled = replace(BETAS, values=BETAS.values.sample(frac=1, random_state=0))
    with cellparts.cores(1):
        again = cellparts.train_transfer(shuffled, fractions=SHARES.iloc[::-1])
    pd.testing.assert_frame_equal(again.centroids, model.centroids)


@pytest.mark.parametrize("wrong", [50, 100])
def test_mispaired_samples_are_refused_after_few_attempts(wrong):
    names = list(SHARES.index)
    names[:wrong] = np.roll(names[:wrong], 1)
    with pytest.raises(InputError, match=r"No model was made.* of ([12]\d|30) attempts"):
        cellparts.train_transfer(BETAS, fractions=SHARES.set_axis(names))


def test_one_swapped_pair_is_named():
    first, second = SHARES["Tumour"].idxmin(), SHARES["Tumour"].idxmax()
    swapped = SHARES.rename({first: second, second: first})
    note = cellparts.train_transfer(BETAS, fractions=swapped).provenance.notes[-1]
    assert first in note and second in note


def test_missing_probes_are_predicted_and_said_to_be(model):
    whole, thinned = run(COHORT.values, model), run(COHORT.values.sample(frac=0.6, random_state=0), model)
    assert rmse(thinned.fractions, whole.fractions) < 0.01
    assert (thinned.diagnostics["verdict"] == "check").all()
    assert thinned.diagnostics["predicted_weight"].between(0.25, 0.55).all()
    assert any("were predicted" in note for note in thinned.notes)
    assert not any("were predicted" in note for note in whole.notes)


def test_samples_unlike_the_training_get_no_figures(model):
    values = COHORT.values.iloc[:, :2]
    noise = np.random.default_rng(0).random(len(values))
    result = run(values.assign(flipped=1 - values.iloc[:, 0], noise=noise), model)
    assert list(result.diagnostics["verdict"]) == ["ok", "ok", "unreliable", "unreliable"]
    assert result.fractions.loc[["flipped", "noise"]].isna().all(axis=None)


def test_probes_averaged_into_genes():
    model = cellparts.train_transfer(BETAS, fractions=SHARES, genes=probe_genes())
    assert model.tables["chosen"].index.isin(probe_genes()).all()
    assert rmse(run(COHORT.values, model).fractions, TRUTH) < 0.05


def test_any_table_with_gaps_and_one_given_type():
    peaks = (40 * BETAS.values.iloc[:900] - 20).rename(index="peak-{}".format)
    peaks.iloc[::7, 3] = np.nan
    model = cellparts.train_transfer(peaks, fractions=SHARES[["Tumour"]], modality="other")
    result = cellparts.deconvolve((40 * COHORT.values - 20).rename(index="peak-{}".format), model)
    assert model.cell_types == ["Tumour", "Other"] and np.isfinite(model.tables["weights"]).all(axis=None)
    assert pearson(result.fractions["Tumour"], TRUTH["Tumour"]) > 0.9


@pytest.mark.parametrize(
    ("fractions", "words"),
    [
        (SHARES.iloc[:10], "Only 10 samples"),
        (SHARES.rename(index="other-{}".format).rename(index=lambda name: name[::-1]), "same names"),
        (SHARES * 7, "scores"),
        (SHARES * 0 + 0.1, "nothing to learn"),
        (None, "Give either"),
    ],
)
def test_bad_fractions_name_their_cause(fractions, words):
    with pytest.raises(InputError, match=words):
        cellparts.train_transfer(BETAS, fractions=fractions)


def test_the_command_learns_from_an_rna_reference(tmp_path, monkeypatch):
    monkeypatch.chdir(SAMPLE_DATA / "ovarian_simulated")
    rna = "--expression expression.csv.gz --reference rna_reference.csv.gz --labels rna_reference_labels.csv"
    with pytest.raises(SystemExit) as exit:
        main(["train", "transfer", "betas.csv.gz", *rna.split(), "-o", f"{tmp_path}/model.panel"])
    assert exit.value.code == 0
    result = cellparts.deconvolve(BETAS, tmp_path / "model.panel")
    assert result.simulated and pearson(result.fractions["Tumour"], SHARES["Tumour"]) > 0.9


def test_a_model_from_partly_wrong_pairs_says_that_it_is_rough():
    names = list(SHARES.index)
    names[:20] = np.roll(names[:20], 1)
    model = cellparts.train_transfer(BETAS, fractions=SHARES.set_axis(names), least_agreement=0.4)
    assert any("rough" in note for note in run(COHORT.values, model).notes)
