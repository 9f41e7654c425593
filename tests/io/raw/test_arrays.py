"""IDAT files as laboratories and archives hand them over. All are simulated."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import cellparts
from benchmarks.raw_files import invented_manifest, simulated_scans, write_manifest, write_pair
from cellparts.core.io.arrays import manifests
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError
from cellparts.core.prepare.quality import quality_summary, quality_table


@pytest.mark.parametrize("packing", ["zip", "tar", "gztar"])
def test_an_archive_with_a_scanners_other_files_reads_as_the_folder(run, manifest, tmp_path, packing):
    expected = cellparts.read_samples(run, manifest=manifest).values
    (run / "0_Metrics.txt").write_text("Date\tFocus\n1\t0.3\n")
    (run / "77.sdf").write_text("<?xml?>")
    archive = shutil.make_archive(tmp_path / "packed", packing, run)
    samples = cellparts.read_samples(archive, manifest=manifest)
    assert_frame_equal(samples.values, expected, check_like=True)
    assert any("0_Metrics.txt" in note for note in samples.notes)


def test_colours_pair_across_folders_letter_case_and_gzip(small_array, run, manifest, tmp_path):
    write_pair(tmp_path / "gdc/z", "77_R01C01", simulated_scans(small_array, 1), gzipped=True)
    (tmp_path / "gdc/a").mkdir()
    (tmp_path / "gdc/z/77_R01C01_Red.idat.gz").unlink()
    shutil.copy(run / "77_R01C01_Red.idat", tmp_path / "gdc/a/77_r01c01_RED.IDAT")
    found = cellparts.read_samples(tmp_path / "gdc", manifest=manifest).values
    assert_frame_equal(found, cellparts.read_samples(run, manifest=manifest).values[["77_R01C01"]])


def test_a_gdc_sheet_names_each_pair(small_array, manifest, tmp_path):
    write_pair(tmp_path, "0a1b_noid", simulated_scans(small_array, 1))
    rows = [[f"id {it}", f"0a1b_noid_{it}.idat", "TCGA-04-1331-01A", "Tumor"] for it in ("Grn", "Red")]
    sheet = pd.DataFrame(rows, columns=["File ID", "File Name", "Sample ID", "Tissue Type"])
    samples = cellparts.read_samples(tmp_path, manifest=manifest, sheet=sheet)
    assert samples.sheet["Tissue Type"].to_dict() == {"TCGA-04-1331-01A": "Tumor"}
    assert samples.quality["predicted_sex"].to_dict() == {"TCGA-04-1331-01A": "male"}


def test_two_kinds_of_array_join_on_their_shared_probes(small_array, run, manifest, tmp_path):
    alone = cellparts.read_samples(run, manifest=manifest).values
    shared = list(small_array.probes["probe"][:400])
    other = invented_manifest(2000, 3100, shared + [f"cg8{number:07}" for number in range(1600)])
    write_pair(run, "88_R01C01", simulated_scans(other, 9, person=1))
    samples = cellparts.read_samples(run, manifest=[manifest, write_manifest(other, tmp_path / "other.csv")])
    assert_frame_equal(samples.values[alone.columns], alone.loc[shared])
    assert samples.values["88_R01C01"].notna().mean() > 0.99
    assert samples.quality["person"].tolist() == [1, 2, 1]


def test_a_version_of_the_array_that_lacks_some_probes_has_them_missing(small_array, run, manifest):
    scans = simulated_scans(small_array, 1)
    absent = small_array.probes.iloc[:30]
    write_pair(run, "88_R01C01", [it[~np.isin(scans[0], absent["a"])] for it in scans])
    values = cellparts.read_samples(run, manifest=manifest, normalise="raw").values
    assert values.loc[absent["probe"], "88_R01C01"].isna().all()
    assert_allclose(values["88_R01C01"].iloc[30:], values["77_R01C01"].iloc[30:])


def test_replicate_probes_are_averaged_where_they_are_detected(tmp_path):
    array = invented_manifest(2000, 3100, ["cg00000001_TC21", "cg00000001_BC21", "cg00000001_TC22"])
    scans = simulated_scans(array, 1, pd.Series([0.3, 0.7], ["cg00000001_TC21", "cg00000001_BC21"]))
    for colour in scans[1:]:
        colour[np.isin(scans[0], array.probes.loc[2, ["a", "b"]])] = 200
    write_pair(tmp_path / "run", "1_A", scans)
    apart = replace(
        array, probes=array.probes.assign(probe=[f"cg7{n:07}" for n in range(2000)] + ["rs1"] * 60)
    )
    joined, each = (
        cellparts.read_samples(tmp_path / "run", manifest=write_manifest(it, tmp_path / "m.csv")).values[
            "1_A"
        ]
        for it in (array, apart)
    )
    assert np.isnan(each.iloc[2])
    assert (len(joined), joined["cg00000001"]) == (1998, pytest.approx(each.iloc[:2].mean()))


def test_failed_arrays_are_marked_and_kept_and_their_verdict_follows(small_array, blood, manifest, tmp_path):
    mixture = blood.centroids.mean(axis=1)
    for number in range(5):
        write_pair(tmp_path, f"good_{number}", simulated_scans(small_array, number, mixture))
    write_pair(tmp_path, "dim_1", simulated_scans(small_array, 7, mixture, brightness=0.03))
    addresses, green, red = simulated_scans(small_array, 8, mixture)
    write_pair(tmp_path, "blank_1", [addresses, 0 * green, 0 * red])
    controls = small_array.controls
    unconverted = controls["name"].str.contains("Conversion I-U|Conversion II")
    green[np.isin(addresses, controls["address"][unconverted])] = 30_000
    write_pair(tmp_path, "unconverted_1", [addresses, green, red])
    for normalise in ("noob", "funnorm"):
        result = cellparts.deconvolve(tmp_path, blood, "rpc", manifest=manifest, normalise=normalise)
        verdicts, reasons = result.diagnostics["verdict"], result.diagnostics["reason"]
        assert list(verdicts.index[verdicts == "unreliable"]) == ["blank_1", "dim_1", "unconverted_1"]
        assert "below the quality limit" in reasons["dim_1"] and "bisulphite" in reasons["unconverted_1"]
        assert (
            result.samples.quality.loc[["blank_1", "dim_1"], ["person", "predicted_sex"]]
            .isna()
            .all(axis=None)
        )


def test_a_mix_up_is_found_and_no_finding_names_another_sample(small_array, blood, manifest, tmp_path):
    people = {"S_1": (1, False), "S_2": (1, False), "S_3": (3, True), "S_4": (4, True)}
    for seed, (name, (person, female)) in enumerate(people.items()):
        scans = simulated_scans(small_array, seed, blood.centroids.mean(axis=1), person=person, female=female)
        write_pair(tmp_path, name, scans)
    sheet = pd.DataFrame(
        {"name": list(people), "Patient ID": list("abcd"), "Gender": ["M", "male", "m", "F"]}
    )
    samples = cellparts.read_samples(tmp_path, manifest=manifest, sheet=sheet)
    table = quality_table(samples)
    assert table["status"].tolist() == ["check", "check", "check", "passed"]
    assert "gives to another person" in table["findings"]["S_1"]
    assert "The sheet says male, but the array reads female" in table["findings"]["S_3"]
    assert not table["findings"].str.contains("S_").any()
    assert "By their SNP probes, these are one person: S_1 = S_2." in quality_summary(samples)
    verdicts = cellparts.deconvolve(samples, blood, "rpc").diagnostics["verdict"]
    assert verdicts.tolist() == ["check", "check", "check", "ok"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"normalise": "funnorm"}, "at least 5 arrays"),
        ({"normalise": "swan"}, "no normalisation called 'swan'"),
        ({"min_reads": 3}, "'min-reads' does not apply to IDAT files"),
    ],
)
def test_a_setting_that_cannot_be_obeyed_is_refused(run, manifest, setting, message):
    with pytest.raises(InputError, match=message):
        cellparts.read_samples(run, manifest=manifest, **setting)


def test_a_table_cannot_be_normalised(blood):
    with pytest.raises(InputError, match="'normalise' does not apply to a table"):
        cellparts.read_samples(blood.centroids, normalise="funnorm")


def test_prepare_writes_betas_quality_and_p_values(cli, run, manifest, tmp_path):
    quality, detection = tmp_path / "quality.csv", tmp_path / "p.csv"
    flags = [
        "--manifest",
        manifest,
        "--normalise",
        "raw",
        "--save-quality",
        quality,
        "--save-detection",
        detection,
    ]
    code, out, said = cli("prepare", run, *flags)
    expected = cellparts.read_samples(run, manifest=manifest, normalise="raw").values
    assert code == 0 and "2 of 2 samples passed quality control." in said
    assert_allclose(pd.read_csv(io.StringIO(out), index_col="probe").loc[expected.index], expected, atol=1e-8)
    assert pd.read_csv(quality)["status"].tolist() == ["passed", "passed"]
    assert (pd.read_csv(detection, index_col="probe").loc[expected.index] > 0.01).equals(expected.isna())


def test_full_size_450k_mixtures_give_their_shares_with_the_catalogues_manifest(mirror, blood, tmp_path):
    cellparts.fetch("manifest-450k")
    array = manifests.catalogue_manifest("450K")
    cpgs = array.probes[~array.probes["probe"].str.startswith("rs")]
    assert cpgs["design"].value_counts(sort=False).sort_index().tolist() == [46_289, 350_036, 89_187]
    truth = pd.DataFrame(np.random.default_rng(0).dirichlet(np.ones(6), 2), ["1_A", "1_B"], blood.cell_types)
    for seed, (name, shares) in enumerate(truth.iterrows()):
        write_pair(tmp_path, name, simulated_scans(array, seed, blood.centroids @ shares))
    result = cellparts.deconvolve(tmp_path, blood)
    assert (result.samples.platform, result.samples.features_in_file) == ("450K", 485_512)
    assert_allclose(result.fractions[truth.columns], truth, atol=0.02)


def test_an_epicv2_scan_takes_the_catalogues_manifest_in_mepylomes_layout(
    small_array, run, manifest, tmp_path, monkeypatch
):
    probes = small_array.probes
    listed = {
        "IlmnID": probes["probe"],
        "AddressA_ID": probes["a"],
        "AddressB_ID": probes["b"],
        "Color_Channel": probes["design"].map({0: 0, 1: -1, 2: 1}),
        "Chromosome": probes["chromosome"],
    }
    controls = small_array.controls.set_axis(["Control_Type", "Extended_Type", "Address_ID"], axis=1)
    files = [Upload("m.csv", it.to_csv(index=False).encode()) for it in (pd.DataFrame(listed), controls)]
    monkeypatch.setattr(manifests, "fetched_files", {"manifest-epicv2": files}.get)
    scans = simulated_scans(small_array, 1)
    unlisted = np.arange(1_105_209 - len(scans[0]))
    write_pair(tmp_path / "whole", "77_R01C01", [np.append(unlisted, it) for it in scans])
    samples = cellparts.read_samples(tmp_path / "whole")
    assert samples.platform == "EPICv2"
    assert_frame_equal(samples.values, cellparts.read_samples(run, manifest=manifest).values[["77_R01C01"]])


def test_empty_logs_and_many_images_ahead_of_the_scans_change_nothing(run, manifest):
    alone = cellparts.read_samples(run, manifest=manifest)
    (run / "Metrics.txt").touch()
    for number in range(50):
        (run / f"1_{number}.tif").write_bytes(b"II*\0")
    assert_frame_equal(cellparts.read_samples(run, manifest=manifest).values, alone.values)
