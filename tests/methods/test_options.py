"""What is particular to one method."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize, nnls

import cellparts
from cellparts.core.kernels.least_squares import Design
from cellparts.core.methods import dwls
from cellparts.core.model import InputError, Panel


def run(made, method, values=None, panel=None, **options):
    samples = made.of(made.values if values is None else values)
    return cellparts.deconvolve(samples, panel or made.panel, method, options=options)


def with_sizes(panel, sizes):
    return replace(panel, tables={"cell_size": pd.DataFrame([sizes], ["size"], panel.cell_types)})


def test_totals_of_a_dim_sample(cohort):
    made = cohort("methylation", noise=0)
    dim = made.values * 0.8
    assert_allclose(run(made, "cp", dim).fractions, 0.8 * made.truth)
    assert_allclose(run(made, "cp", dim, constraint="equality").fractions.sum(axis=1), 1)
    assert_allclose(run(made, "nnls", dim, rescale=True).fractions, made.truth)
    assert_allclose(run(made, "aric", dim, unknown=True).fractions["Other"], 0.2, atol=1e-4)


@pytest.mark.parametrize("method", ["rpc", "cbs", "cibersort", "aric"])
def test_robust_methods_shrug_off_failed_probes(cohort, method):
    made = cohort("methylation", features=400)
    made.values.iloc[:30] = (made.panel.centroids.iloc[:30, [0]] > 0.5).to_numpy(float).repeat(6, axis=1)
    assert np.abs(run(made, "nnls").fractions - made.truth).max(axis=None) > 0.05
    assert_allclose(run(made, method).fractions, made.truth, atol=0.03)


@pytest.mark.parametrize("method", ["rpc", "cbs", "cibersort"])
def test_no_positive_coefficient_is_no_answer(cohort, method):
    made = cohort("methylation")
    made.values["s0"] = 1 - made.panel.centroids.mean(axis=1)
    assert run(made, method).fractions.isna().all(axis=1).tolist() == [True] + [False] * 5


def test_profiles_that_add_up_to_a_constant(cohort):
    made = cohort("methylation", features=60, types=3)
    centroids = made.panel.centroids * 0 + np.tile(0.1 + 0.8 * np.eye(3), (20, 1))
    panel = Panel(name="blocks", centroids=centroids, modality="methylation")
    values = pd.DataFrame(centroids.to_numpy() @ made.truth.T, centroids.index, made.values.columns)
    assert_allclose(run(made, "rpc", values, panel).fractions, made.truth)
    with pytest.raises(InputError, match="add up to the same value"):
        run(made, "cibersort", values, panel)


def test_cibersort_p_value_tells_mixtures_from_noise(cohort):
    made = cohort("methylation")
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.random((150, 40)), made.values.index).add_prefix("noise")
    values = made.values.join(noise)
    first, again, other = (run(made, "cibersort", values, permutations=199, seed=seed) for seed in (1, 1, 2))
    p_values = first.diagnostics["p_value"]
    assert (p_values[made.values.columns] == 1 / 200).all()
    assert 0.3 < p_values[noise.columns].mean() < 0.7
    assert p_values.equals(again.diagnostics["p_value"])
    assert not p_values.equals(other.diagnostics["p_value"])
    assert first.fractions.equals(other.fractions)
    assert "p_value" not in run(made, "cibersort", permutations=0).diagnostics


def test_cibersort_absolute_scores_follow_the_markers_level(cohort):
    made = cohort("rna")
    markers = made.values["s0"]
    others = pd.Series(50.0, [f"other{number}" for number in range(1000)])
    values = pd.DataFrame({"rich": pd.concat([markers, others]), "poor": pd.concat([markers / 4, others])})
    result = run(made, "cibersort", values, absolute=True, permutations=0)
    assert result.unit == "scores"
    assert_allclose(result.diagnostics["absolute_score"], [markers.median() / 50, markers.median() / 200])
    assert_allclose(result.fractions.loc["rich"], 4 * result.fractions.loc["poor"], rtol=1e-6)


def test_aric_preselects_among_each_samples_own_markers(cohort):
    made = cohort("methylation", features=1500, types=2)
    made.values.iloc[::2, 0] = np.nan
    result = run(made, "aric", is_methylation=True).fractions
    alone = run(made, "aric", made.values[["s0"]].dropna(), is_methylation=True).fractions
    assert_allclose(result.loc[["s0"]], alone, atol=1e-7)
    ratio = made.panel.centroids.iloc[:, 0] / made.panel.centroids.sum(axis=1)
    spoiled = made.values.mask(ratio.between(0.4, 0.6), 0.99, axis=0).where(made.values.notna())
    assert_allclose(run(made, "aric", spoiled, is_methylation=True).fractions, result, atol=1e-7)


@pytest.mark.parametrize(
    "options",
    [
        {"scale": 1},
        {"delcol_factor": 2},
        {"iter_num": 0},
        {"confidence": 1},
        {"confidence": 0.1},
        {"w_thresh": 1},
    ],
    ids=str,
)
def test_each_aric_switch_acts(cohort, options):
    made = cohort("methylation", features=400, types=8)
    changed = run(made, "aric", **options).fractions
    assert np.abs(changed - run(made, "aric").fractions).max(axis=None) > 1e-5
    assert_allclose(changed, made.truth, atol=0.1)


def test_aric_says_when_its_penalty_outweighs_a_small_panel():
    pure = cellparts.load_panel("blood12-epic").centroids
    result = cellparts.deconvolve(pure, "blood12-epic", "aric")
    mixed = np.diag(result.fractions) < 0.85
    assert mixed.any()
    assert (result.diagnostics["reason"].str.contains("Try scale=1") == mixed).all()
    assert_allclose(
        cellparts.deconvolve(pure, "blood12-epic", "aric", options={"scale": 1}).fractions, np.eye(12)
    )


@pytest.mark.parametrize(
    "method", ["nnls", "cp", "rpc", "cbs", "cibersort", "refdeconv", "dwls", "epic", "music"]
)
def test_eight_markers_can_be_enough(cohort, method):
    made = cohort("rna", features=8, types=2, noise=0.1)
    assert_allclose(run(made, method).fractions[made.panel.cell_types], made.truth, atol=0.03)


def test_aric_refuses_a_tiny_panel(cohort):
    with pytest.raises(InputError, match="at least 10 markers"):
        run(cohort("methylation", features=8, types=2), "aric")


def test_dwls_picks_the_cap_that_a_direct_search_does(cohort):
    made = cohort("rna", noise=10)
    x = made.panel.centroids.to_numpy()
    for y in made.values.to_numpy().T[:2]:
        start = nnls(x, y)[0]
        weights = ((x @ start).max() / (x @ start)) ** 2
        variances = []
        for cap in 2.0 ** np.arange(np.ceil(np.log2(weights.max()))):
            roots = np.sqrt(np.minimum(weights, cap)) * dwls._halves(len(y), 0)
            fits = np.array([np.linalg.lstsq(x * root[:, None], y * root)[0] for root in roots])
            variances.append((fits / fits.sum(axis=1, keepdims=True)).var(axis=0).mean())
        assert dwls._best_dampening(Design(x), y, start, 0) == 1 + np.argmin(variances)


def test_epic_minimises_its_weighted_error_and_reports_the_rest(cohort):
    made = cohort("rna", noise=5, samples=1)
    x, y = made.panel.centroids.to_numpy(), 0.6 * made.values["s0"]
    spread = made.panel.centroids * np.random.default_rng(0).lognormal(-1, 1, x.shape)
    spread.iloc[0] = 0
    weights = (x / (spread.to_numpy() + 1e-12)).sum(axis=1)
    weights = np.minimum(weights, 100 * np.median(weights))
    best = minimize(
        lambda shares: weights @ (y - x @ shares) ** 2 / (weights @ y**2),
        np.full(4, 0.1),
        method="SLSQP",
        bounds=[(0, 1)] * 4,
        constraints={"type": "ineq", "fun": lambda shares: 1 - shares.sum()},
        tol=1e-14,
    ).x
    result = run(made, "epic", y.to_frame(), replace(made.panel, spread=spread), mrna_scaling=False)
    assert result.unit == "mrna"
    assert_allclose(result.fractions.loc["s0"], [*best, 1 - best.sum()], atol=1e-5)


def test_epic_knows_the_mrna_content_of_familiar_types(cohort):
    made = cohort("rna", noise=0)
    names = dict(zip(made.panel.cell_types, ["CD8 T cells", "Macrophages", "Neu", "Hepatocyte"], strict=True))
    centroids = made.panel.centroids.rename(columns=names)
    result = run(made, "epic", panel=replace(made.panel, centroids=centroids, spread=centroids / 10))
    cells = made.truth / [0.3952, 1.4196, 0.13, 0.4]
    assert_allclose(result.fractions[centroids.columns], cells / cells.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("method", ["epic", "music"])
def test_cell_sizes_turn_mrna_into_cells(cohort, method):
    made = cohort("rna", noise=0)
    sizes = [1000, 2000, 500, 4000]
    panel = with_sizes(made.panel, sizes)
    cells, mrna = (run(made, method, panel=panel, mrna_scaling=on) for on in (True, False))
    assert (cells.unit, mrna.unit) == ("cells", "mrna")
    expected = made.truth / sizes
    assert_allclose(cells.fractions[panel.cell_types], expected / expected.sum(axis=1, keepdims=True))
    assert_allclose(mrna.fractions[panel.cell_types], made.truth)


def test_music_follows_its_recurrence(cohort):
    made = cohort("rna", noise=20, samples=1)
    made.values.iloc[:5] = 0
    sizes = np.array([1000, 2000, 500, 4000])
    x = made.panel.centroids.to_numpy()[5:] / 1e6 * sizes
    variance = (made.panel.spread.to_numpy()[5:] / 1e6) ** 2
    y = 100 * made.values["s0"].to_numpy()[5:] / made.values["s0"].sum()
    cells, root, change = nnls(x, y)[0], 1, 1
    while change >= 0.01:
        root = (1e-4 + (root * (y - x @ cells)) ** 2 + variance @ (cells * sizes) ** 2) ** -0.5
        before, cells = cells, nnls(x * root[:, None], y * root)[0]
        change = np.abs(cells / cells.sum() - before / before.sum()).sum()
    result = run(made, "music", panel=with_sizes(made.panel, sizes))
    assert_allclose(result.fractions.loc["s0"], cells / cells.sum(), atol=1e-8)
