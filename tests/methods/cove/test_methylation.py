from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellparts
from cellparts.core.methods.cove.tumour_scores import scores
from cellparts.core.panels.store import panel_bytes, panel_from_bytes
from cellparts.core.simulate.compositions import compositions
from cellparts.core.simulate.mixtures import mix
from cellparts.core.simulate.ovarian import ovarian_cohort, ovarian_reference
from cellparts.core.stats.metrics import rmse


def error(result, truth):
    return rmse(result.fractions[truth.columns], truth)


def altered(samples, change):
    return replace(samples, values=change(samples.values))


def test_cove_beats_rpc_on_simulated_people(people, plain):
    samples, truth, result = plain
    usual = cellparts.deconvolve(samples, cellparts.build_panel(people[0], assess=False), "rpc")
    assert result.method == "cove"
    assert error(result, truth) < error(usual, truth) / 1.5


def test_intervals_hold_and_are_narrow(plain):
    _, truth, result = plain
    lower, upper = result.lower[truth.columns], result.upper[truth.columns]
    assert ((lower <= truth) & (truth <= upper)).mean(axis=None) >= 0.85
    assert (upper - lower).mean(axis=None) < 8 * error(result, truth)
    assert (result.diagnostics["verdict"] != "ok").mean() < 0.05


@pytest.mark.parametrize(
    "worse",
    [
        lambda values: (values + np.random.default_rng(0).normal(0, 0.08, values.shape)).clip(0, 1),
        lambda values: values.mask(np.random.default_rng(0).random(values.shape) < 0.985),
    ],
    ids=["noise", "few markers"],
)
def test_intervals_and_limits_widen_on_worse_data(panel, plain, worse):
    samples, _, result = plain
    widened = cellparts.deconvolve(altered(samples, worse), panel)
    assert (widened.upper - widened.lower).mean(axis=None) > 1.3 * (result.upper - result.lower).mean(
        axis=None
    )
    assert (widened.detection_limit.mean() > 1.3 * result.detection_limit.mean()).all()


def test_intervals_hold_when_a_type_is_unlike_the_references(panel, people, mixtures):
    """Another organ's fibroblasts: at a fifth of the CpGs they are like epithelium."""
    samples, truth = mixtures()
    means = people[1].values.T.groupby(people[1].labels).mean().T
    change = (means["Epithelium"] - means["Fibroblast"]) * (np.arange(len(means)) % 5 == 0)
    moved = altered(samples, lambda values: (values + np.outer(change, truth["Fibroblast"])).clip(0, 1))
    result = cellparts.deconvolve(moved, panel)
    lower, upper = result.lower[truth.columns], result.upper[truth.columns]
    assert ((lower <= truth) & (truth <= upper)).mean(axis=None) >= 0.8


def test_a_shifted_and_compressed_scale_changes_little(panel, plain):
    samples, _, result = plain
    shifted = cellparts.deconvolve(altered(samples, lambda values: 0.13 + 0.8 * values), panel)
    assert error(shifted, result.fractions) < 0.005


def test_tumour_free_samples_read_under_the_detection_limit(panel, mixtures):
    samples, _ = mixtures(compositions([name for name in panel.cell_types if name != "Tumour"], 32))
    result = cellparts.deconvolve(samples, panel)
    assert result.fractions["Tumour"].mean() < 0.01
    assert (result.fractions["Tumour"] < result.detection_limit["Tumour"]).mean() >= 0.95


def test_a_tumour_that_changed_fewer_cpgs_is_still_measured(panel, people):
    """Half of this tumour's CpGs are as in epithelium, so a fit to the mean tumour finds half of it."""
    tumour, epithelium, stroma = (
        people[1].values.loc[:, people[1].labels == name].iloc[:, 0]
        for name in ("Tumour", "Epithelium", "Fibroblast")
    )
    milder = tumour.where(np.arange(len(tumour)) % 2 == 0, epithelium)
    sample = (0.5 * milder + 0.5 * stroma).to_frame("patient")
    cove, rpc = (
        cellparts.deconvolve(sample, panel, name).fractions["Tumour"].item() for name in ("cove", "rpc")
    )
    assert abs(cove - 0.5) < abs(rpc - 0.5) / 2


