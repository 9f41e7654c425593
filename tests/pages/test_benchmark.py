import io
from dataclasses import replace

import pandas as pd
import pytest

import cellparts
from cellparts.core.io.upload import Upload
from cellparts.core.simulate.ovarian import ovarian_reference


@pytest.fixture
def page(app):
    app.run().workspace.controls.update(
        {"scenario mixtures": 60, "cell methods": ["nnls"], "cell mixtures": 10}
    )
    return app.visit("benchmark")


def opened(page, view):
    assert not page.pick("benchmark view", view).error
    return page


def answer(page):
    found = next(text.value for text in page.markdown if "tracks the truth" in text.value)
    return found.replace("\\", "").replace("\u2060", "").strip("*")


def use_own_profiles(page, *types, rows=slice(2000)):
    reference = ovarian_reference()
    labels = reference.labels[reference.labels.isin(types)]
    values = reference.values[labels.index][rows].rename(index=lambda name: name.replace("sim", "cg99"))
    for kind, table in (("profiles", values), ("labels", labels)):
        page.workspace.uploads[f"reference {kind}"] = (Upload(f"{kind}.csv", table.to_csv().encode()),)
    return page.pick("reference", "own")


def test_the_command_on_the_page_repeats_its_answer(page):
    page.pick("immune cap", 10).pick("missing type", "Eosinophils")
    assert "at most 10% immune" in answer(page)
    title = "One-against-all markers + Robust regression (EpiDISH RPC)"
    assert title in answer(page)
    assert answer(page).replace(title, "one-vs-all + rpc") in page.run_commands()[0][1]


def test_the_sweep_s_sentence_agrees_with_its_curve_for_immune_cells_and_for_tumour(page):
    assert "CD8 T cells: measurable from" in opened(page, "When is a type measurable?").text
    spearman = (
        page.pick("bound", "Exactly").computed("sweep")["spearman"].xs("Tumour", level="cell_type").round(2)
    )
    assert spearman.iloc[0] > spearman.iloc[-1]
    page.pick("swept type", "Tumour").pick("least spearman", float(spearman.iloc[0]))
    assert "Tumour: measurable up to an immune fraction" in page.text
    assert "under their detection limit" in opened(page.pick("bound", "At most"), "Detection limits").text


def test_pinned_runs_stand_beside_the_current_one(page):
    page.press("Pin").pick("immune cap", 70)
    table = opened(page, "Pinned runs").dataframe[0].value
    assert ["25%" in table.index[0], "70%" in table.index[1]] == [True, True]
    assert table["Spearman"].is_monotonic_increasing
    assert list(opened(page, "Ranking").dataframe[0].value["Rank"]) == [1, 2]


def test_a_panel_is_tested_as_it_was_built_and_a_rebuilt_one_is_a_new_pin(page):
    for leave_out in (["NK cells"], ["Tumour"]):
        panel = cellparts.build_panel("ovary-sim", leave_out=leave_out, per_pair=20, assess=False)
        page.workspace.panels["mine"] = replace(panel, name="mine")
        page.run().pick("benchmark protocols ovary-sim", ["mine + rpc"])
        assert f"Its panel lacks {leave_out[0]}." in answer(page)
        page.press("Pin")
    first, second = page.workspace.pins
    assert second == f"{first} (run 2)" and page.button(key="pin").label == "Pinned"


def test_a_real_reference_is_not_captioned_as_simulated(page):
    assert "Simulated data" in page.get("plotly_chart")[0].proto.spec
    use_own_profiles(page, "Tumour", "Fibroblast", "B cells")
    for view in ("Truth and estimate", "Ranking", "When is a type measurable?", "Detection limits"):
        chart = opened(page, view).get("plotly_chart")[0].proto.spec
        assert "Mixtures of real profiles" in chart and "Simulated" not in chart


def test_sorted_blood_alone_gets_an_answer_and_follows_the_user_to_other_pages(page):
    use_own_profiles(page, "CD8 T cells", "B cells", "Monocytes", rows=slice(-2000, None))
    assert "CD8 T cells: detected in" in opened(page, "When is a type measurable?").text
    assert page.code[0].value.endswith("--limits")
    assert "profiles.csv" in page.visit("cell_types").code[0].value


def test_an_outside_tool_is_scored_only_on_the_pseudobulks_that_it_saw(page):
    truth = page.pick("benchmark mode", "cells").computed("benchmark_cells").truth
    fit = {"P-value": 9999, "Correlation": 0.9, "RMSE": 0.4}
    page.drop({"CIBERSORTx_Job1_Results.csv": truth.assign(**fit).rename_axis("Mixture")})
    assert "CIBERSORTx_Job1_Results is the best of 2" in page.text
    assert "every method is judged against the true shares of cells" in page.text
    assert "CIBERSORTx_Job1_Results" in page.run_commands()[0][0]
    page.pick("cell seed", 1)
    assert "is not scored" in page.text and "best of 2" not in page.text
    assert "best of 2" in page.pick("cell seed", 0).text


def test_protocols_are_ranked_on_the_user_s_own_mixtures(app, blood_mixtures):
    betas, truth = blood_mixtures
    app.run().visit("samples").drop({"betas.csv": betas}).visit("benchmark").pick(
        "benchmark mode", "measured"
    )
    app.drop({"truth.csv": truth}).pick("ranked methods", ["rpc", "cp"])
    table = app.computed("ranking").table
    assert f"{table.index[0]} is the best of 2" in app.text
    repeated = pd.read_csv(io.StringIO(app.run_commands()[0][0]), index_col=0)
    assert list(repeated["rmse"]) == pytest.approx(list(table["rmse"]), abs=1e-6)
    assert "best of 2" in app.pick("partial truth", True).text and not app.error


def test_the_demo_s_own_truth_is_there_to_rank_on(page):
    assert "known composition of the simulated demo" in page.pick("benchmark mode", "measured").text
