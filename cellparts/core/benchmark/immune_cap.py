"""Protocols scored on simulated mixtures: one scenario, a sweep of the immune cap, and detection limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..builders.references import ReferenceSource, load_reference
from ..io.sheets import SheetSource
from ..model import InputError, LimitError, Panel, Progress, Reference, Samples, portion, silent
from ..model.messages import choose, count, listing
from ..model.progress import steps
from ..model.protocol import PanelRecipe, Protocol
from ..model.tree import classify
from ..panels.library import PanelSource
from ..panels.loading import load_panel
from ..scoring.accuracy import LIMIT_COLUMNS, Score
from ..scoring.imported import by_method
from ..simulate.mixtures import Mixtures
from ..stats.metrics import rmse
from .engine import evaluate
from .held_out_mixtures import Mixer
from .limits import detection_limits, spike_shares
from .protocols import as_tuple, gather_protocols, with_options
from .scenario import Scenario, find_type, make_scenario

CAPS = tuple(percent / 100 for percent in range(5, 85, 5))

_MOST_VALUES = 20_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Benchmark:
    """Several protocols on the same mixtures.

    Attributes:
        scores: by protocol, its ``Score``, with the estimates.
        truth: mixtures × cell types.
    """

    scores: Mapping[str, Score]
    truth: pd.DataFrame
    scenario: Scenario
    protocols: tuple[Protocol, ...]
    mixer: Mixer
    repeats: Sequence[Mixtures]

    @property
    def metrics(self) -> pd.DataFrame:
        """One row per protocol and cell type, with the columns of ``Score.by_type``."""
        return by_method(self.scores, "protocol").drop(columns=LIMIT_COLUMNS)

    @property
    def caption(self) -> str:
        """What the figures come from, in a few words."""
        return "Simulated data" if self.mixer.reference.simulated else "Mixtures of real profiles"

    @property
    def data(self) -> str:
        """The same, for the ``data`` column of tables that are written out."""
        return "simulated" if self.mixer.reference.simulated else self.caption.lower()

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The protocols, best first by their mean rank on Spearman, RMSE and MedAPE over all types.

        ``rmse_least`` and ``rmse_most`` are those of single repeats, and show how firm the order is.
        """
        table = pd.DataFrame({name: found.overall for name, found in self.scores.items()}).T
        errors = pd.DataFrame({name: self._rmse_by_repeat(found) for name, found in self.scores.items()})
        table = table.assign(rmse_least=errors.min(), rmse_most=errors.max())
        table["missing"] = [", ".join(found.missing) for found in self.scores.values()]
        ranks = table[["rmse", "medape"]].assign(spearman=-table["spearman"]).rank(na_option="bottom")
        merit = pd.concat([ranks.mean(axis=1), ranks["rmse"]], axis=1).apply(tuple, axis=1)
        table.insert(0, "rank", merit.rank(method="min").astype(int))  # equal scores share a rank
        return table.sort_values("rank", kind="stable").rename_axis("protocol")

    @property
    def notes(self) -> tuple[str, ...]:
        """Where the figures come from, and anything that qualifies them."""
        reference, scenario = self.mixer.reference, self.scenario
        profiles = "simulated profiles" if reference.simulated else "real profiles"
        finished = [protocol.label for protocol in self.protocols if isinstance(protocol.panel, Panel)]
        notes = [f"{count(len(self.truth), 'mixture')}, computed from the {profiles} of {reference.name}."]
        if scenario.overlap:
            notes.append(
                "Overlapping design: the panels have seen the mixed profiles, so figures are in-sample."
            )
        elif finished:
            notes.append(f"For {listing(finished)}, figures are held out only if these donors are new to it.")
        elif reference.sheet["donor"].eq(reference.sheet.index).all():
            notes.append(
                "The mixed profiles were held out from the panels. With no donors named, each counts as one."
            )
        else:
            notes.append("The mixed donors were held out from the panels.")
        notes += self.mixer.left_out(scenario)
        if rebuilt := {getattr(protocol.panel, "replaces", None) for protocol in self.protocols} - {None}:
            names = listing(sorted(map(str, rebuilt)))
            notes.append(f"{names} came from these profiles, so it was built afresh for this test.")
        immune = self.mixer.immune_types(scenario)
        if not immune:
            notes.append("None of the cell types is known as immune, so no immune cap applies.")
        elif unknown := [name for name in self.truth if name not in immune and not classify(name)]:
            notes.append(f"Not known by name, so not counted as immune: {listing(unknown, 10)}.")
        for protocol in self.protocols:
            name, found = protocol.label, self.scores[protocol.label]
            if isinstance(protocol.panel, PanelRecipe):
                built = self.mixer.panel(protocol, scenario)
                notes += [f"{name}: {note}" for note in built.provenance.notes if note not in reference.notes]
            if failed := int(found.estimate.isna().any(axis=1).sum()):
                notes.append(f"{name} left {count(failed, 'mixture')} without figures; they are not scored.")
            notes += [f"{name}: {note}" for note in found.notes]
        return (*notes, *(() if reference.simulated else reference.notes))

    @property
    def features(self) -> pd.Index:
        """What ``mixtures`` holds: every feature or, past 20 million values, the panels' markers."""
        features = self.mixer.reference.values.index
        if len(features) * len(self.truth) > _MOST_VALUES:
            repeats = range(len(self.repeats))
            panels = [self.mixer.panel(one, self.scenario, n) for one in self.protocols for n in repeats]
            features = features[features.isin(np.concatenate([panel.features for panel in panels]))]
        if len(features) * len(self.truth) > _MOST_VALUES:
            raise LimitError(
                f"{len(self.truth):,} mixtures × {len(features):,} markers are too many to write out: the "
                f"limit is {_MOST_VALUES:,} values. Ask for up to {_MOST_VALUES // len(features):,} mixtures."
            )
        return features

    def mixtures(self) -> Samples:
        """The mixtures themselves, exactly as they were estimated."""
        features = self.features
        parts = [repeat.samples(features) for repeat in self.repeats]
        values = pd.concat([part.values for part in parts], axis=1).reindex(features)[self.truth.index]
        values = values.dropna(how="all").rename_axis(index="feature", columns=None)
        return replace(parts[0], values=values, simulated=True, features_in_file=None)

    def only(self, protocol: str) -> "Benchmark":
        """The same benchmark with one of its protocols, whose sweep and limits then cost less."""
        kept = tuple(one for one in self.protocols if one.label == choose(protocol, self.scores, "protocol"))
        return replace(self, protocols=kept, scores={kept[0].label: self.scores[kept[0].label]})

    def sweep(self, caps: Sequence[float] = CAPS, *, progress: Progress = silent) -> pd.DataFrame:
        """``metrics`` under each immune cap, with the mixtures' ``mean_immune`` share."""
        if not self.mixer.can_cap(self.scenario):
            raise InputError(
                f"The immune share cannot vary among {listing(self.truth.columns, 10)}: a sweep needs both "
                "immune and other cell types. Add profiles of the other kind, or say which types are immune. "
                "Detection limits (--limits) need neither, and give the share from which each type is seen."
            )
        tables = {}
        for cap, step in steps(caps, progress):
            done = run_benchmark(self.mixer, self.protocols, replace(self.scenario, immune_cap=cap), step)
            immune = done.truth[self.mixer.immune_types(self.scenario)].sum(axis=1)
            tables[cap] = done.metrics.assign(mean_immune=immune.mean())
        return pd.concat(tables, names=["immune_cap"])

    def limits(self, cell_types: Sequence[str] | None = None, *, progress: Progress = silent) -> pd.DataFrame:
        """Background, detection limit and spillover, by protocol and cell type.

        Each type is left out of 100 of the scenario's mixtures, set to each of twelve shares from 0.5%
        to 45% in 40 more, and tried pure. A type that a protocol does not report on its own has NaN.
        """
        types = [find_type(name, self.truth.columns) for name in cell_types or self.truth.columns]
        shares = spike_shares(blanks=100, per_share=40, pure=20)

        def mix_and_score(truth: pd.DataFrame, step: Progress) -> Mapping[str, Score]:
            return run_benchmark(self.mixer, self.protocols, self.scenario, step, truth).scores

        backgrounds = self.mixer.draw(self.scenario, len(shares))
        return detection_limits(types, backgrounds, shares, mix_and_score, progress)

    def _rmse_by_repeat(self, found: Score) -> list[float]:
        if np.isnan(found.overall["rmse"]):
            return [np.nan] * len(self.repeats)
        ends = np.cumsum([len(repeat.truth) for repeat in self.repeats])[:-1]
        sides = (np.split(side[found.judged].to_numpy(), ends) for side in (found.estimate, found.truth))
        return list(map(rmse, *sides))

    def __repr__(self) -> str:
        return f"<Benchmark: {' '.join(self.notes[:2])}>\n{self.ranking.round(3)}"


