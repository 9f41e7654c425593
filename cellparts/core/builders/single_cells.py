"""Single cells given to the builder: knowing them from bulk profiles, and pooling them by donor."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..io.gene_tables import gene_tables
from ..io.sheets import SheetSource, read_sheet
from ..io.upload import Upload
from ..model import Cells, InputError, Progress, Reference
from ..prepare.expression import per_kilobase
from ..sheet.matching import match_sheet
from .references import ReferenceSource, holds_cells, load_reference

DIVIDED_BY_LENGTH = "The cells' counts grow with gene length, as reads do, so they were divided by it."

_FEWEST_COLUMNS, _LEAST_ZEROS = 200, 0.5
_FEWEST_CELLS, _PARTS = 5, 5


def are_cells(reference: Reference) -> bool:
    """Whether a table is of single cells: RNA, with hundreds of columns, and mostly zeros."""
    columns = reference.values.shape[1]
    if reference.modality != "rna" or columns < _FEWEST_COLUMNS:
        return False
    return (reference.values.iloc[:, :: columns // 50] == 0).mean(axis=None) >= _LEAST_ZEROS


def load_profiles_or_cells(
    profiles: ReferenceSource,
    labels: SheetSource | None,
    *,
    single_cells: bool = False,
    progress: Progress,
    **reading: Any,
) -> Reference | Cells:
    """Cells, if the caller, their files or their values say so; otherwise pure profiles."""
    sources: Sequence[Any] = profiles if isinstance(profiles, list | tuple) else [profiles]
    named = all(isinstance(source, str | os.PathLike | Upload) for source in sources)
    if single_cells or isinstance(profiles, Cells) or (named and holds_cells(sources)):
        from ..panels.rna import load_cells

        donors, _ = reading.pop("donors", None), reading.pop("modality", None)
        cells = load_cells(profiles, labels, progress=progress, **reading)
        return cells if donors is None else _with_donors(cells, donors)
    reference = load_reference(profiles, labels, progress=progress, **reading)
    if not are_cells(reference):
        return reference
    from ..io.cells import read_cells

    sheet = reference.sheet
    stated = sheet.drop(columns="donor") if (sheet["donor"] == sheet.index).all() else sheet
    cells = read_cells(reference.values, stated, label_column="cell_type", scale="linear")
    note = "Took the columns as single cells, because they are many and mostly zeros."
    notes = (*reference.notes, note, *cells.notes)
    return replace(
        cells, name=reference.name, simulated=reference.simulated, digests=reference.digests, notes=notes
    )


def _with_donors(cells: Cells, donors: SheetSource) -> Cells:
    """The cells with the donors that a Series or a sheet gives them, matched by name."""
    sheet = read_sheet(donors.rename("donor") if isinstance(donors, pd.Series) else donors)
    given, notes = match_sheet(sheet, cells.sheet.index, "the donors")
    if "donor" not in given and given.shape[1] != 1:
        raise InputError("No column of the donors' sheet is called donor. Rename the one that holds them.")
    donor = given["donor"] if "donor" in given else given.iloc[:, 0]
    return replace(cells, sheet=cells.sheet.assign(donor=donor), notes=(*cells.notes, *notes))


def divided_by_length(cells: Cells) -> Cells:
    """Cells of read counts, such as Smart-seq gives, in a unit that does not grow with gene length."""
    factors = per_kilobase(pd.DataFrame(1.0, cells.genes, ["factor"]), gene_tables())["factor"]
    counts = (cells.counts * factors.to_numpy(np.float32)).tocsr()
    return replace(cells, counts=counts, notes=(*cells.notes, DIVIDED_BY_LENGTH))


def pooled_by_donor(cells: Cells, platform: str) -> Reference:
    """One profile for each type and donor. A type without two well-sampled donors is dealt into parts."""
    from ..simulate.pseudobulk import rows_by_donor, rows_by_type, sum_cells

    groups: dict[tuple[str, str], np.ndarray] = {}
    for name, rows in rows_by_type(cells).items():
        pools = rows_by_donor(cells, rows, _FEWEST_CELLS)
        if len(pools) < 2:
            pools = {f"part {part + 1}": rows[part::_PARTS] for part in range(min(_PARTS, len(rows)))}
        groups |= {(name, person): members for person, members in pools.items()}
    names = [f"{name} of {person}" for name, person in groups]
    return Reference(
        values=pd.DataFrame(np.transpose(sum_cells(cells, list(groups.values()))), cells.genes, names),
        sheet=pd.DataFrame(list(groups), names, ["cell_type", "donor"]),
        modality="rna",
        rna_unit="counts",
        platform=platform,
        name=cells.name,
        simulated=cells.simulated,
        digests=cells.digests,
        notes=(*cells.notes, "Pooled each type's cells by donor, or into parts where donors are lacking."),
    )
