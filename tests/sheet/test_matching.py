"""Names matched to samples."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellparts.core.sheet.names import match_names


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("TCGA-AB-1234-01A", "TCGA.AB.1234.01A"),
        ("2001_R01C01", "X2001_R01C01"),
        ("Patient  1", "patient 1"),
        ("7", "007"),
        ("C:\\scans\\206891110001_R01C01_Grn.idat", "206891110001_R01C01"),
        ("206891110001_R01C01", "GSM12_206891110001_R01C01"),
        ("GSM12", "GSM12_206891110001_R01C01"),
        ("TCGA-AB-1234-01A-11R-0001-07", "TCGA-AB-1234-01B-01D-0182-01"),
    ],
)
def test_damaged_names_find_their_sample(name, sample):
    assert match_names(["other", name], [sample, "another"]) == {sample: name}


@pytest.mark.parametrize(
    ("names", "samples"),
    [
        (["CD4+ T", "CD4- T"], ["CD4..T", "CD4..T.1"]),
        (["1"], ["01", "001"]),
        (["S1"], ["S11"]),
        (["1-12"], ["11-2"]),
        (["TCGA-AB-1234-01A"], ["TCGA-AB-1234-11A"]),
    ],
)
def test_an_uncertain_match_is_no_match(names, samples):
    assert match_names(names, samples) == {}


NAMES = st.lists(st.text("aAX01-. ", min_size=1, max_size=3), unique=True, max_size=8)


@given(NAMES, NAMES)
def test_matches_are_exact_first_one_to_one_and_free_of_order(names, samples):
    found = match_names(names, samples)
    assert all(found[sample] == sample for sample in set(names) & set(samples))
    assert len(set(found.values())) == len(found)
    assert found == match_names(names[::-1], samples[::-1])
