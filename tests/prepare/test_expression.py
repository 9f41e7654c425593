import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellparts
from cellparts.core.model import InputError
from cellparts.core.prepare.expression import per_million, prepare_expression
from cellparts.core.prepare.rna_scale import RnaScale
from cellparts.core.simulate.pseudobulk import pseudobulks

LOGS = {
    "log2(x + 1)": lambda x: np.log2(x + 1),
    "log2(x + 0.001)": lambda x: np.log2(x + 0.001),
    "ln(x + 1)": np.log1p,
    "log10(x + 1)": lambda x: np.log10(x + 1),
}


def divided(result):
    return any(note.startswith("Divided") for note in result.notes)


@pytest.mark.parametrize("form", LOGS)
def test_each_usual_log_gives_the_linear_answer(tpm, blood_rna, form):
    result = cellparts.deconvolve(LOGS[form](tpm).round(5), "til10")
    pd.testing.assert_frame_equal(result.fractions, blood_rna.fractions, atol=1e-3)
    assert any(form in note for note in result.notes)


@pytest.mark.parametrize("form", ["log2(x + 1)", "ln(x + 1)"])
def test_logged_counts_come_back_as_counts(reads, genes, form):
    values, unit, _ = prepare_expression(LOGS[form](reads), genes)
    assert unit.name == form.split("(")[0] + "-counts"
    np.testing.assert_allclose(values, reads, rtol=1e-9, atol=1e-9)


def test_logs_without_silent_genes_are_no_array(blood_rna, genes):
    expressed = blood_rna.samples.values[blood_rna.samples.values.min(axis=1) > 0.1]
    values, unit, _ = prepare_expression(np.log2(expressed + 1), genes)
    assert unit.name == "log2-tpm"
    np.testing.assert_allclose(values, expressed)


def test_a_blank_id_and_array_logs_are_both_reported(genes):
    logs = pd.DataFrame(
        {"a": [4.2, 9.5, 13.9, 7.1], "b": [4.0, 8.8, 14.0, 6.6]}, ["CD4", np.nan, "ACTB", "CD19"]
    )
    values, unit, notes = prepare_expression(logs, genes)
    assert (unit.name, values.loc["ACTB", "b"]) == ("array", 2**14)
    assert "from 4 to 14, as log2(x)" in notes[0]
    assert "1 row with a blank identifier" in notes[1]


def test_repeats_are_summed_after_undoing_the_log(genes):
    logs = pd.DataFrame({"a": np.log2([1, 4, 8, 1024])}, ["CD4", "VSIR", "C10orf54", "ACTB"])
    assert prepare_expression(logs, genes, RnaScale.named("log2"))[0].loc["VSIR", "a"] == pytest.approx(3 + 7)


@pytest.mark.parametrize("axis", [0, 1])
def test_z_scores_are_refused(tpm, axis):
    logs = np.log2(tpm[tpm.min(axis=1) > 0] + 1)
    z = logs.sub(logs.mean(axis=axis), axis=1 - axis).div(logs.std(axis=axis), axis=1 - axis)
    for table in (z, z.iloc[:, :1]):
        with pytest.raises(InputError, match="z-scores"):
            cellparts.deconvolve(table, "til10")


@given(st.integers(0, 1000))
def test_small_linear_values_are_not_taken_for_logs(genes, seed):
    values = pd.DataFrame(np.random.default_rng(seed).lognormal(0, 1.5, (400, 4))).add_prefix("row ", axis=0)
    values *= 20 / values.max(axis=None)
    np.testing.assert_array_equal(prepare_expression(values, genes)[0], values)


def test_the_scale_can_be_overridden(tpm, genes):
    logs = np.log2(tpm + 1)
    assert prepare_expression(logs, genes, RnaScale.named("linear"))[0].max(axis=None) == logs.max(axis=None)
    with pytest.raises(InputError, match="cannot be log2"):
        prepare_expression(tpm, genes, RnaScale.named("log2"))
    with pytest.raises(InputError, match="Choose from"):
        prepare_expression(tpm, genes, RnaScale.named("furlongs"))


def test_the_input_is_left_alone(tpm, genes):
    logs = np.log2(tpm + 1)
    prepare_expression(logs, genes)
    pd.testing.assert_frame_equal(logs, np.log2(tpm + 1))


@pytest.mark.parametrize("form", [lambda counts: counts, per_million], ids=["counts", "cpm"])
def test_read_counts_give_the_answer_of_their_tpm(reads, blood_rna, form):
    result = cellparts.deconvolve(form(reads), "til10")
    assert divided(result)
    pd.testing.assert_frame_equal(result.fractions, blood_rna.fractions, atol=0.02)


def test_counts_are_divided_for_an_imported_tpm_signature_but_not_for_one_of_counts(reads, genes):
    signature = cellparts.load_panel("til10").centroids
    of_counts = signature.mul(genes.lengths.reindex(signature.index), axis=0).dropna()
    assert divided(cellparts.deconvolve(reads, signature, "nnls"))
    assert not divided(cellparts.deconvolve(reads, of_counts, "nnls"))


def test_rounded_tpm_is_not_taken_for_reads(tpm):
    assert not divided(cellparts.deconvolve(tpm.round(), "til10"))


