"""Fit a differential method's designs to every feature, and test."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..groups.comparison import Comparison
from ..model import Array, Modality, Progress
from ..model.progress import steps
from ..stats.linear import DesignError, Rows, check_design, fit_linear
from ..stats.moderated import Tests, moderated_t, ordinary_t
from ..stats.robust_errors import too_uneven, variance_ratios
from .designs import Design, DifferentialMethod, Terms
from .measurements import feature_means, model_columns


def run_tests(
    values: Rows,
    features: pd.Index,
    terms: Terms,
    comparison: Comparison,
    method: DifferentialMethod,
    modality: Modality,
    *,
    robust: bool | None,
    has_tumour: bool,
    progress: Progress,
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """A table of tests under each result's name, and a note if robust errors had to be chosen."""
    means = feature_means(values) if modality == "rna" and not method.models_mixture else None
    designs, values = _designs(terms, comparison, method), model_columns(values, comparison)
    robust, notes = (
        _choose_errors(values, designs, robust, has_tumour) if method.within_types else (False, [])
    )
    tests = _test(values, designs, method, means=means, robust=robust, progress=progress)
    bounded = method.models_mixture and modality == "methylation" and terms.exposure.between(0, 1).all()
    return {name: _table(own, features, bounded=bounded) for name, own in tests}, notes


def _designs(terms: Terms, comparison: Comparison, method: DifferentialMethod) -> list[Design]:
    if method.within_types and terms.testable_types.empty:
        raise DesignError("No cell type is present in both groups, so none can be compared between them.")
    designs = [(names, comparison.model_rows(design)) for names, design in method.designs(terms)]
    for _, design in designs:
        check_design(design)
    return designs


def _choose_errors(
    values: Rows, designs: list[Design], robust: bool | None, has_tumour: bool
) -> tuple[bool, list[str]]:
    if robust is not None:
        return robust, []
    if has_tumour:
        return True, [
            "Robust standard errors were used, as tumours vary more between patients than other cells."
        ]
    if not any(too_uneven(values, design.iloc[:, len(names) :], len(names)) for names, design in designs):
        return False, []
    return True, [
        "The samples with the most unusual composition also fit worst, so the original method's p-values "
        "could be too small here. Robust standard errors were used instead."
    ]


def _test(
    values: Rows,
    designs: list[Design],
    method: DifferentialMethod,
    *,
    means: Array | None,
    robust: bool,
    progress: Progress,
) -> Iterator[tuple[str, Tests]]:
    for (names, design), step in steps(designs, progress):
        size = len(names)
        fit = fit_linear(values, design, np.eye(design.shape[1])[:size], progress=step)
        if robust:
            widening = np.sqrt(np.fmax(variance_ratios(values, design.iloc[:, size:], size), 1))
            fit = replace(fit, unscaled=fit.unscaled * widening)
        for place, name in enumerate(names):
            own = replace(fit, estimate=fit.estimate[:, [place]], unscaled=fit.unscaled[:, [place]])
            yield name, ordinary_t(own) if method.models_mixture else moderated_t(own, trend=means)


def _table(tests: Tests, features: pd.Index, *, bounded: bool) -> pd.DataFrame:
    """A change in beta cannot pass ±1, so a ``bounded`` estimate is shown clipped; its test is not."""
    estimate = tests.estimate.clip(-1, 1) if bounded else tests.estimate
    columns = {"estimate": estimate, "se": tests.se, "t": tests.t, "p": tests.p, "q": tests.q}
    return pd.DataFrame(
        {key: own[:, 0] for key, own in columns.items()}, features.rename("feature"), copy=False
    )
