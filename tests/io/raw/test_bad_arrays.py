"""Whatever is wrong with an IDAT file, the message names it."""

import gzip
import shutil
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellparts
from benchmarks.raw_files import (
    idat_bytes,
    invented_manifest,
    simulated_scans,
    write_manifest,
    write_pair,
)
from cellparts.core.io.catalogue import NotFetchedError
from cellparts.core.io.files import open_file
from cellparts.core.io.formats.idat import read_idat
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError

GREEN, RED = "77_R01C01_Grn.idat", "77_R01C01_Red.idat"
COUNT_AT = 96
TINY = idat_bytes(np.arange(40) + 1000, np.arange(40) * 900)


def patch(path, at, replacement):
    content = path.read_bytes()
    path.write_bytes(content[:at] + replacement + content[at + len(replacement) :])


def swap(run):
    green, red = (run / GREEN).read_bytes(), (run / RED).read_bytes()
    (run / GREEN).write_bytes(red)
    (run / RED).write_bytes(green)


FAULTS = {
    "other colour is missing.*add 77_R01C01_Red.idat": lambda run: (run / RED).unlink(),
    "cut short": lambda run: (run / GREEN).write_bytes((run / GREEN).read_bytes()[:-3000]),
    "damaged or cut short": lambda run: (run / GREEN).write_bytes(gzip.compress(TINY)[:-20]),
    "holds the red scan": swap,
    "one is a copy": lambda run: shutil.copy(run / GREEN, run / RED),
    "different arrays": lambda run: shutil.copy(run / "77_R02C01_Red.idat", run / RED),
    "same bead addresses": lambda run: patch(run / GREEN, COUNT_AT + 4, b"\1\2\3"),
    "cannot hold 2,000,000,000 addresses": lambda run: patch(
        run / GREEN, COUNT_AT, struct.pack("<i", 2 * 10**9)
    ),
    "no room for 4,500 addresses": lambda run: patch(run / GREEN, COUNT_AT, struct.pack("<i", 4500)),
    "cannot hold a list of -1 fields": lambda run: patch(run / GREEN, 12, b"\xff" * 4),
    "version 1": lambda run: patch(run / GREEN, 4, b"\1"),
    "not an IDAT file inside": lambda run: (run / GREEN).write_text("<html>The download failed</html>"),
    "is empty": lambda run: (run / GREEN).write_text(""),
    "more than one green file": lambda run: (run / f"{GREEN}.gz").write_bytes(
        gzip.compress((run / GREEN).read_bytes())
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_file(run, manifest, message):
    FAULTS[message](run)
    with pytest.raises(InputError, match=message) as raised:
        cellparts.read_samples(run, manifest=manifest)
    assert GREEN in str(raised.value)


def test_a_name_must_tell_the_colour(run, manifest):
    (run / GREEN).rename(run / "first.idat")
    with pytest.raises(InputError, match=r"first\.idat does not tell its colour"):
        cellparts.read_samples(run, manifest=manifest)


def test_the_manifest_of_another_array_is_refused(run, tmp_path):
    other = write_manifest(invented_manifest(3000, 4300), tmp_path / "other.csv")
    with pytest.raises(InputError, match=rf"{GREEN} holds only 0% of the probes in other\.csv"):
        cellparts.read_samples(run, manifest=other)


def test_a_whole_manifest_is_refused_for_another_kind_even_if_its_addresses_are_there(tmp_path):
    small = invented_manifest(27_578, 55_300)
    addresses, green, red = simulated_scans(small, 0)
    extra = np.arange(622_399 - len(addresses))
    write_pair(tmp_path / "run", "1_A", [np.append(it, extra) for it in (addresses, green, red)])
    with pytest.raises(InputError, match=r"scan of the 450K array, but small\.csv describes 27K"):
        cellparts.read_samples(tmp_path / "run", manifest=write_manifest(small, tmp_path / "small.csv"))


@pytest.mark.parametrize(
    ("addresses", "error", "message"),
    [
        (55_300, NotFetchedError, "manifest-27k"),
        (622_399, NotFetchedError, "manifest-450k"),
        (1_032_279, NotFetchedError, "manifest-epic'"),
        (1_051_815, NotFetchedError, "manifest-epic'"),
        (1_105_209, NotFetchedError, "manifest-epicv2"),
        (384_500, InputError, "scan of the MSA array.*--manifest"),
        (361_821, InputError, "mouse array"),
        (5_000, InputError, "5,000 bead addresses.*--manifest"),
    ],
)
def test_the_number_of_addresses_tells_the_array(tmp_path, addresses, error, message):
    write_pair(tmp_path, "1_A", np.arange(addresses) + np.arange(3)[:, None])
    with pytest.raises(error, match=message):
        cellparts.read_samples(tmp_path)


edits = st.lists(st.tuples(st.integers(0, 10**6), st.binary(min_size=1, max_size=8)), min_size=1, max_size=6)


def damaged(content, changes, reach):
    changed = bytearray(content)
    for at, replacement in changes:
        changed[at % reach : at % reach + len(replacement)] = replacement
    return bytes(changed)


@settings(max_examples=300)
@given(edits, st.sampled_from([100, len(TINY)]), st.none() | st.integers(1, len(TINY)), st.booleans())
def test_damaged_bytes_give_a_scan_or_a_message_and_take_little_memory(changes, reach, length, gzipped):
    content = damaged(gzip.compress(TINY, mtime=0) if gzipped else TINY, changes, reach)[:length]
    tracemalloc.start()
    try:
        scan = read_idat(open_file(Upload(GREEN, content)))
        assert 0 < len(scan.means) == len(scan.addresses) < len(TINY)
    except InputError as error:
        assert GREEN in str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 20_000_000


@settings(max_examples=15)
@given(edits, st.sampled_from([0, 1, 65_535]), st.floats(0, 1), st.sampled_from(["raw", "noob"]))
def test_a_pair_with_stretches_of_nonsense_gives_betas_or_a_message(
    small_array, manifest, changes, level, share, normalise
):
    addresses, green, red = simulated_scans(small_array, 1)
    green[: int(share * len(green))] = level
    content = idat_bytes(addresses, red)
    files = [
        Upload(GREEN, idat_bytes(addresses, green)),
        Upload(RED, damaged(content, changes, len(content))),
    ]
    try:
        betas = cellparts.read_samples(files, manifest=manifest, normalise=normalise).values
        assert not ((betas < 0) | (betas > 1)).any(axis=None)
    except InputError as error:
        assert RED in str(error)
