"""From a name or from files to a reference."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from ..io.reference import read_reference
from ..io.samples import ReadingOptions, Sources
from ..io.sheets import SheetSource
from ..io.upload import Source, Upload
from ..model import Cells, Modality, Progress, Reference, silent
from ..sheet.columns import column

ReferenceSource: TypeAlias = Sources | Cells
"""Pure profiles or single cells: by name, as files, or in memory."""


class ReferenceOptions(ReadingOptions, total=False):
    """How to read a reference: as samples are read, and which columns of its labels to use."""

    label_column: str | None
    donor_column: str | None


SINGLE_CELL = "single-cell"
REFERENCES = {
    "ovary-sim": "Simulated ovarian reference: 247 profiles of 10 types",
    "carcinoma": "Real breast carcinoma reference: 39 profiles of 4 types",
}
"""The references that need no files. ``carcinoma`` is a catalogue download."""


def load_reference(
    profiles: Sources,
    labels: SheetSource | None = None,
    *,
    donors: SheetSource | None = None,
    modality: Modality | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReferenceOptions],
) -> Reference:
    """Individual pure profiles with their cell types.

    Args:
        profiles: "ovary-sim" or "carcinoma"; one or several files; a DataFrame of features ×
            profiles; or a ``Reference``.
        labels: a label sheet as a file or DataFrame, or a Series of cell types by profile.
        donors: a Series of donors by profile, where the sheet does not give them.
        reading: ``label_column`` and ``donor_column``, where the sheet's columns have unusual names; and
            arguments of ``read_samples``, such as ``scale``.
    """
    only = profiles[0] if isinstance(profiles, list | tuple) and len(profiles) == 1 else profiles
    name = only.strip().casefold() if isinstance(only, str) else None
    if name == "ovary-sim":
        from ..simulate.ovarian import ovarian_reference

        only = ovarian_reference()
    elif name == "carcinoma":
        from ..panels.published import carcinoma_reference

        only = carcinoma_reference()
    given = {**reading, "donors": donors, "modality": modality}
    stated: dict[str, Any] = {option: value for option, value in given.items() if value is not None}
    donor_column = stated.pop("donor_column", None)
    if not isinstance(only, Reference) or labels is not None or stated:
        only = read_reference(only, labels, progress=progress, **stated)
    if donor_column is not None:
        only = replace(only, sheet=only.sheet.assign(donor=column(only.sheet, donor_column)))
    return only


def holds_cells(sources: Sequence[Source]) -> bool:
    """Whether these name single cells: an embedded set, h5ad, Cell Ranger HDF5, or a 10x matrix or folder."""
    from ..panels.rna import EMBEDDED_CELLS

    paths = [Path(source.name if isinstance(source, Upload) else source) for source in sources]
    files = [file for path in paths for file in (path.glob("*.mtx*") if path.is_dir() else [path])]
    return any(str(file) in EMBEDDED_CELLS or {".h5ad", ".h5", ".mtx"} & set(file.suffixes) for file in files)
