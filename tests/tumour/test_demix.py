import io

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st

import cellparts
from cellparts.cli import main
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.model import InputError, OverlapError
from cellparts.core.simulate.tumours import log_normal_cohort
from cellparts.core.stats.metrics import rmse
from cellparts.core.tumour.demix.likelihood import Genes

COHORT = log_normal_cohort(800, 20, 12)


def shares(mixed=COHORT.mixed, normals=COHORT.normals, **options):
    return cellparts.purity(mixed, normals, expression=False, **options).shares["tumour"]


def log_error(estimate, truth):
    return np.median(np.abs(np.log2(estimate.to_numpy() / truth.to_numpy())))


def unmatched(mixed, normals):
    logs = np.log(normals.to_numpy())
    moments = logs.mean(axis=1, keepdims=True), logs.std(axis=1, ddof=1, keepdims=True)
    return Genes(mixed.to_numpy(), *(np.broadcast_to(moment, mixed.shape) for moment in moments))


@pytest.mark.parametrize("matched", [False, True])
@pytest.mark.parametrize("with_genes", [False, True])
def test_each_design_finds_shares_and_profiles(matched, with_genes):
    fold = COHORT.tumour.mean(axis=1) / COHORT.normal.mean(axis=1)
    known = COHORT.tumour.loc[[*fold.nsmallest(4).index, *fold.nlargest(4).index]] if with_genes else None
    normals = COHORT.normal.iloc[:, ::-1] if matched else COHORT.normals
    found = cellparts.purity(COHORT.mixed, normals, matched=matched, reference_genes=known)
    share = found.shares["tumour"]
    assert (
        found.design
        == f"{'' if matched else 'un'}matched normals, with{'' if with_genes else 'out'} reference genes"
    )
    assert rmse(share, COHORT.shares) < 0.025
    assert log_error(found.tumour_expression, COHORT.tumour) < 0.2
    assert log_error(found.normal_expression, COHORT.normal) < (0.05 if matched else 0.2)
    np.testing.assert_allclose(
        found.tumour_expression * share + found.normal_expression * (1 - share), COHORT.mixed
    )


def test_a_scale_that_leaves_the_unit_to_the_data_is_accepted():
    normals = pd.read_csv(SAMPLE_DATA / "pbmc_bulk" / "expression.csv.gz", index_col=0)
    mixed = normals * (0.5 + 0.5 * np.random.default_rng(0).lognormal(0, 1, (len(normals), 1)))
    mixed *= 1e6 / mixed.sum()
    found = shares(np.log2(1 + mixed), np.log2(1 + normals), scale="log2")
    np.testing.assert_allclose(found, shares(mixed, normals), atol=0.01)


def test_the_normals_are_read_from_the_same_layer_as_the_tumours():
    def layered(table):
        return AnnData(table.T.iloc[:, ::-1].set_axis(table.index, axis=1), layers={"wanted": table.T})

    found = shares(layered(COHORT.mixed), layered(COHORT.normals), layer="wanted")
    np.testing.assert_allclose(found, shares(), atol=1e-4)


@pytest.mark.parametrize("normal_sheets", [["Sheet1"], ["other", "wanted"]])
def test_a_named_sheet_is_asked_of_the_normals_only_if_they_have_several(tmp_path, normal_sheets):
    for name, table, sheets in (
        ("t", COHORT.mixed, ["other", "wanted"]),
        ("n", COHORT.normals, normal_sheets),
    ):
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as book:
            for sheet in sheets:
                (table[::-1].set_axis(table.index) if sheet == "other" else table).to_excel(
                    book, sheet_name=sheet
                )
    found = shares(tmp_path / "t.xlsx", tmp_path / "n.xlsx", table="wanted")
    np.testing.assert_allclose(found, shares(), atol=1e-4)


def test_normals_by_transcript_are_summed_as_the_tumours_are():
    genes = pd.Series(COHORT.mixed.index, [f"ENST{number:011}" for number in range(len(COHORT.mixed))])
    found = shares(
        COHORT.mixed.set_axis(genes.index), COHORT.normals.set_axis(genes.index), transcripts=genes
    )
    assert rmse(found, COHORT.shares) < 0.03


def test_reference_genes_set_the_scale_and_wrong_units_are_refused():
    raised = log_normal_cohort(400, 20, 12, change=(1.5, 0.1))
    known = raised.tumour.iloc[:10]
    assert (
        rmse(shares(raised.mixed, raised.normals, reference_genes=known, equalise=False), raised.shares)
        < 0.05
    )
    with pytest.raises(InputError, match="units of the normal"):
        shares(raised.mixed, raised.normals, reference_genes=known / 1000, scale="linear")


