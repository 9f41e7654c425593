"""The tumour share's panel, joined with HEpiDISH's profiles of normal cells."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..io.catalogue import Entry
from ..io.upload import Upload
from ..model import Panel
from .loading import load_panel
from .published import signature_panel


def with_normal_cells(listed: Entry, files: Sequence[Upload]) -> Panel:
    """The embedded tumour panel, with HEpiDISH's first stage as a table and its second as the panel's."""
    hepidish, tumour = signature_panel(listed, files), load_panel("tumour")
    assert hepidish.second is not None
    immune = replace(hepidish.second.panel, kind="profiles", method=None)
    return replace(
        tumour,
        centroids=pd.DataFrame(0.0, tumour.centroids.index, ["Tumour", *hepidish.centroids.columns]),
        second=replace(hepidish.second, panel=immune),
        tables={**tumour.tables, "normal_cells": hepidish.centroids},
    )
