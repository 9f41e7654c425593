"""Which manifest describes a scan, and which of its probes are wanted."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from ...model import InputError, Progress
from ...model.number_text import strings
from ...prepare.arrays.design import NOT_HUMAN, Layout, Manifest, array_with
from ...prepare.arrays.funnorm import probe_groups
from ...prepare.arrays.signals import GREEN_NORMALISERS, RED_NORMALISERS
from ...prepare.quality import density_rows
from ..formats.idat import Scan
from ..raw import ManifestSource
from ..row_selection import Wanted
from .manifests import CATALOGUED, catalogue_manifest, given_manifests

_LEAST_SHARE_PRESENT = 0.9
"""Versions of one array lack up to 2% of its manifest's probes."""


@dataclass(frozen=True, eq=False)
class Selection:
    """The wanted probes of one layout.

    Attributes:
        listed: the wanted rows of the manifest.
        present: which of those the layout has.
        rows: where those that it has lie in ``layout.probes``.
    """

    layout: Layout
    listed: np.ndarray
    present: np.ndarray
    rows: np.ndarray

    @cached_property
    def groups(self) -> np.ndarray:
        """Each probe's group in functional normalisation."""
        return probe_groups(self.layout.probes)

    @cached_property
    def surveyed(self) -> np.ndarray:
        """The rows, wanted or not, that an array's distribution of betas is drawn from."""
        return density_rows(len(self.layout.probes.ids))

    @cached_property
    def ids(self) -> pd.Index:
        """The probe at each of ``listed``."""
        return pd.Index(self.layout.manifest.probes["probe"].iloc[self.listed]).rename(None)


class Selections:
    """Works out each kind of scan once, when it first comes."""

    def __init__(self, manifest: ManifestSource | None, wanted: Wanted | None, progress: Progress) -> None:
        self._wanted, self._progress = wanted, progress
        self._given = given_manifests(manifest) if manifest else []
        self._catalogued = cache(catalogue_manifest)
        self._listed: dict[Manifest, np.ndarray] = {}
        self._known: list[Selection] = []

    def of(self, scan: Scan, done: float) -> Selection:
        """The selection for a scan's addresses."""
        for known in self._known:
            if known.layout.addresses is scan.addresses or np.array_equal(
                known.layout.addresses, scan.addresses
            ):
                return known
        self._progress(done, "Reading the manifest, which is slow only the first time")
        layout = self._layout(scan)
        ids = layout.manifest.probes["probe"]
        listed = self._listed.setdefault(layout.manifest, self._wanted_rows(ids))
        row_of = np.full(len(ids), -1)
        row_of[layout.probes.listed] = np.arange(len(layout.probes.listed))
        rows = row_of[listed]
        self._known.append(Selection(layout, listed, rows >= 0, rows[rows >= 0]))
        return self._known[-1]

    def _wanted_rows(self, ids: pd.Series) -> np.ndarray:
        """SNP probes measure no methylation, and would identify the patient."""
        wanted = self._wanted.among(strings(ids)) if self._wanted else True
        return np.flatnonzero(~ids.str.startswith("rs") & wanted)

    def _layout(self, scan: Scan) -> Layout:
        array = array_with(len(scan.addresses))
        if array in NOT_HUMAN:
            raise InputError(f"{scan.name} is from Illumina's {array} array. Only human arrays can be read.")
        if not pd.Index(scan.addresses).is_unique:
            raise InputError(f"{scan.name} is damaged: it lists a bead address twice. Copy it again.")
        manifests = self._given or [self._from_catalogue(array, scan)]
        # Arrays of different kinds reuse addresses, so finding them all is no proof.
        suitable = [it for it in manifests if None in (array, it.array) or array == it.array]
        if not suitable:
            raise InputError(
                f"{scan.name} is a scan of the {array} array, but {manifests[0].name} describes "
                f"{manifests[0].array}. Give the manifest of {array}."
            )
        layout = max((Layout(it, scan.addresses) for it in suitable), key=lambda it: it.share_present)
        name = layout.manifest.name
        if layout.share_present < _LEAST_SHARE_PRESENT:
            raise InputError(
                f"{scan.name} holds only {layout.share_present:.0%} of the probes in {name}, "
                "which must describe another array. Give the manifest that came with this one."
            )
        if not all(len(layout.controls(kind)) for kind in ("NEGATIVE", GREEN_NORMALISERS, RED_NORMALISERS)):
            raise InputError(
                f"{scan.name} lacks the negative or the normalisation controls listed with {name}. "
                "Give the control probes of this array."
            )
        return layout

    def _from_catalogue(self, array: str | None, scan: Scan) -> Manifest:
        if array is None or array not in CATALOGUED:
            found = (
                f"is a scan of the {array} array" if array else f"has {len(scan.addresses):,} bead addresses"
            )
            raise InputError(
                f"{scan.name} {found}, and the catalogue has manifests only for {', '.join(CATALOGUED)}. "
                "Give Illumina's CSV for this array as the manifest (--manifest)."
            )
        return self._catalogued(array)