def test_summed_umis_are_not_divided_by_length(lung, lung_benchmark):
    mixed = pseudobulks(lung, lung_benchmark.truth.head(5)).samples.values
    whole = cellparts.deconvolve((3 * mixed).round(), lung_benchmark.panel, "nnls")
    assert whole.samples.rna_unit == "counts"
    assert not divided(whole)
    exact = cellparts.deconvolve(mixed, lung_benchmark.panel, "nnls")
    pd.testing.assert_frame_equal(whole.fractions, exact.fractions, atol=0.005)


def test_ensembl_ids_give_the_answer_of_their_symbols(blood_rna, genes):
    ids = genes.symbols[genes.symbols.index.str.startswith("ENSG")].drop_duplicates()
    values = blood_rna.samples.values.rename(dict(zip(ids, ids.index + ".7", strict=True)))
    pd.testing.assert_frame_equal(cellparts.deconvolve(values, "til10").fractions, blood_rna.fractions)


def test_real_blood_is_trusted_and_random_or_shuffled_values_are_not(tpm, blood_rna):
    random = np.random.default_rng(0)
    fakes = {f"shuffled {n}": random.permutation(tpm.iloc[:, 0]) for n in range(20)}
    fakes |= {f"uniform {n}": random.uniform(0, 100, len(tpm)) for n in range(20)}
    verdicts = cellparts.deconvolve(pd.DataFrame(fakes, tpm.index), "til10").diagnostics["verdict"]
    assert set(verdicts) == {"unreliable"}
    assert set(blood_rna.diagnostics["verdict"]) == {"ok"}


@pytest.mark.parametrize(
    ("case", "expected", "method", "options", "tolerance"),
    [
        (
            "scdeconv_refdeconv",
            "expected_raw",
            "refdeconv",
            {"rescale": False, "drop_level_genes": True},
            1e-8,
        ),
        ("scdeconv_refdeconv", "expected_rescaled", "refdeconv", {"drop_level_genes": True}, 1e-8),
        ("aric_demo", "expected_default", "aric", {}, 0.01),
    ],
)
def test_preparation_leaves_the_golden_cases_alone(golden, case, expected, method, options, tolerance):
    tables = (golden(f"{case}/{name}.csv.gz") for name in ("mixture", "reference"))
    found = cellparts.deconvolve(*tables, method, options=options).fractions
    np.testing.assert_allclose(found, golden(f"{case}/{expected}.csv")[found.columns], atol=tolerance)


def test_real_read_counts_land_near_their_tpm(shared):
    folder = shared / "data/rna/bulk_pbmc_finotello"
    counts, tpm = (
        cellparts.deconvolve(folder / f"{name}.csv.gz", "til10") for name in ("counts", "expression")
    )
    assert divided(counts)
    assert (counts.fractions - tpm.fractions).abs().mean(axis=None) < 0.05


def shares(values, panel="til10", method=None):
    return cellparts.deconvolve(values, panel, method).fractions


@pytest.mark.parametrize("method", ["quantiseq", "cp"])
def test_a_sample_gets_one_answer_alone_and_among_a_thousand(reads, genes, method):
    markers = cellparts.load_panel("til10").features
    few = reads[reads.index.isin(markers) | reads.index.isin(genes.coding[:10_000])]
    crowd = few.iloc[:, np.arange(1001) % 3].set_axis(range(1001), axis=1)
    np.testing.assert_allclose(
        shares(crowd, method=method)[-1:], shares(crowd[[1000]], method=method), atol=1e-9
    )


def test_counts_tpm_and_logs_in_one_table_each_keep_their_answer(reads, blood_rna):
    tpm = blood_rna.samples.values.loc[reads.index]
    columns = [reads.iloc[:, 0], np.log2(tpm.iloc[:, 1] + 1), tpm.iloc[:, 2]]
    together = shares(pd.concat(columns, axis=1))
    np.testing.assert_allclose(together, pd.concat(map(shares, columns)), atol=0.005)
    np.testing.assert_allclose(together, blood_rna.fractions, atol=0.02)


def test_genes_that_only_another_file_has_change_nothing(tpm):
    panel = cellparts.build_cell_panel("pbmc")
    short, long = tpm.iloc[::2, [0]], tpm.iloc[:, [1]]
    np.testing.assert_allclose(shares([short, long], panel, "cp")[:1], shares(short, panel, "cp"), atol=1e-9)


@pytest.mark.parametrize(
    "logs",
    [lambda counts: np.log2((counts + 0.5) / counts.sum() * 1e6), lambda counts: np.log2(counts)],
    ids=["voom", "no pseudo-count"],
)
def test_other_logs_of_counts_come_back_whole(reads, genes, logs):
    uneven = reads * [1, 2, 5]
    with np.errstate(divide="ignore"):
        values, unit, _ = prepare_expression(logs(uneven), genes)
    assert unit.family == "counts"
    np.testing.assert_allclose(per_million(values), per_million(uneven), atol=1e-6)


def test_counts_of_the_markers_alone_are_doubted(reads):
    markers = reads[reads.index.isin(cellparts.load_panel("til10").features)]
    diagnostics = cellparts.deconvolve(markers, "til10").diagnostics
    assert diagnostics["reason"].str.contains("cannot be made into TPM").all()


@pytest.mark.parametrize("form", [lambda counts: counts, per_million], ids=["counts", "cpm"])
def test_real_counts_with_a_weak_length_trend_are_divided_alone_too(shared, form):
    counts = pd.read_csv(shared / "data/rna/bulk_pbmc_finotello/counts.csv.gz", index_col=0)
    alone = pd.concat(shares(column) for _, column in form(counts).items())
    np.testing.assert_allclose(alone, shares(counts), atol=1e-6)
