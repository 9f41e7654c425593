"""One file of a cohort as ``Samples``: its modality, scale and quality control."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..model import InputError, Progress, Samples, silent
from ..model.messages import choose, count, listing
from ..model.number_text import flags, share
from ..parallel import stream
from ..prepare import betas
from ..prepare.joining import require_distinct, types_in_headings
from ..prepare.modality import SIMULATED, detect_modality
from ..prepare.probes import DESIGN_CODE, bare_probes, platform_of
from ..prepare.stack import average_repeats, keep_rows
from .files import File, named
from .formats.excel import FULL_SHEETS
from .measurements import Measurements, Reading, read_measurements
from .raw_table import FrameTable, RawTable
from .sample_files import SampleFiles
from .tables import IN_MEMORY, gene_share, open_table

_HASHED_ASIDE_BYTES = 1 << 25
_NOT_UNICODE = "Read the text as Windows-1252. If a name looks wrong, save the file as UTF-8."


def read_table(raw: RawTable, file: File | None, reading: Reading, progress: Progress) -> Iterator[Samples]:
    """A table's samples, in one part or several. Expression is left as it is, for ``ExpressionReader``."""
    modality = reading.modality
    for found in read_measurements(raw, file, reading, progress):
        part = _as_samples(replace(found, modality=modality or found.modality), file, reading)
        modality = "rna" if part.modality == "rna" else modality  # the first batch decides
        yield _sharing(part, found, raw.frame) if isinstance(raw, FrameTable) else part


def read_file(file: File, reading: Reading, progress: Progress) -> Iterator[Samples]:
    """The same for the table of a file."""
    with named(file.name):
        raw, digest = open_table(file, reading.table, reading.scale), _digest_meanwhile(file)
        for part in read_table(raw, file, reading, progress):
            notes = (*part.notes, _NOT_UNICODE) if "cp1252" in file.encodings else part.notes
            yield replace(part, notes=notes, digests={file.name: digest()})


def read_together(files: list[File], reading: Reading) -> list[tuple[Samples, File | None]]:
    """Several files' parts, each with its file. Plain per-sample files that are alike are read as one."""
    if len(files) > 1 and not any(file.label for file in files):
        with suppress(InputError):
            [part] = read_table(SampleFiles(files), files[0], reading, silent)
            digests = {file.name: file.digest for file in files}
            if not part.rejected and len(digests) == len(files):
                return [(replace(part, digests=digests), None)]
    return [(part, file) for file in files for part in read_file(file, reading, silent)]


