"""Matching samples to a panel by identifier, and refusing a match that cannot give an answer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..model import InputError, OverlapError, Panel, Samples
from ..model.messages import count, listing
from ..model.samples import are_among

_SAME, _ALIKE = 0.01, 0.08  # a pair's distance, as a share of the panel's widest
_FEWEST_OF_A_PLATFORM = {"methylation": 25_000, "rna": 15_000}  # features; a shorter table may be filtered


class _IdentifierKind(NamedTuple):
    """A way of naming features, and what to do with samples that use it when the panel does not."""

    name: str
    pattern: str
    advice: str


_TO_SYMBOLS = "Convert them to gene symbols with the array's annotation."
_SAME_SPECIES = "Use a panel for that species, or convert the genes to their orthologues."
_KINDS = (
    _IdentifierKind("array probe ids", r"(?i)(cg\d{8}|ch\.).*", "Convert them to the panel's identifiers."),
    _IdentifierKind(
        "genome positions",
        r"(?i)(chr[\dXYM]\w*[:_.-]|(\d\d?|[XY])[:_])\d{3,}.*",
        "Convert them to probe ids with the array's manifest, in the same genome build.",
    ),
    _IdentifierKind("Affymetrix probe sets", r".*_(at|st)|TC\w+\.(hg|mm)\.\d", _TO_SYMBOLS),
    _IdentifierKind("Illumina or Agilent expression probes", r"ILMN_\d+|A_\d\d_P\d+", _TO_SYMBOLS),
    _IdentifierKind("transcript ids", r"(ENS[A-Z]*T|[NX][MR]_)\d+.*", "Sum the transcripts of each gene."),
    _IdentifierKind("the Ensembl ids of a species other than human", r"ENS[A-Z]{3}G\d+.*", _SAME_SPECIES),
    _IdentifierKind("numbers", r"\d+", "If they number probes or rows, replace them by names."),
    _IdentifierKind(
        "names in the style of mouse or rat genes", r"[A-Z][a-z][a-z\d.-]*|\d{7}[A-Z]\d\dRik", _SAME_SPECIES
    ),
    _IdentifierKind("names in the style of human genes", r"[A-Z][A-Z\d.-]*(orf\d+)?", _SAME_SPECIES),
)


def fewest_markers(panel: Panel) -> int:
    """How many markers a sample needs: five for each type and at least 30, or half of a small panel."""
    features, types = panel.centroids.shape
    if panel.kind == "model":
        return max(1, features // 4)
    return min(features, max(types + 2, min(features // 2, max(30, 5 * types))))


def shared_markers(samples: Samples, panel: Panel) -> pd.Index:
    """The stage's markers that the samples hold, in panel order."""
    markers = panel.centroids.index
    shared = markers[are_among(markers, samples.values.index)]
    if len(shared) >= fewest_markers(panel):
        return shared
    held = samples.features_in_file or len(samples.values)
    examples = samples.example_features or tuple(samples.values.index[:3])
    raise OverlapError(
        f"Too little overlap: {samples.name} holds {len(shared):,} of the {count(len(markers), 'marker')} of "
        f"panel {panel.name}, and at least {fewest_markers(panel)} are needed. "
        f"It has {count(held, 'feature')}, such as {listing(examples[:3])}; "
        f"the panel's are like {listing(markers[:3])}. {_remedy(samples, panel, examples, held)}"
    )


