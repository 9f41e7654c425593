"""What a table of expression holds: the scales that can be stated, and the record of one reading."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..model.messages import choose

RnaUnit = Literal["counts", "tpm", "array"]

LOG_BASES = {"log2": 2.0, "ln": float(np.e), "log10": 10.0}
INVERSES: dict[str, np.ufunc] = {"sqrt": np.square, "asinh": np.sinh}
"""The transformations that leave a zero at zero, and so need no pseudo-count, with what undoes each."""
_TRANSFORMS = (*LOG_BASES, *INVERSES)

_UNITS: dict[str, tuple[RnaUnit, str]] = {
    "counts": ("counts", "read counts"),
    "cpm": ("counts", "CPM or other normalised counts"),
    "umi": ("counts", "UMI or 3′ tag counts"),
    "tpm": ("tpm", "TPM or FPKM"),
    "fpkm": ("tpm", "FPKM"),
    "array": ("array", "array intensities"),
}

RNA_SCALES = (
    *_UNITS,
    "vst",
    *(f"{log}-{unit}" for log in _TRANSFORMS for unit in _UNITS if unit != "array"),
    "linear",
    *_TRANSFORMS,
)
"""What values can be stated to be. The last six leave the unit to the evidence."""


@dataclass(frozen=True)
class RnaScale:
    """One reading of a table. A part that is None is not known.

    Attributes:
        transform: "linear", a key of ``LOG_BASES`` or ``INVERSES``, or "vst" as DESeq2 makes it.
        unit: what the values are once that is undone, such as "counts" or "tpm".
        other_units: further units that the evidence does not rule out.
    """

    transform: str | None = None
    unit: str | None = None
    other_units: tuple[str, ...] = ()

    @classmethod
    def named(cls, name: str | None) -> "RnaScale":
        """The reading that one of ``RNA_SCALES`` states. Arrays come both as logs and linear."""
        if not name:
            return cls()
        name = choose(name, RNA_SCALES, "scale of expression")
        if name in _UNITS:
            return cls(None if name == "array" else "linear", name)
        transform, _, unit = name.partition("-")
        return cls(transform, "cpm" if name == "vst" else unit or None)

    @property
    def name(self) -> str:
        """The one of ``RNA_SCALES`` that states this reading."""
        if self.unit is None or (self.transform == "vst" and self.family == "counts"):
            return self.transform or "linear"
        if self.transform in (None, "linear") or self.unit == "array":
            return self.unit
        return f"{'log2' if self.transform == 'vst' else self.transform}-{self.unit}"

    @property
    def family(self) -> RnaUnit | None:
        """What methods need to know of the unit."""
        return _UNITS[self.unit][0] if self.unit else None

    @property
    def words(self) -> str:
        """The reading as a phrase, such as "log2 of TPM or FPKM"."""
        if self.name == "vst":
            return "variance-stabilised counts"
        unit = _UNITS[self.unit][1] if self.unit else "expression in an unknown unit"
        return f"{self.transform} of {unit}" if self.transform in _TRANSFORMS else unit

    @property
    def other_names(self) -> tuple[str, ...]:
        """The names of the readings that remain possible beside this one."""
        return tuple(RnaScale(self.transform, unit).name for unit in self.other_units)
