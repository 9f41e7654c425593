"""RNA methods scored on pseudobulks of single cells from held-out donors (Sturm et al. 2019)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Unpack

import pandas as pd

from ..builders.references import ReferenceOptions, ReferenceSource
from ..builders.scref import build_cell_panel
from ..io.fractions import FractionSource
from ..io.sheets import SheetSource
from ..methods import get_method, methods
from ..model import Cells, InputError, Method, Option, OverlapError, Panel, Progress, Samples, portion, silent
from ..model.labels import immune_types, tumour_types
from ..model.messages import choose, count, listing
from ..model.panel_tables import CellSizes
from ..model.protocol import Protocol
from ..model.samples import are_among
from ..panels.library import PanelSource
from ..panels.loading import finished_panel, load_panel
from ..panels.rna import load_cells
from ..panels.rna_tables import CellStates
from ..scoring.accuracy import LIMIT_COLUMNS, Score, score
from ..scoring.imported import by_method, methods_in, score_tables, summarise
from ..simulate.compositions import compositions
from ..simulate.donors import split_donors
from ..simulate.pseudobulk import Pseudobulks, pseudobulks, tumour_compositions
from .engine import Case, Outcome, evaluate
from .limits import detection_limits, spike_shares
from .protocols import as_tuple

USUAL_METHODS = ("cove", "dwls", "music", "epic", "rpc", "nnls", "refdeconv", "quantiseq", "mcp-counter")
MOST_MIXTURES = 2000
MOST_CELLS_EACH = 10_000

_LIMITS = (
    Option("mixtures", 100, "", bounds=(5, MOST_MIXTURES)),
    Option("cells_each", 500, "", bounds=(50, MOST_CELLS_EACH)),
    Option("seed", 0, "", bounds=(0, 2**32 - 1)),
)
_TWO_TRUTHS = "A method that reports shares of mRNA is judged against the true shares of mRNA, not of cells."
_ONE_TRUTH = "Beside an outside tool, every method is judged against the true shares of cells."


@dataclass(frozen=True, kw_only=True, eq=False)
class CellBenchmark:
    """Several methods on the same pseudobulks.

    Attributes:
        scores: by method, its ``Score``. One that reports shares of mRNA is judged against the true
            shares of mRNA, and every other against the true shares of cells, until ``with_tables`` puts
            all on one truth.
        refused: why a method could not run, such as a signature whose genes these cells lack.
        panel: the panel that was built from the other donors.
    """

    scores: Mapping[str, Score]
    refused: Mapping[str, str]
    pseudobulks: Pseudobulks
    panel: Panel
    outcomes: Mapping[str, Outcome]
    held_out: Cells
    cells_each: int
    seed: int
    notes: tuple[str, ...]

    @property
    def samples(self) -> Samples:
        """The pseudobulks, to give to an outside tool."""
        return self.pseudobulks.samples

    @property
    def truth(self) -> pd.DataFrame:
        """Pseudobulks × cell types: the shares of cells."""
        return self.pseudobulks.cells

    @property
    def metrics(self) -> pd.DataFrame:
        """One row per method and cell type."""
        return by_method(self.scores).drop(columns=LIMIT_COLUMNS)

    @property
    def ranking(self) -> pd.DataFrame:
        """The methods by mean Pearson r, with the types that each misses and its genes' ``coverage``."""
        genes = self.held_out.genes
        coverage = {
            name: are_among(one.runs[0].panel.features, genes).mean() for name, one in self.outcomes.items()
        }
        return summarise(self.scores).assign(coverage=pd.Series(coverage))

    def is_for_these_mixtures(self, table: FractionSource) -> bool:
        """Whether an outside tool's table names these pseudobulks, and not those of another design."""
        return all(part.values.index.isin(self.truth.index).any() for part in methods_in(table))

    def with_tables(self, *tables: FractionSource, scores: bool | None = None) -> "CellBenchmark":
        """Also score outside tools' results for these pseudobulks, with all against the shares of cells."""
        if not tables:
            return self
        if not all(map(self.is_for_these_mixtures, tables)):
            raise InputError(
                f"A table of results does not name these pseudobulks ({listing(self.truth.index, 2)}). Their "
                "names change with the cells, the design and the seed. Run the tool on the present ones."
            )
        runs = {name: outcome.runs[0] for name, outcome in self.outcomes.items()}
        ours = {
            name: score(run.fractions, self.truth, panel=run.panel, unit=run.unit)
            for name, run in runs.items()
        }
        outside = score_tables(tables, self.truth, scores=scores, taken=self.scores)
        notes = tuple(_ONE_TRUTH if note == _TWO_TRUTHS else note for note in self.notes)
        return replace(self, scores={**self.scores, **ours, **outside}, notes=notes)

    def limits(self, methods: Sequence[str] | None = None, *, progress: Progress = silent) -> pd.DataFrame:
        """Background, detection limit (a share of cells) and spillover, by method and cell type.

        Each type is left out of 60 pseudobulks, set to each of twelve shares from 0.5% to 45% in 20
        more, and tried pure. A type that a method does not report on its own has NaN.
        """
        chosen = [
            self.outcomes[choose(name, self.outcomes, "scored method")] for name in methods or self.outcomes
        ]
        shares = spike_shares(blanks=60, per_share=20, pure=10)
        backgrounds = self.truth.sample(len(shares), replace=True, random_state=self.seed, ignore_index=True)

        def mix_and_score(wanted: pd.DataFrame, step: Progress) -> Mapping[str, Score]:
            series = pseudobulks(self.held_out, wanted, cells_each=self.cells_each, seed=self.seed)
            case = replace(
                chosen[0].runs[0].case, samples=series.samples, truth=series.cells, mrna_truth=None
            )
            return evaluate([case], [outcome.protocol for outcome in chosen], progress=step).scores

        limits = detection_limits(list(self.truth), backgrounds, shares, mix_and_score, progress)
        return limits.rename_axis(["method", "cell_type"])

    def __repr__(self) -> str:
        return f"<CellBenchmark: {self.notes[0]}>\n{self.ranking.round(3)}"


