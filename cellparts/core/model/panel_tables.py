"""Declared types for what a panel holds beside its centroids.

A panel stores its further tables by name, so that the file format needs no knowledge of any method.
Code reads and writes them through a subclass of ``PanelTables``, whose fields say what each one is.
"""

from __future__ import annotations

from dataclasses import MISSING, dataclass, fields
from typing import TYPE_CHECKING, ClassVar, Self, dataclass_transform

import pandas as pd

from .errors import InputError

if TYPE_CHECKING:
    from .panel import Panel


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
@dataclass(frozen=True, kw_only=True, eq=False)
class PanelTables:
    """Tables that belong together. Each field is a DataFrame; one whose default is None is optional.

    Attributes:
        described_as: what to call these tables in "the panel has no …".
        prefix: put before each field's name in ``Panel.tables``, and so in stored files.
    """

    described_as: ClassVar[str]
    prefix: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        """Each subclass is a frozen dataclass, without which ``find`` would see none of its fields."""
        dataclass(cls, frozen=True, kw_only=True, eq=False)

    @classmethod
    def find(cls, panel: Panel) -> Self | None:
        """The panel's tables of this type, or None if it lacks one that is required."""
        held = {field.name: panel.tables.get(cls.prefix + field.name) for field in fields(cls)}
        complete = all(held[field.name] is not None for field in fields(cls) if field.default is MISSING)
        return cls(**held) if complete else None

    @classmethod
    def of(cls, panel: Panel) -> Self:
        """The panel's tables of this type, which it must have."""
        if (found := cls.find(panel)) is None:
            raise InputError(f"Panel {panel.name} has no {cls.described_as}.")
        return found

    def stored(self) -> dict[str, pd.DataFrame]:
        """The tables under their names in ``Panel.tables``."""
        return {self.prefix + name: table for name, table in vars(self).items() if table is not None}


class CellSizes(PanelTables):
    """How much mRNA a cell of each type holds, which turns shares of mRNA into shares of cells.

    ``cell_size`` has a column for each type, the row "size", and optionally the row "spread": the
    standard deviation between donors, as a share of the size.
    """

    described_as = "mRNA content for its cell types"
    cell_size: pd.DataFrame


class Transcriptome(PanelTables):
    """The reference's mean ``level`` of every gene, to which samples are scaled."""

    described_as = "mean transcriptome"
    transcriptome: pd.DataFrame


class BatchAdjustment(PanelTables):
    """Each gene's ``slope`` and ``offset``, which carry one target cohort to the panel's scale.

    ``unadjusted`` holds the centroids as they were before. Only they can show whether the panel fits.
    """

    described_as = "batch correction"
    adjustment: pd.DataFrame
    unadjusted: pd.DataFrame | None = None
