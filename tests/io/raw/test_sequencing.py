"""Per-CpG files in each program's layout, on two invented genome builds, and real ones on the real builds."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import cellparts
from benchmarks.raw_files import invented_manifest, write_manifest
from cellparts.core.io.catalogue import NotFetchedError
from cellparts.core.io.sequencing import positions
from cellparts.core.io.upload import Upload
from cellparts.core.model import ChoiceError, InputError

BED = "chr1\t{z}\t{p}\t{code}\t{n}\t{strand}\t{z}\t{p}\t255,0,0\t{n}"
LAYOUTS = {
    "bismark.cov": "chr1\t{p}\t{p}\t{percent}\t{m}\t{u}",
    "zero.cov": "1\t{z}\t{p}\t{percent}\t{m}\t{u}",
    "CpG_report.txt": "chr1\t{p}\t{strand}\t{m}\t{u}\tCG\tCGA",
    "CX_report.txt": "chr1\t{p}\t{strand}\t{m}\t{u}\tCG\tCGA\nchr1\t{p}\t{strand}\t0\t50\tCHH\tCAA",
    "CpG.bedGraph": "chr1\t{z}\t{p}\t{percent:.0f}\t{m}\t{u}",
    "bedmethyl.bed": BED.replace("{code}", ".") + "\t{percent}",
    "bed": BED.replace("{code}", "m") + " {percent} {m} {u} 0 0 0 0 0",
    "bedmethyl": "\n".join(
        BED.replace("{code}", code) + f"\t{{percent}}\t{{{count}}}\t{{u}}\t0\t0\t0\t0\t0"
        for code, count in [("m,CG,0", "rest"), ("h,CG,0", "h"), ("m,CGCG,0", "rest")]
    ),
    "cpg.bed": BED.replace("{code}", "5mC") + "\t{percent}\t{u}\t{m}\t0",
}


@pytest.fixture
def sites(blood, monkeypatch):
    """Read counts on both strands of the blood panel's CpGs, which lie 50 bases further along in hg38."""
    probes = pd.DataFrame({"probe": blood.features[blood.features.str.startswith("cg")], "chromosome": 1})
    probes["position"] = 10_000 + 100 * probes.index
    builds = [probes, probes.assign(position=probes["position"] + 50)]
    monkeypatch.setattr(positions, "fetched_files", lambda name: builds)
    monkeypatch.setattr(positions, "probe_places", lambda table: table)
    rows = pd.concat([probes.assign(strand="+"), probes.assign(strand="-", position=probes["position"] + 1)])
    random = np.random.default_rng(0)
    rows["n"] = random.integers(8, 25, len(rows))
    rows["m"] = random.binomial(rows["n"], blood.centroids.mean(axis=1)[rows["probe"]])
    return rows.sort_values("position")


def written(sites, ending="bismark.cov", shift=0, row=None, header=""):
    lines = [
        (row or LAYOUTS[ending]).format(
            p=p,
            z=p - 1,
            end=p + 1,
            strand=strand,
            n=n,
            m=m,
            u=n - m,
            percent=100 * m / n,
            share=m / n,
            h=m // 3,
            rest=m - m // 3,
        )
        for p, strand, n, m in zip(
            sites["position"] + shift, sites["strand"], sites["n"], sites["m"], strict=True
        )
    ]
    track = 'track type="bedGraph"\n' * (ending == "CpG.bedGraph")
    return Upload(f"S1.{ending}", (header + track + "\n".join(lines) + "\n").encode())


def merged(sites):
    return sites.groupby("probe").agg({"position": "min", "strand": "first", "n": "sum", "m": "sum"})


def assert_betas(samples, sites):
    counts = merged(sites)
    assert_allclose(samples.values.loc[counts.index, "S1"], counts["m"] / counts["n"], atol=1e-12)


@pytest.mark.parametrize("ending", LAYOUTS)
def test_each_layout_gives_the_betas_of_both_strands(sites, ending):
    samples = cellparts.read_samples(written(sites, ending))
    assert_betas(samples, sites)
    assert samples.quality["assay"]["S1"] == "sequencing, hg19"
    assert not any("off by" in note for note in samples.notes)


@pytest.mark.parametrize("ending", LAYOUTS)
@pytest.mark.parametrize("padding", ["\t", "\t" * 6])
def test_empty_cells_at_the_end_of_each_row_change_nothing(sites, ending, padding):
    row = "\n".join(line + padding for line in LAYOUTS[ending].split("\n"))
    assert_betas(cellparts.read_samples(written(sites, ending, row=row)), sites)


