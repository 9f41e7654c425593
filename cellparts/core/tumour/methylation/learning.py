"""Keeping what a cohort showed as a panel, with which a later sample is scored alone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...model import Array, OverlapError, Panel, Result
from ...model.messages import count
from ...model.samples import are_among
from .background import FIRST_PEERS, MOST_PEERS, Background, evenly, normal_tissue
from .cohort import cohort_of
from .pattern import FEWEST_SHARED, Pattern, find_pattern
from .peers import Peers, telling_cpgs, without_gaps
from .signs import SURE
from .tables import FEWEST_CPGS, Atlas, Cpgs, Learned

_GROUP = 2  # the fewest samples behind a stored profile
_MOST_AVERAGED = 60


def learned_panel(result: Result) -> Panel | None:
    """The result's panel with the cohort's normal tissue or, failing that, its most normal-looking tumours.

    Only means of several samples are kept. None if the panel cannot learn, or the cohort is too small.
    """
    panel = result.panel
    if Learned.find(panel):
        return panel
    if Atlas.find(panel) is None or result.samples is None or (~result.unreliable).sum() < 3:
        return None
    cohort = cohort_of(result.samples, panel, str(result.options.get("normal_group", "")))
    chance, blood = result.diagnostics["tumour_chance"].to_numpy(), cohort.cpgs.blood
    order = np.argsort(chance, kind="stable")
    order = order[~result.unreliable.to_numpy()[order]]
    normals = order[chance[order] < 1 - SURE]
    kind, chosen = ("normal", normals) if len(normals) >= _GROUP else ("tumour", order[: 2 * FIRST_PEERS])
    chosen, tumours = evenly(chosen, _MOST_AVERAGED), evenly(order[chance[order] > SURE], _MOST_AVERAGED)
    betas = without_gaps(cohort.betas(chosen), blood)
    means = np.transpose([betas[group].mean(axis=0) for group in _alike_groups(betas)])
    columns = [f"{kind} {number + 1}" for number in range(means.shape[1])]
    profiles = pd.DataFrame(means.round(3), cohort.cpgs.names, columns)
    settings, pattern = dict(panel.provenance.settings), None
    if kind == "normal":
        settings["usual_changes"] = normal_tissue(betas, blood)[1]
    if kind == "normal" and len(tumours):
        changed = without_gaps(cohort.betas(tumours), blood)
        if found := find_pattern(betas, cohort.named_normal[chosen], changed, blood):
            settings["named_normals"] = found.named
            names = cohort.cpgs.names[found.columns]
            pattern = pd.DataFrame({"normal": found.normal, "weight": found.weights}, names)
    origin = f"Learned from {count(len(betas), f'{kind} sample')} of {result.name}."
    return replace(
        panel.with_tables(Learned(profiles=profiles, pattern=pattern)),
        name=f"{panel.name}-learned",
        title=f"Tumour share, learned from {result.name}",
        provenance=replace(panel.provenance, settings=settings, notes=(*panel.provenance.notes, origin)),
    )


def _alike_groups(betas: Array) -> list[np.ndarray]:
    """Runs of samples along the direction in which they differ most."""
    centred = betas - betas.mean(axis=0)
    position = np.linalg.eigh(centred @ centred.T)[1][:, -1]
    return np.array_split(np.argsort(position), min(len(betas) // _GROUP, MOST_PEERS))


def learned_background(panel: Panel, cpgs: Cpgs) -> Background | None:
    """What the panel's cohort gives to compare with, or None if it has learned none."""
    if (learned := Learned.find(panel)) is None:
        return None
    profiles = learned.profiles.reindex(cpgs.names).to_numpy(np.float32).T
    held = np.flatnonzero(~np.isnan(profiles[0]))
    if len(held) < FEWEST_CPGS:
        raise OverlapError(
            f"The samples share {count(len(held), 'CpG')} with the cohort that this panel was learned from, "
            f"and {FEWEST_CPGS} are needed. Score them without it, or learn a panel on their CpGs."
        )
    columns = held[telling_cpgs(profiles[:, held], cpgs.blood[held])]
    peers = Peers(columns, cpgs.blood[columns], profiles[:, columns], np.full(len(profiles), -1))
    if not str(learned.profiles.columns[0]).startswith("normal"):
        return Background(peers)
    settings, pattern = panel.provenance.settings, None
    if learned.pattern is not None:
        shared = learned.pattern[are_among(learned.pattern.index, cpgs.names)]
        if len(shared) >= FEWEST_SHARED:
            weights = shared["weight"] * learned.pattern["weight"].abs().sum() / shared["weight"].abs().sum()
            places, normal = cpgs.names.get_indexer(shared.index), shared["normal"].to_numpy()
            pattern = Pattern(places, normal, weights.to_numpy(), settings["named_normals"])
    return Background(peers, np.median(profiles, axis=0), settings.get("usual_changes"), 1.0, pattern)
