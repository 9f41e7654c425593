import io

import numpy as np
import pandas as pd
import pytest

import cellparts
from benchmarks.simulator_match import side_by_side, simulated_errors
from cellparts.core.model.tree import classify
from cellparts.core.simulate import genes, ovarian
from cellparts.core.simulate.methylome import IMMUNE
from scripts.make_demo import FOLDER, tables


def test_the_reference_has_the_design_of_the_study():
    reference = ovarian.ovarian_reference()
    sets = reference.sheet.groupby("set")["cell_type"]
    assert sets.size().to_dict() == {"A": 60, "B": 104, "C": 43, "D": 40}
    assert set(sets.unique()["A"]) - set(sets.unique()["B"]) == {"Eosinophils"}
    assert len({classify(name) for name in reference.labels} - {None}) == 10
    assert reference.simulated and reference.values.index.str.startswith("sim").all()


def test_the_cohort_has_its_groups_and_compositions():
    cohort, truth = ovarian.ovarian_cohort()
    group = cohort.sheet["group"]
    assert group.value_counts().to_dict() == {
        "HGSOC": 37,
        "Benign": 11,
        "Borderline": 8,
        "OC-other": 8,
        "Not-OC": 8,
    }
    assert np.allclose(truth.sum(axis=1), 1)
    assert (truth["Tumour"][group == "Benign"] == 0).all()
    assert truth["Tumour"][group == "HGSOC"].between(0.17, 0.88).all()
    assert truth[list(IMMUNE)].sum(axis=1).groupby(group).mean().between(0.065, 0.225).all()
    assert (cohort.sheet.groupby("patient")[["age", "survival_months", "exposure"]].nunique() == 1).all(
        axis=None
    )


def test_no_caller_can_change_what_the_next_one_gets():
    cohort, truth = ovarian.ovarian_cohort()
    for table in (cohort.values, truth, ovarian.ovarian_reference().values):
        table.iloc[0, 0] = -1.0
    cohort.sheet.iloc[0, 0] = "changed"
    cohort, truth = ovarian.ovarian_cohort()
    assert min(cohort.values.iloc[0, 0], truth.iloc[0, 0], ovarian.ovarian_reference().values.iloc[0, 0]) >= 0
    assert cohort.sheet.iloc[0, 0] == "Benign"


def test_planted_differences_grow_with_the_share_of_their_type_in_the_exposed_alone():
    cohort, truth = ovarian.ovarian_cohort()
    exposed, planted = cohort.sheet["exposure"] == "exposed", genes.planted_differences()
    for name, probes in planted.groupby("cell_type"):
        level = cohort.values.loc[probes.index].mean()
        slopes = [np.polyfit(truth[name][among], level[among], 1)[0] for among in (exposed, ~exposed)]
        assert slopes == pytest.approx([0.45, 0], abs=0.06)
    assert genes.probe_genes()[planted.index].equals(planted["gene"].rename_axis("probe"))
    fibroblast = set(planted["gene"][planted["cell_type"] == "Fibroblast"])
    assert fibroblast < set(genes.gene_sets()["SIMULATED_EXPOSURE_RESPONSE_OF_FIBROBLAST"])


def test_both_measurements_of_a_pair_hold_its_composition():
    betas, expression, truth = ovarian.ovarian_pairs(40, seed=3)
    rna_panel = cellparts.build_panel(ovarian.ovarian_rna_reference(), assess=False)
    for samples, panel in ((betas, "ovary-sim"), (expression, rna_panel)):
        found = cellparts.score(cellparts.deconvolve(samples, panel, "nnls"), truth).by_type
        assert found.loc[["Tumour", "Fibroblast"], "pearson"].min() > 0.8
    assert (
        not ovarian.ovarian_pairs(40, seed=4)[2].reset_index(drop=True).equals(truth.reset_index(drop=True))
    )


def test_the_sample_data_is_what_the_generator_makes():
    for name, table in tables().items():
        stored, made = pd.read_csv(FOLDER / name), pd.read_csv(io.StringIO(table.to_csv()))
        numbers = made.select_dtypes("number").columns
        pd.testing.assert_frame_equal(stored.drop(columns=numbers), made.drop(columns=numbers))
        # Round-off on another machine may tip the last stored digit, and no more.
        last_digit = {"betas.csv.gz": 1e-3, "expression.csv.gz": 0.1, "rna_reference.csv.gz": 0.1}.get(
            name, 1e-5
        )
        np.testing.assert_allclose(
            stored[numbers], made[numbers], rtol=0, atol=1.01 * last_digit, err_msg=name
        )


def test_the_demo_is_as_hard_as_real_mixtures_and_still_tells_benign_from_malignant():
    errors = simulated_errors()
    assert errors.loc[["Cohort: RMSE", "Cohort: RMSE of the tumour"], "cove"].between(0.04, 0.09).all()
    assert errors.loc["Cap of 25%: Spearman of B cells"].between(0.3, 0.65).all()
    cohort, _ = ovarian.ovarian_cohort()
    tumour = cellparts.deconvolve(cohort, "ovary-sim").fractions["Tumour"].groupby(cohort.sheet["group"])
    assert tumour.max()["Benign"] < 0.03 < 0.1 < tumour.min()["HGSOC"]


def test_the_demo_panel_is_that_of_the_whole_reference():
    panel, reference = cellparts.load_panel("ovary-sim"), ovarian.ovarian_reference()
    means = reference.values.loc[panel.features].T.groupby(reference.labels).mean().T
    assert panel.provenance.simulated and len(panel.provenance.settings["profiles"]) == 247
    assert (panel.centroids - means).abs().median(axis=None) < 0.015


def test_the_simulated_cells_are_as_far_apart_and_as_varied_as_real_ones(shared):
    table = side_by_side()
    ratio = table["simulated"] / table["real"]
    assert ratio[~ratio.index.str.startswith("Probes over")].between(0.8, 1.2).all()
    assert ratio.between(0.6, 1.7).all()
