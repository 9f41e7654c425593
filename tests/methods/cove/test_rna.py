from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.methods import default_method
from cellparts.core.panels.rna import embedded_cells
from cellparts.core.simulate.compositions import compositions
from cellparts.core.simulate.donors import split_donors
from cellparts.core.simulate.pseudobulk import pseudobulks
from cellparts.core.stats.metrics import rmse


@pytest.fixture(scope="module")
def lung():
    """A panel from real single cells, and pseudobulks of the donors that it has not seen."""
    split = split_donors(embedded_cells("lung"))
    seen, unseen = split.training, split.held_out
    panel = cellparts.build_panel(seen, strategy="cove", assess=False)
    return panel, pseudobulks(unseen, compositions(panel.cell_types, 32))


def test_single_cells_give_shares_of_cells_or_of_mrna(lung):
    panel, mixed = lung
    for scaling, unit, truth, other in (
        (True, "cells", mixed.cells, mixed.mrna),
        (False, "mrna", mixed.mrna, mixed.cells),
    ):
        result = cellparts.deconvolve(mixed.samples, panel, options={"mrna_scaling": scaling})
        assert result.unit == unit
        assert rmse(result.fractions, truth) < min(0.04, rmse(result.fractions, other))
        assert ((result.lower <= truth) & (truth <= result.upper)).mean(axis=None) >= 0.85


def test_it_beats_least_squares_on_the_same_genes(lung):
    panel, mixed = lung
    cove = cellparts.deconvolve(mixed.samples, panel, options={"mrna_scaling": False})
    nnls = cellparts.deconvolve(mixed.samples, panel, "nnls")
    assert rmse(cove.fractions, mixed.mrna) < rmse(nnls.fractions, mixed.mrna) / 1.5


@pytest.mark.parametrize("factor", [1e-4, 1e3])
def test_the_depth_of_a_sample_does_not_matter(lung, factor):
    panel, samples = lung[0], lung[1].samples.take(["0", "1"])
    scaled = cellparts.deconvolve(replace(samples, values=samples.values * factor), panel)
    np.testing.assert_allclose(scaled.upper, cellparts.deconvolve(samples, panel).upper, atol=1e-6)


def test_an_unlisted_tumour_is_flagged():
    split = split_donors(embedded_cells("lung"))
    seen, unseen = split.training, split.held_out
    normal = seen.take(seen.labels.index[seen.labels != "Malignant cells"])
    panel = cellparts.build_panel(normal, strategy="cove", assess=False)
    truth = (0.6 * compositions(panel.cell_types, 20)).assign(**{"Malignant cells": 0.4})
    diagnostics = cellparts.deconvolve(pseudobulks(unseen, truth).samples, panel).diagnostics
    assert diagnostics["reason"].str.contains("panel lacks").mean() >= 0.9


def test_cells_without_donors_are_pooled():
    cells = embedded_cells("pbmc")
    cells = cells.take(cells.labels.index[cells.labels.isin(["B cells", "Monocytes", "NK cells"])])
    panel = cellparts.build_panel(
        replace(cells, sheet=cells.sheet[["cell_type"]]), strategy="cove", assess=False
    )
    mixed = pseudobulks(cells, compositions(panel.cell_types, 8))
    assert rmse(cellparts.deconvolve(mixed.samples, panel).fractions, mixed.cells) < 0.02


def test_negative_profiles_are_refused():
    centroids = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("abc")).rename(
        index=str
    )
    panel = cellparts.Panel(name="scores", centroids=centroids, modality="other")
    with pytest.raises(cellparts.CellpartsError, match="negative values"):
        cellparts.deconvolve(cellparts.Samples(values=centroids, modality="other"), panel, "cove")


def test_replicates_of_one_specimen_give_no_intervals():
    random = np.random.default_rng(0)
    centres = pd.DataFrame(random.lognormal(4, 1.5, (400, 3)), columns=list("abc")).rename(
        index="gene{}".format
    )
    profiles = pd.concat(
        [centres.add_suffix(str(n)) * random.lognormal(0, 0.03, (400, 3)) for n in range(3)], axis=1
    )
    labels = profiles.columns.to_series().str[0]
    panel = cellparts.build_panel(profiles, labels, strategy="cove", modality="rna", assess=False)
    other = (centres * random.lognormal(0, 0.4, (400, 3)) @ [0.2, 0.3, 0.5]).to_frame("other")
    result = cellparts.deconvolve(other, panel, modality="rna")
    assert result.lower is None
    assert result.detection_limit is None
    assert any("replicates of one specimen" in note for note in result.notes)


def test_one_donors_cells_give_no_intervals():
    cells = embedded_cells("pbmc")
    cells = cells.take(cells.labels.index[cells.labels.isin(["B cells", "Monocytes", "NK cells"])])
    cells = replace(cells, sheet=cells.sheet.assign(donor="the only one"))
    panel = cellparts.build_panel(cells, strategy="cove", assess=False)
    result = cellparts.deconvolve(pseudobulks(cells, compositions(panel.cell_types, 2)).samples, panel)
    assert result.lower is None
    assert any("several individuals" in note for note in result.notes)


def test_another_platform_widens_the_intervals_and_is_no_doubt(lung):
    panel, mixed = lung
    bias = np.random.default_rng(0).lognormal(0, 0.7, len(mixed.samples.values))
    biased = replace(mixed.samples, values=mixed.samples.values.mul(bias, axis=0))
    plain, other = (cellparts.deconvolve(samples, panel) for samples in (mixed.samples, biased))
    assert (other.upper - other.lower).mean(axis=None) > 1.15 * (plain.upper - plain.lower).mean(axis=None)
    assert ((other.lower <= mixed.cells) & (mixed.cells <= other.upper)).mean(axis=None) >= 0.85
    assert (other.diagnostics["verdict"] == "ok").mean() >= 0.9


def test_cove_is_the_default_for_expression_and_rpc_for_methylation_centroids(lung):
    assert default_method(replace(lung[0], method=None)) == "cove"
    assert default_method(cellparts.load_panel("blood-450k")) == "rpc"
