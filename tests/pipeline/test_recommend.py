"""With no panel named, the tissue or the data choose one."""

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.io.catalogue import NotFetchedError
from cellparts.core.pipeline.tissues import TISSUES, published_panels, recommended_panels


def advice(values, tissue=None, **settings):
    return cellparts.recommend(cellparts.read_samples(values), tissue, **settings)


def test_every_panel_in_the_table_exists_for_its_modality():
    listed = cellparts.list_panels()["modality"]
    for tissue in TISSUES:
        for modality in ("methylation", "rna"):
            names = [*recommended_panels(tissue, modality), *published_panels(tissue, modality)]
            assert set(listed[names]) == {modality}


def test_blood_is_told_from_the_betas_and_the_result_says_so(blood_mixtures):
    betas, _ = blood_mixtures
    result = cellparts.deconvolve(betas)
    pd.testing.assert_frame_equal(result.fractions, cellparts.deconvolve(betas, "blood-450k").fractions)
    assert "blood was assumed" in result.notes[0]


def test_a_few_samples_that_are_not_blood_make_the_cohort_solid(blood_mixtures):
    betas, _ = blood_mixtures
    betas.iloc[:, :3] = np.random.default_rng(0).uniform(size=(len(betas), 3))
    found = advice(betas)
    assert (found.tissue, found.assumed, found.protocol.panel) == ("solid", True, "tumour")
    assert found.download == "tumour-hepidish"


def test_a_stated_tissue_is_obeyed_in_any_spelling(blood_mixtures):
    found = advice(blood_mixtures[0], " Ovarian")
    assert (found.tissue, found.assumed, found.protocol.panel) == ("ovary", False, "tumour")
    with pytest.raises(cellparts.InputError, match="kidney"):
        advice(blood_mixtures[0], "kidny")


def test_the_blood_panel_is_the_one_whose_markers_the_file_holds():
    assert advice(cellparts.load_panel("blood-epic").centroids, "blood").protocol.panel == "blood-epic"


def test_blood_is_told_from_expression_and_solid_tissue_asks_for_its_download(tpm):
    assert advice(tpm).protocol == cellparts.Protocol("til10", "quantiseq")
    with_stroma = tpm.copy()
    with_stroma.loc[["COL1A1", "COL3A1", "DCN"]] = 300.0
    with pytest.raises(NotFetchedError, match="tumour-rna"):
        advice(with_stroma)


@pytest.mark.parametrize(
    ("method", "wanted"), [("prism", "lung-rna"), ("estimate", "estimate"), ("xcell", "xcell")]
)
def test_a_named_method_gets_the_panel_that_was_made_for_it(tpm, method, wanted):
    with pytest.raises(NotFetchedError) as needed:
        advice(tpm, "lung", method=method)
    assert needed.value.name == wanted


def test_a_named_method_runs_on_the_recommended_panel(blood_mixtures):
    assert advice(blood_mixtures[0], "blood", method="cp").protocol == cellparts.Protocol("blood-450k", "cp")
    with pytest.raises(cellparts.InputError, match="suits the method dtd"):
        advice(blood_mixtures[0], "blood", method="dtd")


def test_a_named_panel_outranks_the_tissue(blood_mixtures):
    result = cellparts.deconvolve(blood_mixtures[0], "blood-450k", tissue="lung")
    assert result.panel.name == "blood-450k"
    assert "played no part" in result.notes[0]


def test_the_simulated_cohort_gets_the_simulated_panel():
    result = cellparts.deconvolve(SAMPLE_DATA / "ovarian_simulated" / "betas.csv.gz")
    assert (result.panel.name, result.simulated) == ("ovary-sim", True)


@pytest.mark.parametrize(
    ("file", "tissue"),
    [
        ("golden/cetygo_blood/mixture.csv.gz", "blood"),
        ("golden/epidish_liu/mixture.csv.gz", "blood"),
        ("data/rna/bulk_pbmc_hoek/expression.csv.gz", "blood"),
        ("data/rna/bulk_blood_array/expression.csv.gz", "blood"),
        ("data/methylation/tumours_kidney/betas.csv.gz", "solid"),
    ],
)
def test_real_cohorts_are_told_apart(shared, file, tissue):
    assert advice(shared / file).tissue == tissue
