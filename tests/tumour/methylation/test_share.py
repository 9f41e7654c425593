import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.model import OverlapError
from cellparts.core.tumour.methylation.edge import edge
from cellparts.core.tumour.normals import called_normal


def test_the_edge_ignores_unchanged_cpgs_and_a_few_inherited_variants():
    random = np.random.default_rng(0)
    changed, still = random.normal(0.6, 0.02, 300), random.normal(0, 0.02, 5000)
    cut, whole = edge(changed[None]), edge(np.r_[changed, still, np.ones(4)][None])
    assert cut == pytest.approx(0.625, abs=0.01) and whole == pytest.approx(cut, abs=0.01)


def test_tumours_are_ranked_and_unnamed_normals_read_zero(invented):
    betas, truth, _ = invented
    shares = cellparts.purity(betas).shares
    assert list(shares)[:5] == ["tumour", "lower", "upper", "verdict", "reason"]
    assert (shares["tumour"][truth == 0] == 0).all() and (shares["verdict"][truth > 0] == "ok").all()
    assert shares["tumour"].corr(truth) > 0.98 and (shares["tumour"] - truth).abs().max() < 0.15
    assert shares["tumour"].between(shares["lower"], shares["upper"]).all()
    assert (cellparts.purity(betas.loc[:, truth == 0]).shares["tumour"] == 0).all()


def test_order_range_gaps_and_replicates_change_little(invented):
    betas, _, _ = invented
    random, usual = np.random.default_rng(1), cellparts.purity(betas).shares["tumour"]

    def moved(changed):
        return (cellparts.purity(changed).shares["tumour"][usual.index] - usual).abs().max(skipna=False)

    assert moved(betas.iloc[::-1, ::-1]) < 1e-4
    assert moved(betas.rename(index=lambda probe: f"{probe}_TC21")) < 1e-4
    assert moved(0.1 + 0.75 * betas) < 0.03
    assert moved(np.log2(betas / (1 - betas))) < 1e-3
    assert moved(betas.mask(random.random(betas.shape) < 0.3)) < 0.05
    assert moved(betas.mask(random.random(betas.shape) < 0.1, 0)) < 0.05
    assert moved(betas.join((betas + random.normal(0, 0.02, betas.shape)).clip(0, 1).add_suffix("b"))) < 0.03


def test_one_sample_is_scored_alone_and_the_notes_say_when_the_cohort_was_used(invented):
    betas, truth, _ = invented
    alone = cellparts.purity(betas["S07"])
    assert alone.shares["tumour"].item() == pytest.approx(truth["S07"], abs=0.12) and alone.panel is None
    assert "each sample alone" in " ".join(alone.notes) and "cohort was used" not in " ".join(alone.notes)
    assert "cohort was used" in " ".join(cellparts.purity(betas).notes)


def test_a_saved_panel_scores_a_later_patient_alone_and_the_same_each_time(invented, cli, tmp_path):
    betas, truth, _ = invented
    later = ["S02", "S08", "S15"]
    betas.drop(columns=later).to_csv(tmp_path / "first.csv")
    assert cli("purity", tmp_path / "first.csv", "--save-panel", tmp_path / "ours.panel")[0] == 0
    together = cellparts.purity(betas[later], panel=tmp_path / "ours.panel").shares["tumour"]
    for name in later:
        singly = cellparts.deconvolve(betas[[name]], tmp_path / "ours.panel").fractions["Tumour"]
        assert singly.item() == pytest.approx(together[name], abs=1e-6)
    assert together.to_numpy() == pytest.approx(truth[later], abs=0.15) and together["S15"] == 0
    stored = cellparts.load_panel(tmp_path / "ours.panel").tables["learned_profiles"]
    assert all((betas.sub(stored[name], axis=0).std() > 0.015).all() for name in stored)


def test_normals_come_from_the_sheet_or_a_file_and_a_tumour_among_them_is_flagged(invented):
    betas, truth, _ = invented
    sheet = pd.DataFrame({"group": np.where(truth == 0, "Normal", "tumour")}, truth.index)
    assert "6 samples named as normal" in " ".join(cellparts.purity(betas, sheet=sheet).notes)
    assert "named as normal" not in " ".join(cellparts.purity(betas, sheet=sheet, normal_group="none").notes)
    tumours, normals = betas.iloc[:, :6], betas.iloc[:, 10:].set_axis(betas.columns[:6], axis=1)
    apart = cellparts.purity(tumours, normals)
    assert list(apart.shares.index) == list(tumours) and "6 samples named" in " ".join(apart.notes)
    sheet.loc["S09"] = "Normal"
    mislabelled = cellparts.purity(betas, sheet=sheet).shares.loc["S09"]
    assert mislabelled["tumour"] > 0.7 and "sheet calls this sample normal" in mislabelled["reason"]


