"""Many files, archives, references, streaming and limits."""

import gzip
import shutil
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellparts import cores, read_reference, read_samples
from cellparts.core.io import limits
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError, LimitError


def betas(rows, columns, seed=0):
    values = np.random.default_rng(seed).random((rows, columns)).round(3)
    return pd.DataFrame(
        values, [f"cg{row:08d}" for row in range(rows)], [f"s{column}" for column in range(columns)]
    )


BETAS = betas(30, 4)
GDC = ".methylation_array.sesame.level3betas.txt"


@pytest.fixture
def download(tmp_path):
    """A folder as the GDC's client leaves it. Each file has its rows in another order."""
    for number, name in enumerate(BETAS):
        (folder := tmp_path / "gdc" / f"id{number}" / "logs").mkdir(parents=True)
        (folder / "transfer.log").write_text("done")
        rows = BETAS[name].sample(frac=1, random_state=number)
        rows.to_csv(folder.parent / f"{name}{GDC}", sep="\t", header=False)
    (tmp_path / "gdc/MANIFEST.txt").write_text("id\tfilename\n")
    return tmp_path / "gdc"


@pytest.mark.parametrize("form", ["folder", "list", "uploads", "zip", "gztar"])
def test_per_sample_files_join_by_identifier(download, form):
    files = sorted(download.glob("*/*.txt"))
    sources = {
        "folder": download,
        "list": files,
        "uploads": [Upload(file.name, file.read_bytes()) for file in files],
    }
    samples = read_samples(sources.get(form) or shutil.make_archive(str(download), form, download))
    pd.testing.assert_frame_equal(samples.values.sort_index().sort_index(axis=1), BETAS)
    assert len(samples.digests) == 4


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize(
    "odd", [BETAS["s2"], BETAS["s2"] * 100, BETAS["s2"][::-1]], ids=["alike", "percent", "reversed"]
)
def test_files_read_together_give_what_each_gives_alone(odd, header):
    columns = [odd if name == "s2" else BETAS[name] for name in BETAS]
    names = [f"file{column.name}.csv" if header else f"{column.name}.csv" for column in columns]
    files = [
        Upload(name, column.to_csv(header=header).encode())
        for name, column in zip(names, columns, strict=True)
    ]
    pd.testing.assert_frame_equal(read_samples(files).values, BETAS)
    pd.testing.assert_frame_equal(read_samples(files, keep=BETAS.index[3:5]).values, BETAS[3:5])
    files[3] = Upload("bad.csv", files[3].data.replace(b",0.", b",x", 1))
    with pytest.raises(InputError, match=r"bad\.csv.*not a number"):
        read_samples(files)


def test_the_gdc_sheet_names_the_samples(download):
    ids = ["TCGA-AA-0001-01A", "TCGA-AA-0001-11A", "TCGA-AA-0002-01A", "TCGA-AA-0002-01A"]
    sheet = pd.DataFrame(
        {"File Name": [name + GDC for name in BETAS], "Sample ID": ids, "Tissue": list("TNTT")}
    )
    sheet[::-1].to_csv(download / "gdc.tsv", sep="\t", index=False)
    samples = read_samples(download, sheet=download / "gdc.tsv")
    assert list(samples.values) == [*ids[:2], f"{ids[2]} (s2)", f"{ids[3]} (s3)"]
    assert samples.sheet["Tissue"].tolist() == list("TNTT")
    assert samples.values.loc["cg00000003", ids[1]] == BETAS.loc["cg00000003", "s1"]


def test_older_tcga_files_are_named_by_their_barcode():
    harmonised = (
        "Composite Element REF\tBeta_value\tChromosome\tStart\tGene_Symbol\ncg00000001\t0.25\tchr1\t99\t.\n"
    )
    legacy = (
        "Hybridization REF" + "\tTCGA-AA-0002-01A-01D-0001-05" * 4 + "\n"
        "Composite Element REF\tBeta_value\tGene_Symbol\tChromosome\tGenomic_Coordinate\n"
        "cg00000001\t0.75\tA\t1\t99\n"
    )
    name = "jhu-usc.edu_OV.HumanMethylation450.1.lvl-3.TCGA-AA-0001-01A-01D-0001-05.gdc_hg38.txt"
    samples = read_samples([Upload(name, harmonised.encode()), Upload("old.txt", legacy.encode())])
    assert samples.values.iloc[0].to_dict() == {
        "TCGA-AA-0001-01A-01D-0001-05": 0.25,
        "TCGA-AA-0002-01A-01D-0001-05": 0.75,
    }


def test_files_are_converted_each_on_its_own_and_gaps_are_not_filled():
    samples = read_samples([BETAS.iloc[:20, :2] * 100, BETAS.iloc[10:, 2:]])
    expected = pd.concat([BETAS.iloc[:20, :2], BETAS.iloc[10:, 2:]], axis=1)
    pd.testing.assert_frame_equal(samples.values, expected)
    assert any("share 10 of 30" in note for note in samples.notes)


