import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cellparts import compare_groups
from cellparts.core.figures.groups import box_chart, effect_chart
from cellparts.core.model import InputError
from cellparts.core.sheet.columns import control_like
from cellparts.core.sheet.patients import patient_column


def cohort(groups, seed=0, **columns):
    """Immune cells are commoner in "HGSOC" and "tumour"."""
    rng, names = np.random.default_rng(seed), [f"s{n}" for n in range(len(groups))]
    shares = [rng.dirichlet([20, 20, 25 if group in ("HGSOC", "tumour") else 5]) for group in groups]
    fractions = pd.DataFrame(shares, names, ["Epithelium", "Fibroblast", "Immune"])
    return fractions, pd.DataFrame({"group": groups, **columns}, names)


def immune(tests):
    return tests.table.set_index("cell_type").loc["Immune"]


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (["case", "control"], "control"),
        (["Benign", "Borderline", "HGSOC", "not-OC"], "Benign"),
        (["Adenoma", "Benign", "Solid Tissue Normal"], "Solid Tissue Normal"),
        (["exposed", "unexposed"], "unexposed"),
        (["post", "pre"], "pre"),
        (["Current smoker", "non-smoker"], "non-smoker"),
        (["abnormal", "normal"], "normal"),
        (["AD", "CTRL"], "CTRL"),
        (["A", "B"], "A"),
    ],
)
def test_the_reference_is_the_control(groups, expected):
    assert control_like(groups) == expected


@pytest.mark.parametrize("name", ["patient", "Patient_ID", "subjectID", "bcr_patient_barcode", "Donor no."])
def test_a_patient_column_is_found(name):
    assert patient_column(pd.DataFrame({name: list("aabbcd"), "case": list("010101")})) == name


def test_columns_that_only_sound_like_patients_are_not():
    sheet = pd.DataFrame({"patient_group": list("aabbcc"), "case": list("010101"), "id": list("aabbcd")})
    assert patient_column(sheet) is None


def test_two_groups_say_the_direction():
    fractions, sheet = cohort(["tumour", "normal"] * 12)
    tests = compare_groups(fractions, "Group", sheet=sheet[::-1])
    assert (
        "Compared with normal samples, tumour samples have a higher share of immune cells" in tests.sentence
    )
    assert immune(tests)["p"] == pytest.approx(
        stats.mannwhitneyu(fractions["Immune"][::2], fractions["Immune"][1::2]).pvalue
    )
    assert tests.table["q"].to_numpy() == pytest.approx(stats.false_discovery_control(tests.table["p"]))
    turned = compare_groups(fractions, "group", sheet=sheet, reference="TUMOUR")
    assert immune(turned)["effect"] == pytest.approx(-immune(tests)["effect"])


def test_several_groups_are_each_set_against_the_reference():
    fractions, sheet = cohort(["Adenoma", "Benign", "HGSOC"] * 10 + ["rare"], seed=1)
    tests = compare_groups(fractions, "group", sheet=sheet)
    thirds = [fractions["Immune"][start:30:3] for start in range(3)]
    assert tests.overall["p"].iloc[-1] == pytest.approx(stats.kruskal(*thirds).pvalue)
    assert "No cell type's share differs clearly between Adenoma and Benign" in tests.details[0]
    assert "HGSOC samples have a higher share of immune cells" in tests.details[1]
    assert tests.left_out.to_dict() == {"s30": "the only one of its group"}
    assert compare_groups(fractions, "group", sheet=sheet, group="hgsoc").sentence == tests.details[1]


@given(st.integers(2, 4), st.integers(0, 100))
def test_repeating_a_patients_sample_adds_no_evidence(copies, seed):
    fractions, sheet = cohort(["a", "b"] * 8, seed, patient=range(16))
    rows = np.repeat(np.arange(16), copies)
    again = [table.iloc[rows].set_axis([f"r{n}" for n in range(len(rows))]) for table in (fractions, sheet)]
    once, repeated = (
        compare_groups(fractions, "group", sheet=sheet),
        compare_groups(again[0], "group", sheet=again[1]),
    )
    pd.testing.assert_frame_equal(once.table, repeated.table)
    assert immune(compare_groups(again[0], "group", sheet=again[1], patient=False))["n"] == 8 * copies


