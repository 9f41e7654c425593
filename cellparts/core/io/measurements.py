"""One table of a cohort, in either orientation, as features × samples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..model import Array, InputError, Modality, Progress, portion
from ..model.messages import count, listing
from ..model.number_text import matches, share, strings
from ..prepare.layout import ANNOTATION, UNNAMED, Layout, find_layout, plain_layout
from ..prepare.modality import names_sites
from ..prepare.probes import PROBE
from ..prepare.stack import Stack
from ..sheet.matching import BARCODE, file_stem
from . import limits
from .formats.parquet import ParquetGrid
from .raw_table import RawTable, Request
from .row_selection import SURVEY_ROWS, RowCollector, Wanted, among, survey_step
from .tables import IN_MEMORY, are_genes, key_column, number_columns

BATCH = 250
"""Samples whose genes are all held at once, where a cohort can be read in parts."""

_QUANTIFIED = {"effectivelength", "effective_length", "eff_length", "length"}
_QUANTIFIED |= {"numreads", "est_counts", "expected_count", "fpkm"}
"""What Salmon, kallisto and RSEM write beside one sample's TPM."""
_NAMELESS = re.compile(
    r"|0|x|v[12]|((avg|raw|read)[\W_]?)?(beta|m|methylation|value|count|tpm|fpkm|expression)s?([\W_]?values?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """A table's values, not yet on a common scale.

    Attributes:
        ids, values: the features that are held, and features × samples.
        seen_ids, seen: evenly spaced features of the whole table, with every column of the layout.
        masked: whether undetected values are missing from ``values`` already.
    """

    ids: pa.Array
    values: Array
    seen_ids: pa.Array
    seen: Array
    layout: Layout
    features: int
    first_ids: list[str]
    masked: bool = False
    turned: bool = False
    sheet: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)


def read_measurements(
    grid: RawTable,
    name: str,
    wanted: Wanted | None,
    modality: Modality | None,
    detection_p: float,
    progress: Progress,
) -> Iterator[Measurements]:
    """Read a table; a wide Parquet table of genes comes in batches of samples.

    Only ``wanted`` features are held, unless they may be genes, whose aliases and totals need all.
    """
    key = key_column(grid)
    columns, ids, names = number_columns(grid, key), grid.preview(key), grid.header[1:1000]
    sites = names_sites(ids)
    if not sites and (names_sites(names) or _genes_across(names, ids)):
        kept = wanted if modality != "rna" and names_sites(names) else None
        yield _across(grid, name, key, columns, kept, progress)
        return
    if wanted is not None and _wanted_across(grid.header, ids, wanted.ids):
        yield _across(grid, name, key, columns, None, progress)
        return
    layout = _sample_columns(grid, name, key, columns)
    limits.within(name, len(layout.samples), limits.MOST_SAMPLES, "samples")
    maybe_genes = modality == "rna" or not (modality or sites or layout.methylation)
    masked = not maybe_genes and modality != "other"
    batches = [layout]
    if maybe_genes and isinstance(grid, ParquetGrid) and len(layout.columns) == len(layout.values):
        starts = range(0, len(layout.columns), BATCH)
        batches = [
            replace(
                plain_layout(grid.header, layout.columns[at : at + BATCH]),
                samples=layout.samples[at : at + BATCH],
                notes=layout.notes,
            )
            for at in starts
        ]
    for number, batch in enumerate(batches):
        convert = partial(batch.measured, detection_p=detection_p if masked else np.inf)
        surveyed = SURVEY_ROWS * (16 if batch.signals[0] else 1)  # medians need more than a scale does
        collector = RowCollector(name, len(batch.columns), None if maybe_genes else wanted, convert, surveyed)
        report = portion(progress, number / len(batches), (number + 1) / len(batches))
        for block in grid.blocks(
            Request(key=key, columns=batch.columns, pick=collector.pick), partial(_noting, collector, report)
        ):
            collector.add(block)
        (kept_ids, values), (seen_ids, seen) = collector.kept(), collector.survey()
        if len(layout.samples) <= 2 < len(grid.header):
            _refuse_stacked(kept_ids, len(layout.samples))
        yield Measurements(
            ids=kept_ids,
            values=values,
            seen_ids=seen_ids,
            seen=seen,
            layout=batch,
            features=collector.rows,
            first_ids=collector.first_ids,
            masked=masked,
            sheet=grid.sheet,
            notes=[*grid.notes, *batch.notes],
        )


def sample_name(column: str, file: str) -> str:
    """What a file's only sample is called: its column's name if that is one, or else the file's."""
    if not (_NAMELESS.fullmatch(column) or re.match(UNNAMED, column)):
        return column
    barcode = re.search(rf"{BARCODE.pattern}(-\w+)*", file)
    return barcode[0] if barcode else file_stem(file)


def _refuse_stacked(ids: pa.Array, samples: int) -> None:
    """In a long table nearly every feature repeats, and merging the repeats would blend its samples."""
    times = pc.value_counts(ids).field("counts").to_numpy()
    if len(times) > 1 and np.mean(times > samples) > 0.9:
        raise InputError("It has a row for each feature and sample. Pivot it to a column for each sample.")


def _noting(collector: RowCollector, progress: Progress, done: float, doing: str) -> None:
    progress(done, doing)
    collector.done = done


def _genes_across(names: list[str], ids: list[str]) -> bool:
    """Whether the header names genes while the rows do not. Cell types such as CD4 can pass for genes."""
    return len(names) > min(len(ids), 15) and are_genes(names) > 0.6 and are_genes(ids) < 0.3


def _wanted_across(names: list[str], ids: list[str], wanted: pa.Array) -> bool:
    """Whether the header names the features asked for while the rows do not, whatever they are called."""
    return (
        len(names) > 10
        and not among(strings(ids), wanted).any()
        and among(strings(names), wanted).sum() >= 10
    )


def _sample_columns(grid: RawTable, name: str, key: int, columns: list[int]) -> Layout:
    describing = matches(grid.header, ANNOTATION)
    for column in np.flatnonzero(describing).tolist():  # "End" with decimals is endothelium, not a position
        describing[column] = share(grid.preview(column), r"[.,]\d*[1-9]") < 0.5
    others = [at for at in np.flatnonzero(describing | grid.wordy).tolist() if at != key and grid.header[at]]
    columns = [column for column in columns if not describing[column]]
    if not columns:
        raise InputError(f"It has annotations but no samples. The header reads: {listing(grid.header)}.")
    if {grid.header[column].lower() for column in columns} - _QUANTIFIED == {"tpm"}:
        columns = [column for column in columns if grid.header[column].lower() == "tpm"]
    layout = find_layout(grid.header, columns)
    if len(layout.samples) == 1 and name != IN_MEMORY:
        layout = replace(layout, samples=[sample_name(layout.samples[0], name)])
    elif (nameless := matches(layout.samples, UNNAMED)).any():
        where = (
            "It has no header."
            if nameless.all()
            else f"Column {layout.columns[nameless.argmax()] + 1} has numbers but no name."
        )
        raise InputError(f"{where} Name each sample in the first row.")
    if not others:
        return layout
    names = [grid.header[at] for at in others]
    note = f"Left out {count(len(names), 'column')} of text or annotation: {listing(names)}."
    return replace(layout, notes=[*layout.notes, note])


def _across(
    grid: RawTable, name: str, key: int, columns: list[int], wanted: Wanted | None, progress: Progress
) -> Measurements:
    """A table with a row for each sample. Its columns that are no features become the sheet."""
    header, is_feature = strings(grid.header), np.zeros(len(grid.header), bool)
    is_feature[columns] = True
    if (probes := matches(header, PROBE)).mean() >= 0.2:
        is_feature = probes
    features = np.flatnonzero(is_feature)
    described = [
        at
        for at in np.flatnonzero(~is_feature).tolist()
        if at != key and not re.match(UNNAMED, grid.header[at])
    ]
    ids = header.take(features)
    kept = wanted.among(ids) if wanted else np.ones(len(ids), bool)
    surveyed = np.arange(len(ids)) % survey_step(len(ids), 256) == 0
    read = kept | surveyed
    values, seen, blocks = Stack(kept.sum()), Stack(surveyed.sum()), []
    for block in grid.blocks(Request(key=key, columns=features[read].tolist(), text=described), progress):
        limits.within(name, len(values.rows) + len(block.ids), limits.MOST_SAMPLES, "samples")
        limits.within_memory(name, values.rows.size + block.numbers.size)
        seen.add(block.numbers[:, surveyed[read]])
        values.add(block.numbers if kept.all() else block.numbers[:, kept[read]])
        blocks.append([block.ids, *block.text])
    samples, *text = (pa.concat_arrays(pieces).to_pylist() for pieces in zip(*blocks, strict=True))
    if "" in samples:
        raise InputError(f"The sample in row {samples.index('') + 1} has no name. Name each sample.")
    sheet = pd.DataFrame(
        {grid.header[at]: cells for at, cells in zip(described, text, strict=True)}, samples, dtype="str"
    )
    notes = [*grid.notes, "The file has samples in rows, so it was turned round."]
    if described:
        notes.append(f"Took the columns {listing(sheet.columns)} as the sample sheet.")
    return Measurements(
        ids=ids.filter(kept),
        values=values.rows.T,
        seen_ids=ids.filter(surveyed),
        seen=seen.rows.T,
        layout=plain_layout(samples, list(range(len(samples)))),
        features=len(ids),
        first_ids=ids[:5].to_pylist(),
        turned=True,
        sheet=sheet if described else None,
        notes=notes,
    )
