"""The cases of a benchmark on pure profiles: mixtures of some donors, and panels built from the others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import pandas as pd

from ..builders.labels import blend_note, blends
from ..builders.single_cells import are_cells
from ..methods import is_fitted_whole
from ..model import InputError, Panel, Reference, Stage
from ..model.labels import immune_types, places
from ..model.messages import listing
from ..model.protocol import PanelRecipe, Protocol
from ..panels.loading import finished_panel
from ..simulate.compositions import compositions
from ..simulate.donors import single_donor_types, split_donors
from ..simulate.mixtures import Mixtures, mix
from .engine import Case
from .protocols import build_from
from .scenario import USUAL_CAP, Scenario, find_type

_PANELS_KEPT = 120


class Mixer:
    """Makes a scenario's cases from one reference. It keeps the panels that it builds, for the next one."""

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
        self.single_donor_types = single_donor_types(self.reference)
        self.cell_types: list[str] = list(places(self.reference.labels.unique()))
        self._split = lru_cache(_PANELS_KEPT)(lambda seed: split_donors(self.reference, seed=seed))
        self._built: dict[object, Panel] = {}

    def complete(self, scenario: Scenario) -> Scenario:
        """The scenario with types named as the reference names them, and its cap decided."""
        named = partial(find_type, cell_types=self.cell_types)
        scenario = replace(
            scenario,
            missing_type=scenario.missing_type and named(scenario.missing_type),
            without=tuple(named(name) for name in scenario.without if name not in self.blends),
            immune=tuple(map(named, scenario.immune)),
            repeats=min(scenario.repeats, scenario.mixtures),
        )
        if len(mixed := self.mixed_types(scenario)) < 2:
            raise InputError(f"Mixtures need two cell types or more, and have {listing(mixed or ['none'])}.")
        if scenario.immune_cap is None and self.can_cap(scenario):
            return replace(scenario, immune_cap=USUAL_CAP)
        return scenario

    def mixed_types(self, scenario: Scenario) -> list[str]:
        """The types that go into the mixtures."""
        absent = {*scenario.without, *(() if scenario.overlap else self.single_donor_types)}
        return [name for name in self.cell_types if name not in absent]

    def left_out(self, scenario: Scenario) -> list[str]:
        """Notes on the labels that are not mixed although the user did not ask so."""
        notes = [blend_note(self.blends)] if self.blends else []
        if (types := self.single_donor_types) and not scenario.overlap:
            notes.append(f"Not mixed in, for want of a second donor to hold out: {listing(types)}.")
        return notes

    def immune_types(self, scenario: Scenario) -> list[str]:
        """The mixed types that count against the cap."""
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
        """The compositions, dealt out to the repeats and mixed from each repeat's held-out donors."""
        split = not scenario.overlap and any(isinstance(one.panel, PanelRecipe) for one in protocols)
        return [
            mix(
                self.reference,
                truth.iloc[repeat :: scenario.repeats],
                among=self._split((scenario.seed, repeat)).held_out_names if split else None,
                noise=scenario.noise,
                missing=scenario.missing_probes,
                averaged=scenario.overlap,
                seed=[scenario.seed, repeat, 1],
            )
            for repeat in range(scenario.repeats)
        ]

    def cases(self, repeats: Sequence[Mixtures], scenario: Scenario) -> list[Case]:
        """Each repeat's mixtures with its panels. The truth of mixed expression is a share of mRNA."""
        return [
            Case(
                samples=mixtures,
                truth=mixtures.truth,
                options={"mrna_scaling": False},
                panel_for=partial(self.panel, scenario=scenario, repeat=repeat),
            )
            for repeat, mixtures in enumerate(repeats)
        ]

    def panel(self, protocol: Protocol, scenario: Scenario, repeat: int = 0) -> Panel:
        """The protocol's panel in one repeat."""
        if not isinstance(recipe := protocol.panel, PanelRecipe):
            panel = finished_panel(protocol)
            return _without(panel, scenario.missing_type) if scenario.missing_type else panel
        seed = None if scenario.overlap else (scenario.seed, repeat)
        key = (recipe, seed, scenario.missing_type, scenario.immune)
        if key not in self._built:
            labels = self.reference.labels
            labels = labels[self._split(seed).training_names] if seed else labels
            if len(self._built) >= _PANELS_KEPT:
                del self._built[next(iter(self._built))]
            among = labels.index[labels != scenario.missing_type]
            self._built[key] = build_from(
                recipe, self.reference, protocol.label, among=among, immune=scenario.immune
            )
        return self._built[key]


def _without(panel: Panel, cell_type: str) -> Panel:
    """A finished panel with one type taken out."""
    name = find_type(cell_type, panel.cell_types)
    if panel.second and name not in panel.centroids:
        return replace(panel, second=Stage(panel.second.parent, _without(panel.second.panel, name)))
    if is_fitted_whole(panel):
        raise InputError(f"No type can be taken out of {panel.name}, which was fitted as a whole.")
    spread = None if panel.spread is None else panel.spread.drop(columns=name)
    return replace(panel, centroids=panel.centroids.drop(columns=name), spread=spread)
