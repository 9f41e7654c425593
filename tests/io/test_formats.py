"""Each format that is not plain text, and the real files of GEO, GenomeStudio and Illumina."""

import datetime
import hashlib
import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import rdata

from cellparts import read_samples
from cellparts.core.io.formats.r_data import read_r_objects
from cellparts.core.io.upload import Upload
from cellparts.core.model import ChoiceError, InputError
from cellparts.core.model.number_text import strings
from cellparts.core.prepare.probes import platform_of

BETAS = pd.DataFrame(
    np.random.default_rng(1).random((40, 3)).round(6),
    [f"cg{number:08d}" for number in range(40)],
    ["a", "b", "7"],
)
BETAS.iloc[2, 1] = np.nan
SHEET = pd.DataFrame({"id": ["7", "b", "a"], "group": ["x", "y", "z"], "age": [30, 40, 50]})


def same(samples, expected=BETAS):
    pd.testing.assert_frame_equal(samples.values, expected, check_exact=True)


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, startrow=2, startcol=1, index=frame is not SHEET)
            writer.sheets[name]["A1"] = "Supplementary table"
    return Upload("book.xlsx", content.getvalue())


def text(content, **options):
    return read_samples(Upload("table.txt", content.encode()), **options)


def test_a_workbook_gives_its_matrix_and_its_sheet():
    book = workbook(
        notes=pd.DataFrame(), patients=SHEET, betas=BETAS.rename(columns={"7": 7}).astype({"a": str})
    )
    samples = read_samples(book, sheet=book)
    same(samples)
    assert samples.sheet.to_dict("list") == {"group": ["z", "y", "x"], "age": ["50", "40", "30"]}


def test_two_matrices_in_a_workbook_ask_for_a_choice():
    book = workbook(raw=BETAS / 2, patients=SHEET, normalised=BETAS)
    with pytest.raises(ChoiceError) as question:
        read_samples(book)
    assert question.value.choices == ["raw", "normalised"]
    same(read_samples(book, table="Normalised"))
    with pytest.raises(InputError, match="no sheet called 'final'"):
        read_samples(book, table="final")


def test_a_merged_cell_holds_for_each_of_its_rows():
    content = io.BytesIO()
    pd.DataFrame({"group": list("xxy"), "id": list("ab7"), "age": 1}).set_index(["group", "id"]).to_excel(
        content
    )
    assert read_samples(BETAS, sheet=Upload("s.xlsx", content.getvalue())).sheet["group"].tolist() == list(
        "xxy"
    )


def test_genes_that_excel_made_dates_come_back():
    genes = ["CD8A", "CD4", "ACTB", "GAPDH", datetime.datetime(2021, 9, 6)]
    samples = read_samples(workbook(counts=pd.DataFrame({"s": [10, 20, 3000, 4000, 55]}, genes)))
    assert samples.values.loc["SEPTIN6", "s"] == 55


@pytest.mark.parametrize(
    "frame",
    [BETAS, BETAS.reset_index(names="probe"), BETAS.T, BETAS.astype({"b": str}), BETAS.astype("Float64")],
    ids=["index", "column", "turned", "text", "nullable"],
)
def test_parquet_and_frames_agree(frame, tmp_path):
    frame.to_parquet(path := tmp_path / "betas.bin", row_group_size=16)
    for source in path, Upload("betas", path.read_bytes()), frame:
        same(read_samples(source))
        same(read_samples(source, keep=BETAS.index[[5, 33]]), BETAS.iloc[[5, 33]])
    assert read_samples(path).digests == {"betas.bin": hashlib.sha256(path.read_bytes()).hexdigest()}


def test_a_frame_is_never_changed_nor_followed():
    for original in BETAS, BETAS * 100, BETAS.T, pd.concat([BETAS, BETAS]):
        frame = original.copy()
        samples = read_samples(frame)
        pd.testing.assert_frame_equal(frame, original)
        frame.iloc[0, 0] = 0
        assert samples.values.iloc[0, 0] == pytest.approx(BETAS.iloc[0, 0])


