"""Each cell type's test in a group comparison: on ranks where that is possible, else by a linear model."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ..model import Array
from ..stats import effects
from ..stats.design import with_intercept
from ..stats.linear import check_design
from ..stats.multiple import benjamini_hochberg
from . import sentences
from .comparison import Comparison

_ORDERINGS_FOR_RANKS = 200
"""With fewer possible orderings, a rank test cannot reach p = 0.01 however large the effect."""
_FLAT = 1e-12
_RANK_SUM, _SIGNED_RANK = "Mann–Whitney", "Wilcoxon signed-rank"


def effects_table(values: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    """Each cell type between two groups, or along a quantity."""
    units, exposure = comparison.collapse(values), comparison.exposure.iloc[:, 0]
    name, test = _choose_test(comparison)
    rows = []
    for _, own in units.items():
        found, label = test(own.to_numpy()) if np.ptp(own) > _FLAT else effects.Effect(), name
        if found.effect == 0 and name in (_RANK_SUM, _SIGNED_RANK):
            # Among many zeros the typical shift is 0, with an interval that is falsely narrow.
            found = _linear_effect(comparison, _design(comparison), own.to_numpy())._replace(p=found.p)
            label = f"{name}, with the difference of means"
        rows.append({**found._asdict(), "test": label})
    table = pd.DataFrame({"cell_type": units.columns})
    if comparison.groups:
        table = table.assign(
            group=comparison.groups[1],
            reference=comparison.groups[0],
            n=int(exposure.sum()),
            n_reference=int((1 - exposure).sum()),
            median=units[exposure == 1].median().to_numpy(),
            median_reference=units[exposure == 0].median().to_numpy(),
        )
    else:
        table = table.assign(variable=comparison.column, n=comparison.patients.nunique())
    return table.join(pd.DataFrame(rows))


def _choose_test(comparison: Comparison) -> tuple[str, Callable[[Array], effects.Effect]]:
    exposure = comparison.exposure.iloc[:, 0].to_numpy()
    size, member = len(exposure), exposure == 1
    if comparison.covariate_terms.empty:
        if not comparison.groups:
            if not comparison.paired and math.factorial(min(size, 10)) >= _ORDERINGS_FOR_RANKS:
                return sentences.SPEARMAN, lambda values: effects.rank_correlation(values, exposure)
        elif not comparison.paired:
            if size > _ORDERINGS_FOR_RANKS or math.comb(size, int(member.sum())) >= _ORDERINGS_FOR_RANKS:
                return _RANK_SUM, lambda values: effects.rank_sum(values[member], values[~member])
        elif 2 ** min(size // 2, 10) >= _ORDERINGS_FOR_RANKS:
            patients = pd.factorize(comparison.patients[comparison.exposure.index])[0]
            signs = np.where(member, 1, -1)
            return _SIGNED_RANK, lambda values: effects.signed_rank(
                np.bincount(patients, signs * values).astype(float)
            )
    design = _design(comparison)
    check_design(design)
    return _model_name(comparison), partial(_linear_effect, comparison, design)


def _linear_effect(comparison: Comparison, design: pd.DataFrame, values: Array) -> effects.Effect:
    return effects.coefficient(comparison.contrast(values), design, 1)


def overall_tests(values: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    """Whether any of several groups differ, by cell type."""
    from scipy.stats import kruskal

    units = comparison.collapse(values)
    groups = comparison.values[units.index]
    on_ranks = (
        not comparison.paired
        and comparison.covariate_terms.empty
        and len(units) >= 5 * len(comparison.groups)
    )

    def test(own: pd.Series) -> float:
        if on_ranks:
            return kruskal(*(part for _, part in own.groupby(groups))).pvalue
        design = _design(comparison)
        without_groups = design.drop(columns=comparison.exposure.columns)
        return effects.nested_f(comparison.contrast(own.to_numpy()), design, without_groups)

    p = np.array([test(own) if np.ptp(own) > _FLAT else np.nan for _, own in units.items()])
    name = "Kruskal–Wallis" if on_ranks else f"F test, {_model_name(comparison)}"
    return pd.DataFrame({"cell_type": units.columns, "p": p, "q": benjamini_hochberg(p), "test": name})


def _design(comparison: Comparison) -> pd.DataFrame:
    return comparison.model_rows(with_intercept(comparison.exposure, comparison.covariate_terms))


def _model_name(comparison: Comparison) -> str:
    return "linear model" + " within patients" * comparison.paired