def test_a_type_that_a_blood_panel_lacks_is_flagged():
    reference = ovarian_reference()
    kept = reference.labels.index[reference.labels.isin(["Monocytes", "NK cells", "CD4 T cells"])]
    lacking = cellparts.build_panel(reference.take(kept), strategy="cove", assess=False)
    samples = mix(
        reference, (0.7 * compositions(lacking.cell_types, 20)).assign(**{"B cells": 0.3})
    ).samples()
    diagnostics = cellparts.deconvolve(samples, lacking).diagnostics
    assert (diagnostics["unknown_signal"] > 1).mean() >= 0.9
    assert diagnostics["reason"].str.contains("panel lacks").mean() >= 0.9


def test_an_unlisted_tumour_is_mostly_flagged(people, mixtures):
    normal = people[0].take(people[0].labels.index[people[0].labels != "Tumour"])
    lacking = cellparts.build_panel(normal, strategy="cove", assess=False)
    samples, _ = mixtures((0.6 * compositions(lacking.cell_types, 20)).assign(Tumour=0.4))
    diagnostics = cellparts.deconvolve(samples, lacking).diagnostics
    assert diagnostics["reason"].str.contains("panel lacks").mean() >= 0.75


def test_the_demo_has_no_false_alarms_in_pure_tumours_and_useful_limits():
    samples, truth = ovarian_cohort()
    result = cellparts.deconvolve(samples, "ovary-sim")
    assert (result.diagnostics["verdict"][truth["Tumour"] > 0.6] != "ok").mean() < 0.1
    assert result.detection_limit.median().max() < 0.2
    scarce = truth < 0.005
    assert (scarce & (result.fractions >= result.detection_limit)).sum().sum() < 0.05 * scarce.sum().sum()


def test_a_sample_does_not_depend_on_its_cohort_or_on_row_order(panel, plain):
    samples = plain[0].take(plain[0].values.columns[:20])
    gappy = altered(samples, lambda values: values.mask(np.random.default_rng(0).random(values.shape) < 0.3))
    together = cellparts.deconvolve(gappy, panel)
    alone = altered(gappy.take(["mix7"]), lambda values: values.dropna()[::-1])
    reordered = replace(panel, centroids=panel.centroids[::-1])
    for name, table in cellparts.deconvolve(alone, reordered).tables.items():
        if name in ("fractions", "lower", "upper", "detection_limit"):
            np.testing.assert_allclose(table, together.tables[name].loc[["mix7"]], atol=1e-4)


def test_a_stored_panel_gives_the_same_result(panel, plain):
    samples, _, result = plain
    again = cellparts.deconvolve(samples, panel_from_bytes(panel_bytes(panel), "stored.panel"))
    pd.testing.assert_frame_equal(again.upper, result.upper)


def test_centroids_alone_give_shares_but_no_intervals(panel, plain):
    samples, truth, _ = plain
    result = cellparts.deconvolve(samples, replace(panel, spread=None, tables={}))
    assert error(result, truth) < 0.04
    assert result.lower is None
    assert result.detection_limit is None
    assert any("intervals only" in note for note in result.notes)


def test_eight_cpgs_and_two_profiles_a_type_are_enough():
    random = np.random.default_rng(0)
    centres = 0.9 - 0.8 * np.tile(np.eye(4), (2, 1))
    profiles = pd.DataFrame(
        np.repeat(centres, 2, axis=1) + random.normal(0, 0.02, (8, 8)), columns=list("abcdefgh")
    )
    profiles.index = [f"site{number}" for number in range(8)]
    labels = pd.Series(np.repeat(["B", "NK", "Mono", "Neu"], 2), profiles.columns)
    panel = cellparts.build_panel(profiles, labels, strategy="cove", modality="methylation")
    sample = pd.DataFrame({"patient": centres @ [0.1, 0.2, 0.3, 0.4]}, profiles.index)
    result = cellparts.deconvolve(sample, panel, modality="methylation")
    np.testing.assert_allclose(
        result.fractions[["B", "NK", "Mono", "Neu"]], [[0.1, 0.2, 0.3, 0.4]], atol=0.04
    )


