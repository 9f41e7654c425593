from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csc_array, csr_array
from scipy.stats import mannwhitneyu

import cellparts
from cellparts.core.builders.cell_markers import find_markers, rank_sum_p
from cellparts.core.builders.scref import _pruned
from cellparts.core.io.gene_tables import gene_tables
from cellparts.core.model import Cells, InputError
from cellparts.core.pipeline.expression import to_panel_units
from cellparts.core.simulate.donors import split_donors
from cellparts.core.simulate.pseudobulk import pseudobulks, tumour_compositions


def planted(sizes=(1, 2, 4)):
    """Three types from four donors. Each has twenty genes of its own, and the given mRNA content."""
    rates = np.ones((3, 200))
    for number in range(3):
        rates[number, 20 * number : 20 * number + 20] = 12
    kinds = np.repeat(range(3), 80)
    counts = np.random.default_rng(0).poisson(rates[kinds] * np.array(sizes)[kinds, None])
    sheet = pd.DataFrame({"cell_type": np.array(list("ABC"))[kinds], "donor": list("wxyz") * 60})
    genes = pd.Index([f"row{number}" for number in range(200)])
    return Cells(counts=csr_array(counts.astype(np.float32)), genes=genes, sheet=sheet.rename(index=str))


@given(st.integers(0, 1000))
def test_the_sparse_rank_test_equals_scipys(seed):
    values, labels = np.random.default_rng(seed).poisson(0.8, (60, 5)) / 3, np.arange(60) % 3
    expected = [mannwhitneyu(values[labels == kind], values[labels != kind]).pvalue for kind in range(3)]
    np.testing.assert_allclose(rank_sum_p(csc_array(values), labels), expected, rtol=1e-9)


def test_the_planted_markers_are_found():
    cells = planted()
    found = find_markers(cells)
    assert [list(found[name]) for name in "ABC"] == [list(cells.genes[n : n + 20]) for n in (0, 20, 40)]


def test_cell_sizes_turn_shares_of_mrna_into_shares_of_cells():
    cells = planted()
    panel = cellparts.build_cell_panel(cells)
    mixed = pseudobulks(cells, pd.DataFrame([[0.5, 0.3, 0.2]], columns=list("ABC")))
    np.testing.assert_allclose(panel.tables["cell_size"].loc["size"] / 420, [1, 2, 4], rtol=0.02)
    assert panel.spread.shape == panel.centroids.shape
    for method, unit, truth in (("music", "cells", mixed.cells), ("nnls", "mrna", mixed.mrna)):
        result = cellparts.deconvolve(mixed.samples, panel, method)
        assert result.unit == unit
        np.testing.assert_allclose(result.fractions, truth, atol=0.02)


@pytest.mark.parametrize("said", [{"tumour": "A"}, {"cell_types": {"A": "tumour"}}])
def test_each_patient_has_a_tumour_state_however_the_tumour_is_named(said):
    panel = cellparts.build_panel(planted(), **said)
    assert panel.tree == {"A": "tumour"}
    assert list(panel.tables["states"]) == ["A of w", "A of x", "A of y", "A of z", "B", "C"]


def test_the_donors_of_cells_are_matched_by_name(tmp_path):
    known = planted()
    known = replace(known, sheet=known.sheet.rename(index="cell{}".format).rename_axis("cell"))
    cells, donors = replace(known, sheet=known.sheet.drop(columns="donor")), known.sheet["donor"][::-1]
    donors.to_csv(tmp_path / "donors.csv")
    expected = cellparts.build_panel(known).spread
    for given_as in (donors, known.sheet, tmp_path / "donors.csv"):
        pd.testing.assert_frame_equal(cellparts.build_panel(cells, donors=given_as).spread, expected)
    with pytest.raises(InputError, match="No row of the donors matches"):
        cellparts.build_panel(cells, donors=donors.reset_index(drop=True))
    with pytest.raises(InputError, match="called donor"):
        cellparts.build_panel(cells, donors=known.sheet.rename(columns={"donor": "batch"}))


def test_pruning_removes_the_genes_that_make_types_alike():
    random = np.random.default_rng(0)
    centroids = pd.DataFrame(random.uniform(0, 10, (700, 3)))
    centroids.iloc[:100, :2] += 30
    pruned = _pruned(centroids, 100)
    assert 0.37 < pruned.corr().iloc[0, 1] <= 0.4
    assert (pruned <= centroids.quantile(0.95)).all(axis=None)
    assert len(pruned) < len(_pruned(centroids, 600)) == 600


