"""Running the protocols on one data set, under each condition."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from cellparts import CellpartsError, Cells
from cellparts.core.benchmark.engine import Case, Outcome, evaluate
from cellparts.core.model.panel_tables import CellSizes
from cellparts.core.model.protocol import Protocol

from .conditions import CONDITIONS
from .protocols import CENTROIDS, COVE, panel_for
from .sets import Source, Trial, by_reference


def score_set(name: str, protocols_for: Callable[[Source], Iterator[Protocol]]) -> pd.DataFrame:
    """A row for each reference, condition and protocol. A protocol that fails on any fold has none."""
    rows = []
    for reference, ordinary in by_reference(name):
        protocols = list(protocols_for(ordinary[0].source))
        for condition, make in CONDITIONS.items():
            if not (trials := list(make(ordinary))):
                continue
            line = {
                "set": name,
                "reference": reference,
                "case": condition,
                "modality": trials[0].samples.modality,
            }
            done = evaluate(list(map(_case, trials)), protocols, diagnose=True, tolerate=CellpartsError)
            for label, outcome in done.outcomes.items():
                rows.append(line | {"entrant": label} | outcome.figures)
                if resized := _per_cell(outcome, trials[0]):
                    rows.append(line | {"entrant": f"{label}, per cell"} | resized.figures)
    # On one line all panels have the same types, so a share that is wrongly given to any of them counts.
    return pd.DataFrame(rows).drop(columns="rmse", errors="ignore").rename(columns={"rmse_all_types": "rmse"})


def _case(trial: Trial) -> Case:
    """Except against cytometry, the truth is in shares of mRNA, so no method converts to cells."""
    return Case(
        samples=trial.samples,
        truth=trial.truth,
        partial=trial.partial,
        options={} if trial.partial and trial.pool is None else {"mrna_scaling": False},
        panel_for=lambda protocol: panel_for(trial.source, protocol.panel_name),
    )


def _per_cell(outcome: Outcome, trial: Trial) -> Outcome | None:
    """Against counted cells, a published method that gives shares of mRNA also gets the cell sizes."""
    run, counted = outcome.runs[0], trial.pool is None and isinstance(trial.source, Cells | str)
    if not counted or run.unit != "mrna" or outcome.protocol.label in (COVE, CENTROIDS):
        return None
    sizes = CellSizes.of(panel_for(trial.source, "usual")).cell_size.loc["size"]
    fractions = (run.fractions / sizes).dropna(axis=1, how="all")
    return Outcome(outcome.protocol, [replace(run, fractions=fractions, result=None)])
