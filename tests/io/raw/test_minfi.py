"""Real intensities against what illuminaio and minfi make of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cellparts
from cellparts.core.io.arrays.manifests import given_manifests
from cellparts.core.io.files import open_file
from cellparts.core.io.formats.idat import read_idat
from cellparts.core.io.raw import read_detection_p
from cellparts.core.model import InputError
from cellparts.core.prepare.arrays import funnorm
from cellparts.core.prepare.arrays.design import Layout
from cellparts.core.prepare.arrays.noob import Noob
from cellparts.core.prepare.arrays.signals import Signals
from cellparts.core.prepare.quality import quality_table, same_person

COHORTS = pytest.mark.parametrize("cohort", ["idat_450k", "idat_450k/paired"])


def read(shared, cohort, **options):
    folder = shared / "golden" / cohort
    return cellparts.read_samples(folder / "idat", manifest=folder / "manifest-450k.csv.gz", **options)


def arrays(shared, cohort):
    folder = shared / "golden" / cohort
    [manifest] = given_manifests(folder / "manifest-450k.csv.gz")
    scans = [read_idat(open_file(path)) for path in sorted((folder / "idat").iterdir())]
    layout = Layout(manifest, scans[0].addresses)
    return [
        Signals(layout, green.means, red.means) for green, red in zip(scans[::2], scans[1::2], strict=True)
    ]


def summaries(signals):
    probes = signals[0].probes
    groups, rows = funnorm.probe_groups(probes), np.arange(len(probes.ids))
    return [funnorm.summarise(it, Noob(it), groups, rows) for it in signals]


def assert_matches(found, expected, tolerance):
    assert_allclose(found.loc[expected.index, expected.columns], expected, atol=tolerance, rtol=0)


def test_whole_files_read_as_illuminaio_reads_them(shared, golden):
    values = golden("idat_27k/expected_values.csv.gz")
    for name, expected in golden("idat_27k/expected_files.csv").iterrows():
        scan = read_idat(open_file(shared / "golden/idat_27k/idat" / name))
        assert (scan.barcode, scan.position) == (str(expected["barcode"]), expected["position"])
        assert (len(scan.means), scan.means.sum()) == (expected["addresses"], expected["sum_mean"])
        means = pd.Series(scan.means, scan.addresses)[values.index]
        assert means.tolist() == values[name.replace("idat.gz", "Mean")].tolist()


def test_27k_matches_minfi_with_the_catalogues_manifest(shared, golden, mirror):
    folder = shared / "golden/idat_27k/idat"
    cellparts.fetch("manifest-27k")
    for normalise in ("raw", "noob"):
        samples = cellparts.read_samples(folder, normalise=normalise, detection_p=1)
        assert_matches(samples.values, golden(f"idat_27k/expected_beta_{normalise}.csv.gz"), 1e-7)
    assert (samples.values.shape, samples.platform, samples.rejected) == ((27_578, 3), "27K", {})
    assert_matches(read_detection_p(folder), golden("idat_27k/expected_detection_p.csv.gz"), 1e-6)
    with pytest.raises(InputError, match="lacks the control probes that functional normalisation needs"):
        cellparts.read_samples(folder, normalise="funnorm")


@COHORTS
@pytest.mark.parametrize("normalise", ["raw", "noob", "funnorm"])
def test_450k_betas_match_minfi(shared, golden, cohort, normalise):
    expected = golden(f"{cohort}/expected_beta_{normalise}.csv.gz")
    assert_matches(read(shared, cohort, normalise=normalise, detection_p=1).values, expected, 1e-7)
    some = expected.iloc[::7]
    kept = read(shared, cohort, normalise=normalise, detection_p=1, keep=some.index).values
    assert len(kept) == len(some)
    assert_matches(kept, some, 1e-7)


@COHORTS
def test_the_betas_that_minfi_cannot_detect_are_missing(shared, golden, cohort):
    folder, expected = shared / "golden" / cohort, golden(f"{cohort}/expected_detection_p.csv.gz")
    assert_matches(
        read_detection_p(folder / "idat", manifest=folder / "manifest-450k.csv.gz"), expected, 1e-6
    )
    assert_matches(read(shared, cohort).values.isna(), expected > 0.01, 0)


@COHORTS
def test_signal_and_sex_match_minfi_and_the_records(shared, golden, cohort):
    table = quality_table(read(shared, cohort, sheet=shared / "golden" / cohort / "sample_sheet.csv"))
    expected = golden(f"{cohort}/expected_samples.csv")
    signals = table[["methylated_signal", "unmethylated_signal", "x_signal", "y_signal"]]
    assert_allclose(signals.loc[expected.index], expected.iloc[:, :4], atol=1e-6)
    assert table["predicted_sex"].tolist() == table["stated_sex"].tolist()


@COHORTS
def test_controls_and_snps_match_minfi(shared, golden, cohort):
    signals = arrays(shared, cohort)
    found = funnorm.control_matrix(summaries(signals))
    expected = golden(f"{cohort}/expected_control_matrix.csv").to_numpy()
    assert_allclose(found @ found.T, expected @ expected.T, atol=1e-6)
    snps = golden(f"{cohort}/expected_snp_beta.csv").loc[signals[0].layout.snps.ids]
    assert_allclose(np.transpose([it.snp_betas() for it in signals]), snps, atol=1e-7)


def test_x_is_fitted_within_each_sex_when_both_are_many(shared, golden):
    signals = arrays(shared, "idat_450k")
    each = summaries(signals)
    declared = [replace(it, female=True) for it in each[:11]] + [replace(it, female=False) for it in each[1:]]
    expected = golden("idat_450k/expected_beta_funnorm_x_by_sex.csv.gz")
    found = pd.DataFrame(funnorm.normalised_betas(declared), expected.columns, signals[0].probes.ids)
    assert_matches(found.T, expected, 1e-7)


def test_snps_pair_each_tumour_with_its_normal(shared):
    samples = read(shared, "idat_450k/paired", sheet=shared / "golden/idat_450k/paired/sample_sheet.csv")
    recorded = [list(rows.index) for _, rows in samples.sheet.groupby("person")]
    assert sorted(same_person(samples)) == sorted(recorded)
