"""Files that hold no matrix yet. Each is recognised, and the message says how to get one."""

import re

from ...model import InputError

_AS_BISMARK = (
    "Write it as Bismark's coverage file (chromosome, start, end, percentage, methylated reads, "
    "unmethylated reads), and give that."
)
_BY_START = (
    (rb"IDAT", "It is an IDAT file of raw intensities, not a table. Give it among the samples."),
    (rb"\x89HDF", "It is an HDF5 file, such as h5ad, and not a plain table."),
    (
        rb"%%MatrixMarket",
        "It is a matrix of single cells. Build a panel from it with 'cellparts panel build'.",
    ),
    (rb"@\S.*\n[ACGTN]+\r?\n\+", "It holds raw reads (FASTQ). Count genes or call methylation first."),
    (
        rb"BAM\x01|CRAM[\x01-\x04]|@(HD|SQ)\t",
        "It holds aligned reads. Count genes or call methylation first.",
    ),
    (rb"##fileformat=VCF", "It holds variants (VCF). Give methylation or expression."),
    (rb"\x26\xfc\x8f\x88", "It is a bigWig track. Convert it with bigWigToBedGraph, and give that."),
    (
        rb"\[CEL\]|@\0\0\0\x04\0\0\0|;\x01\0\0\0",
        "It is an Affymetrix CEL file. Normalise the arrays first, and give a table of genes × samples.",
    ),
    (
        rb"(\w+\t\d+\t[CTH.]+\t\d+(\t.*)?\r?\n){2}",
        "It holds methylation read by read, in the pat format of wgbstools, while panels need a beta for "
        "each CpG. To get a beta matrix, make a bedGraph file with 'wgbstools pat2beta' and "
        "'wgbstools beta2bed', and give that to 'cellparts prepare'.",
    ),
    (
        rb"(Bismark.*\n)?(\S+\t[-+]\t\w+\t\d+\t[zZxXhH]\r?\n){2}",
        "It holds Bismark's methylation calls read by read, while panels need a beta for each CpG. "
        "Give the coverage file that bismark2bedGraph makes of it.",
    ),
    (
        rb"(\w+\t\d+\t[-+]\tC[ACGTN]{2,3}\t\d+\t\d+\t[01]\r?\n){2}",
        f"It holds methylation by cytosine, in the allc format of methylpy. {_AS_BISMARK}",
    ),
    (
        rb"(\w+\t[CG]\t\d+\t(CG|CHG|CHH|--)\t.*\n){2}",
        f"It holds methylation by cytosine, in the CGmap format of BS-Seeker. {_AS_BISMARK}",
    ),
    (
        rb"chrBase\s+chr\s+base\s+strand\s+coverage\s+freqC",
        f"It holds methylation by cytosine, in the format of methylKit. {_AS_BISMARK}",
    ),
    (rb"version https://git-lfs", "It is a Git LFS pointer, not the data. Fetch it with 'git lfs pull'."),
    (rb"(?i)\s*<(!doctype )?html", "It is a web page, such as a report or a failed download, not a table."),
    (rb"%PDF", "It is a PDF. Give the table as CSV, TSV or Excel."),
    (rb"\x80[\x02-\x05]", "It is a Python pickle, which can run code and is never opened. Use to_parquet()."),
)


def refuse_other_formats(head: bytes) -> None:
    """Explain a file that starts like no table."""
    for magic, message in _BY_START:
        if re.match(magic, head):
            raise InputError(message)
