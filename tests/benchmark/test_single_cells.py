import io

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.cli import main
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError
from cellparts.core.scoring.imported import score_tables


def test_a_panel_of_other_donors_follows_the_truth(lung_benchmark):
    ranking = lung_benchmark.ranking
    assert ranking.loc["music", "pearson"] > 0.85
    assert ranking.loc["music", "rmse"] < 0.07
    assert ranking["unit"].to_dict() == {
        "music": "cells",
        "nnls": "mrna",
        "quantiseq": "cells",
        "mcp-counter": "scores",
    }
    assert lung_benchmark.samples.simulated


def test_fixed_signatures_show_their_coverage_or_are_refused(lung_benchmark):
    assert 0.4 < lung_benchmark.ranking.loc["quantiseq", "coverage"] < 0.7
    assert np.isnan(lung_benchmark.ranking.loc["mcp-counter", "rmse"])
    blood_rna = cellparts.benchmark_cells("pbmc", method=["nnls", "quantiseq"], mixtures=5)
    assert list(blood_rna.scores) == ["nnls"]
    assert "of its 170 genes" in blood_rna.refused["quantiseq"]


def test_the_immune_cap_holds():
    truth = cellparts.benchmark_cells("lung", method="nnls", immune_cap=0.2, mixtures=20).truth
    immune = truth[["B lymphocytes", "T lymphocytes", "NK cells", "MAST cells", "Myeloid cells"]].sum(axis=1)
    assert 0.1 < immune.max() < 0.21


def test_limits(lung_benchmark):
    limits = lung_benchmark.limits(["nnls"]).loc["nnls"]
    assert limits.loc["Endothelial cells", "detection_limit"] <= 0.04
    assert limits.loc["Endothelial cells", "background"] < 0.01
    assert limits["spillover"].between(0, 0.5).all()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mixtures": 0}, "mixtures must be a whole number from 5"),
        ({"cells_each": 10**6}, "cells_each must be a whole number from 50"),
        ({"seed": -1}, "seed must be a whole number from 0"),
        ({"method": "cove2"}, "no method called 'cove2'"),
        ({"immune_cap": 25}, "cap must be a share from 0 to 1"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(InputError, match=words):
        cellparts.benchmark_cells("pbmc", **settings)


def test_a_cibersortx_table_is_scored_through_the_tree(lung_benchmark):
    truth = lung_benchmark.truth
    table = truth.drop(columns="T lymphocytes").assign(
        **{
            "T cells CD8": 0.4 * truth["T lymphocytes"],
            "T cells CD4 memory resting": 0.6 * truth["T lymphocytes"],
        },
        **{"P-value": 9999, "Correlation": 0.9, "RMSE": 0.4},
    )
    file = Upload("Job1_Results.txt", table.rename_axis("Mixture").iloc[::-1].to_csv(sep="\t").encode())
    ranking = lung_benchmark.with_tables(file).ranking
    assert ranking.index[0] == "Job1_Results"
    assert ranking.iloc[0]["rmse"] == pytest.approx(0, abs=1e-9)


def test_an_outside_tool_puts_every_method_on_the_truth_that_was_handed_out(lung_benchmark):
    assert not lung_benchmark.scores["nnls"].truth.equals(lung_benchmark.scores["music"].truth)
    for found in lung_benchmark.with_tables(lung_benchmark.truth).scores.values():
        if found.unit != "scores":
            np.testing.assert_allclose(found.truth["B lymphocytes"], lung_benchmark.truth["B lymphocytes"])


def test_results_for_other_pseudobulks_are_refused(lung_benchmark):
    reseeded = cellparts.benchmark_cells("lung", method="nnls", mixtures=40, seed=1)
    with pytest.raises(InputError, match="does not name these pseudobulks"):
        reseeded.with_tables(lung_benchmark.truth)


def test_a_timer_table_is_split_by_method():
    truth = pd.DataFrame({"B": [0.1, 0.2, 0.4], "CD8 T": [0.3, 0.1, 0.2]}, list("abc"))
    rows = {
        "B cell_TIMER": 3 * truth["B"],
        "T cell CD8+_TIMER": -truth["CD8 T"],
        "B cell_EPIC": truth["B"] + 0.01,
        "T cell CD8+_EPIC": truth["CD8 T"] + 0.01,
    }
    scores = score_tables([pd.DataFrame(rows).T], truth)
    assert {name: one.unit for name, one in scores.items()} == {"TIMER": "scores", "EPIC": "shares"}
    np.testing.assert_allclose(scores["TIMER"].by_type["pearson"], [1, -1])
    assert scores["EPIC"].overall["rmse"] == pytest.approx(0.01)


def test_scores_of_rare_t_cells_stay_out_of_the_sum():
    truth = pd.DataFrame({"T cells": [0.1, 0.2, 0.4]}, list("abc"))
    table = pd.DataFrame({"CD4 T": truth["T cells"], "CD8 T": truth["T cells"], "NKT": [9, 5, 1]})
    (found,) = score_tables([table], truth, scores=True).values()
    assert found.by_type.loc["T cells", "pearson"] == pytest.approx(1)


def run(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, words)))
    out, err = capsys.readouterr()
    assert stop.value.code == 0, err
    return out


def test_the_commands_agree_with_the_library(lung_benchmark, tmp_path, capsys):
    mixtures, truth, panel, found = (tmp_path / name for name in ("m.csv", "t.csv", "p.panel", "found.csv"))
    out = run(
        capsys,
        "benchmark-cells",
        "--method",
        "music",
        "--mixtures",
        40,
        "--save-mixtures",
        mixtures,
        "--save-truth",
        truth,
    )
    cellparts.save_panel(lung_benchmark.panel, panel)
    run(capsys, "deconvolve", mixtures, "--panel", panel, "--method", "music", "-o", found)
    expected = lung_benchmark.metrics.loc["music", "rmse"]
    for text in (out, run(capsys, "score", found, "--truth", truth)):
        np.testing.assert_allclose(
            pd.read_csv(io.StringIO(text), index_col="cell_type")["rmse"][expected.index], expected, atol=1e-4
        )
