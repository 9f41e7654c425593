import numpy as np
import pandas as pd
import pytest

from cellparts import survival
from cellparts.core.figures.groups import hazard_chart, survival_chart
from cellparts.core.model import InputError


@pytest.fixture(scope="module")
def followed():
    """One standard deviation more of immune cells halves the hazard."""
    rng, names = np.random.default_rng(1), [f"s{n}" for n in range(300)]
    share = rng.uniform(0.05, 0.5, 300)
    death = rng.exponential(30 / 0.5 ** ((share - share.mean()) / share.std()))
    sheet = pd.DataFrame({"OS_months": np.minimum(death, 60).round(1), "OS_status": 1 * (death < 60)}, names)
    return pd.DataFrame({"Tumour": 1 - share, "Immune": share}, names), sheet


def test_the_planted_hazard_ratio_is_found_unaided(followed):
    found = survival(followed[0], sheet=followed[1])
    row = found.table.set_index("cell_type").loc["Immune"]
    assert row["low"] < 0.5 < row["high"] < 0.7
    assert "higher share of immune cells goes with longer overall survival" in found.sentence
    ends = found.curves("immune").groupby("half")["survival"].last()
    assert ends["High"] > ends["Low"]
    assert survival_chart(found, "Immune").figure.layout.xaxis.ticktext[0] == "0<br>150 / 150"
    assert list(hazard_chart(found).figure.data[0].x) == list(found.table["hazard_ratio"])


@pytest.mark.parametrize(
    "words", [("Alive", "Dead"), ("0:LIVING", "1:DECEASED"), ("no", "Yes"), ("0.0", "1.0"), ("NED", "DOD")]
)
def test_events_are_read_as_people_write_them(followed, words):
    fractions, sheet = followed
    worded = sheet.assign(OS_status=np.array(words)[sheet["OS_status"]])
    pd.testing.assert_frame_equal(
        survival(fractions, sheet=worded).table, survival(fractions, sheet=sheet).table
    )


def test_an_ambiguous_event_must_be_named(followed):
    fractions, sheet = followed
    for name, values, mark in (
        ("status", sheet["OS_status"] + 1, "2"),
        ("censored", 1 - sheet["OS_status"], "0"),
    ):
        rows = sheet[["OS_months"]].assign(**{name: values})
        with pytest.raises(InputError, match="Set 'event_value' to one of"):
            survival(fractions, sheet=rows)
        assert (
            survival(fractions, sheet=rows, event_value=mark).table["events"][0] == sheet["OS_status"].sum()
        )


def test_a_patient_dies_once(followed):
    fractions, sheet = (pd.concat([table, table.add_suffix("b", axis=0)]) for table in followed)
    twice = survival(fractions, sheet=sheet.assign(patient=[*range(300)] * 2))
    pd.testing.assert_frame_equal(twice.table, survival(followed[0], sheet=followed[1]).table)


def test_bad_follow_up_is_refused(followed):
    fractions, sheet = followed
    first = sheet.index == "s0"
    with pytest.raises(InputError, match="s0 has 'soon"):
        survival(fractions, sheet=sheet.assign(OS_months=sheet["OS_months"].astype(str).mask(first, "soon")))
    negative = survival(fractions, sheet=sheet.assign(OS_months=sheet["OS_months"].mask(first, -1)))
    assert len(negative.patients) == 299 and "a negative time (s0)" in " ".join(negative.notes)
    with pytest.raises(InputError, match="0 events"):
        survival(fractions, "OS_months", "OS_status", sheet=sheet.assign(OS_status=0))
