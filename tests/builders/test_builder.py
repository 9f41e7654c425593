from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellparts
from cellparts.core.builders.contrasts import Contrasts
from cellparts.core.builders.labels import blends
from cellparts.core.builders.profiles import prepare_profiles
from cellparts.core.builders.quality import describe_quality
from cellparts.core.model import InputError, Reference
from cellparts.core.panels.probes import probe_list
from cellparts.core.stats.linear import fit_linear
from cellparts.core.stats.moderated import moderated_t

STRATEGIES = ["pairwise", "one-vs-all", "compact"]


def pure(types=("alpha", "beta", "gamma"), each=4, features=400, seed=0, gaps=0.0):
    """Invented profiles: each type differs from a shared background at a tenth of the features."""
    rng = np.random.default_rng(seed)
    background = rng.choice([0.1, 0.9], features)
    means = [np.where(rng.random(features) < 0.1, rng.uniform(0.1, 0.9, features), background) for _ in types]
    values = np.repeat(means, each, axis=0).T + rng.normal(0, 0.03, (features, each * len(types)))
    values[rng.random(values.shape) < gaps] = np.nan
    names = [f"p{number}" for number in range(values.shape[1])]
    frame = pd.DataFrame(values.clip(0, 1), [f"cg9{n:07}" for n in range(features)], names)
    return frame, pd.Series(np.repeat(types, each), names)


def prepared(values, labels, **sheet):
    reference = Reference(
        values=values, modality="methylation", sheet=labels.to_frame("cell_type").assign(**sheet)
    )
    return prepare_profiles(reference, labels, filter_probes=False, min_max=False)


@given(st.integers(0, 1000), st.sampled_from([0, 0.03]), st.sampled_from([0.001, 0.05, 0.5]))
def test_the_quick_test_finds_what_the_full_moderated_t_finds(seed, gaps, fdr):
    values, labels = pure(seed=seed, gaps=gaps)
    moments = prepared(values, labels).moments()
    fit = fit_linear(
        values.to_numpy()[moments.rows], pd.get_dummies(labels).astype(float), np.array([1, 0, -1])
    )
    tests, found = moderated_t(fit), Contrasts(moments, trend=False).significant(0, 2, fdr)
    assert list(found.where) == list(np.flatnonzero(tests.q[:, 0] < fdr))
    np.testing.assert_allclose(found.t, tests.t[found.where, 0])


@pytest.mark.parametrize("per_pair", [100, 1000])
def test_signed_ranking_is_featureselect_v4(golden, per_pair):
    values, labels = golden("featureselect_v4/beta.csv.gz"), golden("featureselect_v4/groups.csv").iloc[:, 0]
    panel = cellparts.build_panel(values, labels, ranking="signed", per_pair=per_pair, filter_probes=False)
    expected = golden(f"featureselect_v4/expected_signature_max{per_pair}.csv")
    assert list(panel.features) == list(expected.index)
    np.testing.assert_allclose(100 * panel.centroids[expected.columns], expected, atol=1e-9, rtol=0)


def test_one_against_all_passes_the_cpgs_that_limma_does(golden):
    values, labels = golden("limma_purified/beta.csv.gz"), golden("limma_purified/groups.csv").iloc[:, 0]
    limma = golden("limma_purified/expected_IC_minus_rest.csv.gz")
    panel = cellparts.build_panel(
        values, labels, "one-vs-all", min_difference={"IC": 0.3}, filter_probes=False
    )
    passing = limma.index[(limma["adj.P.Val"] < 0.01) & (limma["logFC"].abs() >= 0.3)]
    assert panel.tables["thresholds"].loc["IC", "markers"] == len(passing) > 20
    assert passing.isin(panel.features).all()


