"""How far to trust each sample: its coverage, how well the panel rebuilds it, and a verdict."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..model import Array, Fit, Panel, Problem, Samples
from ..model.labels import immune_types, places
from .align import fewest_markers
from .reconstruction import UNRELIABLE, Reconstruction, reconstruct

_FEW_MARKERS, _FEW_PER_TYPE = 50, 10  # precision follows the number of markers left, not their share


def diagnose(stages: Sequence[Panel], problems: Sequence[Problem], fit: Fit) -> pd.DataFrame:
    """One row per sample. The verdict is the worst finding, and the reason gives every such finding."""
    samples = problems[0].samples
    counts = [(~np.isnan(problem.y)).sum(axis=1) for problem in problems]
    sizes = [len(stage.centroids) for stage in stages]
    rebuilt = reconstruct(problems[0])
    blank = np.isnan(fit.fractions)

    unreliable: dict[int, str] = {}
    for row in _rows(rebuilt.grade == UNRELIABLE):
        unreliable[row] = _misfit(rebuilt, row)
    for row in _rows(blank.all(axis=1) | ~(np.nan_to_num(fit.fractions) != 0).any(axis=1)):
        if fit.unit != "scores" or blank[row].all():
            unreliable.setdefault(row, "No mixture of the panel's cell types fits this sample.")
    for row in _rows(counts[0] < (needed := fewest_markers(stages[0]))):
        unreliable[row] = f"Only {counts[0][row]} of {sizes[0]:,} markers were measured; {needed} are needed."

    doubts: dict[int, list[str]] = {}
    for row in _rows(rebuilt.grade > 0):
        doubts.setdefault(row, []).append(
            f"The panel describes this sample only loosely (error {rebuilt.error[row]:.2f}): "
            "it may hold a cell type that the panel lacks, or be of low quality."
        )
    for held, stage in zip(counts, stages, strict=True):
        size, types = stage.centroids.shape
        for row in _rows(held < min(max(_FEW_MARKERS, _FEW_PER_TYPE * types), 0.75 * size)):
            doubts.setdefault(row, []).append(f"Only {held[row]:,} of {size:,} markers were measured.")
    for row in _rows(blank.any(axis=1)):
        doubts.setdefault(row, []).append("Some cell types could not be estimated.")

    fine = np.where(
        np.isnan(rebuilt.error), "Enough markers were measured.", "The panel describes this sample well."
    )
    figures = {
        "markers": sum(counts),
        "coverage": sum(counts) / sum(sizes),
        "error": rebuilt.error,
        "fit_r": rebuilt.correlation,
    }
    return _verdicts(samples, fit, fine, doubts, unreliable).assign(**{**figures, **fit.statistics})


def judge_alone(samples: Samples, fit: Fit) -> pd.DataFrame:
    """The same table for a method that judges its own fit. Its statistics fill the usual columns."""
    failed = dict.fromkeys(_rows(np.isnan(fit.fractions).all(axis=1)), "This sample could not be fitted.")
    fine = np.full(len(fit.fractions), "The method's model describes this sample well.")
    figures = dict.fromkeys(("markers", "coverage", "error", "fit_r"), np.nan)
    return _verdicts(samples, fit, fine, {}, failed).assign(**{**figures, **fit.statistics})


def _verdicts(
    samples: Samples, fit: Fit, fine: ArrayLike, doubts: dict[int, list[str]], unreliable: dict[int, str]
) -> pd.DataFrame:
    """Join these findings with the method's and the reader's. ``fine`` is the reason where there is none."""
    names = samples.values.columns
    rejected = {names.get_loc(name): why for name, why in samples.rejected.items() if name in names}
    verdict, reason = np.full(len(names), "ok", dtype=object), np.array(fine, dtype=object)
    for row in {*doubts, *fit.doubts}:
        findings = filter(None, [fit.doubts.get(row), *doubts.get(row, [])])
        verdict[row], reason[row] = "check", " ".join(findings)
    for row, why in {**unreliable, **fit.failures, **rejected}.items():
        verdict[row], reason[row] = "unreliable", why
    return pd.DataFrame({"verdict": verdict, "reason": reason}, index=names.rename("sample"))


def tissue_notes(fractions: pd.DataFrame, diagnostics: pd.DataFrame, panel: Panel) -> list[str]:
    """Guidance when the cohort as a whole points to another kind of panel."""
    nodes = places(fractions, panel)
    immune = immune_types(nodes, panel)
    solid = [
        node for node in nodes.values() if node and node.main.key not in ("immune", "erythroid", "other")
    ]
    unreliable = diagnostics["verdict"] == "unreliable"
    if unreliable.mean() > 0.5:
        wanted = "a panel for their own tissue" if solid else "a solid-tissue panel, if they are not blood"
        return [f"Most samples are unreliable on this panel. Check the file's scale, or try {wanted}."]
    share: Array = fractions.loc[~unreliable, immune].sum(axis=1).to_numpy()
    if solid and np.median(share) > 0.9:
        return [
            "These samples are almost all immune cells, like blood. A blood panel splits them more finely."
        ]
    return []


def _rows(where: ArrayLike) -> list[int]:
    return np.flatnonzero(where).tolist()


def _misfit(rebuilt: Reconstruction, row: int) -> str:
    if rebuilt.inverted[row]:
        return (
            "The values look inverted (1 − β): the panel fits only their opposite. Flip them and run again."
        )
    if np.isnan(rebuilt.correlation[row]) and not np.isnan(rebuilt.error[row]):
        return "Every marker has the same value, so this is no real measurement."
    return (
        f"The panel does not describe this sample (error {rebuilt.error[row]:.2f}, correlation "
        f"{rebuilt.correlation[row]:.2f}). It may be another tissue, a failed assay, "
        "or values on the wrong scale."
    )
