"""Running the entrants on one set, and the figures that come of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

import cellparts
from cellparts import Cells, Result
from cellparts.core.methods import get_method
from cellparts.core.model.labels import immune_types
from cellparts.core.stats import metrics

from .cases import CASES, tumour_of
from .entrants import Entrant, Source, panel_for
from .sets import SETS, Trial


def score_set(name: str, field: Callable[[Source], Iterator[Entrant]]) -> pd.DataFrame:
    """A row for each reference, case and entrant. An entrant that fails on any fold has none."""
    rows = []
    for label, group in groupby(SETS[name](), key=lambda trial: trial.label):
        ordinary = list(group)
        for case, make in CASES.items():
            if not (trials := list(make(ordinary))):
                continue
            for entrant in field(ordinary[0].source):
                try:
                    results = [_run(entrant, trial) for trial in trials]
                except cellparts.CellpartsError:
                    continue
                row = {"set": name, "reference": label, "case": case, "entrant": entrant.name}
                row["modality"] = ordinary[0].samples.modality
                rows.append(row | _accuracy(results, trials) | _trust(results, trials))
                if not entrant.name.startswith("cove") and (resized := _per_cell(results, trials)):
                    rows.append(row | {"entrant": f"{entrant.name}, per cell"} | _accuracy(resized, trials))
    return pd.DataFrame(rows)


def _run(entrant: Entrant, trial: Trial) -> Result:
    """Mixtures made here have their truth in mRNA, so no method converts to cells there."""
    options = dict(entrant.options)
    scales = any(option.name == "mrna_scaling" for option in get_method(entrant.method).options)
    if scales and (trial.pool is not None or not trial.among):
        options["mrna_scaling"] = False
    return cellparts.deconvolve(
        trial.samples, panel_for(trial.source, entrant.panel), entrant.method, options=options
    )


def _per_cell(results: Sequence[Result], trials: Sequence[Trial]) -> list[Result]:
    """Against counted cells, a method that gives shares of mRNA also gets the panel's cell sizes."""
    result, trial = results[0], trials[0]
    if trial.pool is not None or result.unit != "mrna" or not isinstance(trial.source, Cells | str):
        return []
    sizes = panel_for(trial.source, "usual").tables["cell_size"].loc["size"]
    return [replace(result, fractions=(result.fractions / sizes).dropna(axis=1, how="all"))]


def _accuracy(results: Sequence[Result], trials: Sequence[Trial]) -> dict[str, float]:
    """A sample without an answer counts as an even split."""
    pairs = []
    for result, trial in zip(results, trials, strict=True):
        fractions = result.fractions.fillna(1 / result.fractions.shape[1])
        scored = cellparts.score(fractions, trial.truth, panel=result.panel)
        estimate, truth = scored.estimate, scored.truth
        if trial.among:
            both = truth.columns[~scored.by_type["missing"] & (truth.sum() > 0)]
            estimate, truth = (
                table[both].div(table[both].sum(axis=1), axis=0).fillna(1 / len(both))
                for table in (estimate, truth)
            )
        pairs.append((estimate, truth))
    estimate, truth = (pd.concat(tables) for tables in zip(*pairs, strict=True))
    figures = {"samples": len(truth), "rmse": float(np.sqrt(np.nanmean((estimate - truth) ** 2)))}
    if tumour := tumour_of(truth.columns):
        figures["tumour_rmse"] = float(np.sqrt(((estimate - truth)[tumour] ** 2).mean()))
        figures["tumour_mean"] = estimate[tumour].mean()
    if immune := immune_types(truth.columns):
        figures["immune_medape"] = metrics.medape(estimate[immune], truth[immune])
    return figures


def _trust(results: Sequence[Result], trials: Sequence[Trial]) -> dict[str, float]:
    """How often samples are flagged, intervals hold, and absent types pass their detection limit."""
    verdicts = pd.concat([result.diagnostics["verdict"] for result in results])
    figures = {"flagged": (verdicts != "ok").mean()}
    if results[0].lower is None or trials[0].among:
        return figures
    parts = []
    for result, trial in zip(results, trials, strict=True):
        truth = trial.truth.reindex(columns=result.fractions.columns, fill_value=0)
        tables = truth, result.fractions, result.lower, result.upper, result.detection_limit
        parts.append([np.asarray(table).ravel() for table in tables])
    true, estimate, lower, upper, limit = np.hstack(parts)
    reach = np.where(true > estimate, upper - estimate, estimate - lower)
    needed = np.abs(estimate - true) / np.maximum(np.maximum(upper - estimate, estimate - lower), 1e-12)
    figures["coverage"] = (np.abs(estimate - true) <= reach + 1e-9).mean()
    figures["width"] = (upper - lower).mean()
    figures["excess_width"] = 1 / np.quantile(needed, 0.9)
    if (true == 0).any():
        figures["false_detection"] = (estimate >= limit)[true == 0].mean()
    return figures
