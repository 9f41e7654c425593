import io

import pandas as pd
import pytest

import cellparts
from cellparts.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def panel(words, code=0):
        with pytest.raises(SystemExit) as stopped:
            main(["panel", *words.split()])
        output = capsys.readouterr()
        assert stopped.value.code == code, output.err
        return output

    return panel


def test_list_and_show_give_the_licence_before_any_download(run):
    row = next(line for line in run("list").out.splitlines() if line.startswith("hepidish "))
    assert "to fetch" in row and "GPL-2" in row
    assert "GPL-2" in run("show hepidish").out
    assert "doi.org" in run("show ovary-abcd").out
    failed = run("fetch hepidish", 2).err
    assert failed.index("GPL-2") < failed.index("Error: Cannot get")


def test_a_shown_table_imports_as_the_same_panel(run):
    run("show blood-450k -o blood.csv")
    assert "--panel blood" in run("import blood.csv").err
    pd.testing.assert_frame_equal(
        cellparts.load_panel("blood").centroids, cellparts.load_panel("blood-450k").centroids
    )
    assert "already have" in run("import blood.csv", 2).err
    assert run("list blood.csv").out.splitlines()[1].split()[1] == "yes"


def test_build_gives_the_library_s_panel_and_reports_its_quality(run):
    said = run(
        "build ovary-sim --strategy one-vs-all --min-difference IC=0.6 --leave-out eosinophils -o o.panel"
    ).err
    assert "recognise-other" in said and "simulated" in said
    wanted = cellparts.build_panel(
        "ovary-sim", strategy="one-vs-all", min_difference={"Immune": 0.6}, leave_out=["Eosinophils"]
    )
    pd.testing.assert_frame_equal(cellparts.load_panel("o.panel").centroids, wanted.centroids)
    shown = pd.read_csv(io.StringIO(run("show o.panel --table thresholds").out), index_col=0)
    assert shown.loc["Immune", "min_difference"] == 0.6


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("build ovary-sim --strategy best", "no strategy called 'best'"),
        ("build ovary-sim --size 4", "from 8 to 1000"),
        ("build ovary-sim --strategy one-vs-all --per-pair 5", "belongs to the pairwise"),
        ("build ovary-sim --min-difference much", "must be a number"),
        ("build ovary-sim --strategy one-vs-all -o two.csv", "One table cannot hold"),
        ("build ovary-sim --strategy pairwise --target bulk.csv", "no use for target"),
        ("show blood-450k --table nothing", "Choose from: centroids"),
        ("import absent.csv", "absent.csv"),
        ("fetch nothing", "no catalogue entry called 'nothing'"),
    ],
)
def test_bad_input_exits_2_with_the_cause(run, words, message):
    assert message in run(words, 2).err
