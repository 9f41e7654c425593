import shlex
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from cellparts.cli import main

ROOT = Path(__file__).parents[2]


def opened(name):
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120).run()
    return app.switch_page(f"pages/{name}.py").run()


def text(app):
    assert not app.exception and not app.error
    return " ".join(block.value for block in app.markdown).replace("\\", "")


def test_a_clinician_gets_the_answer_for_one_pair_of_five_groups():
    app = opened("composition")
    assert (
        "Compared with Benign samples, HGSOC samples have a higher share of tumour and immune cells"
        in text(app)
    )
    assert "Immune: higher in HGSOC (median" in text(
        app.selectbox("select groups group group").select("HGSOC").run()
    )


def test_the_shown_commands_repeat_the_differences_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    app = opened("differences")
    app.selectbox("select phenotype").select("malignant").run()
    app.selectbox("select batch").select("batch").run()
    for line in app.code[-1].value.splitlines():
        with pytest.raises(SystemExit, match="0"):
            main(shlex.split(line)[1:])
    finding = capsys.readouterr().err.splitlines()[-1]
    assert "composition explains" in finding and finding in text(app)
    app.session_state["select differences section"] = "sets"
    assert "gene set" in text(app.selectbox("select phenotype").select("exposure").run())