def test_pairs_are_tested_within_patients():
    fractions, sheet = cohort(["tumour", "normal"] * 10 + ["tumour"], patient=np.arange(21) // 2)
    changes = fractions["Immune"].to_numpy()[:20].reshape(10, 2) @ [1, -1]
    tests = compare_groups(fractions.sample(frac=1, random_state=0), "group", sheet=sheet)
    assert immune(tests)["p"] == pytest.approx(stats.wilcoxon(changes).pvalue)
    assert list(tests.left_out.index) == ["s20"]
    few = compare_groups(fractions[:8], "group", sheet=sheet)
    assert immune(few)["p"] == pytest.approx(stats.ttest_1samp(changes[:4], 0).pvalue)


def test_among_mostly_single_samples_a_patient_counts_in_one_group():
    fractions, sheet = cohort(["tumour"] * 20 + ["normal"] * 6, patient=[*range(20), *range(6)])
    tests = compare_groups(fractions, "group", sheet=sheet)
    assert list(immune(tests)[["n", "n_reference", "test"]]) == [14, 6, "Mann–Whitney"]


def test_a_covariate_explains_a_confounded_difference():
    rng = np.random.default_rng(0)
    fractions, sheet = cohort(["control", "case"] * 30, age=np.tile([50, 65], 30) + rng.integers(-12, 12, 60))
    fractions["Immune"] = sheet["age"] / 600 + rng.normal(0, 0.005, 60)
    assert immune(compare_groups(fractions, "group", sheet=sheet))["q"] < 0.001
    assert immune(compare_groups(fractions, "group", sheet=sheet, covariates="age"))["p"] > 0.05
    trend = compare_groups(fractions, "age", sheet=sheet)
    assert immune(trend)["effect"] == pytest.approx(stats.spearmanr(fractions["Immune"], sheet["age"])[0])
    assert "higher age have a higher share of immune cells" in trend.sentence


def test_chip_numbers_are_categories():
    fractions, sheet = cohort(["a", "b"] * 12, chip=np.repeat([5340127007, 5340127009, 5340127041], 8))
    named = sheet.assign(chip="chip " + sheet["chip"].astype(str))
    tables = [
        compare_groups(fractions, "group", sheet=rows, covariates=["chip"]).table for rows in (sheet, named)
    ]
    pd.testing.assert_frame_equal(*tables)


def test_log_ratios_ignore_the_total():
    fractions, sheet = cohort(["tumour", "normal"] * 8)
    scaled = fractions.mul(np.tile([1, 0.8], 8), axis=0)
    found = [
        compare_groups(table, "group", sheet=sheet, log_ratio=True).table["effect"]
        for table in (fractions, scaled)
    ]
    np.testing.assert_allclose(*found)


def test_unreliable_samples_are_left_out_and_named():
    fractions, sheet = cohort(["tumour", "normal"] * 8)
    marked = fractions.assign(verdict=["unreliable"] + ["ok"] * 15)
    tests = compare_groups(marked, "group", sheet=sheet)
    assert immune(tests)["n"] == 7 and "unreliable fit (s0)" in tests.notes[0]
    assert immune(compare_groups(marked, "group", sheet=sheet, keep_unreliable=True))["n"] == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "nothing"}, "no sample sheet column"),
        ({"group": "absent"}, "normal, tumour"),
        ({"covariates": ["copy"]}, "cannot be told apart"),
        ({"covariates": ["group"]}, "cannot be a covariate"),
        ({"by": "age"}, "also “old”"),
        ({"only": {"group": "tumour"}}, "only 'tumour'"),
    ],
)
def test_refusals_give_the_reason(options, message):
    fractions, sheet = cohort(
        ["tumour", "normal"] * 8, copy=["x", "y"] * 8, age=[*map(str, range(50, 65)), "old"]
    )
    with pytest.raises(InputError, match=message):
        compare_groups(fractions, sheet=sheet, **{"by": "group"} | options)


def test_an_absent_type_is_not_tested_and_charts_keep_text_inert():
    fractions, sheet = cohort(["<b>x</b>", "normal"] * 8, patient=np.arange(16) // 2)
    tests = compare_groups(fractions.assign(Fat=0.0), "group", sheet=sheet)
    assert tests.table.set_index("cell_type")["p"].isna().to_dict()["Fat"]
    assert set(box_chart(tests).figure.data[0].x) == {"&lt;b&gt;x&lt;/b&gt;", "normal"}
    assert effect_chart(tests).figure.data[0].x[0] == pytest.approx(100 * tests.table["effect"][0])


def test_a_mostly_absent_type_keeps_an_honest_interval():
    fractions, sheet = cohort(["a", "b"] * 20)
    rare = fractions.assign(Fat=np.where(np.arange(40) % 5 == 0, np.linspace(0.02, 0.1, 40), 0))
    row = compare_groups(rare, "group", sheet=sheet).table.set_index("cell_type").loc["Fat"]
    interval = stats.ttest_ind(rare["Fat"][1::2], rare["Fat"][::2]).confidence_interval()
    assert list(row[["low", "high"]]) == pytest.approx(list(interval))


@pytest.mark.parametrize(("groups", "cautioned"), [(["normal", "tumour"], True), (["early", "late"], False)])
def test_a_test_of_the_labels_that_the_tumour_share_used_is_not_called_independent(groups, cautioned):
    fractions, sheet = cohort(groups * 6)
    tests = compare_groups(fractions.rename(columns={"Fibroblast": "Tumour"}), "group", sheet=sheet)
    assert any("no independent test" in note for note in tests.notes) == cautioned
