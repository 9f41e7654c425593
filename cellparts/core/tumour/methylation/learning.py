"""Keeping what a cohort showed as a panel, with which a later sample is scored alone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...model import Array, OverlapError, Panel, Result
from ...model.messages import count
from .cohort import cohort_of
from .peers import LEAST_CHANGED, MOST_NORMALS, Peers, telling_cpgs, without_gaps
from .share import SURE, Background, evenly
from .tables import FEWEST_CPGS, Atlas, Cpgs, Learned

_GROUP = 2  # the fewest samples behind a stored profile
_MOST_AVERAGED = 120


def learned_panel(result: Result) -> Panel | None:
    """The result's panel with the cohort's normal tissue or, failing that, its least changed tumours.

    Only means of several samples are kept. None if the cohort is too small to give any.
    """
    panel, name, found = result.panel, result.name, result.diagnostics
    if Learned.find(panel):
        return panel
    if Atlas.find(panel) is None or result.samples is None:
        return None
    cohort = cohort_of(result.samples, panel)
    order = np.argsort(found["changed_cpgs"].to_numpy(), kind="stable")
    order = order[~result.unreliable.to_numpy()[order]]
    normals = order[found["tumour_chance"].to_numpy()[order] < 1 - SURE]
    kind, chosen = ("normal", normals) if len(normals) >= _GROUP else ("tumour", order[: 2 * LEAST_CHANGED])
    if len(order) < 3:
        return None
    betas = without_gaps(cohort.betas(evenly(chosen, _MOST_AVERAGED)), cohort.cpgs.blood)
    means = [betas[group].mean(axis=0) for group in _alike_groups(betas)]
    columns = [f"{kind} {number}" for number in range(1, len(means) + 1)]
    profiles = pd.DataFrame(np.round(np.transpose(means), 3), cohort.cpgs.names, columns)
    origin = f"Learned from {count(len(betas), f'{kind} sample')} of {name}."
    return replace(
        panel,
        name=f"{panel.name}-learned",
        title=f"Tumour share, learned from {name}",
        tables={**panel.tables, **Learned(profiles=profiles).stored()},
        provenance=replace(panel.provenance, notes=(*panel.provenance.notes, origin)),
    )


def _alike_groups(betas: Array) -> list[np.ndarray]:
    """Runs of samples along the direction in which they differ most."""
    centred = betas - betas.mean(axis=0)
    position = np.linalg.eigh(centred @ centred.T)[1][:, -1]
    return np.array_split(np.argsort(position), min(len(betas) // _GROUP, MOST_NORMALS))


def learned_background(learned: Learned, cpgs: Cpgs) -> Background:
    """What the panel's cohort gives to compare with."""
    profiles = learned.profiles.reindex(cpgs.names).to_numpy(np.float32).T
    held = np.flatnonzero(~np.isnan(profiles[0]))
    if len(held) < FEWEST_CPGS:
        raise OverlapError(
            f"The samples share {count(len(held), 'CpG')} with the cohort that this panel was learned from, "
            f"and {FEWEST_CPGS} are needed. Score them without it, or learn a panel on their CpGs."
        )
    columns = held[telling_cpgs(profiles[:, held], cpgs.blood[held])]
    peers = Peers(columns, cpgs.blood[columns], profiles[:, columns], np.full(len(profiles), -1))
    of_normals = str(learned.profiles.columns[0]).startswith("normal")
    return Background(peers, profiles.mean(axis=0) if of_normals else None)
