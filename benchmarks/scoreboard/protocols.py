"""Who competes: each published method on each panel that suits it, and COVE with and without the spread."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

import cellparts
from cellparts import Cells, Panel
from cellparts.core.methods.cove.tables import Calibration
from cellparts.core.model.panel_tables import CellSizes
from cellparts.core.model.protocol import Protocol
from cellparts.core.scoring.overall import tumour_type

from .sets import Source

COVE, CENTROIDS = "cove", "cove, centroids only"
_FALSE_DISCOVERY_RATES = (0.01, 0.2, 1.0)  # loosened where a type has too few profiles for the usual one
_QUICK = ("nnls", "rpc", "dwls", "music")
_RECIPES: dict[str, dict[str, Any]] = {
    "usual": {},
    "wide": {"per_pair": 1000},
    "one-vs-all": {"strategy": "one-vs-all"},
}
_OPTIONS = {"cp": {"constraint": "equality"}}


def ours(source: Source) -> Iterator[Protocol]:
    """COVE as it is meant to be used, and on the usual markers with nothing but their centroids."""
    if not isinstance(source, str):
        yield Protocol("cove", "cove", name=COVE)
    yield Protocol("centroids", "cove", name=CENTROIDS)


def published(source: Source) -> Iterator[Protocol]:
    """Every other method that gives shares. The best of them is chosen afterwards, set by set."""
    usual = panel_for(source, "usual")
    methods = [method.name for method in cellparts.methods(usual) if method.name != "cove"]
    by_panel = {"usual": methods}
    if not isinstance(source, str):
        betas = usual.modality == "methylation"
        wide = [name for name in methods if name in _QUICK]
        by_panel |= {"one-vs-all": methods * betas, "wide": wide + ["aric"] * betas, "trained": ["dtd"]}
    for panel, names in by_panel.items():
        for name in names:
            options = (
                {"is_methylation": True} if (name, panel) == ("aric", "wide") else _OPTIONS.get(name, {})
            )
            yield Protocol(panel, name, options, f"{name} on {panel}")


@lru_cache(maxsize=64)
def panel_for(source: Source, recipe: str) -> Panel:
    """The panel that a protocol names. The usual one is published, has 100 markers a pair, or is scRef's."""
    if recipe == "centroids":
        return _centroids_only(panel_for(source, "usual"))
    if isinstance(source, str):
        return cellparts.load_panel(source)
    tumour = tumour_type(source.labels.unique())
    if recipe == "trained":
        return cellparts.train_dtd(source, single_cells=isinstance(source, Cells))
    if isinstance(source, Cells) and recipe == "usual":
        return cellparts.build_cell_panel(source, tumour=tumour)
    if recipe == "cove" or isinstance(source, Cells):
        return cellparts.build_panel(source, strategy="cove", tumour=tumour, assess=False)
    build = partial(cellparts.build_panel, source, tumour=tumour, assess=False, **_RECIPES[recipe])
    for rate in _FALSE_DISCOVERY_RATES[:-1]:
        with suppress(cellparts.CellpartsError):
            return build(fdr=rate)
    return build(fdr=_FALSE_DISCOVERY_RATES[-1])


def _centroids_only(panel: Panel) -> Panel:
    """Without its spread, and with a typical calibration, to see whether intervals could be offered there."""
    types, reach = panel.centroids.columns, 0.3 if panel.modality == "methylation" else 0.2
    typical = Calibration(
        calibration=pd.DataFrame({"errors": 0.2, "reach": reach, "by_types": 0.0, "by_tumour": 0.0}, types),
        spill=pd.DataFrame(0.0, types, types),
        fit=pd.DataFrame({"features": 1, "outward": np.inf, "foreign": np.inf}, ["usual"]),
    )
    if sizes := CellSizes.find(panel):
        panel = panel.with_tables(
            CellSizes(cell_size=sizes.cell_size.reindex(["size", "spread"], fill_value=0))
        )
    return replace(panel, spread=None).with_tables(typical)
