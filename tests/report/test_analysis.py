"""Saved analyses, of every version."""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import cellparts
from cellparts.core.explore.display import Display
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError
from cellparts.core.report.analysis import analysis_bytes


@pytest.fixture
def result(blood_mixtures):
    betas = blood_mixtures[0]
    sheet = pd.DataFrame({"sample": betas.columns, "group": ["one", "two"] * 6})
    return cellparts.deconvolve(betas, "blood-450k", "rpc", sheet=sheet)


def test_an_analysis_reopens_whole(result, tmp_path):
    cellparts.save_analysis(cellparts.Analysis(result, Display(group="group")), tmp_path / "a.cellparts")
    again = cellparts.open_analysis(tmp_path / "a.cellparts")
    assert again.display == Display(group="group")
    for saved, opened in ((result, again.result), (result.samples, again.result.samples)):
        for name, value in vars(saved).items():
            if isinstance(value, pd.DataFrame):
                pd.testing.assert_frame_equal(getattr(opened, name), value, check_exact=True)
            elif name not in ("panel", "samples"):
                assert getattr(opened, name) == value
    rerun = cellparts.deconvolve(again.result.samples, again.result.panel, "rpc")
    pd.testing.assert_frame_equal(rerun.fractions, result.fractions)


def test_a_version_1_analysis_opens():
    """The fixture holds invented numbers. It must open in every later release."""
    saved = cellparts.open_analysis(Path(__file__).with_name("version1.cellparts"))
    assert saved.result.fractions.loc["first"].to_dict() == pytest.approx({"Tumour": 0.25, "Fib": 0.75})
    assert list(saved.result.sheet["group"]) == ["a", "b"]
    assert saved.result.samples.values.shape == (40, 2)
    assert saved.display == Display(group="group", view="all", filters={"group": ["a"]})
    assert b"first" in cellparts.html_report(saved.result)


def test_damaged_and_newer_analyses_are_refused(result):
    content = analysis_bytes(cellparts.Analysis(result))
    with pytest.raises(InputError, match="damaged"):
        cellparts.open_analysis(Upload("cut.cellparts", content[:-200]))
    newer = io.BytesIO()
    with zipfile.ZipFile(newer, "w") as archive:
        archive.writestr("analysis.json", json.dumps({"version": 99}))
    with pytest.raises(InputError, match="Update Cellparts"):
        cellparts.open_analysis(Upload("new.cellparts", newer.getvalue()))


def test_the_group_test_of_version_1_is_carried_over():
    test = {"group": "b", "reference": "a", "covariates": ["age"], "patient": False, "log_ratio": True}
    content = io.BytesIO()
    with (
        zipfile.ZipFile(Path(__file__).with_name("version1.cellparts")) as old,
        zipfile.ZipFile(content, "w") as new,
    ):
        head = json.loads(old.read("analysis.json")) | {"display": {"group": None, "comparison": test}}
        for name in old.namelist():
            new.writestr(name, json.dumps(head) if name == "analysis.json" else old.read(name))
    display = cellparts.open_analysis(Upload("old.cellparts", content.getvalue())).display
    assert display == Display(
        group="", compare="b", reference="a", covariates=["age"], patient=False, log_ratio=True
    )


def test_a_version_2_analysis_opens():
    """The fixture holds invented numbers. It must open in every later release."""
    saved = cellparts.open_analysis(Path(__file__).with_name("version2.cellparts"))
    assert saved.result.fractions.loc["first"].to_dict() == pytest.approx({"Tumour": 0.25, "Fib": 0.75})
    assert saved.display == Display(group="group", covariates=["age"], endpoint="overall survival", among="a")
    assert (saved.tissue, saved.reading, saved.controls) == ("ovary", {"scale": "beta"}, {"bars": "means"})
    assert saved.files == {"samples": ["betas.csv"], "sheet": ["sheet.csv"]}
    assert [panel.name for panel in saved.panels] == ["mine"]
    assert saved.pins["A run"]["overall"].loc[0, "rmse"] == 0.25
