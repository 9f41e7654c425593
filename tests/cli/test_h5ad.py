import pandas as pd
from anndata import read_h5ad

import cellparts


def test_h5ad_goes_in_and_comes_out(blood_mixtures, cli, tmp_path):
    betas = blood_mixtures[0]
    samples = cellparts.read_samples(betas, sheet=pd.Series(["a", "b"] * 6, betas.columns))
    samples.to_anndata().write_h5ad(given := tmp_path / "in.h5ad")
    out, checks = tmp_path / "out.h5ad", tmp_path / "checks.h5ad"
    assert cli("deconvolve", given, "--panel", "blood-450k", "-o", out, "--diagnostics", checks)[0] == 0
    expected = cellparts.deconvolve(betas, "blood-450k").fractions
    assert read_h5ad(out).to_df().to_dict() == expected.to_dict()
    assert "error" in read_h5ad(checks).var_names
    assert cli("groups", out, "--by", "group")[0] == 0
