"""From the panels, strategies and methods that a user names to protocols, and from recipes to panels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ..builders.panel import build_panel
from ..builders.recipe import SETTINGS, STRATEGIES, USUAL_METHOD
from ..methods import default_method, get_method, methods
from ..model import Cells, InputError, Method, Panel, Progress, Reference, silent
from ..model.messages import choose
from ..model.progress import steps
from ..model.protocol import PanelRecipe, Protocol
from ..panels.library import PanelSource
from ..panels.loading import finished_panel, load_panel

PAIRWISE = PanelRecipe("pairwise")

_BUILD_SETTINGS = (*SETTINGS, "filter_probes", "min_max")
"""What a built panel records of how it was built, and ``build_panel`` takes again."""


def as_tuple(given: object) -> tuple[Any, ...]:
    """One value, a list of them or None, as a tuple."""
    return () if given is None else tuple(given) if isinstance(given, list | tuple) else (given,)


def gather_protocols(
    reference: Reference,
    *,
    panels: PanelSource | Sequence[PanelSource] | None = None,
    strategies: str | Sequence[str] | None = None,
    method_names: str | Sequence[str] | None = None,
    presets: Sequence[Protocol] = (),
) -> list[Protocol]:
    """The presets, then each panel and strategy with each method. With nothing named, one usual protocol."""
    chosen = [get_method(name) for name in as_tuple(method_names)]
    sources = [_held_out_form(load_panel(panel), reference) for panel in as_tuple(panels)]
    sources += [
        PanelRecipe(choose(it.replace("_", "-"), STRATEGIES, "strategy")) for it in as_tuple(strategies)
    ]
    if not (sources or chosen or presets):
        sources = [PAIRWISE]
    pairs = [Protocol(source, it.name) for source in sources for it in chosen or [_usual_method(source)]]
    if not sources:
        recipes = [it.usual_panel if isinstance(it.usual_panel, PanelRecipe) else PAIRWISE for it in chosen]
        pairs = [Protocol(recipe, method.name) for recipe, method in zip(recipes, chosen, strict=True)]
    on_betas = {"is_methylation": True} if reference.modality == "methylation" else {}
    made = [_with_own_options(replace(pair, name=pair.label), on_betas) for pair in pairs]
    given = [
        it if isinstance(it.panel, PanelRecipe) else replace(it, panel=_held_out_form(it.panel, reference))
        for it in presets
    ]
    return list(dict.fromkeys([*given, *made]))


def usual_protocols(reference: Reference) -> list[Protocol]:
    """Each way to build a panel with its own method, and every other method that suits a pairwise panel."""
    strategies = [name for name in STRATEGIES if name != "compact" or reference.modality == "methylation"]
    general = [
        method.name
        for method in methods()
        if reference.modality in method.modalities and method.panel_kind == "profiles" and not method.needs
    ]
    built = gather_protocols(reference, strategies=strategies)
    return gather_protocols(reference, method_names=general, presets=built)


def with_options(protocols: Sequence[Protocol], options: Mapping[str, object]) -> list[Protocol]:
    """Give each option to every protocol whose method has it. One that no method has is an error."""
    known = dict.fromkeys(option.name for protocol in protocols for option in _method_of(protocol).options)
    given = {choose(key.replace("-", "_"), known, "option of these methods"): options[key] for key in options}
    return [_with_own_options(replace(protocol, name=protocol.label), given) for protocol in protocols]


def with_panels(
    protocols: Sequence[Protocol], reference: Reference | Cells | None, progress: Progress = silent
) -> list[Protocol]:
    """The same protocols with their panels loaded or, each recipe once, built from the whole reference."""
    built: dict[PanelRecipe, Panel] = {}
    ready = []
    for protocol, step in steps(protocols, progress):
        if isinstance(recipe := protocol.panel, PanelRecipe) and reference is not None:
            step(0, f"Building {protocol.label}")
            built[recipe] = panel = built.get(recipe) or build_from(recipe, reference, protocol.label)
        else:
            panel = finished_panel(protocol)
        ready.append(replace(protocol, panel=panel, name=protocol.label))
    return ready


def build_from(
    recipe: PanelRecipe,
    reference: Reference | Cells,
    name: str,
    *,
    among: pd.Index | None = None,
    immune: Sequence[str] = (),
) -> Panel:
    """Build a recipe's panel, from ``among`` these profiles alone, with some labels declared ``immune``."""
    names = reference.labels.index
    for allowed in (among, recipe.profiles):
        names = names if allowed is None else names[names.isin(allowed)]
    if recipe.sets:
        names = names[set_letters(reference)[names].isin(list(recipe.sets))]
    settings: dict[str, Any] = dict(recipe.settings)
    meanings = {**dict.fromkeys(immune, "immune"), **settings.pop("cell_types", {})}
    meanings = {label: meanings[label] for label in reference.labels[names].unique() if label in meanings}
    try:
        return build_panel(
            reference.take(names),
            None,
            recipe.strategy,
            cell_types=meanings,
            name=name,
            assess=False,
            **settings,
        )
    except InputError as error:
        raise InputError(
            f"The panel of {name} cannot be built from {len(names)} profiles. {error}"
        ) from error


def set_letters(reference: Reference | Cells) -> pd.Series:
    """Each profile's set as one capital letter, from "A", "a" or "Set A"; empty where it has none."""
    written = reference.sheet.reindex(columns=["set"])["set"].astype(object).fillna("")
    return written.astype(str).str.upper().str.removeprefix("SET").str.strip(" _-")


def _usual_method(panel: Panel | PanelRecipe | str) -> Method:
    if isinstance(panel, PanelRecipe):
        return get_method(USUAL_METHOD[choose(panel.strategy, STRATEGIES, "strategy")])
    return get_method(default_method(load_panel(panel)))


def _method_of(protocol: Protocol) -> Method:
    return get_method(protocol.method) if protocol.method else _usual_method(protocol.panel)


def _with_own_options(protocol: Protocol, options: Mapping[str, object]) -> Protocol:
    """The protocol with those of the options that its method has."""
    own = {one.name: options[one.name] for one in _method_of(protocol).options if one.name in options}
    return replace(protocol, options={**protocol.options, **own})


def _held_out_form(source: PanelSource, reference: Reference) -> Panel | PanelRecipe:
    """A panel that came from this reference becomes its recipe, to be rebuilt without the mixed donors."""
    panel = load_panel(source)
    settings = panel.provenance.settings
    seen = reference.labels[reference.labels.index.isin(settings.get("profiles", []))]
    if not (seen.isin(panel.cell_types).any() and settings.get("strategy") in STRATEGIES):
        return panel
    kept = {name: settings[name] for name in _BUILD_SETTINGS if settings.get(name) is not None}
    if isinstance(kept.get("immune_stage"), str) and panel.second:
        kept["immune_stage"] = panel.second.panel
    kept["cell_types"] = panel.tree
    return PanelRecipe(settings["strategy"], kept, profiles=frozenset(seen.index), replaces=panel.name)
