import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

import cellparts
from cellparts.core.methods.xcell import enrichment
from cellparts.core.model import OverlapError


@pytest.fixture(scope="module")
def til10():
    return cellparts.load_panel("til10")


@pytest.fixture
def xcell(mirror):
    cellparts.fetch("xcell")
    return cellparts.load_panel("xcell")


@given(st.integers(0, 1000), st.floats(0.55, 1))
def test_quantiseq_recovers_a_mixture_and_its_remainder(til10, seed, total):
    mrna = pd.Series(
        total * (0.05 + np.random.default_rng(seed).dirichlet(np.ones(10)) / 2), til10.cell_types
    )
    sample = (til10.centroids @ mrna).to_frame("one")
    plain = cellparts.deconvolve(sample, til10, options={"mrna_scaling": False})
    assert plain.unit == "mrna"
    np.testing.assert_allclose(plain.fractions.loc["one"], [*mrna, 1 - total], atol=2e-6)
    cells = mrna / til10.tables["cell_size"].loc["size"]
    scaled = cellparts.deconvolve(sample, til10)
    assert scaled.unit == "cells"
    np.testing.assert_allclose(
        scaled.fractions.loc["one", cells.index], total * cells / cells.sum(), atol=2e-6
    )


def test_tumour_mode_ignores_genes_that_tumours_express(til10, blood_rna):
    lists = til10.tables["TIL10_gene_lists"]
    values = blood_rna.samples.values.copy()
    values.loc[lists.index[lists["tumour"]]] += 200
    ordinary, tumour = (cellparts.deconvolve(values, til10, options={"tumour": on}) for on in (False, True))
    clean = cellparts.deconvolve(blood_rna.samples, til10, options={"tumour": True})
    assert (ordinary.fractions - blood_rna.fractions).abs().max(axis=None) > 0.1
    assert (tumour.fractions - clean.fractions).abs().max(axis=None) < 0.005


def test_a_large_remainder_comes_with_its_likely_cause(til10, blood_rna):
    result = cellparts.deconvolve(blood_rna.samples.values.loc[til10.features] / 3, til10)
    assert (result.fractions["Other"] > 0.6).all()
    assert set(result.diagnostics["verdict"]) == {"check"}
    assert result.diagnostics["reason"].str.contains("may be overstated: the table has only 170 genes").all()


def test_fpkm_does_not_inflate_the_remainder(tpm, blood_rna):
    pd.testing.assert_frame_equal(cellparts.deconvolve(tpm / 3, "til10").fractions, blood_rna.fractions)


@pytest.mark.parametrize("panel", ["til10", "mcp-counter"])
def test_one_sample_scores_as_it_does_in_its_cohort(tpm, panel):
    alone, together = (cellparts.deconvolve(values, panel).fractions for values in (tpm.iloc[::-1, :1], tpm))
    pd.testing.assert_frame_equal(alone, together.head(1))


def test_mcp_counter_is_the_mean_log_of_the_markers_present(tpm):
    values = tpm * 1e6 / tpm.sum()
    values.loc["COL1A1", "pbmc_1"] = np.nan
    result = cellparts.deconvolve(values, "mcp-counter")
    markers = ["COL1A1", "COL3A1", "COL6A1", "COL6A2", "DCN", "GREM1", "PAMR1", "TAGLN"]
    np.testing.assert_allclose(result.fractions["Fibroblasts"], np.log2(values.loc[markers] + 1).mean())


def test_scores_are_labelled_and_never_scaled_to_a_whole(tpm):
    result = cellparts.deconvolve(tpm, "mcp-counter")
    assert result.unit == "scores"
    assert (result.fractions.sum(axis=1) > 10).all()
    assert any("Compare samples, not populations" in note for note in result.notes)


def test_no_shared_genes_is_a_clear_error(tpm):
    with pytest.raises(OverlapError, match="holds 0 of the 170"):
        cellparts.deconvolve(tpm.add_prefix("not ", axis=0), "til10", modality="rna")


def test_enrichment_equals_the_running_sum():
    random = np.random.default_rng(0)
    y, members = random.random((1, 5200)), random.random((5200, 1)) < 0.02
    y[0, :100] = np.nan
    ranks, inside = rankdata(y[0, 100:]), members[100:, 0]
    order = np.argsort(-ranks)
    up, down = np.cumsum((inside * ranks**0.25)[order]), np.cumsum(~inside[order])
    assert enrichment(members.astype(float), y)[0, 0] == pytest.approx((up / up[-1] - down / down[-1]).sum())


def test_xcell_needs_a_cohort_and_enough_genes(tpm, xcell):
    assert cellparts.deconvolve(tpm, xcell).unit == "scores"
    alone = cellparts.deconvolve(tpm.iloc[:, :1], xcell)
    assert alone.fractions.isna().all(axis=None)
    assert any("two or more" in note for note in alone.notes)
    with pytest.raises(OverlapError, match="at least 5,000"):
        cellparts.deconvolve(tpm.head(8000), xcell)


@pytest.mark.parametrize(
    ("panel", "options", "published"),
    [
        ("til10", {}, [0.97, 0.70, 0.73, 0.55, 0.99]),
        ("mcp-counter", {"log": False}, [0.95, 0.57, 0.89, 0.87, 0.99]),
        ("xcell", {}, [0.89, 0.24, 0.85, np.nan, 0.81]),
    ],
)
def test_hoek_correlations_are_the_published_ones(shared, xcell, panel, options, published):
    folder = shared / "data/rna/bulk_pbmc_hoek"
    result = cellparts.deconvolve(folder / "expression.csv.gz", panel, options=options)
    gaps = (cellparts.score(result, folder / "truth.csv").by_type["pearson"] - published).dropna()
    assert len(gaps) == np.isfinite(published).sum()
    assert gaps.abs().max() < 0.05
