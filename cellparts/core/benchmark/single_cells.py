"""RNA methods scored on pseudobulks of single cells from held-out donors (Sturm et al. 2019)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..builders.scref import FEWEST_CELLS, build_cell_panel
from ..methods import get_method
from ..model import Cells, InputError, OverlapError, Panel, Progress, Samples, portion, silent
from ..model.messages import choose, count
from ..panels.loading import load_panel
from ..panels.rna import load_cells
from ..pipeline import estimate, suitable
from ..scoring.accuracy import Score, score
from ..scoring.imported import by_method, score_tables, summarise
from ..simulate.compositions import SPIKES, compositions, spike_ins
from ..simulate.pseudobulk import Pseudobulks, hold_out_donors, pseudobulks, tumour_compositions
from .immune_cap import LIMIT_COLUMNS

USUAL_METHODS = ("cove", "dwls", "music", "epic", "rpc", "nnls", "refdeconv", "quantiseq", "mcp-counter")
OWN_PANELS = {"quantiseq": "til10", "mcp-counter": "mcp-counter", "xcell": "xcell"}
"""The methods that come with a fixed signature, and its name."""

MOST_MIXTURES = 2000
MOST_CELLS_EACH = 10_000

_BLANKS, _PER_SPIKE, _PURE = 60, 20, 10


@dataclass(frozen=True, eq=False)
class Entrant:
    """A method with the panel that it runs on."""

    panel: Panel
    method: str
    options: Mapping[str, object]


@dataclass(frozen=True, kw_only=True, eq=False)
class CellBenchmark:
    """Several methods on the same pseudobulks.

    Attributes:
        scores: by method, its ``Score``. One that reports shares of mRNA is judged against the true
            shares of mRNA, and every other against the true shares of cells.
        units: what each reports: "cells", "mrna" or "scores".
        refused: why a fixed signature could not run on these cells' genes.
        panel: the panel that was built from the other donors.
    """

    scores: Mapping[str, Score]
    units: Mapping[str, str]
    refused: Mapping[str, str]
    pseudobulks: Pseudobulks
    panel: Panel
    entrants: Mapping[str, Entrant]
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
        table = summarise(self.scores, self.units)
        genes = self.held_out.genes
        coverage = {
            name: entrant.panel.features.isin(genes).mean() for name, entrant in self.entrants.items()
        }
        return table.assign(coverage=pd.Series(coverage))

    def with_tables(self, *tables: Any) -> "CellBenchmark":
        """Also score outside tools' results for these pseudobulks, against the true shares of cells."""
        scores, units = score_tables(tables, self.truth, taken=self.scores)
        return replace(self, scores={**self.scores, **scores}, units={**self.units, **units})

    def limits(self, methods: Sequence[str] | None = None, *, progress: Progress = silent) -> pd.DataFrame:
        """Background, detection limit (a share of cells) and spillover, by method and cell type.

        Each type is left out of 60 pseudobulks, set to each of twelve shares from 0.5% to 45% in 20
        more, and tried pure. A type that a method does not report on its own has NaN.
        """
        methods = [choose(name, self.entrants, "scored method") for name in methods or self.entrants]
        types = list(self.truth.columns)
        shares = np.repeat([0, *SPIKES, 1], [_BLANKS, *[_PER_SPIKE] * len(SPIKES), _PURE])
        backgrounds = self.truth.sample(len(shares), replace=True, random_state=self.seed, ignore_index=True)
        rows = {}
        for number, name in enumerate(types):
            progress(number / len(types), f"Adding {name}")
            wanted = spike_ins(backgrounds, name, shares)
            series = pseudobulks(self.held_out, wanted, cells_each=self.cells_each, seed=self.seed)
            for method in methods:
                found, _ = _judge(self.entrants[method], replace(series, mrna=series.cells))
                rows[method, name] = found.by_type.reindex([name]).loc[name, LIMIT_COLUMNS]
        order = pd.MultiIndex.from_product([methods, types], names=["method", "cell_type"])
        return pd.DataFrame([rows[key] for key in order], order, dtype=float)

    def __repr__(self) -> str:
        return f"<CellBenchmark: {self.notes[0]}>\n{self.ranking.round(3)}"


