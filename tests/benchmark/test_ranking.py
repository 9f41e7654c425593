import io

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts import InputError, PanelRecipe, Protocol
from cellparts.cli import main
from cellparts.core.benchmark.engine import Case, evaluate
from cellparts.core.simulate.compositions import compositions


@pytest.fixture(scope="module")
def blood():
    """Noisy mixtures of a real panel's profiles, and their truth."""
    centroids = cellparts.load_panel("blood-450k").centroids
    truth = compositions(list(centroids), 12).rename(index="mixture {}".format)
    noise = np.random.default_rng(0).normal(0, 0.02, (len(centroids), len(truth)))
    return (centroids @ truth.T + noise).clip(0, 1), truth


def test_protocols_and_outside_tools_are_ranked_by_their_error(blood):
    betas, truth = blood
    poor = cellparts.load_panel(cellparts.load_panel("blood-450k").centroids.iloc[:, 1:])
    protocols = [Protocol(poor, "nnls", name="poor"), Protocol("blood-450k", "rpc"), Protocol("til10")]
    ranking = cellparts.rank_protocols(betas, truth, protocols, estimates=[truth])
    assert list(ranking.table.index[1:]) == ["blood-450k + rpc", "poor"]
    direct = cellparts.deconvolve(betas, "blood-450k", "rpc").fractions
    assert ranking.table["rmse"].iloc[:2].tolist() == pytest.approx(
        [0, np.sqrt(((direct - truth) ** 2).mean(axis=None))]
    )
    assert ranking.table.loc["poor", "missing"] == truth.columns[0]
    assert ranking.notes[0].startswith("“til10” could not run")


def test_a_recipe_is_built_from_the_reference_and_its_intervals_are_checked():
    cohort, truth = cellparts.ovarian_cohort()
    protocols = [Protocol(PanelRecipe("pairwise", {"per_pair": 20}), "nnls"), Protocol("ovary-sim")]
    with pytest.raises(InputError, match="needs a reference"):
        cellparts.rank_protocols(cohort, truth, protocols)
    ranking = cellparts.rank_protocols(cohort, truth[["Tumour"]], protocols, reference="ovary-sim")
    result, row = ranking.results["ovary-sim"], ranking.table.loc["ovary-sim"]
    held = truth["Tumour"].between(result.lower["Tumour"], result.upper["Tumour"])
    assert row["coverage"] == pytest.approx(held.mean()) and row["rmse"] == row["tumour_rmse"]
    assert row["flagged"] == (result.diagnostics["verdict"] != "ok").mean()
    assert ranking.simulated and np.isnan(ranking.table.loc["pairwise-20 + nnls", "coverage"])


def test_a_truth_for_part_of_each_sample_is_compared_among_the_shared_types(blood):
    _, truth = blood
    counted = truth.iloc[:, :3].div(truth.iloc[:, :3].sum(axis=1), axis=0)
    assert cellparts.score(truth, counted).overall["rmse"] > 0.1
    assert cellparts.score(truth, counted, partial=True).overall["rmse"] == pytest.approx(0, abs=1e-9)


def test_a_sample_without_an_answer_counts_against_the_protocol(blood):
    betas, truth = blood
    betas = betas.assign(**{truth.index[0]: betas.iloc[:3, 0]})
    case = Case(samples=cellparts.read_samples(betas), truth=truth)
    outcome = evaluate([case], [Protocol("blood-450k", name="p")], diagnose=True).outcomes["p"]
    assert outcome.results[0].fractions.iloc[0].isna().all()
    assert outcome.figures["rmse"] > 2 * outcome.score.overall["rmse"]


def test_two_protocols_of_one_name_are_refused(blood):
    with pytest.raises(InputError, match="Two protocols are called blood-450k"):
        cellparts.rank_protocols(*blood, [Protocol("blood-450k")] * 2)


def test_the_command_gives_the_library_s_ranking(blood, tmp_path, capsys):
    betas, truth = blood
    betas.to_csv(tmp_path / "betas.csv")
    (100 * truth).to_csv(tmp_path / "truth.csv")
    words = ["--panel", "blood-450k", "--method", "rpc", "--method", "cp", "--option", "constraint=equality"]
    with pytest.raises(SystemExit, match="0"):
        main(["rank", str(tmp_path / "betas.csv"), "--truth", str(tmp_path / "truth.csv"), *words])
    protocols = [Protocol("blood-450k", "rpc"), Protocol("blood-450k", "cp", {"constraint": "equality"})]
    expected = cellparts.rank_protocols(betas, truth, protocols).table["rmse"]
    np.testing.assert_allclose(pd.read_csv(io.StringIO(capsys.readouterr().out))["rmse"], expected, atol=1e-6)
