"""How far to trust each sample: its coverage, how well the panel rebuilds it, and a verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..model import Array, Fit, Method, Panel, Problem, Samples
from ..model.method import said_of
from ..prepare.quality import findings
from .align import fewest_markers
from .expression_fit import expression_fit
from .methylation_fit import methylation_fit
from .reconstruction import Reconstruction, quantiles, rows

_FEW_MARKERS, _FEW_PER_TYPE = 50, 8  # precision follows the number of markers left, not their share
_LEAST_REMAINDER = 0.1
_FEATURES_TRIED, _NEARLY_ALL = 2000, 0.9
_FIGURES = ("markers", "coverage", "error", "fit_r")


@dataclass(kw_only=True)
class _Findings:
    """What is known of a cohort's fits. Of several failures of one sample, the last added is reported.

    Attributes:
        fine: the reason to give where there is no doubt and no failure: one for all, or one each.
        doubts, failures: sentences, by the sample's row.
    """

    fine: ArrayLike
    figures: Mapping[str, Array] = field(default_factory=dict)
    doubts: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    failures: dict[int, str] = field(default_factory=dict)

    def doubt(self, sentences: Mapping[int, str]) -> None:
        """Add a doubt to each of these rows."""
        for row, sentence in sentences.items():
            self.doubts[row].append(sentence)


def diagnose(
    samples: Samples, panel: Panel, method: Method, problems: Sequence[Problem], fit: Fit
) -> pd.DataFrame:
    """One row per sample, with its verdict, the reason for it, and the figures behind it.

    Args:
        samples: as they were read, before any conversion to the panel's units.
        problems: one for each stage of the panel.
    """
    if method.self_contained:
        found = _Findings(fine="The method's model describes this sample well.")
        found.failures = said_of(np.isnan(fit.fractions).all(axis=1), "This sample could not be fitted.")
    else:
        found = _on_markers(samples, panel, method, problems, fit)
    names = samples.values.columns
    found.doubt(fit.doubts)
    found.failures |= fit.failures
    found.failures |= said_of(
        _is_filler(samples.values),
        "All its features, or nearly all, have the same value, so this is no real measurement.",
    )
    columns = {name: np.full(len(names), np.nan) for name in _FIGURES} | {**found.figures, **fit.statistics}
    _add_quality_control(found, samples, columns["markers"])

    verdict, reason = np.full(len(names), "ok", dtype=object), np.full(len(names), found.fine, dtype=object)
    for row, doubts in found.doubts.items():
        verdict[row], reason[row] = "check", " ".join(doubts)
    for row, why in found.failures.items():
        verdict[row], reason[row] = "unreliable", why
    return pd.DataFrame({"verdict": verdict, "reason": reason, **columns}, index=names.rename("sample"))


def _add_quality_control(found: _Findings, samples: Samples, markers: Array) -> None:
    """What the reader found in arrays' intensities or in sequencing depth."""
    too_shallow, doubts = findings(samples, markers)
    failed = {**too_shallow, **samples.rejected}
    for row, name in enumerate(samples.values.columns):
        if doubts.get(name):
            found.doubts[row] += doubts[name]
        if name in failed:
            found.failures[row] = failed[name]


def _on_markers(
    samples: Samples, panel: Panel, method: Method, problems: Sequence[Problem], fit: Fit
) -> _Findings:
    """Judge a fit on the panel's markers. A two-stage panel is rebuilt from its first stage."""
    counts = [(~np.isnan(problem.y)).sum(axis=1) for problem in problems]
    sizes = [len(stage.centroids) for stage in panel.stages]
    rebuilt, fine = _reconstruct(samples, panel, problems[0], _has_remainder(method, fit))
    markers = np.sum(counts, axis=0)
    figures = markers, markers / sum(sizes), rebuilt.error, rebuilt.correlation
    found = _Findings(fine=fine, figures=dict(zip(_FIGURES, figures, strict=True)))

    found.doubt(rebuilt.doubts)
    for held, stage in zip(counts, panel.stages, strict=True):
        size, types = stage.centroids.shape
        few = held < min(max(_FEW_MARKERS, _FEW_PER_TYPE * types), 0.75 * size)
        found.doubt({row: f"Only {held[row]:,} of {size:,} markers were measured." for row in rows(few)})
    blank = np.isnan(fit.fractions)
    found.doubt(said_of(blank.any(axis=1), "Some cell types could not be estimated."))

    empty = blank.all(axis=1) if fit.unit == "scores" else ~np.nan_to_num(fit.fractions).any(axis=1)
    found.failures = said_of(empty, "No mixture of the panel's cell types fits this sample.")
    found.failures |= rebuilt.failures
    found.failures |= said_of(
        _is_constant(problems[0].y), "Every marker has the same value, so they show nothing."
    )
    for row in rows(counts[0] < (needed := fewest_markers(panel))):
        found.failures[row] = (
            f"Only {counts[0][row]} of {sizes[0]:,} markers were measured; {needed} are needed."
        )
    return found


def _has_remainder(method: Method, fit: Fit) -> NDArray[np.bool_]:
    """The samples of which the method reports a real part as Other, which is its last column."""
    return method.reports_remainder & (fit.fractions[:, -1] > _LEAST_REMAINDER)


def _reconstruct(
    samples: Samples, panel: Panel, problem: Problem, has_remainder: NDArray[np.bool_]
) -> tuple[Reconstruction, ArrayLike]:
    """The reconstruction, and what can be said of a sample in which it finds no fault."""
    if panel.kind == "model" or panel.modality == "other":
        none = np.full(len(problem.y), np.nan)
        return Reconstruction(error=none, correlation=none), "Enough markers were measured."
    described = "The panel describes this sample as well as is usual."
    if panel.modality == "methylation":
        return methylation_fit(problem), described
    in_part = "Enough markers were measured, and what the panel does not explain is reported as Other."
    rebuilt = expression_fit(problem, panel, samples, has_remainder=has_remainder)
    return rebuilt, np.where(has_remainder, in_part, described)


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
