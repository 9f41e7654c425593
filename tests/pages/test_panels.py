"""Importing, building and training panels, and using them."""

import pandas as pd
import pytest

import cellparts
from cellparts.core.io.home import home


@pytest.fixture
def signature(blood):
    return (100 * blood.centroids).rename(columns={"B": "Odd"})


def test_a_panel_chosen_before_the_upload_is_remembered(app, new_app, signature, cohort):
    app.visit("panels").pick("panels part", "Import").drop({"mine.csv": signature})
    app.pick("meaning import Odd", "b").press("Use on my cohort")
    assert list(app.workspace.panels) == ["mine"] and "“mine” will be used" in app.text
    used = app.visit("samples").drop(cohort).visit("composition").computed().panel
    assert used.name == "mine" and used.place("Odd").key == "b"
    assert not new_app().visit("panels").workspace.panels and not list(home().iterdir())


def test_using_another_panel_can_be_undone(app, cohort):
    app.visit("samples").drop(cohort).visit("panels").pick("shown panel", "blood-epic").press(
        "Use on my cohort"
    )
    assert app.visit("composition").workspace.study.protocol.panel == "blood-epic"
    assert app.press("Undo").computed().panel.name == "blood-450k"


def test_undoing_panels_goes_back_one_at_a_time_and_keeps_later_settings(app, cohort):
    app.visit("samples").drop(cohort).visit("panels")
    for name in ("blood-epic", "blood-450k"):
        app.pick("shown panel", name).press("Use on my cohort").visit("panels")
    app.visit("composition").pick("group", "site").press("Undo")
    assert app.workspace.study.protocol.panel == "blood-epic"
    assert app.press("Undo").workspace.study.protocol is None
    assert app.selectbox("group").value == "site"


def test_two_imports_of_one_name_are_both_kept(app, signature):
    app.visit("panels").pick("panels part", "Import").drop({"mine.csv": signature})
    app.drop({"mine.csv": signature.iloc[::3]}).visit("samples")
    assert {name: len(panel.features) for name, panel in app.workspace.panels.items()} == {
        "mine": len(signature),
        "mine-2": 200,
    }


def test_only_the_published_file_is_credited_to_its_authors(app, signature):
    app.visit("panels").pick("panels part", "Import").pick("import kind", "ovary-abcd")
    app.drop({"mine.csv": signature}).drop({"Normal_and_OC_ref_ABCD_Signature.txt": signature})
    credits = {name: panel.provenance.citation for name, panel in app.workspace.panels.items()}
    assert credits == {"mine": "", "ovary-abcd": "Biskup et al. 2024"}


def test_each_build_is_kept_and_its_command_builds_the_same_panel(app):
    app.visit("panels").pick("panels part", "Build").pick("strategy", "compact").press("Build the panel")
    app.multiselect[0].set_value(["NK cells"])
    assert not app.run().get("plotly_chart")
    whole, without = app.press("Build the panel").workspace.panels.values()
    assert "NK cells" in whole.cell_types and "NK cells" not in without.cell_types
    app.run_commands()
    pd.testing.assert_frame_equal(cellparts.load_panel(whole.name).centroids, without.centroids)


def test_a_built_panel_is_one_click_from_its_benchmark(app):
    app.visit("panels").pick("panels part", "Build").press("Build the panel").press("Benchmark it")
    assert "ovary-sim-pairwise + Robust regression (EpiDISH RPC) tracks the truth" in app.text
    assert "Download ovary-sim-pairwise.panel first" in app.text
    ranks = app.visit("benchmark").pick("benchmark view", "Ranking").dataframe[0].value.iloc[:, 0]
    method = "Robust regression (EpiDISH RPC)"
    assert ranks[f"ovary-sim-pairwise + {method}"] == ranks[f"Pairwise markers + {method}"]


def test_both_models_train_and_are_kept(app):
    assert "held-out donors" in app.visit("train").press("Train the model").text
    assert "agrees with the RNA side" in app.pick("train part", "transfer").press("Train the model").text
    assert [panel.method for panel in app.visit("samples").workspace.panels.values()] == ["dtd", "transfer"]


def test_a_catalogue_panel_shows_its_licence_and_waits_for_the_button(app, mirror):
    app.visit("panels").pick("shown panel", "hepidish")
    assert "GPL" in app.text and not list(home().iterdir())
    app.press("Download")
    assert cellparts.load_panel("hepidish").second.parent == "IC" and app.get("plotly_chart")
