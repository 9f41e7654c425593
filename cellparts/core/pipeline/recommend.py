"""The protocol to run when the user names a tissue, or nothing, in place of a panel."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from ..io.catalogue import NotFetchedError, entry
from ..methods import default_method, get_method
from ..model import InputError, Modality, OverlapError, Panel, Protocol, Samples
from ..panels.library import list_panels
from ..panels.loading import load_panel
from ..tumour.rna.signs import expresses_only_blood
from .align import fewest_markers, shared_markers
from .run import run_panel
from .tissues import (
    BLOOD,
    SOLID,
    published_panels,
    recommended_panels,
    tissue_named,
)

_SAMPLES_TRIED = 48
_NEARLY_ALL = 0.9
_BLOOD_ERROR = 0.10  # the limit of Vellame et al. 2023 for samples that a blood panel describes


@dataclass(frozen=True)
class Recommendation:
    """What to run on a cohort.

    Attributes:
        protocol: a named panel that is ready to use, and its method.
        tissue: the tissue that was named or, failing that, assumed.
        assumed: whether the tissue was told from the data.
        download: a catalogue entry that has not been fetched, and would give a fuller answer.
        reason: which tissue was taken, and why, as a sentence.
    """

    protocol: Protocol
    tissue: str
    assumed: bool
    download: str | None
    reason: str

    @property
    def notes(self) -> tuple[str, ...]:
        """What a result should say about this choice."""
        if self.download is None:
            return (self.reason,)
        better = entry(self.download)
        offer = f"One download gives a fuller answer ({better.title}): cellparts panel fetch {better.name}"
        return self.reason, offer


def recommend(samples: Samples, tissue: str | None = None, *, method: str | None = None) -> Recommendation:
    """The protocol that ``deconvolve`` runs when no panel is named. Nothing is downloaded.

    Args:
        tissue: a plain word such as "blood", "lung" or "solid". Without it, the data decide between
            blood and solid tissue.
        method: a method that the panel must suit; by default the panel's own.
    """
    if samples.modality == "other":
        raise InputError(
            f"The features of {samples.name} are neither CpGs nor human genes, so no ready panel suits them. "
            "Name a panel that was built on these features."
        )
    assumed = tissue is None
    if tissue is None:
        tissue, reason = _assume_tissue(samples)
    else:
        tissue = tissue_named(tissue)
        reason = f"The panel is the recommended one for {_in_words(tissue)}."
    waiting: list[NotFetchedError] = []
    refusals: list[InputError] = []
    names = _candidates(tissue, samples.modality, method, simulated=samples.simulated)
    for name in _best_covered_first(names, samples) if tissue == BLOOD else names:
        try:
            panel = load_panel(name)
            chosen = _method_on(panel, samples, method)
        except NotFetchedError as error:
            waiting.append(error)
        except InputError as error:
            refusals.append(error)
        else:
            download = waiting[0].name if waiting else None
            return Recommendation(Protocol(name, chosen), tissue, assumed, download, reason)
    if not names:
        raise InputError(
            f"No ready {samples.modality} panel for {_in_words(tissue)} suits the method {method}. Name "
            "a panel or another tissue, or leave the method to be chosen."
        )
    raise (refusals or waiting)[0]


def ready_candidates(tissue: str | None, method: str | None = None) -> list[Panel]:
    """Every methylation panel on this computer that ``recommend`` might choose, or try.

    Their markers are all that has to be read from a file of betas. Expression is always read whole.
    """
    names = _candidates(tissue_named(tissue) if tissue else SOLID, "methylation", method, simulated=True)
    return _ready([*names, *([] if tissue else recommended_panels(BLOOD, "methylation"))])


def _candidates(tissue: str, modality: Modality, name: str | None, *, simulated: bool) -> list[str]:
    """Panels by name, the best first. For a named method, those that were made for it lead."""
    names = recommended_panels(tissue, modality, simulated=simulated)
    if name is None:
        return names
    method, listed = get_method(name), list_panels()
    names = [*names, *published_panels(tissue, modality)]
    if isinstance(method.usual_panel, str):
        names.append(method.usual_panel)
    panels = listed.loc[[it for it in dict.fromkeys(names) if listed["modality"].get(it) == modality]]
    own = panels["method"] == method.name
    takes_any = not (method.needs or method.self_contained or method.panel_kind == "model")
    return [*panels.index[own], *panels.index[~own & (panels["kind"] == "profiles") & takes_any]]


def _ready(names: Iterable[str]) -> list[Panel]:
    panels = []
    for name in names:
        with suppress(NotFetchedError):
            panels.append(load_panel(name))
    return panels


def _in_words(tissue: str) -> str:
    return "solid tissue" if tissue == SOLID else tissue


def _assume_tissue(samples: Samples) -> tuple[str, str]:
    """Blood only if nearly every sample is, since a solid-tissue protocol also reads blood rightly."""
    if samples.simulated:
        return SOLID, "No tissue was named. The samples are simulated, so the simulated panel was used."
    names = samples.values.columns
    tried = samples.take(names[:: math.ceil(len(names) / _SAMPLES_TRIED)])
    share = _share_like_blood(tried)
    if share is None:
        why = "the file holds too few markers of blood to tell"
        return SOLID, f"No tissue was named, and {why}, so solid tissue was assumed."
    if share >= _NEARLY_ALL:
        return BLOOD, "No tissue was named. The samples look like blood, so blood was assumed."
    some = "Some of the samples" if share else "The samples"
    return SOLID, f"No tissue was named. {some} do not look like blood, so solid tissue was assumed."


def _share_like_blood(samples: Samples) -> float | None:
    """The share of samples that express no tissue's genes, or whose betas a blood panel rebuilds.

    None if the file holds too few of the genes or markers.
    """
    if samples.modality == "rna":
        only_blood = expresses_only_blood(samples)
        return None if only_blood is None else float(only_blood.mean())
    for name in _best_covered_first(recommended_panels(BLOOD, "methylation"), samples):
        with suppress(NotFetchedError, OverlapError):
            panel = load_panel(name)
            fit = run_panel(samples, panel, "nnls").diagnostics
            usable = fit[(fit["markers"] >= fewest_markers(panel)) & ~fit.index.isin(samples.rejected)]
            if len(usable):
                return float((usable["error"] < _BLOOD_ERROR).mean())
    return None


def _best_covered_first(names: list[str], samples: Samples) -> list[str]:
    """Ready panels that have most of their markers in the file lead, those of the samples' array first.

    The rest follow by the number of markers, and last come the panels that have yet to be downloaded.
    """
    is_epic = (samples.platform or "").startswith("EPIC")

    def rank(panel: Panel) -> tuple[bool, int]:
        held = len(panel.features.intersection(samples.values.index))
        if held > len(panel.features) / 2:
            return False, is_epic and panel.platform == "450K"
        return True, -held

    ready = [panel.name for panel in sorted(_ready(names), key=rank)]
    return [*ready, *(name for name in names if name not in ready)]


def _method_on(panel: Panel, samples: Samples, name: str | None) -> str:
    """The method to run on a panel, or an error if it cannot run, or the samples lack its markers."""
    method = get_method(name or default_method(panel))
    if reason := method.unsuitable_because(panel):
        raise InputError(f"Method {method.name} cannot run on the recommended panel: {reason}. Name a panel.")
    if not method.self_contained or panel.provenance.simulated:
        for stage in panel.stages:
            shared_markers(samples, stage)
    return method.name
