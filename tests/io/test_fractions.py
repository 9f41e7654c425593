import pandas as pd
import pytest

from cellparts.core.io.fractions import read_fractions
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError


def read(text, **options):
    return read_fractions(Upload("fractions.csv", text.encode()), **options)


@pytest.mark.parametrize(
    "text",
    [
        "sample,Tumour,Immune\n001,0.7,0.3\n1,0.4,0.6\n",
        "sample,Tumour,Immune\n001,70,30\n1,40,60\n",
        "cell_type,001,1\nTumour,0.7,0.4\nImmune,0.3,0.6\n",
        "Mixture\tTumour\tImmune\tP-value\tCorrelation\tRMSE\n001\t0.7\t0.3\t0\t0.9\t0.4\n1\t0.4\t0.6\t0.1\t0.8\t0.5\n",
        "sample,age,Tumour,Tumour lower,Tumour upper,Immune\n001,61,0.7,0.6,0.8,0.3\n1,48,0.4,0.3,0.5,0.6\n",
    ],
)
def test_every_layout_gives_the_same_shares(text):
    found = read(text)
    assert found.values.to_dict("index") == {
        "001": {"Tumour": 0.7, "Immune": 0.3},
        "1": {"Tumour": 0.4, "Immune": 0.6},
    }
    assert not found.scores


def test_verdicts_marks_and_guarded_names_are_read_back():
    found = read(
        "sample,A,B,age,verdict,data\n'=x,0.5,0.5,61,Unreliable,simulated\ny,,,48,ok,simulated\nz,1,0,50,check,simulated\n"
    )
    assert found.unusable() == {"=x": "unreliable fit", "y": "no fractions"}
    assert found.unusable(keep_unreliable=True) == {"y": "no fractions"}
    assert found.sheet.to_dict("list") == {"age": ["61", "48", "50"]}
    assert found.simulated


def test_scores_are_not_taken_for_shares():
    assert read("sample,T cells,B lineage\na,12.5,3\nb,8,140\n").scores


def test_rows_follow_the_samples_by_name():
    found = read("sample,A,B\na,0.1,0.9\nb,0.2,0.8\n").for_samples(pd.Index(["b", "c", "a"]))
    assert found.values["A"].dropna().to_dict() == {"b": 0.2, "a": 0.1}
    assert found.unusable() == {"c": "no fractions"}
    with pytest.raises(InputError, match="same names"):
        found.for_samples(pd.Index(["x"]))


def test_faults_are_named():
    with pytest.raises(InputError, match="a more than once"):
        read("sample,A,B\na,0.1,0.9\na,0.2,0.8\n")
    with pytest.raises(InputError, match="oops"):
        read("sample,Tumour,Immune\na,0.1,0.9\nb,oops,0.8\nc,0.5,0.5\n")


def test_the_sample_column_need_not_come_first():
    found = read("verdict,B,A,sample\nok,0.1,0.9,x\nok,0.2,0.8,y\nunreliable,0.3,0.7,z\n")
    assert found.unusable() == {"z": "unreliable fit"}


def test_totals_that_scatter_around_one_are_not_taken_for_scores():
    rows = "".join(f"s{n},{total / 2},{total / 2}\n" for n, total in enumerate([0.6, 0.85, 1, 1.15, 1.2]))
    found = read("sample,B cells,Monocytes\n" + rows)
    assert found.in_doubt and not found.scores
