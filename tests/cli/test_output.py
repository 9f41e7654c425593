"""The extension decides the format, every table that is written can be read, and no input is replaced."""

import gzip
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import cellparts
from cellparts.core.io.fractions import read_fractions
from cellparts.core.io.sheets import read_sheet
from cellparts.core.report.tables import write_table

STARTS = {"csv": b"sample,", "tsv": b"sample\t", "TXT": b"sample\t", "xlsx": b"PK", "parquet": b"PAR1"}
AWKWARD = ["=1+1", 'a"b', "007", "x, y", "Müller", "-3+a"]


@pytest.fixture
def betas(blood_mixtures, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = blood_mixtures[0].rename(columns=dict(zip(blood_mixtures[0], AWKWARD, strict=False)))
    Path("data").mkdir()
    values.to_csv("data/betas.csv")
    pd.DataFrame({"sample": values.columns, "group": ["a", "b"] * 6}).to_csv("sheet.csv", index=False)
    return values


@pytest.mark.parametrize("extension", [*STARTS, "csv.gz", "tsv.gz"])
def test_fractions_come_back_from_each_format(cli, betas, extension):
    out = Path(f"out.{extension}")
    assert cli("deconvolve", "data", "--panel", "blood-450k", "-o", out)[0] == 0
    content = gzip.decompress(out.read_bytes()) if extension.endswith(".gz") else out.read_bytes()
    assert content.startswith(STARTS[extension.removesuffix(".gz")])
    expected = cellparts.deconvolve(betas, "blood-450k").fractions
    pd.testing.assert_frame_equal(read_fractions(out).values, expected, check_names=False)


@pytest.mark.parametrize("extension", ["tsv.gz", "xlsx", "parquet"])
def test_matrices_and_sheets_come_back_too(betas, extension):
    write_table([betas[:300], betas[300:]], f"matrix.{extension}")
    read = cellparts.read_samples(f"matrix.{extension}", sheet="sheet.csv")
    pd.testing.assert_frame_equal(read.values, betas, check_names=False)
    write_table(read.sheet, f"again.{extension}")
    assert cellparts.read_samples(betas, sheet=f"again.{extension}").sheet.equals(read.sheet)


def test_a_workbook_and_a_saved_analysis_carry_their_sheet(cli, betas):
    cli("deconvolve", "data", "--panel", "blood-450k", "--sheet", "sheet.csv", "-o", "all.xlsx")
    assert "between b and a samples (6 against 6)" in cli("groups", "all.xlsx")[2]
    cli("deconvolve", "data", "--panel", "blood-450k", "--sheet", "sheet.csv", "--save", "a.cellparts")
    assert "between b and a samples (6 against 6)" in cli("groups", "a.cellparts")[2]
    assert list(read_sheet("all.xlsx")) == ["sample", "group"]


@pytest.mark.parametrize(
    "words",
    [("deconvolve", "-o", "x.pdf"), ("deconvolve", "-o", "x.xlsx.gz"), ("report", "-o", "x.pdf")],
)
def test_another_extension_is_refused_before_any_work(cli, betas, words):
    code, _, said = cli(words[0], "absent.csv", "--panel", "blood-450k", *words[1:])
    assert code == 2 and "End its name with" in said and not Path(words[-1]).exists()


@pytest.mark.parametrize("out", ["data/betas.csv", "data/../data/betas.csv", "link.csv", "sheet.csv"])
def test_no_input_is_replaced(cli, betas, out):
    Path("link.csv").hardlink_to("data/betas.csv")
    before = Path(out).read_bytes()
    code, _, said = cli("deconvolve", "data", "--panel", "blood-450k", "--sheet=sheet.csv", "-o", out)
    assert code == 2 and "would overwrite" in said and Path(out).read_bytes() == before


def test_a_folder_named_like_the_panel_is_no_input(cli, betas):
    Path("blood-450k").mkdir()
    for _ in range(2):
        assert cli("deconvolve", "data", "--panel", "blood-450k", "-o", "blood-450k/out.csv")[0] == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gives_a_message():
    code = "from cellparts.cli import main; main(['panel', 'show', 'blood-450k', '-o', '/dev/full'])"
    stdout = "import pandas, cellparts.cli.output as it; it.emit(pandas.DataFrame({'a': [1]}), None)"
    with Path("/dev/full").open("w") as full:
        said = [
            subprocess.run([sys.executable, "-c", it], stdout=full, stderr=subprocess.PIPE)
            for it in (code, stdout)
        ]
    assert (
        said[0].returncode == 2 and b"No space left" in said[0].stderr and b"Traceback" not in said[0].stderr
    )
    assert said[1].stderr.strip().endswith(b"Cannot write to standard output: No space left on device.")