@pytest.mark.parametrize("strategy", STRATEGIES)
@given(st.permutations(["alpha", "beta", "gamma"]), st.integers(0, 1000))
def test_neither_names_nor_order_change_a_panel(strategy, names, seed):
    values, labels = pure()
    renaming = dict(zip(labels.unique(), names, strict=True))
    shuffled = values.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    options = {"assess": False, "strategy": strategy, "per_pair": 10 if strategy == "pairwise" else None}
    first = cellparts.build_panel(values, labels, **options).centroids.rename(columns=renaming)
    second = cellparts.build_panel(shuffled, labels.map(renaming), **options).centroids
    pd.testing.assert_frame_equal(first, second, check_like=True)


@pytest.mark.parametrize("strategy", [*STRATEGIES, "cove"])
def test_a_panel_recovers_a_mixture_of_unseen_profiles_despite_gaps(strategy):
    values, labels = pure(each=6, gaps=0.02)
    unseen, before = ["p0", "p6", "p12"], values.copy()
    panel = cellparts.build_panel(values.drop(columns=unseen), labels.drop(unseen), strategy, tumour="gamma")
    found = cellparts.deconvolve((values[unseen] @ [0.2, 0.3, 0.5]).to_frame("mix"), panel).fractions
    np.testing.assert_allclose(found.loc["mix", ["alpha", "beta", "gamma"]], [0.2, 0.3, 0.5], atol=0.03)
    assert panel.place("gamma").key == "tumour"
    assert panel.spread.median(axis=None) == pytest.approx(0.03, abs=0.012)
    pd.testing.assert_frame_equal(values, before)


def test_poor_probes_are_removed_unless_kept():
    values, labels = pure()
    markers = cellparts.build_panel(values, labels, assess=False).features
    poor = [probe_list("sex")[0], probe_list("masked")[0]]
    values = values.rename(index=dict(zip(markers, poor, strict=False)))
    for filtered in (True, False):
        panel = cellparts.build_panel(values, labels, filter_probes=filtered, assess=False)
        assert panel.features.isin(poor).sum() == (0 if filtered else 2)


def test_min_max_undoes_a_compressed_range():
    values, labels = pure()
    squeezed = values.assign(p0=0.2 + 0.5 * values["p0"], p5=0.7 * values["p5"])
    first, second = (
        cellparts.build_panel(one, labels, min_max=True, assess=False) for one in (values, squeezed)
    )
    pd.testing.assert_frame_equal(first.centroids, second.centroids)


def test_one_against_all_tunes_its_thresholds_and_splits_the_immune_class():
    reference = cellparts.load_reference("ovary-sim")
    panel = cellparts.build_panel(reference, strategy="one-vs-all", assess=False)
    assert panel.tables["thresholds"]["markers"].between(150, 300).all()
    assert (panel.second.parent, set(panel.cell_types)) == ("Immune", set(reference.labels))
    assert panel.provenance.simulated
    tuned = panel.tables["thresholds"]["min_difference"].to_dict()
    again = cellparts.build_panel(reference, strategy="one-vs-all", min_difference=tuned, immune_stage=False)
    assert again.second is None and panel.centroids.index.isin(again.features).all()


def test_a_finished_panel_can_be_the_immune_stage():
    values, labels = pure(("Cancer", "Fib", "IC"))
    panel = cellparts.build_panel(values, labels, "one-vs-all", immune_stage="blood-450k")
    assert panel.cell_types[:3] == ["Cancer", "Fib", "Neu"] and "BSD" in panel.provenance.licence
    assert panel.tables["recognition"].loc["IC", "recognise_other"] > 0.9


def test_compact_panels_are_nested_and_more_cpgs_do_better():
    small, large = (cellparts.build_panel(*pure(), "compact", size=size) for size in (8, 20))
    assert len(small.features) == 8 and list(small.features) == list(large.features[:8])
    curve = large.tables["size_curve"]["all types"]
    assert curve[48] < curve[20] < curve[8] < 0.05


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from("abc")), min_size=6, max_size=20))
def test_folds_keep_donors_whole_and_every_type_in_training(people):
    people = [(8, "a"), (9, "a"), (9, "b"), *people]
    donors, labels = (pd.Series(column).astype(str).add_prefix("p") for column in zip(*people, strict=True))
    held = []
    for seen, unseen in prepared(pd.DataFrame(0.5, ["cg1"], labels.index), labels, donor=donors).folds():
        assert not set(donors[seen.labels.index]) & set(donors[unseen.labels.index])
        assert set(seen.labels) == set(labels)
        held += list(unseen.labels.index)
    assert len(held) == len(set(held)) > 0


