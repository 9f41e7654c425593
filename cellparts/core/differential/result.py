"""What a differential analysis returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from ..groups.comparison import Comparison
from ..groups.sentences import joined
from ..model import InputError, Modality
from ..model.messages import choose, count
from ..model.samples import FEATURE_NOUNS
from ..stats.linear import Rows, blocks, fit_linear
from ..stats.multiple import LEVEL
from . import designs
from .designs import ADJUSTED, PLAIN, UNADJUSTED, Terms
from .measurements import averaged, model_columns

FATES = REMAINS, REVERSES, APPEARS, COMPOSITION, FADES, NEITHER = (
    "remains after adjusting",
    "reverses after adjusting",
    "appears after adjusting",
    "explained by composition",
    "unclear after adjusting",
    "no clear difference",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Differences:
    """Which features differ. Printing it gives the finding.

    Attributes:
        results: by cell type, or by "unadjusted" and "adjusted", a table of features with
            ``estimate``, ``se``, ``t``, ``p`` and ``q``. The correction is within each table.
        unit: what an estimate measures.
        values, fractions: those of the samples used; expression is log2(x + 1).
        notes: the direction of the estimates, the samples left out, and anything else to know.
        with_unreliable: the same analysis with the unreliable samples, if leaving them out is uneven
            between the groups or changes a finding. ``caution`` is what the finding then adds.
        own_type: the cell type whose own values were tested, if one was named.
    """

    method: str
    results: Mapping[str, pd.DataFrame]
    unit: str
    comparison: Comparison
    terms: Terms
    values: Rows
    fractions: pd.DataFrame
    modality: Modality
    simulated: bool
    notes: tuple[str, ...]
    with_unreliable: "Differences | None" = None
    caution: str = ""
    own_type: str = ""

    @property
    def features(self) -> pd.Index:
        return next(iter(self.results.values())).index

    @property
    def noun(self) -> str:
        """What a feature is: "CpG" or "gene"."""
        return FEATURE_NOUNS[self.modality]

    @property
    def table(self) -> pd.DataFrame:
        """Every test: ``feature, cell_type, estimate, se, t, p, q``."""
        return pd.concat(self.tables(), ignore_index=True)

    def tables(self, *, hits_only: bool = False) -> Iterator[pd.DataFrame]:
        """``table``, one cell type at a time."""
        for name, tests in self.results.items():
            part = (self.hits(name) if hits_only else tests).reset_index()
            part.insert(1, "cell_type", self.own_type or name)
            yield part

    def result(self, cell_type: str) -> pd.DataFrame:
        """One of ``results``, by its name in any letter case."""
        return self.results[choose(cell_type, self.results, "result")]

    def hits(self, cell_type: str | None = None) -> pd.DataFrame:
        """The features with q < 0.05, the strongest first. By default, those of the bulk's final test."""
        tests = self.result(cell_type or (PLAIN if PLAIN in self.results else ADJUSTED))
        return tests[tests["q"] < LEVEL].sort_values("p")

    @cached_property
    def calls(self) -> pd.DataFrame:
        """Features × results: +1 or −1 where q < 0.05, otherwise 0."""
        signs = {
            name: np.sign(tests["t"].where(tests["q"] < LEVEL, 0)) for name, tests in self.results.items()
        }
        return pd.DataFrame(signs).astype(np.int8)

    @cached_property
    def fates(self) -> pd.Series:
        """What adjusting for composition does to each feature's finding.

        One that goes is put down to composition only if at least half of its estimate goes too.
        """
        if ADJUSTED not in self.results:
            raise InputError("Only the method 'adjusted' compares results before and after adjusting.")
        before, after = (self.calls[name].to_numpy() for name in (UNADJUSTED, ADJUSTED))
        raw, left = (before * self.results[name]["estimate"].to_numpy() for name in (UNADJUSTED, ADJUSTED))
        conditions = [before * after > 0, before * after < 0, after != 0, left < raw / 2, before != 0]
        codes = np.select(conditions, range(len(conditions)), FATES.index(NEITHER))
        return pd.Series(pd.Categorical.from_codes(codes, FATES), self.features, name="fate")

    @cached_property
    def side_by_side(self) -> pd.DataFrame:
        """Each feature's fate, and its figures after and before adjusting; the strongest first."""
        table = self.fates.to_frame()
        for name in (ADJUSTED, UNADJUSTED):
            for key in ("estimate", "p", "q"):
                table[f"{name} {key}"] = self.results[name][key]
        return table.sort_values(f"{ADJUSTED} p")

    def inflation(self, cell_type: str) -> float:
        """λ: the median χ² against that of chance. Far above 1, something shifts most features at once."""
        return float(special.chdtri(1, self.result(cell_type)["p"].median()) / special.chdtri(1, 0.5))

    @property
    def sentence(self) -> str:
        """The finding, marked if the data are simulated, and with any caution on unreliable samples."""
        return "Simulated data. " * self.simulated + self.finding + self.caution

    @property
    def finding(self) -> str:
        """How many features differ, and where."""
        compared, found = self.comparison, (self.calls != 0).sum()
        contrast = f"with {compared.column}"
        if compared.groups:
            contrast = f"between {' and '.join(map(compared.named, compared.groups[::-1]))} samples"
        tested = count(len(self.features), self.noun)
        if PLAIN in self.results:
            return f"Of {tested}, {_counted(found[PLAIN], 'differ')} {contrast}."
        if not found.any():
            bulk = "before or after adjusting for composition"
            where = bulk if ADJUSTED in self.results else "in any one cell type"
            return f"None of the {tested} differs clearly {contrast} {where}."
        if ADJUSTED not in self.results:
            tally = joined(
                f"{number:,} in {name}"
                for name, number in found[found > 0].sort_values(ascending=False).items()
            )
            total = int(self.calls.any(axis=1).sum())
            return f"Of {tested}, {_counted(total, 'differ')} {contrast} within a cell type: {tally}."
        fates = self.fates.value_counts()
        after = [
            _counted(fates[REMAINS], "remain") if found[UNADJUSTED] else "",
            f"{_counted(fates[REVERSES], 'reverse')} direction" if fates[REVERSES] else "",
            f"composition explains {fates[COMPOSITION]:,}" if fates[COMPOSITION] else "",
            f"{_counted(fates[FADES], 'become')} unclear" if fates[FADES] else "",
            f"{_counted(fates[APPEARS], 'appear')} anew" if fates[APPEARS] else "",
        ]
        return (
            f"Of {tested}, {_counted(found[UNADJUSTED], 'differ')} {contrast}. "
            f"After adjusting for cell composition, {joined(filter(None, after))}."
        )

    def feature(self, name: str) -> pd.Series:
        """One feature's value in each sample."""
        row = self._row(name)
        return pd.Series(self.values[row][0], self.fractions.index, name=self.features[row][0])

    def adjusted_feature(self, name: str) -> pd.Series:
        """One feature's values, had every sample the cohort's mean composition."""
        return self._adjusted(self._row(name)).iloc[0]

    def adjusted_blocks(self) -> Iterator[pd.DataFrame]:
        """``adjusted_values``, a run of features at a time."""
        return map(self._adjusted, blocks(self.values))

    def adjusted_values(self) -> pd.DataFrame:
        """Features × samples, had every sample the cohort's mean composition. The group effect stays."""
        return pd.concat(self.adjusted_blocks())

    def _row(self, name: str) -> slice:
        rows = np.flatnonzero(self.features == name.strip())
        rows = rows if len(rows) else np.flatnonzero(self.features.str.lower() == name.strip().lower())
        if not len(rows):
            raise InputError(f"No {self.noun} called '{name}' was tested.")
        return slice(rows[0], rows[0] + 1)

    @cached_property
    def _composition_model(self) -> tuple[pd.DataFrame, np.ndarray]:
        if self.fractions.empty:
            raise InputError("Values cannot be adjusted for composition without the fractions.")
        *_, (_, design) = designs.adjusted(self.terms)
        shares = self.fractions[self.terms.free_types]
        return self.comparison.model_rows(design), (shares - shares.mean()).to_numpy().T

    def _adjusted(self, rows: slice) -> pd.DataFrame:
        (design, centred), block = self._composition_model, self.values[rows]
        wanted = np.eye(design.shape[1])[1 : 1 + len(centred)]
        fitted = model_columns(averaged(block, self.comparison.units), self.comparison)
        block = block - fit_linear(fitted, design, wanted).estimate @ centred
        block = block.clip(0, 1) if self.modality == "methylation" else block
        return pd.DataFrame(block, self.features[rows], self.fractions.index, copy=False)

    def __repr__(self) -> str:
        return "\n".join([f"<Differences by {self.method}> {self.sentence}", *self.notes])


def _counted(number: int, verb: str) -> str:
    return f"{number:,} {verb}{'s' if number == 1 else ''}" if number else f"none {verb}s"
