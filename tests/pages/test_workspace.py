"""No lost work, and none that reaches another session."""

import time
from pathlib import Path

import pandas as pd
import pytest

import cellparts
from cellparts.core.prepare.expression import per_million
from cellparts.core.report.analysis import Analysis, analysis_bytes
from pages.common import browser_tab, saving
from pages.common.workspace import Workspace


@pytest.fixture
def working(app, cohort):
    return app.visit("samples").drop(cohort).visit("composition").pick("group", "site")


@pytest.mark.parametrize(
    "example", ["The same simulated cohort as RNA", "Real blood cells (PBMC): 3 samples, RNA"]
)
def test_an_example_sets_the_users_work_aside(working, example):
    app = working.visit("samples").open("examples").press(example, within="examples").visit("composition")
    assert not app.computed().unreliable.any() and "betas.csv" not in app.text
    app.press("Back to your data")
    assert "betas.csv" in app.text and app.selectbox("group").value == "site"


def test_the_tour_gives_the_work_back(working):
    app = working.visit("home").press("Take the five-minute tour").visit("composition")
    assert "betas.csv" not in app.text
    app.press("End tour").visit("composition")
    assert "betas.csv" in app.text and app.selectbox("group").value == "site"


def test_another_session_sees_none_of_it(working, new_app):
    assert "betas.csv" not in new_app().visit("composition").text


def test_a_workspace_is_handed_over_once_and_expires():
    store, work = browser_tab.Store(), Workspace()
    for key in ("first", "second"):
        store.hold(key, work, "a closed session")
    store.expire(time.monotonic() + browser_tab.KEPT_SECONDS - 5)
    assert store.claim("a guess") is None
    assert store.claim("first") is work and store.claim("first") is None
    store.expire(time.monotonic() + browser_tab.KEPT_SECONDS + 5)
    assert store.claim("second") is None


def test_a_saved_analysis_reopens_on_the_same_screen(working, new_app, blood, monkeypatch):
    app = working.pick("group", "group").pick("tissue", "blood").pick("view", "immune").pick("bars", "means")
    app.pick("method General methods", "nnls", within="method menu")
    app.pick("filter columns", ["site"], within="filter menu").pick(
        "keep site", ["north"], within="filter menu"
    )
    app.open("survival").pick("survival covariates", ["age"]).pick("survival type", "NK cells")
    app.workspace.panels["mine"] = cellparts.import_panel(blood.centroids, name="mine")
    app.workspace.pins["a run"] = {"overall": pd.DataFrame({"rmse": [0.25]})}
    savers = []
    monkeypatch.setattr(saving, "show_save_button", savers.append)
    app.press("Save the analysis")

    again = new_app().visit("samples").drop({"a.cellparts": savers[0]()}).visit("composition")
    app.run()
    assert again.text == app.text and again.code[-1].value == app.code[-1].value
    assert [it.proto.spec for it in again.get("plotly_chart")] == [
        it.proto.spec for it in app.get("plotly_chart")
    ]
    assert "results" not in again.workspace.cache and again.selectbox("tissue").value == "blood"
    assert list(again.workspace.panels) == ["mine"]
    assert again.workspace.pins["a run"]["overall"].loc[0, "rmse"] == 0.25
    assert again.pick("method General methods", "cp", within="method menu").computed().method == "cp"


def test_a_duplicated_tab_changes_only_its_own_copy(working):
    copy = working.workspace.copy()
    copy.study.display.covariates.append("age")
    copy.controls["bars"] = "means"
    assert copy.study.display.group == "site"
    assert working.workspace.study.display.covariates == [] and "bars" not in working.workspace.controls


def test_a_version_1_analysis_opens_over_other_work_and_can_be_undone(working):
    old = Path(__file__).parents[1] / "report" / "version1.cellparts"
    app = working.visit("samples").drop({old.name: old.read_bytes()}).visit("composition")
    assert "where group is a: 1 of 2" in app.text and app.get("plotly_chart") and not app.error
    assert "betas.csv" in app.press("Undo").text


def test_a_reopened_analysis_follows_the_answer_on_its_unit(app, blood_rna, genes):
    values = blood_rna.samples.values
    halfway = per_million(values.mul(genes.lengths.reindex(values.index) ** 0.37, axis=0).dropna())
    til10 = cellparts.load_panel("til10")
    unasked = til10.centroids.mul(genes.lengths.reindex(til10.features), axis=0).dropna()
    saved = analysis_bytes(Analysis(cellparts.deconvolve(halfway, unasked, "nnls")))
    app.visit("samples").drop({"a.cellparts": saved})
    for scale in ("cpm", "tpm"):
        app.visit("composition").pick("panel", "til10", within="method menu").answer(scale)
        expected = cellparts.deconvolve(halfway, til10, scale=scale)
        pd.testing.assert_frame_equal(app.computed().fractions, expected.fractions)
        assert f"--scale {scale}" in app.code[-1].value
        app.visit("samples").pick("reading scale", " nothing", within="reading")
