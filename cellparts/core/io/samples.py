"""From whatever a user has to ``Samples``."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypedDict, cast, get_args

import pandas as pd

from ..model import InputError, Modality, Progress, Samples, silent
from ..model.messages import choose, count, listing
from ..model.number_text import as_text
from ..prepare.betas import METHYLATION_SCALES
from ..prepare.joining import join_samples
from ..prepare.rna_scale import RNA_SCALES, RnaScale
from ..sheet.names import file_stem
from . import limits
from .expression import ExpressionReader, with_scale
from .measurements import Reading
from .raw import Genome, ManifestSource, Normalisation, RawSettings
from .row_selection import Wanted
from .sheets import SheetSource, with_sheet
from .sources import SourceReader
from .tables import IN_MEMORY
from .upload import AnnDataLike, Source, Upload

SCALES = (*METHYLATION_SCALES, *RNA_SCALES)

Sources: TypeAlias = (
    Source | pd.DataFrame | pd.Series | AnnDataLike | Samples | Iterable[Source | pd.DataFrame]
)


class ReadingOptions(TypedDict, total=False):
    """The arguments of ``read_samples`` that other functions pass on to it."""

    scale: str | None
    table: str | None
    layer: str | None
    transcripts: Source | pd.DataFrame | pd.Series | None
    detection_p: float
    normalise: Normalisation | None
    manifest: ManifestSource | None
    genome: Genome | None
    min_reads: int | None


def read_samples(
    sources: Sources,
    *,
    sheet: SheetSource | None = None,
    keep: Collection[str] | None = None,
    most: int | None = None,
    modality: Modality | None = None,
    scale: str | None = None,
    table: str | None = None,
    layer: str | None = None,
    transcripts: Source | pd.DataFrame | pd.Series | None = None,
    detection_p: float = 0.01,
    normalise: Normalisation | None = None,
    manifest: ManifestSource | None = None,
    genome: Genome | None = None,
    min_reads: int | None = None,
    shared_only: bool = False,
    headings_are_types: bool = False,
    progress: Progress = silent,
) -> Samples:
    """Read a cohort as betas or linear expression. Formats are told by content, and each conversion is noted.

    Args:
        sources: a file, several, a folder or an archive; a DataFrame, with samples in rows or columns;
            or AnnData, whose ``obs`` becomes the sheet.
        sheet: a sample sheet, as a file, DataFrame or Series. Its identifiers may be in any column.
            By default, one that lies in the folder or archive.
        keep: hold only these features, streaming past the rest. Modality, scale and quality control
            still rest on the whole file. Expression keeps every gene, since its units rest on all.
        most: of the probes in ``keep`` that the input has, hold only this many: the earliest in ``keep``.
        modality: "methylation", "rna" or "other", to override what identifiers and values suggest.
        scale: what the values are, such as "percent", "counts", "array" or "log2-tpm".
        table: which sheet of a workbook, object of an RData file, or column of a quantifier's file.
        layer: which matrix of AnnData or h5ad: "X", "raw" or a layer's name.
        transcripts: a table of transcripts and their genes, for expression by transcript.
        detection_p: a beta with a detection p-value above this is missing.
        normalise: for IDAT files: "noob" (the default), "funnorm" or "raw".
        manifest: the array's manifest, in place of the catalogue's: a file, or several.
        genome: for sequencing files, "hg19" or "hg38", where their positions leave it unclear.
        min_reads: for sequencing files, a CpG with fewer reads is missing.
        shared_only: of several files, keep only the features that all have.
        headings_are_types: columns may share a heading, which then goes into the sheet as ``cell_type``.

    Raises:
        InputError: the message names the file and the cause. A ``ChoiceError`` names the argument that
            settles it, and a ``LimitError`` means that the input is too large.
    """
    given = [sources] if _is_single(sources) else list(cast(Iterable, sources))
    if not given:
        raise InputError("No file was given. Give a table of features × samples.")
    if len(given) == 1 and isinstance(given[0], Samples):
        cohort = _restated(given[0], scale) if scale else given[0]
        return cohort if sheet is None else with_sheet(cohort, sheet)
    if keep is not None and not isinstance(keep, pd.Index):
        keep = pd.Index([keep] if isinstance(keep, str) else list(keep))
    reading = Reading(
        wanted=None if keep is None else Wanted(as_text(keep), most),
        modality=cast(Modality, choose(modality, get_args(Modality), "modality")) if modality else None,
        scale=choose(scale, SCALES, "scale") if scale else None,
        table=layer or table,
        detection_p=detection_p,
        headings_are_types=headings_are_types,
    )
    raw = RawSettings(
        reading.wanted,
        detection_p,
        normalise=normalise,
        manifest=manifest,
        genome=genome,
        min_reads=min_reads,
    )
    reader = SourceReader(_checked(reading), raw, sheet, transcripts, progress)
    expression, name = ExpressionReader(reading.scale), _name(given)
    parts = expression.prepared(reader.parts(given))
    cohort = join_samples(parts, partial(_check_size, name), shared_only=shared_only)
    cohort = reader.with_own_names(expression.in_one_unit(cohort))
    if most and reading.wanted and cohort.modality != "rna":
        kept = reading.wanted.among(as_text(cohort.values.index))
        cohort = cohort if kept.all() else replace(cohort, values=cohort.values[kept])
    cohort = _described(replace(cohort, name=name), sheet, reader)
    progress(1, "Reading the samples")
    return cohort


def _described(cohort: Samples, sheet: SheetSource | None, reader: SourceReader) -> Samples:
    """The cohort with its sheet, and with notes on the files that were and were not used."""
    notes = [f"Joined {count(len(cohort.digests), 'file')}."] if len(cohort.digests) > 1 else []
    passed, matching = reader.paperwork.names, []
    for found in reader.paperwork.sheets if sheet is None else ():
        with suppress(InputError):  # it is about other samples
            matching.append((found.name, with_sheet(cohort, found)))
    if len(matching) == 1:
        [(name, described)] = matching
        notes.append(f"Used {name}, which lies with the files, as the sample sheet.")
        passed.remove(name)
    else:
        described = with_sheet(cohort, sheet)
    if passed:
        notes.append(f"Passed over {count(len(passed), 'other file')}: {listing(dict.fromkeys(passed))}.")
    return replace(described, notes=(*notes, *described.notes))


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
    one = str | bytes | os.PathLike | pd.DataFrame | pd.Series | AnnDataLike | dict
    return (
        isinstance(sources, one)
        or not isinstance(sources, Iterable)
        or hasattr(sources, "read")
        or getattr(sources, "ndim", 1) > 1
    )


def _checked(reading: Reading) -> Reading:
    """The settings, if they go together, with the modality that the scale implies."""
    limit, scale = reading.detection_p, reading.scale
    if not isinstance(limit, int | float) or not 0 < limit <= 1:
        raise InputError(f"The detection p-value limit must be above 0 and at most 1, not {limit!r}.")
    if reading.modality == "other" and scale not in (None, "linear"):
        raise InputError(f"The modality 'other' uses values as they are, so it takes no scale ('{scale}').")
    return replace(
        reading, modality=reading.modality or ("methylation" if scale in METHYLATION_SCALES else None)
    )


def _check_size(name: str, features: int, samples: int) -> None:
    limits.within(name, samples, limits.MOST_SAMPLES, "samples", "Use fewer at a time.")
    limits.within_memory(name, features * samples)


def _name(given: list) -> str:
    first = given[0]
    if isinstance(first, str | os.PathLike):
        name = Path(first).resolve().name
    else:
        name = first.name if isinstance(first, Upload) else IN_MEMORY
    return name if len(given) == 1 else f"{file_stem(name)} and {len(given) - 1:,} more"
