"""Running a method on a panel: align each stage, solve it, and judge the fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..methods import default_method, get_method, methods, own_method
from ..model import (
    Fit,
    InputError,
    Method,
    Panel,
    Problem,
    Progress,
    Result,
    Samples,
    silent,
)
from ..model.method import Unit
from ..model.panel import features_of
from ..model.progress import steps
from .align import coverage_notes, fewest_markers, lookalike_notes, shared_markers
from .notes import tissue_notes
from .trust import diagnose


def run_panel(
    samples: Samples,
    panel: Panel,
    method: str | None = None,
    *,
    options: Mapping[str, object] | None = None,
    progress: Progress = silent,
) -> Result:
    """Fit samples that have been read on a panel that has been loaded, and judge each fit."""
    solver = suitable(method, panel)
    settings = solver.settings(options or {})
    problems, fit = _fit(samples, panel, solver, settings, progress)
    fitted = problems[0].samples
    notes = [*fitted.notes, *([] if solver.self_contained else coverage_notes(fitted, panel)), *fit.notes]

    names = samples.values.columns.rename("sample")
    tables = {name: pd.DataFrame(values, names, fit.cell_types) for name, values in fit.tables.items()}
    diagnostics = diagnose(samples, panel, solver, problems, fit)
    if fit.unit != "scores" and not solver.self_contained:
        notes += tissue_notes(tables["fractions"], diagnostics, panel)
    return Result(
        **tables,
        diagnostics=diagnostics,
        sheet=samples.sheet,
        panel=panel,
        method=solver.name,
        options=settings,
        unit=fit.unit or "cells",
        samples=samples,
        name=samples.name,
        simulated=samples.simulated or panel.provenance.simulated,
        ignored_types=fit.ignored_types,
        notes=tuple(dict.fromkeys(notes)),
        digests=samples.digests,
    )


def estimate(
    samples: Samples,
    panel: Panel,
    method: str | None = None,
    *,
    options: Mapping[str, object] | None = None,
    progress: Progress = silent,
) -> tuple[pd.DataFrame, Unit]:
    """The fractions of ``deconvolve`` and their unit, without the diagnosis: for benchmarks."""
    solver = suitable(method, panel)
    _, fit = _fit(samples, panel, solver, solver.settings(options or {}), progress)
    names = samples.values.columns.rename("sample")
    return pd.DataFrame(fit.fractions, names, fit.cell_types), fit.unit or "cells"


def features_to_read(panels: Sequence[Panel]) -> dict[str, Any]:
    """The arguments of ``read_samples`` that hold no more of a file than these panels need."""
    plain, wanted, most = [], [], 0
    for panel in panels:
        # Every gene of an expression table is read in any case.
        if panel.modality != "rna" and (method := own_method(panel)) and method.self_contained:
            if method.features is None:
                return {}
            wanted.append(method.features(panel))
            most = max(most, method.most_features or len(wanted[-1]))
        else:
            plain.append(panel)
    keep = features_of(plain)
    return {"keep": keep.append(wanted), "most": len(keep) + most} if most else {"keep": keep}


def suitable(name: str | None, panel: Panel) -> Method:
    """The named method, or the panel's default; an error if it cannot run on the panel."""
    solver = get_method(name or default_method(panel))
    if reason := solver.unsuitable_because(panel):
        others = ", ".join(method.name for method in methods(panel))
        raise InputError(
            f"Method {solver.name} cannot run on panel {panel.name}: {reason}. Use one of: {others}."
        )
    return solver


def _fit(
    samples: Samples, panel: Panel, solver: Method, settings: Mapping[str, Any], progress: Progress
) -> tuple[list[Problem], Fit]:
    """Run the method on the samples, in the panel's units."""
    fit_with = _fit_alone if solver.self_contained else _fit_stages
    solve = partial(fit_with, panel=panel, solver=solver, settings=settings, progress=progress)
    if not samples.modality == panel.modality == "rna":
        return solve(samples)
    from .expression import fit_expression, under_each_reading

    if solver.self_contained and panel.platform != "tpm":
        return under_each_reading(samples, solve)
    return fit_expression(samples, panel, solve)


