"""The tumour share from RNA: on an invented reference, and on patients."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cellparts
from cellparts.core.model import InputError, OverlapError, Panel, Samples
from cellparts.core.panels.rna_tables import PooledTumours
from cellparts.core.tumour.rna.share import MRNA_PER_CELL, TUMOUR_SIZE
from cellparts.core.tumour.rna.states import cell_states
from cellparts.core.tumour.rna.views import TYPICAL


@pytest.fixture(scope="module")
def invented():
    """A pooled panel with 40 markers for each type around the tumour, and five mixtures of its cells."""
    random = np.random.default_rng(0)
    names = pd.Index([f"G{number}" for number in range(9000)])
    profiles = random.lognormal(3, 1.6, (9000, 1)) * random.lognormal(0, 0.2, (9000, 10))
    profiles[:360] = 0.1 + 600 * np.eye(10)[1:].repeat(40, axis=0) * random.lognormal(0, 0.5, (360, 1))
    centroids = pd.DataFrame(profiles * 1e6 / profiles.sum(axis=0), names, list(TYPICAL))
    marker = np.arange(9000) < 360
    genes = pd.DataFrame({"marker": marker, "signature": marker, "median_tumour": centroids["Tumour"]})
    panel = Panel(name="toy", centroids=centroids, modality="rna", kind="model", method="tumour-rna")
    tumour = np.array([0.2, 0.4, 0.6, 0.8, 0.9])
    others = pd.Series(TYPICAL).drop("Tumour")
    mrna = pd.DataFrame([tumour, *np.outer(others / others.sum(), 1 - tumour)], list(TYPICAL)).add_prefix("s")
    cells = mrna.div(pd.Series({**MRNA_PER_CELL, "Tumour": TUMOUR_SIZE})[mrna.index], axis=0)
    return panel.with_tables(PooledTumours(genes=genes)), centroids @ mrna, (cells / cells.sum()).T


def run(values, panel):
    return cellparts.deconvolve(Samples(values=values, modality="rna", rna_unit="tpm"), panel)


def test_it_recovers_shares_of_cells_within_its_intervals(invented):
    panel, values, truth = invented
    result = run(values, panel)
    assert result.unit == "cells"
    assert_allclose(result.fractions, truth, atol=0.04)
    assert_allclose(result.fractions.sum(axis=1), 1)
    assert ((result.lower <= truth) & (truth <= result.upper)).all(axis=None)
    assert set(result.diagnostics["verdict"]) == {"ok"}


def test_only_the_order_of_the_genes_matters_and_no_other_sample_does(invented):
    panel, values, _ = invented
    together = run(values, panel).fractions
    squeezed = (20 + values[["s2"]] ** 0.6).sample(frac=1, random_state=0)
    assert_allclose(run(squeezed, panel).fractions, together.loc[["s2"]], atol=1e-9)


def test_gaps_are_as_rows_that_the_table_never_had(invented):
    panel, values, _ = invented
    gappy = values.copy()
    gappy.iloc[::2, 1] = np.nan
    result = run(gappy, panel)
    assert_allclose(result.fractions.loc[["s1"]], run(gappy[["s1"]].dropna(), panel).fractions, atol=1e-9)
    assert "Fewer than 8,000" in result.diagnostics.loc["s1", "reason"]


def test_a_table_of_the_highest_genes_reads_as_the_whole_table_does(invented):
    panel, values, _ = invented
    # As in real tissue, each gene is off its reference by a factor that the samples share.
    values = values * np.random.default_rng(1).lognormal(0, 1.2, (len(values), 1))
    highest = values.loc[np.log(values).mean(axis=1).nlargest(2500).index]
    whole, cut = (run(table, panel).fractions["Tumour"] for table in (values, highest))
    assert abs((cut - whole).mean()) < 0.06


def with_genes(invented, **levels):
    """The invented samples, after some unmarked genes have been given real names and these levels."""
    panel, values, _ = invented
    names = dict(zip(values.index[-len(levels) :], levels, strict=True))
    tables = PooledTumours(genes=PooledTumours.of(panel).genes.rename(names))
    panel = replace(panel, centroids=panel.centroids.rename(names)).with_tables(tables)
    panel.centroids.loc[list(levels)] = 100.0
    values = values.rename(names)
    values.loc[list(levels)] = list(levels.values())
    return panel, values


def test_the_sheets_normals_have_no_tumour_unless_they_divide(invented):
    division = [5, 5, 5, 200, 5]
    panel, values = with_genes(invented, MKI67=division, TOP2A=division, CDK1=division)
    sheet = pd.DataFrame({"group": ["normal"] * 4 + ["tumour"]}, values.columns)
    samples = Samples(values=values, modality="rna", rna_unit="tpm", sheet=sheet)
    named = cellparts.deconvolve(samples, panel)
    plain = cellparts.deconvolve(samples, panel, options={"normal_group": "none"}).fractions
    assert_allclose(named.fractions["Tumour"], plain["Tumour"] * [0, 0, 0, 1, 1])
    assert_allclose(named.fractions["Epithelium"], plain["Tumour"] * [1, 1, 1, 0, 0])
    assert list(named.diagnostics["verdict"][:4]) == ["ok", "ok", "ok", "check"]
    assert "The sheet calls it normal" in named.diagnostics.loc["s3", "reason"]
    assert cellparts.cell_expression(named).values.shape[1] == 5


def test_resting_tissue_is_undecided_unless_the_sheet_calls_it_a_tumour(invented):
    division = [5, 5, 5, 200, 200]
    panel, values = with_genes(invented, MKI67=division, TOP2A=division, CDK1=division)
    sheet = pd.DataFrame({"group": ["", "", "tumour", "", ""]}, values.columns)
    found = cellparts.purity(Samples(values=values, modality="rna", rna_unit="tpm", sheet=sheet), panel=panel)
    assert list(found.shares["lower"] > 0) == [False, False, True, True, True]


def test_what_blood_leaves_unexplained_is_no_tumour(invented):
    leukocytes = dict.fromkeys(["PTPRC", "CD52", "LCP1"], [500] * 5)
    found = {}
    for level in (0.1, 500):
        panel, values = with_genes(invented, **leukocytes, KRT8=[level] * 5, KRT19=[level] * 5)
        found[level] = run(values, panel).fractions
    assert 0 == found[0.1].loc["s0", "Tumour"] < found[500].loc["s0", "Tumour"]
    assert found[0.1].loc["s3", "Tumour"] > 0.3
    assert_allclose(found[0.1].sum(axis=1), 1)


def test_what_is_no_tissue_is_unreliable(invented):
    panel, values, _ = invented
    shuffled = np.random.default_rng(0).permutation(values["s0"])
    result = run(values[["s0"]].assign(shuffled=shuffled, flat=1.0, sparse=values["s0"][:500]), panel)
    assert result.unreliable.tolist() == [False, True, True, True]


def test_a_table_without_the_markers_is_refused(invented):
    panel, values, _ = invented
    with pytest.raises(OverlapError, match="too few of them mark immune and stromal"):
        run(values[360:], panel)
    with pytest.raises(OverlapError, match="too few genes"):
        run(values[:900], panel)


def test_the_tumours_own_expression_keeps_its_change_and_loses_that_of_composition(invented):
    panel, values, _ = invented
    values = values.copy()
    values.loc["G5000", "s3"] *= 4
    own = cellparts.cell_expression(run(values, panel)).values
    assert not own.index.isin(values.index[:360]).any()
    folds = own["s3"] / own["s1"]
    assert folds.pop("G5000") == pytest.approx(4, rel=0.05)
    assert np.log(folds).std() < 0.2 * np.log(values["s3"] / values["s1"])[folds.index].std()
    with pytest.raises(InputError, match="no cell type called 'liver'"):
        cellparts.cell_expression(run(values, panel), "liver")


def test_genes_of_cells_that_the_reference_lacks_are_not_the_tumours(invented):
    bleeding = [100, 100, 100, 200_000, 100]
    panel, values = with_genes(invented, HBB=bleeding, ADIPOQ=[100] * 5, FCGR3B=[100] * 5, KRT7=[100] * 5)
    result = run(values, panel)
    own = cellparts.cell_expression(result).values
    assert list(own.index.intersection(["HBB", "ADIPOQ", "FCGR3B", "KRT7"])) == ["KRT7"]
    assert (own["s3"] / own["s4"]).median() == pytest.approx(1, abs=0.02)
    myeloid = cellparts.cell_expression(result, "Myeloid cells", least_share=0).values
    assert not myeloid.loc["HBB"].any() and myeloid.loc["FCGR3B"].all()


def test_each_patients_malignant_cells_are_a_state(lung):
    reference = cell_states(lung, ["Malignant cells"])
    counts = reference.types.value_counts()
    assert counts.pop("Malignant cells") > 2
    assert set(counts) == {1}
    assert_allclose(reference.states.sum(), 1)


def test_on_patients_it_follows_dna_and_immunofluorescence_and_reads_normal_lung_as_normal(shared, mirror):
    cellparts.fetch("tumour-rna")

    def cohort(name, panel):
        folder = shared / "data/rna" / name
        result = cellparts.deconvolve(
            folder / "expression.csv.gz",
            panel,
            sheet=folder / "samples.csv",
            options={"normal_group": "none"},
        )
        return result, pd.read_csv(folder / "purity.csv", index_col=0)

    ovary, truth = cohort("tumours_ovarian", "tumour-rna")
    assert ((ovary.fractions["Tumour"] - truth["purity"]) ** 2).mean() ** 0.5 < 0.08
    assert ovary.fractions["CD8 T cells"].corr(truth["CD8T"]) > 0.65
    highest = ovary.samples.values.loc[np.log(ovary.samples.values).mean(axis=1).nlargest(4000).index]
    cut = cellparts.deconvolve(replace(ovary.samples, values=highest), "tumour-rna").fractions
    assert ((cut["Tumour"] - truth["purity"]) ** 2).mean() ** 0.5 < 0.1

    lung, truth = cohort("tumours_lung", "tumour-rna-lung")
    assert lung.fractions["Tumour"][truth["purity"] == 0].mean() < 0.05
    own = cellparts.cell_expression(lung)
    hits = cellparts.differential(own, None, "group", method="plain").hits()
    assert "TOP2A" in hits.reset_index().to_numpy()
    assert not own.values.index.isin(["PTPRC", "COL1A2", "PECAM1", "HBB", "HBA2", "PF4"]).any()


def test_on_the_general_panel_normal_lung_is_epithelium_and_a_little_tumour_is_not(shared, mirror):
    cellparts.fetch("tumour-rna")
    folder = shared / "data/rna/tumours_lung"
    truth = pd.read_csv(folder / "purity.csv", index_col=0)["purity"]
    reads = cellparts.read_samples(folder / "expression.csv.gz").values
    reads = reads * (3e7 / reads.sum())
    normals, tumours = reads[truth.index[truth == 0]], reads[truth.index[truth > 0.4]]
    part = 0.2 / truth[tumours.columns].to_numpy()
    diluted = tumours.to_numpy() * part + normals.to_numpy()[:, : len(part)] * (1 - part)
    table = pd.DataFrame(np.hstack([normals, diluted]).round(), reads.index).add_prefix("s")
    shares = cellparts.purity(table, tissue="solid").shares
    assert (shares["tumour"][:16] == 0).all() and (shares["tumour"][16:] > 0.1).mean() > 0.8
    assert (shares["verdict"][16:][shares["tumour"] == 0] == "check").all()
    assert (shares["upper"][16:] > 0.2).all() and (shares["lower"][16:] < 0.2).all()


def test_a_tumour_unlike_the_tissues_reference_is_not_passed_as_normal(shared, mirror):
    cellparts.fetch("tumour-rna")
    folder = shared / "data/rna/tumours_ovarian"
    truth = pd.read_csv(folder / "purity.csv", index_col=0)["purity"].dropna()
    shares = cellparts.purity(folder / "expression.csv.gz", tissue="kidney").shares.loc[truth.index]
    assert truth.between(shares["lower"], shares["upper"]).mean() > 0.85


def test_dividing_tissue_that_is_rich_in_mature_bowel_genes_may_be_normal(invented):
    division, mature = [200] * 5, [1, 1, 1, 1, 5000]
    genes = dict.fromkeys(["MKI67", "TOP2A", "CDK1"], division) | dict.fromkeys(
        ["CA1", "CA2", "ZG16"], mature
    )
    panel, values = with_genes(invented, **genes)
    result = run(values, panel)
    assert list(result.diagnostics["verdict"][3:]) == ["ok", "check"]
    assert result.lower.loc["s4", "Tumour"] == 0 < result.lower.loc["s3", "Tumour"]
