"""The designs behind each differential method. All rows are units; the terms under test come first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ..stats.design import with_intercept

UNADJUSTED, ADJUSTED, PLAIN = "unadjusted", "adjusted", "plain"
_VARIANCE_KEPT, _MOST_COMPONENTS = 0.8, 5
_TRACE = 0.1  # of the type's mean share
_FEW = 3


@dataclass(frozen=True, eq=False)
class Terms:
    """What the designs are made of.

    Attributes:
        exposure: 0 for the reference and 1 for the other group, or the quantity.
        blocks: batches and pooled subtypes, which every design holds in full.
    """

    exposure: pd.Series
    fractions: pd.DataFrame
    covariates: pd.DataFrame
    blocks: pd.DataFrame

    @property
    def free_types(self) -> pd.Index:
        """The types to adjust for. Where shares have a fixed sum, the largest follows from the rest."""
        varying = self.fractions.loc[:, self.fractions.std() > 1e-9]
        if varying.empty or varying.sum(axis=1).std() > 0.05 * varying.std().max():
            return varying.columns
        return varying.columns.drop(varying.mean().idxmax())

    @property
    def testable_types(self) -> pd.Index:
        """The types that a few samples of each group hold more than a trace of.

        From traces, or from one sample, a type's own level would be a wild extrapolation.
        """
        size = self.fractions.abs()
        present = size > _TRACE * size.mean()
        if self.exposure.nunique() > 2:
            return self.fractions.columns[present.apply(lambda it: self.exposure[it].nunique()) > 1]
        by_group = present.groupby(self.exposure)
        return self.fractions.columns[by_group.sum().ge(by_group.size().clip(upper=_FEW), axis=0).all()]


Design = tuple[list[str], pd.DataFrame]
"""The names of the results, and a design whose first terms give them. Where those are interactions,
the same types' own terms come next."""


def plain(terms: Terms) -> Iterator[Design]:
    """The difference in the values as they are, such as those of the tumour cells alone."""
    yield [PLAIN], pd.concat([terms.exposure, with_intercept(terms.covariates, terms.blocks)], axis=1)


def adjusted(terms: Terms) -> Iterator[Design]:
    """The bulk difference, without the fractions as covariates and with them."""
    rest = with_intercept(terms.covariates, terms.blocks)
    yield [UNADJUSTED], pd.concat([terms.exposure, rest], axis=1)
    yield [ADJUSTED], pd.concat([terms.exposure, terms.fractions[terms.free_types], rest], axis=1)


def celldmc(terms: Terms) -> Iterator[Design]:
    """CellDMC (Zheng et al. 2018): each type has its own level and its own change, all in one model."""
    tested = terms.fractions[terms.testable_types]
    others = terms.fractions.loc[:, (terms.fractions != 0).any()].drop(columns=tested.columns)
    parts = [_interactions(tested, terms.exposure), tested, others, terms.covariates, terms.blocks]
    yield list(tested.columns), pd.concat(parts, axis=1)


def celldiff(terms: Terms) -> Iterator[Design]:
    """scDeconv's celldiff (Liu 2022): one model per type, with everything else as principal components.

    No type's model holds another's interaction, so the order of the columns does not matter.
    """
    scores = special.ndtri((terms.fractions.rank() - 0.5) / len(terms.fractions))
    for name in terms.testable_types:
        own = scores[[name]]
        rest = _components(pd.concat([terms.covariates, scores.drop(columns=name)], axis=1))
        parts = [_interactions(own, terms.exposure), own, with_intercept(terms.exposure, rest, terms.blocks)]
        yield [name], pd.concat(parts, axis=1)


@dataclass(frozen=True)
class DifferentialMethod:
    """A way to test every feature.

    Attributes:
        within_types: it gives a result for each cell type, and not for the bulk.
        models_mixture: it takes each value as a sum over the cell types. So the shares must make a whole,
            expression stays linear, and each feature is tested against its own variance alone.
        uses_fractions: False if the composition plays no part.
    """

    name: str
    designs: Callable[[Terms], Iterator[Design]]
    within_types: bool = False
    models_mixture: bool = False
    uses_fractions: bool = True


METHODS = {
    "celldmc": DifferentialMethod("celldmc", celldmc, within_types=True, models_mixture=True),
    "celldiff": DifferentialMethod("celldiff", celldiff, within_types=True),
    "adjusted": DifferentialMethod("adjusted", adjusted),
    "plain": DifferentialMethod("plain", plain, uses_fractions=False),
}


def _interactions(fractions: pd.DataFrame, exposure: pd.Series) -> pd.DataFrame:
    return fractions.mul(exposure, axis=0).add_suffix(f" × {exposure.name}")


def _components(columns: pd.DataFrame) -> pd.DataFrame:
    columns = columns.loc[:, columns.std() > 1e-12]
    if columns.empty:
        return columns
    scores, spreads, _ = np.linalg.svd((columns - columns.mean()) / columns.std(), full_matrices=False)
    explained = np.cumsum(spreads**2) / np.sum(spreads**2)
    kept = min(int(np.sum(explained <= _VARIANCE_KEPT)) + 1, _MOST_COMPONENTS)
    names = [f"component {number} of the other types and covariates" for number in range(1, kept + 1)]
    return pd.DataFrame(scores[:, :kept], columns.index, names)
