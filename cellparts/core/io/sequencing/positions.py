"""Where probes lie on each genome build, and which build and numbering a file's positions follow."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model import ChoiceError, InputError
from ...prepare.arrays.design import UNPLACED, Manifest
from ..arrays.sesame import probe_places
from ..catalogue import fetched_files
from ..raw import GENOMES

SHIFTS = (-2, -1, 0, 1)
"""What a file may add to a position counted from 1: −1 if it counts from 0, or one off by mistake."""

_CLEAR_LEAD = 2
_FEWEST_MATCHES = 3
_WHOLE_GENOME_MATCHES = 5_000


def places(chromosomes: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """One number for each place on the genome, which rises along a chromosome."""
    return (chromosomes.astype(np.int64) << 32) + positions


@dataclass(frozen=True, eq=False)
class Build:
    """One genome build, with the place of each CpG probe's C on the top strand, in rising order."""

    name: str
    probes: pd.Series

    def gather(self, by_place: pd.DataFrame, shift: int) -> pd.DataFrame:
        """For each probe, the sum of the rows at its C and at the next base, the other strand's C."""
        top, bottom = (
            by_place.reindex(self.probes.array + shift + strand, fill_value=0) for strand in (0, 1)
        )
        return pd.DataFrame(top.to_numpy() + bottom.to_numpy(), self.probes.index, by_place.columns)

    def matches(self, found: pd.Index) -> dict[int, int]:
        """How many of the places lie at each small distance from a probe."""
        steps = (*SHIFTS, SHIFTS[-1] + 1)
        return {step: int((found.get_indexer(self.probes.array + step) >= 0).sum()) for step in steps}


class Builds:
    """hg19 and hg38. A manifest adds its probes to the one that its positions are on."""

    def __init__(self, manifests: list[Manifest]) -> None:
        tables = dict(zip(GENOMES, map(probe_places, fetched_files("probe-positions")), strict=True))
        self.known = {name: Build(name, _by_probe(table)) for name, table in tables.items()}
        self._extended = dict(self._placed(manifest) for manifest in manifests)
        builds = [*self.known.values(), *self._extended.values()]
        self._nearby = np.sort(np.concatenate([build.probes.to_numpy() for build in builds]))

    def near_a_probe(self, found: np.ndarray) -> np.ndarray:
        """Which places could be a probe's, on some build and with some shift."""
        following = self._nearby.take(np.searchsorted(self._nearby, found - SHIFTS[-1] - 1), mode="clip")
        return (found - following >= SHIFTS[0]) & (found - following <= SHIFTS[-1] + 1)

    def locate(
        self, found: pd.Index, name: str, stated: str | None, first_base: int | None
    ) -> tuple[Build, int]:
        """The build that a file's distinct places are on, and their shift."""
        matches = {genome: build.matches(found) for genome, build in self.known.items()}
        genome = _genome(
            {genome: max(_by_shift(it).values()) for genome, it in matches.items()}, name, stated
        )
        if self._extended and genome not in self._extended:
            raise InputError(
                f"{name} is on {genome}, but the manifest's positions are on {next(iter(self._extended))}. "
                "Leave the manifest out to use the 450K probes, which are known on both."
            )
        return self._extended.get(genome, self.known[genome]), _shift(matches[genome], name, first_base)

    def _placed(self, manifest: Manifest) -> tuple[str, Build]:
        own = _by_probe(manifest.probes)
        for genome, build in self.known.items():
            gaps = (build.probes - own).dropna()
            for first_base_gap in (0, 1):  # some manifests count from 0
                if (gaps == first_base_gap).mean() > 0.9:
                    return genome, Build(
                        genome, build.probes.combine_first(own + first_base_gap).sort_values()
                    )
        raise InputError(f"The positions in {manifest.name} are on neither hg19 nor hg38, or it gives none.")


def _by_probe(table: pd.DataFrame) -> pd.Series:
    cpgs = table[
        table["probe"].str.startswith("cg") & (table["chromosome"] != UNPLACED) & (table["position"] > 0)
    ]
    cpgs = cpgs.drop_duplicates("probe")
    found = places(cpgs["chromosome"].to_numpy(), cpgs["position"].to_numpy())
    return pd.Series(found, pd.Index(cpgs["probe"]).rename(None)).sort_values(kind="stable")


def _by_shift(matches: dict[int, int]) -> dict[int, int]:
    return {shift: matches[shift] + matches[shift + 1] for shift in SHIFTS}


def _genome(matches: dict[str, int], name: str, stated: str | None) -> str:
    """The wrong build matches too: by chance, and where the two happen to agree."""
    best, other = sorted(matches, key=matches.__getitem__, reverse=True)
    counts = f"{matches[best]:,} of its rows lie on a probe in {best}, and {matches[other]:,} in {other}"
    if not matches[best]:
        raise InputError(f"No row of {name} lies on a 450K probe, in hg19 or in hg38. Is it human?")
    if matches[best] >= max(_CLEAR_LEAD * matches[other], matches[other] + _FEWEST_MATCHES):
        if stated == other:
            raise InputError(f"{name} is not on {stated}: {counts}. Leave the genome to be detected.")
        return best
    if matches[other] >= _WHOLE_GENOME_MATCHES:
        raise InputError(
            f"{name} is on neither hg19 nor hg38: {counts}, as chance would have it. "
            "Align the reads to one of them, or lift the file over."
        )
    if stated is None:
        raise ChoiceError(f"The genome build of {name} is unclear: {counts}.", "genome", GENOMES)
    return stated


def _shift(matches: dict[int, int], name: str, first_base: int | None) -> int:
    """The format's own shift, unless the positions clearly show another.

    A wrong shift still finds one strand of each CpG, so the rows that tell two shifts apart are those
    that only one of them finds.
    """
    found = _by_shift(matches)
    usual = first_base - 1 if first_base is not None else max((0, -1), key=found.__getitem__)
    best = max(SHIFTS, key=lambda shift: (found[shift], -abs(shift - usual)))
    telling = sum(matches[step] for step in {best, best + 1} ^ {usual, usual + 1})
    if found[best] - found[usual] > 3 * telling**0.5:
        return best
    fewer, more = sorted([matches[-1], matches[1]])
    if first_base is None and more < _CLEAR_LEAD * fewer:
        raise InputError(
            f"{name} has too few rows on probes to tell whether its positions count from 0 or from 1. "
            "Give the whole file, or Bismark's .cov file."
        )
    return usual
