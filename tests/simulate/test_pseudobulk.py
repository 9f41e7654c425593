"""Pseudobulks say what unit they are in."""

from dataclasses import replace

import pandas as pd
import pytest

import cellparts
from cellparts.core.simulate.pseudobulk import pseudobulks


@pytest.mark.parametrize(("depth", "divided"), [(1, False), (1000, True)])
def test_only_sums_of_reads_are_divided_by_gene_length(lung, depth, divided):
    cells = replace(lung, counts=lung.counts.astype(float) * depth)
    shares = pd.DataFrame(0.1, ["a", "b"], cells.sheet["cell_type"].unique())
    notes = cellparts.deconvolve(pseudobulks(cells, shares).samples, "til10").notes
    assert any("by gene length" in note for note in notes) == divided
