"""One invented cohort, written in each portal's layout, gives one result."""

import io
import tarfile

import numpy as np
import pandas as pd
import pytest

from cellparts import compare_groups, read_samples, survival
from cellparts.core.io.upload import Upload

SIZE = 40
RNG = np.random.default_rng(3)
PATIENT = pd.Series([f"TCGA-QX-{7000 + number}" for number in range(SIZE)])
DAYS = pd.Series(RNG.integers(20, 3000, SIZE))
DEAD = pd.Series(RNG.random(SIZE) < 0.5)
RELAPSE = pd.Series(RNG.random(SIZE) < 0.5)
SEX = pd.Series(["female", "male"] * (SIZE // 2)).mask(PATIENT.index == 3)
TUMOURS, NORMALS = list(PATIENT + "-01A"), list(PATIENT[:8] + "-11A")
FRACTIONS = pd.DataFrame(RNG.dirichlet([4, 4, 4], SIZE + 8), TUMOURS + NORMALS, ["B", "NK", "Mono"])
VITAL = DEAD.map({True: "Dead", False: "Alive"})
DEATH_DAY, LAST_SEEN = DAYS.astype(str).where(DEAD), DAYS.where(~DEAD, DAYS // 2).astype(str)
MONTHS, STATUS = DAYS / 30.44, DEAD.map({True: "1:DECEASED", False: "0:LIVING"})
PROGRESS = RELAPSE.map({True: "1:PROGRESSION", False: "0:CENSORED"})


def text(columns, gap="", above=(), below=()):
    header, rows = pd.DataFrame(columns).to_csv(sep="\t", index=False, na_rep=gap).split("\n", 1)
    width = header.count("\t") + 1
    above, below = (
        ["\t".join([start, *[cell] * (width - 1)]) for start, cell in it] for it in (above, below)
    )
    return "\n".join([*above, header, *below, rows])


def upload(content, name="clinical.tsv"):
    return Upload(name, content.encode())


def gdc_rows(last_seen=LAST_SEEN):
    primary = pd.DataFrame(
        {
            "project.project_id": "TCGA-QX",
            "cases.case_id": [f"0a1b-{number:04x}-9f" for number in range(SIZE)],
            "cases.days_to_lost_to_followup": None,
            "cases.submitter_id": PATIENT,
            "demographic.cause_of_death": DEAD.map({True: "Cancer Related"}),
            "demographic.days_to_birth": -20000 - DAYS,
            "demographic.days_to_death": DEATH_DAY,
            "demographic.gender": SEX.fillna("not reported"),
            "demographic.submitter_id": PATIENT + "_demographic",
            "demographic.vital_status": VITAL,
            "demographic.year_of_death": (2000 + DAYS // 365).where(DEAD),
            "diagnoses.days_to_last_follow_up": last_seen,
            "diagnoses.days_to_recurrence": (DAYS // 3).where(RELAPSE),
            "diagnoses.diagnosis_is_primary_disease": "true",
            "diagnoses.progression_or_recurrence": RELAPSE.map({True: "yes", False: "no"}),
            "treatments.treatment_type": "Surgery, NOS",
        }
    )
    earlier = {"diagnoses.diagnosis_is_primary_disease": "false", "diagnoses.days_to_last_follow_up": "9999"}
    rows = [
        primary[:9].assign(**earlier),
        primary,
        primary.assign(**{"treatments.treatment_type": "Radiation"}),
    ]
    return text(pd.concat(rows), "'--")


def gdc_download():
    visits = [
        {"cases.submitter_id": PATIENT, "follow_ups.days_to_follow_up": day} for day in (5, LAST_SEEN, None)
    ]
    files = {
        "clinical.tsv": gdc_rows(last_seen=None),
        "exposure.tsv": "cases.case_id\tcases.submitter_id\n",
        "family_history.tsv": "cases.case_id\tcases.submitter_id\n",
        "follow_up.tsv": text(pd.concat(map(pd.DataFrame, visits)), "'--"),
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))
    return Upload("clinical.cart.tar.gz", packed.getvalue())


CBIO_TOP = [
    ("#Identifier", "Title"),
    ("#Identifier", "Words, with a comma"),
    ("#STRING", "NUMBER"),
    ("#1", "1"),
]
CBIO_PATIENTS = {
    "PATIENT_ID": PATIENT,
    "SEX": SEX,
    "DAYS_LAST_FOLLOWUP": LAST_SEEN,
    "NEW_TUMOR_EVENT_AFTER_INITIAL_TREATMENT": RELAPSE.map({True: "Yes", False: "No"}),
    "PFS_STATUS": PROGRESS,
    "PFS_MONTHS": MONTHS / 2,
    "OS_STATUS": STATUS,
    "OS_MONTHS": MONTHS,
    "DSS_STATUS": (DEAD & RELAPSE).map({True: "1:DEAD WITH TUMOR", False: "0:ALIVE OR DEAD TUMOR FREE"}),
    "DSS_MONTHS": MONTHS,
}
LAYOUTS = {
    "GDC": ("gender", upload(gdc_rows())),
    "GDC's archive": ("demographic.gender", gdc_download()),
    "cBioPortal": ("SEX", upload(text(CBIO_PATIENTS, "[Not Available]", CBIO_TOP))),
    "cBioPortal's study view": (
        "Sex",
        {
            "Study ID": "qx_tcga",
            "Patient ID": PATIENT,
            "Sample ID": PATIENT + "-01",
            "Disease Free (Months)": MONTHS / 2,
            "Disease Free Status": RELAPSE.map({True: "1:Recurred/Progressed", False: "0:DiseaseFree"}),
            "Months of disease-specific survival": MONTHS,
            "Overall Survival (Months)": MONTHS,
            "Overall Survival Status": STATUS,
            "Number of Samples Per Patient": 1,
            "Sex": SEX.fillna("NA"),
            "Patient's Vital Status": VITAL,
        },
    ),
    "biotab": (
        "gender",
        upload(
            text(
                {
                    "bcr_patient_uuid": [f"AB-{number:04X}" for number in range(SIZE)],
                    "bcr_patient_barcode": PATIENT,
                    "gender": SEX.str.upper().fillna("[Not Evaluated]"),
                    "vital_status": VITAL,
                    "last_contact_days_to": LAST_SEEN.mask(DEAD, "[Not Available]"),
                    "death_days_to": DEATH_DAY,
                    "tumor_status": RELAPSE.map({True: "WITH TUMOR", False: "TUMOR FREE"}),
                    "patient_id": PATIENT.str[-4:],
                },
                "[Not Applicable]",
                below=[("bcr_patient_uuid", "older_name"), ("CDE_ID:", "CDE_ID:2003301")],
            )
        ),
    ),
    "Xena": (
        "gender",
        pd.concat(
            pd.DataFrame(
                {
                    "sample": PATIENT + kind,
                    "_PATIENT": PATIENT,
                    "gender": SEX,
                    "vital_status": VITAL,
                    "last_contact_days_to": LAST_SEEN,
                    "death_days_to": DEATH_DAY,
                    "PFI": 1 * RELAPSE,
                    "PFI.time": DAYS // 2,
                    "OS": 1 * DEAD,
                    "OS.time": DAYS,
                }
            )
            for kind in ("-11", "-01")
        ),
    ),
    "Xena's GDC hub": (
        "gender.demographic",
        {
            "sample": PATIENT + "-01A",
            "submitter_id": PATIENT,
            "gender.demographic": SEX,
            "vital_status.demographic": VITAL,
            "days_to_death.demographic": DEATH_DAY,
            "days_to_last_follow_up.diagnoses": LAST_SEEN,
        },
    ),
}
PLAIN = pd.DataFrame({"sample": TUMOURS, "sex": SEX, "time": DAYS, "event": 1 * DEAD})
FIGURES = ["patients", "events", "hazard_ratio", "p"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_result_of_a_plain_sheet(layout):
    by, sheet = LAYOUTS[layout]
    sheet = sheet if isinstance(sheet, Upload) else upload(text(sheet))
    found, expected = survival(FRACTIONS, sheet=sheet), survival(FRACTIONS[:SIZE], sheet=PLAIN)
    pd.testing.assert_frame_equal(found.table[FIGURES], expected.table[FIGURES])
    assert "overall survival (40 patients" in found.sentence
    tests, expected = (
        compare_groups(FRACTIONS, by, sheet=sheet),
        compare_groups(FRACTIONS, "sex", sheet=PLAIN),
    )
    assert list(tests.table["p"]) == list(expected.table["p"])
    assert (tests.table["n"][0], tests.table["n_reference"][0]) == (19, 20)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_barcodes_say_who_is_one_patient_whatever_the_sheet(layout):
    sheet = LAYOUTS[layout][1]
    sheet = sheet if isinstance(sheet, Upload) else upload(text(sheet))
    tests = compare_groups(FRACTIONS, "tcga_sample_type", sheet=sheet)
    assert (tests.table["n"][0], tests.table["n_reference"][0]) == (32, 8)  # nobody counts twice
    pairs = compare_groups(FRACTIONS.loc[TUMOURS[:10] + NORMALS], "tcga_sample_type", sheet=sheet)
    assert pairs.comparison.paired and pairs.table["n"][0] == 8


def test_another_endpoint_is_taken_whole():
    found = survival(FRACTIONS, sheet=LAYOUTS["cBioPortal"][1], endpoint="PFS")
    assert (found.endpoint.time, found.endpoint.event) == ("PFS_MONTHS", "PFS_STATUS")
    assert found.table["events"][0] == RELAPSE.sum() and "progression-free survival" in found.sentence


def test_cbioportals_two_files_join_through_the_patient():
    people, samples = "P-00" + PATIENT.str[-4:], [f"lib{number}" for number in range(SIZE)]
    sheets = [
        upload(text(CBIO_PATIENTS | {"PATIENT_ID": people}, "NA", CBIO_TOP), "data_clinical_patient.txt"),
        upload(
            text({"PATIENT_ID": people, "SAMPLE_ID": samples}, "NA", CBIO_TOP), "data_clinical_sample.txt"
        ),
    ]
    expected = survival(FRACTIONS[:SIZE], sheet=PLAIN).table[FIGURES]
    pd.testing.assert_frame_equal(
        survival(FRACTIONS[:SIZE].set_axis(samples), sheet=sheets).table[FIGURES], expected
    )
    by_prefix = survival(FRACTIONS[:SIZE].set_axis(list(people + "-T01-IM3")), sheet=sheets[0])
    pd.testing.assert_frame_equal(by_prefix.table[FIGURES], expected)


def test_geo_characteristics_hold_an_endpoint_and_lose_no_row():
    names = [f"GSM{number}" for number in range(SIZE)]
    rows = [
        ("geo_accession", names),
        ("characteristics_ch1", SEX.fillna("unknown")),
        ("characteristics_ch1", VITAL),
        ("characteristics_ch1", "overall survival (days): " + DAYS.astype(str)),
        ("characteristics_ch1", "os event (1=death): " + (1 * DEAD).astype(str)),
        ("characteristics_ch1", ["drug: A"] * SIZE),
        ("characteristics_ch1", ["drug: 6h"] * SIZE),
    ]
    lines = ["\t".join([f"!Sample_{field}", *(f'"{cell}"' for cell in cells)]) for field, cells in rows]
    series = upload("\n".join([*lines, "!series_matrix_table_begin\n"]), "GSE1_series_matrix.txt")
    arrays = [f"{name}_200000000001_R01C01" for name in names]
    found = survival(FRACTIONS[:SIZE].set_axis(arrays), sheet=series)
    pd.testing.assert_frame_equal(
        found.table[FIGURES], survival(FRACTIONS[:SIZE], sheet=PLAIN).table[FIGURES]
    )
    first = found.outcomes.sheet.iloc[0]
    assert list(first[["characteristics", "characteristics (2)", "drug", "drug (2)"]]) == [
        "female",
        VITAL[0],
        "A",
        "6h",
    ]


@pytest.mark.parametrize(
    ("samples", "sheet"),
    [
        (
            ["5318317007_A", "GSM9_5318317007_B"],
            "Sentrix_ID,Sentrix_Position,g\n5318317007,B,y\n5318317007,A,x\n",
        ),
        (["2001_R01C01", "2001_R02C01"], "Basename,g\n/a/2001/2001_R02C01,y\n/a/2001/2001_R01C01,x\n"),
        (["lung_P01", "skin_P02"], "id,g\nP02,y\nP01,x\n"),
        (["P01", "P02"], "id,g\nstudy-P02,y\nstudy-P01,x\n"),
        (
            ["u1_noid", "u2_noid"],
            "File ID,File Name,Sample ID,g\n"
            + "".join(
                f"{n}{c},u{n}_noid_{c}.idat,S{n},{g}\n"
                for n, g in ((2, "y"), (1, "x"))
                for c in ("Red", "Grn")
            ),
        ),
    ],
)
def test_array_files_and_prefixed_names_find_their_rows(samples, sheet):
    betas = pd.DataFrame(0.5, ["cg00000001"], samples)
    assert list(read_samples(betas, sheet=upload(sheet)).sheet["g"]) == ["x", "y"]
