"""Individual pure profiles, with the cell type of each."""

import re
from collections.abc import Collection
from dataclasses import fields, replace
from typing import Unpack

import pandas as pd

from ..model import ChoiceError, InputError, Modality, Progress, Reference, Samples, silent
from ..model.messages import count, listing
from ..sheet.columns import column
from ..sheet.matching import match_sheet
from .samples import ReadingOptions, Sources, read_samples
from .sheets import SheetSource, read_sheet

_USUAL_NAMES = {
    "cell_type": (
        "celltype",
        "celltypes",
        "cell",
        "label",
        "labels",
        "class",
        "type",
        "group",
        "samplegroup",
        "population",
    ),
    "donor": ("donor", "donorid", "individual", "subject", "subjectid", "patient", "patientid", "person"),
    "source": ("source", "study", "dataset", "series", "gse", "lab", "laboratory"),
    "set": ("set",),
}


class ProfileOptions(ReadingOptions, total=False):
    """The arguments of ``read_samples`` that apply to a reference."""

    keep: Collection[str] | None
    modality: Modality | None


def read_reference(
    sources: Sources,
    labels: SheetSource | None = None,
    *,
    label_column: str | None = None,
    donors: SheetSource | None = None,
    progress: Progress = silent,
    **reading: Unpack[ProfileOptions],
) -> Reference:
    """Read pure profiles from one file or several, keeping the features that all of them have.

    Args:
        sources: as for ``read_samples``.
        labels: a Series of cell types by profile, or a sheet with a column such as ``cell_type`` or
            ``group``, and optionally ``donor``, ``source`` and ``set``. A GEO series matrix may need none,
            nor does a table whose repeated headings are the cell types, as CIBERSORTx has it.
        label_column: the sheet's column of cell types, where it has another name.
        donors: a Series of donors by profile.
        reading: further arguments of ``read_samples``.
    """
    if isinstance(labels, list | tuple) or (
        getattr(labels, "ndim", 0) == 1 and not isinstance(labels, pd.Series)
    ):
        raise InputError(
            "Labels are matched by name, not by position. Give a Series indexed by profile name."
        )
    if isinstance(labels, pd.Series):
        labels = labels.rename("cell_type")
    profiles = read_samples(
        sources,
        sheet=labels,
        shared_only=True,
        headings_are_types=labels is None,
        progress=progress,
        **reading,
    )
    sheet, notes = _standard_columns(profiles, label_column)
    if donors is not None:
        given, unmatched = match_sheet(read_sheet(donors), sheet.index, "the donors")
        if given.columns.empty:
            raise InputError("The table of donors only names the profiles. Add a column donor.")
        sheet = sheet.assign(donor=given[_usual(given, "donor") or given.columns[0]])
        notes = notes + unmatched
    if len(unlabelled := sheet.index[sheet["cell_type"].isna()]):
        raise InputError(
            f"{count(len(unlabelled), 'profile')} of {profiles.name} "
            f"{'has' if len(unlabelled) == 1 else 'have'} no cell type: {listing(unlabelled)}. "
            "Add them to the labels, or take them out of the profiles."
        )
    if profiles.values.empty and reading.get("keep") is None:
        raise InputError(f"The files of {profiles.name} have no feature in common. Leave out the odd one.")
    values = profiles.values
    if profiles.rejected:
        values = values.drop(columns=list(profiles.rejected))
        notes.append(f"Left out the profiles that failed quality control: {listing(profiles.rejected)}.")
        if values.empty:
            raise InputError(
                f"Every profile of {profiles.name} failed quality control. "
                f"{next(iter(profiles.rejected.values()))}"
            )
    described = replace(profiles, values=values, sheet=sheet, rejected={}, notes=(*profiles.notes, *notes))
    return Reference(**{field.name: getattr(described, field.name) for field in fields(described)})


def _standard_columns(profiles: Samples, label_column: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The sheet with its columns under the names that a ``Reference`` uses."""
    sheet, notes = profiles.sheet, []
    if sheet.columns.empty:
        raise InputError(
            f"The profiles in {profiles.name} have no cell types. Give labels: a sheet with the "
            f"profile names ({listing(sheet.index, 3)}) in one column and a column cell_type."
        )
    label = column(sheet, label_column).name if label_column else _usual(sheet, "cell_type")
    if label is None and sheet.shape[1] > 1:
        raise ChoiceError("No column of the labels is called cell_type or group.", "label_column", sheet)
    found = {"cell_type": label or sheet.columns[0]} | {
        name: _usual(sheet, name) for name in ("donor", "source", "set")
    }
    for name, given in found.items():
        if given not in (None, name):
            notes.append(f"Took the column '{given}' as the {name.replace('_', ' ')}.")
    return sheet.assign(**{name: sheet[given] for name, given in found.items() if given}), notes


def _usual(sheet: pd.DataFrame, meaning: str) -> str | None:
    plain = {
        re.sub(r"[\W_]|:ch1$", "", name.lower()): name
        for name in reversed(sheet.columns)
        if sheet[name].notna().any()
    }
    if meaning in sheet:
        return meaning
    return next((plain[name] for name in _USUAL_NAMES[meaning] if name in plain), None)
