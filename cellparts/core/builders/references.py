"""From a name or from files to a reference."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from ..io.reference import read_reference
from ..io.samples import Sources
from ..io.upload import Source, Upload
from ..model import Cells, Progress, Reference, silent
from ..sheet.columns import column

ReferenceSource: TypeAlias = Sources | Cells

SINGLE_CELL = "single-cell"
REFERENCES = {
    "ovary-sim": "Simulated ovarian reference: 247 profiles of 10 types",
    "carcinoma": "Real breast carcinoma reference: 39 profiles of 4 types",
}
"""The references that need no files. ``carcinoma`` is a catalogue download."""


def load_reference(
    profiles: Any,
    labels: Any = None,
    *,
    donor_column: str | None = None,
    progress: Progress = silent,
    **reading: Any,
) -> Reference:
    """Individual pure profiles with their cell types.

    Args:
        profiles: "ovary-sim" or "carcinoma"; one or several files; a DataFrame of features ×
            profiles; or a ``Reference``.
        labels: a label sheet as a file or DataFrame, or a Series of cell types by profile.
        donor_column: the sheet's column of donors, where it has an unusual name.
        reading: further arguments of ``read_reference``, such as ``donors``.
    """
    only = profiles[0] if isinstance(profiles, list | tuple) and len(profiles) == 1 else profiles
    name = only.strip().casefold() if isinstance(only, str) else None
    if name == "ovary-sim":
        from ..simulate.ovarian import ovarian_reference

        only = ovarian_reference()
    elif name == "carcinoma":
        from ..panels.published import carcinoma_reference

        only = carcinoma_reference()
    reading = {option: value for option, value in reading.items() if value is not None}
    if not isinstance(only, Reference) or labels is not None or reading:
        only = read_reference(only, labels, progress=progress, **reading)
    if donor_column is not None:
        only = replace(only, sheet=only.sheet.assign(donor=column(only.sheet, donor_column)))
    return only


def holds_cells(sources: Sequence[Source]) -> bool:
    """Whether these name single cells: an embedded set, h5ad, Cell Ranger HDF5, or a 10x matrix or folder."""
    from ..panels.rna import EMBEDDED_CELLS

    paths = [Path(source.name if isinstance(source, Upload) else source) for source in sources]
    files = [file for path in paths for file in (path.glob("*.mtx*") if path.is_dir() else [path])]
    return any(str(file) in EMBEDDED_CELLS or {".h5ad", ".h5", ".mtx"} & set(file.suffixes) for file in files)
