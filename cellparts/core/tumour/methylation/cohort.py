"""From ``Samples`` and their sheet to the arrays that are scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from ...model import Array, ChoiceError, OverlapError, Panel, Progress, Samples
from ...model.messages import count, listing
from ...sheet.patients import barcode_columns, patients_of
from ..normals import named_normal
from .edge import how_many, on_common_scale
from .tables import FEWEST_CPGS, Atlas, Cpgs

_BLOCK = 32
_STRAY_ZEROS = 5


@dataclass(frozen=True, eq=False)
class Cohort:
    """Samples to score.

    Attributes:
        values: every CpG × samples, as read. ``rows`` are the positions of ``cpgs`` in it.
        patients: a number for each sample's patient.
        named_normal: true where the sheet says that a sample is free of tumour. No other label is used,
            so that a comparison of benign with malignant samples cannot find its own labels.
        sound: false for a sample that failed quality control, which no other is compared with.
    """

    values: Array
    rows: np.ndarray
    cpgs: Cpgs
    patients: np.ndarray
    named_normal: np.ndarray
    sound: np.ndarray

    def betas(self, samples: np.ndarray) -> Array:
        """These samples × CpGs, on the common scale."""
        # A run of samples is taken as a slice, which is several times faster.
        in_a_run = (np.diff(samples) == 1).all()
        cut = (self.rows, slice(samples[0], samples[-1] + 1)) if in_a_run else np.ix_(self.rows, samples)
        raw = cast(Array, np.ascontiguousarray(self.values[cut].astype(np.float32).T))  # twice as fast
        return on_common_scale(_without_false_zeros(raw, self.cpgs.blood), self.cpgs.blood)

    def blocks(self, progress: Progress, doing: str) -> Iterator[np.ndarray]:
        """The samples' positions, a few at a time."""
        size = len(self.patients)
        for start in range(0, size, _BLOCK):
            progress(start / size, doing)
            yield np.arange(start, min(start + _BLOCK, size))


def _without_false_zeros(betas: Array, blood: Array) -> Array:
    """Some files write a missing beta as 0, which would pass for a whole loss of methylation.

    Real losses scatter. Where zeros far outnumber the values just above them, they are taken as missing.
    """
    zero, methylated = betas == 0, blood > 0.75
    lost = how_many(zero & methylated)
    if (lost > _STRAY_ZEROS).any():
        nearly = how_many((betas < 0.11) & methylated) - lost
        betas[zero & (lost > 2 * nearly + _STRAY_ZEROS)[:, None]] = np.nan
    return betas


def cohort_of(samples: Samples, panel: Panel, normal_group: str = "", patient: str = "") -> Cohort:
    """The samples on the panel's CpGs, with their patients and the normals that the sheet names."""
    features = samples.values.index
    cpgs = Atlas.of(panel).known(features)
    if samples.simulated and not len(cpgs.names):
        raise OverlapError(f"Panel {panel.name} is for real samples, and {samples.name} is simulated.")
    telling = int((np.abs(cpgs.blood - 0.5) > 0.25).sum())
    if len(cpgs.names) < FEWEST_CPGS or telling < FEWEST_CPGS // 4:
        examples = samples.example_features or tuple(features[:3])
        raise OverlapError(
            f"Too few CpGs for a tumour share: {samples.name} holds {count(len(cpgs.names), 'usable CpG')} "
            f"among features such as {listing(examples[:3])}, and {telling:,} are on or off in blood. "
            f"At least {FEWEST_CPGS} and {FEWEST_CPGS // 4} are needed. Use the unfiltered matrix."
        )
    return Cohort(
        values=samples.values.to_numpy(),
        rows=features.get_indexer(cpgs.names),
        cpgs=cpgs,
        patients=pd.factorize(_patients(samples.sheet, patient))[0],
        named_normal=named_normal(samples.sheet, normal_group).to_numpy(),
        sound=~samples.values.columns.isin(samples.rejected),
    )


def _patients(sheet: pd.DataFrame, patient: str) -> pd.Series:
    """Where the sheet leaves the patients in doubt, each sample counts as its own, which the method bears."""
    barcodes = barcode_columns(sheet.index).filter(["tcga_patient"])
    sheet = sheet.join(barcodes.drop(columns=sheet.columns, errors="ignore"))
    try:
        return patients_of(sheet, patient or True)
    except ChoiceError:
        return patients_of(sheet, False)
