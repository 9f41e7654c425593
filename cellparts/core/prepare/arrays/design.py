"""What is on an array: its manifest, and where each probe's signals lie in a scan."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

TYPE_I_GREEN, TYPE_II, TYPE_I_RED = 0, 1, 2
"""Probe designs. In this order, the signals read in green come before those read in red."""
UNPLACED, X, Y = 0, 23, 24
"""Chromosomes are numbered, with these besides 1 to 22."""

NOT_HUMAN = ("mouse", "mammal")
_ADDRESSES = {
    "27K": [range(55_200, 55_400)],
    "450K": [range(621_000, 623_000)],
    "EPIC": [range(1_032_000, 1_034_000), range(1_050_000, 1_053_000)],
    "EPICv2": [range(1_100_000, 1_108_000)],
    "MSA": [range(384_400, 384_600)],
    "mouse": [range(315_000, 363_000)],
    "mammal": [range(41_000, 41_100)],
}


def array_with(addresses: int, *, slack: float = 0) -> str | None:
    """The kind of array that has this many bead addresses, or at most the share ``slack`` more."""
    for name, ranges in _ADDRESSES.items():
        if any(sizes.start * (1 - slack) <= addresses < sizes.stop for sizes in ranges):
            return name
    return None


def chromosome_numbers(names: pd.Series) -> np.ndarray:
    """``chr7``, ``7`` and ``NC_000007.14`` are 7. Mitochondria, scaffolds and blanks are unplaced."""
    numbers = {str(number): number for number in range(1, 25)} | {"X": X, "Y": Y}
    codes, distinct = pd.factorize(names, use_na_sentinel=False)
    plain = (re.sub(r"^CHR|^NC_0+|\.\d+$", "", str(name).strip().upper()) for name in distinct)
    return np.array([numbers.get(name, UNPLACED) for name in plain], np.int8)[codes]


@dataclass(frozen=True, kw_only=True, eq=False)
class Manifest:
    """An array's probes and controls.

    Attributes:
        probes: ``probe`` (an id, which replicates share), the addresses ``a`` and ``b`` (−1 for
            type II), ``design``, ``chromosome`` and ``position`` (of the C, from 1; −1 if unknown).
        controls: ``address``, ``type`` in capitals, and ``name``.
    """

    name: str
    probes: pd.DataFrame
    controls: pd.DataFrame

    @cached_property
    def array(self) -> str | None:
        """The kind of human array, if the manifest is a whole one. Scans hold up to 4% more addresses."""
        addresses = len(self.probes) + int((self.probes["b"] >= 0).sum()) + len(self.controls)
        array = array_with(addresses, slack=0.05)
        return None if array in NOT_HUMAN else array

    @cached_property
    def replicates(self) -> int:
        """How many rows measure a CpG that an earlier row measures too, as on EPICv2."""
        ids = self.probes["probe"][~self.probes["probe"].str.startswith("rs")]
        return len(ids) - len(ids.unique())


class Probes:
    """Probes sorted by design, with the places of their signals among the green readings, then the red."""

    def __init__(self, table: pd.DataFrame, size: int) -> None:
        """``table`` has a manifest's columns, with ``a`` and ``b`` as places in a scan of this size."""
        table = table.iloc[np.argsort(table["design"].to_numpy(), kind="stable")]
        self.listed = table.index.to_numpy()
        """Each probe's row in the manifest."""
        self.ids = pd.Index(table["probe"]).rename(None)
        self.design, self.chromosome = table["design"].to_numpy(), table["chromosome"].to_numpy()
        self.on_x, self.on_y = np.flatnonzero(self.chromosome == X), np.flatnonzero(self.chromosome == Y)
        self.first_type_ii, self.first_red = np.searchsorted(self.design, [TYPE_II, TYPE_I_RED])

        a, b = table["a"].to_numpy(np.intp), table["b"].to_numpy(np.intp)
        green, red = self.design == TYPE_I_GREEN, self.design == TYPE_I_RED
        self.methylated = np.where(green | red, b, a) + size * red
        self.unmethylated = a + size * ~green
        # A type I probe gives off one colour, so what the other reads at its beads is background.
        self.green_background = np.concatenate([a[red], b[red]])
        self.red_background = np.concatenate([a[green], b[green]]) + size


class Layout:
    """A manifest laid over one list of addresses. Probes and controls that the list lacks are left out."""

    def __init__(self, manifest: Manifest, addresses: np.ndarray) -> None:
        self.manifest, self.addresses = manifest, addresses
        place = pd.Index(addresses).get_indexer
        listed = manifest.probes
        placed = listed.assign(a=place(listed["a"]), b=place(listed["b"]))
        present = (placed["a"] >= 0) & ((placed["b"] >= 0) | (placed["design"] == TYPE_II))
        self.share_present = float(present.mean())
        is_snp = placed["probe"].str.startswith("rs")
        self.probes = Probes(placed[present & ~is_snp], len(addresses))
        self.snps = Probes(placed[present & is_snp], len(addresses))
        controls = manifest.controls.assign(place=place(manifest.controls["address"]))
        self._controls = controls[controls["place"] >= 0]
        self._found: dict[tuple[str, str], np.ndarray] = {}

    def controls(self, kind: str, name: str = "") -> np.ndarray:
        """Where the controls lie whose whole type, and part of whose name, match these patterns."""
        if (kind, name) not in self._found:
            table = self._controls
            chosen = table["type"].str.fullmatch(kind) & table["name"].str.contains(name, case=False)
            self._found[kind, name] = table["place"].to_numpy()[chosen]
        return self._found[kind, name]
