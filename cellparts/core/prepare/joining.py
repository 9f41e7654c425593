"""Several files' samples as one cohort."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..model import InputError, Samples
from ..model.messages import count, listing
from ..sheet.matching import ROUNDED
from .stack import Stack


def join_samples(
    parts: Iterable[Samples],
    check_size: Callable[[int, int], None] = lambda features, samples: None,
    *,
    shared_only: bool = False,
) -> Samples:
    """Put cohorts side by side, matching features by identifier and holding one part at a time.

    A feature that a part lacks is missing in its samples or, with ``shared_only``, left out.
    ``check_size`` is told each number of features and samples before they are held.
    """
    parts = iter(parts)
    if (first := next(parts, None)) is None:
        raise InputError("The archive holds no data files.")
    part = next(parts, None)
    if part is None:
        return first
    features, stack = first.values.index, Stack(len(first.values))
    stack.add(first.values.to_numpy().T)
    everywhere, described = np.ones(len(features), bool), _Descriptions(first)
    first, met = replace(first, values=first.values.iloc[:0].copy()), features
    while part is not None:
        described.add(part, first)
        ids, block = part.values.index, part.values.to_numpy().T
        if ids.equals(features):
            check_size(len(features), len(described.samples))
            stack.add(block)
        else:
            met = met.append(ids.difference(met, sort=False))
            if not shared_only and (added := len(met) - len(features)):
                check_size(len(met), len(described.samples))
                stack.widen(added)
                features, everywhere = met, np.pad(everywhere, (0, added))
            check_size(len(features), len(described.samples))
            stack.add_aligned(block, columns := ids.get_indexer(features))
            everywhere &= columns >= 0
        del part, block
        part = next(parts, None)
    require_distinct(described.samples, "these files")
    notes = described.summary()
    if everywhere.sum() < len(met):
        outcome = "left the rest out" if shared_only else "the rest are missing where a file lacks them"
        notes.append(f"The files share {everywhere.sum():,} of {count(len(met), 'feature')}; {outcome}.")
    if shared_only and not everywhere.all():
        stack.narrow(everywhere)
        features = features[everywhere]
    return replace(
        first,
        values=pd.DataFrame(stack.rows.T, features, described.samples, copy=False),
        sheet=pd.concat(described.sheets) if described.sheets else pd.DataFrame(),
        notes=tuple(notes),
        rejected=described.rejected,
        digests=described.digests,
        platform=first.platform if len(described.platforms) == 1 else None,
        quality=pd.concat(described.quality) if described.quality else pd.DataFrame(),
        scale=first.scale if len(described.readings) == 1 else None,
        reading=listing(described.readings),
        features_in_file=described.most_features,
        simulated=described.simulated,
    )


def require_distinct(samples: list[str], where: str) -> None:
    """Refuse a name that stands for two samples, since no sheet could tell them apart."""
    if repeated := [name for name, times in Counter(samples).items() if times > 1]:
        cause = " Excel has rounded these long numbers." if ROUNDED.fullmatch(repeated[0]) else ""
        raise InputError(
            f"More than one sample in {where} is called {listing(repeated)}.{cause} "
            "Give each sample its own name, and each file once."
        )


def types_in_headings(headings: list[str]) -> pd.Series | None:
    """Cell type by a name for each column, if headings repeat, as in a CIBERSORTx reference.

    R and pandas number the repeats when they read such a file: B, B.1, B.2.
    """
    known = set(headings)
    stems = [re.sub(r"\.\d+$", "", heading) for heading in headings]
    types = pd.Series([stem if stem in known else it for stem, it in zip(stems, headings, strict=True)])
    if not 1 < types.nunique() <= len(types) / 2:
        return None
    names = types + " " + (types.groupby(types).cumcount() + 1).astype("str")
    return types.set_axis(pd.Index(names)).rename("cell_type")


class _Descriptions:
    """All but the values of the parts so far."""

    def __init__(self, first: Samples) -> None:
        self.samples: list[str] = []
        self.sheets: list[pd.DataFrame] = []
        self.rejected: dict[str, str] = {}
        self.digests: dict[str, str] = {}
        self.platforms: set[str | None] = set()
        self.notes: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self.quality: list[pd.DataFrame] = []
        self.readings: dict[str, None] = {}
        self.names: set[str] = set()
        self.parts = self.most_features = 0
        self.simulated = False
        self.add(first, first)

    def add(self, part: Samples, first: Samples) -> None:
        if part.modality != first.modality:
            raise InputError(
                f"{part.name} reads as {part.modality}, but {first.name} as {first.modality}. "
                "Give only files of one kind, and a sample sheet as the sheet."
            )
        self.readings[part.reading] = None
        self.quality += [part.quality] if part.quality.shape[1] else []
        self.parts += 1
        self.names.add(part.name)
        self.samples += part.values.columns.tolist()
        self.sheets += [part.sheet] if part.sheet.shape[1] else []
        self.rejected |= part.rejected
        self.platforms.add(part.platform)
        self.most_features = max(self.most_features, part.features_in_file or len(part.values))
        self.simulated |= part.simulated
        for name, digest in part.digests.items():
            clash = self.digests.get(name, digest) != digest
            self.digests[f"{name} ({self.parts})" if clash else name] = digest
        for note in part.notes:
            self.notes[re.sub(r"\d[\d,.]*|:.*", "", note)].setdefault(part.name, note)

    def summary(self) -> list[str]:
        """Each kind of note once, however many files it was made for."""
        notes = []
        for by_file in self.notes.values():
            name, note = next(iter(by_file.items()))
            if len(by_file) == len(self.names) and len(set(by_file.values())) == 1:
                notes.append(note)
            else:
                others = " Likewise in other files." if len(by_file) > 1 else ""
                notes.append(f"{name}: {note}{others}")
        return notes