def methods_for_cells() -> list[Method]:
    """The RNA methods that come with a signature, or that run on a panel from single cells."""
    return [
        method
        for method in methods()
        if "rna" in method.modalities
        and (isinstance(method.usual_panel, str) or set(method.needs) <= {CellSizes, CellStates})
    ]


def benchmark_cells(
    cells: ReferenceSource = "lung",
    labels: SheetSource | None = None,
    *,
    method: str | Sequence[str] | None = None,
    panel: PanelSource | Sequence[PanelSource] | None = None,
    tumour: str | None = None,
    immune_cap: float | None = None,
    mixtures: int = 100,
    cells_each: int = 500,
    seed: int = 0,
    progress: Progress = silent,
    **reading: Unpack[ReferenceOptions],
) -> CellBenchmark:
    """Build a panel from two thirds of the donors, and deconvolve pseudobulks of the others.

    Args:
        cells: "lung" or "pbmc", ``Cells``, or what ``read_cells`` reads, with ``labels`` and ``reading``.
        method: one or several. A method with a signature of its own, such as quantiseq, runs on that.
            By default: the usual reference-based methods, quantiseq and mcp-counter.
        panel: one or several finished panels to score too, each with its own method.
        tumour: the label of the malignant cells, if its name does not say so.
        immune_cap: the largest immune share. Without it, the tumour share is Normal(0.33, 0.30).
    """
    for limit, value in zip(_LIMITS, (mixtures, cells_each, seed), strict=True):
        limit.parse(value)
    cells = load_cells(cells, labels, progress=portion(progress, 0, 0.2), **reading)
    split = split_donors(cells, seed=seed)
    training, held_out = split.training, split.held_out
    built = build_cell_panel(training, tumour=tumour, seed=seed, progress=portion(progress, 0.2, 0.4))
    tumours = tumour_types(built.cell_types, built)
    if immune_cap is None:
        wanted = tumour_compositions(built.cell_types, tumours, mixtures, seed=seed)
    else:
        immune = immune_types(built.cell_types, built)
        wanted = compositions(built.cell_types, mixtures, immune_cap=immune_cap, immune=immune, seed=seed)
    mixed = _named_by_content(pseudobulks(held_out, wanted, cells_each=cells_each, seed=seed))

    protocols = {one.label: one for one in _protocols(built, method or USUAL_METHODS, as_tuple(panel))}
    case = Case(
        samples=mixed.samples, truth=mixed.cells, mrna_truth=mixed.mrna, options={"tumour": bool(tumours)}
    )
    done = evaluate([case], [*protocols.values()], tolerate=InputError, progress=portion(progress, 0.5, 1))
    refused = {}
    for name, error in done.refused.items():
        genes = finished_panel(protocols[name]).features
        lacking = f"the cells hold only {are_among(genes, cells.genes).sum():,} of its {len(genes):,} genes"
        refused[name] = lacking if isinstance(error, OverlapError) else str(error).rstrip(".")
        if not done.outcomes:
            raise InputError(f"{name} cannot be scored on {cells.name}: {refused[name]}.") from error
    notes = [
        f"{count(mixtures, 'simulated pseudobulk')} of {cells_each} cells each, from {cells.name}.",
        *split.notes,
        _TWO_TRUTHS,
        *(f"{name} was not scored: {reason}." for name, reason in refused.items()),
    ]
    if panel is not None:
        notes.append("A finished panel is held out only if it has not seen these donors.")
    return CellBenchmark(
        scores=done.scores,
        refused=refused,
        pseudobulks=mixed,
        panel=built,
        outcomes=done.outcomes,
        held_out=held_out,
        cells_each=cells_each,
        seed=seed,
        notes=tuple(notes),
    )


def _protocols(built: Panel, names: str | Sequence[str], panels: Sequence[PanelSource]) -> Iterator[Protocol]:
    """Each method on its own signature or else on the built panel, and each finished panel."""
    for method in map(get_method, as_tuple(names)):
        signature = method.usual_panel if isinstance(method.usual_panel, str) else None
        yield Protocol(load_panel(signature or built), method.name, name=method.name)
    for panel in map(load_panel, panels):
        if panel.modality != "rna":
            raise InputError(f"Panel {panel.name} is for {panel.modality}, and single cells are RNA.")
        yield Protocol(panel, name=f"panel {panel.name}")


def _named_by_content(mixed: Pseudobulks) -> Pseudobulks:
    """Put a mark of the truth into each name, so that results for one design are never scored on another."""
    mark = sha256(mixed.mrna.round(6).to_csv().encode()).hexdigest()[:6]
    names = pd.Index([f"simulated_{mark}_{number + 1}" for number in range(len(mixed.cells))], name="sample")
    samples = replace(mixed.samples, values=mixed.samples.values.set_axis(names, axis=1))
    return Pseudobulks(samples, mixed.cells.set_axis(names), mixed.mrna.set_axis(names))