@given(
    st.lists(
        st.lists(st.sampled_from(BETAS.index[:6].tolist()), min_size=1, unique=True), min_size=2, max_size=4
    ),
    st.booleans(),
)
def test_joining_in_place_matches_concatenation(row_sets, shared_only):
    parts = [BETAS.loc[rows].add_prefix(f"{number}") for number, rows in enumerate(row_sets)]
    expected = pd.concat(parts, axis=1, join="inner" if shared_only else "outer")
    joined = read_samples(parts, shared_only=shared_only).values
    pd.testing.assert_frame_equal(joined.sort_index(), expected.sort_index(), check_exact=True)


def test_a_stray_or_repeated_file_is_named(download):
    with pytest.raises(InputError, match=r"More than one sample .* s0"):
        read_samples([download, download / "id0"])
    (download / "rna.tsv").write_text("gene\tx\nCD4\t100\nCD8A\t2000\n")
    with pytest.raises(InputError, match=r"rna\.tsv reads as rna"):
        read_samples(download)


def test_gdc_gene_counts_are_batched_without_changing_values(monkeypatch):
    def file(number):
        rows = (
            f"N_unmapped\t\t9\t\nENSG00000010610.10\tCD4\t1\t{number}.5\nENSG00000153563.16\tCD8A\t1\t7.25\n"
        )
        head = "# gene-model: GENCODE v36\ngene_id\tgene_name\tunstranded\ttpm_unstranded\n"
        return Upload(f"u{number}.rna_seq.augmented_star_gene_counts.tsv", (head + rows).encode())

    monkeypatch.setattr("cellparts.core.io.expression.BATCH", 2)
    read = read_samples([file(number) for number in range(5)], keep=["CD4"])
    assert (read.rna_unit, list(read.values.index)) == ("tpm", ["CD4", "CD8A"])
    assert read.values.loc["CD4"].to_dict() == {f"u{number}": number + 0.5 for number in range(5)}


def test_wide_expression_is_the_same_from_parquet_text_and_memory(tmp_path):
    logs = np.log2(betas(20, 600) * 5000 + 1).set_axis([f"SIMG{row:05d}" for row in range(20)])
    logs.to_parquet(tmp_path / "x.parquet")
    logs.to_csv(tmp_path / "x.csv")
    first, *others = (read_samples(source) for source in (logs, tmp_path / "x.parquet", tmp_path / "x.csv"))
    assert first.simulated and first.values.shape == (20, 600) and first.values.max(axis=None) > 4000
    for other in others:
        pd.testing.assert_frame_equal(other.values, first.values, check_exact=True)


def test_decisions_do_not_depend_on_what_is_kept():
    percent = betas(9000, 2) * 100
    percent.iloc[1] = [0.5, 0.9]
    file = Upload("percent.csv", percent.to_csv().encode())
    assert read_samples(file, keep=["cg00000001"]).values.iloc[0].tolist() == pytest.approx([0.005, 0.009])
    none = read_samples(file, keep=["CD4"])
    assert (none.values.shape, none.modality, none.features_in_file) == ((0, 2), "methylation", 9000)
    assert none.example_features[:2] == ("cg00000000", "cg00000001")


def test_a_large_file_is_held_once_or_hardly_at_all(tmp_path, monkeypatch):
    monkeypatch.setattr("cellparts.core.io.formats.text._CHUNK_BYTES", 1 << 16)
    monkeypatch.setattr("cellparts.core.io.row_selection.survey_step", lambda *_: 64)
    frame = betas(10_000, 100)
    frame.to_csv(path := tmp_path / "large.csv")

    def peak(**options):
        tracemalloc.start()
        try:
            return read_samples(path, **options).values, tracemalloc.get_traced_memory()[1] / frame.size / 8
        finally:
            tracemalloc.stop()

    with cores(2):
        pd.testing.assert_frame_equal(read_samples(path).values, frame)
        assert peak()[1] < 1.4
        assert peak(keep=frame.index[::300])[1] < 0.3


def test_progress_rises_to_the_end(download):
    shares = []
    read_samples(download, progress=lambda done, doing: shares.append(done))
    assert shares == sorted(shares) and len(shares) > 1 and shares[-1] == 1


def test_files_that_unpack_out_of_all_proportion_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    content = BETAS.to_csv().encode() + b"0" * 30_000_000
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("betas.csv", content)
    monkeypatch.setattr(limits, "MOST_EXPANSION", 100)
    for source in Upload("b.gz", gzip.compress(content)), tmp_path / "b.zip":
        with pytest.raises(LimitError, match="unpacked bytes"):
            read_samples(source)


def test_a_flood_of_blank_lines_is_refused():
    with pytest.raises(LimitError, match="blank lines"):
        read_samples(Upload("b.csv", betas(200, 2).to_csv().encode() + b"\n" * 3_000_000))