@pytest.mark.parametrize(
    "content", [b"PAR1 and no more", b"PK\x03\x04 and no more", b"RDX3\nX\n", b"\xd0\xcf\x11\xe0 x"]
)
def test_damaged_binary_files_are_named(content):
    with pytest.raises(InputError, match=r"cohort\.dat.*damaged"):
        read_samples(Upload("cohort.dat", content))


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_what_r_writes(tmp_path):
    BETAS.to_csv(tmp_path / "in.csv")
    script = """
        m <- as.matrix(read.csv('in.csv', row.names = 1, check.names = FALSE))
        pheno <- data.frame(group = factor(c('z', 'y', 'x')), age = c(50L, NA, 30L), row.names = colnames(m))
        write.csv(m, '1'); write.csv2(m, '2'); write.table(m, '3')
        write.table(m, '4', sep = '\t', quote = FALSE)
        saveRDS(m, '5'); saveRDS(as.data.frame(m), '6', compress = 'xz'); save(m, pheno, file = '7')
        saveRDS(t(m), '8', compress = FALSE); saveRDS(unname(m), 'bare')
        Signatures <- list(ovary = m, lung = m / 2); save(Signatures, file = 'list')
    """
    (tmp_path / "write.R").write_text(script)
    subprocess.run(["Rscript", "write.R"], cwd=tmp_path, check=True)
    for name in "12345678":
        same(read_samples(tmp_path / name))
    sheet = read_samples(tmp_path / "7", sheet=tmp_path / "7").sheet
    assert sheet.fillna("").to_dict("list") == {"group": ["z", "y", "x"], "age": ["50", "", "30"]}
    assert list(read_r_objects(tmp_path / "list")["Signatures"]) == ["ovary", "lung"]
    with pytest.raises(ChoiceError, match=r"Signatures\$ovary, Signatures\$lung"):
        read_samples(tmp_path / "list")
    same(read_samples(tmp_path / "list", table="ovary"))
    with pytest.raises(InputError, match="row and column names"):
        read_samples(tmp_path / "bare")


@pytest.mark.parametrize(
    "header",
    [
        "S1,Detection Pval,S2,Detection Pval",
        "S1,Detection.Pval,S2,Detection.Pval.1",
        "S1,S1.Detection.Pval,S2,S2.Detection.Pval",
        "S1,S1_pval,S2,S2_pval",
        "S1.AVG_Beta,S1.Detection Pval,S2.AVG_Beta,S2.Detection Pval",
        "S1,Detection Pval S1,S2,Detection Pval S2",
    ],
)
def test_detection_p_values_mask_their_own_sample(header):
    content = f"ID_REF,{header}\ncg00000001,0.1,<1E-16,0.2,0.03\ncg00000002,0.3,0.5,0.4,0\n"
    assert text(content).values.fillna(-1).to_dict("list") == {"S1": [0.1, -1], "S2": [-1, 0.4]}
    assert text(content, detection_p=0.05).values["S2"].tolist() == [0.2, 0.4]


def test_a_quantifier_file_is_one_sample():
    samples = text(
        "gene_id\tlength\texpected_count\tTPM\tFPKM\nCD4\t99.5\t7\t5.5\t4\nCD8A\t80\t9\t500.5\t400\n"
    )
    assert samples.values.to_dict() == {"table": {"CD4": 5.5, "CD8A": 500.5}}


def test_only_whole_numbers_are_taken_for_positions():
    assert list(text("id,Start,Epi,End\ncg00000001,1234,0.1,0.2\n").values) == ["Epi", "End"]


def test_samples_named_like_columns_stay_samples():
    names = ["Methylated", "Unmethylated", "beta", "Islet beta", "S1 Methylated"]
    assert list(text(f"id,{','.join(names)}\ncg00000001,0.1,0.2,0.3,0.4,0.5\n").values) == names


def test_the_intensity_rule_rests_on_the_whole_file():
    signal = np.full((200, 4), [4000, 4000, 1000, 1000])
    signal[0] = [100, 300, 9000, 900]
    names = [
        f"{sample} {kind} signal" for sample in ("bright", "dim") for kind in ("Unmethylated", "Methylated")
    ]
    table = pd.DataFrame(signal, [f"cg{number:08d}" for number in range(200)], names)
    samples = text(table.to_csv(), keep=["cg00000000"])
    assert samples.values.to_dict("list") == {"bright": [300 / 500], "dim": [900 / 10000]}
    assert list(samples.rejected) == ["dim"] and "9.97" in samples.rejected["dim"]


def test_genome_studio_stops_at_the_next_block():
    samples = text(
        "[Header]\nProject\tP\n[Sample Methylation Profile]\n"
        "Index\tTargetID\tProbeID_A\tA.1.AVG_Beta\tA.1.Intensity\tCHR\n1\tcg00000001\t77\t0.5\t9000\t1\n"
        "[Control Probe Profile]\nIndex\tTargetID\n1\tSTAINING\n"
    )
    assert samples.values.to_dict() == {"A.1": {"cg00000001": 0.5}}


SERIES = (
    '!Series_title\t"T"\n\n!Sample_title\t"first"\t"second"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
    '!Sample_characteristics_ch1\t"status: Case"\t"time: 12:30"\n'
    '!Sample_characteristics_ch1\t""\t"status: control"\n'
    '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n{}!series_matrix_table_end\n'
)


