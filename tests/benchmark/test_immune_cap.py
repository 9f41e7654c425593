import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.cli import main
from cellparts.core.benchmark import findings
from cellparts.core.benchmark.immune_cap import run_benchmark
from cellparts.core.figures.benchmark import limits_chart, metric_chart, sweep_chart, truth_chart
from cellparts.core.model import InputError, LimitError
from cellparts.core.simulate.methylome import IMMUNE
from cellparts.core.simulate.ovarian import ovarian_reference, ovarian_rna_reference

USUAL = "pairwise + rpc"


@pytest.fixture(scope="module")
def usual():
    return cellparts.benchmark(mixtures=90)


def changed(result, **settings):
    return run_benchmark(result.mixer, result.protocols, replace(result.scenario, **settings))


def only(*types):
    reference = ovarian_reference()
    return reference.take(reference.labels.index[reference.labels.isin(types)])


def command(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main(["benchmark", *map(str, words)])
    return stop.value.code, *capsys.readouterr()


@pytest.mark.parametrize("finished", [False, True])
def test_no_panel_has_seen_a_donor_that_is_mixed(finished):
    panel = cellparts.build_panel("ovary-sim", per_pair=20, assess=False) if finished else None
    result = cellparts.benchmark(panel=panel, method="nnls", mixtures=60, repeats=2)
    donors, splits = ovarian_reference().sheet["donor"], set()
    for repeat, mixtures in enumerate(result.repeats):
        seen = result.mixer.panel(result.protocols[0], result.scenario, repeat).provenance.settings[
            "profiles"
        ]
        assert not set(donors[seen]) & set(donors.iloc[mixtures.columns])
        splits.add(tuple(seen))
    assert len(splits) == 2 and finished == ("built afresh" in " ".join(result.notes))


def test_the_overlapping_design_flatters_and_says_so(usual):
    overlapping = changed(usual, overlap=True)
    assert overlapping.ranking["rmse"].iloc[0] < usual.ranking["rmse"].iloc[0]
    assert "in-sample" in " ".join(overlapping.notes) and "in-sample" not in " ".join(usual.notes)


@pytest.mark.parametrize("harder", [{"noise": 0.3}, {"missing_probes": 0.9}, {"missing_type": "fib"}])
def test_harder_scenarios_score_worse(usual, harder):
    assert changed(usual, **harder).ranking["rmse"].iloc[0] > 1.15 * usual.ranking["rmse"].iloc[0]


def test_the_cap_is_a_quarter_by_default_and_can_be_exact(usual):
    assert 0.24 < usual.truth[list(IMMUNE)].sum(axis=1).max() <= 0.25
    assert np.allclose(changed(usual, immune_cap=0.6, exact=True).truth[list(IMMUNE)].sum(axis=1), 0.6)


def test_without_tumour_its_estimate_is_background(usual):
    nine = changed(usual, without=("cancer",))
    assert nine.truth.shape[1] == 9
    assert nine.metrics.loc[(USUAL, "Tumour"), "mean_true"] == 0
    assert "of 9 cell types" in findings.headline(nine, USUAL)


def test_a_type_missing_from_the_panel_shows_as_missing(usual):
    result = changed(usual, missing_type="Eos")
    assert result.ranking["missing"].iloc[0] == "Eosinophils"
    assert "lacks Eosinophils" in findings.headline(result, USUAL)
    assert metric_chart(result.metrics, "rmse").figure.data[0].text[0][-1] == "missing"
    assert truth_chart(result.scores[USUAL]).table["Eosinophils estimated"].isna().all()


def test_results_depend_on_neither_cores_nor_the_other_protocols(usual):
    with cellparts.cores(1):
        again = cellparts.benchmark(mixtures=90, strategy=["one-vs-all", "pairwise"])
    pd.testing.assert_frame_equal(again.metrics.loc[[USUAL]], usual.metrics)
    assert not changed(usual, seed=1).metrics.equals(usual.metrics)


def test_the_downloaded_mixtures_are_the_ones_that_were_estimated(usual):
    mixtures, first = usual.mixtures(), usual.repeats[0].truth.index
    again = cellparts.deconvolve(
        mixtures.take(first), usual.mixer.panel(usual.protocols[0], usual.scenario), "rpc"
    )
    assert mixtures.simulated and list(mixtures.values) == list(usual.truth.index)
    assert np.allclose(again.fractions[usual.truth.columns], usual.scores[USUAL].estimate.loc[first])


def test_the_sweep_says_when_a_type_becomes_measurable(usual):
    sweep = usual.sweep([0.05, 0.25, 0.8])
    pd.testing.assert_frame_equal(sweep.loc[0.25].drop(columns="mean_immune"), usual.metrics)
    rho = sweep["spearman"].xs("CD8 T cells", level="cell_type").to_numpy()
    assert rho[0] < rho[1] < rho[2]
    for least, words in (
        (rho[1], "from an immune cap of 25%"),
        (-1, "at every immune cap tried"),
        (0.99, "not measurable"),
    ):
        assert words in findings.describe_threshold(sweep, USUAL, "CD8 T cells", exact=False, least=least)
    chart = sweep_chart(sweep, USUAL, "spearman", highlight="CD8 T cells", least=0.8, exact=False)
    assert np.allclose(next(line.y for line in chart.figure.data if line.name == "CD8 T cells"), rho)


@pytest.mark.parametrize(
    ("spearman", "words"),
    [
        ([0.95, 0.85, 0.7, 0.5], "measurable up to an immune cap of 20%. At 20%"),
        ([0.5, 0.7, 0.85, 0.95], "measurable from an immune cap of 30%. At 30%"),
        ([0.9, 0.7, 0.9, 0.9], "up to an immune cap of 10% and from an immune cap of 30%"),
        ([0.5, 0.9, 0.9, 0.5], "at an immune cap of 20% to 30%"),
        ([0.7, 0.6, 0.5, 0.4], "not measurable at any immune cap tried. Spearman is at best 0.70, at 10%"),
    ],
)
def test_the_sentence_follows_the_curve_whichever_way_it_runs(spearman, words):
    levels = {"immune_cap": [0.1, 0.2, 0.3, 0.4], "protocol": ["p"], "cell_type": ["Tumour"]}
    figures = {"spearman": spearman, "missing": False, "mean_true": 0.3, "mean_immune": 0.1}
    sweep = pd.DataFrame(figures, pd.MultiIndex.from_product(levels.values(), names=list(levels)))
    assert words in findings.describe_threshold(sweep, "p", "Tumour", exact=False)


def test_a_panel_built_without_some_types_is_tested_without_them():
    panel = cellparts.build_panel("ovary-sim", leave_out=["Tumour", "NK cells"], per_pair=20, assess=False)
    result = cellparts.benchmark(panel=panel, method="nnls", mixtures=20, repeats=1)
    assert set(result.scores["built + nnls"].missing) == {"Tumour", "NK cells"}


def test_noise_raises_the_detection_limit(usual):
    clean, noisy = (changed(usual, noise=noise).limits(["CD8T"]).loc[USUAL] for noise in (0, 0.3))
    assert 0 < clean["detection_limit"].iloc[0] < noisy["detection_limit"].iloc[0]
    assert 0 < clean["background"].iloc[0] < 0.05 and 0 < clean["spillover"].iloc[0] < 0.4
    assert "19 of 20" in findings.describe_limit("CD8", clean.iloc[0])
    assert limits_chart(clean, usual.truth.mean()).figure.data[0].x[0] == clean["detection_limit"].iloc[0]


def test_a_blood_reference_has_no_cap_unless_one_is_asked_for():
    result = cellparts.benchmark(only(*IMMUNE), mixtures=30, repeats=1)
    assert result.scenario.immune_cap is None and result.ranking["spearman"].iloc[0] > 0.9
    with pytest.raises(InputError, match="a sweep needs both"):
        result.sweep()
    with pytest.raises(InputError, match="impossible"):
        changed(result, immune_cap=0.25)


def test_unfamiliar_types_can_be_declared_immune():
    reference = only("Fibroblast", "NK cells", "B cells")
    labels = reference.labels.replace("NK cells", "<b>Killers</b>")
    plain = cellparts.benchmark(reference.values, labels, mixtures=30, repeats=1)
    assert "not counted as immune: <b>Killers</b>" in " ".join(plain.notes)
    declared = changed(plain, immune=("<b>killers</b>",))
    assert (declared.truth["Fibroblast"] >= 0.75).all() and not (plain.truth["Fibroblast"] >= 0.75).all()
    assert "<b>Killers" not in str(truth_chart(declared.scores[USUAL]).figure.to_dict())


def test_bulk_expression_is_a_reference_too():
    result = cellparts.benchmark(ovarian_rna_reference(), method="nnls", mixtures=40, repeats=1)
    assert result.metrics["pearson"].xs("Fibroblast", level="cell_type").iloc[0] > 0.9


def test_a_real_panel_alone_is_tried_on_its_own_profiles_in_sample():
    result = cellparts.benchmark(panel="blood-450k", mixtures=30, noise=0, missing_type="NK")
    assert result.scenario.overlap and result.ranking["missing"].iloc[0] == "NK"


def test_memory_grows_with_the_estimates_and_not_with_the_mixtures(usual):
    peaks = []
    for number in (6000, 18_000):
        tracemalloc.start()
        run_benchmark(
            usual.mixer,
            [replace(usual.protocols[0], method="nnls")],
            replace(usual.scenario, mixtures=number, repeats=1),
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    markers = len(usual.mixer.panel(usual.protocols[0], usual.scenario).features)
    assert peaks[1] - peaks[0] < 12_000 * markers * 8 / 2


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"immune_cap": 25}, "0.25 for 25%"),
        ({"mixtures": 0}, "mixtures must be a whole number"),
        ({"noise": -1}, "noise must be"),
        ({"seed": -1}, "seed must be"),
        ({"missing_type": "liver"}, "no cell type called 'liver'"),
        ({"strategy": "best"}, "no strategy called 'best'"),
        ({"cap": 0.2}, "no benchmark setting called 'cap'"),
        ({"options": {"nu": 1}}, "no option of these methods"),
        ({"reference": "ovary-sim", "panel": "blood-450k"}, "Too little overlap"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(InputError, match=words):
        cellparts.benchmark(**settings)


def test_too_many_mixtures_are_refused_at_once():
    with pytest.raises(LimitError, match="1,000,000,000 mixtures are over the limit"):
        cellparts.benchmark(mixtures=10**9)


def test_the_command_writes_the_library_s_figures_and_the_mixtures(usual, capsys, tmp_path):
    code, out, err = command(capsys, "--mixtures", 90, "--save", tmp_path / "saved")
    table = pd.read_csv(io.StringIO(out), index_col=[0, 1])
    assert code == 0 and "held out" in err and set(table["data"]) == {"simulated"}
    assert np.allclose(table["rmse"], usual.metrics["rmse"], atol=1e-6)
    assert np.allclose(pd.read_csv(tmp_path / "saved" / "simulated_truth.csv", index_col=0), usual.truth)
    assert pd.read_csv(tmp_path / "saved" / "simulated_mixtures.csv", index_col=0).shape == (8000, 90)


def test_the_command_answers_from_a_user_s_own_files(capsys, tmp_path):
    reference = only("Fibroblast", "CD4 T cells", "CD8 T cells")
    reference.values.to_csv(tmp_path / "profiles.csv")
    reference.sheet.to_csv(tmp_path / "labels.csv")
    files = "--reference", tmp_path / "profiles.csv", "--labels", tmp_path / "labels.csv"
    code, out, err = command(capsys, *files, "--mixtures", 40, "--repeats", 1, "--sweep", "--limits")
    table = pd.read_csv(io.StringIO(out))
    assert code == 0 and "CD8 T cells: measurable" in err and "CD8 T cells: detected" in err
    assert set(table.dropna(subset="detection_limit")["immune_cap"]) == {0.25}


def test_the_command_hands_single_cells_to_their_own_benchmark(capsys):
    code, out, _ = command(capsys, "--reference", "pbmc", "--method", "nnls", "--mixtures", 10)
    assert code == 0 and "spearman" in out
    code, _, err = command(capsys, "--reference", "pbmc", "--noise", 0.1)
    assert code == 2 and "do not take --noise" in err


def test_a_cluster_gives_the_same_table(capsys):
    distributed = pytest.importorskip("distributed")
    settings = {
        "n_workers": 1,
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**settings) as cluster:
        remote = command(capsys, "--mixtures", 90, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert remote[:2] == command(capsys, "--mixtures", 90)[:2]


def test_whole_blood_does_not_stand_in_for_the_non_immune_part():
    reference = only(*IMMUNE)
    labels = reference.labels.mask(np.arange(len(reference.labels)) % 4 == 0, "Whole blood")
    result = cellparts.benchmark(reference.values, labels, mixtures=30, repeats=1, without="Whole blood")
    assert set(result.truth) == set(IMMUNE) and result.scenario.immune_cap is None
    assert any(note.startswith("Left out Whole blood") for note in result.notes)


def test_a_type_with_one_donor_stays_in_the_panel_and_out_of_the_mixtures():
    reference = only("Tumour", "Fibroblast", "B cells", "NK cells")
    labels = reference.labels
    reference = reference.take(labels.index[(labels != "NK cells") | ~labels.duplicated()])
    result = cellparts.benchmark(reference, mixtures=30, repeats=1)
    assert "NK cells" not in result.truth
    assert "NK cells" in result.mixer.panel(result.protocols[0], result.scenario).cell_types
    assert any("second donor" in note for note in result.notes)
    assert len(cellparts.train_dtd(reference, features=50, mixtures=100).tables["accuracy"]) == 3


def test_types_that_a_cap_of_zero_leaves_out_are_not_counted_as_failures(usual):
    assert "for 3 of 3 cell types" in findings.headline(changed(usual, immune_cap=0), USUAL)


def test_a_share_that_an_exact_cap_fixes_is_not_called_unmeasurable():
    result = cellparts.benchmark(only("Tumour", "Fibroblast", "B cells"), exact=True, mixtures=60, repeats=1)
    assert np.isnan(result.metrics.loc[(USUAL, "B cells"), "spearman"])
    assert " of 2 cell types" in findings.headline(result, USUAL)
    assert "fixes its share" in findings.describe_threshold(result.sweep([0.2]), USUAL, "B cells", exact=True)
