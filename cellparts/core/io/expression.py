"""A cohort's expression, prepared a batch of samples at a time so that memory stays bounded."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..model import Samples
from ..model.number_text import matches
from ..prepare.expression import alike_in_range, detect_scale, prepare_expression
from ..prepare.joining import join_samples
from .gene_tables import gene_tables
from .measurements import BATCH
from .tables import named

_READ_SUMMARIES = r"^(__[a-z_A-Z]+|N_(unmapped|multimapping|noFeature|ambiguous))$"


def prepared(parts: Iterable[Samples], stated: str | None) -> Iterator[Samples]:
    """Parts with their expression made linear and their genes named. Other modalities pass through.

    A file has one scale, unless some of its transcriptomes are logs and others plainly are not.
    """
    scales: dict[tuple[str, bool], str] = {}
    told: dict[tuple[str, bool], tuple[str, ...]] = {}
    for batch in _batched(parts):
        if batch.modality != "rna":
            yield batch
            continue
        values, notes = batch.values, batch.notes
        if (summaries := matches(values.index, _READ_SUMMARIES)).any():
            values, notes = values[~summaries], (*notes, "Left out the rows that count unassigned reads.")
        for small, run in alike_in_range(values):
            kind = batch.name, small
            with named(batch.name):
                scales[kind] = batch.rna_unit or stated or scales.get(kind) or detect_scale(run.to_numpy())
                linear, unit, conversions = prepare_expression(run, gene_tables(), scale=scales[kind])
            yield replace(
                batch, values=linear, notes=told.setdefault(kind, (*notes, *conversions)), rna_unit=unit
            )


def _drained(parts: list[Samples]) -> Iterator[Samples]:
    while parts:
        yield parts.pop(0)


def _batched(parts: Iterable[Samples]) -> Iterator[Samples]:
    """Files of one sample with the same genes are joined, and wide tables are split."""
    run: list[Samples] = []
    for part in parts:
        alone = part.modality == "rna" and part.values.shape[1] == 1
        if run and not (alone and len(run) < BATCH and part.values.index.equals(run[0].values.index)):
            yield join_samples(_drained(run))
        if alone:
            run.append(replace(part, values=part.values.set_axis(run[0].values.index)) if run else part)
        elif part.modality != "rna" or part.values.shape[1] <= BATCH:
            yield part
        else:
            for start in range(0, part.values.shape[1], BATCH):
                yield replace(part, values=part.values.iloc[:, start : start + BATCH])
    if run:
        yield join_samples(_drained(run))
