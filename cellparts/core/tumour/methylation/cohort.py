"""From ``Samples`` and their sheet to the arrays that are scored."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model import Array, ChoiceError, InputError, OverlapError, Panel, Progress, Samples
from ...model.messages import choose, count, listing
from ...sheet.columns import column, words_of
from ...sheet.patients import NOBODY, barcode_columns, patients_of
from .edge import on_common_scale
from .tables import FEWEST_CPGS, Atlas, Cpgs

_BLOCK = 32
_SAYS_WHAT_A_SAMPLE_IS = re.compile(
    r"(tcga )?(sample |specimen |tissue |disease )?"
    r"(group|type|class|status|state|tissue|condition|diagnosis)( ch1)?"
)
_NORMAL = re.compile(r"(solid tissue |adjacent |matched |tumou?r adjacent )?normal( tissue| adjacent)?")


@dataclass(frozen=True, eq=False)
class Cohort:
    """Samples to score.

    Attributes:
        values: every CpG × samples, as read. ``rows`` are the positions of ``cpgs`` in it.
        patients: a number for each sample's patient.
        named_normal: true where the user says that a sample is free of tumour.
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
        raw = np.ascontiguousarray(self.values[np.ix_(self.rows, samples)].T, dtype=np.float32)
        return on_common_scale(raw, self.cpgs.blood)

    def blocks(self, progress: Progress, doing: str) -> Iterator[np.ndarray]:
        """The samples' positions, a few at a time."""
        size = len(self.patients)
        for start in range(0, size, _BLOCK):
            progress(start / size, doing)
            yield np.arange(start, min(start + _BLOCK, size))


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
        named_normal=named_normals(samples.sheet, normal_group).to_numpy(),
        sound=~samples.values.columns.isin(samples.rejected),
    )


def named_normals(sheet: pd.DataFrame, normal_group: str = "") -> pd.Series:
    """Which samples are said to be free of tumour.

    Args:
        normal_group: as "group=normal,benign", or "none". Without it, a column such as "group" or
            "sample type" must say "normal" in so many words.
    """
    normal = pd.Series(False, sheet.index)
    if normal_group == NOBODY:
        return normal
    if not normal_group:
        for name in filter(lambda name: _SAYS_WHAT_A_SAMPLE_IS.fullmatch(words_of(name)), sheet):
            values = sheet[name]
            normal |= values.isin([it for it in values.dropna().unique() if _NORMAL.fullmatch(words_of(it))])
        return normal
    name, equals, wanted = normal_group.partition("=")
    if not equals or sheet.columns.empty:
        raise InputError(
            f"The normal group '{normal_group}' needs a sample sheet and the form COLUMN=VALUE, "
            "such as group=normal."
        )
    groups = column(sheet, name)
    present = list(groups.dropna().unique())
    chosen = [wanted] if wanted in present else wanted.split(",")
    return groups.isin([choose(value, present, f"value of {groups.name}") for value in chosen])


def _patients(sheet: pd.DataFrame, patient: str) -> pd.Series:
    """Where the sheet leaves the patients in doubt, each sample counts as its own, which the method bears."""
    barcodes = barcode_columns(sheet.index).filter(["tcga_patient"])
    sheet = sheet.join(barcodes.drop(columns=sheet.columns, errors="ignore"))
    try:
        return patients_of(sheet, patient or True)
    except ChoiceError:
        return patients_of(sheet, False)