def test_a_series_matrix_brings_its_sheet_and_its_titles_match_another():
    own = pd.DataFrame({"name": ["second", "first"], "batch": ["b", "a"]})
    samples = text(SERIES.format('"cg00000001"\t0.5\tnull\n'), sheet=own)
    assert samples.sheet[["batch", "status"]].to_dict("list") == {
        "batch": ["a", "b"],
        "status": ["Case", "control"],
    }
    assert samples.sheet.loc["GSM2", "time"] == "12:30"


def test_an_empty_series_matrix_serves_as_the_sheet_of_its_supplement():
    with pytest.raises(InputError, match="supplementary files"):
        text(SERIES.format(""))
    samples = text(
        "id,second,first\ncg00000001,0.1,0.2\n", sheet=Upload("series.txt", SERIES.format("").encode())
    )
    assert samples.sheet["status"].tolist() == ["control", "Case"]


@pytest.mark.parametrize(
    ("name", "shape", "probe", "sample", "beta"),
    [
        ("genomestudio_final_report_EPIC.txt", (21, 3), "cg00000103", "200144450019_R07C01", 0.54183),
        (
            "genomestudio_sample_table_goldengate.txt",
            (199, 10),
            "AATK_E63_R",
            "1632405013_R007_C001",
            0.9334571,
        ),
        ("geo_processed_GSE111165.csv", (199, 101), "cg00000029", "200607090061_R03C01", 0.692341806162555),
        ("geo_series_matrix_GSE158089.txt", (6, 14), "cg00000103", "GSM4790706", 0.54642229),
        ("geo_series_matrix_GSE41169.txt", (37, 5), "cg00001747", "GSM1009664", 0.06418935),
        ("geo_signal_intensities_GSE72120.txt", (199, 72), "cg13869341", "2962", 5657 / (5657 + 942 + 100)),
        ("methylcibersort_bladder_signature.txt", (1297, 11), "cg05356800", "CD8", 0.0668717129484986),
    ],
)
def test_real_files(shared, name, shape, probe, sample, beta):
    samples = read_samples(shared / "data/formats" / name)
    assert (samples.modality, samples.values.shape) == ("methylation", shape)
    assert samples.values.loc[probe, sample] == pytest.approx(beta, rel=1e-12)


def test_real_characteristics_and_sample_sheet(shared):
    folder = shared / "data/formats"
    sheet = read_samples(folder / "geo_series_matrix_GSE41169.txt").sheet
    assert sheet["gender"].tolist() == ["Male"] * 4 + ["Female"]
    assert sheet["cancer type (icd-10)"].notna().tolist() == [False, False, True, False, True]
    mangled = BETAS.set_axis(["X5723646053_R04C02", "X5723646052_R02C02", "X5723646052_R04C01"], axis=1)
    sheet = read_samples(mangled, sheet=folder / "illumina_sample_sheet.csv").sheet
    assert sheet["Sample_Name"].tolist() == ["GroupB_1", "GroupA_3", "GroupA_2"]


def test_real_epic_v2_ids_collapse(shared):
    ids = (shared / "data/formats/epicv2_ids.txt").read_text().split()
    samples = read_samples(pd.DataFrame({"s": 0.5}, ids))
    assert samples.platform == "EPICv2"
    assert set(samples.values.index) == {probe.split("_")[0] for probe in ids}


def test_an_r_object_that_cannot_be_converted_does_not_spoil_the_tables_beside_it(tmp_path, monkeypatch):
    whole, half = (it.reset_index(names="id").astype({"id": object}) for it in (BETAS, BETAS / 2))
    objects = {"betas": whole, "odd": 1j, "listed": {"odd": 1j, "half": half}}
    rdata.write_rda(tmp_path / "work.RData", objects)
    convert = rdata.conversion._conversion.convert_array

    def failing(node, **options):
        assert node.info.type.name != "CPLX"
        return convert(node, **options)

    monkeypatch.setattr(rdata.conversion._conversion, "convert_array", failing)
    assert list(read_r_objects(tmp_path / "work.RData")) == ["betas", "listed"]
    same(read_samples(tmp_path / "work.RData", table="half"), BETAS / 2)


def test_a_real_workspace_and_a_surv_column(shared):
    folder = shared / "cases/r-objects"
    samples = read_samples(folder / "workspace.RData", table="beta", sheet=folder / "surv_sheet.rds")
    assert samples.values.shape == (500, 6) and {"os.time", "os.status"} <= set(samples.sheet)


@pytest.mark.parametrize(
    ("first", "rows", "platform"),
    [(29, 900_000, "EPICv2"), (29, 270_000, "MSA"), (36_602_742, 290_000, "mouse")],
)
def test_arrays_with_design_codes_are_told_apart(first, rows, platform):
    assert platform_of(strings([f"cg{first + row:08d}_TC21" for row in range(50)]), rows) == platform
