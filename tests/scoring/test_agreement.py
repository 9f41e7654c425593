from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.figures.agreement import cluster_chart


@pytest.mark.parametrize(("spread", "shift", "by"), [(0.3, 0.001, "patient"), (0.01, 0.4, "protocol")])
def test_the_clustering_is_put_in_words_and_its_strips_are_named(spread, shift, by):
    rng = np.random.default_rng(0)
    panel = pd.DataFrame(rng.random((300, 3)), columns=["Tumour", "Fib", "B"]).rename(index="cg{:08}".format)
    tumour = 0.1 + np.linspace(0, spread, 8)

    def estimated(tumour, method):
        bulk = panel @ np.array([tumour, 0.9 - tumour, np.full(8, 0.1)])
        return cellparts.deconvolve(bulk.add_prefix("s"), panel, method)

    found = cellparts.compare({"one": estimated(tumour, "cp"), "two": estimated(tumour + shift, "nnls")})
    assert f"mainly by {by}" in found.describe_clusters()
    assert cluster_chart(found).figure.layout.yaxis2.ticktext == ("one", "two")


def test_samples_to_check_are_counted_and_marked_in_the_tables():
    cohort, _ = cellparts.ovarian_cohort()
    plain = cellparts.deconvolve(cohort.take(cohort.sheet.index[:3]), "ovary-sim", "nnls")
    doubted, trusted = (
        replace(plain, diagnostics=plain.diagnostics.assign(verdict=[first, "ok", "ok"]))
        for first in ("check", "ok")
    )
    found = cellparts.compare({"trusted": trusted, "doubted": doubted})
    assert found.tables["Means"]["to check"].to_dict() == {"trusted": 0, "doubted": 1}
    assert found.tables["All"].query("verdict == 'check'").index.tolist() == [("doubted", "sim-01")]
    assert "1 under doubted" in " ".join(found.findings)


def test_a_protocol_with_no_reliable_sample_is_named_and_the_others_are_compared():
    cohort, _ = cellparts.ovarian_cohort()
    plain = cellparts.deconvolve(cohort.take(cohort.sheet.index[:3]), "ovary-sim", "nnls")
    unfit = replace(plain, diagnostics=plain.diagnostics.assign(verdict="unreliable"))
    found = cellparts.compare({"one": plain, "unfit": unfit, "two": plain})
    assert list(found.means.index) == ["one", "two"] and len(found.verdicts) == 3
    assert "no sample is reliable under it: unfit" in " ".join(found.findings)
    with pytest.raises(cellparts.InputError, match="reliable under unfit"):
        cellparts.compare({"one": plain, "unfit": unfit})
