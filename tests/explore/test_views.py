"""Views of a result, one patient's summary, PCA, and agreement between protocols."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellparts
from cellparts.core.explore.composition import caveats, group_means, select, view, views
from cellparts.core.explore.patient import patient
from cellparts.core.figures.agreement import cluster_chart
from cellparts.core.figures.composition import group_chart, sample_chart
from cellparts.core.figures.patient import patient_chart
from cellparts.core.model import InputError, Panel, Result
from cellparts.core.model.labels import EPITHELIUM_OR_TUMOUR, type_colours, type_labels
from cellparts.core.model.tree import TREE, classify


def result_of(rows, columns, bad=(), groups=None, **fields):
    names = pd.Index([f"S{number}" for number in range(len(rows))], name="sample")
    verdicts = ["unreliable" if name in bad else "ok" for name in names]
    return Result(
        fractions=pd.DataFrame(rows, names, columns, dtype=float),
        diagnostics=pd.DataFrame({"verdict": verdicts, "reason": "Because."}, names),
        sheet=pd.DataFrame({"group": groups or "all"}, names),
        panel=Panel(
            name="p", centroids=pd.DataFrame(np.eye(len(columns)), columns=columns), modality="methylation"
        ),
        **{"method": "rpc", "unit": "cells", **fields},
    )


SOLID = ["CD19", "Cancer", "Neu", "Epi", "Fib"]
ROWS = [[0.1, 0.4, 0.3, 0.1, 0.1], [0.01, 0.0, 0.01, 0.58, 0.4], [0.5, 0.5, 0, 0, 0]]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("CD14", "monocyte"),
        ("Eos", "eosinophil"),
        ("CD4+ T-cells", "cd4"),
        ("T.cells.CD8", "cd8"),
        ("TC", "tumour"),
    ],
)
def test_names_find_their_place(name, key):
    assert classify(name) == TREE[key]


def test_each_key_and_label_finds_its_own_node_and_negatives_find_none():
    assert all(classify(node.key) == classify(node.label) == node for node in TREE.values())
    assert classify("CD4- T") is None


@given(
    st.lists(
        st.sampled_from(["B", "CD19", "B cells", "CD4+ T (naive)", "CD4T", "Epi", "X", "Tumor"]), unique=True
    )
)
def test_labels_and_colours_stay_distinct(columns):
    assert len(set(type_labels(columns).values())) == len(set(type_colours(columns).values())) == len(columns)


def test_main_types_and_immune_shares():
    result = result_of(ROWS, SOLID)
    main, immune = view(result, "main"), view(result, "immune")
    assert main.shares.iloc[0].to_dict() == {
        "Tumour": 0.4,
        "Epithelium": 0.1,
        "Fibroblast": 0.1,
        "Immune": 0.4,
    }
    assert immune.shares.iloc[0].to_dict() == pytest.approx({"B cells": 0.25, "Neutrophils": 0.75})
    assert list(immune.too_small) == [False, True, False]
    assert immune.shares.iloc[1].isna().all()
    assert "CD8 T cells" in immune.not_measured
    assert "CD8 T cells" not in immune.shares


def test_without_a_tumour_column_epithelium_says_so_and_tumour_is_not_measured():
    result = result_of([[0.6, 0.3, 0.1]], ["Epi", "Fib", "IC"])
    shown = view(result)
    assert shown.shares.columns[0] == EPITHELIUM_OR_TUMOUR
    assert "Tumour" in caveats(result, shown)[-1]
    described = patient(result, "S0")
    assert described.readable.loc["Tumour", "Estimate"] == "not measured"
    assert "says nothing about cancer" in described.findings[-1]


def test_unreliable_samples_are_marked_and_left_out_of_means():
    result = result_of(ROWS, SOLID, bad=["S2"], groups=["a", "b", "a"])
    shown = view(result)
    assert list(group_means(result, shown, "GROUP").loc["a", ["samples", "left out", "Tumour"]]) == [
        1,
        1,
        0.4,
    ]
    chart = sample_chart(result, shown, "group")
    (cover,) = chart.figure.select_traces({"name": "Unreliable"})
    assert list(cover.hovertext) == ["S2 (unreliable)"]
    assert chart.table["verdict"]["S2"] == "unreliable"
    assert "1 left out" in group_chart(result, shown, "group").figure.layout.xaxis.ticktext[0]


def test_scores_are_never_stacked():
    result = result_of(ROWS, SOLID, unit="scores")
    assert views(result) == ["all"]
    assert sample_chart(result, view(result)).figure.data[0].type == "heatmap"
    with pytest.raises(InputError, match="Scores cannot be added"):
        view(result, "main")


def test_a_large_cohort_draws_one_outline_per_type():
    result = result_of(np.random.default_rng(0).dirichlet(np.ones(5), 5000), SOLID)
    figure = sample_chart(result, view(result), sort="Tumour").figure
    assert [trace.type for trace in figure.data] == ["scatter"] * 5  # the last only names the samples
    np.testing.assert_allclose(figure.data[0].y, np.sort(result.fractions["Cancer"])[::-1], atol=1e-6)


def test_filters_match_any_letter_case():
    result = result_of(ROWS, SOLID, groups=["Case", "control", None])
    assert list(select(result, {"Group": ["case", "(no value)"]}).fractions.index) == ["S0", "S2"]


def test_no_tumour_never_reads_as_no_cancer():
    result = result_of(ROWS, SOLID)
    described = patient(replace(result, detection_limit=result.fractions * 0 + 0.03), "S1")
    assert "does not exclude cancer" in described.findings[-1]
    assert list(described.readable["Estimate"][["Tumour", "B cells", "Fibroblast"]]) == [
        *["below detection"] * 2,
        "40.0%",
    ]


def test_a_patient_is_placed_among_the_others_in_its_group():
    tumour = np.linspace(0.1, 0.9, 9)
    result = result_of(np.c_[tumour, 1 - tumour], ["Tumour", "Epi"], bad=["S0"])
    described = patient(result, "S8", "group")
    assert (described.peers, described.table["group median"]["Tumour"]) == (7, pytest.approx(0.5))
    assert described.readable["Place in group"]["Tumour"] == "among the highest"


def test_comparison_finds_where_the_tumour_went():
    aware = result_of([[0.5, 0.2, 0.1, 0.2], [0.1, 0.5, 0.2, 0.2]], ["Tumour", "Epi", "CD4T", "CD8T"])
    blind = result_of([[0.7, 0.3], [0.6, 0.4]], ["Epi", "T cells"])
    found = cellparts.compare({"aware": aware, "blind": blind})
    assert found.tumour_source.iloc[0].to_dict() == pytest.approx(
        {"tumour": 0.3, "Epithelium": 0.3, "Immune": 0}
    )
    assert list(found.by_type.loc["T cells", ["correlation", "difference"]]) == pytest.approx([1, 0])
    assert np.isnan(found.means["Tumour"]["blind"])
    assert len(cluster_chart(found).table) == 4


def test_pca_matches_scikit_learn_and_projects_a_profile_onto_itself():
    decomposition = pytest.importorskip("sklearn.decomposition")
    whole = cellparts.load_reference("ovary-sim")
    reference = replace(whole, values=whole.values.iloc[:300].dropna())
    found = cellparts.pca(reference, samples=reference)
    expected = decomposition.PCA(3, svd_solver="full").fit(reference.values.T)
    np.testing.assert_allclose(found.explained, expected.explained_variance_ratio_)
    np.testing.assert_allclose(found.projected, found.points[found.explained.index], atol=1e-6)
    assert set(found.points["cell_type"]) == {"Tumour", "Epithelium", "Fibroblast", "Immune"}
    assert cellparts.pca(reference, immune=True).points["cell_type"].nunique() == 7


def test_where_no_immune_subtype_is_measurable_their_total_is_shown_instead():
    result = result_of([[0.6, 0.1, 0.2, 0.1]], ["Tumour", "Epi", "B", "NK"], ignored_types=("B", "NK"))
    assert views(result) == ["main", "all"] and "cannot be split" in caveats(result, view(result))[0]
    described = patient(result, "S0")
    assert "30% immune cells" in described.findings[0] and "B cells" not in described.readable.index
    assert list(patient_chart(result, described).figure.data[0].x) == pytest.approx([0.6, 0.1, 0.3])
