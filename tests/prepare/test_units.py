"""One file has one unit: told by evidence, obeyed when stated, and asked for when it matters."""

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.model import ChoiceError, InputError
from cellparts.core.prepare.expression import per_million
from cellparts.core.prepare.rna_scale import RNA_SCALES, RnaScale


@pytest.fixture(scope="module")
def til10():
    return cellparts.load_panel("til10")


@pytest.fixture(scope="module")
def of_counts(reads, til10):
    return cellparts.deconvolve(reads, til10, scale="counts").fractions


@pytest.fixture(scope="module")
def arrays(reads, genes):
    """Log2 intensities over a background, from probes that happen to favour long genes."""
    coding = reads[reads.index.isin(genes.coding)]
    return np.log2(per_million(coding) + np.random.default_rng(0).lognormal(3, 0.3, coding.shape)).round(3)


def expressed(counts, least=1):
    return counts[per_million(counts).mean(axis=1) > least]


def stabilised(counts, dispersion=0.08, extra=3):
    """DESeq2's parametric transformation."""
    q = dispersion * counts / (counts.sum() / counts.sum().mean())
    return np.log2((1 + extra + 2 * q + 2 * np.sqrt(q * (1 + extra + q))) / (4 * dispersion))


FORMS = {
    "cpm": lambda counts: per_million(expressed(counts)).round(2),
    "vst": lambda counts: stabilised(counts).round(3),
    "log2-counts": lambda counts: np.log2(counts + 4).round(4),
    "log2-cpm": lambda counts: np.log2(per_million(expressed(counts) + 0.5)).round(3),
}


@pytest.mark.parametrize("scale", FORMS)
def test_what_is_made_of_counts_gives_the_answer_of_counts(scale, reads, til10, of_counts):
    values = FORMS[scale](reads)
    for stated in None, scale:
        result = cellparts.deconvolve(values, til10, scale=stated)
        assert result.samples.scale == scale
        assert result.notes[0].startswith(f"Read the values as {result.samples.reading}")
        np.testing.assert_allclose(result.fractions, of_counts, atol=0.025)


def test_variance_stabilising_is_undone_exactly(reads):
    found = cellparts.read_samples(stabilised(reads)).values
    np.testing.assert_allclose(per_million(found), per_million(reads), atol=1e-6)


@pytest.mark.parametrize("form", [lambda logs: logs, np.exp2], ids=["logs", "linear"])
def test_arrays_are_not_divided_by_length(form, arrays, til10):
    result = cellparts.deconvolve(form(arrays), til10)
    assert (result.samples.scale, result.samples.other_scales) == ("array", ())
    assert not any("gene length" in note for note in result.notes)
    np.testing.assert_allclose(result.samples.values, np.exp2(arrays))
    stated = cellparts.deconvolve(form(arrays), til10, scale="array")
    pd.testing.assert_frame_equal(stated.fractions, result.fractions)


def test_a_stated_unit_holds_for_every_sample_whatever_it_looks_like(tpm, reads, til10):
    def divided(values, scale):
        return any("Divided" in note for note in cellparts.deconvolve(values, til10, scale=scale).notes)

    assert divided(tpm, "counts") and not divided(reads, "tpm") and not divided(reads, "umi")


def test_replicates_with_a_weak_and_a_strong_trend_are_treated_alike(reads, genes, til10):
    lengths = genes.lengths[reads.index] / 4400
    tilt = lengths.where(~reads.index.isin(til10.features), 1) ** -0.6
    first = reads.iloc[:, 0]
    replicates = pd.DataFrame({"a": first, "b": first, "degraded": first * tilt}).round()
    shares = cellparts.deconvolve(replicates, til10, "nnls").fractions
    np.testing.assert_allclose(shares.loc["degraded"], shares.loc["a"], atol=1e-6)


@pytest.fixture(scope="module")
def halfway(blood_rna, genes):
    """Values whose trend with length lies between that of TPM and that of counts."""
    values = blood_rna.samples.values
    return per_million(values.mul(genes.lengths.reindex(values.index) ** 0.37, axis=0).dropna())


def test_a_unit_in_doubt_is_asked_for_where_it_changes_the_answer(halfway, til10, cli, tmp_path):
    with pytest.raises(ChoiceError, match="changes a share by up to") as question:
        cellparts.deconvolve(halfway, til10)
    assert (question.value.argument, sorted(question.value.choices)) == ("scale", ["cpm", "tpm"])
    read = cellparts.read_samples(halfway)
    for choice in question.value.choices:
        answers = (cellparts.deconvolve(it, til10, scale=choice).fractions for it in (halfway, read))
        pd.testing.assert_frame_equal(*answers)
    halfway.to_parquet(tmp_path / "x.parquet")
    code, _, message = cli("deconvolve", tmp_path / "x.parquet", "--panel", "til10")
    assert code == 2 and "Set --scale to one of" in message


