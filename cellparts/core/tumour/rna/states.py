"""Cell states for InstaPrism, from the user's own single cells."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ...model import Cells
from ...panels.rna_tables import CellStates
from ...simulate.pseudobulk import rows_by_donor, rows_by_type, sum_cells

_FEWEST_CELLS = 20  # a sum of fewer is mostly zeros


def cell_states(cells: Cells, malignant: Collection[str]) -> CellStates:
    """One state for each type, but one for each patient's cells of a malignant type.

    Patients with few malignant cells share a state.
    """
    members: dict[tuple[str, str], np.ndarray] = {}
    for cell_type, rows in rows_by_type(cells).items():
        own = rows_by_donor(cells, rows, _FEWEST_CELLS) if cell_type in malignant else {}
        members |= {(cell_type, f"{cell_type} of {donor}"): part for donor, part in own.items()}
        rest = np.setdiff1d(rows, np.concatenate(list(own.values()))) if own else rows
        if len(rest) >= _FEWEST_CELLS or not own:
            members[cell_type, cell_type] = rest
    types, names = map(list, zip(*members, strict=True))
    sums = pd.DataFrame(sum_cells(cells, list(members.values())).T, cells.genes, names)
    sums = sums[sums.any(axis=1)]
    return CellStates(states=sums / sums.sum(), state_types=pd.DataFrame({"cell_type": types}, names))
