import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cellparts import score
from cellparts.core.model import InputError
from cellparts.core.simulate.compositions import compositions


def shares(*names, seed=0):
    return compositions(names, 30, seed=seed)


@given(st.integers(0, 1000))
def test_metrics_match_scipy_with_ties_and_gaps(seed):
    truth, estimates = shares("a", "b", seed=seed).round(1), shares("a", "b", seed=seed + 1).round(1)
    estimates.iloc[0] = np.nan
    found = score(estimates, truth).by_type.loc["a"]
    y, x = estimates["a"][1:], truth["a"][1:]
    line = stats.linregress(x, y)
    expected = {
        "samples": 29,
        "spearman": stats.spearmanr(x, y).statistic,
        "pearson": line.rvalue,
        "rmse": np.sqrt(((y - x) ** 2).mean()),
        "medape": ((y - x).abs() / x)[x > 0].median(),
        "bias": (y - x).mean(),
        "slope": line.slope,
        "slope_high": line.slope + stats.t.ppf(0.975, 27) * line.stderr,
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected)


@given(st.randoms(use_true_random=False))
def test_order_and_spelling_do_not_matter(random):
    truth = shares("Tumour", "B cells", "CD8 T cells", "Liver")
    estimates = truth.set_axis(["Cancer", "CD19", "CD8T", "liver "], axis=1)
    estimates = estimates.iloc[random.sample(range(30), 30), random.sample(range(4), 4)]
    found = score(estimates, 100 * truth)
    assert list(found.by_type.index) == list(truth) and found.overall["rmse"] < 1e-12


def test_subtypes_are_summed_on_whichever_side_has_them():
    parts = shares("CD4T", "CD8T", "Neu", "Eos")
    truth = parts[["CD4T", "CD8T"]].assign(Gran=parts["Neu"] + parts["Eos"])
    estimates = parts[["Neu", "Eos"]].assign(T=parts["CD4T"] + parts["CD8T"])
    found = score(estimates, truth)
    assert list(found.by_type.index) == ["T cells", "Gran"] and found.overall["rmse"] < 1e-12


def test_a_share_beside_its_subtype_is_the_rest_of_that_type():
    parts = shares("CD4 T", "Tregs", "B")
    assert list(score(parts, parts).by_type.index) == list(parts)
    merged = parts[["B"]].assign(CD4=parts["CD4 T"] + parts["Tregs"])
    assert score(parts, merged).overall["rmse"] < 1e-12
    pan = shares("PanT", "CD4T", "CD8T", "B")
    found = score(pan[["CD8T", "B"]].assign(CD4T=pan["CD4T"] + pan["PanT"]), pan)
    assert list(found.by_type.index) == ["T cells", "B"] and found.overall["rmse"] < 1e-12


def test_a_nested_truth_is_not_counted_twice():
    parts = shares("CD4T", "CD8T", "B")
    total = parts["CD4T"] + parts["CD8T"]
    for estimates in (parts, parts[["B"]].assign(T=total)):
        assert score(estimates, parts.assign(T=total)).overall["rmse"] < 1e-12


def test_two_types_at_one_node_stay_apart_when_both_sides_name_them():
    parts = shares("mDC", "pDC", "B")
    assert list(score(parts, parts).by_type.index) == ["mDC", "pDC", "B"]
    assert score(parts.drop(columns="pDC"), parts).by_type["missing"].to_dict() == {
        "mDC": False,
        "pDC": True,
        "B": False,
    }


def test_a_missing_type_has_no_figures_and_lowers_the_overall_ones():
    truth = shares("Tumour", "B", "Eos")
    found = score(truth.drop(columns="Eos"), truth)
    assert found.by_type.loc["Eos", "missing"]
    assert found.by_type.loc["Eos", ["spearman", "rmse", "medape", "bias"]].isna().all()
    assert found.overall["spearman"] == pytest.approx(2 / 3)
    assert found.overall["rmse"] == pytest.approx(math.sqrt((truth["Eos"] ** 2).mean() / 3))


def test_a_type_that_only_the_estimates_have_is_absent_if_the_truth_is_whole():
    truth = shares("Fib", "B")
    estimates = truth.assign(Tumour=0.04, Other=0.0)
    assert score(estimates, truth).by_type.loc["Tumour", "background"] == pytest.approx(0.04)
    partial = score(estimates, truth[["B"]])
    assert list(partial.by_type.index) == ["B"] and "Tumour" in partial.notes[-1]


def test_the_remainder_is_compared_with_what_the_panel_lacks():
    truth = shares("Tumour", "Fib", "B")
    assert score(truth[["B"]].assign(Other=1 - truth["B"]), truth).by_type.loc["Other", "rmse"] < 1e-12


def test_scores_are_judged_by_correlation_alone():
    truth = shares("CD4T", "CD8T", "B")
    scores = 40 * truth[["CD8T", "B"]].assign(T=truth["CD4T"] + truth["CD8T"])
    found = score(scores, truth, unit="scores").by_type
    assert np.allclose(found["pearson"], 1) and found[["rmse", "slope", "bias"]].isna().all(axis=None)


def test_background_detection_limit_and_spillover():
    true = np.repeat([0, 0.01, 0.02, 0.04, 0.08, 1], 400)
    estimate = 0.05 + 0.7 * true + np.random.default_rng(0).normal(0, 0.006, len(true))
    truth = pd.DataFrame({"a": true, "b": 1 - true})
    found = score(truth.assign(a=estimate), truth).by_type.loc["a"]
    # Both 95th percentiles together need 0.7 × share ≥ 3.29 × 0.006, which is a share of 0.028.
    assert found["detection_limit"] == 0.04
    assert found[["background", "spillover"]].tolist() == pytest.approx([0.05, 0.25], abs=0.002)
    assert score(truth.assign(a=0.0), truth).by_type.loc["a", "detection_limit"] == math.inf
    assert math.isnan(score(truth[400:], truth[400:]).by_type.loc["a", "detection_limit"])


def test_tables_can_be_files(tmp_path):
    truth = shares("Tumour", "B").rename(index="s{}".format).rename_axis("sample")
    truth.to_csv(tmp_path / "truth.csv")
    truth.assign(verdict="ok").to_csv(tmp_path / "estimates.tsv", sep="\t")
    assert score(tmp_path / "estimates.tsv", tmp_path / "truth.csv").overall["rmse"] < 1e-12


@pytest.mark.parametrize(
    ("estimates", "words"),
    [
        (shares("a", "b").rename(index="s{}".format), "no sample in common"),
        (shares("x", "y"), "no cell type in common"),
        (pd.concat([shares("a", "b")] * 2), "more than once"),
        (shares("a", "b").astype(str), "no numbers"),
    ],
)
def test_tables_that_cannot_be_compared_are_refused(estimates, words):
    with pytest.raises(InputError, match=words):
        score(estimates, shares("a", "b"))


def test_a_type_that_is_seen_only_when_pure_has_no_detection_limit():
    share = pd.Series(np.repeat([0, 0.2, 1], 30))
    truth = pd.DataFrame({"B": share, "NK": 1 - share})
    assert score(truth.round(), truth).by_type.loc["B", "detection_limit"] == np.inf
