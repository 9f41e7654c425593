"""DeMix's share of the mRNA, with the recommended protocol's share of the cells beside it."""

from dataclasses import replace

from ..io.catalogue import NotFetchedError
from ..model import ChoiceError, OverlapError, Progress, Samples, silent
from ..tumour.result import Purity
from .deconvolution import deconvolve

_NO_TUMOUR, _MUCH_DIFFERS = 0.05, 0.2


def beside_cells(demix: Purity, samples: Samples, tissue: str | None, progress: Progress = silent) -> Purity:
    """DeMix's answer with the columns ``cells``, ``cells_lower`` and ``cells_upper``, where they can be had.

    A sample in which DeMix finds much, and the protocol no tumour, is unreliable.
    """
    if demix.simulated:
        return demix
    try:
        result = deconvolve(samples.take(demix.shares.index), tissue=tissue or "solid", progress=progress)
    except NotFetchedError as error:
        offer = f"One download adds the tumour's share of the cells: cellparts panel fetch {error.name}"
        return replace(demix, notes=(*demix.notes, offer))
    except (ChoiceError, OverlapError) as error:
        return replace(demix, notes=(*demix.notes, f"The tumour's share of the cells is not given. {error}"))
    if "Tumour" not in result.fractions or result.lower is None or result.upper is None:
        return demix
    tables = {"cells": result.fractions, "cells_lower": result.lower, "cells_upper": result.upper}
    shares = demix.shares.assign(
        **{name: it["Tumour"].mask(result.unreliable) for name, it in tables.items()}
    )
    none = (shares["cells"] < _NO_TUMOUR) & (shares["tumour"] > _MUCH_DIFFERS)
    shares.loc[none, "verdict"] = "unreliable"
    shares.loc[none, "reason"] = (
        "It shows no tumour cells, so what differs from the normals is something else."
    )
    note = (
        f"The column cells is the tumour's share of the cells, by {result.method}: "
        f"{shares['cells'].median():.0%} in the median sample. Compare that one with DNA or a pathologist."
    )
    return replace(demix, shares=shares, notes=(*demix.notes, note))
