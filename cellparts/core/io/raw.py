"""Raw methylation among a user's files: telling that it is there, and handing it to its reader."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal, TypeAlias, get_args

import pandas as pd

from ..model import InputError, Progress, Samples, silent
from ..model.messages import choose, count, listing
from .files import File
from .folders import gather
from .formats.idat import is_idat
from .row_selection import Wanted
from .sequencing.formats import is_sequencing
from .upload import Source, Upload

ManifestSource: TypeAlias = Source | Sequence[Source]
Normalisation: TypeAlias = Literal["noob", "funnorm", "raw"]
Genome: TypeAlias = Literal["hg19", "hg38"]
NORMALISATIONS: tuple[Normalisation, ...] = get_args(Normalisation)
GENOMES: tuple[Genome, ...] = get_args(Genome)
MIN_READS = 5

Found: TypeAlias = tuple[File, float, float]
"""A file, with the stretch of the whole input that it takes."""

_FILES_AHEAD, _BYTES_AHEAD = 40, 1 << 28


class RawSettings:
    """The settings of ``read_samples`` for IDAT and sequencing files: checked, with defaults for the rest."""

    def __init__(
        self,
        wanted: Wanted | None = None,
        detection_p: float = 0.01,
        *,
        normalise: str | None = None,
        manifest: ManifestSource | None = None,
        genome: str | None = None,
        min_reads: int | None = None,
    ) -> None:
        if min_reads is not None and (not isinstance(min_reads, int) or min_reads < 1):
            raise InputError(f"The least number of reads must be a whole number from 1, not {min_reads!r}.")
        self.wanted, self.detection_p, self.manifest = wanted, detection_p, manifest
        self.normalise = choose(normalise or "noob", NORMALISATIONS, "normalisation")
        builds = {"grch37": "hg19", "grch38": "hg38"}
        self.genome = choose(builds.get(genome.lower(), genome), GENOMES, "genome") if genome else None
        self.min_reads = min_reads or MIN_READS
        given = {"normalise": normalise, "manifest": manifest, "genome": genome, "min_reads": min_reads}
        self._stated = [name for name, value in given.items() if value]

    def require_unstated(self, *allowed: str, kind: str) -> None:
        """Refuse a setting that would do nothing to this kind of input."""
        if idle := [name.replace("_", "-") for name in self._stated if name not in allowed]:
            raise InputError(f"The setting '{idle[0]}' does not apply to {kind}. Leave it out.")


def peek_raw(files: Iterable[Found]) -> tuple[Callable[[File], bool] | None, Iterator[Found]]:
    """The test for the kind of raw file that leads the input, if one does; and the files, all still to come.

    Scanners and archives put a few other files first. An archive streams, so only so many are looked at.
    """
    files, ahead = iter(files), list[Found]()
    for found in files:
        ahead.append(found)
        for is_kind in (is_idat, is_sequencing):
            if is_kind(found[0]):
                return is_kind, chain(ahead, files)
        if len(ahead) >= _FILES_AHEAD or sum(file.size for file, _, _ in ahead) > _BYTES_AHEAD:
            break
    return None, chain(ahead, files)


def read_raw(
    is_kind: Callable[[File], bool], files: Iterable[Found], settings: RawSettings, progress: Progress
) -> Samples:
    """The cohort in raw files of one kind. The logs and tables that come with them are passed over."""
    others: list[str] = []

    def of_kind() -> Iterator[Found]:
        for file, start, end in files:
            if is_kind(file):
                yield file, start, end
            elif is_idat(file) or is_sequencing(file):
                raise InputError(
                    f"IDAT and sequencing files are given together ({file.name}). Read each kind on its own."
                )
            else:
                others.append(file.name)

    # The readers load parts of SciPy, which a matrix should not wait for.
    if is_kind is is_idat:
        from .arrays.cohort import read_arrays

        settings.require_unstated("normalise", "manifest", kind="IDAT files")
        cohort = read_arrays(of_kind(), settings, progress)
        reading = f"{settings.normalise} betas from IDAT files"
    else:
        from .sequencing.cohort import read_sequencing

        settings.require_unstated("manifest", "genome", "min_reads", kind="sequencing files")
        cohort, reading = read_sequencing(of_kind(), settings, progress), "betas from sequencing"
    notes = (
        [f"Passed over {count(len(others), 'file')} without raw data: {listing(others)}."] if others else []
    )
    return replace(cohort, scale="beta", reading=reading, notes=(*cohort.notes, *notes))


def read_detection_p(
    sources: Source | Iterable[Source], *, manifest: ManifestSource | None = None, progress: Progress = silent
) -> pd.DataFrame:
    """The detection p-values of IDAT pairs, probes × arrays, as minfi's ``detectionP`` gives them."""
    from .arrays.cohort import read_detection

    given = [sources] if isinstance(sources, str | os.PathLike | Upload) else sources
    files = ((file, start, end) for file, start, end in gather(given) if is_idat(file))
    table = read_detection(files, RawSettings(manifest=manifest), progress)
    if table.empty:
        raise InputError("Detection p-values come from IDAT files, and none was given.")
    return table