def _fit_alone(
    samples: Samples, panel: Panel, solver: Method, settings: Mapping[str, Any], progress: Progress
) -> tuple[list[Problem], Fit]:
    """Hand a self-contained method the samples and the panel, whole."""
    _check_modality(samples, panel)
    x, y = np.empty((0, panel.centroids.shape[1])), np.empty((samples.values.shape[1], 0))
    problem = Problem(x=x, y=y, panel=panel, samples=samples, options=settings, progress=progress)
    fit = solver.solve(problem)
    return [problem], replace(fit, cell_types=fit.cell_types or tuple(panel.cell_types))


def _fit_stages(
    samples: Samples, panel: Panel, solver: Method, settings: Mapping[str, Any], progress: Progress
) -> tuple[list[Problem], Fit]:
    """Check every stage before solving any, then join their answers."""
    problems = [_align(samples, stage, settings, step) for stage, step in steps(panel.stages, progress)]
    alike = [note for problem in problems for note in lookalike_notes(problem.panel)]
    fits = [_solve(solver, problem, stage) for problem, stage in zip(problems, panel.stages, strict=True)]
    fit = fits[0] if panel.second is None else _join(fits[0], panel.second.parent, fits[1])
    unit = fit.unit or ("mrna" if panel.modality == "rna" else None)
    return problems, replace(fit, notes=(*alike, *fit.notes), unit=unit)


def _check_modality(samples: Samples, stage: Panel) -> None:
    if samples.modality != stage.modality:
        raise InputError(
            f"{samples.name} reads as {samples.modality}, but panel {stage.name} is for {stage.modality}. "
            "Choose another panel, or state the modality if that reading is wrong."
        )


def _align(samples: Samples, stage: Panel, options: Mapping[str, Any], progress: Progress) -> Problem:
    markers = shared_markers(samples, stage)
    _check_modality(samples, stage)
    aligned = stage.restrict(markers)
    values = samples.values if samples.values.index.equals(markers) else samples.values.loc[markers]
    y = np.ascontiguousarray(values.to_numpy(float).T)
    x = np.array(aligned.centroids.to_numpy(float), order="C")
    return Problem(x=x, y=y, panel=aligned, samples=samples, options=options, progress=progress)


def _solve(solver: Method, problem: Problem, stage: Panel) -> Fit:
    """Run one stage. A sample with too few markers of its own gets no figures."""
    fit = solver.solve(problem)
    thin = (~np.isnan(problem.y)).sum(axis=1, keepdims=True) < fewest_markers(stage)
    blanked: dict[str, Any] = {name: np.where(thin, np.nan, values) for name, values in fit.tables.items()}
    return replace(fit, **blanked, cell_types=fit.cell_types or tuple(problem.panel.centroids.columns))


def _join(first: Fit, parent: str, second: Fit) -> Fit:
    """Replace one type of the first stage by its share times each share of the second (HEpiDISH).

    Bounds multiply too, which errs on the wide side. A column that both stages add, such as
    "Other", stays with the first.
    """
    assert first.cell_types and second.cell_types
    split = first.cell_types.index(parent)
    kept = [name for name in first.cell_types if name != parent]
    subtypes = [number for number, name in enumerate(second.cell_types) if name not in kept]
    total = second.fractions.sum(axis=1, keepdims=True) if second.unit == "scores" else 1

    def joined(name: str, parent_table: str) -> Any:
        outer, inner = getattr(first, name), getattr(second, name)
        if outer is None or inner is None:
            return None
        share = getattr(first, parent_table)[:, [split]]
        return np.hstack([np.delete(outer, split, axis=1), share * inner[:, subtypes] / total])

    return replace(
        first,
        fractions=joined("fractions", "fractions"),
        lower=joined("lower", "lower"),
        upper=joined("upper", "upper"),
        detection_limit=joined("detection_limit", "fractions"),
        cell_types=(*kept, *(second.cell_types[number] for number in subtypes)),
        notes=first.notes + second.notes,
    )
