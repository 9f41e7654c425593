"""Which panels suit a cohort, judged by marker coverage, tissue and platform."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..io.samples import Sources, read_samples
from ..methods import own_method
from ..model import InputError, OverlapError, Panel, Samples
from ..model.panel import features_of
from ..panels.library import list_panels, ready_panels
from .run import run_panel

_SAMPLES_TRIED = 24
_ENOUGH_FOR_A_MODEL = 0.5
_WELL = 0.75
_ARRAYS = ("450K", "EPIC", "EPICv2")
_FITS, _UNTRIED, _UNFIT = range(3)


def suggest_panels(samples: Sources, extra: Iterable[Panel] = ()) -> pd.DataFrame:
    """The panels of the samples' modality, the most suitable first.

    Each is tried on a few samples, so the tissue is judged by the data, as verdicts are. A simulated
    panel is offered only for simulated samples. Catalogue panels that have not been fetched cannot
    be tried, and rank between those that fit and those that do not.

    Args:
        samples: as for ``read_samples``.
        extra: panels to consider beside the named ones.

    Returns:
        By panel name: ``title``, ``tissue``, ``platform`` and ``ready``; ``coverage``, the share of its
        markers that a typical sample has; the typical reconstruction ``error``; whether it ``fits``,
        and fits ``well``; and the ``reason`` in words.
    """
    panels = ready_panels(extra)
    if not isinstance(samples, Samples):
        samples = read_samples(samples, keep=features_of(panels.values()))
    names = samples.values.columns
    if len(passed := names.difference(list(samples.rejected), sort=False)):
        names = passed  # a failed array says nothing about a panel
    tried = samples.take(names[:: math.ceil(len(names) / _SAMPLES_TRIED)])
    rows = {
        name: _judge(panel, tried)
        for name, panel in panels.items()
        if panel.modality == samples.modality and (samples.simulated or not panel.provenance.simulated)
    }
    for name, row in list_panels().to_dict("index").items():
        waiting = row["origin"] == "catalogue" and not row["ready"] and row["modality"] == samples.modality
        if waiting and not samples.simulated:
            reason = f"For {row['tissue'] or 'any tissue'}. Download it ({row['licence']}) to try it."
            rank = (_UNTRIED, _other_array(row["platform"], samples))
            rows[name] = {**row, "fits": False, "well": False, "reason": reason, "rank": rank}
    order = pd.Index(sorted(rows, key=lambda name: rows[name]["rank"]), name="name", dtype=str)
    columns = ["title", "tissue", "platform", "ready", "coverage", "error", "fits", "well", "reason"]
    table = pd.DataFrame([rows[name] for name in order], order, columns)
    return table.astype({"ready": bool, "fits": bool, "well": bool, "coverage": float, "error": float})


def _judge(panel: Panel, samples: Samples) -> dict[str, Any]:
    coverage = float(samples.values.reindex(panel.features).notna().mean().median())
    error = trust = np.nan
    if panel.kind == "model":
        fits = coverage >= _ENOUGH_FOR_A_MODEL
        finding = "." if fits else ", which is too few."
    else:
        # A panel that leaves part of a tissue out on purpose suits only the method that reports that part.
        method = own.name if (own := own_method(panel)) and own.reports_remainder else "nnls"
        try:
            diagnostics = run_panel(samples, panel, method).diagnostics
        except OverlapError:
            fits, finding = False, ", which is too few."
        except InputError as refusal:
            fits, finding = False, f", but it could not be tried. {refusal}"
        else:
            trust = diagnostics["verdict"].map({"ok": 1, "check": 0.5, "unreliable": 0}).mean()
            error, fits = diagnostics["error"].median(), (diagnostics["verdict"] != "unreliable").mean() > 0.5
            if not fits:
                finding = f", but do not look like {panel.tissue or 'a blend of its cell types'}."
            else:
                finding = f", and it describes them {'well' if trust > _WELL else 'only loosely'}."
    other_array = _other_array(panel.platform, samples)
    made_for = (
        f" It was made for {panel.platform}; the samples are {samples.platform}." if other_array else ""
    )
    misfit = np.nan_to_num(error) * (5 if panel.modality == "methylation" else 0.5)
    # Solid-tissue panels also describe blood, but only blood is described well by a blood panel.
    is_blood = panel.tissue == "blood" and trust > _WELL
    merit = 2 * np.nan_to_num(trust) + coverage - misfit + 0.5 * is_blood - 0.1 * other_array
    return {
        "title": panel.title or panel.name,
        "tissue": panel.tissue or "",
        "platform": panel.platform or "",
        "ready": True,
        "coverage": coverage,
        "error": error,
        "fits": fits,
        "well": fits and not trust <= _WELL,
        "reason": f"The samples have {coverage:.0%} of its markers{finding}{made_for}",
        "rank": (_FITS, -merit - 0.01 * len(panel.cell_types)) if fits else (_UNFIT, -coverage),
    }


def _other_array(platform: str | None, samples: Samples) -> bool:
    """Both versions of EPIC count as one array."""
    arrays = {name.removesuffix("v2") for name in (platform, samples.platform) if name in _ARRAYS}
    return len(arrays) > 1
