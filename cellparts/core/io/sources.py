"""Going through all that a user gave, one table at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import pandas as pd

from ..model import InputError, Progress, Samples, portion
from ..parallel import stream
from .cohort import read_file, read_table, read_together
from .files import File, named
from .folders import Paperwork, gather
from .measurements import BATCH, Reading
from .raw import Found, RawSettings, peek_raw, read_raw
from .raw_table import FrameTable, RawTable
from .tables import IN_MEMORY
from .transcripts import TranscriptGenes, read_transcript_table
from .upload import AnnDataLike, Source

_ALONE_BYTES = 1 << 26


@dataclass
class SourceReader:
    """Reads the parts of one cohort, and keeps what is only known once all have been met."""

    reading: Reading
    raw: RawSettings
    sheet: object
    transcripts: Source | pd.DataFrame | pd.Series | None
    progress: Progress
    paperwork: Paperwork = field(default_factory=Paperwork)
    _own_names: dict[str, str] = field(default_factory=dict)

    def parts(self, given: list[Any]) -> Iterator[Samples]:
        """The tables in order, with transcripts under the names of their genes."""
        genes = None
        for part in self._tables(given):
            if part.modality == "rna":
                genes = genes or TranscriptGenes(self._transcript_table())
                part = genes.by_gene(part)
            yield part

    def with_own_names(self, cohort: Samples) -> Samples:
        """Samples were named by their folders. Give them their columns' names, if those tell them apart."""
        names = [self._own_names.get(name, name) for name in cohort.values.columns]
        return (
            cohort.renamed(self._own_names) if self._own_names and len(set(names)) == len(names) else cohort
        )

    def _tables(self, given: list[Any]) -> Iterator[Samples]:
        on_disk = []
        for source in given:
            if not (isinstance(source, pd.DataFrame | pd.Series | AnnDataLike)):
                on_disk.append(source)
                continue
            with named(IN_MEMORY):
                yield from read_table(self._in_memory(source), None, self.reading, self.progress)
        sheets = self.sheet if isinstance(self.sheet, list | tuple) else [self.sheet]
        besides = [*sheets, self.transcripts]
        raw_kind, files = peek_raw(gather(on_disk, self.paperwork, besides, self.reading.table))
        if raw_kind:
            yield read_raw(raw_kind, files, self.raw, self.progress)
            return
        self.raw.require_unstated(kind="a table of betas or expression")
        contents: dict[str, str] = {}
        for part, file in self._files(files):
            if file and file.label and part.values.shape[1] == 1:
                if contents.get(file.digest) == file.name and file.label.endswith(")"):
                    raise InputError(f"{file.name} was given twice. Give each file once.")
                contents[file.digest], self._own_names[file.label] = file.name, part.values.columns[0]
                part = part.renamed({part.values.columns[0]: file.label})
            yield part

    def _files(self, files: Iterable[Found]) -> Iterator[tuple[Samples, File | None]]:
        """Small files are read side by side. A large one takes every core itself."""
        for large, run in groupby(files, lambda found: found[0].size > _ALONE_BYTES or found[1:] == (0, 1)):
            if large:
                for file, start, end in run:
                    for part in read_file(file, self.reading, portion(self.progress, start, end)):
                        yield part, file
                continue
            for parts, end in stream(
                lambda job: (read_together(job[0], self.reading), job[1]), _batches(run)
            ):
                self.progress(end, "Reading the files")
                yield from parts

    def _in_memory(self, source: Any) -> RawTable:
        if not isinstance(source, AnnDataLike):
            return FrameTable(pd.DataFrame(source))
        from ..prepare.annotated import bulk_layers, from_memory, named_layer
        from .formats.h5ad import annotated_table

        data, layer = from_memory(source), self.reading.table
        return annotated_table(data, named_layer(data, layer) if layer else bulk_layers(data)[0])

    def _transcript_table(self) -> pd.DataFrame | None:
        """The table that was given, or else one that lies with the files."""
        source = self.transcripts
        if source is None and self.paperwork.transcripts:
            source = self.paperwork.transcripts[0]
            self.paperwork.names.remove(source.name)
        return None if source is None else read_transcript_table(source)


def _batches(files: Iterable[Found]) -> Iterator[tuple[list[File], float]]:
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