def test_tumours_that_only_raise_genes_are_scaled_by_likelihood_and_doubted():
    raised = log_normal_cohort(600, 30, 20, change=(2, 0.5))
    mixed = raised.mixed.copy()
    mixed.iloc[200:] = raised.normal.iloc[200:]
    found = cellparts.purity(mixed, raised.normals, expression=False).shares
    assert (found["verdict"] == "check").all()
    assert rmse(found["tumour"], raised.shares) < 0.1


def test_order_and_logs_change_nothing():
    shuffled = COHORT.mixed.sample(frac=1, random_state=0).iloc[:, ::-1]
    pd.testing.assert_series_equal(shares(), shares(), check_exact=True)
    np.testing.assert_allclose(shares(shuffled)[COHORT.mixed.columns], shares(), atol=1e-6)
    np.testing.assert_allclose(
        shares(np.log2(COHORT.mixed + 1), np.log2(COHORT.normals + 1)), shares(), atol=1e-6
    )


def test_uneven_sequencing_depth_gives_shares_of_mrna():
    random = np.random.default_rng(0)
    mixed, normals = (
        table.mul(random.uniform(0.1, 0.3, table.shape[1])).apply(random.poisson)
        for table in (COHORT.mixed, COHORT.normals)
    )
    found = cellparts.purity(mixed, normals)
    assert (mixed == 0).any(axis=None)
    assert rmse(found.shares["tumour"], COHORT.shares * COHORT.tumour.sum() / COHORT.mixed.sum()) < 0.04
    assert (found.tumour_expression >= 0).all(axis=None) and (found.normal_expression >= 0).all(axis=None)


def test_a_foreign_sample_is_flagged():
    mixed = COHORT.mixed.assign(odd=np.random.default_rng(0).permutation(COHORT.mixed.iloc[:, 0]))
    found = cellparts.purity(mixed, COHORT.normals, expression=False).shares
    assert list(found.index[found["verdict"] == "check"]) == ["odd"]
    assert rmse(found["tumour"].drop("odd"), COHORT.shares) < 0.04


@pytest.mark.parametrize(
    ("mixed", "normals", "error", "words"),
    [
        (COHORT.mixed, COHORT.normals.iloc[:, :2], InputError, "2 normal samples"),
        (COHORT.mixed.iloc[:, :1], COHORT.normals, InputError, "1 tumour sample"),
        (COHORT.mixed, COHORT.normals.rename(index="other{}".format), OverlapError, "share 0 genes"),
        (
            COHORT.mixed.apply(lambda row: (row - row.mean()) / row.std(), axis=1),
            COHORT.normals,
            InputError,
            "z-scores",
        ),
        (COHORT.normal, COHORT.normals, InputError, "no tumour to measure"),
    ],
)
def test_bad_input_names_its_cause(mixed, normals, error, words):
    with pytest.raises(error, match=words):
        shares(mixed, normals)


def test_the_command_pairs_by_the_sheet(tmp_path, capsys):
    normals = COHORT.normal.add_suffix("-n")
    sheet = pd.DataFrame(
        {"tissue": ["Tumour"] * 20 + ["Normal"] * 20, "who": [f"p{n}" for n in range(20)] * 2},
        pd.Index([*COHORT.mixed, *normals], name="sample"),
    )
    COHORT.mixed.join(normals).to_csv(tmp_path / "all.csv")
    sheet.sample(frac=1, random_state=0).to_csv(tmp_path / "sheet.csv")
    options = ["--normal-group", "tissue=normal", "--patient", "who", "--save-normal", f"{tmp_path}/n.csv"]
    with pytest.raises(SystemExit) as exit:
        main(["purity", f"{tmp_path}/all.csv", "--sheet", f"{tmp_path}/sheet.csv", *options])
    assert exit.value.code == 0
    written = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="sample")
    np.testing.assert_allclose(written["tumour"], shares(normals=COHORT.normal, matched=True), atol=1e-6)
    assert log_error(pd.read_csv(tmp_path / "n.csv", index_col=0)[COHORT.mixed.columns], COHORT.normal) < 0.05


@given(st.floats(0.1, 0.9), st.floats(-2, 2), st.floats(0.05, 0.4), st.integers(0, 99))
def test_the_likelihood_is_the_integral(share, change, normal_sd, seed):
    random = np.random.default_rng(seed)
    y = share * np.exp(random.normal(change, 0.5, 30)) + (1 - share) * np.exp(random.normal(0, normal_sd, 30))
    mean, sd, total = Genes(y[None], np.zeros((1, 30)), np.full((1, 30), normal_sd)).fit(np.full(30, share))[
        0
    ]
    u = np.linspace(-20, 20, 40_001)[:, None]
    tumour = (np.log(y / share) - np.logaddexp(0, -u) - mean) / sd
    normal = (np.log(y / (1 - share)) - np.logaddexp(0, u)) / normal_sd
    exact = np.log(np.exp(-(tumour**2 + normal**2) / 2).sum(axis=0) * 0.001 / (sd * normal_sd)).sum()
    assert total == pytest.approx(exact, abs=0.05)


