"""The protocol to run when the user names a tissue, or nothing, in place of a panel."""

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from ..io.catalogue import NotFetchedError, entry
from ..methods import default_method, get_method
from ..model import InputError, OverlapError, Panel, Protocol, Samples
from ..panels.loading import load_panel
from .align import fewest_markers, shared_markers
from .run import run_panel
from .tissues import BLOOD, SOLID, every_panel, panels_for, share_expressing_only_blood, tissue_named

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
    tissue, reason = _assume_tissue(samples) if tissue is None else _stated(tissue_named(tissue))
    names = panels_for(tissue, samples.modality, simulated=samples.simulated)
    waiting: list[NotFetchedError] = []
    refusals: list[InputError] = []
    for name in _own_array_first(names, samples):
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
    overlaps = [error for error in refusals if isinstance(error, OverlapError)]
    raise next(iter([*overlaps, *waiting, *refusals]))


def ready_candidates(tissue: str | None) -> list[Panel]:
    """Every panel on this computer that ``recommend`` might choose, or try, for a tissue."""
    panels = []
    for name in every_panel([tissue_named(tissue)] if tissue else [BLOOD, SOLID]):
        with suppress(NotFetchedError, InputError):
            panels.append(load_panel(name))
    return panels


def _stated(tissue: str) -> tuple[str, str]:
    return tissue, f"The panel is the recommended one for {'solid tissue' if tissue == SOLID else tissue}."


def _assume_tissue(samples: Samples) -> tuple[str, str]:
    """Blood only if nearly every sample is, since a solid-tissue protocol also reads blood rightly."""
    if samples.simulated:
        return SOLID, "No tissue was named. The samples are simulated, so the simulated panel was used."
    names = samples.values.columns
    tried = samples.take(names[:: -(-len(names) // _SAMPLES_TRIED)])
    share = share_expressing_only_blood(tried) if samples.modality == "rna" else _share_fitting_blood(tried)
    if share is None:
        why = "the file holds too few markers of blood to tell"
        return SOLID, f"No tissue was named, and {why}, so solid tissue was assumed."
    if share >= _NEARLY_ALL:
        return BLOOD, "No tissue was named. The samples look like blood, so blood was assumed."
    some = "Some of the samples" if share else "The samples"
    return SOLID, f"No tissue was named. {some} do not look like blood, so solid tissue was assumed."


def _share_fitting_blood(samples: Samples) -> float | None:
    """The share of usable samples that a blood panel rebuilds. None if no panel has enough markers."""
    for name in _own_array_first(panels_for(BLOOD, "methylation"), samples):
        with suppress(NotFetchedError, OverlapError):
            panel = load_panel(name)
            fit: pd.DataFrame = run_panel(samples, panel, "nnls").diagnostics
            usable = fit[(fit["markers"] >= fewest_markers(panel)) & ~fit.index.isin(samples.rejected)]
            if len(usable):
                return float((usable["error"] < _BLOOD_ERROR).mean())
    return None


def _own_array_first(names: list[str], samples: Samples) -> list[str]:
    """EPIC samples try the panels that were made on EPIC first."""
    is_epic = (samples.platform or "").startswith("EPIC")
    return sorted(names, key=lambda name: is_epic and name.endswith("450k"))


def _method_on(panel: Panel, samples: Samples, name: str | None) -> str:
    """The method to run on a panel, or an error if it cannot run, or the samples lack its markers."""
    method = get_method(name or default_method(panel))
    if reason := method.unsuitable_because(panel):
        raise InputError(f"Method {method.name} cannot run on the recommended panel: {reason}. Name a panel.")
    if not method.self_contained or panel.provenance.simulated:
        for stage in panel.stages:
            shared_markers(samples, stage)
    return method.name
