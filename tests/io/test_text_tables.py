"""A matrix gives the same numbers however it was saved, or a message that names the cause."""

import bz2
import gzip
import lzma

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellparts import read_samples
from cellparts.core.io.formats import text as text_module
from cellparts.core.io.formats.plain_numbers import parse_rows
from cellparts.core.io.tables import matrix_blocks, read_matrix
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError

BETAS = pd.DataFrame(
    np.random.default_rng(0).random((30, 3)).round(4),
    [f"cg{number:08d}" for number in range(30)],
    ["A-1", "Müller 2", "003"],
)
BETAS.iloc[4, 1] = BETAS.iloc[0, 2] = np.nan
BETAS.iloc[7, 0] = 1e-05
CSV = BETAS.to_csv()


def read(content, name="betas.csv", **options):
    return read_samples(Upload(name, content.encode() if isinstance(content, str) else content), **options)


def short_header(separator):
    return BETAS.to_csv(sep=separator, na_rep="NA", quoting=2).removeprefix(f'""{separator}')


SPELLINGS = {
    "pandas": CSV,
    "write.csv": BETAS.to_csv(na_rep="NA", quoting=2),
    "write.csv2": BETAS.to_csv(sep=";", decimal=",", na_rep="NA"),
    "write.table": short_header(" "),
    "write.table with tabs": short_header("\t"),
    "quoted decimal commas": BETAS.to_csv(decimal=","),
    "pipes": BETAS.to_csv(sep="|"),
    "spaces after commas": CSV.replace(",", ", "),
    "aligned columns": BETAS.to_csv(sep=" ", na_rep="NA", index_label="id").replace(" 0.", "    0."),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CSV.replace("\n", "\r"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "unicode text": BETAS.to_csv(sep="\t").encode("utf-16"),
    "titles": "Betas, batch 1\nExported,2024\n\n" + CSV,
    "padded title": "Table S1,,,\n,,,\n" + CSV,
    "separator line": "sep=;\n" + BETAS.to_csv(sep=";"),
    "comments": "# made by minfi\n" * 150 + CSV + "# end\n",
    "blank rows": CSV.replace("\ncg00000005", "\n\n,,,\ncg00000005") + "\n\n",
    "units": CSV.replace("\n", "\n,%,%,%\n", 1),
    "footnote": CSV + "\nValues are betas\n",
    "totals": CSV + "Total,15,14,16\n",
    "no last line end": CSV.rstrip(),
    "trailing separators": CSV.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CSV.splitlines()),
    "row numbers": BETAS.reset_index(names="ID_REF").to_csv(),
    "annotations": BETAS.assign(CHR=1, MAPINFO=12345, Gene="A;B, C").to_csv(),
    "identifiers last": BETAS.assign(probe=BETAS.index).to_csv(index=False),
    "groups above the header": ",case,case,control\n" + CSV,
    "groups below the header": CSV.replace("\n", "\ngroup,case,case,control\n", 1),
    "a late accent": (CSV + "# für Müller\n").encode("cp1252"),
    "upper case": BETAS.rename(str.upper).to_csv(),
    "other gaps": BETAS.to_csv(na_rep="#N/A").replace("#N/A", "Null", 1),
    "turned": BETAS.T.to_csv(),
    "turned by write.table": BETAS.T.to_csv(sep="\t").removeprefix("\t"),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zstd": pa.compress(CSV.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_betas(spelling):
    pd.testing.assert_frame_equal(read(SPELLINGS[spelling]).values, BETAS, check_exact=True)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_streaming_in_small_chunks_keeps_the_same_rows(spelling, monkeypatch):
    monkeypatch.setattr(text_module, "_CHUNK_BYTES", 100)
    wanted = BETAS.index[[3, 4, 20]]
    samples = read(SPELLINGS[spelling], keep=[*wanted, "cg99999999"])
    pd.testing.assert_frame_equal(samples.values, BETAS.loc[wanted], check_exact=True)
    assert samples.features_in_file == 30


@given(
    values=st.lists(
        st.lists(st.floats(0, 1) | st.just(np.nan), min_size=3, max_size=3), min_size=1, max_size=8
    ),
    names=st.lists(
        st.from_regex(r"[A-Z0-9][\w+()=,;-]{0,6} ?[a-c]", fullmatch=True), min_size=3, max_size=3, unique=True
    ),
    separator=st.sampled_from(",;\t"),
    decimal=st.sampled_from(".,"),
)
def test_floats_and_names_survive_exactly(values, names, separator, decimal):
    frame = pd.DataFrame(values, BETAS.index[: len(values)], names)
    content = frame.to_csv(sep=separator, decimal=decimal, na_rep="NA")
    pd.testing.assert_frame_equal(read(content).values, frame, check_exact=True)


def test_sample_names_stay_text():
    names = ["001", "1", "NA", "None", "1.0", "CD4+ T (naive)"]
    frame = pd.DataFrame(0.5, BETAS.index, names)
    for content in frame.to_csv(), frame.T.to_csv():
        assert list(read(content).values.columns) == names


def test_numbered_samples_are_a_header_and_not_a_row():
    samples = read("gene,1,2\nCD8A,10,200\nCD4,3000,40\nACTB,5000,6000\n")
    assert samples.values.loc["CD4"].to_dict() == {"1": 3000, "2": 40}


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["1,234", "56", "7,000"], [1234, 56, 7000]),
        (["1,234", "5,678", "7,000"], [1.234, 5.678, 7]),
        (["1.181", "120", "3.500"] * 5, [1181, 120, 3500] * 5),
        (["7.123", "5,5", "3.500"] * 5, [7.123, 5.5, 3.5] * 5),
        (["1.234,5", "0,5", "2"], [1234.5, 0.5, 2]),
        (["1,234.5", "1 000", "−2"], [1234.5, 1000, -2]),
        (["<1E-16", "45%", "Inf"], [1e-16, 45, np.inf]),
    ],
)
def test_numbers_in_any_locale(cells, meant):
    content = "id\tS\n" + "".join(f"f{row}\t{cell}\n" for row, cell in enumerate(cells))
    assert list(read_matrix(Upload("m.tsv", content.encode())).values["S"]) == meant


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        (CSV.splitlines()[0], "no rows"),
        (CSV.replace("0.0165", "failed"), r"'failed' in row cg00000001 \(line 3\), column A-1"),
        (CSV[:-12], "Line 31 .* cut short"),
        (CSV + "cg00000031,0.1,0.2,0.3,0.4\n", "Line 32|Column 5"),
        (CSV.split("\n", 1)[1], "no header"),
        (BETAS.to_csv(index=False), "no row has an identifier"),
        (CSV.replace("003", "A-1", 1), "More than one sample .* A-1"),
        (BETAS.melt(ignore_index=False, var_name="sample").sort_index().to_csv(), "Pivot"),
        (BETAS.melt(ignore_index=False, var_name="sample").to_csv(), "Pivot"),
        (gzip.compress(CSV.encode(), mtime=0)[:-30], "damaged or cut short"),
        (bytes(range(256)) * 4, "not a table"),
        ("<!DOCTYPE html><html>Not found", "web page"),
        ("chr1\t1000\tCCTC\t1\n" * 3, "read by read.*beta matrix"),
        ("@read1\nACGT\n+\nIIII\n", "FASTQ"),
        ("chr,start,end,a,b\n" + "chr1,100,900,0.5,0.4\n" * 30, "names each row"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_bad_files_are_named_with_their_cause(content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content)
    assert "betas.csv" in str(refusal.value)


def test_a_file_cut_short_is_noticed_whatever_is_kept(monkeypatch):
    monkeypatch.setattr("cellparts.core.io.row_selection.survey_step", lambda *_: 16)
    with pytest.raises(InputError, match="cut short"):
        read(CSV[:-12], keep=["cg00000001"])


@given(
    st.lists(st.tuples(st.integers(0, len(CSV)), st.sampled_from([*'\n\r,;"#[! \tx\0', "é", ""])), max_size=6)
)
def test_damage_never_gives_a_traceback(edits):
    content = CSV
    for position, character in edits:
        content = content[:position] + character + content[position + 1 :]
    try:
        assert read(content).values.index.is_unique
    except InputError as error:
        assert "betas.csv" in str(error)


def test_identifiers_need_not_come_before_other_text():
    content = b"verdict,B,T,sample\nok,0.1,0.9,a\nok,0.2,0.8,b\ncheck,0.3,0.7,c\n"
    assert read_matrix(Upload("f.csv", content)).values["B"].to_dict() == {"a": 0.1, "b": 0.2, "c": 0.3}


def test_a_matrix_keeps_its_orientation_scale_and_text(monkeypatch):
    content = 'sample,B cells,P-value,verdict\n001,45,9999,ok\n"a, b",55,9999,\nNA,5,1,check\n'
    matrix = read_matrix(Upload("fractions.csv", content.encode()))
    assert matrix.values["B cells"].to_dict() == {"001": 45, "a, b": 55, "NA": 5}
    assert matrix.text["verdict"].dropna().to_dict() == {"001": "ok", "NA": "check"}
    monkeypatch.setattr(text_module, "_CHUNK_BYTES", 100)
    blocks = list(matrix_blocks(Upload("betas.csv", CSV.encode())))
    assert len(blocks) > 3
    pd.testing.assert_frame_equal(pd.concat(block.values for block in blocks), BETAS)
    pd.testing.assert_frame_equal(read_matrix(Upload("betas.csv", CSV.encode())).values, BETAS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["Müller", "Ångström – n°1", "é", 'a"b', "=sum"])
def test_a_name_in_the_last_row_of_a_long_file_reads_rightly(encoding, name, monkeypatch):
    monkeypatch.setattr(text_module, "_CHUNK_BYTES", 1 << 15)
    names = [*(f"sample {number}" for number in range(2000)), name]
    table = pd.DataFrame(0.123456789, names, BETAS.index[:4]).rename({"=sum": "'=sum"})
    samples = read(table.to_csv().encode(encoding))
    assert list(samples.values) == names
    assert any("1252" in note for note in samples.notes) == (encoding == "cp1252" and not name.isascii())


def test_bytes_of_no_known_encoding_are_refused_wherever_they_are():
    with pytest.raises(InputError, match="UTF-8"):
        read(CSV.encode("cp1252") + b"# filler\n" * 9000 + b"cg00000099,0.1,0.2,0.3\x81\x8d\n")


def compiled_parse(cells):
    numbers = np.empty((1, len(cells)))
    line = np.frombuffer(",".join(['"a,b"', *cells]).encode() + b"\r\n", np.uint8)
    return numbers[0] if parse_rows(line, ord(","), ord("."), np.arange(-1, len(cells)), numbers) else None


@pytest.mark.parametrize("form", ["{!r}", "{:.9f}", "{:.15g}", "{:.6E}", "{:.0f}"])
def test_the_compiled_parser_gives_python_s_own_floats(form):
    random = np.random.default_rng(0)
    cells = [
        form.format(value)
        for value in (random.normal(size=20_000) + 5 * random.choice([-1, 1], 20_000)).tolist()
    ]
    cells += [form.format(value) for value in random.uniform(1e-4, 1, 20_000).tolist()]
    np.testing.assert_array_equal(compiled_parse([*cells, "NA", ""]), [*map(float, cells), np.nan, np.nan])


@given(
    st.text("0123456789.-+eNA x", max_size=25)
    | st.from_regex(r"0\.[0-9]{0,8}[/:é0-9][0-9]{0,22}", fullmatch=True)
)
def test_the_compiled_parser_gives_up_rather_than_misread(cell):
    if (found := compiled_parse([cell])) is not None:
        np.testing.assert_array_equal(found, [np.nan if cell in ("", "NA") else float(cell)])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_compiled_parser_changes_nothing(spelling, monkeypatch):
    monkeypatch.setattr(text_module, "_WORTH_COMPILED_BYTES", 0)
    pd.testing.assert_frame_equal(read(SPELLINGS[spelling]).values, BETAS, check_exact=True)