def run_benchmark(
    mixer: Mixer,
    protocols: Sequence[Protocol],
    scenario: Scenario,
    progress: Progress = silent,
    truth: pd.DataFrame | None = None,
) -> Benchmark:
    """Score each protocol on the scenario's mixtures, or on mixtures of the given compositions."""
    scenario = mixer.complete(scenario)
    truth = mixer.draw(scenario, scenario.mixtures) if truth is None else truth
    repeats = mixer.mixtures(truth, protocols, scenario)
    return Benchmark(
        scores=evaluate(mixer.cases(repeats, scenario), protocols, progress=progress).scores,
        truth=truth,
        scenario=scenario,
        protocols=tuple(protocols),
        mixer=mixer,
        repeats=repeats,
    )


def benchmark(
    reference: ReferenceSource | None = None,
    labels: SheetSource | None = None,
    *,
    panel: PanelSource | Sequence[PanelSource] | None = None,
    strategy: str | Sequence[str] | None = None,
    method: str | Sequence[str] | None = None,
    options: Mapping[str, object] | None = None,
    protocols: Sequence[Protocol] = (),
    progress: Progress = silent,
    **scenario: object,
) -> Benchmark:
    """Score panels and methods on mixtures of pure profiles whose donors the panels have not seen.

    Every panel and strategy is run with every method. With neither, each method gets its usual kind of
    panel, built from the reference.

    Args:
        reference, labels: pure profiles, as for ``build_panel``; by default the simulated ovarian ones.
            A real ``panel`` with no reference is tried on mixtures of its own profiles, in-sample.
        panel: one or several finished panels. One that was built from this reference is built again
            from its own profiles, without the held-out donors.
        strategy: one or several of ``build_panel``'s.
        method: one or several methods; by default each panel's own.
        options: settings of the methods; each takes those that it has.
        protocols: further ``Protocol`` objects, such as those of ``study_protocols``.
        scenario: ``immune_cap``, ``exact``, ``concentration``, ``mixtures``, ``repeats``, ``noise``,
            ``missing_probes``, ``missing_type``, ``without``, ``immune``, ``overlap`` and ``seed``.
    """
    settings = make_scenario(scenario)
    named = [*as_tuple(panel), *(one.panel for one in protocols if not isinstance(one.panel, PanelRecipe))]
    if reference is None and labels is None and named and (own := _own_profiles(load_panel(named[0]))):
        reference, settings = own, replace(settings, overlap=True)
    reference = "ovary-sim" if reference is None else reference
    profiles = load_reference(reference, labels, progress=portion(progress, 0, 0.1))
    chosen = gather_protocols(
        profiles, panels=panel, strategies=strategy, method_names=method, presets=protocols
    )
    chosen = with_options(chosen, options or {})
    return run_benchmark(Mixer(profiles), chosen, settings, portion(progress, 0.1, 1))


def _own_profiles(panel: Panel) -> Reference | None:
    """For want of a reference, a real panel's own centroids as the profiles to mix."""
    if panel.provenance.simulated and panel.modality == "methylation":
        return None
    if panel.second or panel.kind == "model":
        raise InputError(f"{panel.name} has no whole profiles to mix. Give a reference of pure profiles too.")
    return Reference(
        values=panel.centroids,
        modality=panel.modality,
        rna_unit="tpm" if panel.platform == "tpm" else None,
        sheet=pd.DataFrame({"cell_type": panel.cell_types}, panel.cell_types),
        name=f"panel {panel.name}",
        simulated=panel.provenance.simulated,
    )
