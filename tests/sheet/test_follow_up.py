"""However a sheet writes its follow-up, the same times and events come out, or a question."""

import numpy as np
import pandas as pd
import pytest

from cellparts import compare_groups, survival
from cellparts.core.model import ChoiceError, InputError

RANDOM = np.random.default_rng(3)
NAMES = [f"s{number}" for number in range(40)]
SHARES = pd.DataFrame(RANDOM.dirichlet([4, 4], 40), NAMES, ["B cells", "Monocytes"])
DAYS, DIED = RANDOM.integers(30, 2000, 40), np.arange(40) % 3 > 0
STATUS = np.where(DIED, "Dead", "Alive")
BEGAN = pd.Timestamp("2011-03-01") + pd.to_timedelta(RANDOM.integers(0, 1500, 40), "D")
ENDED = BEGAN + pd.to_timedelta(DAYS, "D")


def patients(columns, **stated):
    return survival(SHARES, sheet=pd.DataFrame(columns, NAMES), **stated).patients


def assert_as_planted(found):
    np.testing.assert_allclose(found["time"], DAYS)
    np.testing.assert_array_equal(found["event"], DIED)


def dated(write):
    began, ended = np.array(write(BEGAN), str), np.array(write(ENDED), str)
    return {"diagnosis": began, "death": np.where(DIED, ended, ""), "last contact": np.where(DIED, "", ended)}


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y%m%d", "%d-%b-%Y", "excel"]
)
@pytest.mark.parametrize("status", [{}, {"vital status": STATUS}])
def test_dates_are_counted_from_the_diagnosis(form, status):
    def write(dates):
        return (dates - pd.Timestamp("1899-12-30")).days if form == "excel" else dates.strftime(form)

    assert_as_planted(patients(dated(write) | status))


def test_two_possible_starts_are_asked_about():
    columns = dated(lambda dates: dates.strftime("%Y-%m-%d"))
    columns |= {
        "surgery date": columns["diagnosis"],
        "diagnosis": "2010-01-01",
        "date of birth": "1950-01-01",
    }
    with pytest.raises(ChoiceError) as question:
        patients(columns)
    assert set(question.value.choices) == {"diagnosis", "surgery date"}
    assert_as_planted(patients(columns, start="surgery date"))


def test_the_order_of_day_and_month_is_not_guessed():
    with pytest.raises(InputError, match="day or the month"):
        patients(dated(lambda dates: dates.strftime("01/%m/%Y")))


@pytest.mark.parametrize(
    ("name", "days"), [("followup_mo", 365.25 / 12), ("FU (yrs)", 365.25), ("fu wks", 7)]
)
def test_follow_up_in_another_unit_is_converted(name, days):
    columns = {"days_to_death": np.where(DIED, DAYS, np.nan), "vital_status": STATUS}
    follow_up = np.where(DIED, np.nan, DAYS / days)
    assert_as_planted(patients(columns | {name: follow_up}))
    if days > 7:
        with pytest.raises(InputError, match="units seem to differ"):
            patients(columns | {"follow-up": follow_up})


CAUSES = np.where(
    DIED, ["Died of Disease", "Died of Other Causes"] * 20, ["Living", "Lost to follow-up"] * 20
)


@pytest.mark.parametrize(
    "columns",
    [
        {"os.delay (days)": DAYS, "os.event": 1 * DIED},
        {"donor_survival_time": DAYS, "donor_vital_status": STATUS},
        {"tcga.cgc_case_days_to_death": DAYS, "tcga.gdc_cases.diagnoses.vital_status": STATUS},
        {"OS": DAYS, "Censor (alive=0; dead=1)": 1 * DIED},
        {"OS": DAYS, "status (0=dead, 1=alive)": 1 * ~DIED},
        {"OS_DAYS": DAYS, "VITAL_STATUS": CAUSES},
    ],
    ids=lambda columns: list(columns)[1],
)
def test_other_portals_need_no_question(columns):
    assert_as_planted(patients(columns))


def test_a_cause_of_death_is_asked_about_for_other_endpoints():
    columns = {"DSS_DAYS": DAYS, "DSS_STATUS": CAUSES}
    with pytest.raises(ChoiceError, match="marks an event"):
        patients(columns)
    assert_as_planted(patients(columns, event_value="Died of Disease, Died of Other Causes"))


def compared(names, columns, **stated):
    sheet = pd.DataFrame({"group": ["a", "b"] * 20} | columns, names)
    return compare_groups(SHARES.set_axis(names), "group", sheet=sheet, **stated).table.iloc[0]


@pytest.mark.parametrize(
    "form", ["GTEX-1{:03d}Z-0{}26-SM-5GZZ7", "TARGET-20-PAB{:03d}-0{}A", "C3L-{:05d}-{}"]
)
def test_a_consortiums_barcodes_pair_its_samples(form):
    assert "Wilcoxon" in compared([form.format(*divmod(number, 2)) for number in range(40)], {})["test"]


def test_patients_in_titles_are_asked_about():
    titles = {"title": [f"Biopsy of patient {number // 2}, visit {number % 2}" for number in range(40)]}
    with pytest.raises(ChoiceError) as question:
        compared(NAMES, titles)
    assert "Wilcoxon" in compared(NAMES, titles, patient=next(iter(question.value.choices)))["test"]


def test_a_code_for_a_missing_number_is_no_age():
    ages = np.where(np.arange(40) < 4, -999, 30 + np.arange(40))
    assert compared(NAMES, {"age": ages}, covariates="age")["n"] == 18


def test_a_group_of_one_is_not_the_reference():
    groups = ["Stage 0", "Not stated", *["Stage I", "Stage II"] * 19]
    assert tuple(compared(NAMES, {"group": groups})[["group", "reference"]]) == ("Stage II", "Stage I")


def test_a_workbooks_date_cells_are_dates(tmp_path):
    columns = {"id": NAMES, "Date of surgery": BEGAN, "Last seen": ENDED, "Status": STATUS}
    pd.DataFrame(columns).to_excel(tmp_path / "clinic.xlsx", index=False)
    assert_as_planted(survival(SHARES, sheet=tmp_path / "clinic.xlsx").patients)
