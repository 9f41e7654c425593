"""The command line gives the library's numbers, and plain errors."""

import io

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.cli import COMMANDS
from cellparts.core.io.bundle import SAMPLE_DATA

DEMO = SAMPLE_DATA / "ovarian_simulated/betas.csv.gz"


@pytest.fixture
def matrix(blood_mixtures, tmp_path):
    blood_mixtures[0].to_csv(tmp_path / "betas.csv")
    return tmp_path / "betas.csv"


def table(text):
    return pd.read_csv(io.StringIO(text), index_col=0)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    code, out, _ = cli(command, "--help")
    assert code == 0
    assert f"cellparts {command}" in out


def test_the_csv_holds_the_librarys_numbers_exactly(cli, matrix, tmp_path):
    words = ["--method", "CP", "--option", "constraint=equality", "--diagnostics", tmp_path / "d.csv"]
    code, out, _ = cli("deconvolve", matrix, "--panel", "blood-450k", *words)
    expected = cellparts.deconvolve(matrix, "blood-450k", "cp", options={"constraint": "equality"})
    assert code == 0
    assert out.splitlines()[0].split(",") == ["sample", *expected.fractions.columns]
    np.testing.assert_allclose(table(out), expected.fractions, rtol=0, atol=1e-15)
    assert pd.read_csv(tmp_path / "d.csv")["verdict"].eq("ok").all()


def test_unreliable_samples_are_marked_in_the_output(cli, blood_mixtures, matrix):
    blood_mixtures[0].assign(noise=np.random.default_rng(0).random(600)).to_csv(matrix)
    _, out, messages = cli("deconvolve", matrix, "--panel", "blood-450k")
    assert table(out)["verdict"]["noise"] == "unreliable"
    assert "UNRELIABLE: noise" in messages


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--panel", "nope"], "blood-450k"),
        (["--panel", "til10"], "methylation"),
        (["--panel", "blood-450k", "--method", "magic"], "rpc"),
        (["--panel", "blood-450k", "--method", "quantiseq"], "cannot run"),
        (["--panel", "blood-450k", "--option", "oops"], "KEY=VALUE"),
        (["--panel", "blood-450k", "--method", "cp", "--option", "constraint=maybe"], "equality"),
        (["--panel", "blood-450k", "--method", "cibersort", "--option", "permutations=-1"], "whole number"),
        (["--panel", "blood-450k", "--sheet", "absent.csv"], "absent.csv"),
        (["--panel", "blood-450k", "-o", "no/such/folder.csv"], "does not exist"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, matrix, words, cause):
    code, out, messages = cli("deconvolve", matrix, *words)
    assert (code, out) == (2, "")
    assert cause in messages


@pytest.mark.parametrize("flag", ["-o ", "-o", "--out=", "--diagnostics ", "--save="])
def test_an_input_is_never_overwritten(cli, matrix, flag):
    before = matrix.read_bytes()
    code, _, messages = cli("deconvolve", matrix, "--panel", "blood-450k", *f"{flag}{matrix}".split())
    assert (code, matrix.read_bytes()) == (2, before)
    assert "overwrite" in messages


def test_a_saved_analysis_makes_a_report(cli, tmp_path):
    saved, report = tmp_path / "a.cellparts", tmp_path / "r.html"
    sheet = DEMO.with_name("samples.csv")
    assert cli("deconvolve", DEMO, "--panel", "ovary-sim", "--sheet", sheet, "--save", saved)[0] == 0
    assert cli("report", saved, "--only", "group=hgsoc", "-o", report)[0] == 0
    assert "<i>Samples</i> 37" in report.read_text()
    assert "where group is hgsoc" in report.read_text()
    assert cli("report", saved, "--compare", "HGSOC", "-o", report)[0] == 0
    assert "HGSOC samples have a higher share of tumour" in report.read_text()


def test_compare_and_pca_write_tables(cli):
    _, out, messages = cli("compare", DEMO, "--panel", "ovary-sim", "--method", "rpc", "--method", "nnls")
    assert list(table(out).index) == ["ovary-sim + rpc", "ovary-sim + nnls"]
    assert "Simulated" in messages
    assert len(table(cli("pca", "--reference", "ovary-sim", "--samples", DEMO)[1])) == 247 + 72


def test_a_panel_that_cannot_run_stops_no_other_comparison(cli):
    panels = ["--panel", "ovary-sim", "--panel", "blood-450k"]
    code, out, messages = cli("compare", DEMO, *panels, "--method", "rpc", "--method", "nnls")
    assert code == 0 and list(table(out).index) == ["ovary-sim + rpc", "ovary-sim + nnls"]
    assert "“blood-450k + rpc”, “blood-450k + nnls” could not run" in messages
    code, _, messages = cli("compare", DEMO, *panels, "--method", "rpc")
    assert code == 2 and "blood-450k" in messages


def test_real_bloods_give_epidishs_numbers(cli, shared, golden):
    folder = shared / "golden/epidish_liu"
    _, out, _ = cli(
        "deconvolve", folder / "mixture.csv.gz", "--panel", folder / "reference.csv.gz", "--method", "rpc"
    )
    np.testing.assert_allclose(table(out), golden("epidish_liu/expected_rpc.csv"), atol=1e-6)


def test_hepidish_from_the_catalogue_gives_the_originals_numbers(cli, mirror, shared, golden):
    cellparts.fetch("hepidish")
    mixture = shared / "golden/hepidish_dummy/mixture.csv.gz"
    _, out, messages = cli("deconvolve", mixture, "--panel", "hepidish", "--method", "rpc")
    pd.testing.assert_frame_equal(
        table(out), golden("hepidish_dummy/expected_rpc.csv"), atol=1e-6, check_names=False, check_dtype=False
    )
    assert "epithelium, including any tumour" in messages
