"""Making mixtures from a reference, and estimating them with panels that have not seen their donors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import pandas as pd

from ..builders.labels import blend_note, blends
from ..builders.panel import build_panel
from ..builders.single_cells import are_cells
from ..methods import is_fitted_whole
from ..model import InputError, Panel, Progress, Reference, Stage, portion, silent
from ..model.labels import immune_types, places
from ..model.messages import listing
from ..model.method import Unit
from ..pipeline import estimate, suitable
from ..scoring.accuracy import Score, score
from ..simulate.compositions import compositions
from ..simulate.mixtures import Mixtures, hold_out, lone_types, mix
from .scenario import USUAL_CAP, Blueprint, Protocol, Scenario, find_type

_PANELS_KEPT = 120
_OPTIONS: dict[str, object] = {"permutations": 0, "mrna_scaling": False}
"""No p-value is scored, and the truth of mixed expression profiles is a share of mRNA."""


class Bench:
    """A reference to benchmark on. It keeps the panels that it builds, for the next scenario."""

    def __init__(self, reference: Reference) -> None:
        if are_cells(reference):
            raise InputError(
                f"{reference.name} holds single cells, which are mixed into pseudobulks. Choose Single cells "
                "on the Benchmark page, or call benchmark_cells."
            )
        labels = reference.labels
        self.blends = blends(labels.unique())
        used = ~labels.isin(self.blends) & ~labels.index.isin(list(reference.rejected))
        self.reference = reference if used.all() else reference.take(labels.index[used])
        self.lone_types = lone_types(self.reference)
        self.cell_types: list[str] = list(places(self.reference.labels.unique()))
        self._split = lru_cache(_PANELS_KEPT)(
            lambda seed, repeat: hold_out(self.reference, seed=[seed, repeat])
        )
        self._built: dict[object, Panel] = {}

    def settle(self, scenario: Scenario) -> Scenario:
        """The scenario with types named as the reference names them, and its cap decided."""
        scenario = replace(
            scenario,
            missing_type=scenario.missing_type and find_type(scenario.missing_type, self.cell_types),
            without=tuple(
                find_type(name, self.cell_types) for name in scenario.without if name not in self.blends
            ),
            immune=tuple(find_type(name, self.cell_types) for name in scenario.immune),
            repeats=min(scenario.repeats, scenario.mixtures),
        )
        if len(mixed := self.mixed_types(scenario)) < 2:
            raise InputError(f"Mixtures need two cell types or more, and have {listing(mixed or ['none'])}.")
        if scenario.immune_cap is None and self.can_cap(scenario):
            return replace(scenario, immune_cap=USUAL_CAP)
        return scenario

    def mixed_types(self, scenario: Scenario) -> list[str]:
        """The types that go into the mixtures."""
        absent = {*scenario.without, *(() if scenario.overlap else self.lone_types)}
        return [name for name in self.cell_types if name not in absent]

    def left_out(self, scenario: Scenario) -> list[str]:
        """Notes on the labels that are not mixed although the user did not ask so."""
        notes = [blend_note(self.blends)] if self.blends else []
        if self.lone_types and not scenario.overlap:
            notes.append(f"Not mixed in, for want of a second donor to hold out: {listing(self.lone_types)}.")
        return notes

    def immune_types(self, scenario: Scenario) -> list[str]:
        """Those of them that count against the cap."""
        known = {*immune_types(self.cell_types), *scenario.immune}
        return [name for name in self.mixed_types(scenario) if name in known]

    def can_cap(self, scenario: Scenario) -> bool:
        """Whether the immune share is free to vary: there are immune types, and others."""
        return 0 < len(self.immune_types(scenario)) < len(self.mixed_types(scenario))

    def draw(self, scenario: Scenario, number: int) -> pd.DataFrame:
        """True compositions under the scenario's cap."""
        truth = compositions(
            self.mixed_types(scenario),
            number,
            immune_cap=scenario.immune_cap,
            exact=scenario.exact,
            concentration=scenario.concentration,
            immune=self.immune_types(scenario),
            seed=scenario.seed,
        )
        return truth.set_axis(pd.Index([f"sim-mix-{n}" for n in range(1, number + 1)], name="sample"))

    def mixtures(
        self, truth: pd.DataFrame, protocols: Sequence[Protocol], scenario: Scenario
    ) -> list[Mixtures]:
        """The compositions, dealt out to the repeats and mixed from each repeat's own donors."""
        split = not scenario.overlap and any(isinstance(protocol.panel, Blueprint) for protocol in protocols)
        return [
            mix(
                self.reference,
                truth.iloc[repeat :: scenario.repeats],
                among=self._split(scenario.seed, repeat)[1] if split else None,
                noise=scenario.noise,
                missing=scenario.missing_probes,
                averaged=scenario.overlap,
                seed=[scenario.seed, repeat, 1],
            )
            for repeat in range(scenario.repeats)
        ]

    def panel(
        self, protocol: Protocol, scenario: Scenario, repeat: int = 0, progress: Progress = silent
    ) -> Panel:
        """The protocol's panel in one repeat."""
        if isinstance(protocol.panel, Panel):
            return (
                _lacking(protocol.panel, scenario.missing_type) if scenario.missing_type else protocol.panel
            )
        split = None if scenario.overlap else (scenario.seed, repeat)
        key = (protocol.panel, split, scenario.missing_type, scenario.immune)
        if key not in self._built:
            labels = self.reference.labels
            used = labels != scenario.missing_type
            used &= labels.index.isin(self._split(*split)[0]) if split else True
            used &= set_letters(self.reference).isin(list(sets)) if (sets := protocol.panel.sets) else True
            profiles = self.reference.take(labels.index[used])
            if len(self._built) >= _PANELS_KEPT:
                del self._built[next(iter(self._built))]
            self._built[key] = _build(protocol.name, protocol.panel, profiles, scenario.immune, progress)
        return self._built[key]

    def judge(
        self, protocol: Protocol, scenario: Scenario, repeats: Sequence[Mixtures], progress: Progress = silent
    ) -> Score:
        """Estimate every repeat's mixtures, and score them together."""
        parts: list[pd.DataFrame] = []
        unit: Unit = "cells"
        for repeat, mixtures in enumerate(repeats):
            step = portion(progress, repeat / len(repeats), (repeat + 1) / len(repeats))
            panel = self.panel(
                protocol, scenario, repeat, _saying(portion(step, 0, 0), f"Building {protocol.name}")
            )
            solver = suitable(protocol.method, panel)
            options = {one.name: _OPTIONS[one.name] for one in solver.options if one.name in _OPTIONS}
            options |= dict(protocol.options)
            done, total = 0, len(mixtures.truth)
            for block in mixtures.blocks(None if panel.modality == "rna" else panel.features):
                stretch = portion(step, done / total, (done := done + block.values.shape[1]) / total)
                fractions, unit = estimate(
                    block,
                    panel,
                    protocol.method,
                    options=options,
                    progress=_saying(stretch, f"Running {protocol.name}"),
                )
                parts.append(fractions)
        return score(pd.concat(parts), pd.concat(part.truth for part in repeats), panel=panel, unit=unit)


