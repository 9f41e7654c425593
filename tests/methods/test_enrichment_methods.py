"""ESTIMATE, ConsensusTME and TIMER."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata

import cellparts
from cellparts.core.io.catalogue import entry
from cellparts.core.io.upload import Upload
from cellparts.core.kernels.ssgsea import ranks
from cellparts.core.model import InputError, Samples
from cellparts.core.panels import gene_sets


@pytest.fixture
def as_published(mirror, shared, monkeypatch):
    """The ovarian arrays and a loader of panels, both under the gene names that the originals saw."""
    monkeypatch.setattr(gene_sets, "_current", lambda symbols: pd.Index(list(symbols), dtype=str))
    values = pd.read_csv(shared / "data/rna/tumours_ovarian/expression.csv.gz", index_col=0)
    samples = Samples(values=2**values, modality="rna", rna_unit="array")
    return lambda name, **options: cellparts.deconvolve(samples, cellparts.fetch(name).name, options=options)


def test_ranks_average_or_order_ties_and_skip_gaps():
    y = np.random.default_rng(0).integers(0, 9, (4, 60)).astype(float)
    y[1, ::7] = np.nan
    averaged, untied = ranks(y)
    assert_allclose(averaged, np.nan_to_num(rankdata(y, axis=1, nan_policy="omit")))
    backwards = rankdata(y[:, ::-1], "ordinal", axis=1, nan_policy="omit")
    assert_allclose(untied, np.nan_to_num(backwards[:, ::-1]))


def test_estimate_matches_the_original(as_published, golden):
    expected, result = golden("estimate_hgsoc/expected.csv.gz"), as_published("estimate", affymetrix=True)
    assert result.unit == "scores"
    assert_allclose(result.fractions, expected[["stromal", "immune"]], atol=1e-6, rtol=0)
    assert_allclose(result.diagnostics["purity"], expected["purity"], atol=1e-9, rtol=0)
    assert "purity" not in as_published("estimate").diagnostics


def test_consensus_tme_matches_the_original(as_published, golden):
    expected, result = (
        golden("consensustme_hgsoc/expected.csv.gz"),
        as_published("consensus-tme", cancer="ov"),
    )
    assert result.unit == "scores"
    assert_allclose(result.fractions[expected.columns], expected, atol=1e-9, rtol=0)


def test_consensus_tme_needs_a_cancer_and_leaves_empty_sets_blank(as_published):
    with pytest.raises(InputError, match=r"Set the option cancer.*LUAD"):
        as_published("consensus-tme")
    assert as_published("consensus-tme", cancer="UVM").fractions.isna().all().sum() == 15
    assert as_published("consensus-tme", cancer="unfiltered").fractions.notna().all(axis=None)


@pytest.fixture
def timer(monkeypatch, genes):
    """TIMER's panel from invented profiles in the layout that its program reads."""
    random, symbols = np.random.default_rng(0), genes.coding[:400]
    types = np.repeat(gene_sets._TIMER_TYPES, 4)
    pure = pd.DataFrame(random.gamma(2, 3, (400, 7)), symbols, gene_sets._TIMER_TYPES)
    profiles = (pure[types] + random.normal(0, 0.1, (400, 28))).set_axis(range(28), axis=1)
    objects = {
        "curated.RData": {"ret": {"genes": profiles, "celltypes": pd.Series(range(28), types).astype(str)}},
        "genes_ov.RData": {"gene.selected.marker": np.array(symbols[:200])},
    }
    monkeypatch.setattr(gene_sets, "read_r_objects", lambda file: objects[file.name])

    def load(**changes):
        objects["curated.RData"]["ret"] |= changes
        return gene_sets.timer_panel(entry("timer"), [Upload(name, name.encode()) for name in objects])

    return load, pure.drop(columns="NK")


def test_timer_follows_each_type_across_samples(timer):
    load, pure = timer
    truth = pd.DataFrame(np.random.default_rng(1).dirichlet(np.ones(6), 30), columns=pure.columns)
    samples = Samples(values=(pure @ truth.T).add_prefix("s"), modality="rna", rna_unit="tpm")
    panel = load()
    result = cellparts.deconvolve(samples, panel, options={"cancer": "OV"})
    assert result.unit == "scores"
    assert result.fractions.min(axis=None) >= 0
    assert result.fractions.reset_index(drop=True).corrwith(truth).min() > 0.85
    assert all(map(panel.place, panel.cell_types))
    alone = replace(samples, values=samples.values[["s0"]].assign(empty=0.0))
    scores = cellparts.deconvolve(alone, panel, options={"cancer": "OV"}).fractions
    assert list(scores.notna().all(axis=1)) == [True, False]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"genes": None}, "should hold one list"),
        ({"celltypes": pd.Series(["a"], ["NK"])}, "names 1 samples for 28"),
        ({"celltypes": pd.Series("a", ["NK"] * 28)}, "cell types should be"),
    ],
)
def test_timer_checks_the_layout_of_its_download(timer, change, fault):
    with pytest.raises(InputError, match=fault):
        timer[0](**change)
