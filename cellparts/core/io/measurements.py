"""One table of a cohort, in either orientation, as features × samples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..model import Array, InputError, Modality, Progress
from ..model.messages import count, listing
from ..model.number_text import matches, share, strings, unguarded
from ..model.progress import steps
from ..prepare.layout import (
    ANNOTATION,
    SUMMARY,
    TEST_RESULT,
    UNNAMED,
    Layout,
    find_layout,
    in_one_unit,
    plain_layout,
)
from ..prepare.modality import names_sites
from ..prepare.probes import PROBE, share_of_probes
from ..prepare.stack import Stack
from . import limits
from .files import File
from .formats.parquet import ParquetTable
from .raw_table import RawTable, Request
from .row_selection import SURVEY_ROWS, RowCollector, Wanted, survey_step
from .tables import IN_MEMORY, gene_share, key_column, number_columns

BATCH = 250
"""Samples whose genes are all held at once, where a cohort can be read in parts."""

_SURELY_GENES = 50  # fewer can be samples such as C1 to C20, most of which are genes too
_BESIDE_TPM = {"effectivelength", "efflength", "length", "numreads", "estcounts", "expectedcount", "fpkm"}
"""What quantifiers write beside one sample's TPM."""
_NAMELESS = re.compile(
    r"|0|x|v[12]|((avg|raw|read)[\W_]?)?(beta|m|methylation|value|count|tpm|fpkm|expression)s?([\W_]?values?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The settings of ``read_samples`` that apply to each file.

    Attributes:
        headings_are_types: columns that share a heading are profiles of the cell type that it names.
    """

    wanted: Wanted | None
    modality: Modality | None
    scale: str | None
    table: str | None
    detection_p: float
    headings_are_types: bool = False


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
    modality: Modality | None = None
    scale: str | None = None
    notes: list[str] = field(default_factory=list)


def read_measurements(
    raw: RawTable, file: File | None, reading: Reading, progress: Progress
) -> Iterator[Measurements]:
    """Read a table; a wide Parquet table of genes comes in batches of samples.

    Only the wanted features are held, unless they may be genes, whose aliases and totals need all.
    """
    name, key = file.name if file else IN_MEMORY, key_column(raw)
    wanted, modality = reading.wanted, reading.modality or raw.modality
    columns, ids, names = number_columns(raw, key), raw.preview(key), raw.header[1:1000]
    sites, sites_across = _are_sites(ids, names), _are_sites(names, ids)
    if not sites and (sites_across or _genes_across(names, ids)):
        kept = wanted if modality != "rna" and sites_across else None
        yield _samples_in_rows(raw, name, key, columns, kept, modality, progress)
        return
    if wanted is not None and _wanted_across(raw.header, ids, wanted):
        yield _samples_in_rows(raw, name, key, columns, None, modality, progress)
        return
    layout = _sample_columns(raw, file, key, columns, reading.scale)
    limits.within(name, len(layout.samples), limits.MOST_SAMPLES, "samples")
    maybe_genes = modality == "rna" or not (modality or sites or layout.methylation)
    masked = not maybe_genes and modality != "other"
    batches = [layout]
    if maybe_genes and isinstance(raw, ParquetTable) and len(layout.columns) == len(layout.values):
        cuts = [slice(at, at + BATCH) for at in range(0, len(layout.columns), BATCH)]
        batches = [plain_layout(layout.samples[cut], layout.columns[cut]) for cut in cuts]
    for batch, report in steps(batches, progress):
        convert = partial(batch.measured, detection_p=reading.detection_p if masked else np.inf)
        surveyed = SURVEY_ROWS * (16 if batch.with_signals else 1)  # medians need more than a scale does
        collector = RowCollector(name, len(batch.columns), None if maybe_genes else wanted, convert, surveyed)
        request = Request(key=key, columns=batch.columns, pick=collector.pick)
        for block in raw.blocks(request, partial(_noting, collector, report)):
            collector.add(block)
        (kept_ids, values), (seen_ids, seen) = collector.kept(), collector.survey()
        if len(layout.samples) <= 2 < len(raw.header):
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
            sheet=raw.sheet,
            modality=modality,
            scale=raw.scale,
            notes=[*raw.notes, *layout.notes],
        )


def sample_name(column: str, file: File | None) -> str:
    """What a file's only sample is called: its column's name if that is one, or else the file's."""
    nameless = _NAMELESS.fullmatch(column) or re.match(UNNAMED, column)
    return file.sample if file and nameless else column


def _refuse_stacked(ids: pa.Array, samples: int) -> None:
    """In a long table nearly every feature repeats, and merging the repeats would blend its samples."""
    times = pc.value_counts(ids).field("counts").to_numpy()
    if len(times) > 1 and np.mean(times > samples) > 0.9:
        raise InputError("It has a row for each feature and sample. Pivot it to a column for each sample.")


def _noting(collector: RowCollector, progress: Progress, done: float, doing: str) -> None:
    """Report progress to the collector too, which forecasts its rows from it."""
    progress(done, doing)
    collector.done = done


def _are_sites(labels: list[str], opposite: list[str]) -> bool:
    """Whether one side of a table names probes or places on the genome.

    Samples such as 19_0453 pass for places, so probes or genes on the opposite side overrule them.
    """
    sites = names_sites(labels)
    if sites and share(labels, r"^\d\d?_\d") >= 0.5:
        numbered = len(opposite) < _SURELY_GENES and share(opposite, r"^[A-Za-z]{1,3}\d{1,3}$") > 0.9
        are_genes = gene_share(opposite) > 0.6 and not numbered
        return not are_genes and share_of_probes(opposite) < 0.2
    return sites


def _genes_across(names: list[str], ids: list[str]) -> bool:
    """Whether the header names genes while the rows do not. Cell types such as CD4 can pass for genes."""
    return len(names) > min(len(ids), 15) and gene_share(names) > 0.6 and gene_share(ids) < 0.3


def _wanted_across(names: list[str], ids: list[str], wanted: Wanted) -> bool:
    """Whether the header names the features asked for while the rows do not, whatever they are called."""
    if len(names) <= 10 or (wanted.ranks(strings(ids)) >= 0).any():
        return False
    return (wanted.ranks(strings(names)) >= 0).sum() >= 10


def _sample_columns(
    raw: RawTable, file: File | None, key: int, columns: list[int], scale: str | None
) -> Layout:
    describing = matches(raw.header, ANNOTATION)
    for column in np.flatnonzero(describing).tolist():  # "End" with decimals is endothelium, not a position
        describing[column] = share(raw.preview(column), r"[.,]\d*[1-9]") < 0.5
    if len(raw.header) > 2:
        describing |= matches(raw.header, SUMMARY)
    if matches(raw.header, TEST_RESULT).any():  # so a p-value is that test's, not one of detection
        describing |= matches(raw.header, rf"{TEST_RESULT}|^(stat|logcpm|p.?val(ue)?)$")
    others = [at for at in np.flatnonzero(describing | raw.is_text).tolist() if at != key and raw.header[at]]
    columns = [column for column in columns if not describing[column]]
    if not columns:
        raise InputError(f"It has annotations but no samples. The header reads: {listing(raw.header)}.")
    if {re.sub(r"[\W_]", "", raw.header[column].lower()) for column in columns} - _BESIDE_TPM == {"tpm"}:
        columns, raw.scale = [column for column in columns if raw.header[column].lower() == "tpm"], "tpm"
    layout = in_one_unit(raw.header, columns, scale) or find_layout(raw.header, columns)
    if len(layout.samples) == 1 and file:
        layout = replace(layout, samples=[sample_name(layout.samples[0], file)])
    elif (nameless := matches(layout.samples, UNNAMED)).any():
        column = layout.columns[nameless.argmax()] + 1
        where = "It has no header." if nameless.all() else f"Column {column} has numbers but no name."
        raise InputError(f"{where} Name each sample in the first row.")
    layout = replace(layout, samples=list(map(unguarded, layout.samples)))
    if not others:
        return layout
    names = [raw.header[at] for at in others]
    note = f"Left out {count(len(names), 'column')} of text or annotation: {listing(names)}."
    return replace(layout, notes=[*layout.notes, note])


def _samples_in_rows(
    raw: RawTable,
    name: str,
    key: int,
    columns: list[int],
    wanted: Wanted | None,
    modality: Modality | None,
    progress: Progress,
) -> Measurements:
    """A table with a row for each sample. Its columns that are no features become the sheet."""
    header, is_feature = strings(raw.header), np.zeros(len(raw.header), bool)
    is_feature[columns] = True
    if (probes := matches(header, PROBE)).mean() >= 0.2:
        is_feature = probes
    features = np.flatnonzero(is_feature)
    described = [
        at
        for at in np.flatnonzero(~is_feature).tolist()
        if at != key and not re.match(UNNAMED, raw.header[at])
    ]
    ids = header.take(features)
    kept = wanted.among(ids) if wanted else np.ones(len(ids), bool)
    surveyed = np.arange(len(ids)) % survey_step(len(ids), 256) == 0
    read = kept | surveyed
    values, seen, blocks = Stack(kept.sum()), Stack(surveyed.sum()), []
    for block in raw.blocks(Request(key=key, columns=features[read].tolist(), text=described), progress):
        limits.within(name, len(values.rows) + len(block.ids), limits.MOST_SAMPLES, "samples")
        limits.within_memory(name, values.rows.size + block.numbers.size)
        seen.add(block.numbers[:, surveyed[read]])
        values.add(block.numbers if kept.all() else block.numbers[:, kept[read]])
        blocks.append([block.ids, *block.text])
    samples, *text = (pa.concat_arrays(pieces).to_pylist() for pieces in zip(*blocks, strict=True))
    samples = list(map(unguarded, samples))
    if "" in samples:
        raise InputError(f"The sample in row {samples.index('') + 1} has no name. Name each sample.")
    sheet = pd.DataFrame(
        {raw.header[at]: cells for at, cells in zip(described, text, strict=True)}, samples, dtype="str"
    )
    notes = [*raw.notes, "The file has samples in rows, so it was turned round."]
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
        modality=modality,
        notes=notes,
    )
