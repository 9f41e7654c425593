import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import cellparts
from cellparts.cli import main
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.io.gene_tables import gene_tables
from cellparts.core.panels.rna import embedded_cells

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees the user's panels, and none can reach the real download host."""
    monkeypatch.setenv("CELLPARTS_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("CELLPARTS_MIRROR", str(tmp_path_factory.mktemp("empty-mirror")))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and of the original programs' outputs."""
    folder = os.environ.get("CELLPARTS_TEST_DATA")
    if not folder:
        pytest.skip("needs the real data sets and golden outputs: set CELLPARTS_TEST_DATA to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def golden(shared):
    """golden("epidish_liu/mixture.csv.gz") reads a table with plain pandas."""
    return lambda name: pd.read_csv(shared / "golden" / name, index_col=0)


@pytest.fixture
def mirror(shared, monkeypatch):
    """Catalogue downloads come from the local copy of the published files."""
    monkeypatch.setenv("CELLPARTS_MIRROR", str(shared / "upstream"))
    return shared / "upstream"


@pytest.fixture(scope="session")
def blood():
    """The embedded 450K blood panel."""
    return cellparts.load_panel("blood-450k")


@pytest.fixture
def blood_mixtures(blood):
    """Twelve noisy in-silico mixtures of that panel's own centroids, and their true shares."""
    random = np.random.default_rng(0)
    names = [f"S{number:02}" for number in range(12)]
    truth = pd.DataFrame(random.dirichlet(np.ones(6), 12), names, blood.cell_types)
    betas = blood.centroids @ truth.T
    return (betas + random.normal(0, 0.01, betas.shape)).clip(0, 1), truth


@pytest.fixture
def cli(capsys):
    """cli("deconvolve", ...) runs a command here and returns its exit code, output and messages."""

    def run(*words):
        code = 0
        try:
            main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def genes():
    return gene_tables()


@pytest.fixture(scope="session")
def tpm():
    """Three real blood samples, as their file has them."""
    return pd.read_csv(SAMPLE_DATA / "pbmc_bulk" / "expression.csv.gz", index_col=0)


@pytest.fixture(scope="session")
def blood_rna(tpm):
    """Their composition by quanTIseq."""
    return cellparts.deconvolve(tpm, "til10")


@pytest.fixture(scope="session")
def reads(blood_rna, genes):
    """The read counts that those samples would give."""
    values = blood_rna.samples.values
    return values.mul(genes.lengths.reindex(values.index) / 50, axis=0).dropna().round()


@pytest.fixture(scope="session")
def lung():
    return embedded_cells("lung")


@pytest.fixture(scope="session")
def lung_benchmark():
    return cellparts.benchmark_cells(
        "lung", method=["music", "nnls", "quantiseq", "mcp-counter"], mixtures=40
    )