def _saying(progress: Progress, doing: str) -> Progress:
    return lambda done, _: progress(done, doing)


def _build(
    name: str, blueprint: Blueprint, profiles: Reference, immune: Sequence[str], progress: Progress
) -> Panel:
    settings = dict(blueprint.settings)
    meanings = {**dict.fromkeys(immune, "immune"), **settings.pop("cell_types", {})}
    try:
        return build_panel(
            profiles,
            strategy=blueprint.strategy,
            cell_types={
                label: meaning for label, meaning in meanings.items() if label in set(profiles.labels)
            },
            name=name,
            assess=False,
            progress=progress,
            **settings,
        )
    except InputError as error:
        raise InputError(
            f"The panel of {name} cannot be built from {len(profiles.labels)} profiles. {error}"
        ) from error


def set_letters(reference: Reference) -> pd.Series:
    """Each profile's set as one capital letter, from "A", "a" or "Set A"; empty where it has none."""
    written = reference.sheet.reindex(columns=["set"])["set"].astype(object).fillna("")
    return written.astype(str).str.upper().str.removeprefix("SET").str.strip(" _-")


def _lacking(panel: Panel, cell_type: str) -> Panel:
    """A finished panel with one type taken out."""
    name = find_type(cell_type, panel.cell_types)
    if panel.second and name not in panel.centroids:
        return replace(panel, second=Stage(panel.second.parent, _lacking(panel.second.panel, name)))
    if is_fitted_whole(panel):
        raise InputError(f"No type can be taken out of {panel.name}, which was fitted as a whole.")
    spread = None if panel.spread is None else panel.spread.drop(columns=name)
    return replace(panel, centroids=panel.centroids.drop(columns=name), spread=spread)
