"""Quality control in reports and saved analyses."""

import re

import pytest
from pandas.testing import assert_frame_equal

import cellparts
from benchmarks.raw_files import simulated_scans, write_pair
from cellparts.core.prepare.quality import quality_table


@pytest.fixture
def result(small_array, manifest, blood, tmp_path):
    """Anna and Berta are one person, and Clara's array failed."""
    for seed, (name, person, brightness) in enumerate([("Anna", 1, 1), ("Berta", 1, 1), ("Clara", 2, 0.03)]):
        scans = simulated_scans(
            small_array, seed, blood.centroids.mean(axis=1), person=person, brightness=brightness
        )
        write_pair(tmp_path / "run", f"{name}_1", scans)
    return cellparts.deconvolve(tmp_path / "run", blood, "rpc", manifest=manifest)


def test_the_cohorts_report_names_samples_and_a_patients_names_no_other(result):
    cohort = cellparts.html_report(result).decode()
    assert "Anna_1 = Berta_1" in cohort and "2 of 3 samples passed quality control." in cohort
    own = cellparts.html_report(result, sample="Anna_1").decode()
    assert "Predicted sex" in own and not re.search("Berta|Clara", own)


def test_a_saved_analysis_keeps_its_quality_control(result, tmp_path):
    cellparts.save_analysis(result, tmp_path / "saved.cellparts")
    reopened = cellparts.open_analysis(tmp_path / "saved.cellparts").result
    assert_frame_equal(quality_table(reopened.samples), quality_table(result.samples))
