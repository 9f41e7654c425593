"""The one engine behind every benchmark: protocols are run on cases of known composition, and scored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from ..methods import get_method
from ..model import CellpartsError, ChoiceError, InputError, Panel, Progress, Result, Samples, portion, silent
from ..model.messages import listing
from ..model.method import Unit
from ..model.progress import steps
from ..model.protocol import Protocol
from ..panels.loading import finished_panel
from ..pipeline import deconvolve, estimate, suitable
from ..scoring.accuracy import Score, score
from ..scoring.overall import error_figures, trust_figures
from ..simulate.mixtures import Mixtures


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    """Samples whose composition is known.

    Attributes:
        truth: samples × cell types. It may give only some types, such as the tumour alone.
        mrna_truth: the true shares of mRNA, if known, to judge the methods that report those.
        partial: the truth is of part of each sample, as cytometry of leukocytes is. Both sides are then
            rescaled to the types that they share.
        options: settings that suit these samples. Each method takes those that it has.
        panel_for: gives a protocol's panel, built without these samples' donors if it is a recipe.
    """

    samples: Samples | Mixtures
    truth: pd.DataFrame
    mrna_truth: pd.DataFrame | None = None
    partial: bool = False
    options: Mapping[str, object] = field(default_factory=dict)
    panel_for: Callable[[Protocol], Panel] = finished_panel


@dataclass(frozen=True, eq=False)
class Run:
    """One protocol's estimates for one case. ``result`` is there if the run was diagnosed."""

    case: Case
    panel: Panel
    fractions: pd.DataFrame
    unit: Unit
    result: Result | None = None

    @property
    def truth(self) -> pd.DataFrame:
        """The case's truth in the unit of the estimates."""
        known = self.case.mrna_truth
        return known if self.unit == "mrna" and known is not None else self.case.truth


@dataclass(frozen=True, eq=False)
class Outcome:
    """One protocol on every case."""

    protocol: Protocol
    runs: Sequence[Run]

    @property
    def results(self) -> list[Result]:
        """For each case, the whole ``Result`` with its intervals and verdicts, if they were asked for."""
        return [run.result for run in self.runs if run.result is not None]

    @cached_property
    def score(self) -> Score:
        """Every figure by cell type, over the samples of all cases together."""
        estimates = pd.concat(run.fractions for run in self.runs)
        truth, last = pd.concat(run.truth for run in self.runs), self.runs[-1]
        return score(estimates, truth, panel=last.panel, unit=last.unit, partial=last.case.partial)

    @cached_property
    def figures(self) -> dict[str, float]:
        """The scoreboard's figures. So that refusing earns nothing, no answer counts as an even split."""
        scores = []
        for run in self.runs:
            answers = run.fractions.fillna(1 / run.fractions.shape[1])
            scores.append(score(answers, run.truth, panel=run.panel, unit=run.unit, partial=run.case.partial))
        truths, partial = [run.truth for run in self.runs], self.runs[0].case.partial
        trust = trust_figures(self.results, truths, intervals=not partial) if self.results else {}
        return error_figures(scores) | trust


@dataclass(frozen=True, eq=False)
class Evaluation:
    """By label, the outcome of each protocol that ran, and the error of each that could not."""

    outcomes: Mapping[str, Outcome]
    refused: Mapping[str, CellpartsError]

    @property
    def scores(self) -> dict[str, Score]:
        """Each outcome's ``score``."""
        return {label: outcome.score for label, outcome in self.outcomes.items()}

    @property
    def results(self) -> dict[str, Result]:
        """Each outcome's ``Result`` for the first case, if the runs were diagnosed."""
        return {label: outcome.results[0] for label, outcome in self.outcomes.items() if outcome.results}

    @property
    def notes(self) -> list[str]:
        """Which protocols could not run, and why."""
        by_reason: dict[str, list[str]] = {}
        for label, error in self.refused.items():
            by_reason.setdefault(str(error), []).append(f"“{label}”")
        return [f"{listing(labels)} could not run. {why}" for why, labels in by_reason.items()]


def evaluate(
    cases: Sequence[Case],
    protocols: Sequence[Protocol],
    *,
    diagnose: bool = False,
    tolerate: type[CellpartsError] | tuple[()] = (),
    progress: Progress = silent,
) -> Evaluation:
    """Run every protocol on every case.

    Args:
        diagnose: keep whole Results, with intervals and verdicts. Without it only the shares are found,
            which is quicker, and simulated mixtures are never all in memory at once.
        tolerate: a protocol that raises this kind of error is recorded as refused, and the others go on.
    """
    labels = pd.Index([protocol.label for protocol in protocols])
    if labels.has_duplicates:
        raise InputError(f"Two protocols are called {labels[labels.duplicated()][0]}. Rename one of them.")
    outcomes, refused = {}, {}
    for protocol, step in steps(protocols, progress):
        try:
            runs = [_run(protocol, case, diagnose, part) for case, part in steps(cases, step)]
            outcomes[protocol.label] = Outcome(protocol, runs)
        except tolerate as error:
            refused[protocol.label] = error
    return Evaluation(outcomes, refused)


def pairings(panels: Iterable[Panel], names: Sequence[str]) -> list[Protocol]:
    """Each panel with each named method that can run on it, or with its own default if none can."""
    chosen = [get_method(name) for name in dict.fromkeys(names)]
    return [
        Protocol(panel, method.name)
        for panel in dict.fromkeys(panels)
        for method in [it for it in chosen if not it.unsuitable_because(panel)] or [suitable(None, panel)]
    ]


def run_all(samples: Samples, protocols: Sequence[Protocol], progress: Progress = silent) -> Evaluation:
    """Run protocols on a cohort with no truth, to compare them. One that cannot run stops no others."""
    case = Case(samples=samples, truth=pd.DataFrame())
    done = evaluate([case], protocols, diagnose=True, tolerate=InputError, progress=progress)
    for error in done.refused.values():
        if isinstance(error, ChoiceError) or len(done.outcomes) < 2:
            raise error
    return done


def _run(protocol: Protocol, case: Case, diagnose: bool, progress: Progress) -> Run:
    progress(0, f"Preparing the panel of {protocol.label}")
    panel = case.panel_for(protocol)
    method = suitable(protocol.method, panel)
    suited = {one.name: case.options[one.name] for one in method.options if one.name in case.options}
    options = {**method.quick_options, **suited, **protocol.options}

    def running(done: float, _: str) -> None:
        progress(done, f"Running {protocol.label}")

    if diagnose:
        samples = case.samples.samples() if isinstance(case.samples, Mixtures) else case.samples
        result = deconvolve(samples, panel, method.name, options=options, progress=running)
        return Run(case, panel, result.fractions, result.unit, result)
    parts, done, total = [], 0, len(case.truth)
    for block in _blocks(case.samples, panel):
        start, done = done, min(total, done + block.values.shape[1])
        step = portion(running, start / total, done / total)
        fractions, unit = estimate(block, panel, method.name, options=options, progress=step)
        parts.append(fractions)
    return Run(case, panel, pd.concat(parts), unit)


def _blocks(samples: Samples | Mixtures, panel: Panel) -> Iterable[Samples]:
    """Mixtures are measured on the markers alone, except for expression, whose units depend on all genes."""
    if isinstance(samples, Samples):
        return [samples]
    return samples.blocks(None if panel.modality == "rna" else panel.features)