def test_replicates_of_one_donor_do_not_count_as_other_people():
    values, labels = pure()
    donors = labels.index.to_series().mask(labels == "alpha", "only donor")
    panel = cellparts.build_panel(values, labels, donors=donors)
    assert panel.tables["recognition"]["recognise_other"].isna().tolist() == [True, False, False]
    assert "No donor could be held out for alpha." in describe_quality(panel)


def test_a_mislabelled_profile_shows_as_confusion():
    values, labels = pure(each=8)
    labels[["p0", "p1"]] = "beta"
    panel = cellparts.build_panel(values, labels)
    beta = panel.tables["recognition"].loc["beta"]
    assert beta["confused_with"] == "alpha" and 0.15 < beta["confused_share"] < 0.35
    assert "of beta as alpha" in describe_quality(panel)[-1]


def test_any_panel_is_assessed_through_the_tree():
    panel = cellparts.load_panel("blood-450k")
    values = panel.centroids[["B", "CD4T", "CD8T", "NK"]].set_axis(list("wxyz"), axis=1)
    labels = pd.Series(["CD19", "T cells", "T cells", "Fibroblast"], values.columns)
    found = cellparts.assess_panel(panel, values, labels, method="nnls").by_type
    np.testing.assert_allclose(found["recognised"], [1, 1, np.nan], atol=1e-6)
    assert found.loc["Fibroblast", "confused_with"] == "NK"


def test_rna_counts_are_scaled_and_markers_chosen_on_logs():
    rng, labels = np.random.default_rng(0), pure()[1]
    level = np.repeat(rng.lognormal(4, 1, (300, 1)) * rng.choice([1, 20], (300, 3), p=[0.9, 0.1]), 4, axis=1)
    counts = pd.DataFrame(rng.poisson(level * rng.uniform(1, 8, 12)), columns=labels.index).add_prefix(
        "g", axis=0
    )
    reference = Reference(
        values=counts, modality="rna", rna_unit="counts", sheet=labels.to_frame("cell_type")
    )
    panel = cellparts.build_panel(reference)
    assert (panel.spread / panel.centroids).median(axis=None) < 0.15
    assert panel.tables["recognition"]["recognise_other"].min() > 0.95
    with pytest.raises(InputError, match="set of CpGs"):
        cellparts.build_panel(reference, strategy="compact")


@pytest.mark.parametrize("strategy", [*STRATEGIES, "cove"])
def test_bad_references_are_explained(strategy):
    values, labels = pure(each=8)
    cases = {
        "one profile per cell type": (values[["p0", "p8", "p16"]], labels),
        "p3": (values, labels.drop("p3")),
        "two cell types": (values.iloc[:, :8], labels),
        "indistinguishable: alpha and twin": (
            values,
            labels.mask(labels.index.isin(["p4", "p5", "p6", "p7"]), "twin"),
        ),
    }
    for message, (profiles, names) in cases.items():
        with pytest.raises(InputError, match=message):
            cellparts.build_panel(profiles, names, strategy)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_threshold_that_nothing_passes_is_explained(strategy):
    with pytest.raises(InputError, match="No CpG passes the threshold"):
        cellparts.build_panel(*pure(), strategy, min_difference=0.99)


