"""Agreement with the original programs' stored outputs."""

import pytest
from numpy.testing import assert_allclose
from sklearn.svm import NuSVR

import cellparts
from cellparts.core.model import Panel, Samples, Stage

EPIDISH = [
    ("rpc", {}, "rpc", 1e-6),
    ("cp", {}, "cp_inequality", 1e-6),
    ("cp", {"constraint": "equality"}, "cp_equality", 1e-6),
    ("cbs", {}, "cbs", 0.01),
]
ARIC = {"default": {}, "methylation": {"is_methylation": True}, "unknown": {"unknown": True}}


@pytest.fixture
def run(golden):
    """Runs a case's tables exactly as the original was given them."""

    def on(case, method, *, modality="methylation", suffix="", samples=slice(None), **options):
        panel = Panel(name=case, centroids=golden(f"{case}/reference{suffix}.csv.gz"), modality=modality)
        values = golden(f"{case}/mixture{suffix}.csv.gz").loc[:, samples]
        return cellparts.deconvolve(Samples(values=values, modality=modality), panel, method, options=options)

    return on


def agree(ours, expected, tolerance):
    assert_allclose(ours.loc[expected.index, expected.columns], expected, atol=tolerance, rtol=0)


def samples_beyond(ours, expected, tolerance):
    return expected.index[~((ours[expected.columns] - expected).abs() <= tolerance).all(axis=1)]


def use_libsvm(monkeypatch, tolerance):
    def nu_svr(xt, y, cost, nu, start):
        return NuSVR(kernel="linear", nu=nu, tol=tolerance).fit(xt.T, y, sample_weight=cost).coef_[0]

    monkeypatch.setattr("cellparts.core.kernels.interior_point.nu_svr", nu_svr)


@pytest.mark.parametrize("case", ["epidish_liu", "epidish_dummy"])
@pytest.mark.parametrize(("method", "options", "name", "tolerance"), EPIDISH)
def test_epidish(shared, golden, case, method, options, name, tolerance):
    folder = shared / "golden" / case
    result = cellparts.deconvolve(
        folder / "mixture.csv.gz", folder / "reference.csv.gz", method, options=options
    )
    agree(result.fractions, golden(f"{case}/expected_{name}.csv"), tolerance)


@pytest.fixture
def hepidish(golden):
    def on(case, parent, method, options=None, subtypes=slice(None), samples=slice(None)):
        second = golden(f"{case}/reference2.csv.gz").loc[:, subtypes]
        panel = Panel(
            name=case,
            centroids=golden(f"{case}/reference1.csv.gz"),
            modality="methylation",
            second=Stage(parent, Panel(name="second", centroids=second, modality="methylation")),
        )
        return cellparts.deconvolve(
            golden(f"{case}/mixture.csv.gz").loc[:, samples], panel, method, options=options
        ).fractions

    return on


@pytest.mark.parametrize(("method", "options", "name", "tolerance"), EPIDISH)
def test_hepidish(hepidish, golden, method, options, name, tolerance):
    ours = hepidish("hepidish_dummy", "IC", method, options)
    expected = golden(f"hepidish_dummy/expected_{name}.csv")
    assert list(ours) == list(expected)
    agree(ours, expected, tolerance)
    three = hepidish("hepidish_dummy", "IC", method, options, ["B", "NK", "Mono"])
    agree(three, golden(f"hepidish_dummy/expected_{name}_B_NK_Mono.csv"), tolerance)


@pytest.mark.parametrize(("method", "options", "name", "tolerance"), EPIDISH[:3])
def test_hepidish_on_blood(hepidish, golden, method, options, name, tolerance):
    ours = hepidish("hepidish_liu", "Gran", method, options)
    agree(ours, golden(f"hepidish_liu/expected_{name}.csv"), tolerance)