@pytest.mark.parametrize(("limit", "most"), [("VALUES", 100), ("SAMPLES", 3), ("ROWS", 20), ("COLUMNS", 2)])
def test_each_limit_holds_for_text_and_parquet(limit, most, tmp_path, monkeypatch):
    BETAS.to_csv(tmp_path / "b.csv")
    BETAS.to_parquet(tmp_path / "b.parquet")
    monkeypatch.setattr(limits, f"MOST_{limit}", most)
    for name in "b.csv", "b.parquet":
        with pytest.raises(LimitError, match=f"{name} is past the limit of {most}"):
            read_samples(tmp_path / name)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("absent.csv", {}, "absent.csv does not exist"),
        ([], {}, "No file"),
        (BETAS.to_numpy(), {}, "ndarray"),
        (BETAS.iloc[:0], {}, "rows"),
        (BETAS, {"scale": "logit"}, "no scale called 'logit'"),
        (BETAS, {"scale": "tpm"}, "no scale of methylation"),
        (BETAS, {"modality": "protein"}, "no modality called"),
        (BETAS, {"detection_p": 5}, "at most 1"),
    ],
)
def test_bad_arguments(source, options, message):
    with pytest.raises(InputError, match=message):
        read_samples(source, **options)


LABELS = pd.Series(["CD4+ T (naive)", "CD4- T", "cd4- t ", "B"], BETAS.columns)


def test_a_reference_keeps_shared_probes_and_its_labels_as_written():
    epic = BETAS.iloc[5:, 2:].rename(lambda probe: f"{probe}_TC21")
    reference = read_reference([BETAS.iloc[:25, :2], epic], LABELS.iloc[[3, 1, 2, 0]], donors=LABELS.map(len))
    pd.testing.assert_frame_equal(reference.values, BETAS.iloc[5:25])
    assert reference.labels.tolist() == ["CD4+ T (naive)", "CD4- T", "CD4- T", "B"]
    assert reference.sheet["donor"].tolist() == ["14", "6", "7", "1"]


def test_a_table_of_donors_needs_a_column_of_them():
    with pytest.raises(InputError, match="Add a column donor"):
        read_reference(BETAS, LABELS, donors=pd.DataFrame({"id": BETAS.columns}))


def test_the_label_column_is_found_or_asked_for():
    sheet = pd.DataFrame({"id": BETAS.columns, "kind": list("aabb"), "Subject": list("1212")})
    with pytest.raises(InputError, match="one of: kind, Subject"):
        read_reference(BETAS, sheet)
    for reference in (
        read_reference(BETAS, sheet, label_column="Kind"),
        read_reference(BETAS, sheet.rename(columns={"kind": "Cell Type"})),
    ):
        assert reference.sheet[["cell_type", "donor"]].sum().tolist() == ["aabb", "1212"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "have no cell types"),
        (LABELS[:3], "has no cell type: s3"),
        (list(LABELS), "by name, not by position"),
    ],
)
def test_unlabelled_profiles_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        read_reference(BETAS, labels)


def test_too_many_rows_are_refused_long_before_the_end(monkeypatch):
    monkeypatch.setattr("cellparts.core.io.formats.text._CHUNK_BYTES", 1 << 14)
    monkeypatch.setattr(limits, "MOST_ROWS", 40_000)
    file, reached = Upload("long.csv", b"id,a\n" + b"cg00000001,0.5\n" * 80_000), []
    with pytest.raises(LimitError, match="rows"):
        read_samples(file, keep=["cg00000002"], progress=lambda done, _: reached.append(done))
    assert max(reached) < 0.1


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_only_the_earliest_wanted_probes_are_held(order, monkeypatch):
    monkeypatch.setattr("cellparts.core.io.formats.text._CHUNK_BYTES", 400)
    table = betas(300, 2)
    keep = ["cg99999999", *table.index[::2]]
    files = [Upload(f"{name}.csv", column[order].to_csv().encode()) for name, column in table.items()]
    for source in Upload("b.csv", table[order].to_csv().encode()), files:
        pd.testing.assert_frame_equal(
            read_samples(source, keep=keep, most=20).values.sort_index(), table[:40:2]
        )


@pytest.mark.parametrize("headings", [["B", "B", "NK", "NK"], ["B", "B.1", "NK", "NK.1"]])
def test_repeated_headings_are_a_reference_s_cell_types(headings):
    reference = read_reference(Upload("ref.txt", BETAS.set_axis(headings, axis=1).to_csv(sep="\t").encode()))
    assert reference.labels.to_dict() == {"B 1": "B", "B 2": "B", "NK 1": "NK", "NK 2": "NK"}
    np.testing.assert_array_equal(reference.values, BETAS)


def test_the_earliest_wanted_probes_are_held_whatever_their_kind():
    ids = ["cg00000007", "ch.1.123F", "cg1234567", "cg0000000x", "cg00000000", "cg00000009", "rs12"]
    table = pd.DataFrame({"A": np.linspace(0.1, 0.7, 7), "B": 0.5}, ids)
    keep = ["cg00000001", "CG00000009_TC21", "ch.2.9R", "ch.1.123F", "cg00000000", "cg00000009", "cg1234567"]
    assert list(read_samples(table, keep=keep).values.index) == [ids[1], ids[2], ids[4], ids[5]]
    assert list(read_samples(table, keep=keep, most=2).values.index) == [ids[1], ids[5]]
