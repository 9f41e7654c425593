"""Each page opens, and its command repeats it."""

import html
import io
import re

import pandas as pd
import pytest

from pages.common.shell import SECTIONS
from pages.common.tour import STEPS

PAGES = [name for section in SECTIONS.values() for name in section]


def same_figures(path, table):
    written = pd.read_csv(path).select_dtypes("number")
    shown = table.reset_index(drop=True)[[name for name in written if name in table]]
    assert shown.size
    pd.testing.assert_frame_equal(
        written[shown.columns], shown, check_dtype=False, check_names=False, rtol=1e-4
    )


@pytest.mark.parametrize("page", PAGES)
def test_each_page_opens_on_demo_data(app, page):
    app.visit(page)
    assert [error.value for error in app.error] == []
    assert len(app.title) == 1
    assert app.get("plotly_chart") or app.dataframe or "Train the model" in [it.label for it in app.button]


@pytest.mark.parametrize(
    ("page", "mode"),
    [
        ("composition", ""),
        ("patient", ""),
        ("compare", ""),
        ("benchmark", "profiles"),
        ("benchmark", "measured"),
    ],
)
def test_identifiers_show_only_in_the_commands(app, page, mode):
    app.run().workspace.controls.update({"benchmark mode": mode, "scenario mixtures": 30})
    app.visit(page)
    shown = [app.text, *(chart.proto.spec for chart in app.get("plotly_chart"))]
    shown += [table.value.to_string() for table in app.dataframe]
    shown += [entry for menu in (*app.multiselect, *app.selectbox) for entry in menu.options]
    assert re.findall(r"ovary-sim|\b(?:rpc|cbs|nnls|cove|one-vs-all)\b", " ".join(shown)) == []


def test_a_clinician_gets_the_answer_for_one_pair_of_five_groups(app):
    app.visit("composition").open("group tests")
    assert "Compared with Benign samples" in app.text
    assert "Immune: higher in HGSOC (median" in app.pick("compared group", "HGSOC").text


@pytest.fixture
def adjusted(app, cohort):
    """Every shared setting away from its default."""
    app.visit("samples").drop({**cohort, "betas.csv": 1 - cohort["betas.csv"]})
    app.pick("reading scale", "1-beta", within="reading").visit("composition")
    app.pick("method General methods", "cp", within="method menu")
    app.pick("option cp constraint", "equality", within="method menu")
    app.pick("filter columns", ["site"], within="filter menu").pick(
        "keep site", ["north"], within="filter menu"
    )
    return app.open("group tests").pick("groups covariates", ["age"]).pick("reference group", "case")


def test_the_composition_commands_give_the_same_numbers(adjusted):
    app = adjusted.pick("log-ratio", True).open("survival").pick("survival covariates", [])
    _, tests, survival, _ = app.run_commands()
    assert app.computed().options["constraint"] == "equality"
    same_figures("fractions.csv", app.computed().fractions)
    same_figures(io.StringIO(tests[0]), app.computed("compare_groups").table)
    same_figures(io.StringIO(survival[0]), app.computed("survival").table)
    assert app.computed("compare_groups").sentence in html.unescape((app.folder / "report.html").read_text())


def test_filter_and_covariates_hold_on_differences_and_in_its_command(adjusted):
    app = adjusted.visit("differences")
    found = app.computed("differential")
    assert "site is north: 10 of 12" in app.text and app.multiselect("differences covariates").value == [
        "age"
    ]
    assert "--only site=north" in app.code[-1].value and "--covariate age" in app.code[-1].value
    assert found.comparison.groups[0] == "case"
    app.run_commands()
    same_figures("differences.csv", pd.concat(found.tables()))


def test_the_filter_holds_on_patient_and_in_its_command(adjusted):
    app = adjusted.visit("patient")
    assert len(app.selectbox("sample").options) == 10 and "allow for age" in app.text
    app.run_commands()
    assert app.dataframe[0].value["Group median"].iloc[0] in (app.folder / "patient-report.html").read_text()


def test_the_compare_command_gives_the_same_numbers(adjusted):
    app = adjusted.visit("compare")
    [(out, _)] = app.run_commands()
    results = app.computed("run_all").results
    written = pd.read_csv(io.StringIO(out), index_col=0)
    for result in results.values():
        name = f"{result.panel.name} + {result.method}"
        north = result.fractions[result.sheet["site"] == "north"]
        assert written.loc[name, "NK cells"] == pytest.approx(north["NK"].mean())


def test_the_pca_command_gives_the_same_numbers(adjusted):
    app = (
        adjusted.visit("cell_types")
        .pick("types source", "panel")
        .pick("heat", "blood-450k")
        .pick("project", True)
    )
    [(out, _)] = app.run_commands()
    same_figures(io.StringIO(out), app.computed("pca").table)


def test_a_change_of_group_filter_or_view_fits_nothing_again(app):
    fitted = app.visit("composition").computed()
    app.pick("group", "batch").pick("view", "immune").pick("bars", "means")
    app.pick("filter columns", ["group"], within="filter menu").pick(
        "keep group", ["HGSOC"], within="filter menu"
    )
    assert list(app.workspace.cache["results"].values()) == [fitted]


@pytest.mark.parametrize("number", range(len(STEPS)))
def test_what_a_tour_step_names_is_on_its_screen(app, number):
    app.visit("composition").pick("view", "all").visit("home").press("Take the five-minute tour")
    app.workspace.tour_step = number - 1 if number else 1
    app.run().press("Next" if number else "Back").visit(STEPS[number].page)
    on_screen = " ".join(str(element.proto) for element in app.main if getattr(element, "proto", None))
    assert f"{number + 1} of {len(STEPS)}" in app.text and not app.error
    assert [name for name in STEPS[number].text.split("**")[1::2] if name not in on_screen] == []


def test_an_answer_on_survival_holds_for_its_own_endpoint_only(app, cohort):
    sheet = cohort["sheet.csv"]
    sheet = sheet.assign(
        os_days=sheet["os_months"].to_numpy()[::-1] * 30,
        os_event=sheet["os_event"].map({1: "A", 0: "B"}),
        pfs_months=sheet["os_months"] - 1,
        pfs_event=["A", "B"] * 6,
    )
    app.visit("samples").drop(cohort | {"sheet.csv": sheet}).visit("composition").open("survival")
    app.answer("os_days").answer("A")
    assert app.computed("survival").time_column == "os_days" and "Your answer: os_days, A." in app.text
    same_figures(io.StringIO(app.run_commands()[1][0]), app.computed("survival").table)
    assert "which value of 'pfs_event'" in app.pick("endpoint", "progression-free survival").text


def test_too_few_samples_to_adjust_can_be_compared_as_measured(app, cohort):
    app.visit("samples").drop(cohort | {"betas.csv": cohort["betas.csv"].iloc[:, ::2]}).visit("differences")
    assert app.error
    found = app.pick("differences test", "plain").computed("differential")
    assert not app.error and found.sentence in app.run_commands()[-1][1]
