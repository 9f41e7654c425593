"""What a column stands for is decided by evidence, or asked."""

import numpy as np
import pandas as pd
import pytest

from cellparts.core.model import ChoiceError, InputError
from cellparts.core.sheet.columns import as_numbers, as_quantity, readings_of
from cellparts.core.sheet.endpoints import choose_endpoint
from cellparts.core.sheet.follow_up import follow_up
from cellparts.core.sheet.matching import match_sheet
from cellparts.core.sheet.patients import patients_of
from cellparts.core.sheet.tidying import tidy_cells

EVENT, OTHER_EVENT = ["1", "0"] * 6, ["1", "1", "0"] * 4


def sheet_of(*names):
    """Names with a * are events; the others are times. No two columns are alike."""
    rng = np.random.default_rng(0)
    cells = {name.strip("*"): rng.permutation(EVENT if "*" in name else range(10, 22)) for name in names}
    return pd.DataFrame(cells, dtype="str")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["days_to_biopsy", "age_years", "time", "status*"], ("survival", "time", "status")),
        (["PFS_time", "PFS_event*", "OS_time", "OS_event*"], ("overall survival", "OS_time", "OS_event")),
        (["DFS", "relapse*", "OS", "dead*"], ("overall survival", "OS", "dead")),
        (["futime", "fustat*", "age_at_death"], ("survival", "futime", "fustat")),
        (
            ["Follow-up (months)", "Recurrence*", "Death*"],
            ("overall survival", "Follow-up (months)", "Death"),
        ),
        (
            ["time_to_relapse", "relapse*", "smoking_status*"],
            ("relapse-free survival", "time_to_relapse", "relapse"),
        ),
        (["rfs_days", "rfs*", "survival_months", "event*"], ("survival", "survival_months", "event")),
        (["pfs_days", "event*"], ("progression-free survival", "pfs_days", "event")),
    ],
)
def test_a_time_goes_with_its_own_event(names, expected):
    found = choose_endpoint(sheet_of(*names))
    assert (found.name, found.time, found.event) == expected


@pytest.mark.parametrize(
    ("names", "argument"),
    [
        (["PFS_months", "OS_status*"], "time"),
        (["days_to_last_followup", "relapse*"], "time"),
        (["os_days", "pfs_days", "event*"], "time"),
        (["days_to_surgery", "status*"], "time"),
        (["time", "duration", "status*"], "time"),
        (["time", "status*", "event*"], "event"),
        (["time", "os_event*", "pfs_event*"], "time"),
        (["pfs_days", "pfs*", "dss_days", "dss*"], "endpoint"),
    ],
)
def test_an_unclear_endpoint_is_asked_for(names, argument):
    with pytest.raises(ChoiceError) as asked:
        choose_endpoint(sheet_of(*names))
    assert asked.value.argument == argument


def test_a_stated_column_brings_its_partner_and_a_stated_pair_is_obeyed():
    sheet = sheet_of("OS_time", "OS_event*", "PFS_time", "PFS_event*")
    assert choose_endpoint(sheet, time="pfs_time").event == "PFS_event"
    assert choose_endpoint(sheet, event="PFS_event").time == "PFS_time"
    mixed = choose_endpoint(sheet, time="OS_time", event="PFS_event")
    assert "'OS_time' belongs to overall survival" in follow_up(sheet, mixed)[2][1]


@pytest.mark.parametrize("name", ["survival", "overall survival", "alive", "status (0=dead)", "os_censored"])
def test_a_one_that_could_mean_alive_is_asked_about(name):
    sheet = sheet_of("time", f"{name}*")
    with pytest.raises(ChoiceError, match="event_value"):
        follow_up(sheet, choose_endpoint(sheet))


def test_the_living_are_censored_in_the_unit_of_the_deaths_or_the_sheet_is_refused():
    sheet = pd.DataFrame(
        {
            "vital_status": ["Dead"] * 3 + ["Alive"] * 3,
            "days_to_death": ["10", "20", "30", None, None, None],
            "last_contact_weeks": ["1", None, None, "2", "3", "4"],
        }
    )
    assert list(follow_up(sheet, choose_endpoint(sheet))[0]) == [10, 20, 30, 14, 21, 28]
    zeros = sheet.fillna({"days_to_death": "0"})
    assert list(follow_up(zeros, choose_endpoint(zeros))[0]) == [10, 20, 30, 14, 21, 28]
    stated = choose_endpoint(sheet, time="days_to_death", event="vital_status")
    assert follow_up(sheet, stated)[0].notna().all()
    with pytest.raises(InputError, match="zero for 3 of the 3 samples without the event"):
        follow_up(sheet.iloc[:, :2], choose_endpoint(sheet.iloc[:, :2]))


@pytest.mark.parametrize("name", ["x", "age_at_diagnosis", "batch", "tumour_site_size"])
@pytest.mark.parametrize(
    ("values", "quantity"),
    [
        (np.random.default_rng(0).integers(30, 85, 200), True),
        ([0.5, 1.5, 2.5] * 9, True),
        ([f"{age} years" for age in range(40, 60)], True),
        ([1, 2, 3, 4] * 5, False),
        ([101, 205, 307] * 5, False),
        (list(range(1, 21)) * 8, False),
        (range(200000000001, 200000000009), False),
    ],
)
def test_a_quantity_is_known_by_its_values(name, values, quantity):
    assert (as_quantity(pd.Series(values, name=name).astype(str)) is not None) == quantity


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (list(range(101, 117)) * 5, ("categories", "quantity")),
        (list(range(30, 85, 5)) * 5, ("quantity", "categories")),
        (list(range(2340, 2380)) * 8, ("quantity", "categories")),
        (np.random.default_rng(0).normal(60, 11, 900).round(), ("quantity",)),
        ([1, 2, 3, 4] * 5, ("categories",)),
    ],
)
def test_recurring_whole_numbers_may_have_two_readings(values, expected):
    assert readings_of(pd.Series(values).astype(str)) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["45", "61", "89", ">89"], [45, 61, 89, 90]),
        (["45", "61", "70", "90+", "90 or older", "≥ 90"], [45, 61, 70, 90, 90, 90]),
        (["45 years", "61 years", "70 years", "> 89 years"], [45, 61, 70, 90]),
        (["<0,5", "1,5", "2", "7,25", ">20"], [0.5, 1.5, 2, 7.25, 20]),
        (["45", "61", "70", ">50"], None),
        (["0", "1+", "2+", "3+"], None),
        (["<50", ">50"], None),
    ],
)
def test_a_bound_at_the_end_of_the_range_is_a_number(cells, expected):
    numbers = as_numbers(tidy_cells(pd.DataFrame({"x": cells}), "it")[0]["x"])
    assert (None if numbers is None else list(numbers)) == expected


