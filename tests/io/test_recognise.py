import io
import zipfile

import pandas as pd
import pytest

import cellparts
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.io.recognise import recognise
from cellparts.core.io.upload import Upload


def kind(content, name="file.csv"):
    content = content.to_csv() if isinstance(content, pd.DataFrame) else content
    return recognise(Upload(name, content.encode() if isinstance(content, str) else content)).kind


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_tables_are_told_by_their_labels(blood, blood_mixtures, tpm):
    betas, truth = blood_mixtures
    assert [kind(betas), kind(betas.T), kind(tpm[:500])] == ["matrix"] * 3
    assert [kind(blood.centroids), kind(blood.centroids.T)] == ["panel"] * 2
    unfamiliar = truth.set_axis(list("uvwxyz"), axis=1)
    assert [kind(truth), kind(truth.T), kind(truth * 100), kind(unfamiliar)] == ["fractions"] * 4


@pytest.mark.parametrize(
    "text",
    [
        "id,group\na,x\nb,y\n",
        "id,age,OS time\n" + "".join(f"p{row},{40 + row},{row}.5\n" for row in range(200)),
        "sample,cell_type\na,NK\nb,B cells\nc,NK\n",
        "[Header],\nDate,1\n[Data],\nSample_Name,Sentrix_ID\na,206891110001\n",
    ],
)
def test_sheets(text):
    assert kind(text) == "sheet"


def test_stored_files_and_archives(blood_mixtures, tmp_path):
    cellparts.save_analysis(cellparts.deconvolve(blood_mixtures[0], "blood-450k", "cp"), tmp_path / "a")
    assert recognise(tmp_path / "a").kind == "analysis"
    assert recognise(SAMPLE_DATA / "panels/til10.panel").kind == "panel"
    assert recognise(SAMPLE_DATA / "single_cells/pbmc.h5ad").kind == "cells"
    assert kind(zipped(notes="id,group\na,x\n", a_Grn=b"IDAT\x03" + bytes(99))) == "arrays"
    assert kind(zipped(one=blood_mixtures[0].to_csv())) == "matrix"
    assert kind("chr1\t10469\t10469\t75\t3\t1\n" * 9) == "sequencing"


@pytest.mark.parametrize(
    "content", [b"", b"%PDF-1.4", bytes(range(256)), b"colleague\nhello\n", b"PK\x03\x04"]
)
def test_anything_else_says_what_is_wrong(content):
    found = recognise(Upload("odd.bin", content))
    assert found.kind == "unknown" and "odd.bin" in found.description
