"""Each page, run without a browser."""

import io
import shlex

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import cellparts
from cellparts.core.io.bundle import BUNDLE
from cellparts.core.report.analysis import analysis_bytes
from pages.common.shell import SECTIONS

PAGES = [name for section in SECTIONS.values() for name in section]


def visit(app, page):
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception
    return app


@pytest.fixture
def app():
    return AppTest.from_file(str(BUNDLE / "app.py"), default_timeout=300).run()


def upload(app, number, name, content):
    picker, file = app.get("file_uploader")[number], (name, content, "application/octet-stream")
    picker.set_value([file] if picker.proto.multiple_files else file).run()
    assert not app.exception


def result_on(app):
    return next(reversed(visit(app, "composition").session_state["remembered results"].values()))


@pytest.mark.parametrize("page", PAGES)
def test_each_page_opens_on_demo_data(app, page):
    visit(app, page)
    assert [error.value for error in app.error] == []
    assert len(app.title) == 1
    assert app.get("plotly_chart") or app.dataframe


def test_a_changed_file_of_the_same_name_gives_a_new_result(app, blood_mixtures):
    betas = blood_mixtures[0]
    upload(visit(app, "samples"), 0, "betas.csv", betas.to_csv().encode())
    first = result_on(app)
    swapped = betas.assign(S00=betas["S01"])
    upload(visit(app, "samples"), 0, "betas.csv", swapped.to_csv().encode())
    second = result_on(app)
    assert first.panel.name == "blood-450k"
    assert first.fractions.loc["S00"].to_list() != pytest.approx(first.fractions.loc["S01"].to_list())
    assert second.fractions.loc["S00"].to_list() == pytest.approx(first.fractions.loc["S01"].to_list())


def test_a_bad_file_gets_a_message_not_a_traceback(app):
    upload(visit(app, "samples"), 0, "notes.csv", b"hello\nworld\n")
    for page in ("samples", "composition", "patient", "compare", "differences"):
        assert "notes" in visit(app, page).error[0].value


def test_a_saved_analysis_reopens_as_it_was_shown(app, blood_mixtures):
    sheet = blood_mixtures[1][[]].assign(batch=["x", "y"] * 6, arm=["a"] * 6 + ["b"] * 6).reset_index()
    result = cellparts.deconvolve(
        blood_mixtures[0], "blood-450k", "cp", options={"constraint": "equality"}, sheet=sheet
    )
    display = {"group": "arm", "view": "all", "filters": {"batch": ["x"]}, "comparison": {"reference": "b"}}
    visit(app, "samples").button_group(key="select source").set_value("saved").run()
    upload(app, 0, "a.cellparts", analysis_bytes(cellparts.Analysis(result, display)))
    visit(app, "composition")
    shown = app.session_state["display"]
    assert shown | {"comparison": {"reference": shown["comparison"]["reference"]}} == display
    assert "Filtered to 6 samples of 12, where batch is x" in app.info[0].value
    assert "--option constraint=equality" in app.code[0].value
    assert not app.session_state.get("remembered results")
    app.selectbox(key="select method").set_value("rpc").run()
    assert result_on(app).method == "rpc"


def test_the_command_on_screen_repeats_the_result(app, cli):
    shown = result_on(app)
    words = shlex.split(app.code[0].value.splitlines()[0])[1:-2]
    code, out, _ = cli(*words)
    assert code == 0
    assert [float(cell) for cell in out.splitlines()[1].split(",")[1:]] == shown.fractions.iloc[0].to_list()


@pytest.mark.parametrize("example", ["ovarian-rna", "pbmc"])
def test_each_embedded_example_has_a_panel_that_fits(app, example):
    visit(app, "samples").button_group(key="select source").set_value("example").run()
    app.selectbox(key="select example").set_value(example).run()
    assert not result_on(app).unreliable.any()
    assert not app.error


def test_a_workbook_can_hold_both_matrix_and_sheet(app, blood_mixtures):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        blood_mixtures[0].to_excel(writer, sheet_name="Betas")
        sheet = pd.DataFrame({"Lab no.": blood_mixtures[0].columns, "Diagnosis": ["benign", "HGSOC"] * 6})
        sheet.to_excel(writer, sheet_name="Patients", index=False)
    upload(visit(app, "samples"), 0, "both.xlsx", book.getvalue())
    assert list(result_on(app).sheet["Diagnosis"]) == list(sheet["Diagnosis"])


def test_a_picked_method_outlasts_a_change_of_panel(app, blood_mixtures):
    upload(visit(app, "samples"), 0, "betas.csv", blood_mixtures[0].to_csv().encode())
    visit(app, "composition").selectbox(key="select method").set_value("nnls").run()
    app.selectbox(key="select panel").set_value("blood-epic").run()
    assert (app.session_state["choice"].panel, app.session_state["choice"].method) == ("blood-epic", "nnls")