def test_adjusting_brings_a_cohort_and_the_panel_to_one_level(lung_benchmark, lung):
    training = lung.take(lung.sheet.index.difference(lung_benchmark.held_out.sheet.index))
    values = lung_benchmark.samples.values
    platform = np.random.default_rng(0).lognormal(0, 1.5, len(values))
    target = replace(lung_benchmark.samples, values=values.mul(platform, axis=0))
    adjusted = cellparts.build_cell_panel(training, target=target)

    def mismatch(panel):
        level = to_panel_units(target, panel).values.loc[panel.features].mean(axis=1)
        return np.log2(level / panel.centroids.mean(axis=1)).abs().median()

    assert mismatch(adjusted) < 0.4 < 1 < mismatch(lung_benchmark.panel)
    result = cellparts.deconvolve(target, adjusted, "refdeconv")
    assert cellparts.score(result, lung_benchmark.pseudobulks.mrna).overall["pearson"] > 0.7
    alone = cellparts.deconvolve(target.take(values.columns[:1]), adjusted, "refdeconv")
    pd.testing.assert_frame_equal(alone.fractions, result.fractions.head(1))


def test_too_little_to_build_from(tpm):
    cells = planted()
    with pytest.raises(InputError, match="two types"):
        cellparts.build_cell_panel(cells.take(cells.sheet.index[:85]))
    with pytest.raises(InputError, match="at least 3 bulk samples"):
        cellparts.build_cell_panel(cells, target=tpm.iloc[:, :2])
    with pytest.raises(InputError, match="holds only 0"):
        cellparts.build_cell_panel(cells, target=tpm)
    with pytest.raises(InputError, match="tell the 3 types"):
        cellparts.build_cell_panel(replace(cells, sheet=cells.sheet.assign(cell_type=list("ABC") * 80)))


@given(st.integers(0, 1000))
def test_no_donor_is_on_both_sides(lung, seed):
    split = split_donors(lung, seed=seed)
    training, tested = split.training, split.held_out
    assert not set(training.sheet["donor"]) & set(tested.sheet["donor"])
    assert set(training.labels) == set(tested.labels) == set(lung.labels)


def test_cells_of_one_donor_are_split_with_a_warning():
    cells = planted()
    split = split_donors(replace(cells, sheet=cells.sheet.assign(donor="x")))
    assert (len(split.training_names), len(split.held_out_names)) == (160, 80)
    assert "flatters" in split.notes[0]


def test_the_tumour_share_follows_its_clipped_normal():
    shares = tumour_compositions(["T", "B", "Tumour"], ["Tumour"], 4000)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert shares["Tumour"].median() == pytest.approx(0.33, abs=0.02)
    assert (shares["Tumour"] == 0).mean() == pytest.approx(0.136, abs=0.02)


@pytest.mark.parametrize("strategy", [None, "cove", "pairwise"])
def test_cells_of_read_counts_give_the_panel_that_their_molecules_would(lung, strategy):
    lengths = gene_tables().lengths.reindex(lung.genes).fillna(3000).clip(lower=1000).to_numpy(np.float32)
    counts = (lung.counts * (lengths / 25)).tocsr()
    counts.data = counts.data.round()
    reads, molecules = (
        cellparts.build_panel(cells, strategy=strategy, assess=False)
        for cells in (replace(lung, counts=counts), lung)
    )
    genes = reads.features.intersection(molecules.features)
    ratio = np.log(
        (reads.centroids.loc[genes].sum(axis=1) + 1) / (molecules.centroids.loc[genes].sum(axis=1) + 1)
    )
    longer = gene_tables().lengths.reindex(genes) > 4000
    assert reads.platform == "tpm" and abs(ratio[longer].median() - ratio[~longer].median()) < 0.15


def test_a_negative_seed_is_refused(lung):
    with pytest.raises(cellparts.InputError, match="seed"):
        cellparts.build_cell_panel(lung, seed=-1)


def test_labels_that_are_given_for_embedded_cells_are_used(lung):
    broad = lung.labels.where(lung.labels == lung.labels.mode()[0], "Rest")
    assert set(cellparts.build_cell_panel("lung", broad).cell_types) == set(broad)
