"""What shapes a finding is said in it: exclusions, readings, reversals and types to ignore."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cellparts
from cellparts import compare_groups, differential, survival
from cellparts.core.io.fractions import read_fractions
from cellparts.core.model import ChoiceError, InputError
from cellparts.core.report.export import fractions_table

NAMES = [f"s{number}" for number in range(60)]
CASE = np.arange(60) % 2 == 1
SHEET = pd.DataFrame({"group": np.where(CASE, "case", "control")}, NAMES)


def two_types(tumour):
    return pd.DataFrame({"Tumour": tumour, "Fibroblast": 1 - tumour}, NAMES)


def betas(rows):
    return pd.DataFrame(rows, [f"cg{number:08}" for number in range(len(rows))], NAMES)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_uneven_exclusions_that_reverse_a_finding_give_both_results(rng):
    pure = CASE & (np.arange(60) < 46)
    shares = two_types(np.where(pure, 0.9, np.where(CASE, 0.2, 0.5)) + rng.normal(0, 0.02, 60))
    marked = shares.assign(verdict=np.where(pure, "unreliable", "ok"))
    tests = compare_groups(marked, "group", sheet=SHEET)
    first, second = tests.sentence.split("With them, the finding changes:")
    assert "a lower share of tumour" in first and "0 of 30 in control and 23 of 30 in case" in first
    assert "a higher share of tumour" in second
    kept = compare_groups(marked, "group", sheet=SHEET, keep_unreliable=True)
    assert list(tests.table["effect_with_unreliable"]) == list(kept.table["effect"])
    assert kept.with_unreliable is None

    values = betas(0.4 + 0.3 * np.outer([1, 0, 0], pure) + rng.normal(0, 0.01, (3, 60)))
    found = differential(values, marked, "group", sheet=SHEET, method="plain")
    assert "none differs" in found.sentence and "changes: Of 3 CpGs, 1 differs" in found.sentence

    followed = SHEET.assign(time=np.where(pure, 1, 50) + rng.uniform(0, 60, 60).round(), event=1)
    assert "With them, the finding changes" in survival(marked, sheet=followed).sentence


def test_even_exclusions_that_change_nothing_stay_in_the_notes(rng):
    shares = two_types(0.3 + 0.3 * CASE + rng.normal(0, 0.02, 60))
    tests = compare_groups(shares.assign(verdict=["unreliable"] * 4 + ["ok"] * 56), "group", sheet=SHEET)
    assert tests.with_unreliable is None and "unreliable" not in tests.sentence
    uneven = compare_groups(
        shares.assign(verdict=["unreliable", "ok"] * 9 + ["ok"] * 42), "group", sheet=SHEET
    )
    assert "9 of 30 in control and 0 of 30 in case. With them, the finding holds" in uneven.sentence


def test_an_effect_that_changes_sign_is_said_to_reverse(rng):
    tumour = 0.3 + 0.3 * CASE + rng.normal(0, 0.1, 60)
    values = betas([0.2 + 0.8 * tumour - 0.08 * CASE + rng.normal(0, 0.005, 60)])
    found = differential(values, two_types(tumour), "group", sheet=SHEET, method="adjusted")
    assert list(found.fates) == ["reverses after adjusting"]
    assert "1 reverses direction" in found.sentence and "anew" not in found.sentence


def test_types_to_ignore_give_no_finding_even_through_a_file(blood, blood_mixtures, tmp_path):
    values, truth = blood_mixtures
    sheet = pd.DataFrame(
        {"group": np.where(truth["NK"] > truth["NK"].median(), "case", "control")}, truth.index
    )
    result = cellparts.deconvolve(values, blood, sheet=sheet)
    assert "NK cells" in compare_groups(result, "group").sentence
    result = replace(result, ignored_types=("NK",))
    richest = cellparts.html_report(result, sample=truth["NK"].idxmax()).decode().split("</head>")[1]
    assert "% NK cells" not in richest and "no figure is given" in richest
    result.to_anndata().write_h5ad(tmp_path / "result.h5ad")
    for fractions in (result, fractions_table(result), tmp_path / "result.h5ad"):
        tests = compare_groups(fractions, "group", sheet=sheet)
        assert "NK cells" not in list(tests.table["cell_type"]) and "no finding: NK cells" in tests.notes[-1]
        by_type = differential(values, fractions, "group", sheet=sheet, method="celldiff")
        assert set(by_type.results) == set(blood.cell_types) - {"NK"}


def test_paired_models_equal_a_term_for_each_patient(rng):
    sheet = SHEET.assign(patient=np.repeat(np.arange(20), 3), dose=rng.random(60), bmi=rng.normal(25, 3, 60))
    sheet = sheet.sample(frac=1, random_state=0)
    shares = two_types(pd.Series(rng.uniform(0.2, 0.8, 60), NAMES))
    design = pd.concat([sheet[["dose", "bmi"]], pd.get_dummies(sheet["patient"])], axis=1).loc[NAMES]
    inverse = np.linalg.pinv(design.to_numpy(float))
    slopes = inverse @ shares["Tumour"].to_numpy()
    error = np.linalg.norm(shares["Tumour"] - design.to_numpy(float) @ slopes) / np.sqrt(38)
    p = 2 * stats.t.sf(abs(slopes[0]) / (error * np.linalg.norm(inverse[0])), 38)
    row = compare_groups(shares, "dose", sheet=sheet, covariates="bmi").table.iloc[0]
    assert (row["effect"], row["p"]) == pytest.approx((slopes[0], p))
    found = differential(
        betas([shares["Tumour"]]), None, "dose", sheet=sheet, covariates="bmi", method="plain"
    )
    assert list(found.result("plain").iloc[0][["estimate", "p"]]) == pytest.approx([slopes[0], p])


def test_one_patient_a_group_supports_no_test(rng):
    with pytest.raises(InputError, match="at least two usable patients"):
        compare_groups(
            two_types(rng.random(60)), "group", sheet=SHEET.assign(subject=np.where(CASE, "A", "B"))
        )


def test_the_reading_of_numbers_is_stated_and_can_be_set(rng):
    shares, sheet = (
        two_types(rng.random(60)),
        SHEET.assign(stage=np.arange(60) // 15 + 1, score=np.arange(60) // 6),
    )
    assert (
        "Took 'stage' as 4 categories."
        in compare_groups(shares, "group", sheet=sheet, covariates="stage").notes
    )
    trend = compare_groups(shares, "stage", sheet=sheet, treat={"Stage": "quantity"})
    assert trend.table["test"][0] == "Spearman correlation" and "Took 'stage' as a quantity." in trend.notes
    with pytest.raises(ChoiceError) as asked:
        compare_groups(shares, "score", sheet=sheet)
    assert (
        len(compare_groups(shares, "score", sheet=sheet, treat=asked.value.choices[1]).comparison.groups)
        == 10
    )


def test_a_doubtful_covariate_is_asked_about_only_where_the_finding_depends_on_it(rng):
    plate = np.arange(60) // 4
    sheet, noise = SHEET.assign(plate=101 + plate), rng.normal(0, 0.01, 60)
    by_plate = two_types(0.4 + 0.02 * CASE + 0.2 * (plate % 2) + noise)
    with pytest.raises(ChoiceError) as asked:
        compare_groups(by_plate, "group", sheet=sheet, covariates="plate")
    answers = (
        compare_groups(by_plate, "group", sheet=sheet, covariates="plate", treat=choice)
        for choice in asked.value.choices
    )
    assert [tests.table["q"][0] < 0.05 for tests in answers] == [False, True]
    plain = compare_groups(two_types(0.4 + 0.2 * CASE + noise), "group", sheet=sheet, covariates="plate")
    assert "Took 'plate' as 15 categories." in plain.notes


def test_a_capped_age_is_a_quantity_and_the_note_says_so(rng):
    shares, ages = two_types(rng.random(60)), np.arange(31, 91)
    exact, capped = (
        compare_groups(shares, "group", sheet=SHEET.assign(age=cells), covariates="age")
        for cells in (ages, [*map(str, ages[:-1]), ">89"])
    )
    pd.testing.assert_frame_equal(capped.table, exact.table)
    assert "Took 'age' as a quantity ('>89' as 90)." in capped.notes


def test_tumour_and_normal_of_one_patient_are_never_averaged(rng):
    patient = np.arange(60) // 2
    sheet = pd.DataFrame(
        {"patient": patient, "tissue": np.where(CASE, "Tumour", "Normal"), "smoker": patient % 2}, NAMES
    )
    shares = two_types(rng.random(60))
    with pytest.raises(ChoiceError) as asked:
        compare_groups(shares, "smoker", sheet=sheet)
    assert asked.value.choices == ["tissue=Normal", "tissue=Tumour"]
    assert compare_groups(shares, "smoker", sheet=sheet, only="tissue=Tumour").table["n"][0] == 15


def test_other_tools_scores_are_not_taken_for_shares(rng):
    small = pd.DataFrame(
        rng.uniform(0, 0.25, (60, 4)), NAMES, ["B cell", "CD8 T cell", "Macrophage", "Fibroblast"]
    )
    assert read_fractions(small.assign(**{"Absolute score (sig.score)": small.sum(axis=1)})).scores
    assert read_fractions(small.assign(ImmuneScore=0.1)).scores
    assert read_fractions(small * 1.8).scores
    tests = compare_groups(small, "group", sheet=SHEET)
    assert len(tests.table) == 4 and "share" not in tests.sentence
    assert len(compare_groups(small, "group", sheet=SHEET, fractions_are="shares").table) == 2
    with pytest.raises(ChoiceError, match="fractions_are"):
        differential(betas(rng.random((2, 60))), small, "group", sheet=SHEET)


def test_differences_run_in_one_step_from_the_values_alone(blood_mixtures):
    sheet = pd.DataFrame({"group": ["case", "control"] * 6}, blood_mixtures[0].columns)
    found = differential(blood_mixtures[0], None, "group", sheet=sheet, tissue="blood", method="celldiff")
    result = cellparts.deconvolve(blood_mixtures[0], tissue="blood")
    expected = differential(blood_mixtures[0], result, "group", sheet=sheet, method="celldiff")
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert result.panel.name in found.notes[-1]


def test_the_tumours_own_expression_is_tested_in_one_step(shared, mirror):
    cellparts.fetch("tumour-rna-lung")
    folder = shared / "data" / "rna" / "tumours_lung"
    samples = cellparts.read_samples(folder / "expression.csv.gz", sheet=folder / "samples.csv")
    result = cellparts.deconvolve(samples, "tumour-rna-lung")
    found = differential(samples, result, "group", cell_type="tumour")
    assert found.method == "plain" and "PTPRC" not in found.features  # a gene of immune cells
    assert found.hits().loc["TOP2A", "estimate"] > 1  # tumours divide


def test_the_tumours_own_betas_keep_its_change_and_lose_that_of_purity(rng):
    share = np.where(CASE, 0.65, 0.45) + rng.uniform(-0.2, 0.2, 60)
    own = np.array([np.full(60, 0.9), np.where(CASE, 0.7, 0.3)])
    values = betas(own * share + 0.1 * (1 - share) + rng.normal(0, 0.01, (2, 60)))
    assert list(differential(values, None, "group", sheet=SHEET, method="plain").calls["plain"]) == [1, 1]
    found = differential(values, two_types(share), "group", sheet=SHEET, cell_type="tumour")
    purity_only, real = found.result("plain")["estimate"]
    assert abs(purity_only) < 0.02 and 0.3 < real < 0.42  # corrected betas are drawn towards the cohort's
