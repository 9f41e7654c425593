import pytest

from benchmarks.raw_files import invented_manifest, simulated_scans, write_manifest, write_pair


@pytest.fixture(scope="session")
def small_array(blood):
    """An invented array of 3,000 probes, the blood panel's among them."""
    return invented_manifest(3000, 4400, list(blood.features))


@pytest.fixture(scope="session")
def manifest(small_array, tmp_path_factory):
    return write_manifest(small_array, tmp_path_factory.mktemp("manifest") / "array.csv")


@pytest.fixture
def run(small_array, tmp_path):
    """A folder with two good pairs, 77_R01C01 and 77_R02C01."""
    for number in (1, 2):
        write_pair(tmp_path / "run", f"77_R0{number}C01", simulated_scans(small_array, number))
    return tmp_path / "run"
