"""Reports, exports and saved analyses."""

import io
import os
import re

import openpyxl
import pandas as pd
import pytest

import cellparts
from cellparts.core.io.write import write_file
from cellparts.core.model import InputError
from cellparts.core.report.export import fractions_table, workbook
from cellparts.core.report.tables import csv_bytes, xlsx_bytes

HOSTILE = [
    "=1+1",
    "</script><script>alert(1)</script>",
    "![x](http://127.0.0.1:9/x.png)",
    "{=A1}",
    "@SUM(A1)",
]


@pytest.fixture
def result(blood, blood_mixtures):
    betas = blood_mixtures[0].rename(columns=dict(zip(blood_mixtures[0], HOSTILE, strict=False)))
    sheet = pd.DataFrame({"sample": betas.columns, "group": ["<b>one</b>", "=two()"] * 6})
    panel = blood.centroids.rename(columns={blood.cell_types[0]: "CD4+ T (naive)"})
    return cellparts.deconvolve(betas, panel, "rpc", sheet=sheet)


def test_csv_text_cannot_run_as_a_formula_and_names_survive(result):
    table = pd.read_csv(io.BytesIO(csv_bytes(fractions_table(result))))
    assert list(table["sample"][:5]) == ["'=1+1", *HOSTILE[1:4], "'@SUM(A1)"]
    assert "CD4+ T (naive)" in table
    assert csv_bytes(pd.DataFrame({"age": ["-1.5", "-A1"]})) == b"age\n-1.5\n'-A1\n"


def test_excel_cells_are_text_or_numbers_only(result):
    book = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(workbook(result))))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)
    assert [cell.value for cell in book["Fractions"]["A"][1:6]] == HOSTILE


@pytest.mark.parametrize("sample", [None, HOSTILE[1]])
def test_reports_escape_text_and_state_their_method(result, sample):
    body = cellparts.html_report(result, group="group", sample=sample).decode().split("</head>")[-1]
    assert "<script>alert" not in body
    assert "<b>one</b>" not in body
    assert "&lt;script&gt;alert" in body
    assert "Teschendorff" in body and "<b>Method:</b> Robust regression (EpiDISH RPC)." in body
    assert 'src="http' not in body


def test_a_patient_report_names_no_other_sample(blood, blood_mixtures):
    sheet = pd.DataFrame({"sample": blood_mixtures[0].columns[:-1], "group": "x"})
    result = cellparts.deconvolve(blood_mixtures[0], blood, sheet=sheet)
    assert any("S11" in note for note in result.notes)
    body = cellparts.html_report(result, group="group", sample="S00").decode().split("</head>")[-1]
    assert [name for name in result.fractions.index if f"{name}" in body.split("<h2>Methods")[1]] == []
    assert "sample S00" in body


def test_names_planted_in_every_input_stay_out_of_a_patient_report(blood, blood_mixtures, tmp_path, cli):
    betas = blood_mixtures[0].add_prefix("Zed").rename(columns={"ZedS00": "Own"})
    (tmp_path / "ZedFolder").mkdir()
    for name in ("Own", "ZedS01"):
        betas[[name]].to_csv(tmp_path / "ZedFolder" / f"{name}.csv")
    betas.iloc[:, 2:].to_csv(tmp_path / "ZedFolder" / "ZedRest.csv")
    blood.centroids.to_csv(tmp_path / "ZedPanel.csv")
    sheet = pd.DataFrame({"sample": [*betas.columns, "ZedSpare"], "age": 61, "sex": "F", "gender": "Zed"})
    sheet = sheet.assign(sister="ZedS03", ZedColumn="x", doctor=["ZedDr"] * 8 + ["zeddr2"] * 4 + ["ZEDDR"])
    sheet.to_csv(tmp_path / "ZedSheet.csv", index=False)
    inputs = [
        tmp_path / "ZedFolder",
        "--panel",
        tmp_path / "ZedPanel.csv",
        "--sheet",
        tmp_path / "ZedSheet.csv",
    ]
    code, *_ = cli(
        "report", *inputs, "--only", "sister=ZedS03", "--patient", "Own", "-o", tmp_path / "r.html"
    )
    head, body = (tmp_path / "r.html").read_text().split("</head>")
    assert code == 0 and "sample Own" in body and "<i>Age</i> 61" in body and "<i>Sex</i> F" in body
    assert not re.search(r"(?<![a-z])zed", head.split("<script>")[0] + body, re.IGNORECASE)


def test_a_published_panel_keeps_its_citation_in_a_patient_report(blood, blood_mixtures):
    body = cellparts.html_report(cellparts.deconvolve(blood_mixtures[0], blood), sample="S00").decode()
    assert "Blood, 6 types, 450K" in body and "Reinius" in body


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch, failure):
    target = tmp_path / "out.csv"
    target.write_bytes(b"earlier")

    def fail(_):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((KeyboardInterrupt, InputError)):
        write_file(target, b"later")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out.csv", b"earlier")]


def test_a_group_that_is_named_after_another_patient_stays_unnamed(blood, blood_mixtures):
    betas = blood_mixtures[0].add_prefix("Zed").rename(columns={"ZedS00": "Own"})
    result = cellparts.deconvolve(betas, blood, sheet=pd.Series("family of ZedS03", betas.columns))
    body = cellparts.html_report(result, group="group", sample="Own").decode().split("</head>")[-1]
    assert "Its group" in body and "ZedS03" not in body
