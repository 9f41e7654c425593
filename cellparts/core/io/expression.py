"""A cohort's expression, prepared a batch of samples at a time so that memory stays bounded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np
import pandas as pd

from ..model import ChoiceError, InputError, Samples
from ..model.messages import count, listing
from ..model.number_text import matches
from ..prepare.expression import per_kilobase, per_million, prepare_expression
from ..prepare.joining import join_samples
from ..prepare.rna_evidence import HIGHEST_LOG, WHOLE_TRANSCRIPTOME, is_whole
from ..prepare.rna_scale import RnaScale
from .files import named
from .gene_tables import gene_tables
from .measurements import BATCH

_READ_SUMMARIES = r"^(__[a-z_A-Z]+|N_(unmapped|multimapping|noFeature|ambiguous))$"


@dataclass
class ExpressionReader:
    """Makes each part of a cohort linear, and remembers how it read each.

    A file is judged once, by its first batch, and all files of one sample are judged as one. The
    exception is a table pasted together from several: logs, whole counts and other values are plainly
    different things, so each of those kinds is judged apart.
    """

    stated: str | None
    _decided: dict[tuple[str, str], tuple[RnaScale, tuple[str, ...]]] = field(default_factory=dict)
    _by_sample: dict[str, RnaScale] = field(default_factory=dict)
    _was_told: bool = False

    def prepared(self, parts: Iterable[Samples]) -> Iterator[Samples]:
        """The parts with their expression made linear and their genes named. Others pass through."""
        for batch, file in _batched(parts):
            if batch.modality != "rna":
                yield batch
                continue
            values, notes, self._was_told = batch.values, batch.notes, bool(self.stated or batch.scale)
            if (summaries := matches(values.index, _READ_SUMMARIES)).any():
                values, notes = values[~summaries], (*notes, "Left out the rows that count unassigned reads.")
            for kind, run in [("", values)] if self.stated or batch.scale else _plain_kinds(values):
                key = file, batch.scale or kind
                with named(batch.name):
                    known, told = self._decided.get(key) or (RnaScale.named(self.stated or batch.scale), ())
                    linear, scale, conversions = prepare_expression(run, gene_tables(), known)
                scale, told = self._decided.setdefault(key, (scale, (*notes, *conversions)))
                self._by_sample |= dict.fromkeys(run.columns, scale)
                yield replace(batch, values=linear, notes=told)

    def in_one_unit(self, cohort: Samples) -> Samples:
        """The joined cohort, with its unit. Read counts among other units are made into TPM."""
        if cohort.modality != "rna":
            return cohort
        scales = list(dict.fromkeys(self._by_sample.values()))
        scale = next((it for it in scales if it.other_units), scales[0])
        first = {it: name for name, it in reversed(self._by_sample.items())}
        found = "; ".join(f"{first[it]} as {it.words}" for it in scales)
        if len({it.family == "array" for it in scales}) > 1:
            raise InputError(f"The samples read as different things: {found}. Give them separately.")
        reads = [name for name, it in self._by_sample.items() if it.unit in ("counts", "cpm")]
        if 0 < len(reads) < len(self._by_sample):
            if scale.other_units:
                question = f"The samples seem to be in different units: {found}. If so, give them separately."
                raise ChoiceError(question, "scale", [scale.name, *scale.other_names])
            values = cohort.values.copy()
            values[reads] = per_million(per_kilobase(values[reads], gene_tables()))
            values.loc[gene_tables().non_coding(values.index), reads] = np.nan
            note = (
                f"The samples are in different units: {found}. Made TPM of the coding genes in "
                f"{count(len(reads), 'sample')} with read counts, by gene length."
            )
            return with_scale(replace(cohort, values=values), RnaScale("linear", "tpm"), note)
        words = listing(list(dict.fromkeys(it.words for it in scales)))
        cohort = with_scale(cohort, scale, f"Read the values as {words}{', as stated' * bool(self.stated)}.")
        # A few genes have no total, so they do not show whether they are on the level of TPM.
        level_unknown = len(cohort.values) < WHOLE_TRANSCRIPTOME and not self._was_told
        return replace(cohort, rna_unit=None) if scale.family == "tpm" and level_unknown else cohort


def with_scale(samples: Samples, scale: RnaScale, note: str) -> Samples:
    """Linear expression, marked with how it was read."""
    return replace(
        samples,
        rna_unit=scale.family,
        scale=scale.name,
        other_scales=scale.other_names,
        reading=scale.words,
        notes=(note, *(it for it in samples.notes if not it.startswith("Read the values as "))),
    )


def _plain_kinds(values: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Runs of neighbouring whole transcriptomes that are "small" enough for logs, "whole", or neither."""
    if len(values) < WHOLE_TRANSCRIPTOME:
        yield "", values
        return
    numbers = values.to_numpy()
    highest = numbers.max(axis=0, initial=0, where=np.isfinite(numbers))
    whole = [is_whole(sample) for sample in numbers[:: len(numbers) // 2000].T]
    kinds = np.select([whole, highest <= HIGHEST_LOG], ["whole", "small"], "other")
    kinds[highest == 0] = kinds[highest.argmax()]  # an empty sample is on any scale
    for kind, run in groupby(range(len(kinds)), kinds.__getitem__):
        columns = list(run)
        yield str(kind), values.iloc[:, columns[0] : columns[-1] + 1]


def _drained(parts: list[Samples]) -> Iterator[Samples]:
    """Empty the list, so that each part is freed once it has been used."""
    while parts:
        yield parts.pop(0)


def _batched(parts: Iterable[Samples]) -> Iterator[tuple[Samples, str]]:
    """Batches, each with the file that is judged for it, which is blank for files of one sample.

    Those are joined where they have the same genes, and wide tables are split.
    """
    run: list[Samples] = []
    for part in parts:
        alone = part.modality == "rna" and part.values.shape[1] == 1
        alike = run and part.scale == run[0].scale and part.values.index.equals(run[0].values.index)
        if run and not (alone and alike and len(run) < BATCH):
            yield join_samples(_drained(run)), ""
        file = repr(part.digests or part.values.columns[0])
        if alone:
            run.append(replace(part, values=part.values.set_axis(run[0].values.index)) if run else part)
        elif part.modality != "rna":
            yield part, file
        else:
            for start in range(0, part.values.shape[1], BATCH):
                yield replace(part, values=part.values.iloc[:, start : start + BATCH]), file
    if run:
        yield join_samples(_drained(run)), ""
