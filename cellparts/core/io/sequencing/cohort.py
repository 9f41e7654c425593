"""Sequencing files as ``Samples``. A whole genome streams past, and only rows near a probe are held."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ...model import InputError, Progress, Samples, portion
from ...model.messages import count, listing
from ...model.number_text import strings
from ...prepare import quality
from ...prepare.arrays.design import chromosome_numbers
from ...prepare.joining import join_samples
from .. import limits
from ..arrays.manifests import given_manifests
from ..files import File
from ..raw import Found, RawSettings
from .formats import CallLayout, call_layout, read_counts
from .positions import Builds, places

_ENDINGS = re.compile(
    r"([._](cov|bismark|zero|bedgraph|bedmethyl|bed|txt|tsv|csv|gz|bz2|xz|zst|deduplicated|bismark_bt2(_pe)?"
    r"|cpg|cpg_report|cx_report|merged_cpg_evidence))+$",
    re.IGNORECASE,
)
_TITLES = {
    "coverage": "methylated and unmethylated counts",
    "report": "a Bismark cytosine report",
    "bedgraph": "a bedGraph without read counts",
    "bedmethyl": "bedMethyl",
    "modkit": "modkit's bedMethyl, with any 5hmC counted as methylated, as an array would",
    "modbam2bed": "modbam2bed's bedMethyl",
}
_MOST_HELD_ROWS = 30_000_000


def read_sequencing(files: Iterable[Found], settings: RawSettings, progress: Progress) -> Samples:
    """Betas at the array's probes, one sample to a file."""
    progress(0, "Reading the probes' positions, which is slow only the first time")
    builds = Builds(given_manifests(settings.manifest) if settings.manifest else [])
    chosen: dict[str, tuple[CallLayout, Samples]] = {}
    spare = []
    for file, start, end in files:
        layout = call_layout(file)
        assert layout, "only sequencing files are handed here"
        part = _read_sample(file, layout, builds, settings, portion(progress, start, end))
        limits.within_memory("The cohort", (len(chosen) + 1) * len(part.values))
        name = part.values.columns[0]
        if name in chosen:
            # Bismark writes each sample in several formats. The one with counts says most.
            earlier, kept = chosen[name]
            if (earlier.kind, earlier.first_base) == (layout.kind, layout.first_base):
                raise InputError(f"{kept.name} and {file.name} are both sample {name}. Rename one.")
            if earlier.kind != "bedgraph":
                spare.append(file.name)
                continue
            spare.append(kept.name)
        chosen[name] = layout, part
    cohort = join_samples(chosen.pop(name)[1] for name in list(chosen))
    notes = (
        [f"Left out {count(len(spare), 'file')} of samples given twice: {listing(spare)}."] if spare else []
    )
    return replace(cohort, notes=(*cohort.notes, *notes))


def _read_sample(
    file: File, layout: CallLayout, builds: Builds, settings: RawSettings, progress: Progress
) -> Samples:
    rows = _rows_near_probes(file, layout, builds, progress)
    by_place = rows.assign(rows=1).groupby(level=0).sum()
    build, shift = builds.locate(by_place.index, file.name, settings.genome, layout.first_base)
    counts = build.gather(by_place, shift).query("rows > 0")
    counted = layout.kind != "bedgraph"
    measured = counts["reads"] >= (settings.min_reads if counted else 1)
    betas = (counts["methylated"] / counts["reads"]).where(measured)

    notes = [f"Read {_TITLES[layout.kind]} on {build.name}, joining both strands of each probe's CpG."]
    if counted and settings.min_reads > 1:
        notes.append(f"Took CpGs with fewer than {settings.min_reads} reads as missing.")
    if counted and 2 * measured.sum() < (counts["reads"] > 0).sum():
        notes.append("Most CpGs have too few reads. For a rough answer, lower the least reads (--min-reads).")
    if layout.first_base is not None and shift != layout.first_base - 1:
        notes.append(
            f"Its positions are off by {shift - layout.first_base + 1:+d} for this format; corrected."
        )
    measures = {
        "assay": f"sequencing, {build.name}",
        "probes_measured": int(measured.sum()),
        "reads": quality.typical_reads(counts["reads"][measured].to_numpy()) if counted else np.nan,
        **quality.density(betas.to_numpy()),
    }
    held = betas[settings.wanted.among(strings(betas.index))] if settings.wanted else betas
    sample = file.label or _ENDINGS.sub("", file.name) or file.name
    return Samples(
        values=held.to_frame(sample),
        modality="methylation",
        name=file.name,
        notes=tuple(notes),
        quality=pd.DataFrame([measures], [sample]),
        digests={file.name: file.digest},
        features_in_file=len(betas),
        example_features=tuple(betas.index[:5]),
    )


def _skip_if_blank(row: csv.InvalidRow) -> str:
    return "error" if row.text.strip(" \t;,") else "skip"


def _without_blank_rows(batch: pa.RecordBatch, name: str) -> pa.RecordBatch:
    """Spreadsheets write an empty row with all of its separators."""
    unplaced = batch["1"].filter(batch["2"].is_null()).to_pylist()
    if named := [chromosome for chromosome in unplaced if chromosome.strip()]:
        raise InputError(f"In {name}, a row on {named[0][:40]} has no position. Correct or remove it.")
    return batch.filter(batch["2"].is_valid())


def _rows_near_probes(
    file: File, layout: CallLayout, builds: Builds, progress: Progress, *, has_blanks: bool = False
) -> pd.DataFrame:
    """The read counts of the rows that could be a probe's, by place. The others' are never parsed."""
    names = [str(number) for number in range(1, layout.columns + 1)]
    used = ["1", "2", *map(str, layout.columns_read)]
    types = dict.fromkeys(used, pa.string()) | {"1": pa.dictionary(pa.int32(), pa.string()), "2": pa.int32()}
    held, found, rows = [], [], 0
    with file.open() as content:
        try:
            for batch in csv.open_csv(
                content,
                csv.ReadOptions(column_names=names, skip_rows=len(layout.header), use_threads=False),
                csv.ParseOptions(
                    delimiter=layout.separator, invalid_row_handler=_skip_if_blank if has_blanks else None
                ),
                csv.ConvertOptions(column_types=types, include_columns=used, null_values=[""]),
            ):
                batch = _without_blank_rows(batch, file.name) if batch["2"].null_count else batch
                written = batch["1"].dictionary.to_pandas().str.strip()
                chromosomes = chromosome_numbers(written)[batch["1"].indices]
                batch_places = places(chromosomes, batch["2"].to_numpy())
                near = builds.near_a_probe(batch_places)
                held.append(batch.drop_columns(["1", "2"]).filter(near))
                found.append(batch_places[near])
                rows += len(found[-1])
                limits.within(
                    file.name, rows, _MOST_HELD_ROWS, "rows at probes", "Give one sample to a file."
                )
                progress(file.share_read(content), f"Reading {file.name}")
        except pa.ArrowInvalid as error:
            # The handler is not given from the start, as Arrow cannot pass it a row of damaged bytes.
            if not has_blanks and re.search(r"got \d+: [ \t;,]*$", str(error)):
                return _rows_near_probes(file, layout, builds, progress, has_blanks=True)
            raise InputError(
                f"{file.name} is cut short, or has a row unlike its first ({str(error)[:200]}). "
                "Copy it again, or correct that row."
            ) from error
    cells = pa.Table.from_batches(held).to_pandas().rename(columns=int).set_axis(np.concatenate(found))
    return read_counts(cells, layout, file.name).dropna()
