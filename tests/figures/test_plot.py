"""Charts as the library gives them."""

import importlib
import pkgutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core import figures
from cellparts.core.explore.composition import caveats, headline, view
from cellparts.core.figures.agreement import cluster_chart, means_chart
from cellparts.core.model.labels import type_colours
from cellparts.core.model.tree import TREE

LONG = ["High-grade serous ovarian carcinoma, platinum resistant", "Benign serous cystadenoma (control)"]


@pytest.fixture
def result(blood, blood_mixtures):
    betas = blood_mixtures[0].add_prefix("Hospital_North_2024_biopsy_").add_suffix("_left_ovary_run7")
    return cellparts.deconvolve(betas, blood, "nnls", sheet=pd.Series(LONG * 6, betas.columns, name="group"))


def test_every_chart_is_in_the_library():
    modules = [
        importlib.import_module(f".{it.name}", figures.__name__)
        for it in pkgutil.iter_modules(figures.__path__)
    ]
    charts = {
        it
        for module in modules
        for name, it in vars(module).items()
        if name.endswith("_chart") and name[0] != "_"
    }
    offered = {getattr(it, "__wrapped__", it) for it in vars(cellparts.plot).values() if callable(it)}
    assert [chart.__name__ for chart in charts - offered] == []


def test_a_figure_holds_the_shares_and_can_be_changed(result):
    figure = cellparts.plot.composition(result, by="group", sort="").update_layout(template="simple_white")
    assert "Plotly.newPlot" in figure.to_html(include_plotlyjs=False)
    [cells] = figure.select_traces({"name": "NK cells"})
    np.testing.assert_allclose(sorted(cells.y), sorted(result.fractions["NK"]), atol=1e-6)


def test_long_names_stay_whole_or_keep_what_tells_them_apart(result):
    layout = cellparts.plot.composition(result, by="group").layout
    assert {text[3:-4].replace("<br>", " ") for text in layout.xaxis2.ticktext} == set(LONG)
    assert sorted(layout.xaxis.ticktext)[:2] == ["…S00…", "…S01…"]


@pytest.mark.parametrize(
    ("pattern", "first"),
    [
        ("TCGA-AL-34{0:02}-01A-01D-1{0:02}1-0{1}", "TCGA-AL-3400-01A…"),
        ("TCGA-AL-3466-01A-01D-11{0:02}-05", "…1100…"),
        ("{1}_north_hospital_biopsy_{0:02}_left_ovary_run{1}", "0_north_hospital_biopsy_00_left_ovary_run0"),
    ],
)
def test_shortened_names_stay_distinct(blood, blood_mixtures, pattern, first):
    names = [pattern.format(number, number % 2) for number in range(12)]
    result = cellparts.deconvolve(blood_mixtures[0].set_axis(names, axis=1), blood, "nnls")
    ticks = cellparts.plot.composition(result, sort="").layout.xaxis.ticktext
    assert ticks[0] == first and len(set(ticks)) == 12


def test_bars_that_stop_short_are_explained(result):
    whole = replace(result, fractions=result.fractions.div(result.fractions.sum(axis=1), axis=0))
    short = replace(whole, fractions=whole.fractions.mul([0.8, 0.9] * 6, axis=0))
    assert "add up to 80% to 90%" in " ".join(caveats(short, view(short)))
    assert "add up" not in " ".join(caveats(whole, view(whole)) + caveats(short, view(short, "immune")))


def test_a_protocol_whose_bar_stops_short_says_so(result):
    whole = replace(result, fractions=result.fractions.div(result.fractions.sum(axis=1), axis=0))
    found = cellparts.compare({"whole": whole, "short": replace(whole, fractions=whole.fractions * 0.9)})
    assert list(means_chart(found).figure.data[0].y) == ["whole", "short<br><i>total left free: 90%</i>"]


def test_groups_that_hardly_differ_stay_pale_in_a_heat_map(result):
    scores = pd.DataFrame(
        {"alike": np.repeat(np.arange(6.0), 2) + [0, 0.1] * 6, "apart": [0, 5.0] * 6}, result.sheet.index
    )
    alike, apart = np.abs(
        cellparts.plot.group_means(replace(result, fractions=scores, unit="scores"), "group").data[0].z
    )
    assert alike.max() < 0.05 and apart.min() > 0.95


def test_each_of_many_scores_has_room_for_its_name(result):
    scores = pd.DataFrame(np.random.default_rng(0).random((12, 64)), result.sheet.index).add_prefix("type ")
    layout = cellparts.plot.composition(replace(result, fractions=scores, unit="scores")).layout
    assert layout.height > 64 * 15 and layout.yaxis.dtick == 1


def test_the_usual_immune_types_differ_plainly_in_colour():
    usual = ["b", "cd4", "cd8", "nk", "monocyte", "neutrophil", "eosinophil"]
    colours = [list(bytes.fromhex(it[1:])) for it in type_colours(TREE[key].label for key in usual).values()]
    assert min(np.linalg.norm(np.subtract(*pair)) for pair in combinations(colours, 2)) > 65


def test_types_to_ignore_are_grey_and_give_no_headline(result):
    named = headline(result, view(result), "group")
    ignored = tuple(name for name in result.fractions if name != "NK")
    marked = replace(result, ignored_types=ignored)
    shown = view(marked)
    assert "NK cells" in headline(marked, shown, "group") and "NK cells" not in named
    assert (
        len({shown.colours[name] for name in shown.ignored}) == 1 and "In grey" in caveats(marked, shown)[0]
    )
    assert view(marked, "main").ignored == ()


def test_samples_to_check_are_marked_when_protocols_are_compared(result):
    doubted = replace(result, diagnostics=result.diagnostics.assign(verdict=["check"] * 3 + ["ok"] * 9))
    found = cellparts.compare({"first": result, "second": doubted})
    means, clusters = means_chart(found), cluster_chart(found)
    assert "3 to check" in means.figure.data[0].y[1] and list(means.table["to check"]) == [0, 3]
    [marks] = clusters.figure.select_traces({"name": "To check"})
    assert len(marks.x) == (clusters.table["verdict"] == "check").sum() == 3


def test_a_cohort_is_placed_on_the_same_axes_or_refused(blood, blood_mixtures):
    samples = cellparts.read_samples(blood_mixtures[0])
    half = cellparts.pca(blood, samples=replace(samples, values=samples.values.iloc[::2]))
    pd.testing.assert_frame_equal(half.points, cellparts.pca(blood).points)
    with pytest.raises(cellparts.InputError, match="shares 21 features"):
        cellparts.pca(blood, samples=replace(samples, values=samples.values.iloc[:21]))
