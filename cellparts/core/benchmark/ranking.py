"""Protocols ranked on a researcher's own samples of known composition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ..builders.references import ReferenceSource
from ..builders.single_cells import load_profiles_or_cells
from ..io.fractions import FractionSource
from ..io.samples import Sources, read_samples
from ..io.sheets import SheetSource
from ..model import CellpartsError, InputError, Progress, Result, Samples, portion, silent
from ..model.messages import count
from ..model.protocol import Protocol
from ..scoring.accuracy import Score, read_truth
from ..scoring.imported import by_method, score_tables, summarise
from ..scoring.overall import error_figures
from .engine import Case, evaluate
from .protocols import with_panels

_FIGURES = ["samples", "tumour_rmse", "immune_medape", "flagged", "coverage", "width"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking:
    """Protocols, and any outside tools, judged against one truth.

    Attributes:
        table: one row each, best first by ``rmse`` over the truth's types; methods that give scores follow,
            by ``pearson``. ``flagged`` is the share of samples whose verdict is not "ok", and ``coverage``
            how often the 90% intervals, of mean ``width``, hold the truth.
        scores: by name, the ``Score`` with every figure by cell type.
        results: by protocol, the whole ``Result``.
        notes: what qualifies the figures, and why a protocol could not run.
    """

    table: pd.DataFrame
    scores: Mapping[str, Score]
    results: Mapping[str, Result]
    notes: tuple[str, ...]

    @property
    def metrics(self) -> pd.DataFrame:
        """One row per protocol and cell type."""
        return by_method({name: self.scores[name] for name in self.table.index}, "protocol")

    @property
    def simulated(self) -> bool:
        """Whether the samples or any panel are simulated."""
        return any(result.simulated for result in self.results.values())

    def __repr__(self) -> str:
        return f"<Ranking of {count(len(self.table), 'protocol')}>\n{self.table.round(3)}"


def rank_protocols(
    samples: Sources,
    truth: FractionSource,
    protocols: Sequence[Protocol],
    *,
    reference: ReferenceSource | None = None,
    labels: SheetSource | None = None,
    estimates: Sequence[FractionSource] = (),
    scores: bool | None = None,
    partial: bool = False,
    progress: Progress = silent,
) -> Ranking:
    """Run protocols on samples whose composition is known, and rank them as the scoreboard does.

    Args:
        samples: as for ``deconvolve``: laboratory mixtures, or samples with cytometry.
        truth: samples × cell types, as shares or percentages. It may give only some of the types.
        protocols: what to run. One that cannot run on these samples is left out, with a note.
        reference, labels: pure profiles or single cells, for protocols whose panel is a ``PanelRecipe``.
        estimates: outside tools' result tables for the same samples, to rank beside the protocols.
        scores: whether those tables hold scores or shares, where the totals of their rows do not show it.
        partial: the truth is of part of each sample, as cytometry of leukocytes is. Both sides are then
            rescaled to the types that they share.
    """
    if not (protocols or estimates):
        raise InputError("There is nothing to rank. Give a protocol, or an outside tool's estimates.")
    known = read_truth(truth)
    source = None if reference is None else load_profiles_or_cells(reference, labels, progress=silent)
    ready = with_panels(protocols, source, portion(progress, 0, 0.2))
    if not isinstance(samples, Samples):
        samples = read_samples(samples, progress=portion(progress, 0.2, 0.4))
    case = Case(samples=samples, truth=known, partial=partial)
    done = evaluate([case], ready, diagnose=True, tolerate=CellpartsError, progress=portion(progress, 0.4, 1))
    if done.refused and not done.outcomes:
        raise next(iter(done.refused.values()))
    outside = score_tables(estimates, known, scores=scores, taken=done.outcomes, partial=partial)
    every = done.scores | outside
    figures = pd.DataFrame.from_dict(
        {name: outcome.figures for name, outcome in done.outcomes.items()}
        | {name: error_figures([found]) for name, found in outside.items()},
        orient="index",
    ).reindex(columns=["rmse", *_FIGURES])
    table = summarise(every).assign(rmse=figures["rmse"]).join(figures[_FIGURES].dropna(axis=1, how="all"))
    table = table.sort_values("rmse", kind="stable").rename_axis("protocol")
    table.insert(0, "rank", range(1, len(table) + 1))
    results, notes = done.results, done.notes
    if {"cells", "mrna"} <= set(table["unit"]):
        notes.append(
            "Some protocols give shares of cells and some of mRNA. The truth can suit only one kind."
        )
    if table["samples"].nunique() > 1:
        notes.append("The tables do not all cover the same samples, so their figures are not comparable.")
    notes += [
        f"{name}: {note}" for name in dict.fromkeys([table.index[0], *outside]) for note in every[name].notes
    ]
    for name, result in results.items():
        if any(sample in result.panel.provenance.settings.get("profiles", ()) for sample in known.index):
            notes.append(f"The panel of {name} was built from some of these samples, so it is in-sample.")
    return Ranking(table=table, scores=every, results=results, notes=tuple(notes))