def _remedy(samples: Samples, panel: Panel, examples: Sequence[str], features: int) -> str:
    """Why the samples lack the panel's markers, as far as the identifiers show, and what to do."""
    if panel.provenance.simulated and not samples.simulated:
        return "This panel is simulated and cannot score real samples."
    if samples.simulated and not panel.provenance.simulated:
        return "The samples are simulated, so only a simulated panel can score them."
    ours, theirs = _kind_of([*examples, *samples.values.index[:200]]), _kind_of(panel.centroids.index[:200])
    if panel.modality != samples.modality:
        return f"The samples read as {samples.modality}, and the panel is for {panel.modality}."
    if ours and theirs and ours != theirs:
        return f"The samples have {ours.name}, and the panel has {theirs.name}. {ours.advice}"
    if ours != theirs:
        return "The two name their features in different ways. Rename the rows to match the panel's."
    if features < _FEWEST_OF_A_PLATFORM.get(samples.modality, 0):
        return "If the matrix was filtered, use the whole one. Otherwise use a panel built on these features."
    return "The panel was probably made for another platform. Use one that was built on these features."


def _kind_of(identifiers: Iterable[object]) -> _IdentifierKind | None:
    """The kind that most of these identifiers are of."""
    names = pd.Index([str(name) for name in identifiers], dtype=str)
    return next((kind for kind in _KINDS if names.str.fullmatch(kind.pattern).sum() > len(names) / 2), None)


def type_coverage(panel: Panel, features: pd.Index) -> pd.DataFrame:
    """For each type, how many markers tell it apart, and how many of those are among ``features``.

    A marker counts for the type that lies furthest from the median type.
    """
    x = panel.centroids
    owner = x.columns[np.abs(x.to_numpy() - np.median(x, axis=1, keepdims=True)).argmax(axis=1)]
    present = pd.Series(are_among(x.index, features)).groupby(owner.to_numpy())
    table = pd.DataFrame({"markers": present.size(), "present": present.sum()}).reindex(
        x.columns, fill_value=0
    )
    return table if panel.second is None else pd.concat([table, type_coverage(panel.second.panel, features)])


def coverage_notes(samples: Samples, panel: Panel) -> list[str]:
    """What the samples lack of the panel, overall and for the worst-hit types."""
    features = samples.values.index
    absent = int((features.get_indexer(panel.features) < 0).sum())
    if not absent:
        return []
    notes = [
        f"The samples lack {absent:,} of the panel's {len(panel.features):,} markers; the fit uses the rest."
    ]
    if panel.kind == "profiles":
        table = type_coverage(panel, features)
        thin = table[table["present"] < np.minimum(table["markers"] / 2, 15)]
        if len(thin):
            types = [f"{name} ({present} of {markers})" for name, markers, present in thin.itertuples()]
            notes.append(f"Few markers remain for {listing(types)}: expect larger errors there.")
    return notes


def lookalike_notes(stage: Panel) -> list[str]:
    """Name the types that barely differ on the shared markers; refuse those that do not differ at all."""
    if stage.kind == "model":
        return []
    names, x = stage.centroids.columns, stage.centroids.to_numpy()
    x = np.log1p(np.abs(x)) if stage.modality == "rna" else x
    gram = x.T @ x
    first, second = np.triu_indices(len(names), 1)
    distance = np.sqrt(np.maximum(gram[first, first] + gram[second, second] - 2 * gram[first, second], 0))
    widest = distance.max(initial=0)

    def pairs(limit: float) -> list[str]:
        close = distance <= limit * widest
        return [f"{a} and {b}" for a, b in zip(names[first[close]], names[second[close]], strict=True)]

    if same := pairs(_SAME):
        raise InputError(
            f"In panel {stage.name}, {listing(same)} are the same on the {count(len(x), 'shared marker')}, "
            "so no method can tell them apart. Merge them, or remove one."
        )
    _, strengths, directions = np.linalg.svd(stage.centroids.to_numpy(), full_matrices=False)
    if strengths[-1] < 1e-9 * strengths[0]:
        raise InputError(
            f"In panel {stage.name}, the columns {listing(names[np.abs(directions[-1]) > 1e-6], 8)} are "
            "empty or a blend of one another, as when a class stands beside its own subtypes. Remove one."
        )
    if alike := pairs(_ALIKE):
        return [f"{listing(alike)} are nearly alike in this panel: trust their sum more than their split."]
    return []