def _as_samples(found: Measurements, file: File | None, reading: Reading) -> Samples:
    name = file.name if file else IN_MEMORY
    if reading.headings_are_types and (types := types_in_headings(found.layout.samples)) is not None:
        note = "Took the columns' headings as their cell types."
        layout = replace(found.layout, samples=types.index.tolist())
        found = replace(found, layout=layout, sheet=types.to_frame(), notes=[*found.notes, note])
    samples, notes = found.layout.samples, list(found.notes)
    require_distinct(samples, name)
    if not found.features:
        raise InputError("It has no rows.")
    seen = found.layout.measured(found.seen)
    modality = found.modality or ("methylation" if found.layout.methylation else None)
    modality = modality or detect_modality(
        found.seen_ids, seen, found.features, lambda: gene_share(found.seen_ids.to_pylist()) > 0.5
    )
    if modality == "other" and reading.scale and not reading.modality:
        modality = "rna"
    ids, values, rejected, scale = found.ids, found.values, {}, found.scale
    if modality != "rna":
        ids = bare_probes(ids) if modality == "methylation" else ids
        kept = flags(pc.not_equal(ids, "")) & (reading.wanted.among(ids) if reading.wanted else True)
        ids, values = (ids, values) if kept.all() else (ids.filter(kept), keep_rows(values, kept))
    index = pd.Index(ids, dtype="str")
    if modality == "methylation":
        scale = (
            choose(reading.scale, betas.METHYLATION_SCALES, "scale of methylation") if reading.scale else None
        )
        scale = "beta" if not found.layout.values else scale or betas.detect_scale(seen)
        rejected = _rejected(found, seen, scale)
        values, conversions = betas.to_betas(values, scale)
        if not found.layout.values:  # betas made from signals have their own note
            conversions = []
        index, values, repeated = average_repeats(index, values)
        notes += [*_detection_notes(found, reading.detection_p), *conversions, *_probe_notes(found, repeated)]
        notes += betas.rejection_notes(rejected)
    elif modality == "other" and index.has_duplicates:
        raise InputError(
            f"{listing(index[index.duplicated()].unique())} names more than one row. Keep one of each."
        )
    elif modality == "other" and not reading.modality:
        notes.append(
            "The features are neither probes nor genes, so the values are used as they are. "
            "If they are logs of expression, state the modality as rna."
        )
    if found.features + 1 in FULL_SHEETS:
        notes.append(
            f"Its {found.features + 1:,} rows exactly fill an Excel sheet, so it was probably cut short."
        )
    return Samples(
        values=pd.DataFrame(values, index, pd.Index(samples, dtype="str"), copy=False),
        modality=modality,
        sheet=pd.DataFrame() if found.sheet is None else found.sheet,
        name=name,
        simulated=share(found.seen_ids, SIMULATED) > 0.5,
        notes=tuple(notes),
        rejected=rejected,
        scale=scale,
        reading=betas.METHYLATION_SCALES.get(scale or "", "values as they are"),
        platform=platform_of(found.seen_ids, found.features) if modality == "methylation" else None,
        features_in_file=found.features,
        example_features=tuple(found.first_ids),
    )


def _rejected(found: Measurements, seen: np.ndarray, scale: str) -> dict[str, str]:
    layout = found.layout
    rejected = betas.off_scale(seen, scale, layout.samples)
    if layout.with_signals:
        methylated, unmethylated = found.seen[:, layout.methylated], found.seen[:, layout.unmethylated]
        names = [layout.samples[at] for at in layout.with_signals]
        rejected |= betas.faint_samples(methylated, unmethylated, names)
    return rejected


def _detection_notes(found: Measurements, threshold: float) -> list[str]:
    layout = found.layout
    if not layout.with_p:
        return []
    if not found.masked:
        return ["Left out the detection p-values. State the modality as methylation to mask betas by them."]
    failed = found.seen[:, layout.p] > threshold
    note = f"Took betas with a detection p-value above {threshold:g} as missing: about {failed.mean():.2%}."
    poor = [layout.samples[at] for at in np.compress(failed.mean(axis=0) > 0.1, layout.with_p)]
    return [note, f"Over a tenth of the probes went undetected in {listing(poor)}."] if poor else [note]


def _probe_notes(found: Measurements, repeated: pd.Index) -> list[str]:
    notes = []
    if share(found.seen_ids, DESIGN_CODE) > 0:
        notes.append("Removed EPICv2's design codes, such as _TC21, from the probe names.")
    if len(repeated):
        notes.append(
            f"Averaged the replicate rows of {count(len(repeated), 'probe')}: {listing(repeated, 3)}."
        )
    return notes


def _sharing(samples: Samples, found: Measurements, frame: pd.DataFrame) -> Samples:
    """Where the values are still the caller's, let pandas know, so that it copies before either writes."""
    values = samples.values
    if found.values.flags.writeable or not np.may_share_memory(values.to_numpy(), found.values):
        return samples
    if values.shape != frame.shape or found.turned or (frame.dtypes != np.float64).any():
        return replace(samples, values=values.copy())
    return replace(samples, values=frame.set_axis(values.index).set_axis(values.columns, axis=1))


def _digest_meanwhile(file: File) -> Callable[[], str]:
    """Start hashing a large file on another core."""
    if file.size < _HASHED_ASIDE_BYTES:
        return lambda: file.digest
    answers = stream(lambda hashing: file.digest if hashing else "", [False, True])
    next(answers)
    return lambda: [*answers, file.digest][-1]
