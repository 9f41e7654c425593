"""From whatever a user has to ``Samples``."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TypeAlias, TypedDict, cast

import pandas as pd

from ..model import InputError, Modality, Progress, Samples, portion, silent
from ..model.messages import choose, count, listing
from ..model.number_text import as_text
from ..parallel import stream
from ..prepare.betas import METHYLATION_SCALES
from ..prepare.joining import join_samples
from ..prepare.modality import MODALITIES
from ..prepare.probes import bare_probes
from ..prepare.rna_scale import RNA_SCALES, RnaScale
from ..sheet.matching import file_stem
from . import limits
from .cohort import Reading, read_parts, read_together
from .expression import ExpressionReader, with_scale
from .files import File
from .folders import gather
from .measurements import BATCH
from .row_selection import Wanted
from .sheets import SheetSource, with_sheet
from .tables import IN_MEMORY
from .upload import Source, Upload

SCALES = (*METHYLATION_SCALES, *RNA_SCALES)

Sources: TypeAlias = Source | pd.DataFrame | pd.Series | Samples | Iterable[Source | pd.DataFrame]

_ALONE_BYTES = 1 << 26


class ReadingOptions(TypedDict, total=False):
    """The arguments of ``read_samples`` that other functions pass on to it."""

    scale: str | None
    table: str | None
    detection_p: float


def read_samples(
    sources: Sources,
    *,
    sheet: SheetSource | None = None,
    keep: Collection[str] | None = None,
    most: int | None = None,
    modality: Modality | None = None,
    scale: str | None = None,
    table: str | None = None,
    detection_p: float = 0.01,
    shared_only: bool = False,
    progress: Progress = silent,
) -> Samples:
    """Read a cohort as betas or linear expression. Formats are told by content, and each conversion is noted.

    Args:
        sources: a file, several, a folder or an archive; or a DataFrame. Samples may be rows or columns.
        sheet: a sample sheet, as a file, DataFrame or Series. Its identifiers may be in any column.
        keep: hold only these features, streaming past the rest. Modality, scale and quality control
            still rest on the whole file. Expression keeps every gene, since its units rest on all.
        most: of the probes in ``keep`` that the input has, hold only this many: the earliest in ``keep``.
        modality: "methylation", "rna" or "other", to override what identifiers and values suggest.
        scale: what the values are, one of ``SCALES``, to override what their range suggests.
        table: which sheet of a workbook, or which object of an RData file.
        detection_p: a beta with a detection p-value above this is missing.
        shared_only: of several files, keep only the features that all have.

    Raises:
        InputError: the message names the file and the cause. ``ChoiceError`` asks for ``table``,
            and ``LimitError`` means that the input is too large.
    """
    given = [sources] if _is_single(sources) else list(cast(Iterable, sources))
    if not given:
        raise InputError("No file was given. Give a table of features × samples.")
    if len(given) == 1 and isinstance(given[0], Samples):
        cohort = _restated(given[0], scale) if scale else given[0]
        return cohort if sheet is None else with_sheet(cohort, sheet)
    reading = _checked(keep, most, modality, scale, table, detection_p)
    skipped: list[str] = []
    expression = ExpressionReader(reading.scale)
    parts = expression.prepared(_parts(given, reading, skipped, sheet, progress))
    cohort = join_samples(parts, partial(_check_size, _name(given)), shared_only=shared_only)
    cohort = expression.in_one_unit(cohort)
    if most and reading.wanted and cohort.modality != "rna":
        kept = reading.wanted.among(as_text(cohort.values.index))
        cohort = cohort if kept.all() else replace(cohort, values=cohort.values[kept])
    notes = [f"Joined {count(len(cohort.digests), 'file')}."] if len(cohort.digests) > 1 else []
    if skipped:
        notes.append(
            f"Passed over {count(len(skipped), 'file')} of paperwork: {listing(dict.fromkeys(skipped))}."
        )
    cohort = with_sheet(replace(cohort, name=_name(given), notes=(*notes, *cohort.notes)), sheet)
    progress(1, "Reading the samples")
    return cohort


def _restated(samples: Samples, scale: str) -> Samples:
    """Samples that were already read, in the unit that is now stated. Undoing a log needs the file."""
    if scale == samples.scale and not samples.other_scales:
        return samples
    if samples.modality == "rna":
        stated, transform = RnaScale.named(scale), RnaScale.named(samples.scale).transform
        if stated.unit and (transform is None or stated.transform in (None, "linear", transform)):
            return with_scale(samples, stated, f"Read the values as {stated.words}, as stated.")
    raise InputError(f"{samples.name} has been read already. To take it as '{scale}', read its file again.")


def _is_single(sources: object) -> bool:
    one = str | bytes | os.PathLike | pd.DataFrame | pd.Series | dict
    return (
        isinstance(sources, one)
        or not isinstance(sources, Iterable)
        or hasattr(sources, "read")
        or getattr(sources, "ndim", 1) > 1
    )


def _checked(
    keep: Collection[str] | None,
    most: int | None,
    modality: str | None,
    scale: str | None,
    table: str | None,
    detection_p: float,
) -> Reading:
    if not isinstance(detection_p, int | float) or not 0 < detection_p <= 1:
        raise InputError(f"The detection p-value limit must be above 0 and at most 1, not {detection_p!r}.")
    scale = choose(scale, SCALES, "scale") if scale else None
    modality = choose(modality, MODALITIES, "modality") if modality else None
    if modality == "other" and scale not in (None, "linear"):
        raise InputError(f"The modality 'other' uses values as they are, so it takes no scale ('{scale}').")
    implied = "methylation" if scale in METHYLATION_SCALES else None
    wanted = None if keep is None else pd.Index([keep] if isinstance(keep, str) else list(keep))
    return Reading(
        wanted=None if wanted is None else Wanted(bare_probes(as_text(wanted)), most),
        modality=cast(Modality | None, modality or implied),
        scale=scale,
        table=table,
        detection_p=detection_p,
    )


def _parts(
    given: list, reading: Reading, skipped: list[str], sheet: object, progress: Progress
) -> Iterator[Samples]:
    """Tables in order. Small files are read side by side; a large one takes every core itself."""
    in_memory = [isinstance(source, pd.DataFrame | pd.Series) for source in given]
    for source in (source for source, held in zip(given, in_memory, strict=True) if held):
        yield from read_parts(pd.DataFrame(source), reading, progress)
    files = gather(
        [source for source, held in zip(given, in_memory, strict=True) if not held], skipped, sheet
    )
    for large, run in groupby(files, key=lambda found: found[0].size > _ALONE_BYTES or found[1:] == (0, 1)):
        if large:
            for file, start, end in run:
                yield from read_parts(file, reading, portion(progress, start, end))
            continue
        for parts, end in stream(lambda batch: (read_together(batch[0], reading), batch[1]), _batches(run)):
            progress(end, "Reading the files")
            yield from parts


def _batches(files: Iterable[tuple[File, float, float]]) -> Iterator[tuple[list[File], float]]:
    """A few files at a time, with the share of the job that is done after them."""
    batch, size = [], 0
    for file, _, end in files:
        batch.append(file)
        size += file.size
        if len(batch) == BATCH or size > _ALONE_BYTES:
            yield batch, end
            batch, size = [], 0
    if batch:
        yield batch, end


def _check_size(name: str, features: int, samples: int) -> None:
    limits.within(name, samples, limits.MOST_SAMPLES, "samples", "Use fewer at a time.")
    limits.within_memory(name, features * samples)


def _name(given: list) -> str:
    first = given[0]
    name = (
        first.name
        if isinstance(first, Upload)
        else Path(first).resolve().name
        if isinstance(first, str | os.PathLike)
        else IN_MEMORY
    )
    return name if len(given) == 1 else f"{file_stem(name)} and {len(given) - 1:,} more"
