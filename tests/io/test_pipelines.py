"""RNA as quantifiers leave it, and files that share a name."""

import shutil

import pandas as pd
import pytest

from cellparts import read_samples
from cellparts.core.io.upload import Upload
from cellparts.core.model import ChoiceError, InputError

CD4, CD8A = "ENSG00000010610", "ENSG00000153563"
GENES = {"ENST00000000001.4": CD4, "ENST00000000002.1": CD4, "ENST00000000003.2": CD8A}
TPM = pd.DataFrame({"p1": [1.5, 2, 40], "p2": [300.25, 0, 7]}, list(GENES))
BY_GENE = {"p1": {"CD4": 3.5, "CD8A": 40}, "p2": {"CD4": 300.25, "CD8A": 7}}
TX2GENE = "".join(f"{transcript.split('.')[0]}\t{gene}\n" for transcript, gene in GENES.items())


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def salmon(tpm, names=GENES):
    rows = (f"{name}\t900\t700.5\t{value}\t{3 * value}\n" for name, value in zip(names, tpm, strict=True))
    return "Name\tLength\tEffectiveLength\tTPM\tNumReads\n" + "".join(rows)


def star(forward, reverse):
    summaries = "".join(f"N_{it}\t900\t900\t900\n" for it in ("unmapped", "multimapping", "noFeature"))
    counts = zip((CD4, CD8A), forward, reverse, strict=True)
    return summaries + "".join(f"{gene}.3\t{one + other}\t{one}\t{other}\n" for gene, one, other in counts)


@pytest.fixture
def run(tmp_path):
    for sample, tpm in TPM.items():
        write(tmp_path / f"run/{sample}/salmon/quant.sf", salmon(tpm))
        write(tmp_path / f"run/{sample}/salmon/aux_info/ambig_info.tsv", "UniqueCount\tAmbigCount\n1\t2\n")
        write(tmp_path / f"run/{sample}/salmon/libParams/flenDist.txt", "0.1\t0.2\n")
    write(tmp_path / "map.txt", TX2GENE)
    return tmp_path / "run"


@pytest.mark.parametrize("form", ["folder", "files", "zip", "gztar"])
def test_salmon_samples_are_named_by_their_folders_and_summed_to_genes(run, form):
    sources = {"folder": run, "files": sorted(run.glob("*/*/quant.sf"))}
    source = sources.get(form) or shutil.make_archive(str(run), form, run)
    samples = read_samples(source, transcripts=run.parent / "map.txt")
    assert (samples.values.to_dict(), samples.scale) == (BY_GENE, "tpm")


def test_transcripts_need_their_genes_from_somewhere(run):
    with pytest.raises(InputError, match=r"lists transcripts .* --transcripts|\(--transcripts\)"):
        read_samples(run)
    with pytest.raises(InputError, match="lacks most of them"):
        read_samples(run, transcripts=pd.Series({"ENST99999999999": CD4}))
    write(run / "salmon_tx2gene.csv", "gene,tx\n" + "".join(f"{g},{t}\n" for t, g in GENES.items()))
    assert read_samples(run).values.to_dict() == BY_GENE
    assert read_samples(run, scale="counts").values.loc["CD8A"].tolist() == [120, 21]
    assert read_samples(TPM, transcripts=pd.Series(GENES), scale="tpm").values.to_dict() == BY_GENE


def test_kallisto_with_gencode_headers(tmp_path):
    for sample, tpm in TPM.items():
        rows = (
            f"{name}|{GENES[name]}.2|-|-|X-201|X|900|coding|\t9\t7\t1\t{it}\n" for name, it in tpm.items()
        )
        write(
            tmp_path / sample / "abundance.tsv",
            "target_id\tlength\teff_length\test_counts\ttpm\n" + "".join(rows),
        )
        write(tmp_path / sample / "abundance.h5", "not read")
    assert read_samples(tmp_path).values.to_dict() == BY_GENE
    assert list(read_samples(tmp_path / "p2").values) == ["p2"]


def test_rsem_gives_one_sample_for_its_two_files(tmp_path):
    for sample, tpm in TPM.items():
        rows = "".join(f"{name}\t{GENES[name]}\t1\t{it}\n" for name, it in tpm.items())
        write(tmp_path / f"{sample}.isoforms.results", "transcript_id\tgene_id\texpected_count\tTPM\n" + rows)
    write(tmp_path / "p1.genes.results", f"gene_id\texpected_count\tTPM\n{CD4}\t1\t3.5\n{CD8A}\t1\t40\n")
    assert read_samples(tmp_path).values.to_dict() == BY_GENE


