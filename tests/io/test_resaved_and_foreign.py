"""Tools' own files after a spreadsheet has saved them, and those of tools that are not read."""

import pytest

import cellparts
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError

STAR = "N_unmapped\t9\t9\t9\nN_noFeature\t5\t5\t5\nENSG00000153563\t100\t2\t98\nENSG00000177455\t40\t1\t39\n"


@pytest.mark.parametrize("separator", [",", ";"])
def test_stars_counts_are_read_with_any_separator(separator):
    file = Upload("lung.csv", STAR.replace("\t", separator).encode("utf-8-sig"))
    assert cellparts.read_samples(file).values["lung"].to_dict() == {"CD8A": 98, "CD19": 39}


@pytest.mark.parametrize(
    ("tool", "text"),
    [
        ("methylpy", "chr2\t10500\t+\tCGA\t3\t9\t1\n" * 3),
        ("BS-Seeker", "chr2\tC\t10500\tCG\tCG\t0.5\t5\t10\n" * 3),
        ("methylKit", "chrBase\tchr\tbase\tstrand\tcoverage\tfreqC\tfreqT\nchr2.9\tchr2\t9\tF\t8\t25\t75\n"),
    ],
)
def test_other_callers_files_are_named(tool, text):
    with pytest.raises(InputError, match=f"{tool}. Write it as Bismark's coverage file"):
        cellparts.read_samples(Upload("calls.txt", text.encode()))
