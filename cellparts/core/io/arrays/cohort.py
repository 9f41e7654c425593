"""IDAT files as ``Samples``. Arrays stream through every core, and only the wanted betas are held."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ...model import Array, InputError, Progress, Samples
from ...model.messages import count
from ...parallel import stream
from ...prepare import quality
from ...prepare.arrays import funnorm
from ...prepare.arrays.checks import measure_array, people
from ...prepare.arrays.design import Manifest, array_with
from ...prepare.arrays.noob import Noob, can_correct
from ...prepare.arrays.signals import Signals
from ...prepare.betas import rejection_notes
from ...prepare.joining import join_samples
from ...prepare.stack import Stack, average_repeats
from .. import limits
from ..formats.idat import Scan, read_idat
from ..raw import Found, RawSettings
from .layouts import Selection, Selections
from .pairs import Pair, pairs

_NORMALISED = {
    "raw": "without normalisation",
    "noob": "with noob, which corrects each array's background and dye bias on its own",
    "funnorm": "with noob and functional normalisation, so each depends on the others",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class _Reduced:
    """What is kept of one array. Under functional normalisation, ``summary`` stands in for ``betas``."""

    sample: str
    selection: Selection
    measures: dict[str, float | str | None]
    snp_betas: Array
    undetected: np.ndarray
    betas: Array | None = None
    summary: funnorm.Summary | None = None
    empty: bool = False

    def masked(self, betas: Array) -> Array:
        """A value for each wanted row of the manifest, missing where the probe is undetected or absent."""
        betas[self.undetected] = np.nan
        present = self.selection.present
        if len(betas) == len(present):
            return betas
        listed = np.full(len(present), np.nan)
        listed[present] = betas
        return listed


def read_arrays(files: Iterable[Found], settings: RawSettings, progress: Progress) -> Samples:
    """The betas and quality of IDAT pairs."""
    digests: dict[str, str] = {}
    kinds: dict[Manifest, _Arrays] = {}
    for array, done in stream(partial(_reduce, settings), _selected(files, settings, digests, progress)):
        manifest = array.selection.layout.manifest
        kinds.setdefault(manifest, _Arrays(array.selection, settings)).add(array, done)
        progress(done, f"Reading arrays: {sum(len(kind.measures) for kind in kinds.values()):,} done")
    cohort = join_samples([kind.samples(progress) for kind in kinds.values()], shared_only=True)
    snp_betas = pd.DataFrame({name: it for kind in kinds.values() for name, it in kind.snp_betas.items()})
    table = pd.concat(kind.quality() for kind in kinds.values()).assign(person=people(snp_betas.T))
    rejected = quality.failed_arrays(table)
    rejected |= {
        name: "Its scan reads the same everywhere." for kind in kinds.values() for name in kind.empty
    }
    return replace(
        cohort,
        quality=table,
        rejected=rejected,
        digests=digests,
        notes=(*cohort.notes, *rejection_notes(rejected)),
    )


def read_detection(files: Iterable[Found], settings: RawSettings, progress: Progress) -> pd.DataFrame:
    """Detection p-values, probes × samples. Of replicate probes, the best counts."""

    def detect(job: tuple[Pair, Selection]) -> tuple[Pair, pd.Series]:
        pair, selection = job
        p = pd.Series(_signals(pair, selection).detection_p(selection.rows), selection.ids[selection.present])
        return pair, p if p.index.is_unique else p.groupby(level=0, sort=False).min()

    columns = {}
    for pair, p in stream(detect, _selected(files, settings, {}, progress)):
        columns[pair.sample] = p
        limits.within_memory("The table of p-values", len(columns) * len(p))
        progress(pair.done, "Working out detection p-values")
    return pd.DataFrame(columns)


def _selected(
    files: Iterable[Found], settings: RawSettings, digests: dict[str, str], progress: Progress
) -> Iterator[tuple[Pair, Selection]]:
    """Each pair with its wanted probes. The files' hashes go into ``digests``."""

    def read(found: Found) -> tuple[Scan, str, float]:
        file, _, done = found
        return read_idat(file), file.digest, done

    def scans() -> Iterator[tuple[Scan, float]]:
        for scan, digest, done in stream(read, files):
            digests[scan.name] = digest
            yield scan, done

    selections = Selections(settings.manifest, settings.wanted, progress)
    for pair in pairs(scans()):
        yield pair, selections.of(pair.green, pair.done)


def _signals(pair: Pair, selection: Selection) -> Signals:
    signals = Signals(selection.layout, pair.green.means, pair.red.means)
    if signals.colours_swapped():
        raise InputError(
            f"{pair.green.name} holds the red scan and {pair.red.name} the green, as their control probes "
            "show. Swap their names."
        )
    return signals


