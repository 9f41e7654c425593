"""Verdicts: what must be called unreliable, and what must not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.model import InputError, OverlapError


def real(shared, name):
    folder = shared / "data/methylation" / name
    return pd.read_csv(folder / "betas.csv.gz", index_col=0), pd.read_csv(folder / "samples.csv", index_col=0)


@pytest.mark.parametrize("method", ["rpc", "nnls", "cp", "cbs", "aric", "cove"])
def test_bad_samples_are_unreliable_and_leave_the_rest_alone(blood, blood_mixtures, method):
    betas, _ = blood_mixtures
    random = np.random.default_rng(1).random(len(betas))
    spoiled = betas.assign(random=random, inverted=1 - betas["S00"], constant=0.5, empty=np.nan)
    result = cellparts.deconvolve(spoiled, blood, method)
    verdicts, reasons = result.diagnostics["verdict"], result.diagnostics["reason"]
    assert list(verdicts) == ["ok"] * 12 + ["unreliable"] * 4
    assert "1 − β" in reasons["inverted"]
    assert "same value" in reasons["constant"]
    assert "Only 0 of 600" in reasons["empty"]
    assert result.fractions.loc[["constant", "empty"]].isna().all(axis=None)
    alone = cellparts.deconvolve(betas, blood, method).fractions
    np.testing.assert_allclose(result.fractions.loc[alone.index], alone, atol=1e-9)


def test_a_fifth_of_the_probes_absent_runs_with_a_note(blood, blood_mixtures):
    betas, truth = blood_mixtures
    result = cellparts.deconvolve(betas.sample(frac=0.8, random_state=0), blood, "rpc")
    assert any("lack 120 of the panel's 600" in note for note in result.notes)
    assert result.diagnostics["coverage"].eq(0.8).all()
    np.testing.assert_allclose(result.fractions, truth, atol=0.03)


def test_few_markers_ask_for_a_check(blood, blood_mixtures):
    result = cellparts.deconvolve(blood_mixtures[0].sample(40, random_state=0), blood, "rpc")
    assert result.diagnostics["verdict"].eq("check").all()
    assert result.diagnostics["reason"].str.contains("Only 40 of 600").all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["nnls", "cove"])
def test_samples_with_a_handful_of_markers_are_unreliable(blood, blood_mixtures, method):
    betas = pd.concat([blood_mixtures[0]] * 40, axis=1, ignore_index=True).rename(columns="s{}".format)
    thin = betas.mask(np.random.default_rng(0).random(betas.shape) < 0.994).assign(whole=betas["s0"])
    result = cellparts.deconvolve(cellparts.Samples(values=thin, modality="methylation"), blood, method)
    assert list(result.diagnostics.index[~result.unreliable]) == ["whole"]
    assert result.diagnostics["reason"][:-1].str.contains("of 600 markers").all()


def test_disjoint_ids_are_refused_with_counts_and_examples(blood, blood_mixtures):
    betas = blood_mixtures[0].set_axis([f"cg9{number:07}" for number in range(600)])
    with pytest.raises(OverlapError) as refusal:
        cellparts.deconvolve(betas, blood)
    for part in ("0 of the 600", "600 features", "cg90000000", blood.features[0]):
        assert part in str(refusal.value)


def test_a_simulated_panel_cannot_score_real_ids(blood_mixtures):
    with pytest.raises(OverlapError, match="simulated"):
        cellparts.deconvolve(blood_mixtures[0], "ovary-sim")


def test_lookalike_columns_are_named(blood, blood_mixtures):
    first = blood.cell_types[0]
    noise = np.random.default_rng(0).normal(0, 0.015, 600)

    def run(twin):
        return cellparts.deconvolve(
            blood_mixtures[0], replace(blood, centroids=blood.centroids.assign(Twin=twin)), "rpc"
        )

    assert any(
        f"{first} and Twin are nearly alike" in note for note in run(blood.centroids[first] + noise).notes
    )
    with pytest.raises(InputError, match=f"{first} and Twin are the same"):
        run(blood.centroids[first])
    with pytest.raises(InputError, match=r"Twin are empty or a blend"):
        run(blood.centroids.iloc[:, :2].mean(axis=1))


def test_blood_on_a_solid_tissue_panel_gets_guidance(blood, blood_mixtures):
    solid = np.random.default_rng(0).beta(0.4, 0.4, (600, 2))
    panel = blood.centroids.assign(Epi=solid[:, 0], Fib=solid[:, 1])
    assert any("blood panel" in note for note in cellparts.deconvolve(blood_mixtures[0], panel, "rpc").notes)


def test_a_sample_that_failed_quality_control_is_unreliable(blood, blood_mixtures):
    samples = replace(cellparts.read_samples(blood_mixtures[0]), rejected={"S03": "Too dim."})
    diagnostics = cellparts.deconvolve(samples, blood).diagnostics
    assert list(diagnostics.loc["S03", ["verdict", "reason"]]) == ["unreliable", "Too dim."]


def test_the_error_is_cetygos(golden):
    result = cellparts.deconvolve(
        golden("cetygo_blood/mixture.csv.gz"), golden("cetygo_blood/reference.csv.gz")
    )
    np.testing.assert_allclose(
        result.diagnostics["error"], golden("cetygo_blood/expected.csv")["CETYGO"], atol=1e-6
    )


def test_real_bloods_are_trusted_on_the_embedded_panel(golden):
    result = cellparts.deconvolve(golden("cetygo_blood/mixture.csv.gz"), "blood-450k")
    assert result.diagnostics["verdict"].eq("ok").all()


def test_the_wrong_tissue_is_unreliable(shared):
    cells, labels = real(shared, "cells_blood")
    means = cells.T.groupby(labels["group"]).mean().T.drop(columns="whole_blood_control")
    profiles, kinds = real(shared, "cells_carcinoma")
    result = cellparts.deconvolve(profiles.loc[:, kinds["group"] != "immune"], means)
    assert result.unreliable.all()
    assert any("solid-tissue panel" in note for note in result.notes)


def test_a_cohort_off_the_panel_is_refused(shared):
    with pytest.raises(OverlapError, match="945 features"):
        cellparts.deconvolve(shared / "data/methylation/cohort_ovarian/betas.csv.gz", "blood-450k")