@pytest.mark.parametrize("places", ["{p}\t{end}", "{z}\t{end}", "{z}\t{p}"])
def test_strands_that_are_already_merged_count_once(sites, places):
    file = written(merged(sites), row="chr1\t" + places + "\t{percent}\t{m}\t{u}")
    assert_betas(cellparts.read_samples(file), sites)


def test_gzip_a_header_windows_line_ends_and_any_order_change_nothing(sites):
    file = written(sites.sample(frac=1, random_state=0), header="#chrom\tstart\tend\tpercent\tm\tu\n")
    content = gzip.compress(b"\xef\xbb\xbf" + file.data.replace(b"\n", b"\r\n") + b"\r\n")
    assert_betas(cellparts.read_samples(Upload("S1.cov.gz", content)), sites)


@pytest.mark.parametrize(
    ("ending", "shift"), [("bismark.cov", -1), ("CpG_report.txt", 1), ("bed", 1), ("bed", -1)]
)
def test_an_off_by_one_is_caught(sites, ending, shift):
    samples = cellparts.read_samples(written(sites, ending, shift))
    assert_betas(samples, sites)
    assert any(f"off by {shift:+d}" in note for note in samples.notes)


def test_the_build_is_told_from_the_positions_or_asked_for(sites):
    assert cellparts.read_samples(written(sites, shift=50)).quality["assay"]["S1"] == "sequencing, hg38"
    with pytest.raises(InputError, match="is not on hg19"):
        cellparts.read_samples(written(sites, shift=50), genome="GRCh37")
    both = written(pd.concat([sites, sites.assign(position=sites["position"] + 50, m=0)]))
    with pytest.raises(ChoiceError) as raised:
        cellparts.read_samples(both)
    assert (raised.value.argument, raised.value.choices) == ("genome", ["hg19", "hg38"])
    assert_betas(cellparts.read_samples(both, genome="hg19"), sites)
    with pytest.raises(InputError, match=r"No row of S1\.bismark\.cov lies on a 450K probe"):
        cellparts.read_samples(written(sites, shift=20))


def test_a_manifest_adds_its_probes_on_its_own_build(sites, tmp_path):
    known = list(sites["probe"].unique())
    array = invented_manifest(len(known) + 1, 1500, known)
    array.probes["chromosome"], array.probes["position"] = 1, 10_000 + 100 * array.probes.index
    manifest = write_manifest(array, tmp_path / "array.csv")
    more = pd.concat(
        [sites, sites.tail(2).assign(probe="cg90000000", position=lambda it: it["position"] + 100)]
    )
    assert_betas(cellparts.read_samples(written(more), manifest=manifest), more)
    with pytest.raises(InputError, match="is on hg38, but the manifest's positions are on hg19"):
        cellparts.read_samples(written(more, shift=50), manifest=manifest)


def test_a_cpg_with_too_few_reads_is_missing(sites):
    values = cellparts.read_samples(written(sites), min_reads=32).values["S1"]
    assert values.isna().to_dict() == (merged(sites)["n"] < 32).to_dict()


@pytest.mark.parametrize("level", ["{percent}", "{share}"])
def test_a_bedgraph_without_counts_is_read_but_doubted(sites, blood, level):
    samples = cellparts.read_samples(written(merged(sites), "bedGraph", row="chr1\t{z}\t{p}\t" + level))
    assert_betas(samples, sites)
    assert "coverage is unknown" in cellparts.deconvolve(samples, blood, "rpc").diagnostics["reason"]["S1"]


def test_of_two_files_of_one_sample_the_one_with_counts_is_used(sites):
    bare = written(sites, "bedGraph", row="chr1\t{z}\t{p}\t50")
    for files in ([bare, written(sites)], [written(sites), bare]):
        assert_betas(cellparts.read_samples(files), sites)


