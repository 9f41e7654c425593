import numpy as np
import pandas as pd
import pytest

import cellparts
from benchmarks.patients import cohorts, conditions, scores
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


@pytest.mark.parametrize("with_normals", [True, False])
def test_a_diluted_tumour_is_never_called_normal_unless_normals_are_named(shared, tumour_panel, with_normals):
    mixed = conditions.diluted(cohorts.load("tumours_colon"), 0.15, 0.3, with_normals)
    table = scores.answers(Protocol(tumour_panel), *mixed).query("dna_share > 0")
    missed = table[table["tumour"] == 0]
    assert len(missed) and (missed["verdict"] == "check").all() and (missed["upper"] >= 0.3).all()


def test_beside_named_normals_most_diluted_tumours_are_found(shared, tumour_panel):
    mixed = [
        it.with_normals_named() for it in conditions.diluted(cohorts.load("cohort_lung"), 0.2, 0.3, True)
    ]
    table = scores.answers(Protocol(tumour_panel), *mixed)
    tumours, normals = table.query("dna_share > 0"), table.query("dna_share == 0")
    assert (tumours["tumour"] > 0).mean() > 0.8 and scores.against(tumours, "dna_share")["covered"] > 0.9
    assert (normals["tumour"] == 0).all() and (normals["verdict"] == "ok").all()


def test_a_saved_panel_keeps_what_shows_a_little_tumour(shared, tmp_path):
    lung = cohorts.load("cohort_lung").with_normals_named()
    values, later = lung.samples.values, ["S000", "S048"]
    first = lung.samples.take(values.columns.drop(later))
    cellparts.save_panel(cellparts.purity(first).panel, tmp_path / "ours.panel")
    biopsies = pd.DataFrame({"normal": values["S000"], "faint": values[later] @ [0.72, 0.28]})
    shares = cellparts.purity(biopsies.iloc[100:], panel=tmp_path / "ours.panel").shares
    assert shares.loc["normal", ["tumour", "upper", "verdict"]].tolist() == [0, 0.2, "ok"]
    assert shares.loc["faint", "tumour"] == pytest.approx(0.2, abs=0.08)


@pytest.mark.parametrize("way", ["Noise of 0.05 added", "Betas squeezed into 0.10–0.85"])
def test_a_whole_array_with_few_gains_keeps_its_share_in_poor_data(shared, tumour_panel, way):
    table = scores.answers(Protocol(tumour_panel), *conditions.WAYS[way](cohorts.load("tumours_kidney")))
    assert scores.against(table, "dna_share")["RMSE"] < 0.12


def test_a_lone_normal_among_tumours_reads_zero(shared):
    colon = cohorts.load("tumours_colon")
    tumours = list(colon.tumours().truth.index[:4])
    for normal in colon.normals().truth.index[:4]:
        assert cellparts.purity(colon.samples.values[[normal, *tumours]]).shares["tumour"].iloc[0] == 0
