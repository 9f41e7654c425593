import shlex

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import cellparts
from cellparts.cli import main
from cellparts.core.io.bundle import BUNDLE
from cellparts.core.io.home import home


def open_part(part):
    app = AppTest.from_file(str(BUNDLE / "app.py"), default_timeout=120)
    app.session_state["select panels part"] = part
    return app.run().switch_page("pages/panels.py").run()


def press(app, label):
    assert not app.exception and not app.error
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def test_an_imported_panel_stays_in_its_own_session():
    signature = (100 * cellparts.load_panel("blood-450k").centroids).rename(columns={"B": "Odd"})
    app = open_part("Import")
    app.get("file_uploader")[0].set_value(
        ("mine.tsv", signature.to_csv(sep="\t").encode(), "text/plain")
    ).run()
    app.selectbox(key="select meaning import Odd").set_value("b").run()
    press(app, "Use on my cohort")
    assert app.session_state["own panels"]["mine"].place("Odd").key == "b"
    assert not app.error and app.title[0].value == "Samples"
    assert "own panels" not in open_part("Import").session_state
    assert not list(home().iterdir())


@pytest.mark.parametrize("strategy", ["one-vs-all", "compact"])
def test_the_command_on_the_page_builds_the_same_panel(strategy):
    app = open_part("Build")
    app.session_state["select strategy"] = strategy
    app.run().multiselect[0].set_value(["NK cells"]).run()
    assert not app.exception and not app.error
    shown = next(reversed(app.session_state["remembered built"].values()))
    with pytest.raises(SystemExit, match="0"):
        main(shlex.split(app.code[0].value)[1:])
    assert "NK cells" not in shown.cell_types
    pd.testing.assert_frame_equal(cellparts.load_panel(shown.name).centroids, shown.centroids)


def test_a_catalogue_panel_shows_its_licence_and_waits_for_the_button(mirror):
    app = open_part("Catalogue")
    app.selectbox(key="select shown panel").set_value("hepidish").run()
    assert any("GPL" in text.value for text in app.markdown)
    assert not list(home().iterdir())
    press(app, "Download")
    assert cellparts.load_panel("hepidish").second.parent == "IC"