@pytest.mark.parametrize(
    ("forward", "reverse", "meant"),
    [([90, 400], [3, 9], [90, 400]), ([3, 9], [90, 400], [90, 400]), ([50, 190], [40, 210], [90, 400])],
)
def test_star_s_strand_follows_the_counts(forward, reverse, meant):
    samples = read_samples(Upload("p1_ReadsPerGene.out.tab", star(forward, reverse).encode()))
    assert (samples.values.to_dict("list"), samples.scale) == ({"p1": meant}, "counts")


def test_an_unclear_strand_and_two_quantifiers_are_asked_about(run):
    unclear = Upload("ReadsPerGene.out.tab", star([70, 700], [30, 300]).encode())
    with pytest.raises(ChoiceError, match="70% of the reads"):
        read_samples(unclear)
    assert read_samples(unclear, table="reverse").values.iloc[:, 0].tolist() == [30, 300]
    write(run / "p1/ReadsPerGene.out.tab", star([90, 400], [3, 9]))
    with pytest.raises(ChoiceError, match="Salmon, STAR"):
        read_samples(run)
    assert read_samples(run, table="star").values.to_dict("list") == {"p1": [90, 400]}
    assert read_samples(run, table="salmon", transcripts=run.parent / "map.txt").values.to_dict() == BY_GENE


def test_a_gdc_file_gives_its_tpm_without_the_unassigned_reads():
    text = "# gene-model: GENCODE v36\ngene_id\tgene_name\tunstranded\ttpm_unstranded\nN_unmapped\t\t2000\t\n"
    samples = read_samples(Upload("u.tsv", f"{text}{CD8A}.16\tCD8A\t310\t12.5\n".encode()))
    assert samples.values.to_dict() == {"u": {"CD8A": 12.5}}


def test_a_damaged_result_is_named():
    with pytest.raises(InputError, match=r"quant\.sf.*cut short"):
        read_samples(Upload("quant.sf", salmon([1, 2, 3]).encode()[:-9]))


@pytest.mark.parametrize(
    ("columns", "in_folders", "uploaded"),
    [
        (["beta", "beta"], ["a", "b"], ["betas (1)", "betas (2)"]),
        (["S", "S"], ["a", "b"], ["betas (1)", "betas (2)"]),
        (["S1", "S2"], ["S1", "S2"], ["S1", "S2"]),
    ],
)
def test_files_of_one_name_are_different_samples(tmp_path, columns, in_folders, uploaded):
    texts = [f"id,{name}\ncg00000001,0.{number}\n" for number, name in enumerate(columns, 1)]
    for folder, text in zip("ab", texts, strict=True):
        write(tmp_path / folder / "betas.csv", text)
    uploads = [Upload("betas.csv", text.encode()) for text in texts]
    for source, names in (tmp_path, in_folders), (uploads, uploaded):
        assert read_samples(source).values.iloc[0].to_dict() == dict(zip(names, [0.1, 0.2], strict=True))
    with pytest.raises(InputError, match="given twice"):
        read_samples([uploads[0], uploads[0]])


def test_a_sheet_among_the_files_is_used_unless_another_is_given(tmp_path):
    write(tmp_path / "betas.csv", "id,a,b\ncg00000001,0.1,0.2\n")
    write(tmp_path / "SampleSheet.csv", "id,group\nb,y\na,x\n")
    assert read_samples(tmp_path).sheet["group"].tolist() == ["x", "y"]
    assert list(read_samples(tmp_path, sheet=pd.Series({"a": 1, "b": 2}, name="age")).sheet) == ["age"]
    write(tmp_path / "SampleSheet.csv", "id,group\nc,y\nd,x\n")
    assert "Passed over 1 other file: SampleSheet.csv." in read_samples(tmp_path).notes


def test_wildcards_are_expanded_for_a_shell_that_does_not(blood_mixtures, cli, tmp_path):
    for name, betas in blood_mixtures[0].iloc[:, :3].items():
        betas.to_csv(tmp_path / f"[1] {name}.csv")
    code, table, _ = cli("deconvolve", tmp_path / "[1] S0?.csv", "--panel", "blood-450k", "--method", "cp")
    assert (code, len(table.splitlines())) == (0, 4)
