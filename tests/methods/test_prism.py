import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cellparts
from cellparts.core.io.catalogue import entry, fetched_files
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError, OverlapError, Panel, Samples
from cellparts.core.panels.instaprism import read_states
from cellparts.core.panels.rna_tables import CellStates
from cellparts.core.parallel import in_parallel
from cellparts.core.tumour.rna import prism


def panel_of(reference):
    centroids = reference.states.T.groupby(reference.types, sort=False).mean().T
    return Panel(name="states", centroids=centroids, modality="rna", method="prism").with_tables(reference)


@pytest.fixture(scope="module")
def invented():
    """A panel of five states in three types, mixtures of them, and each type's true share."""
    random = np.random.default_rng(0)
    genes, types = [f"G{number}" for number in range(1200)], ["Tumour", "Tumour", "T cells", "T cells", "Fib"]
    states = pd.DataFrame(random.gamma(0.7, 1, (1200, 5)), genes, list("abcde"))
    states /= states.sum()
    shares = pd.DataFrame(random.dirichlet(np.full(5, 3), 70).T, states.columns).add_prefix("s")
    reference = CellStates(states=states, state_types=pd.DataFrame({"cell_type": types}, states.columns))
    return panel_of(reference), states @ shares * 1e6, shares.groupby(types, sort=False).sum().T


def run(values, panel, **options):
    return cellparts.deconvolve(Samples(values=values, modality="rna"), panel, options=options)


def test_it_matches_instaprism_in_both_rounds(shared, mirror, golden):
    cellparts.fetch("lung-rna")
    reference = read_states(fetched_files("lung-rna")[0], published_names=True)
    counts = pd.read_csv(shared / "data/rna/tumours_lung/expression.csv.gz", index_col=0)
    symbols = golden("instaprism_luad/gene_map.csv.gz").iloc[:, 0]
    samples = Samples(values=counts.loc[symbols.index].set_axis(symbols), modality="rna")
    first = prism.first_round(samples, panel_of(reference))
    second, pooled = prism.second_round(first, "Malignant"), prism.second_round(first, None)
    assert len(first.genes) == 14_812

    states = golden("instaprism_luad/expected_states.csv.gz")
    assert_allclose(first.shares.T, states[reference.states.columns], atol=1e-9, rtol=0)
    for fit, name in [(first, "types"), (second, "updated_types"), (pooled, "updated_types_pooled")]:
        expected = golden(f"instaprism_luad/expected_{name}.csv.gz")
        assert_allclose(fit.by_type(fit.shares)[expected.columns], expected, atol=1e-9, rtol=0)
    for fit, name in [(first, "z"), (second, "updated_z")]:
        expected = golden(f"instaprism_luad/expected_{name}_malignant.csv.gz")
        found = fit.expression("Malignant")[fit.genes.get_indexer(expected.index)]
        assert_allclose(found, expected, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("name", ["breast-rna", "lung-rna", "kidney-rna", "skin-rna"])
def test_every_published_type_has_a_place_and_one_is_the_tumour(mirror, name):
    panel = cellparts.load_panel(cellparts.fetch(name).name)
    assert [panel.place(column).key for column in panel.cell_types].count("tumour") == 1


def test_the_ovarian_types_that_the_authors_print_have_a_place():
    names = (
        "malignant,fibroblast,T cell,endothelial cell,plasma cell,B cell,dendritic cell,mast cell,monocyte"
    )
    panel = Panel(name="ovary", centroids=pd.DataFrame(columns=names.split(",")), modality="rna")
    assert len({panel.place(name).key for name in panel.cell_types}) == 9
    assert entry("ovary-rna").files[0].git_blob


def test_a_file_of_another_layout_is_refused(mirror):
    cellparts.fetch("estimate")
    with pytest.raises(InputError, match="not laid out as an InstaPrism reference"):
        read_states(Upload("OV_refPhi.RDS", fetched_files("estimate")[0].data))


def test_it_recovers_mixtures_with_gaps_and_survives_an_empty_sample(invented):
    panel, values, truth = invented
    values = values.iloc[:, :4].assign(empty=0.0)
    values.iloc[:600, 0] = np.nan
    result = run(values, panel)
    assert_allclose(result.fractions[:4], truth[:4], atol=2e-3)
    assert result.unit == "mrna"
    assert list(result.diagnostics["verdict"]) == ["check", "ok", "ok", "ok", "unreliable"]
    assert run(values, panel, second_round=True).fractions[:4].notna().all(axis=None)


def test_exempt_types_keep_the_references_states(invented):
    panel, values, _ = invented
    samples = Samples(values=values.iloc[:, :4], modality="rna")
    options = {"rounds": 100, "second_round": True, "malignant": ""}
    first = prism.first_round(samples, panel, 100)
    one = prism.fit_prism(samples, panel, options | {"exempt": "fib"})
    own = one.types[: one.profiles.shape[1]] == "Fib"
    assert_allclose(one.profiles[:, own], first.profiles[:, first.types == "Fib"], rtol=1e-12)
    every = prism.fit_prism(samples, panel, options | {"exempt": ", ".join(panel.cell_types)})
    assert_allclose(every.shares, first.shares, atol=1e-12)


def test_blocks_can_travel_to_a_cluster(invented, monkeypatch):
    panel, values, _ = invented
    here = run(values, panel, second_round=True, rounds=10).fractions

    def by_post(work, jobs, *arguments):
        return in_parallel(*pickle.loads(pickle.dumps((work, list(jobs)))), *arguments)

    monkeypatch.setattr(prism, "in_parallel", by_post)
    assert run(values, panel, second_round=True, rounds=10).fractions.equals(here)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("Gene{}x", "another species"), ("ENSMUSG{:011}", "another species"), ("{}_at", "probe or transcript")],
)
def test_foreign_genes_are_refused_with_the_cause(invented, name, cause):
    panel, values, _ = invented
    with pytest.raises(OverlapError, match=cause):
        run(values.set_axis([name.format(number) for number in range(1200)]), panel)


def test_a_types_expression_follows_that_type_and_not_its_share(invented):
    panel, values, _ = invented
    own = cellparts.cell_expression(run(values, panel), "fibroblast", least_share=0)
    expected = 1e6 * panel.centroids["Fib"]
    assert_allclose(own.values, np.tile(expected.to_numpy()[:, None], own.values.shape[1]), rtol=0.02)
    with pytest.raises(InputError, match="prism or tumour-rna"):
        cellparts.cell_expression(replace(run(values, panel), method="nnls"))
