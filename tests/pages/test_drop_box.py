"""What each kind of file does when it is dropped on the Samples page."""

import io

import pandas as pd
import pytest

import cellparts
from cellparts.core.panels.store import panel_bytes


def names(app):
    return [file.name for file in app.workspace.study.cohort.files]


def test_a_second_matrix_replaces_the_first_until_the_user_keeps_both(app, cohort):
    betas = cohort["betas.csv"]
    app.visit("samples").drop({"wrong.csv": betas.iloc[:, :5]}).drop({"right.csv": betas.iloc[:, 5:]})
    assert "right.csv replaced wrong.csv" in app.text and app.metric[0].value == "7"
    assert app.press("Keep both, as one cohort").metric[0].value == "12"
    assert names(app.drop({"third.csv": betas}).press("Undo")) == ["wrong.csv", "right.csv"]


def test_joining_two_files_of_one_name_can_be_undone(app, cohort):
    betas = cohort["betas.csv"]
    app.visit("samples").drop({"betas.csv": betas.iloc[:, :5]}).drop({"betas.csv": betas.iloc[:, 5:]})
    assert app.press("Keep both, as one cohort").metric[0].value == "12"
    assert "Keep both, as one cohort" not in [button.label for button in app.button]
    assert app.press("Undo").metric[0].value == "7"


def test_a_changed_file_of_the_same_name_gives_a_new_result(app, cohort):
    betas = cohort["betas.csv"]
    first = app.visit("samples").drop({"betas.csv": betas}).visit("composition").computed().fractions
    app.visit("samples").drop({"betas.csv": betas.assign(S00=betas["S01"])}).visit("composition")
    assert first.loc["S00"].to_list() != pytest.approx(first.loc["S01"].to_list())
    assert app.computed().fractions.loc["S00"].to_list() == pytest.approx(first.loc["S01"].to_list())


def test_two_files_of_one_name_are_both_read_and_each_can_be_removed(app, cohort):
    betas = cohort["betas.csv"]
    app.visit("samples").drop([("run.csv", betas.iloc[:, :5]), ("run.csv", betas.iloc[:, 5:])])
    assert names(app) == ["run.csv", "run (2).csv"] and app.metric[0].value == "12"
    assert app.press("Remove").metric[0].value == "7"


def test_a_matrix_a_sheet_and_a_panel_go_in_together(app, cohort, blood):
    app.visit("samples").drop({"mine.panel": panel_bytes(blood), **cohort})
    assert [file.kind for file in app.workspace.study.cohort.files] == ["samples", "sheet"]
    result = app.visit("composition").computed()
    assert result.panel is app.workspace.panels["blood-450k-2"] and "group" in result.sheet


def test_fractions_from_another_program_give_bars_and_tests(app, cohort, blood_mixtures):
    """CIBERSORTx writes a Mixture column, the types, then three figures of the fit."""
    table = (
        blood_mixtures[1].rename_axis("Mixture").assign(**{"P-value": 0.0, "Correlation": 0.98, "RMSE": 0.21})
    )
    files = {"CIBERSORTx_Job1_Results.txt": table.to_csv(sep="\t").encode(), "sheet.csv": cohort["sheet.csv"]}
    app.visit("samples").drop(files).visit("composition").open("group tests")
    assert list(app.computed("imported_result").fractions) == list(blood_mixtures[1])
    assert "has not checked their fit" in app.text and not app.error
    assert app.computed("compare_groups").sentence in app.run_commands()[0][1]
    assert not app.visit("patient").success
    assert not app.visit("samples").drop({"betas.csv": cohort["betas.csv"]}).visit("differences").error


def test_a_refused_file_leaves_no_old_figures(app, cohort):
    betas = cohort["betas.csv"]
    app.visit("samples").drop(cohort).visit("composition")
    app.visit("samples").drop({"repeated.csv": betas.set_axis(["S00"] * 12, axis=1)})
    for page in ("samples", "composition", "patient", "compare", "differences"):
        assert "repeated" in app.visit(page).error[0].value
        assert not app.get("plotly_chart") and not app.metric


def test_a_file_of_no_known_kind_is_listed_and_replaces_nothing(app, cohort):
    app.visit("samples").drop(cohort).drop({"scan.pdf": b"%PDF-1.7\n\0\1\2"})
    assert [file.kind for file in app.workspace.study.cohort.files] == ["samples", "sheet", "unused"]
    assert "scan.pdf" in app.text and app.metric[0].value == "12"


def test_the_page_says_whether_it_read_counts_or_tpm(app, tpm, reads):
    assert "TPM" in app.visit("samples").drop({"a.csv": tpm}).metric[-1].value
    assert "counts" in app.drop({"b.csv": reads}).metric[-1].value


def workbook(**tables):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for name, table in tables.items():
            table.to_excel(writer, sheet_name=name)
    return book.getvalue()


def test_a_workbook_can_hold_both_matrix_and_sheet(app, cohort):
    app.visit("samples").drop(
        {"both.xlsx": workbook(Betas=cohort["betas.csv"], Patients=cohort["sheet.csv"])}
    )
    assert list(app.visit("composition").computed().sheet["group"]) == list(cohort["sheet.csv"]["group"])


def test_a_question_is_asked_once_and_its_answer_reaches_the_command(app, cohort):
    betas = cohort["betas.csv"]
    app.visit("samples").drop({"two.xlsx": workbook(First=betas.iloc[:, :5], Second=betas.iloc[:, 5:])})
    assert not app.metric
    assert app.visit("composition").answer("Second").computed().fractions.shape[0] == 7
    app.run_commands()
    assert len(pd.read_csv("fractions.csv")) == 7


def test_a_matrix_is_read_once_for_every_page(app, cohort):
    app.visit("samples").drop({"betas.csv": cohort["betas.csv"]})
    read = app.computed("measurements")
    app.drop({"sheet.csv": cohort["sheet.csv"]}).visit("composition").visit("differences").visit("compare")
    assert list(app.workspace.cache["measurements"].values()) == [read]
    assert cellparts.read_samples("betas.csv").values.equals(read.values)


def test_two_batches_keep_both_their_sheets(app, cohort):
    betas, sheet = cohort.values()
    app.visit("samples").drop({"a.csv": betas.iloc[:, :5], "a-sheet.csv": sheet.iloc[:5]})
    app.drop({"b.csv": betas.iloc[:, 5:], "b-sheet.csv": sheet.iloc[5:]}).press("Keep both, as one cohort")
    assert list(app.visit("composition").computed().sheet["group"]) == list(sheet["group"])


def test_a_table_of_sorted_cells_can_be_taken_as_samples_after_all(app, blood):
    app.visit("samples").drop({"sorted.csv": blood.centroids})
    assert list(app.workspace.panels) == ["sorted"]
    assert app.press("These are samples").metric[0].value == "6" and not app.workspace.panels


def test_a_new_sheet_drops_only_the_settings_that_it_cannot_keep(app, cohort):
    app.visit("samples").drop(cohort).visit("differences").pick("differences covariates", ["age", "site"])
    app.visit("samples").drop({"new-sheet.csv": cohort["sheet.csv"].drop(columns="site")}).visit(
        "differences"
    )
    assert app.workspace.study.display.covariates == ["age"] and not app.error
