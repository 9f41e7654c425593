import pandas as pd
import pytest

from benchmarks.scoreboard.protocols import CENTROIDS, COVE, ours
from benchmarks.scoreboard.run import score_set
from benchmarks.scoreboard.sets import SETS
from benchmarks.scoreboard.split import REPORTING, SIMULATED, TUNING
from benchmarks.scoreboard.tables import against_best


def test_each_set_is_on_one_side():
    assert sorted([*TUNING, *REPORTING, *SIMULATED]) == sorted(SETS)


def test_the_rival_is_the_best_published_entrant_on_that_line():
    rows = [("rpc on usual", 0.4), ("nnls", 0.3), (COVE, 0.1), (CENTROIDS, 0.2)]
    scores = pd.DataFrame(rows, columns=["entrant", "rmse"]).assign(
        group="g", set="s", reference="", case="c"
    )
    line = against_best(scores, "rmse").iloc[0]
    assert line["best published"] == "nnls"
    assert [line["gain"], line["gain, centroids only"]] == pytest.approx([3, 1.5])


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("source", ["carcinoma", "tissues"])
def test_no_mixed_individual_built_its_panel_or_guided_the_tuning(source):
    tuning, reporting = (list(SETS[f"{source}-{side}"]()) for side in "ab")
    for trial in tuning + reporting:
        assert trial.source.labels.index.intersection(trial.pool.labels.index).empty
    seen = {name for trial in tuning for part in (trial.source, trial.pool) for name in part.labels.index}
    repeated = {label for trial in reporting for name, label in trial.pool.labels.items() if name in seen}
    assert repeated <= {"Epithelium"}


@pytest.mark.usefixtures("shared")
def test_laboratory_blood_mixtures_are_recovered():
    scores = score_set("blood-mixtures", ours).set_index(["entrant", "case"])
    assert (scores.loc[COVE, "rmse"] < 0.04).all()
