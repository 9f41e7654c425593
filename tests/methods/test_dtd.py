from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellparts
from cellparts.cli import main
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.methods.dtd.training.fista import Objective, fista
from cellparts.core.model import InputError, Panel, Samples
from cellparts.core.panels.rna import embedded_cells
from cellparts.core.simulate.compositions import compositions
from cellparts.core.simulate.donors import split_donors
from cellparts.core.simulate.ovarian import ovarian_cohort, ovarian_reference, ovarian_rna_reference
from cellparts.core.simulate.pseudobulk import pseudobulks
from cellparts.core.stats.metrics import rmse

SMALL = {"features": 150, "mixtures": 200}


def toy(seed):
    random = np.random.default_rng(seed)
    x, truth = random.gamma(2, size=(25, 3)), random.dirichlet(np.ones(3), 40).T
    noise = random.normal(size=(25, 40)) * random.uniform(0.05, 1, (25, 1))
    return Objective(x, x @ truth + noise, truth), random


@given(st.integers(0, 999))
def test_the_gradient_is_the_clipped_slope_of_the_loss(seed):
    objective, random = toy(seed)
    weights = random.uniform(0.5, 2, 25)
    slope = [
        (objective.at(weights + h).loss - objective.at(weights - h).loss) / 2e-6 for h in 1e-6 * np.eye(25)
    ]
    expected = np.minimum(slope, 0) * 3 * 39 / 40
    np.testing.assert_allclose(objective.gradient(objective.at(weights)), expected, atol=1e-7)


@given(st.integers(0, 999), st.sampled_from([0, 1e-4, 10]))
def test_the_loss_never_rises_and_belongs_to_the_weights(seed, penalty):
    objective, _ = toy(seed)
    weights, path = fista(objective, penalty)
    assert (weights >= 0).all() and (np.diff(path) <= 0).all()
    assert objective.at(weights).loss == pytest.approx(path[-1])


def test_cells_of_unseen_donors_give_shares_of_cells(tmp_path):
    split = split_donors(embedded_cells("lung"), seed=1)
    training, testing = split.training, split.held_out
    cellparts.save_panel(cellparts.train_dtd(training, start="equal", **SMALL), tmp_path / "model.panel")
    bulk = pseudobulks(testing, compositions(list(testing.labels.unique()), 30))
    result = cellparts.deconvolve(bulk.samples, tmp_path / "model.panel")
    plain = cellparts.deconvolve(bulk.samples, tmp_path / "model.panel", "nnls")
    truth, accuracy = bulk.cells[result.fractions.columns], result.panel.tables["accuracy"].mean()
    assert (result.method, result.unit) == ("dtd", "cells")
    np.testing.assert_allclose(result.fractions.sum(axis=1), 1)
    assert rmse(result.fractions, truth) < min(0.05, rmse(plain.fractions, bulk.mrna[truth.columns]))
    assert accuracy["r_after"] > accuracy["r_before"] + 0.03
    assert "held-out donors" in result.panel.provenance.settings["tested_on"]


def test_the_held_out_test_can_fail():
    reference = ovarian_reference()
    labels = np.random.default_rng(0).permutation(reference.labels)
    model = cellparts.train_dtd(replace(reference, sheet=reference.sheet.assign(cell_type=labels)), **SMALL)
    assert model.tables["accuracy"]["r_after"].mean() < 0.25


def test_the_command_trains_on_methylation_and_the_model_runs_by_name():
    with pytest.raises(SystemExit) as exit:
        main(["train", "dtd", "ovary-sim", "--name", "weighed"])
    assert exit.value.code == 0
    samples, truth = ovarian_cohort()
    gappy = replace(samples, values=samples.values.sample(frac=0.8, random_state=0))
    result = cellparts.deconvolve(gappy, "weighed")
    assert result.simulated and rmse(result.fractions[truth.columns], truth) < 0.07


def test_sparsity_and_hidden_types():
    model = cellparts.train_dtd(
        ovarian_rna_reference(), sparse=True, hidden="tumour", features=400, mixtures=100
    )
    assert "Tumour" not in model.cell_types
    assert len(model.centroids) < 400 and len(model.tables["sparsity"]) == 10
    assert model.tables["accuracy"]["r_after"].mean() > 0.9


def test_without_donors_to_spare_no_accuracy_is_claimed():
    reference = ovarian_rna_reference()
    lone = reference.take(reference.labels.index[7:16])
    model = cellparts.train_dtd(lone, **SMALL)
    assert "accuracy" not in model.tables and "accuracy is unknown" in model.provenance.notes[-1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"features": 0}, "features must be"),
        ({"seed": -1}, "seed must be"),
        ({"hidden": ["neurons"]}, "no cell type called"),
        ({"features": 20_000, "mixtures": 20_000}, "at most"),
    ],
)
def test_bad_settings_are_named(options, words):
    with pytest.raises(InputError, match=words):
        cellparts.train_dtd("ovary-sim", **options)


def test_golden_training(golden):
    x, y, truth = (
        golden(f"dtd_fantom5/{name}.csv.gz").to_numpy()
        for name in ("reference", "train_mixtures", "train_quantities")
    )
    gradient, expected_path, expected_weights, losses = (
        golden(f"dtd_fantom5/expected_{name}.csv").iloc[:, 0].to_numpy()
        for name in ("gradient_at_ones", "loss_path", "g", "loss")
    )
    objective = Objective(x, y, truth)
    np.testing.assert_allclose(objective.gradient(objective.at(np.ones(300))), gradient, atol=1e-8)
    assert objective.at(expected_weights).loss == pytest.approx(losses[1], abs=1e-8)
    weights, path = fista(objective)
    np.testing.assert_allclose(path[:20], expected_path[:20], atol=1e-8)
    assert path[-1] <= -0.965 and np.corrcoef(weights, expected_weights)[0, 1] >= 0.98


@pytest.mark.parametrize("estimate", ["direct", "non-negative"])
def test_golden_estimates_are_scores(golden, estimate):
    weights = pd.DataFrame({"weight": golden("dtd_fantom5/expected_g.csv")["g"]})
    centroids = golden("dtd_fantom5/reference.csv.gz")
    panel = Panel(
        name="golden", centroids=centroids, modality="rna", method="dtd", tables={"weights": weights}
    )
    samples = Samples(values=golden("dtd_fantom5/test_mixtures.csv.gz"), modality="rna")
    result = cellparts.deconvolve(samples, panel, options={"estimate": estimate})
    expected = golden(f"dtd_fantom5/expected_test_{estimate.replace('-', '_')}.csv")
    assert result.unit == "scores"
    np.testing.assert_allclose(result.fractions, expected, atol=1e-5)  # the inputs' totals are rounded


def test_cells_give_plausible_shares_of_real_bulk_blood():
    """One gene, EEF1G, is thirty times higher in these samples than in any of the cells."""
    result = cellparts.deconvolve(
        SAMPLE_DATA / "pbmc_bulk" / "expression.csv.gz", cellparts.train_dtd("pbmc")
    )
    assert (result.fractions["Tregs"] < 0.15).all() and (result.fractions["Monocytes"] > 0.1).all()
    assert (result.diagnostics["genes_set_aside"] > 0).all()
