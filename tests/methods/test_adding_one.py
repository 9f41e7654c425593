import sys

import pandas as pd

import cellparts
from cellparts.core import methods

EVEN_SPLIT = """
import numpy as np

from ..model import Fit, Method


def solve(problem):
    types = problem.x.shape[1]
    return Fit(fractions=np.full((len(problem.y), types), 1 / types))


METHOD = Method(name="even-split", title="Even", summary="Equal shares.", citation="None", solve=solve)
"""


def test_one_new_file_is_a_method_of_the_pipeline_the_menus_and_the_benchmark(tmp_path, monkeypatch, request):
    (tmp_path / "even_split.py").write_text(EVEN_SPLIT)
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    request.addfinalizer(lambda: sys.modules.pop(f"{methods.__name__}.even_split", None))
    panel = cellparts.load_panel("blood-450k")
    samples = pd.DataFrame({"a": panel.centroids.mean(axis=1)})

    result = cellparts.deconvolve(samples, panel, "even-split")
    assert set(result.fractions.loc["a"]) == {1 / 6} and result.diagnostics.loc["a", "verdict"] == "ok"
    assert "even-split" in [method.name for method in cellparts.methods(panel)]
    ranking = cellparts.benchmark(panel=panel, method=["even-split", "nnls"], mixtures=20).ranking
    assert list(ranking.index) == ["blood-450k + nnls", "blood-450k + even-split"]