def test_it_is_not_asked_for_where_the_readings_agree(halfway, til10, genes):
    signature = til10.centroids.mul(genes.lengths.reindex(til10.features), axis=0).dropna()
    assert any("could also be" in note for note in cellparts.deconvolve(halfway, signature, "nnls").notes)


@pytest.mark.parametrize(("rows", "verdict"), [(slice(None), "ok"), (slice(None, None, 8), "check")])
def test_scores_do_not_follow_depth(reads, rows, verdict):
    panel = cellparts.load_panel("mcp-counter")
    first = reads.iloc[:, 0]
    first = first[first.index.isin(panel.features) | first.index.isin(first.index[rows])]
    result = cellparts.deconvolve(pd.DataFrame({"a": first, "deep": 4 * first, "empty": 0 * first}), panel)
    np.testing.assert_allclose(result.fractions.loc["a"], result.fractions.loc["deep"])
    assert result.diagnostics["verdict"].tolist() == [verdict, verdict, "unreliable"]


@pytest.fixture(scope="module")
def few(blood_rna, til10):
    """TPM of a few thousand genes."""
    values = blood_rna.samples.values
    return values[values.index.isin(til10.features) | (np.arange(len(values)) % 6 == 0)]


@pytest.mark.parametrize("scale", ["ln", "log10"])
def test_a_base_that_few_genes_do_not_show_is_asked_for(few, scale):
    logs = np.log1p(few) / (1 if scale == "ln" else np.log(10))
    with pytest.raises(ChoiceError, match="which base") as asked:
        cellparts.read_samples(logs.round(3))
    assert scale in asked.value.choices
    np.testing.assert_allclose(cellparts.read_samples(logs, scale=scale).values, few, atol=1e-6)


def test_two_decimals_do_not_pass_for_counts_under_another_base(blood_rna):
    logs = np.log1p(per_million(blood_rna.samples.values)).round(2)
    assert cellparts.read_samples(logs).scale == "ln-tpm"


def test_coarse_rounding_shows_neither_another_base_nor_a_stabilised_zero(reads, arrays):
    assert cellparts.read_samples(np.log2(reads + 1).round(1)).scale == "log2-cpm"
    assert cellparts.read_samples(np.log2(expressed(reads, 20) + 1).clip(lower=8.3).round(1)).scale != "vst"
    assert cellparts.read_samples(arrays.round(1)).scale == "array"


def test_few_genes_keep_the_readings_that_they_cannot_rule_out(few, arrays, til10):
    without_markers = cellparts.read_samples(few.drop(til10.features, errors="ignore"))
    assert {without_markers.scale, *without_markers.other_scales} == {"tpm", "cpm"}
    intensities = cellparts.read_samples(np.exp2(arrays[arrays.index.isin(few.index)]))
    assert "array" in (intensities.scale, *intensities.other_scales)


@pytest.mark.parametrize("centre", [pd.DataFrame.median, pd.DataFrame.mean, lambda _: 5])
def test_an_array_with_its_level_taken_off_may_still_be_one(arrays, centre):
    wide = 4 + 2 * (arrays - 4)  # a narrow one is refused as z-scores
    shifted = cellparts.read_samples(wide - centre(wide))
    assert "array" in (shifted.scale, *shifted.other_scales)


def test_percentiles_are_no_array(reads):
    with pytest.raises(InputError, match="ranks or percentiles"):
        cellparts.read_samples((100 * reads.rank(pct=True)).round(3))


def test_shares_of_a_total_of_one_are_no_counts(tpm):
    assert cellparts.read_samples(tpm / 1e7).scale == "tpm"


def test_each_scale_names_itself():
    assert [RnaScale.named(name).name for name in RNA_SCALES] == list(RNA_SCALES)


@pytest.mark.parametrize(
    ("file", "scale"),
    [
        ("bulk_pbmc_finotello/counts", "counts"),
        ("bulk_pbmc_hoek/expression", "tpm"),
        ("bulk_melanoma/expression", "tpm"),
        ("tumours_lung/expression", "counts"),
        ("tumours_ovarian/expression", "array"),
        ("bulk_blood_array/expression", "array"),
    ],
)
def test_real_files_leave_no_doubt(shared, file, scale):
    samples = cellparts.read_samples(shared / f"data/rna/{file}.csv.gz")
    assert (samples.scale, samples.other_scales) == (scale, ())
