from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cellparts
from cellparts import Samples, differential
from cellparts.core.figures import differences as charts
from cellparts.core.model import InputError
from cellparts.core.simulate.genes import planted_differences
from cellparts.core.simulate.ovarian import ovarian_cohort

TYPES = ["Epithelium", "Fibroblast", "Immune"]


@pytest.fixture(scope="module")
def study():
    """Cases hold more immune cells. CpGs 0–19 rise in their fibroblasts; 20–59 only mark immune cells."""
    rng, names = np.random.default_rng(0), [f"s{n}" for n in range(80)]
    case = np.arange(80) % 2
    fractions = pd.DataFrame([rng.dirichlet([3, 3, 2 + 3 * own]) for own in case], names, TYPES)
    profiles = np.repeat(rng.uniform(0.2, 0.4, (400, 1)), 3, axis=1)
    profiles[20:60, 2] += 0.5
    values = profiles @ fractions.to_numpy().T + rng.normal(0, 0.01, (400, 80))
    values[:20] += 0.4 * case * fractions["Fibroblast"].to_numpy()
    sheet = pd.DataFrame({"group": np.where(case, "case", "control"), "chip": np.arange(80) // 20}, names)
    betas = pd.DataFrame(values, [f"cg{n:08}" for n in range(400)], names)

    def run(values=betas, shares=fractions, rows=sheet, **options):
        return differential(values, shares, "group", sheet=rows, **options)

    return SimpleNamespace(betas=betas, fractions=fractions, sheet=sheet, run=run)


def run_golden(golden, phenotype="pheno", order=("Lymph", "Mono", "Gran"), **options):
    betas, fractions, sheet = (
        golden(f"celldmc_liu/{name}.csv.gz") for name in ("beta", "fractions", "phenotype")
    )
    # The planted changes take some betas past 0–1, and the original ran on them as they are.
    return differential(
        Samples(values=betas, modality="methylation"),
        fractions[list(order)],
        phenotype,
        sheet=sheet,
        **options,
    )


@pytest.mark.parametrize(
    ("suffix", "options"),
    [("", {}), ("_with_covariate", {"covariates": "covariate"}), ("_continuous", {"phenotype": "covariate"})],
)
def test_matches_celldmc(golden, suffix, options):
    found = run_golden(golden, **options)
    expected = golden(f"celldmc_liu/expected_coef{suffix}.csv.gz")
    np.testing.assert_allclose(np.hstack(list(found.results.values())), expected, rtol=1e-6)
    assert (found.calls == golden(f"celldmc_liu/expected_dmct{suffix}.csv").iloc[:, 1:]).all(axis=None)


@pytest.mark.parametrize("order", [("Lymph", "Mono", "Gran"), ("Gran", "Mono", "Lymph")])
def test_celldiff_matches_the_originals_first_type_in_any_order(golden, order):
    found = run_golden(golden, order=order, method="celldiff", covariates="covariate")
    expected = golden("scdeconv_celldiff/expected_Lymph.csv.gz")
    np.testing.assert_allclose(found.result("Lymph").drop(columns="se"), expected, rtol=1e-6)


def test_adjusting_tells_composition_from_change(study):
    found = study.run(method="adjusted")
    assert set(found.fates[:20]) == {"remains after adjusting"}
    assert (found.fates[20:60] == "explained by composition").sum() >= 38
    assert (found.hits()["estimate"][:20] > 0).all()
    assert "higher in case than in control" in found.notes[0]


def test_the_adjusted_matrix_loses_composition_and_keeps_the_group(study):
    found = study.run(method="adjusted")
    gaps = found.adjusted_values().T.groupby(study.sheet["group"]).mean()
    np.testing.assert_allclose(
        gaps.loc["case"] - gaps.loc["control"], found.result("adjusted")["estimate"], atol=1e-12
    )
    assert found.adjusted_feature("CG00000030").std() < 0.2 * study.betas.iloc[30].std()


@pytest.mark.parametrize("method", ["celldmc", "celldiff"])
def test_a_planted_change_is_found_in_its_type_whatever_the_order(study, method):
    found = study.run(method=method)
    assert (found.calls["Fibroblast"][:20] == 1).all()
    assert list(found.table.columns) == ["feature", "cell_type", "estimate", "se", "t", "p", "q"]
    shuffled = study.run(study.betas.iloc[:, ::-1], study.fractions.iloc[::-1, ::-1], method=method)
    for name in TYPES:
        pd.testing.assert_frame_equal(shuffled.result(name), found.result(name), rtol=1e-6)


def test_a_gap_costs_one_feature_one_sample(study):
    gappy = study.betas.copy()
    gappy.iloc[3, 0] = np.nan
    t = [
        study.run(values).result("Epithelium")["t"]
        for values in (gappy, study.betas.iloc[:, 1:], study.betas)
    ]
    assert t[0].iloc[3] == pytest.approx(t[1].iloc[3])
    assert t[0].iloc[4] == pytest.approx(t[2].iloc[4])


def test_repeated_and_unreliable_samples_add_no_evidence(study):
    betas, fractions, sheet = (
        pd.concat([table, table.add_suffix("b", axis=0)])
        for table in (study.betas.T, study.fractions, study.sheet)
    )
    expected = study.run().table
    pd.testing.assert_frame_equal(
        study.run(betas.T, fractions, sheet.assign(patient=[*range(80)] * 2)).table, expected
    )
    marked = fractions.assign(verdict=["ok"] * 80 + ["unreliable"] * 80)
    pd.testing.assert_frame_equal(study.run(betas.T, marked, sheet).table, expected)


def test_pairs_remove_what_a_patients_samples_share(study):
    personal = study.betas + np.repeat(np.random.default_rng(1).uniform(0, 0.1, 40), 2)
    sheet = study.sheet.assign(patient=np.arange(80) // 2)
    found = [study.run(values, rows=sheet, covariates="chip").table for values in (personal, study.betas)]
    pd.testing.assert_frame_equal(*found, rtol=1e-6)


def test_batches_are_corrected_without_inflating_the_rest(study):
    rng = np.random.default_rng(2)
    batch = np.where(rng.random(80) < np.where(study.sheet["group"] == "case", 0.8, 0.2), "a", "b")
    shifted = study.betas + np.outer(rng.normal(0, 0.03, 400), batch == "a")
    raw, corrected = (
        study.run(shifted, rows=study.sheet.assign(run=batch), method="adjusted", batch=name).result(
            "adjusted"
        )["p"][60:]
        for name in (None, "run")
    )
    assert (raw < 0.05).mean() > 0.4
    assert stats.kstest(corrected, "uniform").pvalue > 0.01
    with pytest.raises(InputError, match="confounded with group"):
        study.run(rows=study.sheet.assign(run=study.sheet["group"] + " day"), batch="run")


def test_sequencing_depth_is_no_finding(study):
    depth = np.where(study.sheet["group"] == "case", 3000, 1000)
    counts = pd.DataFrame(
        np.random.default_rng(3).poisson(study.betas * depth), columns=study.betas.columns, dtype=float
    )
    counts.iloc[-1] = 0
    samples = Samples(values=counts.rename(index="gene{}".format), modality="rna", rna_unit="counts")
    assert (study.run(samples).calls["Fibroblast"][:20] == 1).mean() > 0.8
    found = study.run(samples, method="adjusted")
    assert found.result("adjusted")["estimate"][60:].abs().median() < 0.05
    assert "gene399" not in found.features


@pytest.mark.parametrize(("trace", "in_one"), [(0, 0), (0.002, 0.004), (0, 0.3)])
def test_a_type_that_one_group_all_but_lacks_is_reported_untested(study, trace, in_one):
    cases = study.sheet["group"] == "case"
    shares = study.fractions.assign(Epithelium=study.fractions["Epithelium"].where(cases, trace))
    shares.loc[cases.idxmin(), "Epithelium"] = in_one
    found = study.run(shares=shares.div(shares.sum(axis=1), axis=0))
    assert list(found.results) == ["Fibroblast", "Immune"]
    assert "absent from a group: Epithelium" in found.notes[-1]


def test_what_cannot_be_estimated_is_refused(study):
    many = study.sheet.assign(**{f"c{n}": np.random.default_rng(n).random(80) for n in range(8)})
    with pytest.raises(InputError, match=r"14 terms.*only 6 samples"):
        study.run(study.betas.iloc[:, :6], rows=many, covariates=list(many.columns[2:]))
    halves = study.fractions.assign(Immune=study.fractions["Immune"] / 2, Twin=study.fractions["Immune"] / 2)
    with pytest.raises(InputError, match=r"Immune.*Twin.*cannot be told apart"):
        study.run(shares=halves)
    with pytest.raises(InputError, match="Name the group to compare with normal"):
        study.run(rows=study.sheet.assign(group=["a", "b", "normal", "c"] * 20))
    with pytest.raises(InputError, match="these are scores"):
        study.run(shares=study.fractions * 7)


def test_charts_stay_small_and_keep_the_strongest_feature(study):
    noise = np.random.default_rng(4).normal(0.5, 0.01, (60_000, 80))
    betas = pd.concat(
        [study.betas, pd.DataFrame(noise, columns=study.betas.columns).rename(index="cg1{:07}".format)]
    )
    found = study.run(Samples(values=betas, modality="methylation"), method="adjusted")
    volcanoes = charts.before_and_after_chart(found)
    drawn = [name for trace in volcanoes.figure.data for name in trace.text]
    assert len(drawn) < 8000 and found.hits().index[0] in drawn
    assert len(volcanoes.table) == len(betas)
    assert charts.qq_chart(found).table.query("rank == 100")["observed"].iloc[1] == pytest.approx(
        -np.log10(found.result("adjusted")["p"].nsmallest(100).max())
    )


@pytest.mark.parametrize("method", ["celldmc", "celldiff"])
def test_one_extreme_noisy_sample_does_not_flood_the_findings(study, method):
    rng, names = np.random.default_rng(5), study.betas.columns
    shares = pd.DataFrame(rng.dirichlet([30, 20, 2], 80), names, TYPES)
    shares.iloc[0] = [0.2, 0.1, 0.7]
    noise = rng.normal(0, 0.01, (400, 80)) * np.where(names == "s0", 25, 1)
    betas = pd.DataFrame((0.5 + noise).clip(0, 1), study.betas.index, names)
    ordinary, guarded = (study.run(betas, shares, method=method, robust=choice) for choice in (False, None))
    assert (ordinary.result("Immune")["p"] < 0.05).mean() > 0.3
    assert (guarded.result("Immune")["p"] < 0.05).mean() < 0.07
    assert "Robust standard errors" in guarded.notes[-1]
    assert "Robust" not in " ".join(study.run(method=method).notes)


def test_a_shift_among_pooled_subtypes_is_no_change_within_them(study):
    rng, case = np.random.default_rng(6), study.sheet["group"] == "case"
    b_cells = study.fractions["Immune"] * rng.beta(2 + 4 * case, 4)
    shares = study.fractions.assign(B=b_cells, NK=study.fractions["Immune"] - b_cells).drop(columns="Immune")
    betas = study.betas.copy()
    betas[100:150] += 0.5 * b_cells
    found = study.run(betas, shares, main_types=True)
    assert list(found.results) == TYPES
    assert (found.calls["Immune"][100:150] != 0).sum() <= 1


def test_calls_in_simulated_tumours_are_the_planted_ones():
    found, planted = differential(*ovarian_cohort(), "exposure", main_types=True), planted_differences()
    right = [
        planted["cell_type"].get(probe) == name for name in found.results for probe in found.hits(name).index
    ]
    assert sum(right) > 0.7 * len(planted) and np.mean(right) > 0.95


def test_an_impossible_change_in_beta_is_shown_clipped_and_said_to_be(study):
    assert not any("±1" in note for note in study.run().notes)
    betas = study.betas.copy()
    betas.iloc[:20] = (0.02 + 1.4 * study.sheet["group"].eq("case") * study.fractions["Fibroblast"]).clip(
        0, 1
    )
    betas.iloc[:20] = (betas.iloc[:20] + np.random.default_rng(1).normal(0, 0.005, (20, 80))).clip(0, 1)
    found = study.run(values=betas)
    assert found.hits("Fibroblast")["estimate"].eq(1).sum() == 20
    assert any("passes ±1" in note for note in found.notes)


def test_a_tumour_under_the_users_own_name_is_tested_as_a_tumour():
    cohort, _ = ovarian_cohort()
    centroids = cellparts.load_panel("ovary-sim").centroids
    usual, renamed = (
        cellparts.deconvolve(
            cohort,
            cellparts.import_panel(centroids.rename(columns={"Tumour": name}), cell_types={name: "tumour"}),
            "rpc",
        )
        for name in ("Tumour", "Line 7")
    )
    expected, found = (differential(cohort, it, "exposure") for it in (usual, renamed))
    np.testing.assert_allclose(found.result("Line 7")["p"], expected.result("Tumour")["p"])
    assert "as tumours vary more" in " ".join(found.notes)
    expected, found = (differential(cohort, it, "exposure", cell_type="tumour") for it in (usual, renamed))
    np.testing.assert_allclose(found.table["p"], expected.table["p"])
