"""Panels and samples whose features are neither probes nor genes."""

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.io.gene_tables import gene_tables
from cellparts.core.model import InputError

RANDOM = np.random.default_rng(0)
TRUTH = pd.DataFrame(RANDOM.dirichlet(np.ones(3), 5), list("abcde"), ["T1", "T2", "T3"])
UNIFORM = pd.DataFrame(RANDOM.random((300, 3)), columns=TRUTH.columns)


def recovered(samples, panel):
    found = cellparts.deconvolve(samples, panel, "nnls")
    np.testing.assert_allclose(found.fractions, TRUTH, atol=1e-9)
    return found


@pytest.mark.parametrize("highest", [1, 10, 25, 1000])
@pytest.mark.parametrize("turned", [False, True])
def test_values_of_any_size_are_used_as_they_are(highest, turned):
    panel = UNIFORM.add_prefix("f", axis=0) * highest
    samples = panel @ TRUTH.T
    recovered(samples.T if turned else samples, panel)


@pytest.mark.parametrize("modality", ["methylation", "rna"])
@pytest.mark.parametrize("turned", [False, True])
def test_samples_named_by_year_and_number_are_not_taken_for_places_on_the_genome(modality, turned):
    values = gene_tables().tpm_profiles.iloc[:, :3] if modality == "rna" else UNIFORM.rename("cg{:08}".format)
    values = values.set_axis(["19_0453", "19_0454", "20_1101"], axis=1)
    samples = cellparts.read_samples(values.T if turned else values)
    assert samples.modality == modality
    np.testing.assert_allclose(samples.values[values.columns], values)


def test_numbered_samples_stay_samples_in_a_table_so_wide_that_its_head_shows_few_genes(tmp_path):
    names = [f"19_{number:04}" for number in range(1, 12_000)]
    values = pd.DataFrame(
        RANDOM.lognormal(3, 1, (60, len(names))), gene_tables().tpm_profiles.index[:60], names
    )
    values.to_csv(tmp_path / "wide.csv")
    assert list(cellparts.read_samples(tmp_path / "wide.csv", scale="tpm").values.columns) == names


@pytest.mark.parametrize("turned", [False, True])
def test_places_on_the_genome_stay_features_beside_samples_named_like_genes(turned):
    values = UNIFORM.rename(lambda row: f"1_{10_000 + row}").set_axis(["C2", "C3", "C5"], axis=1)
    assert cellparts.read_samples(values.T if turned else values).values.shape == values.shape


def test_a_panel_of_some_row_numbers_is_not_taken_for_entrez_ids():
    profiles = 500 * UNIFORM.set_axis(range(1, 301))
    assert set(recovered(profiles @ TRUTH.T, profiles[::3]).diagnostics["markers"]) == {100}


@pytest.mark.parametrize("numbered", [False, True])
def test_a_long_table_is_refused_rather_than_blended(numbered):
    wide = UNIFORM.rename(index="cg{:08}".format)
    wide = wide.set_axis([1, 2, 3], axis=1) if numbered else wide
    with pytest.raises(InputError, match="Pivot it"):
        cellparts.read_samples(wide.stack().rename_axis(["probe", "array"]))
