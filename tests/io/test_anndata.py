"""AnnData in and out, with files that the anndata package itself writes."""

import io

import h5py
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from scipy.sparse import csc_array, csr_matrix

import cellparts
from cellparts.core.io.formats.h5ad import h5ad_bytes
from cellparts.core.io.fractions import read_fractions
from cellparts.core.io.upload import Upload
from cellparts.core.model import ChoiceError, InputError

GENES = ["CD3D", "CD19", "ACTB", "LYZ", "NKG7"]
COUNTS = (np.random.default_rng(0).poisson(3, (8, 5)) + 1).astype(np.float32)
OBS = pd.DataFrame({"cell_type": pd.Categorical(["T", "B"] * 4)}, [f"c{row}" for row in range(8)])


def cells(values=COUNTS, var=None, obs=OBS, **layers):
    var = pd.DataFrame(index=GENES) if var is None else var
    return AnnData(csr_matrix(values), obs=obs.copy(), var=var, layers=layers)


def as_file(data):
    """Older anndata cannot write the text type of pandas 3."""
    for table in data.obs, data.var, *([data.raw.var] if data.raw else []):
        table.index = table.index.astype(object)
        for name in table.select_dtypes(["str", "category"]):
            table[name] = pd.Categorical(table[name], pd.Index(list(table[name].unique()), dtype=object))
    return Upload("data.h5ad", h5ad_bytes(data))


@pytest.fixture(params=["memory", "file"])
def given(request):
    return as_file if request.param == "file" else lambda data: data


def test_the_matrix_with_counts_is_used_whatever_it_is_called(given):
    data = cells(np.log1p(COUNTS), counts=COUNTS * 0.37, binary=np.sign(COUNTS))
    data.raw = cells()
    np.testing.assert_array_equal(cellparts.read_cells(given(data)).counts.toarray(), COUNTS)
    named = cellparts.read_cells(given(data), layer="layers/counts", scale="linear")
    np.testing.assert_allclose(named.counts.toarray(), COUNTS * 0.37)


def test_counts_that_differ_are_asked_about_and_copies_are_not(given):
    assert cellparts.read_cells(given(cells(counts=COUNTS))).counts.sum() == COUNTS.sum()
    with pytest.raises(ChoiceError) as question:
        cellparts.read_cells(given(cells(corrected=COUNTS - 1)))
    assert (question.value.argument, question.value.choices) == ("layer", ["X", "corrected"])


def test_numbered_features_antibodies_and_half_floats(given):
    kinds = ["protein_coding"] * 3 + ["Antibody Capture", "protein_coding"]
    names = ["CD3D", "CD19", "ACTB", "CD19", "CD8_TotalSeqB"]
    var = pd.DataFrame({"feature_name": names, "feature_type": kinds}, list("01234"))
    read = cellparts.read_cells(given(cells(var=var, obs=OBS.assign(score=np.ones(8, np.float16)))))
    assert list(read.genes) == GENES[:3]
    np.testing.assert_array_equal(read.counts.toarray(), COUNTS[:, :3])


def test_cell_ranger_version_2():
    content, matrix = io.BytesIO(), csc_array(COUNTS.T.astype(int))
    with h5py.File(content, "w") as file:
        parts = {part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}
        file.create_group("GRCh38").update({**parts, "gene_names": GENES, "barcodes": list(OBS.index)})
    read = cellparts.read_cells(Upload("matrix.h5", content.getvalue()), OBS["cell_type"])
    np.testing.assert_array_equal(read.counts.toarray(), COUNTS)


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_bulk_samples_bring_their_sheet(given, form, blood_mixtures):
    betas = blood_mixtures[0]
    obs = pd.DataFrame({"group": ["x", "y"] * 6, "age": range(12)}, betas.columns)
    data = AnnData(form(betas.T.to_numpy()), obs, betas[[]], layers={"half": betas.T.to_numpy() / 2})
    samples = cellparts.read_samples(given(data))
    pd.testing.assert_frame_equal(samples.values, betas, check_names=False)
    assert samples.sheet.loc["S03"].to_dict() == {"group": "y", "age": "3"}
    np.testing.assert_allclose(cellparts.read_samples(given(data), layer="half").values, betas / 2)
    np.testing.assert_array_equal(samples.to_anndata().X, betas.T)


def test_single_cells_are_not_taken_for_bulk_samples(given):
    data = AnnData(csr_matrix(np.eye(300, 5, dtype=np.float32)), var=pd.DataFrame(index=GENES))
    with pytest.raises(InputError, match="single cells"):
        cellparts.read_samples(given(data))


def test_a_result_is_written_as_anndata_reads_it(blood_mixtures, tmp_path):
    betas = blood_mixtures[0]
    sheet = pd.DataFrame({"case/control": ["a", None] * 6, "age": range(12), "id no": "007"}, betas.columns)
    result = cellparts.deconvolve(betas, "blood-450k", "cp", sheet=sheet)
    (tmp_path / "x.h5ad").write_bytes(h5ad_bytes(result.to_anndata()))
    result.to_anndata().write_h5ad(tmp_path / "y.h5ad")
    data = read_h5ad(tmp_path / "x.h5ad")
    pd.testing.assert_frame_equal(read_h5ad(tmp_path / "y.h5ad").to_df(), data.to_df())
    np.testing.assert_array_equal(data.to_df().loc[betas.columns, result.fractions.columns], result.fractions)
    assert data.obs.loc["S02", ["case|control", "age", "id no", "verdict"]].tolist() == ["a", 2, "007", "ok"]
    assert data.uns["cellparts"]["method"] == "cp" and "error" in data.obsm["diagnostics"]
    again = read_fractions(tmp_path / "x.h5ad")
    pd.testing.assert_frame_equal(again.values, result.fractions, check_names=False)
    assert again.sheet.loc["S02", "age"] == "2"