def test_demixt_golden(golden):
    mixed, normals, truth, expected, genes, tumour = (
        golden(f"demixt_2comp/{name}")
        for name in (
            "mixture.csv.gz",
            "normal.csv.gz",
            "truth.csv",
            "expected_pi.csv",
            "expected_mu_sigma.csv",
            "expected_tumour_expression.csv.gz",
        )
    )
    ours, theirs = shares(mixed, normals), expected["PiT"].to_numpy()
    assert np.abs(ours - theirs).max() < 0.06
    assert rmse(ours, truth["PiT"]) < rmse(theirs, truth["PiT"])
    kept, logs = unmatched(mixed.loc[genes.index], normals.loc[genes.index]), genes * np.log(2)
    gaps = np.abs(kept.fit(theirs)[:, :2] - logs[["MuT", "SigmaT"]].to_numpy()) / np.log(2)
    assert (np.quantile(gaps, 0.75, axis=0) < 1e-3).all()
    split = kept.split(theirs, logs["MuT"].to_numpy(), logs["SigmaT"].to_numpy())
    assert np.mean(np.abs(split / tumour.to_numpy() - 1) < 1e-5) > 0.99


def test_normal_samples_of_two_kinds_are_not_taken_for_tumours():
    rng = np.random.default_rng(0)
    kinds = rng.lognormal(6, 1, (2000, 1)) * rng.lognormal(0, 0.25, (2000, 2))
    values = pd.DataFrame(np.tile(kinds, 12) * rng.lognormal(0, 0.03, (2000, 24)))
    values = values.add_prefix("s").add_prefix("g", axis=0)
    with pytest.raises(InputError, match="do not differ"):
        cellparts.purity(values.iloc[:, :12], values.iloc[:, 12:], expression=False)
    values["s0"] *= 0.5 + 0.5 * rng.lognormal(0, 1.5, 2000)
    shares = cellparts.purity(values.iloc[:, :12], values.iloc[:, 12:], expression=False).shares
    assert shares["tumour"].idxmax() == "s0"


def test_several_groups_can_be_the_normals():
    both = pd.concat([COHORT.mixed, COHORT.normals], axis=1)
    sheet = pd.DataFrame({"kind": "tumour"}, both.columns.rename("sample"))
    sheet.loc[COHORT.normals.columns, "kind"] = ["healthy", "adjacent"] * (COHORT.normals.shape[1] // 2)
    for groups in ("kind=healthy,adjacent", ["kind=healthy", "kind=adjacent"]):
        assert np.allclose(shares(both, None, sheet=sheet, normal_group=groups), shares())


def test_a_difference_without_a_sign_of_tumour_is_not_ok():
    named = ["MKI67", "TOP2A", "CDK1", "PTPRC", "CD52", "LCP1"]

    def verdicts(names, division):
        mixed, normals = (
            pd.concat([table, pd.DataFrame(level, names, table.columns)])
            for table, level in ((COHORT.mixed, 50.0), (COHORT.normals, 50.0))
        )
        mixed.loc[names[:3]] *= division
        found = cellparts.purity(mixed, normals, expression=False)
        assert any("mRNA that differs from the normal" in note for note in found.notes)
        return set(found.shares["verdict"][found.shares["tumour"] > 0.1])

    assert verdicts(named[:3], division=5) == {"ok"}
    assert verdicts(named[:3], division=1) == {"check"}
    assert verdicts(named, division=1) == {"unreliable"}


def test_healthy_blood_is_not_called_tumour(shared):
    blood = cellparts.read_samples(shared / "data/rna/bulk_pbmc_hoek/expression.csv.gz")
    names = blood.values.columns
    found = cellparts.purity(blood.take(names[:4]), blood.take(names[4:]), expression=False)
    assert set(found.shares["verdict"]) == {"unreliable"}


def test_the_share_of_cells_stands_beside_demix_once_it_is_downloaded(shared, mirror):
    folder = shared / "data/rna/tumours_lung"
    samples = cellparts.read_samples(folder / "expression.csv.gz", sheet=folder / "samples.csv")
    demix = cellparts.purity(samples, normal_group="group=normal", tissue="lung", expression=False)
    assert "cellparts panel fetch tumour-rna" in demix.notes[-1]
    cellparts.fetch("tumour-rna")
    found = cellparts.purity(samples, normal_group="group=normal", tissue="lung", expression=False).shares
    assert set(found["verdict"]) == {"ok"}
    assert found["cells"].mean() == pytest.approx(0.44, abs=0.06)  # what DNA says
    assert found["tumour"].mean() > found["cells"].mean() + 0.2
