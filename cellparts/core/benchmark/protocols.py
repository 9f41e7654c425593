"""From the panels, strategies and methods that a user names to the protocols of a benchmark."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ..builders.recipe import STRATEGIES
from ..methods import default_method, get_method
from ..model import InputError, Panel, Reference
from ..model.messages import choose
from ..panels.loading import load_panel
from .scenario import Blueprint, Protocol, several

PAIRWISE = Blueprint("pairwise")
PRESELECTION = Blueprint("pairwise", settings={"per_pair": 1000})
"""ARIC chooses its own markers, from a wider list."""

ARIC_ON_BETAS = (("is_methylation", True),)

_USUAL_PANEL = {"aric": ("pairwise-1000", PRESELECTION), "cove": ("cove", Blueprint("cove"))}
_USUAL_METHOD = {"pairwise": "rpc", "one-vs-all": "rpc", "compact": "cp", "cove": "cove"}
_REBUILT_WITH = (
    "per_pair",
    "ranking",
    "fdr",
    "size",
    "min_difference",
    "immune_stage",
    "filter_probes",
    "min_max",
)


def gather_protocols(
    reference: Reference,
    panels: Any = None,
    strategies: str | Sequence[str] | None = None,
    methods: str | Sequence[str] | None = None,
    options: Mapping[str, object] | None = None,
    presets: Sequence[Protocol] = (),
) -> list[Protocol]:
    """Each panel and strategy with each method, after the presets. With nothing named, one usual protocol."""
    solvers = [get_method(name).name for name in several(methods)]
    sources: list[tuple[str, Panel | Blueprint]] = [
        (panel.name, _unseen(panel, reference)) for panel in map(load_panel, several(panels))
    ]
    for given in several(strategies):
        name = choose(given.replace("_", "-"), STRATEGIES, "strategy")
        sources.append((name, Blueprint(name)))
    if not (sources or solvers or presets):
        sources = [(PAIRWISE.strategy, PAIRWISE)]
    pairs = [(name, source, solver) for name, source in sources for solver in solvers or [_default(source)]]
    if not sources:
        pairs = [(*_USUAL_PANEL.get(solver, ("pairwise", PAIRWISE)), solver) for solver in solvers]
    suited = {"aric": ARIC_ON_BETAS} if reference.modality == "methylation" else {}
    made = [
        Protocol(name if name == solver else f"{name} + {solver}", source, solver, suited.get(solver, ()))
        for name, source, solver in pairs
    ]
    distinct = list(dict.fromkeys([*presets, *made]))
    if len({protocol.name for protocol in distinct}) < len(distinct):
        raise InputError("Two of the panels have the same name. Name each once, or rename one of the files.")
    return _with_options(distinct, options or {})


def usual_protocols(reference: Reference) -> list[Protocol]:
    """Each way to build a panel with its own method, and every other method that suits a pairwise panel."""
    from ..methods import methods

    strategies = [name for name in STRATEGIES if name != "compact" or reference.modality == "methylation"]
    general = [
        method.name
        for method in methods()
        if reference.modality in method.modalities and method.panel_kind == "profiles" and not method.needs
    ]
    return gather_protocols(reference, methods=general, presets=gather_protocols(reference, None, strategies))


def own_profiles(panels: Any) -> Reference | None:
    """For want of a reference, a real panel's own centroids as the profiles to mix."""
    panel = next(map(load_panel, several(panels)), None)
    if panel is None or (panel.provenance.simulated and panel.modality == "methylation"):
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


def _default(source: Panel | Blueprint) -> str:
    return default_method(source) if isinstance(source, Panel) else _USUAL_METHOD[source.strategy]


def _unseen(panel: Panel, reference: Reference) -> Panel | Blueprint:
    """A panel that was built from these profiles becomes its own recipe, to be built again without some."""
    settings = panel.provenance.settings
    seen = reference.labels[reference.labels.index.isin(settings.get("profiles", []))]
    if not (seen.isin(panel.cell_types).any() and settings.get("strategy") in STRATEGIES):
        return panel
    kept = {name: settings[name] for name in _REBUILT_WITH if settings.get(name) is not None}
    if isinstance(kept.get("immune_stage"), str) and panel.second:
        kept["immune_stage"] = panel.second.panel
    return Blueprint(settings["strategy"], settings={**kept, "cell_types": panel.tree}, replaces=panel.name)


def _with_options(protocols: list[Protocol], options: Mapping[str, object]) -> list[Protocol]:
    if not options:
        return protocols
    known = [
        [option.name for option in get_method(one.method or _default(one.panel)).options] for one in protocols
    ]
    every = dict.fromkeys(name for names in known for name in names)
    given = {
        choose(key.replace("-", "_"), every, "option of these methods"): value
        for key, value in options.items()
    }
    return [
        replace(one, options=(*one.options, *((key, value) for key, value in given.items() if key in names)))
        for one, names in zip(protocols, known, strict=True)
    ]
