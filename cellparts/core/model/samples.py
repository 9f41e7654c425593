"""Measurements: bulk samples, pure reference profiles and single cells."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd

from .annotated import to_anndata

if TYPE_CHECKING:
    from anndata import AnnData
    from scipy.sparse import csr_array

Modality = Literal["methylation", "rna", "other"]
"""``other`` is any further feature table, such as ATAC peaks; its values are used as they are."""


FEATURE_NOUNS = {"methylation": "CpG", "rna": "gene", "other": "feature"}
"""What a sentence calls one feature of each modality."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Samples:
    """A cohort, ready to use.

    Attributes:
        values: features × samples, with unique text labels. Betas on 0–1, or linear expression.
            NaN is a missing value.
        sheet: one row per column of ``values``, in that order. Cells are text, or NaN where blank.
        notes: each conversion made and each thing dropped while reading, as a sentence.
        rejected: samples that failed quality control, with the reason. They stay in ``values``.
        digests: SHA-256 of each input file, by file name.
        platform: the array that the identifiers point to ("450K", "EPIC", "EPICv2"), if any.
        features_in_file: how many features the input held, when ``values`` keeps only some.
        example_features: the input's first identifiers, for messages when none was kept.
        rna_unit: what expression values are, where that is known.
        scale: how the file's values were read, as the ``scale`` argument would state it.
        reading: the same in plain words, such as "read counts" or "M-values".
        other_scales: readings that the values do not rule out. A run checks that they agree.
        quality: for raw input, a row of quality-control figures for each sample.
    """

    values: pd.DataFrame
    modality: Modality
    sheet: pd.DataFrame = field(default_factory=pd.DataFrame)
    name: str = "samples"
    simulated: bool = False
    notes: tuple[str, ...] = ()
    rejected: Mapping[str, str] = field(default_factory=dict)
    digests: Mapping[str, str] = field(default_factory=dict)
    platform: str | None = None
    features_in_file: int | None = None
    example_features: tuple[str, ...] = ()
    rna_unit: Literal["counts", "tpm", "array"] | None = None
    scale: str | None = None
    reading: str = ""
    other_scales: tuple[str, ...] = ()
    quality: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        for name in ("sheet", "quality"):
            by_sample = getattr(self, name).reindex(self.values.columns).rename_axis("sample")
            object.__setattr__(self, name, by_sample)

    @property
    def has_quality(self) -> bool:
        """Whether there is quality control, as there is for IDAT and sequencing files."""
        return not self.quality.columns.empty

    def take(self, samples: Collection[str]) -> Self:
        """The same cohort, cut to these samples."""
        return replace(self, values=self.values[list(samples)])

    def to_anndata(self) -> AnnData:
        """Samples × features as AnnData, with the sheet as ``obs``."""
        return to_anndata(self.values.T, self.sheet)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same cohort, with these samples under new names."""
        return replace(
            self,
            values=self.values.rename(columns=names),
            sheet=self.sheet.rename(index=names),
            quality=self.quality.rename(index=names),
            rejected={names.get(name, name): reason for name, reason in self.rejected.items()},
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Reference(Samples):
    """Individual pure profiles.

    The sheet always has ``cell_type``, ``source`` and ``donor``; a profile with no stated donor is
    its own. An optional ``set`` column names the sets A–D of the ovarian protocols.
    """

    tissue: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "sheet", _with_origin(self.sheet))

    @property
    def labels(self) -> pd.Series:
        """Cell type by profile."""
        return self.sheet["cell_type"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Cells:
    """Annotated single cells, kept sparse.

    Attributes:
        counts: cells × genes, linear.
        sheet: one row per cell, with the same three columns as a ``Reference``.
    """

    counts: csr_array
    genes: pd.Index
    sheet: pd.DataFrame
    name: str = "cells"
    simulated: bool = False
    notes: tuple[str, ...] = ()
    digests: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "sheet", _with_origin(self.sheet))

    @property
    def labels(self) -> pd.Series:
        """Cell type by cell."""
        return self.sheet["cell_type"]

    def take(self, cells: Collection[str]) -> Self:
        """The same data, cut to these cells."""
        rows = self.sheet.index.get_indexer(list(cells))
        return replace(self, counts=self.counts[rows], sheet=self.sheet.iloc[rows])


def _with_origin(sheet: pd.DataFrame) -> pd.DataFrame:
    defaults = pd.DataFrame({"source": "unstated", "donor": sheet.index}, index=sheet.index)
    return sheet.assign(
        **{name: sheet[name].fillna(column) if name in sheet else column for name, column in defaults.items()}
    )


def are_among(names: pd.Index | pd.Series, known: pd.Index) -> np.ndarray:
    """``names.isin(known)`` for many known names: pandas takes seconds over a whole array's probes."""
    return (known if known.is_unique else known.unique()).get_indexer(names) >= 0