@pytest.mark.parametrize(
    ("row", "header", "message"),
    [
        ("chr1\t{p}\t{p}\t{percent}\t{m}\t{n}", "", "not the percentage"),
        ("chr1\t{z}\t{p}\t{n}", 'track description="CpG methylation counts"\n', "depths or logits"),
        (LAYOUTS["bed"].replace("\tm\t", "\ta\t"), "", "no calls of 5mC"),
        (LAYOUTS["bismark.cov"] + "\nchr1\t{p}", "", "cut short"),
    ],
)
def test_a_file_that_holds_something_else_is_refused_by_name(sites, row, header, message):
    with pytest.raises(InputError, match=rf"S1\.txt.*{message}"):
        cellparts.read_samples(written(sites, "txt", row=row, header=header))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(LAYOUTS)), st.integers(200, 2000), st.binary(min_size=1, max_size=4), st.booleans()
)
def test_damaged_bytes_give_betas_or_a_message(sites, ending, at, replacement, cut):
    file = written(sites.head(120), ending)
    content = file.data[:at] + replacement + (b"" if cut else file.data[at + len(replacement) :])
    try:
        betas = cellparts.read_samples(Upload(file.name, content)).values
        assert not ((betas < 0) | (betas > 1)).any(axis=None)
    except InputError as error:
        assert file.name in str(error)


def test_the_verdict_follows_the_reads_at_the_markers(sites, blood):
    def diagnosis(rows):
        return cellparts.deconvolve(written(rows), blood, "rpc", min_reads=1).diagnostics.loc["S1"]

    thin = sites.assign(n=1, m=np.random.default_rng(0).binomial(1, sites["m"] / sites["n"]))
    assert diagnosis(sites)["verdict"] == "ok"
    assert cellparts.quality_table(cellparts.read_samples(written(thin)))["status"]["S1"] == "failed"
    assert diagnosis(thin)["verdict"] == "unreliable" and "about 2 per CpG" in diagnosis(thin)["reason"]
    assert diagnosis(sites.head(140))["verdict"] == "check"
    assert "reads in all at the markers" in diagnosis(sites.head(140))["reason"]


def test_the_probes_positions_are_a_download():
    with pytest.raises(NotFetchedError, match="probe-positions"):
        cellparts.read_samples(Upload("a.cov", b"chr1\t15865\t15865\t50\t5\t5\n"))


def test_real_files_find_their_build_and_their_probes(shared, mirror):
    cellparts.fetch("probe-positions")
    names = ["bismark.cov", "methyldackel_CpG.bedGraph", "methyldackel_merged_CpG.bedGraph"]
    samples = cellparts.read_samples([shared / "data/formats/sequencing" / it for it in names], min_reads=1)
    assert samples.values.count().tolist() == [23, 293, 293]
    assert samples.quality["assay"].str[-4:].tolist() == ["hg19", "hg38", "hg38"]
    assert_allclose(samples.values.iloc[:, 1], samples.values.iloc[:, 2])


def test_a_real_modkit_file_gives_its_counts(shared, monkeypatch):
    probes = pd.DataFrame({"probe": ["cg1", "cg2"], "chromosome": 1, "position": [3_000_827, 3_001_007]})
    monkeypatch.setattr(positions, "fetched_files", lambda name: [probes, probes.assign(chromosome=2)])
    monkeypatch.setattr(positions, "probe_places", lambda table: table)
    samples = cellparts.read_samples(shared / "data/formats/sequencing/modkit_m_and_h.bed", genome="hg19")
    assert samples.values.iloc[:, 0].to_dict() == {"cg1": 2 / 28, "cg2": 0}


@pytest.mark.parametrize("blank", [b"  ", b"\t", b"\t" * 5])
def test_rows_of_white_space_change_nothing(sites, blank):
    lines = written(sites).data.splitlines()
    content = b"\n".join([*lines[:5], blank, *lines[5:], blank, b""])
    assert_betas(cellparts.read_samples(Upload("S1.cov", content)), sites)


def test_spaces_around_a_chromosome_lose_no_row(sites):
    content = written(sites).data.replace(b"chr1\t", b" chr1 \t", 3)
    assert_betas(cellparts.read_samples(Upload("S1.cov", content)), sites)


def test_an_aligners_folder_is_read_whatever_lies_beside_the_calls(sites, tmp_path):
    calls = written(sites)
    (tmp_path / calls.name).write_bytes(calls.data)
    (tmp_path / "A.M-bias.txt").touch()
    (tmp_path / "A.bam").write_bytes(b"\x1f\x8b cut short")
    for number in range(50):
        (tmp_path / f"A{number}_splitting_report.txt").write_text("Bismark Extractor Version")
    read = cellparts.read_samples(tmp_path)
    assert read.values.equals(cellparts.read_samples(calls).values)
    assert any(note.startswith("Passed over 52 other files") for note in read.notes)