def _reduce(settings: RawSettings, job: tuple[Pair, Selection]) -> tuple[_Reduced, float]:
    pair, selection = job
    if settings.normalise == "funnorm" and not len(selection.layout.controls("NORM_A")):
        raise InputError(
            f"{pair.green.name} lacks the control probes that functional normalisation needs, as all 27K "
            "arrays do. Use noob."
        )
    signals, rows = _signals(pair, selection), selection.rows
    empty = not can_correct(signals)
    corrected = signals if empty or settings.normalise == "raw" else Noob(signals)
    array = _Reduced(
        sample=pair.sample,
        selection=selection,
        measures=measure_array(signals) | quality.density(corrected.betas(selection.surveyed)),
        snp_betas=signals.snp_betas(),
        undetected=signals.undetected(settings.detection_p).take(rows),
    )
    if empty:
        return replace(array, betas=np.full(len(rows), np.nan), empty=True), pair.done
    if settings.normalise == "funnorm" and isinstance(corrected, Noob):
        summary = funnorm.summarise(signals, corrected, selection.groups, rows)
        return replace(array, summary=summary), pair.done
    return replace(array, betas=corrected.betas(rows)), pair.done


class _Arrays:
    """The arrays of one manifest, as they arrive."""

    def __init__(self, first: Selection, settings: RawSettings) -> None:
        self.first, self.settings = first, settings
        self.array = array_with(len(first.layout.addresses)) or first.layout.manifest.array
        self.measures: dict[str, dict[str, float | str | None]] = {}
        self.snp_betas: dict[str, pd.Series] = {}
        self.empty: list[str] = []
        self._betas = Stack(len(first.listed))
        self._awaiting_cohort: dict[int, _Reduced] = {}

    def add(self, array: _Reduced, done: float) -> None:
        row = len(self.measures)
        limits.within_memory("The cohort", (row + 1) * len(self.first.listed))
        self.measures[array.sample] = array.measures
        snp_betas = pd.Series(array.snp_betas, array.selection.layout.snps.ids)
        self.snp_betas[array.sample] = snp_betas[~snp_betas.index.duplicated()]
        if array.empty:
            self.empty.append(array.sample)
        if array.betas is None:
            self._awaiting_cohort[row] = array
        betas = np.full(len(self.first.listed), np.nan) if array.betas is None else array.masked(array.betas)
        self._betas.add(betas[np.newaxis], min((row + 1) / done, limits.MOST_VALUES / max(len(betas), 1)))

    def quality(self) -> pd.DataFrame:
        return pd.DataFrame(self.measures.values(), pd.Index(self.measures)).assign(
            assay=self.array or "array"
        )

    def samples(self, progress: Progress) -> Samples:
        if self.settings.normalise == "funnorm":
            self._normalise_together(progress)
        layout, limit = self.first.layout, self.settings.detection_p
        ids, values = self.first.ids, self._betas.rows.T
        if layout.manifest.replicates:
            ids, values, _ = average_repeats(ids, values)
        arrays = count(len(self.measures), f"{self.array or 'IDAT'} array")
        notes = [f"Made betas from {arrays} {_NORMALISED[self.settings.normalise]}."]
        if limit < 1:
            notes.append(f"Took betas with a detection p-value above {limit:g} as missing.")
        if len(ids) < len(self.first.ids):
            notes.append("Averaged the replicates of each probe that has several.")
        return Samples(
            values=pd.DataFrame(values, ids, pd.Index(self.measures, dtype="str"), copy=False),
            modality="methylation",
            name=self.array or layout.manifest.name,
            notes=tuple(notes),
            platform=self.array,
            features_in_file=len(layout.probes.ids) - layout.manifest.replicates,
            example_features=tuple(layout.probes.ids[:5]),
        )

    def _normalise_together(self, progress: Progress) -> None:
        summaries = [array.summary for array in self._awaiting_cohort.values() if array.summary]
        if len(summaries) < funnorm.FEWEST_ARRAYS:
            raise InputError(
                f"Functional normalisation needs at least {funnorm.FEWEST_ARRAYS} arrays of each kind, but "
                f"{self.first.layout.manifest.name} has {len(summaries)} here. Use noob."
            )
        if not summaries[0].sizes.any():
            raise InputError(
                f"{self.first.layout.manifest.name} names no chromosomes. Without them, use noob."
            )
        normalised = zip(self._awaiting_cohort.items(), funnorm.normalised_betas(summaries), strict=True)
        for done, ((row, array), betas) in enumerate(normalised, 1):
            self._betas.rows[row] = array.masked(betas)
            progress(1, f"Normalising the cohort: {done:,} of {len(summaries):,}")
