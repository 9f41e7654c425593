"""Cells that a panel lacks are flagged, while other laboratories and pure tumours are not held against it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.panels.rna import embedded_cells
from cellparts.core.pipeline.lineages import LINEAGES
from cellparts.core.simulate.compositions import compositions
from cellparts.core.simulate.pseudobulk import pseudobulks

HOUSEKEEPING = ["ACTB", "B2M", "EEF1A1", "FTL", "GAPDH", "RPL8", "RPLP0", "RPS18", "RPS27A", "TPT1", "UBC"]


def mixed(profiles, seed=0, number=10):
    shares = np.random.default_rng(seed).dirichlet(np.full(profiles.shape[1], 2), number)
    return (profiles @ shares.T).rename(columns="s{}".format)


def noisy(betas, level=0.03):
    return (betas + np.random.default_rng(1).normal(0, level, betas.shape)).clip(0, 1)


def diagnostics(values, panel, method=None):
    return cellparts.deconvolve(values, panel, method).diagnostics


@pytest.mark.parametrize("method", ["rpc", "nnls", "cove"])
@pytest.mark.parametrize("name", ["blood-450k", "blood-epic"])
def test_dna_without_any_blood_cells_marks_is_flagged(name, method):
    profiles = cellparts.load_panel(name).centroids
    foreign = noisy(profiles.median(axis=1), 0.1)
    found = diagnostics(noisy((0.7 * mixed(profiles)).add(0.3 * foreign, axis=0)), name, method)
    assert found["verdict"].eq("check").all()
    assert found["reason"].str.contains("panel lacks").all()


@pytest.mark.parametrize("lacking", ["B", "NK", "Mono"])
def test_a_blood_cell_that_the_panel_lacks_is_flagged(blood, lacking):
    rest = blood.centroids.drop(columns=lacking)
    betas = noisy((0.7 * mixed(rest)).add(0.3 * blood.centroids[lacking], axis=0))
    assert diagnostics(betas, replace(blood, centroids=rest))["verdict"].eq("check").all()


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (0.08, 0.85), (-0.03, 1.06)])
def test_another_laboratorys_scale_is_no_missing_type(blood, offset, scale):
    betas = noisy(offset + scale * mixed(blood.centroids), 0.045)
    assert diagnostics(betas, blood)["verdict"].eq("ok").all()


@pytest.fixture(scope="module")
def tissue():
    """Simulated profiles of three normal types, and of two tumours that each changed other CpGs."""
    random = np.random.default_rng(0)
    common = random.random(900) < 0.5

    def changed(share):
        return np.where(common ^ (random.random(900) < share), 0.9, 0.05)

    shares = {"Epithelium": 0.2, "Fibroblast": 0.2, "Immune": 0.2, "Tumour": 0.25, "Patient": 0.35}
    profiles = pd.DataFrame({name: changed(share) for name, share in shares.items()})
    return profiles.rename(index="cg{:08}".format)


def test_misfit_counts_only_where_the_references_individuals_agree(blood):
    random, size = np.random.default_rng(0), len(blood.centroids)
    profiles = blood.centroids.iloc[:, :3].set_axis(["Hepatocyte", "Fibroblast", "Endothelium"], axis=1)
    profiles = 0.3 + 0.4 * profiles.where(random.random(profiles.shape) < 0.5, 1 - profiles)
    variable = np.arange(size) % 3 == 0
    spread = (0 * profiles).add(np.where(variable, 0.3, 0.02), axis=0)
    panel = cellparts.Panel(name="liver", centroids=profiles, spread=spread, modality="methylation")
    change = 0.24 * random.choice([-1, 1], size)
    for where, verdict in ((variable, "ok"), (np.roll(variable, 1), "check")):
        betas = mixed(profiles).add(change * where, axis=0)
        assert diagnostics(betas, panel, "nnls")["verdict"].eq(verdict).all()


def test_tumour_on_a_panel_of_normal_cells_is_flagged(tissue):
    normal = tissue[["Epithelium", "Fibroblast", "Immune"]]
    assert diagnostics(noisy(mixed(normal)), normal)["verdict"].eq("ok").all()
    found = diagnostics(noisy((0.7 * mixed(normal)).add(0.3 * tissue["Patient"], axis=0)), normal)
    assert found["verdict"].eq("check").all()


@pytest.mark.parametrize("columns", [3, 4], ids=["no tumour column", "another tumour's column"])
def test_the_purest_tumours_are_not_unreliable_but_noise_is(tissue, columns):
    panel = tissue.iloc[:, :columns]
    betas = pd.DataFrame({f"p{t}": t * tissue["Patient"] + (1 - t) * tissue["Immune"] for t in (0.5, 0.9, 1)})
    betas["noise"] = np.random.default_rng(3).random(len(betas))
    unreliable = diagnostics(noisy(betas), panel)["verdict"] == "unreliable"
    assert list(unreliable) == [False, False, False, True]


@pytest.fixture(scope="module")
def cells():
    """Simulated transcriptomes in which each lineage expresses its known markers, and 40 of its own."""
    random = np.random.default_rng(0)
    names = {"epithelium": "Epithelium", "fibroblast": "Fibroblast", "b": "B", "t": "T", "monocytic": "Mono"}
    genes = [*HOUSEKEEPING, *(gene for lineage in LINEAGES for gene in lineage.levels)]
    genes += [f"GENE{number}" for number in range(1200)]
    profiles = pd.DataFrame(1.0, genes, list(names.values())).mul(random.lognormal(2, 1, len(genes)), axis=0)
    profiles.loc[HOUSEKEEPING] = 3000
    for number, lineage in enumerate(lineage for lineage in LINEAGES if lineage.key in names):
        profiles.loc[list(lineage.levels), names[lineage.key]] = list(lineage.levels.values())
        profiles.loc[[f"GENE{40 * number + gene}" for gene in range(40)], names[lineage.key]] *= 50
    return profiles


def on_another_platform(values):
    biased = values.mul(np.random.default_rng(2).lognormal(0, 0.6, len(values)), axis=0)
    return cellparts.Samples(values=biased, modality="rna", rna_unit="tpm")


def rna_panel(profiles):
    return cellparts.Panel(name="cells", centroids=profiles.iloc[-1200:-900], modality="rna")


@pytest.mark.parametrize("method", ["nnls", "cove"])
@pytest.mark.parametrize(("lacking", "named"), [("Epithelium", "epithelial"), ("B", "B cells")])
def test_a_lineage_that_an_rna_panel_lacks_is_named(cells, lacking, named, method):
    rest = cells.drop(columns=lacking)
    ordinary = diagnostics(on_another_platform(mixed(rest)), rna_panel(rest), method)
    assert ordinary["verdict"].eq("ok").all()
    samples = on_another_platform((0.7 * mixed(rest)).add(0.3 * cells[lacking], axis=0))
    found = diagnostics(samples, rna_panel(rest), method)
    assert found["verdict"].eq("check").all()
    assert found["reason"].str.contains(named).all()


def test_an_arrays_background_is_no_missing_type(blood_rna):
    values = blood_rna.samples.values
    plain, lifted = (
        cellparts.deconvolve(values + background, "til10", "nnls", scale="array").diagnostics
        for background in (0, 60)
    )
    assert lifted["verdict"].eq("ok").all()
    np.testing.assert_allclose(lifted["fit_r"], plain["fit_r"], atol=1e-6)


def test_a_remainder_that_rescaling_has_emptied_excuses_nothing(cells):
    rest = cells.drop(columns="Epithelium")
    panel = rna_panel(rest)
    panel = replace(panel, spread=0.3 * panel.centroids)
    values = 50 * (0.6 * mixed(rest)).add(0.4 * cells["Epithelium"], axis=0)
    result = cellparts.deconvolve(
        cellparts.Samples(values=values, modality="rna", rna_unit="tpm"), panel, "epic"
    )
    assert (result.fractions["Other"] < 0.1).all()
    assert result.diagnostics["reason"].str.contains("epithelial").all()


def test_an_unfamiliar_column_is_not_said_to_be_lacking(cells):
    panel = rna_panel(cells.rename(columns={"Epithelium": "Cluster 7"}))
    assert diagnostics(on_another_platform(mixed(cells)), panel)["verdict"].eq("ok").all()


def test_a_pure_tumour_on_an_immune_signature_is_in_doubt_and_not_called_blood(cells):
    panel = rna_panel(cells[["B", "T", "Mono", "Fibroblast"]])
    values = pd.DataFrame({f"p{t}": t * cells["Epithelium"] + (1 - t) * cells["T"] for t in (0.7, 0.9, 1)})
    result = cellparts.deconvolve(on_another_platform(values), panel)
    assert result.diagnostics["verdict"].eq("check").all()
    assert any("listed types only" in note for note in result.notes)
    assert not any("blood" in note for note in result.notes)


def test_adjusting_a_panel_to_the_cohort_does_not_hide_what_it_lacks():
    lung = embedded_cells("lung")
    immune = lung.labels.isin(["B lymphocytes", "T lymphocytes", "Myeloid cells"])
    shares = compositions(["B lymphocytes", "T lymphocytes", "Myeloid cells"], 6)
    tumours = pseudobulks(lung, (0.5 * shares).assign(**{"Malignant cells": 0.5})).samples
    panel = cellparts.build_cell_panel(lung.take(immune.index[immune]), target=tumours)
    assert diagnostics(tumours, panel)["reason"].str.contains("epithelial").all()


def test_sampling_noise_of_shallow_sequencing_is_no_misfit(blood):
    betas = mixed(blood.centroids)
    counted = pd.DataFrame(np.random.default_rng(0).binomial(8, betas) / 8, *betas.axes)
    assert diagnostics(counted, blood)["reason"].str.contains("panel lacks").all()
    quality = pd.DataFrame({"reads": 8.0, "probes_measured": 600}, betas.columns)
    samples = cellparts.Samples(values=counted, modality="methylation", quality=quality)
    reasons = diagnostics(samples, blood)["reason"]
    assert reasons.str.contains("panel lacks").mean() <= 0.1
    assert reasons.str.contains("reads in all").all()


@pytest.mark.parametrize("panel", ["til10", "mcp-counter"])
def test_an_empty_or_constant_sample_is_never_ok(panel):
    tpm = cellparts.read_samples(cellparts.load_panel("til10").centroids.iloc[:, :2], scale="tpm").values
    values = tpm.reindex(tpm.index.union(cellparts.load_panel(panel).features))
    values = values.fillna(pd.DataFrame(np.random.default_rng(0).lognormal(3, 1, values.shape), *values.axes))
    summed = np.where(np.arange(len(values)) % 30, 7.0, 14.0)  # as if some genes had had two rows
    values = values.assign(zero=0.0, equal=7.0, summed=summed)
    samples = cellparts.Samples(values=values, modality="rna", rna_unit="tpm")
    found = diagnostics(samples, panel)
    assert list(found["verdict"] == "unreliable") == [False, False, True, True, True]
    assert found["reason"][2:].str.contains("same value").all()


def test_til10_trusts_ordinary_lung(shared):
    found = diagnostics(shared / "data/rna/tumours_lung/expression.csv.gz", "til10")
    assert found["verdict"].eq("ok").mean() > 0.9


@pytest.mark.parametrize(
    ("name", "panel", "cause"),
    [
        ("Gene{}", "til10", "mouse or rat"),
        ("ENSMUSG{:011}", "til10", "species other than human"),
        ("{}_s_at", "til10", "Affymetrix"),
        ("ILMN_{}", "til10", "expression probes"),
        ("ENST{:011}", "til10", "transcript ids"),
        ("chr2:{}000", "blood-450k", "genome positions"),
        ("cg9{:07}", "blood-450k", "was filtered"),
    ],
)
def test_a_refusal_names_the_kind_of_identifier(name, panel, cause):
    panel = cellparts.load_panel(panel)
    values = pd.DataFrame(np.random.default_rng(0).random((99, 2)), map(name.format, range(99)), ["a", "b"])
    with pytest.raises(cellparts.CellpartsError, match=cause) as refusal:
        cellparts.deconvolve(cellparts.Samples(values=values, modality=panel.modality), panel)
    assert ("filtered" in str(refusal.value)) == (cause == "was filtered")