def test_two_stage_cbs_differs_on_blood_only_by_libsvms_early_stop(hepidish, golden, monkeypatch):
    ours, expected = hepidish("hepidish_liu", "Gran", "cbs"), golden("hepidish_liu/expected_cbs.csv")
    apart = samples_beyond(ours, expected, 0.01)
    assert len(apart) <= 3
    use_libsvm(monkeypatch, 1e-3)
    agree(hepidish("hepidish_liu", "Gran", "cbs", samples=apart), expected.loc[apart], 0.01)
    use_libsvm(monkeypatch, 1e-6)
    agree(hepidish("hepidish_liu", "Gran", "cbs", samples=apart), ours.loc[apart], 1e-3)


def test_nnls_gives_cetygo_its_shares(run, golden):
    expected = golden("cetygo_blood/expected.csv").drop(columns=["CETYGO", "nCGmissing"])
    agree(run("cetygo_blood", "nnls").fractions, expected, 1e-6)


@pytest.mark.parametrize("name", ["liu", "purified"])
def test_cibersort(run, golden, name):
    expected = golden(f"cibersort_derived/expected_{name}.csv")
    result = run("cibersort_derived", "cibersort", suffix=f"_{name}")
    agree(result.fractions, expected[result.fractions.columns], 0.02)
    agree(result.diagnostics, expected[["correlation", "rmse"]], 0.001)
    raw = run("cibersort_derived", "cibersort", suffix=f"_{name}", absolute=True, absolute_method="no.sumto1")
    assert_allclose(raw.diagnostics["absolute_score"], expected["raw_sum"], rtol=0.02)


@pytest.mark.parametrize(
    ("case", "setting", "tolerance"),
    [
        ("aric_demo", "default", 0.01),
        ("aric_liu", "default", 0.04),
        ("aric_liu", "methylation", 0.04),
        *[("aric_purified", setting, 0.03) for setting in ARIC],
    ],
)
def test_aric(run, golden, case, setting, tolerance):
    result = run(case, "aric", modality="rna" if case == "aric_demo" else "methylation", **ARIC[setting])
    agree(result.fractions, golden(f"{case}/expected_{setting}.csv"), tolerance)


@pytest.mark.parametrize("setting", ARIC)
def test_aric_with_the_originals_own_svr(run, golden, monkeypatch, setting):
    """Every step but the SVR, on the panel that has no tied markers."""
    use_libsvm(monkeypatch, 1e-3)
    ours = run("aric_purified", "aric", **ARIC[setting]).fractions
    agree(ours, golden(f"aric_purified/expected_{setting}.csv"), 1e-3)


def test_aric_with_unknown_differs_on_blood_as_converged_libsvm_does(run, golden, monkeypatch):
    ours = run("aric_liu", "aric", unknown=True).fractions
    assert len(samples_beyond(ours, golden("aric_liu/expected_unknown.csv"), 0.05)) <= 2
    use_libsvm(monkeypatch, 1e-8)
    agree(ours, run("aric_liu", "aric", unknown=True).fractions, 1e-4)


@pytest.mark.parametrize(("name", "rescale"), [("raw", False), ("rescaled", True)])
def test_refdeconv(run, golden, name, rescale):
    result = run("scdeconv_refdeconv", "refdeconv", modality="rna", rescale=rescale, drop_level_genes=True)
    agree(result.fractions, golden(f"scdeconv_refdeconv/expected_{name}.csv"), 1e-8)
    assert result.unit == ("mrna" if rescale else "scores")


def test_refdeconv_by_default(run, golden):
    result = run("scdeconv_refdeconv", "refdeconv", modality="rna")
    agree(result.fractions, golden("scdeconv_refdeconv/expected_rescaled.csv"), 1e-4)


def test_dwls(run, golden):
    expected = golden("dwls_intestine/expected.csv")
    exponents = expected.pop("j")
    for exponent, rows in expected.groupby(exponents):
        result = run("dwls_intestine", "dwls", modality="rna", samples=rows.index, dampening=exponent)
        agree(result.fractions, rows, 1e-6)
    chosen = run("dwls_intestine", "dwls", modality="rna").diagnostics["dampening"]
    assert (chosen - exponents).abs().median() <= 1