def benchmark_cells(
    cells: Any = "lung",
    labels: Any = None,
    *,
    method: str | Sequence[str] | None = None,
    panel: Any = None,
    tumour: str | None = None,
    immune_cap: float | None = None,
    mixtures: int = 100,
    cells_each: int = 500,
    seed: int = 0,
    progress: Progress = silent,
    **reading: Any,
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
    _check(mixtures, 5, MOST_MIXTURES, "number of mixtures")
    _check(cells_each, 50, MOST_CELLS_EACH, "number of cells in each mixture")
    _check(seed, 0, 2**32 - 1, "seed")
    cells = load_cells(cells, labels, progress=portion(progress, 0, 0.2), **reading)
    training, held_out, notes = hold_out_donors(cells, fewest=FEWEST_CELLS, seed=seed)
    built = build_cell_panel(training, tumour=tumour, seed=seed, progress=portion(progress, 0.2, 0.4))
    nodes = {name: built.place(name) for name in built.cell_types}
    tumours = [name for name, node in nodes.items() if node and node.key == "tumour"]
    if immune_cap is None:
        wanted = tumour_compositions(built.cell_types, tumours, mixtures, seed=seed)
    else:
        immune = [name for name, node in nodes.items() if node and node.within("immune")]
        wanted = compositions(built.cell_types, mixtures, immune_cap=immune_cap, immune=immune, seed=seed)
    wanted.index = pd.Index([f"simulated_{number}" for number in range(1, mixtures + 1)], name="sample")
    mixed = pseudobulks(held_out, wanted, cells_each=cells_each, seed=seed)

    entrants = _entrants(built, method, panel, has_tumour=bool(tumours))
    scores, units, refused = {}, {}, {}
    for number, (name, entrant) in enumerate(entrants.items()):
        progress(0.5 + number / len(entrants) / 2, f"Running {name}")
        try:
            scores[name], units[name] = _judge(entrant, mixed)
        except OverlapError as error:
            held = entrant.panel.features.isin(cells.genes).sum()
            refused[name] = f"the cells hold only {held:,} of its {len(entrant.panel.features):,} genes"
            if len(refused) == len(entrants):
                raise OverlapError(f"{name} cannot be scored on {cells.name}: {refused[name]}.") from error
    return CellBenchmark(
        scores=scores,
        units=units,
        refused=refused,
        pseudobulks=mixed,
        panel=built,
        entrants={name: entrants[name] for name in scores},
        held_out=held_out,
        cells_each=cells_each,
        seed=seed,
        notes=(
            f"{count(mixtures, 'simulated pseudobulk')} of {cells_each} cells each, from {cells.name}.",
            *notes,
            "A method that reports shares of mRNA is judged against the true shares of mRNA, not of cells.",
            *(f"{name} was not scored: {reason}." for name, reason in refused.items()),
            *(
                ["A finished panel is held out only if it has not seen these donors."]
                if panel is not None
                else []
            ),
        ),
    )


def _check(value: int, least: int, most: int, what: str) -> None:
    if not least <= value <= most:
        raise InputError(f"The {what} must be from {least:,} to {most:,}, not {value:,}.")


def _entrants(built: Panel, methods: Any, panels: Any, *, has_tumour: bool) -> dict[str, Entrant]:
    names = [methods] if isinstance(methods, str) else list(methods or USUAL_METHODS)
    pairs: list[tuple[str, Panel, str | None]] = []
    for name in (get_method(name).name for name in names):
        pairs.append((name, load_panel(OWN_PANELS[name]) if name in OWN_PANELS else built, name))
    for finished in map(
        load_panel, panels if isinstance(panels, list | tuple) else [] if panels is None else [panels]
    ):
        if finished.modality != "rna":
            raise InputError(f"Panel {finished.name} is for {finished.modality}, and single cells are RNA.")
        pairs.append((f"panel {finished.name}", finished, None))
    entrants = {}
    for label, panel, wanted in pairs:
        method = suitable(wanted, panel)
        wished = {"tumour": has_tumour, "permutations": 0}
        options = {option.name: wished[option.name] for option in method.options if option.name in wished}
        entrants[label] = Entrant(panel, method.name, options)
    return entrants


def _judge(entrant: Entrant, mixed: Pseudobulks) -> tuple[Score, str]:
    fractions, unit = estimate(mixed.samples, entrant.panel, entrant.method, options=entrant.options)
    truth = mixed.mrna if unit == "mrna" else mixed.cells
    return score(fractions, truth, panel=entrant.panel, unit=unit), unit