def test_close_types_fall_back_to_smaller_differences_and_say_so():
    values, labels = pure(each=8)
    twins = ["p4", "p5", "p6", "p7"]
    values.loc[values.index[values["p4"] < 0.5][:20], twins] += 0.13
    panel = cellparts.build_panel(values, labels.mask(labels.index.isin(twins), "twin"), assess=False)
    assert any("between alpha and twin" in note for note in panel.provenance.notes)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("name", ["cells_blood", "cells_carcinoma"])
def test_defaults_work_on_real_references(shared, name, strategy):
    folder = shared / "data/methylation" / name
    panel = cellparts.build_panel(folder / "betas.csv.gz", folder / "samples.csv", strategy)
    assert panel.tables["recognition"]["recognise_other"].mean() > 0.7
    assert all(
        np.abs(panel.centroids[a] - panel.centroids[b]).max() > 0.1
        for a, b in combinations(panel.centroids, 2)
    )


def test_a_blend_is_no_cell_type_beside_its_parts_unless_the_user_says_so():
    values, labels = pure(("CD4T", "CD8T", "PanT", "Whole_blood control"))
    panel = cellparts.build_panel(values, labels, assess=False)
    assert panel.cell_types == ["CD4T", "CD8T"]
    assert any("Left out PanT, Whole_blood control" in note for note in panel.provenance.notes)
    placed = cellparts.build_panel(values, labels, cell_types={"Whole_blood control": "immune"}, assess=False)
    assert len(placed.cell_types) == 3
    assert "PBMC" in cellparts.build_panel(*pure(("Cancer", "Fib", "PBMC")), assess=False).cell_types


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        (["Gran", "Neu", "Eos", "B"], ["Gran"]),
        (["T cells", "CD4 naive", "CD4 memory", "CD8T"], ["T cells"]),
        (["T cells", "Treg", "Tfh", "B"], []),
        (["Immune", "CD4T", "CD8T", "Tumour"], []),
    ],
)
def test_a_type_is_a_blend_only_if_its_main_parts_are_there(types, expected):
    assert blends(types) == expected


@pytest.fixture
def cell_table():
    rng = np.random.default_rng(0)
    level = 0.15 * rng.choice([1, 15], (600, 3), p=[0.93, 0.07])
    labels = pd.Series(np.repeat(["B", "NK", "Mono"], 120)).add_prefix("cell")
    counts = pd.DataFrame(rng.poisson(np.repeat(level, 120, axis=1)), columns=labels.index).add_prefix(
        "g", axis=0
    )
    donors = pd.Series(np.tile(list("wxyz"), 90), labels.index)
    return counts, labels, donors, level


def test_neither_dtd_nor_the_benchmark_takes_single_cells_for_bulk_profiles(cell_table):
    counts, labels, *_ = cell_table
    assert cellparts.train_dtd(counts, labels, features=50, mixtures=100).platform == "umi"
    with pytest.raises(InputError, match="holds single cells"):
        cellparts.benchmark(counts, labels)


@pytest.mark.parametrize("strategy", [None, "pairwise", "cove"])
def test_a_table_of_single_cells_is_not_taken_for_bulk_profiles(strategy, cell_table):
    counts, labels, donors, level = cell_table
    rng = np.random.default_rng(0)
    panel = cellparts.build_panel(counts, labels, strategy, donors=donors, assess=strategy == "pairwise")
    assert panel.platform == "umi"
    bulk = pd.DataFrame({"mix": rng.poisson(1000 * level @ [0.2, 0.3, 0.5])}, counts.index)
    found = cellparts.deconvolve(bulk, panel).fractions.loc["mix", ["B", "NK", "Mono"]]
    np.testing.assert_allclose(found, [0.2, 0.3, 0.5], atol=0.06)


def test_two_halves_of_one_variable_type_are_indistinguishable():
    reference = cellparts.load_reference("ovary-sim")
    labels = reference.labels.copy()
    labels[labels.index[labels == "Tumour"][::2]] = "Twin"
    with pytest.raises(InputError, match="indistinguishable: Twin and Tumour"):
        cellparts.build_panel(reference.values, labels)