def test_only_a_plain_normal_in_a_column_about_the_sample_counts_unasked():
    sheet = pd.DataFrame(
        {"Sample Type": ["Solid Tissue Normal", "benign", "Primary Tumor"], "PAM50": ["", "", "Normal"]}
    )
    assert called_normal(sheet).tolist() == [True, False, False]


def test_what_is_not_a_cohort_of_betas_is_refused_or_unreliable(invented, tumour_panel):
    betas, _, _ = invented
    with pytest.raises(OverlapError, match="Too few CpGs"):
        cellparts.purity(betas.iloc[:150])
    with pytest.raises(cellparts.CellpartsError, match="z-scores"):
        cellparts.purity(betas.sub(betas.mean(axis=1), axis=0).div(betas.std(axis=1), axis=0))
    thin = betas.copy()
    thin.iloc[100:, 0] = np.nan
    first = cellparts.purity(thin).shares.iloc[0]
    assert first["verdict"] == "unreliable" and np.isnan(first["tumour"])


def test_a_shuffled_array_is_unreliable(tumour_panel):
    blood = tumour_panel.tables["cpgs"]["blood"].iloc[:3000].astype(float) / 100
    betas = pd.DataFrame({"blood": blood, "shuffled": np.random.default_rng(0).permutation(blood)})
    shares = cellparts.purity(betas).shares
    assert shares["verdict"].tolist() == ["ok", "unreliable"] and shares.loc["blood", "tumour"] == 0


def test_corrected_betas_are_nearer_the_tumours_own_and_can_be_analysed(invented, cli, tmp_path):
    betas, truth, own = invented
    betas = betas.copy()
    betas.iloc[0, 0] = np.nan
    betas.to_csv(tmp_path / "betas.csv")
    assert cli("purity", tmp_path / "betas.csv", "--save-tumour", tmp_path / "own.csv")[0] == 0
    corrected = cellparts.read_samples(tmp_path / "own.csv").values
    assert list(corrected) == list(truth.index[truth > 0]) and corrected.isna().sum().sum() == 1
    assert (corrected - own).abs().mean().mean() < 0.5 * (betas - own)[corrected.columns].abs().mean().mean()


def test_cpgs_that_can_only_gain_give_no_confident_answer(invented, tumour_panel):
    betas, _, _ = invented
    shares = cellparts.purity(betas[tumour_panel.tables["cpgs"]["blood"][betas.index] < 25]).shares
    assert (shares["verdict"] == "check").all() and shares["reason"].str.contains("one direction").all()
    assert (shares["lower"] == 0).all() and (shares["upper"] == 1).all()


def test_a_panels_several_tumour_columns_are_added_up():
    levels = np.random.default_rng(0).choice([0.05, 0.9], (400, 4))
    profiles = pd.DataFrame(levels, [f"cg{row:08}" for row in range(400)], ["OC1", "OC2", "Fib", "IC"])
    panel = cellparts.import_panel(profiles, cell_types={"OC1": "tumour", "OC2": "tumour"})
    betas = pd.DataFrame({"both": profiles @ [0.2, 0.5, 0.2, 0.1], "second": profiles @ [0, 0.6, 0.2, 0.2]})
    found = cellparts.purity(betas, panel=panel, tumour_betas=True)
    assert list(found.shares["tumour"]) == pytest.approx([0.7, 0.6], abs=0.01)
    assert list(found.tumour_betas.values) == ["both", "second"]


def test_purity_stands_beside_the_share_of_dna(invented):
    shares = cellparts.purity(invented[0]).shares
    cells = shares["cells"]
    assert (2.6 * cells / (2.6 * cells + 2 * (1 - cells))).to_numpy() == pytest.approx(shares["tumour"])
    assert cells.between(shares["cells_lower"], shares["cells_upper"]).all()


def test_on_a_whole_array_normal_epithelium_is_not_added_to_the_tumour(tumour_panel):
    random = np.random.default_rng(0)
    cpgs = tumour_panel.tables["cpgs"].iloc[:19_000].astype(float)
    blood = cpgs["blood"] / 100
    far_end = np.where(blood < 0.5, 0.95, 0.04)
    epithelium = blood.mask((cpgs["tissue_spread"] > 10) & (random.random(len(blood)) < 0.4), far_end)
    tumour = epithelium.mask(random.random(len(blood)) < 0.1, far_end)
    betas = 0.45 * tumour + 0.4 * epithelium + 0.15 * blood + random.normal(0, 0.01, len(blood))
    found = cellparts.purity(betas.clip(0, 1).rename("biopsy")).shares
    assert found["tumour"].item() == pytest.approx(0.45, abs=0.1)
