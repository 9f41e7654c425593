"""Expression as portals and sequencing companies hand it out."""

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.model import ChoiceError, InputError
from cellparts.core.prepare.expression import per_million


@pytest.fixture(scope="module")
def counts(reads):
    return cellparts.read_samples(reads).values


@pytest.mark.parametrize(("name", "transform"), [("sqrt", np.sqrt), ("asinh", np.arcsinh)])
def test_transformed_counts_are_restored(counts, name, transform):
    for unit, values in {"counts": counts, "cpm": counts / 1.3}.items():
        read = cellparts.read_samples(transform(values).round(4))
        assert read.scale == f"{name}-{unit}"
        np.testing.assert_allclose(read.values, values, rtol=2e-3)


def test_ratios_to_each_genes_mean_are_refused(counts):
    with pytest.raises(InputError, match="look like ratios"):
        cellparts.read_samples(counts.div(counts.mean(axis=1), axis=0))


def test_other_flattened_values_are_asked_about(counts):
    for values in (counts**0.4, np.log2(counts + 1).round()):
        with pytest.raises(ChoiceError, match="too even"):
            cellparts.read_samples(values)
    np.testing.assert_allclose(cellparts.read_samples(counts**0.4, scale="sqrt").values, counts**0.8)


def test_natural_logs_of_normalised_counts_are_not_taken_for_log2(counts):
    normalised = counts / np.linspace(0.7, 1.3, counts.shape[1])
    np.testing.assert_allclose(cellparts.read_samples(np.log1p(normalised)).values, normalised)


def test_annotations_and_test_results_are_no_samples(counts):
    noise = np.random.default_rng(0).normal(size=len(counts))
    table = counts.assign(gene_chr=1, gene_start=np.arange(len(counts)), transcript_length=900, id=7)
    table = table.assign(baseMean=counts.mean(axis=1), log2FoldChange=noise, stat=noise, pvalue=0.5, padj=0.7)
    pd.testing.assert_frame_equal(cellparts.read_samples(table).values, counts)


def test_samples_in_two_units_count_once(counts, genes):
    fpkm = per_million(counts).div(genes.lengths[counts.index] / 1000, axis=0)
    table = counts.add_suffix("_count").join(fpkm.add_suffix("_FPKM"))
    pd.testing.assert_frame_equal(cellparts.read_samples(table).values, fpkm)
    pd.testing.assert_frame_equal(cellparts.read_samples(table, scale="counts").values, counts)


def test_a_symbol_may_stand_before_the_ensembl_id():
    table = pd.DataFrame({"a": [500, 70]}, ["CD8A_ENSG00000153563", "CD19_ENSG00000177455.12"])
    assert list(cellparts.read_samples(table, scale="counts").values.index) == ["CD8A", "CD19"]
