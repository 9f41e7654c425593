import numpy as np
import pandas as pd
import pytest

import cellparts
from benchmarks.patients import cohorts, scores
from cellparts.core.model import Protocol
from cellparts.core.tumour.methylation.composition import composition


@pytest.mark.parametrize("name", ["tumours_kidney", "tumours_colon", "cohort_lung"])
def test_real_tumours_follow_their_dna_and_unnamed_normals_read_zero(shared, tumour_panel, name):
    table = scores.answers(Protocol(tumour_panel), cohorts.load(name))
    figures = scores.against(table, "dna_share")
    assert figures["r"] > 0.82 and figures["RMSE"] < 0.13 and figures["covered"] >= 0.8
    assert scores.in_normals(table)["under 0.10"] == 1


def test_real_blood_reads_zero(shared, tumour_panel):
    table = scores.answers(Protocol(tumour_panel), cohorts.load("cohort_blood_arthritis"))
    assert (table["tumour"] == 0).all()


def test_one_download_gives_ten_types_and_the_same_tumour_share(kidney_folder, mirror):
    before = cellparts.deconvolve(kidney_folder / "betas.csv.gz", tissue="kidney")
    cellparts.fetch("tumour-hepidish")
    after = cellparts.deconvolve(kidney_folder / "betas.csv.gz", tissue="kidney")
    assert list(before.fractions) == ["Tumour", "Non-tumour"] and after.fractions.shape[1] == 10
    assert after.fractions["Tumour"].equals(before.fractions["Tumour"])
    assert after.fractions.sum(axis=1).to_numpy() == pytest.approx(1) and (after.fractions >= 0).all().all()
    immune = list(after.ignored_types)  # this array holds too few markers to trust their split
    leukocytes = pd.read_csv(kidney_folder / "purity.csv", index_col=0)["leukocytes"]
    assert len(immune) == 7 and after.fractions[immune].sum(axis=1).corr(leukocytes) > 0.9


def test_the_tumour_is_taken_from_epithelium_and_then_from_fibroblasts(mirror):
    cellparts.fetch("tumour-hepidish")
    panel = cellparts.load_panel("tumour-hepidish")
    main, immune = panel.tables["normal_cells"], panel.second.panel.centroids
    betas = pd.concat([main @ [0.5, 0.2, 0.3], immune["CD8T"].drop(main.index, errors="ignore")])
    found = composition(np.array([0.4, 0.6]), pd.concat([betas, betas], axis=1), panel)
    expected = np.array([[0.4, 0.1, 0.2, 0.3], [0.6, 0, 0.1, 0.3]])
    assert found.fractions[["Tumour", "Epi", "Fib", "CD8T"]].to_numpy() == pytest.approx(expected, abs=0.01)
    assert not found.rough


def test_mixtures_of_blood_cells_on_their_own_markers_read_zero(shared):
    found = cellparts.purity(shared / "data" / "methylation" / "mix_blood" / "betas.csv.gz")
    assert (found.shares["tumour"] == 0).all() and "cannot show a tumour" in " ".join(found.notes)


def test_a_faint_tumour_with_few_island_gains_is_found_beside_normals(kidney_folder):
    shares = cellparts.purity(kidney_folder / "betas.csv.gz", sheet=kidney_folder / "samples.csv").shares
    assert ((shares["tumour"] > 0.25) == (shares.index.str[13] == "0")).all()


def test_calling_normals_malignant_changes_no_figure(shared):
    values = cohorts.load("tumours_colon").normals().samples.values
    sheet = pd.DataFrame({"group": ["malignant", "benign"] * 4}, values.columns)
    blind = cellparts.purity(values).shares
    assert (blind["verdict"] == "check").any()
    pd.testing.assert_frame_equal(cellparts.purity(values, sheet=sheet).shares, blind)


def test_normal_tissue_alone_says_how_much_tumour_could_be_missed(shared):
    shares = cellparts.purity(cohorts.load("tumours_kidney").normals().samples.values.iloc[:, [1]]).shares
    sample = shares.iloc[0]
    assert sample["tumour"] == 0 and sample["verdict"] == "check" and "up to 45%" in sample["reason"]
