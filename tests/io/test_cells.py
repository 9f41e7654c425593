import gzip
import io

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csc_array, csr_array

import cellparts
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError, LimitError

GENES = ["CD3D", "CD19", "ACTB", "LYZ", "NKG7"]
NAMES = [f"AAAC{number}-1" for number in range(8)]
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(2, (8, 5)) + np.eye(8, 5, dtype=int), NAMES, GENES)
LABELS = pd.DataFrame({"cell": NAMES, "cell_type": ["T", "B"] * 4, "patient": list("xxxxyyyy")})


def assert_read(cells, counts=COUNTS):
    assert isinstance(cells.counts, csr_array)
    found = pd.DataFrame(cells.counts.toarray(), cells.sheet.index, cells.genes)
    assert found.shape == counts.shape
    np.testing.assert_allclose(found.loc[counts.index, counts.columns], counts, rtol=1e-5)
    assert list(cells.labels[NAMES]) == list(LABELS["cell_type"])
    assert list(cells.sheet["donor"][NAMES]) == list(LABELS["patient"])


def h5ad(form=csr_array, *, genes=GENES, **matrices):
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        for place, values in matrices.items():
            place = {"X": "X", "raw": "raw/X"}.get(place, f"layers/{place}")
            if form is None:
                file[place] = values.to_numpy()
                continue
            matrix, group = form(values.to_numpy()), file.create_group(place)
            group.attrs["encoding-type"] = f"{matrix.format}_matrix"
            group.update({part: getattr(matrix, part) for part in ("data", "indices", "indptr")})
        for axis, names in (("obs", NAMES), ("var", genes), ("raw/var", genes)):
            file[f"{axis}/_index"] = names
            file[axis].attrs["_index"] = "_index"
        file["obs"].attrs["column-order"] = ["cell_type", "patient"]
        file.update({"obs/cell_type/codes": [1, 0] * 4, "obs/cell_type/categories": ["B", "T"]})
        file["obs/patient"] = list(LABELS["patient"])
    return Upload("cells.h5ad", content.getvalue())


def tenx(order=slice(None), *, stated=None):
    entries = [f"{gene + 1} {cell + 1} {COUNTS.iat[cell, gene]}" for cell, gene in np.argwhere(COUNTS)]
    entries = [*entries, "6 8 900"][order]
    header = ["%%MatrixMarket matrix coordinate integer general", "%", f"6 8 {stated or len(entries)}"]
    features = [*(f"id{name}\t{name}\tGene Expression" for name in GENES), "CD4\tCD4\tAntibody Capture"]
    files = {"matrix.mtx": header + entries, "features.tsv": features, "barcodes.tsv": NAMES}
    return [Upload(f"{name}.gz", gzip.compress("\n".join(lines).encode())) for name, lines in files.items()]


@pytest.mark.parametrize("form", [csr_array, csc_array, None])
def test_h5ad(form):
    assert_read(cellparts.read_cells(h5ad(form, X=COUNTS)))


@pytest.mark.parametrize("place", ["counts", "raw", "umi"])
def test_counts_are_preferred_to_a_scaled_x(place):
    assert_read(cellparts.read_cells(h5ad(X=COUNTS - 2.5, **{place: COUNTS})))


@pytest.mark.parametrize("base", [np.e, 2, 10])
def test_logs_are_undone_in_their_own_base(base):
    normalised = 1e4 * COUNTS.div(COUNTS.sum(axis=1), axis=0)
    assert_read(cellparts.read_cells(h5ad(X=np.log1p(normalised) / np.log(base))), normalised)


def test_names_of_one_gene_are_summed():
    cells = cellparts.read_cells(h5ad(X=COUNTS, genes=["CD3D", "VSIR", "ACTB", "C10orf54", "NKG7"]))
    assert_read(cells, COUNTS.assign(VSIR=COUNTS["CD19"] + COUNTS["LYZ"]).drop(columns=["CD19", "LYZ"]))


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_tenx_uploads(order):
    assert_read(cellparts.read_cells(tenx(order)[::-1], LABELS))


def test_a_tenx_folder_or_its_matrix(tmp_path):
    for file in tenx():
        (tmp_path / f"GSM1_{file.name}").write_bytes(file.data)
    for source in (tmp_path, tmp_path / "GSM1_matrix.mtx.gz"):
        assert_read(cellparts.read_cells(source, LABELS))


@given(st.permutations(range(8)), st.booleans())
def test_a_table_either_way_round_with_labels_in_any_order(order, turned):
    table = Upload("cells.csv", (COUNTS.T if turned else COUNTS).to_csv().encode())
    assert_read(cellparts.read_cells(table, LABELS.iloc[list(order)].reset_index(drop=True)))


def test_a_table_with_its_own_labels():
    assert_read(cellparts.read_cells(COUNTS.join(LABELS.set_index("cell"))))


def test_unlabelled_cells_are_left_out_and_counted():
    cells = cellparts.read_cells(
        COUNTS, LABELS.assign(cell_type=["Unknown", *LABELS["cell_type"][1:]]).head(7)
    )
    assert list(cells.sheet.index) == NAMES[1:7]
    assert "Left out 2 cells with no type or no counts." in cells.notes


@pytest.mark.parametrize(
    ("sources", "labels", "message"),
    [
        (h5ad(X=COUNTS - 2.5), None, "cells.h5ad. It has negative values"),
        (Upload("cut.h5ad", h5ad(X=COUNTS).data[:900]), None, "cut.h5ad is damaged"),
        (tenx(), None, "no labels"),
        (tenx()[:2], LABELS, "needs one barcodes file"),
        (tenx(stated=500), LABELS, "of its 500 values"),
        (tenx(), LABELS.rename(columns={"cell_type": "first", "patient": "second"}), "first, second"),
    ],
    ids=["scaled", "cut", "unlabelled", "no barcodes", "short", "unclear column"],
)
def test_bad_input_names_its_cause(sources, labels, message):
    with pytest.raises(InputError, match=message):
        cellparts.read_cells(sources, labels)


def test_a_table_without_gene_names_is_refused():
    table = Upload("cells.csv", pd.concat([COUNTS.T] * 6).to_csv(index=False).encode())
    with pytest.raises(InputError, match="Add a column of names"):
        cellparts.read_cells(table, LABELS)


def test_a_matrix_past_the_limit_is_refused_from_its_header():
    with pytest.raises(LimitError, match="non-zero values, past the limit"):
        cellparts.read_cells(tenx(stated=5_000_000_000), LABELS)
