"""Reading raw methylation: IDAT pairs against a plain NumPy version of noob, and memory at scale.

All files are simulated, at full size.
"""

import gzip
import struct
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

import cellparts
from cellparts.core.io.arrays.manifests import catalogue_manifest
from cellparts.core.io.arrays.sesame import probe_places
from cellparts.core.io.catalogue import fetched_files
from cellparts.core.prepare.arrays.design import TYPE_I_GREEN, TYPE_I_RED, TYPE_II, Manifest

from .harness import CELLPARTS, Row, clock, timed_command, write_tsv
from .raw_files import EPIC_SIZE, invented_manifest, simulated_scans, write_manifest, write_pair

PAIRS = 96
"""One plate."""


def measure() -> Iterator[Row]:
    yield from noob_speed()
    yield from cohort_memory()
    yield from whole_genome()


def noob_speed() -> Iterator[Row]:
    """Ours includes the manifest, hashes, detection and quality control; the plain version has none."""
    cellparts.fetch("manifest-450k")
    manifest = catalogue_manifest("450K")
    scans = simulated_scans(manifest, 0)
    plain = PlainNoob(manifest, scans[0])
    markers = cellparts.load_panel("blood-450k").features
    for gzipped in (False, True):
        run = _linked(Path(f"450k-{gzipped}"), scans, PAIRS, gzipped)
        green, red = sorted(run.iterdir())[:2]
        ours = cellparts.read_samples([green, red], detection_p=1).values.iloc[:, 0]
        np.testing.assert_allclose(ours, plain.betas(green, red), atol=1e-9)
        one_pair = partial(plain.betas, green, red)
        for what, keep in (("every probe", None), ("a panel's markers", markers)):
            read = partial(cellparts.read_samples, run, keep=keep)
            # Taken in turns, so that a busy machine slows both alike.
            turns = [
                (_cpu_seconds(read), sum(_cpu_seconds(one_pair) for _ in range(PAIRS // 8))) for _ in range(3)
            ]
            one_core, theirs = np.median(turns, axis=0) * [1, 8]
            yield Row(
                job=f"Noob, {PAIRS} {'gzipped ' * gzipped}450K pairs, {what} (CPU seconds on one core)",
                one_core=one_core,
                all_cores=clock(read),
                against="plain NumPy, scaled from an eighth",
                theirs=theirs,
            )


def cohort_memory(pairs: int = 1000) -> Iterator[Row]:
    manifest = invented_manifest(*EPIC_SIZE, list(cellparts.load_panel("blood-epic").features))
    run = _linked(Path("epic"), simulated_scans(manifest, 0), pairs, gzipped=False)
    listed = write_manifest(manifest, Path("epic.csv"))
    for normalise in ("noob", "funnorm"):
        options = ["--panel", "blood-epic", "--manifest", listed, "--normalise", normalise]
        job = f"Deconvolve {pairs:,} EPIC pairs, {normalise}"
        yield timed_command(job, [CELLPARTS, "deconvolve", run, *options])


def whole_genome(rows: int = 28_000_000) -> Iterator[Row]:
    """A Bismark coverage file with both strands of every 450K probe among CpGs at random places."""
    cellparts.fetch("probe-positions")
    probes, _ = map(probe_places, fetched_files("probe-positions"))
    random, path = np.random.default_rng(0), Path("genome.cov")
    with path.open("wb") as file:
        for chromosome, placed in probes.groupby("chromosome")["position"]:
            elsewhere = random.integers(1, placed.max(), len(placed) * (rows // len(probes) - 1))
            start = np.unique(np.concatenate([placed, placed + 1, elsewhere]))
            reads = 1 + random.poisson(14, len(start))
            methylated = random.binomial(reads, random.beta(0.4, 0.4, len(start)))
            table = {"chromosome": f"chr{chromosome}", "start": start, "end": start}
            table |= {
                "percent": (100 * methylated / reads).round(2),
                "m": methylated,
                "u": reads - methylated,
            }
            write_tsv(pd.DataFrame(table), file)
    command = [sys.executable, "-c", f"import cellparts; cellparts.read_samples({str(path)!r})"]
    yield timed_command(f"Read a coverage file of {rows:,} rows", command)


class PlainNoob:
    """Noob as one would first write it in NumPy, with the addresses looked up beforehand."""

    def __init__(self, manifest: Manifest, addresses: np.ndarray) -> None:
        probes, place = manifest.probes, pd.Index(addresses).get_indexer
        probes = probes[~probes["probe"].str.startswith("rs")]
        self.a, self.b = place(probes["a"]), place(probes["b"])
        self.green, self.red, self.two = (
            np.flatnonzero(probes["design"] == design) for design in (TYPE_I_GREEN, TYPE_I_RED, TYPE_II)
        )
        controls = manifest.controls.set_index("type")["address"]
        self.normalisers = place(controls[["NORM_C", "NORM_G"]]), place(controls[["NORM_A", "NORM_T"]])

    def betas(self, green_file: Path, red_file: Path) -> np.ndarray:
        g, r, a, b = self._means(green_file), self._means(red_file), self.a, self.b
        in_green = np.concatenate([b[self.green], a[self.green], a[self.two]])
        in_red = np.concatenate([b[self.red], a[self.red], a[self.two]])
        green, green_level = self._corrected(
            g[in_green], g[in_red[: 2 * len(self.red)]], g[self.normalisers[0]]
        )
        red, red_level = self._corrected(
            r[in_red], r[in_green[: 2 * len(self.green)]], r[self.normalisers[1]]
        )
        red *= green_level / red_level
        m, u = np.empty(len(a)), np.empty(len(a))
        m[self.green], u[self.green], m[self.two] = np.split(green, [len(self.green), 2 * len(self.green)])
        m[self.red], u[self.red], u[self.two] = np.split(red, [len(self.red), 2 * len(self.red)])
        return m / (m + u)

    @staticmethod
    def _means(path: Path) -> np.ndarray:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        offsets = dict(struct.iter_unpack("<Hq", content[16 : 16 + 10 * content[12]]))
        [count] = struct.unpack_from("<i", content, offsets[1000])
        return np.frombuffer(content, "<u2", count, offsets[104]).astype(float)

    def _corrected(
        self, signal: np.ndarray, background: np.ndarray, controls: np.ndarray
    ) -> tuple[np.ndarray, float]:
        signal = np.maximum(signal, 1)
        mean, spread = self._huber(background)
        alpha = max(self._huber(signal)[0] - mean, 10)
        shifted = np.concatenate([signal, controls]) - mean - spread**2 / alpha
        ratio = np.exp(norm.logpdf(shifted / spread) - norm.logcdf(shifted / spread))
        corrected = np.maximum(shifted + spread * ratio, 1e-6) + 15
        return corrected[: len(signal)], corrected[len(signal) :].mean()

    @staticmethod
    def _huber(values: np.ndarray) -> tuple[float, float]:
        mean = np.median(values)
        spread = 1.4826 * np.median(np.abs(values - mean))
        while (
            abs((moved := values.clip(mean - 1.5 * spread, mean + 1.5 * spread).mean()) - mean)
            >= 1e-6 * spread
        ):
            mean = moved
        return float(mean), float(spread)


def _linked(run: Path, scans: tuple[np.ndarray, ...], pairs: int, gzipped: bool) -> Path:
    """A folder of many pairs that are all links to one."""
    write_pair(run, "0_R01C01", scans, gzipped=gzipped)
    for original in list(run.iterdir()):
        for number in range(1, pairs):
            original.with_name(f"{number}{original.name[1:]}").hardlink_to(original)
    return run


def _cpu_seconds(work: Callable[[], object]) -> float:
    with cellparts.cores(1):
        start = time.process_time()
        work()
        return time.process_time() - start
