import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cellparts
from cellparts.core.methods.wrpc import promoter_betas
from cellparts.core.model import OverlapError, Panel, Samples
from cellparts.core.panels.episcore import Promoters


def test_it_matches_episcore_and_refuses_where_that_does(shared, mirror, golden):
    betas = cellparts.read_samples(shared / "data/methylation/tumours_kidney/betas.csv.gz")
    lung = cellparts.load_panel(cellparts.fetch("episcore-lung").name)
    expected = golden("episcore_lung/expected_gene_betas.csv.gz").rename(index=str)
    genes = promoter_betas(betas.values, Promoters.of(lung).promoters)
    assert_allclose(genes, expected.loc[genes.index], atol=1e-6)
    for name, weighted in [("expected", True), ("expected_unweighted", False)]:
        expected = golden(f"episcore_lung/{name}.csv.gz")
        found = cellparts.deconvolve(betas, lung, options={"weighted": weighted}).fractions
        assert_allclose(found[expected.columns], expected, atol=1e-6, rtol=0)
    with pytest.raises(OverlapError, match="promoter probes for 5 of"):
        cellparts.deconvolve(betas, cellparts.fetch("episcore-kidney").name)


def test_it_recovers_a_mixture_from_upstream_probes_and_rejects_noise():
    random = np.random.default_rng(0)
    genes = pd.DataFrame(random.random((60, 3)), columns=["Epi", "Fib", "IC"])
    probes = pd.DataFrame({"gene": np.repeat(genes.index, 2), "upstream": [True, False] * 60, "weight": 0.8})
    probes.index = [f"cg{number:08}" for number in range(120)]
    centroids = genes.loc[probes["gene"]].set_axis(probes.index)
    panel = Panel(name="toy", centroids=centroids, modality="methylation", kind="model", method="wrpc")
    mixed = (centroids @ [0.6, 0.3, 0.1]).where(probes["upstream"], 0.99)
    values = pd.DataFrame({"mixed": mixed, "noise": random.random(120)})
    samples = Samples(values=values, modality="methylation")
    result = cellparts.deconvolve(samples, panel.with_tables(Promoters(promoters=probes)))
    assert_allclose(result.fractions.loc["mixed"], [0.6, 0.3, 0.1], atol=1e-6)
    assert result.diagnostics["verdict"].eq("ok").tolist() == [True, False]
