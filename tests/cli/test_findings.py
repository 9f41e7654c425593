import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellparts
from cellparts.cli import main
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.report.tables import csv_bytes, csv_pieces

BETAS, SHEET = (str(SAMPLE_DATA / "ovarian_simulated" / name) for name in ("betas.csv.gz", "samples.csv"))


@pytest.fixture
def run(capsys):
    def command(*words, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, words)))
        output = capsys.readouterr()
        assert stop.value.code == status, output.err
        return pd.read_csv(io.StringIO(output.out)) if output.out else None, output.err

    return command


@pytest.fixture
def fractions(run, tmp_path):
    run("deconvolve", BETAS, "--panel", "ovary-sim", "--method", "nnls", "-o", tmp_path / "fractions.csv")
    return tmp_path / "fractions.csv"


def test_groups_and_survival_agree_with_the_library(run, fractions):
    result = cellparts.deconvolve(BETAS, "ovary-sim", "nnls", sheet=SHEET)
    table, said = run("groups", fractions, "--sheet", SHEET, "--compare", "HGSOC")
    pd.testing.assert_frame_equal(table, cellparts.compare_groups(result, "group", group="HGSOC").table)
    assert "Compared with Benign samples, HGSOC samples have a higher share of tumour" in said
    table, _ = run("groups", fractions, "--sheet", SHEET, "--survival", "--only", "malignant=yes")
    pd.testing.assert_frame_equal(table, cellparts.survival(result, only={"malignant": "yes"}).table)


def test_differential_agrees_with_the_library(run, fractions, tmp_path):
    words = ["differential", BETAS, "--fractions", fractions, "--sheet", SHEET, "--phenotype"]
    extras = ["--adjusted-matrix", tmp_path / "adjusted.csv", "--enrichment", tmp_path / "sets.csv"]
    table, _ = run(*words, "exposure", "--main-types", *extras)
    found = cellparts.differential(BETAS, fractions, "exposure", sheet=SHEET, main_types=True)
    pd.testing.assert_frame_equal(table, found.table)
    pd.testing.assert_frame_equal(
        pd.read_csv(extras[1], index_col=0), found.adjusted_values(), check_names=False
    )
    assert "EXPOSURE_RESPONSE" in pd.read_csv(extras[3])["gene_set"][0]
    assert "has 5 groups" in run(*words, "group", status=2)[1]


@given(st.lists(st.text('ab,"=-+@ 1', min_size=1), min_size=1, max_size=5))
def test_streamed_csv_reads_like_the_plain_one(names):
    table = pd.DataFrame({"=name": names, "value": -0.1, "gap": float("nan")})
    streamed, plain = b"".join(csv_pieces([table, table])), csv_bytes(pd.concat([table, table]))
    pd.testing.assert_frame_equal(*(pd.read_csv(io.BytesIO(text), dtype=str) for text in (streamed, plain)))
