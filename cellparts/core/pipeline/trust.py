"""How far to trust each sample: its coverage, how well the panel rebuilds it, and a verdict."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..model import Array, Fit, Method, Panel, Problem, Samples
from ..model.method import rows_where, said_of, said_together
from ..prepare import quality
from .align import fewest_markers
from .expression_fit import expression_fit
from .findings import Findings, quantiles
from .methylation_fit import methylation_fit

_FEW_MARKERS, _FEW_PER_TYPE = 50, 8  # precision follows the number of markers left, not their share
_LEAST_REMAINDER = 0.1
_FEATURES_TRIED, _NEARLY_ALL = 2000, 0.9
_SAMPLES_AT_ONCE = 1000  # so that memory does not grow with the cohort
_FIGURES = ("markers", "coverage", "error", "fit_r")


def diagnose(
    samples: Samples, panel: Panel, method: Method, problems: Sequence[Problem], fit: Fit
) -> pd.DataFrame:
    """One row per sample, with its verdict, the reason for it, and the figures behind it.

    Args:
        samples: as they were read, before any conversion to the panel's units.
        problems: one for each stage of the panel.
    """
    if method.self_contained:
        found = Findings(fine="The method's model describes this sample well.")
        found.failures = said_of(np.isnan(fit.fractions).all(axis=1), "This sample could not be fitted.")
    else:
        found = _on_markers(samples, panel, method, problems, fit)
    names = samples.values.columns
    found.doubts.append(dict(fit.doubts))
    found.failures |= fit.failures
    starts = range(0, len(names), _SAMPLES_AT_ONCE)
    found.failures |= said_of(
        np.concatenate([_is_filler(samples.values.iloc[:, at : at + _SAMPLES_AT_ONCE]) for at in starts]),
        "All its features, or nearly all, have the same value, so this is no real measurement.",
    )
    columns = {name: np.full(len(names), np.nan) for name in _FIGURES} | {**found.figures, **fit.statistics}
    _add_quality_control(found, samples, columns["markers"])

    verdict, reason = np.full(len(names), "ok", dtype=object), np.full(len(names), found.fine, dtype=object)
    for row, doubts in said_together(found.doubts).items():
        verdict[row], reason[row] = "check", doubts
    for row, why in found.failures.items():
        verdict[row], reason[row] = "unreliable", why
    return pd.DataFrame({"verdict": verdict, "reason": reason, **columns}, index=names.rename("sample"))


def _add_quality_control(found: Findings, samples: Samples, markers: Array) -> None:
    """What the reader found in arrays' intensities or in sequencing depth."""
    too_shallow, doubts = quality.findings(samples, markers)
    failed = {**too_shallow, **samples.rejected}
    for row, name in enumerate(samples.values.columns):
        if doubts.get(name):
            found.doubts.append({row: " ".join(doubts[name])})
        if name in failed:
            found.failures[row] = failed[name]


def _on_markers(
    samples: Samples, panel: Panel, method: Method, problems: Sequence[Problem], fit: Fit
) -> Findings:
    """Judge a fit on the panel's markers. A two-stage panel is rebuilt from its first stage."""
    if panel.kind == "model" or panel.modality == "other":
        found = Findings(fine="Enough markers were measured.")
    elif panel.modality == "methylation":
        found = methylation_fit(problems[0])
    else:
        # A method that reports a remainder gives it as its last column, Other.
        has_remainder = method.reports_remainder & (fit.fractions[:, -1] > _LEAST_REMAINDER)
        found = expression_fit(problems[0], panel, samples, has_remainder=has_remainder)

    counts = [(~np.isnan(problem.y)).sum(axis=1) for problem in problems]
    sizes = [len(stage.centroids) for stage in panel.stages]
    markers = np.sum(counts, axis=0)
    found.figures |= {"markers": markers, "coverage": markers / sum(sizes)}
    for held, stage in zip(counts, panel.stages, strict=True):
        size, types = stage.centroids.shape
        few = rows_where(held < min(max(_FEW_MARKERS, _FEW_PER_TYPE * types), 0.75 * size))
        found.doubts.append({row: f"Only {held[row]:,} of {size:,} markers were measured." for row in few})
    blank = np.isnan(fit.fractions)
    found.doubts.append(said_of(blank.any(axis=1), "Some cell types could not be estimated."))

    empty = blank.all(axis=1) if fit.unit == "scores" else ~np.nan_to_num(fit.fractions).any(axis=1)
    found.failures = said_of(empty, "No mixture of the panel's cell types fits this sample.") | found.failures
    found.failures |= said_of(
        _is_constant(problems[0].y), "Every marker has the same value, so they show nothing."
    )
    for row in rows_where(counts[0] < (needed := fewest_markers(panel))):
        found.failures[row] = (
            f"Only {counts[0][row]} of {sizes[0]:,} markers were measured; {needed} are needed."
        )
    return found


def _is_filler(values: pd.DataFrame) -> NDArray[np.bool_]:
    """Which samples are one value repeated. Rows of one gene were summed on reading, so a few may differ."""
    some = values.iloc[:: 1 + len(values) // _FEATURES_TRIED].to_numpy(float).T
    middle, measured = quantiles(some, 0.5), (~np.isnan(some)).sum(axis=1)
    repeated = ((some == middle[:, None]).sum(axis=1) > _NEARLY_ALL * measured) & (measured > 1)
    # A shallow sample is nearly all zeros too, but not quite.
    repeated[repeated] = (middle[repeated] != 0) | ~values.loc[:, repeated].any().to_numpy()
    return repeated


def _is_constant(values: Array) -> NDArray[np.bool_]:
    """Which rows have several values, and all of them equal."""
    highest, lowest = (way.reduce(values, axis=1, initial=np.nan) for way in (np.fmax, np.fmin))
    constant = highest == lowest
    constant[constant] = (~np.isnan(values[constant])).sum(axis=1) > 1
    return constant