def test_a_plus_marks_a_censored_time():
    sheet = tidy_cells(pd.DataFrame({"OS (months)": ["3,5", "45,8+", "50", "12+"]}), "it")[0]
    for given in (sheet, sheet.assign(status=["dead", "alive", "dead", "alive"])):
        times, events, _ = follow_up(given, choose_endpoint(given))
        assert (list(times), list(events)) == ([3.5, 45.8, 50, 12], [1, 0, 1, 0])
    torn = sheet.assign(status=["dead", "dead", "dead", "alive"])
    with pytest.raises(InputError, match="censored time, but the event"):
        follow_up(torn, choose_endpoint(torn))
    with pytest.raises(ChoiceError):
        choose_endpoint(pd.DataFrame({"OS (months)": ["3", "20", "31", "60+"]}))


PAIRS = [f"K{number // 2}" for number in range(12)]


@pytest.mark.parametrize(
    ("columns", "patients"),
    [
        ({"Proband": PAIRS}, 6),
        ({"patient": ["A"] * 6 + ["B"] * 6}, 2),
        ({"donor": ["A"] * 12}, 1),
        ({"case": EVENT, "patient": ["yes", "no"] * 6}, 12),
        ({"case_id": [name + "-uuid" for name in PAIRS], "case_submitter_id": PAIRS}, 6),
        ({"replicate": PAIRS, "Sentrix_ID": PAIRS, "donor_age": PAIRS}, 12),
    ],
)
def test_pairing_is_neither_missed_nor_invented(columns, patients):
    assert patients_of(pd.DataFrame(columns)).nunique() == patients


@pytest.mark.parametrize(
    ("sheet", "choice"),
    [
        (pd.DataFrame({"twin": PAIRS}), "twin"),
        (pd.DataFrame({"Hospital ID": list("aaaabbbccdef")}), "Hospital ID"),
        (pd.DataFrame({"subject": list("123456") * 2, "g": ["WT"] * 6 + ["KO"] * 6}), "subject"),
        (pd.DataFrame({"subject": PAIRS, "age": ["30", "65"] * 6}), "subject"),
        (pd.DataFrame({"mouse": PAIRS, "sex": ["F", "M"] * 6}), "mouse"),
        (pd.DataFrame({"patient": PAIRS, "donor": list("abc") * 4}), "patient"),
        (
            pd.DataFrame({"g": EVENT}, [f"{name}_{'TN'[n % 2]}" for n, name in enumerate(PAIRS)]),
            "start of the name",
        ),
        (
            pd.DataFrame({"g": EVENT}, [f"{kind}_{n}" for n in range(6) for kind in ("Tumor", "Normal")]),
            "number in the name",
        ),
    ],
)
def test_doubtful_pairing_is_asked_and_the_answer_obeyed(sheet, choice):
    with pytest.raises(ChoiceError) as asked:
        patients_of(sheet)
    assert (asked.value.choices[0], asked.value.choices[-1]) == (choice, "none")
    assert [patients_of(sheet, answer).nunique() for answer in (choice, "none")] == [6, 12]


@pytest.mark.parametrize(
    ("days", "beside", "expected"),
    [
        (["2.453", "1.020"], ["28,9", "3.066,0"], ["2453", "1020"]),
        (["2.453", "537"], ["a", "b"], ["2453", "537"]),
        (["2.453", "537"], ["28.9", "1"], ["2.453", "537"]),
        (["2,453", "1,020"], ["28.9", "1"], ["2453", "1020"]),
        (["2,453", "1,020"], ["28,9", "1"], ["2.453", "1.02"]),
        (["0,453", "537"], ["a", "b"], ["0.453", "537"]),
        (["1.234.567", "12"], ["a", "b"], ["1234567", "12"]),
        (["1,234,567", "12"], ["a", "b"], ["1234567", "12"]),
    ],
)
def test_the_whole_sheet_says_which_mark_is_decimal(days, beside, expected):
    assert list(tidy_cells(pd.DataFrame({"days": days, "bmi": beside}), "it")[0]["days"]) == expected


def test_words_for_missing_are_blank_and_real_answers_stay():
    gaps, answers = ["'--", "[Discrepancy]", "Not Reported", "UNKNOWN", "n/a"], ["None", "ND", "-", "[0, 5]"]
    tidied = tidy_cells(pd.DataFrame({"x": gaps + answers}), "it")[0]["x"]
    assert list(tidied.dropna()) == answers


def test_a_word_or_a_count_inside_a_name_is_no_match():
    sheet = pd.DataFrame({"name": ["tumour", "normal"], "id": ["1", "2"]})
    with pytest.raises(InputError, match="No row"):
        match_sheet(sheet, pd.Index(["tumour_2", "normal_1"]))