@pytest.mark.filterwarnings("error")
@given(seed=st.integers(0, 999), lost=st.sampled_from([0, 0.5, 0.99, 0.999, 1]), kind=st.integers(0, 3))
def test_any_betas_give_ordered_figures_or_none(panel, plain, seed, lost, kind):
    samples, random = plain[0].take(["mix0", "mix1"]), np.random.default_rng(seed)
    values = samples.values.loc[panel.features]
    noise = random.random(len(values))
    odd = [noise, noise.round(), 1 - values["mix1"], panel.centroids.iloc[:, seed % 5]][kind]
    values = values.assign(mix1=np.where(random.random(len(values)) < lost, np.nan, odd))
    result = cellparts.deconvolve(replace(samples, values=values), panel)
    np.testing.assert_allclose(result.fractions.loc["mix0"], plain[2].fractions.loc["mix0"], atol=1e-4)
    lower, shares, upper = (table.loc["mix1"] for table in (result.lower, result.fractions, result.upper))
    if shares.isna().all():
        assert result.unreliable["mix1"]
    else:
        assert shares.sum() == pytest.approx(1)
        assert ((lower >= 0) & (lower <= shares) & (shares <= upper) & (upper <= 1)).all()


@pytest.mark.parametrize(("lean", "exact"), [(0, range(7)), (0.4, [3, 4])])
def test_the_tumour_step_follows_the_gradient_of_its_likelihood(lean, exact):
    """Where values lean, the scores leave out how the lean changes with the amounts and the variances."""
    random, levels = np.random.default_rng(0), np.linspace(0, 1, 6)
    mean, variance = random.random((3, 40)), random.uniform(0.002, 0.01, (3, 40)) * [[0], [1], [1]]
    chances, y, present = random.dirichlet(np.ones(6), 40).T, random.random(40), random.random(40) < 0.8
    inwards = random.uniform(-lean, lean, 40)

    def log_likelihoods(point):
        amounts, (offset, bend), factors = point[:3], point[3:5], np.exp(point[5:])
        mixture = amounts @ mean / amounts.sum()
        left = y - offset - bend * 4 * mixture * (1 - mixture) - amounts[1:] @ mean[1:]
        biological, technical = factors[:, None] * [amounts**2 @ variance, 4 * (y * (1 - y) + 0.05) ** 2]
        total = biological + technical + amounts[0] ** 2 * 0.01
        z = (left - levels[:, None] * amounts[0]) / np.sqrt(total)
        z /= 1 + np.sign(z) * inwards * (biological + technical / 2) / total
        return present * np.log((chances * (2 + z**2) ** -1.5).sum(axis=0) / np.sqrt(total))

    point = np.array([0.4, 0.35, 0.25, 0.02, 0, -0.5, -3])
    slopes = (
        np.array([log_likelihoods(point + 1e-7 * step) - log_likelihoods(point) for step in np.eye(7)]) / 1e-7
    )
    single = partial(np.array, dtype=np.float32, order="C")
    tables, terms = map(single, (mean, variance, chances, levels)), [*point[:5], *np.exp(point[5:])]
    [gram], [gradient], [density] = scores(*tables, 0, 0.01, single([[y, present, inwards]]), single([terms]))
    np.testing.assert_allclose(present * np.log(density), log_likelihoods(point), atol=1e-3)
    np.testing.assert_allclose(gradient[exact], slopes[exact].sum(axis=1), rtol=2e-3)
    np.testing.assert_allclose(
        gram[np.ix_(exact, exact)], slopes[exact] @ slopes[exact].T, rtol=5e-3, atol=0.01
    )
